"""What the policy excuses. Such a finding is still listed, and does not count."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace

from phigate.formats.contents import Contents
from phigate.formats.dicom.header import Attribute, Header
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.ps3_15 import Rule
from phigate.model.tags import path_tags
from phigate.oracle.headers.actions import is_safe_private, nearest_row, row_of
from phigate.oracle.rules import OracleRules

BIRTH_DATE = 0x00100030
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
    homes: list[str] = []
    if rules.profile_options and not (finding.source_case or finding.asset is None or finding.identifier is None):
        key = case.answers[finding.asset].identifiers
        homes = [item.tag for item in key if item.tag and item.text == key[finding.identifier].text]
    return replace(finding, exempt=True) if is_excused(finding, header, rules, homes) else finding


def is_excused(finding: Finding, header: Header | None, rules: OracleRules, homes: Collection[str] = ()) -> bool:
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
    if not (options or rules.safe_private_creators):
        return False
    attributes: list[Attribute] = header.at(tags) if header and tags else []
    if finding.code == "unknown_metadata":
        safe = (is_safe_private(attribute, rules.safe_private_creators, options) for attribute in attributes)
        return bool(attributes) and all(safe)
    if finding.code not in _TEXT_LEAKS:
        return False
    # Where no row speaks, as in a file's name or a manifest, what the header may keep may be repeated.
    rows = [row for attribute in attributes if (row := nearest_row(attribute))]
    return any(_retains(row, kind, options) for row in rows or (row_of(path_tags(home)[-1]) for home in homes))


def _retains(row: Rule | None, kind: str | None, options: Collection[str]) -> bool:
    if row is None or row.action(options) != "K":
        return False
    return any(kind in _RETAINED_KINDS.get(option, ()) for option in options if option in row.options)
