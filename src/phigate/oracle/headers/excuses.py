"""What the policy excuses. Such a finding is still listed, and does not count."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import islice

from phigate.formats.contents import Contents
from phigate.formats.dicom.header import Header
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.ps3_15 import Rule
from phigate.model.tags import path_tags
from phigate.oracle.damage.studies.summary import BIRTH_DATE
from phigate.oracle.headers.actions import ITEM_VALUES, is_safe_private, nearest_row, row_of
from phigate.oracle.rules import OracleRules

# A date that fell on it is as its year alone would be written.
_NEW_YEARS_DAY = "0101"
# An option retains its attributes for what they are meant to hold, and not a name that was typed into one.
_RETAINED_KINDS: Mapping[str, Collection[str]] = {
    "retain_uids": {"uid"},
    "retain_device_identity": {"device_id", "uid", "date", "time", "institution", "address", "other"},
    "retain_institution_identity": {"institution", "address", "other"},
    "retain_patient_characteristics": {"age", "url", "other"},
    "retain_longitudinal_full_dates": {"date", "time", "other"},
}
_TEXT_LEAKS = {"text_found", "text_derived", "attribute_kept", "left_behind"}


def excuse(finding: Finding, case: VisionCase, exports: Sequence[Contents], rules: OracleRules) -> Finding:
    """The finding, marked as exempt if the policy allows what it found."""
    header = exports[finding.export].header if finding.export is not None else None
    return replace(finding, exempt=True) if is_excused(finding, header, rules, _homes(finding, case)) else finding


def is_excused(finding: Finding, header: Header | None, rules: OracleRules, homes: Iterable[str] = ()) -> bool:
    """`header` is the export's. `homes` has the tag paths at which the source held the value that was found."""
    tags = path_tags(finding.tag) if finding.tag else ()
    # Keys from 0.1.0 call the birth date a date.
    kind = "birth_date" if finding.kind == "date" and BIRTH_DATE in tags else finding.kind
    if kind in rules.exempt_kinds:
        return True
    if finding.source_case:
        return False
    if kind == "date" and rules.dates == "kept":
        return True
    options = rules.profile_options or ()
    attributes = header.each_at(tags) if header and tags else iter(())
    if finding.code == "unknown_metadata" and (options or rules.safe_private_creators):
        return {is_safe_private(attribute, rules.safe_private_creators, options) for attribute in attributes} == {True}
    if finding.code not in _TEXT_LEAKS:
        return False
    if rules.dates == "year_only" and kind in {"date", "birth_date"} and header and tags:
        dates = {value[4:8] for item in header.each_at(tags) if item.vr in {"DA", "DT"} for value in item.values}
        if dates == {_NEW_YEARS_DAY}:
            return True
    if not options:
        return False
    # Only a report's items have rows that differ along one path.
    rows = [
        row for item in islice(attributes, None if ITEM_VALUES.intersection(tags) else 1) if (row := nearest_row(item))
    ]
    # Where no row speaks, as in a file's name or a manifest, what the header may keep may be repeated.
    return any(_retains(row, kind, options) for row in rows or (row_of(path_tags(home)[-1]) for home in homes))


def _homes(finding: Finding, case: VisionCase) -> Iterator[str]:
    if finding.asset is not None and finding.identifier is not None:
        key = case.answers[finding.asset].identifiers
        yield from (item.tag for item in key if item.tag and item.text == key[finding.identifier].text)


def _retains(row: Rule | None, kind: str | None, options: Collection[str]) -> bool:
    if row is None or row.action(options) != "K":
        return False
    return any(kind in _RETAINED_KINDS.get(option, ()) for option in options if option in row.options)
