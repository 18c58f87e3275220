"""Testing each row's action, where the export or the policy names PS3.15's Basic Profile."""

from collections.abc import Collection, Iterator

from phigate.formats.dicom.dictionary import is_private
from phigate.formats.dicom.header import Attribute
from phigate.model.findings import Finding
from phigate.oracle.headers.actions import is_safe_private, nearest_row, report_item_row, row_of
from phigate.oracle.headers.claims import coded_claim, written_claim
from phigate.oracle.headers.kept import OLDEST_AGE_YEARS, years_of
from phigate.oracle.headers.pair import HeaderPair, Tags, kept_values, values_of
from phigate.oracle.rules import OracleRules

# The table removes these and their modules need a value, so a dummy is the only valid choice.
_REMOVED_YET_REQUIRED = {0x00700082, 0x00700083}
_FREE_TEXT_VRS = {"LT", "ST", "UT", "PN"}
_UNCHANGED = "still has its value"


def check_profile(pair: HeaderPair, rules: OracleRules) -> Iterator[Finding]:
    """The policy's options permit what they retain. An export's own claim also promises it."""
    faults: dict[Tags, str] = {}
    coded, written = coded_claim(pair.export), written_claim(pair.export)
    if (coded, written) == (coded_claim(pair.source), written_claim(pair.source)):
        coded = written = None  # the source was de-identified before, and the claim is that tool's
    if coded is not None:
        faults |= _too_little(pair, coded, rules)
        faults |= _too_much(pair, coded)
    elif written is not None:
        # A line of text seldom lists every option.
        faults |= _too_little(pair, written.union(rules.profile_options or ()), rules)
    if rules.profile_options is not None:
        faults |= _too_little(pair, rules.profile_options, rules)
    return (pair.finding("profile_not_met", tags, detail) for tags, detail in faults.items())


def _too_little(pair: HeaderPair, options: Collection[str], rules: OracleRules) -> dict[Tags, str]:
    """What is left that the profile takes away. A sequence stands for everything in it."""
    faults: dict[Tags, str] = {}
    for tags, attributes in pair.after.items():
        if all(attribute.is_empty for attribute in pair.before.get(tags, ())):
            continue  # the tool's own additions, such as its name and when it ran
        if any(tags[:end] in faults for end in range(1, len(tags))):
            continue
        if is_private(tags[-1]):
            safe = (is_safe_private(attribute, rules.safe_private_creators, options) for attribute in attributes)
            if not all(safe):
                faults[tags] = "X: a private attribute was not removed"
        elif fault := next(filter(None, _row_faults(pair, tags, options)), None):
            faults[tags] = fault
    for tag in pair.type_2_removed:
        faults[tag,] = "Z: was removed, and must stay as an empty attribute"
    return faults


def _row_faults(pair: HeaderPair, tags: Tags, options: Collection[str]) -> Iterator[str | None]:
    own_row = row_of(tags[-1])
    if not own_row and len(tags) == 1:
        return
    # Worked out once for the path: a report may have thousands of items.
    kept = kept_values(pair.before[tags], pair.after[tags])
    for attribute in pair.after[tags]:
        item_row = report_item_row(attribute)
        row = item_row or own_row or (nearest_row(attribute) if attribute.vr in _FREE_TEXT_VRS else None)
        if row is None:
            continue
        action = row.action(options)
        if attribute.is_sequence:
            unchanged = any(attribute.element.items or ()) and tags not in pair.changed_sequences
        else:
            unchanged = not kept.isdisjoint(values_of([attribute]))
        if row is own_row:
            yield _fault(attribute, action, unchanged)
        elif unchanged and action not in {"K", "C"}:
            yield f"{action}: {_UNCHANGED}"


def _fault(attribute: Attribute, action: str, unchanged: bool) -> str | None:
    if action == "K" or action.endswith("U*"):
        return None
    if action == "C":
        # Cleaned text is for the search to judge, and a shift by whole days leaves the time of day.
        return "C: the date was not modified" if unchanged and attribute.vr in {"DA", "DT"} else None
    if unchanged:
        return f"{action}: {_UNCHANGED}"
    if attribute.is_empty:
        # Some modules need an attribute that the table removes, so an empty one will do for X.
        return "D: was emptied, and must have a dummy value" if action == "D" and not attribute.is_sequence else None
    is_blank = not (attribute.is_sequence or any(values_of([attribute])))
    if action == "X" and attribute.tag not in _REMOVED_YET_REQUIRED and not is_blank:
        return "X: was not removed"
    return None


def _too_much(pair: HeaderPair, options: Collection[str]) -> dict[Tags, str]:
    """What an option says is retained, and is not."""
    faults = {}
    for tags in pair.changed if options else ():
        rows = [row for tag in tags if (row := row_of(tag))]
        if not row_of(tags[-1]) or any(row.action(options) != "K" for row in rows):
            continue
        before = pair.before.get(tags, [])
        if any(years_of(attribute) >= OLDEST_AGE_YEARS or report_item_row(attribute) for attribute in before):
            continue
        if not set(values_of(before)) <= set(values_of(pair.after.get(tags, ()))):
            faults[tags] = "K: was not retained, though the export claims the option"
    return faults
