"""The PS3.15 profile that an export says it follows."""

import re
from collections.abc import Collection, Mapping

from phigate.formats.dicom.header import Header
from phigate.model.ps3_15 import ProfileOption

_METHOD, _METHOD_CODES, _CODE, _SCHEME = 0x00120063, 0x00120064, 0x00080100, 0x00080102
_BASIC_CODE = "113100"
# Its name in the standard, its code, or "basic profile" beside the standard's part, annex or supplement.
_BASIC_NAME = re.compile(
    rf"basic (?:application )?(?:level )?confidentiality profile|\b{_BASIC_CODE}\b"
    r"|^(?=.*\bbasic\b)(?=.*(?:\bps ?3 ?15\b|\bpart 15\b|\bannex e\b|\bsup\w* 142\b))"
)
# Each option's code in CID 7050, and the words that name it.
_OPTIONS: Mapping[ProfileOption, tuple[str, str]] = {
    "clean_pixel_data": ("113101", "clean pixel"),
    "clean_graphics": ("113103", "graphics"),
    "clean_structured_content": ("113104", "structured content"),
    "clean_descriptors": ("113105", "descriptors"),
    "retain_longitudinal_full_dates": ("113106", "full dates"),
    "retain_longitudinal_modified_dates": ("113107", "modified dates"),
    "retain_patient_characteristics": ("113108", "patient char"),
    "retain_device_identity": ("113109", "device id"),
    "retain_uids": ("113110", "retain uid"),
    "retain_safe_private": ("113111", "safe private"),
    "retain_institution_identity": ("113112", "institution id"),
}


def coded_claim(header: Header) -> frozenset[ProfileOption] | None:
    """The options in the De-identification Method Code Sequence, if it has the Basic Profile."""
    codes = {item.text(_CODE) for item in header.items(_METHOD_CODES) if item.text(_SCHEME) in {"DCM", ""}}
    if _BASIC_CODE not in codes and written_claim(header) is None:
        return None
    options = frozenset(option for option, (code, _) in _OPTIONS.items() if code in codes)
    return options if options or _BASIC_CODE in codes else None


def written_claim(header: Header) -> frozenset[ProfileOption] | None:
    """The options that the De-identification Method mentions, if it names the Basic Profile."""
    text = re.sub(r"[\W_]+", " ", header.text(_METHOD).lower())
    if not _BASIC_NAME.search(text):
        return None
    return frozenset(option for option, names in _OPTIONS.items() if _has_any(text, names))


def _has_any(text: str, names: Collection[str]) -> bool:
    return any(name in text for name in names)
