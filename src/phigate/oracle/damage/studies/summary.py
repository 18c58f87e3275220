"""The little that checks across files need of one source and its export."""

from collections.abc import Iterable, Iterator
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from phigate.formats.dicom.dictionary import is_private
from phigate.model.findings import Finding
from phigate.oracle.headers.actions import row_of
from phigate.oracle.headers.objects import MODALITY
from phigate.oracle.headers.pair import STANDARD_UID_ROOT, HeaderPair, Paths, Tags, attribute_finding

PATIENT_NAME, PATIENT_ID, BIRTH_DATE, _ISSUER = 0x00100010, 0x00100020, 0x00100030, 0x00100021
STUDY, SERIES, INSTANCE, FRAME_OF_REFERENCE = 0x0020000D, 0x0020000E, 0x00080018, 0x00200052
IDENTITIES = (PATIENT_ID, STUDY, SERIES, INSTANCE, FRAME_OF_REFERENCE)
_SUMMED_UP = {"UI", "DA", "DT", "TM"}
# Dates of a file or of a vocabulary, which tools set to the day on which they run.
_NOT_THE_PATIENTS = {
    *(0x00080012, 0x00080015, 0x00080106, 0x00080107, 0x0018A002, 0x0040DB06, 0x0040DB07),
    *(0x01000420, 0x04000105, 0x04000562, 0x0072000A),
}


class Change(NamedTuple):
    """The values at a tag path, before and after."""

    tags: Tags
    old: tuple[str, ...]
    new: tuple[str, ...]


class DateChange(NamedTuple):
    tags: Tags
    # Days, as `date.toordinal` counts them.
    old: int
    new: int


class PairSummary(NamedTuple):
    """It holds the source's IDs and dates, so it is as private as the source."""

    asset: int | None
    export: int | None
    modality: str
    # Who the source is of: the ID and its issuer, or else the name. Empty in a header that was blank already.
    patient: str
    # For the patient's name and each of `IDENTITIES`: the tag, the old value and the new.
    identities: tuple[tuple[int, str, str], ...]
    # Every other UID.
    references: tuple[Change, ...]
    dates: tuple[DateChange, ...]
    times_changed: bool

    def __repr__(self) -> str:
        return f"PairSummary(asset={self.asset}, export={self.export})"

    def identity(self, tag: int) -> tuple[str, str]:
        return next((old, new) for own, old, new in self.identities if own == tag)

    def finding(self, code: str, tags: Tags, detail: str, kind: str | None = None) -> Finding:
        return attribute_finding(code, tags, self.asset, self.export, detail, kind)


def summarize(pair: HeaderPair) -> PairSummary:
    source, export = pair.source, pair.export
    patient_id = source.text(PATIENT_ID)
    paths = [(tags, found[0].vr) for tags, found in pair.before.items() if found[0].vr in _SUMMED_UP]
    public = [(tags, vr) for tags, vr in paths if not any(map(is_private, tags))]
    # A file's own UIDs are its identities.
    uids = (tags for tags, vr in public if vr == "UI" and not _is_own(tags))
    times = {tags for tags, vr in public if vr in {"TM", "DT"}}.intersection(pair.changed)
    return PairSummary(
        asset=pair.asset,
        export=pair.index,
        modality=source.text(MODALITY),
        patient=f"{patient_id}\\{source.text(_ISSUER)}" if patient_id else source.text(PATIENT_NAME).strip("^="),
        identities=tuple((tag, source.text(tag), export.text(tag)) for tag in (PATIENT_NAME, *IDENTITIES)),
        references=tuple(change for change in _changes(pair, uids) if _refers(change)),
        dates=tuple(dict.fromkeys(_date_changes(pair, (tags for tags, vr in public if vr in {"DA", "DT"})))),
        times_changed=any(_times(new) - _times(old) for _, old, new in _changes(pair, times)),
    )


def _changes(pair: HeaderPair, paths: Iterable[Tags]) -> Iterator[Change]:
    return (Change(tags, _strings(pair.before, tags), _strings(pair.after, tags)) for tags in paths)


def _strings(paths: Paths, tags: Tags) -> tuple[str, ...]:
    return tuple([value for attribute in paths.get(tags, ()) for value in attribute.values or [""]])


def _is_own(tags: Tags) -> bool:
    return len(tags) == 1 and (tags[0] in IDENTITIES or tags[0] >> 16 == 2)


def _refers(change: Change) -> bool:
    return any(old and not old.startswith(STANDARD_UID_ROOT) for old in change.old)


def _date_changes(pair: HeaderPair, paths: Iterable[Tags]) -> Iterator[DateChange]:
    for tags, olds, news in _changes(pair, (tags for tags in paths if _is_the_patients(tags[-1]))):
        # Where items were removed, there is no telling which date was which.
        if len(olds) == len(news) and any(news):
            # A DT may end at its month, which is then taken at its middle.
            days = zip(map(_day, olds), (_day(new + "15" if len(new) == 6 else new) for new in news), strict=True)
            yield from (DateChange(tags, old, new) for old, new in days if old and new)


@lru_cache(maxsize=1024)
def _is_the_patients(tag: int) -> bool:
    row = row_of(tag)
    return row is not None and tag not in _NOT_THE_PATIENTS and "retain_device_identity" not in row.options


def _day(value: str) -> int | None:
    try:
        return date(int(value[:4]), int(value[4:6]), int(value[6:8])).toordinal()
    except ValueError:
        return None


def _times(values: tuple[str, ...]) -> set[str]:
    """The hours and minutes of TM and DT values."""
    return {value[8:12] if value[:8].isdecimal() and len(value) >= 8 else value[:4] for value in values} - {""}
