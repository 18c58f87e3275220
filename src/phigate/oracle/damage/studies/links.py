"""What ties files together: who and what each belongs to, and what it refers to."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence

from phigate.model.findings import Finding
from phigate.oracle.damage.studies.summary import (
    FRAME_OF_REFERENCE,
    INSTANCE,
    PATIENT_ID,
    PATIENT_NAME,
    SERIES,
    STUDY,
    Change,
    PairSummary,
)

_LEVELS = {STUDY: "study", SERIES: "series", INSTANCE: "instance", FRAME_OF_REFERENCE: "frame of reference"}
# These mean nothing without the images that they refer to.
_DEPENDENT_MODALITIES = {"PR", "RTSTRUCT", "SEG", "KO", "SR", "REG"}
# Where an enhanced image names its dimensions, which the Dimension Index Sequence then refers to.
_DIMENSIONS = (0x00209221, 0x00209164)

# A file, the tag and the word for what is named, and its old and new name.
_Naming = tuple[PairSummary, int, str, str, str]


def check_hierarchy(summaries: Sequence[PairSummary]) -> Iterator[Finding]:
    """Files that were one patient, study or series still are, and files that were not still are not."""
    patients: list[_Naming] = []
    names: list[_Naming] = []
    uids: list[_Naming] = []
    for summary in summaries:
        old_name, new_name = summary.identity(PATIENT_NAME)
        if summary.patient:
            patients.append(
                (summary, PATIENT_ID, "patient", summary.patient, summary.identity(PATIENT_ID)[1] or new_name)
            )
            names.append((summary, PATIENT_NAME, "patient", f"{summary.patient}\\{old_name}", new_name))
        for tag, level in _LEVELS.items():
            old, new = summary.identity(tag)
            if old and new:
                uids.append((summary, tag, level, old, new))
    # Two exports of one instance are two versions of it.
    yield from _split(naming for naming in patients + names + uids if naming[1] != INSTANCE)
    yield from _merged(patients)
    yield from _merged(uids)


def _split(namings: Iterable[_Naming]) -> Iterator[Finding]:
    groups = defaultdict(list)
    for summary, tag, level, old, new in namings:
        groups[tag, level, old].append((summary, new))
    for (tag, level, _), files in groups.items():
        usual = Counter(new for _, new in files).most_common(1)[0][0]
        strays = (summary for summary, new in files if new != usual)
        yield from (summary.finding("hierarchy_changed", (tag,), f"one {level} was split") for summary in strays)


def _merged(namings: Iterable[_Naming]) -> Iterator[Finding]:
    first_owners: dict[str, str] = {}
    for summary, tag, level, old, new in namings:
        if first_owners.setdefault(new, old) != old:
            yield summary.finding("hierarchy_changed", (tag,), f"one {level} was merged with another")


def check_references(summaries: Sequence[PairSummary]) -> Iterator[Finding]:
    """A reference that found its object among the sources finds that object's export, if there is one."""
    renamed, instances = defaultdict(set), set()
    for summary in summaries:
        instances.add(summary.identity(INSTANCE)[0])
        names = [summary.identity(tag) for tag in _LEVELS]
        for change in summary.references:
            if change.tags == _DIMENSIONS:
                names += zip(change.old, change.new, strict=False)
        for old, new in names:
            if old and new:
                renamed[old].add(new)
    for summary in summaries:
        live = [change for change in summary.references if not renamed.keys().isdisjoint(change.old)]
        for change in live:
            if _dangles(change, renamed):
                yield summary.finding("reference_broken", change.tags, "it does not name what it named")
        to_instances = [change for change in live if not instances.isdisjoint(change.old)]
        if to_instances and summary.modality in _DEPENDENT_MODALITIES and not any(item.new for item in to_instances):
            yield summary.finding("reference_broken", to_instances[0].tags, "every reference was removed")


def _dangles(change: Change, renamed: Mapping[str, set[str]]) -> bool:
    if len(change.old) == len(change.new):
        return any(old in renamed and new not in renamed[old] for old, new in zip(change.old, change.new, strict=True))
    # Items were removed or added. Those that pointed outside the exports may still do so.
    expected = {new for old in change.old for new in renamed.get(old, ())}
    outside = {old for old in change.old if old not in renamed}
    lost = not expected <= set(change.new)
    return lost and len(set(change.new) - expected) > len(outside)
