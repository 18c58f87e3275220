"""Attributes that the export made invalid, by the value representations of PS3.5, section 6.2."""

import re
import struct
from collections.abc import Iterator
from datetime import date
from itertools import pairwise

from pydicom.datadict import dictionary_has_tag, dictionary_VM

from phigate.formats.dicom.dictionary import is_private, standard_vrs
from phigate.formats.dicom.header import NUMBER_CODES, SINGLE_VALUE_VRS, STRING_VRS, Attribute, DataSet
from phigate.model.findings import Finding
from phigate.oracle.headers.pair import STANDARD_UID_ROOT, HeaderPair

_TIME = r"(?:[01]\d|2[0-3])(?:[0-5]\d(?:(?:[0-5]\d|60)(?:\.\d{1,6})?)?)?"
_FORMS = {
    vr: re.compile(form, re.ASCII)
    for vr, form in {
        "AE": r"[ -~]*",
        "AS": r"\d{3}[DWMY]",
        "CS": r"[A-Z\d _]*",
        "DA": r"\d{8}",
        "DS": r"[-+]?(?:\d++\.?\d*+|\.\d++)(?:[eE][-+]?\d++)?",
        "DT": rf"\d{{4}}(?:\d\d(?:\d\d(?:{_TIME})?)?)?(?:[-+][01]\d[0-5]\d)?",
        "IS": r"[-+]?\d+",
        "TM": _TIME,
        "UI": r"(?:0|[1-9]\d*+)(?:\.(?:0|[1-9]\d*+))++",
        "UR": r"[!-\[\]-~]*",
        "PN": r"[^\^=]*+(?:\^[^\^=]*+){0,4}(?:=[^\^=]*+(?:\^[^\^=]*+){0,4}){0,2}",
    }.items()
}
_LONGEST = {"AE": 16, "CS": 16, "DS": 16, "IS": 12, "LO": 64, "LT": 10240, "PN": 64, "SH": 16, "ST": 1024, "UI": 64}
_CONTROLS = re.compile(r"[\0-\x1a\x1c-\x1f]")
_CONTROLS_IN_PARAGRAPHS = re.compile(r"[\0-\x08\x0b\x0e-\x1a\x1c-\x1f]")
_YES_OR_NO = {"YES", "NO"}
# The enumerated values of attributes that de-identifiers write.
_ENUMERATED = {
    0x00100040: {"M", "F", "O"},
    0x00102203: {"ALTERED", "UNALTERED"},
    0x001021A0: {"YES", "NO", "UNKNOWN"},
    0x00120062: _YES_OR_NO,
    0x00280301: _YES_OR_NO,
    0x00280302: _YES_OR_NO,
    0x00280303: {"UNMODIFIED", "MODIFIED", "REMOVED"},
    0x0040A040: {
        *("TEXT", "NUM", "NUMERIC", "CODE", "DATETIME", "DATE", "TIME", "UIDREF", "PNAME", "COMPOSITE", "IMAGE"),
        *("WAVEFORM", "SCOORD", "SCOORD3D", "TCOORD", "CONTAINER", "TABLE"),
    },
}
_REFERENCED_CLASS, _WINDOW_WIDTH = 0x00081150, 0x00281051


def check_validity(pair: HeaderPair) -> Iterator[Finding]:
    """Real files are often invalid already: a fault counts only if the source lacks it in that attribute."""
    for tags in pair.changed:
        if (after := pair.after.get(tags)) and (faults := {fault for item in after for fault in _faults(item)}):
            faults -= {fault for attribute in pair.before.get(tags, ()) for fault in _faults(attribute)}
            if faults:
                yield pair.finding("attribute_invalid", tags, min(faults))
    for tags, after in pair.after.items():
        if is_private(tags[-1]) and any(map(_is_orphan, after)) and not any(map(_is_orphan, pair.before.get(tags, ()))):
            yield pair.finding("attribute_invalid", tags, "a private attribute has no creator")
    if (tag := _out_of_order(pair.export)) and not _out_of_order(pair.source):
        yield pair.finding("attribute_invalid", (tag,), "the attributes are out of order")


def _faults(attribute: Attribute) -> Iterator[str]:
    vr, allowed = attribute.vr, standard_vrs(attribute.tag)
    if allowed and vr not in allowed:
        yield f"its VR is not {' or '.join(allowed)}"
    if attribute.is_sequence:
        return
    if not (length := attribute.element.span.end - attribute.element.span.start):
        return
    if length % max(struct.calcsize(NUMBER_CODES.get(vr, "")), 2):
        yield "its length is odd, or no whole number of values"
    if vr not in STRING_VRS:
        return
    values = attribute.values
    if len(values) > 1 and dictionary_has_tag(attribute.tag) and dictionary_VM(attribute.tag) == "1":
        yield "it has several values, and may have one"
    for value in filter(None, values):
        yield from _value_faults(attribute.tag, vr, value)


def _value_faults(tag: int, vr: str, value: str) -> Iterator[str]:
    if vr in _LONGEST and max(map(len, value.split("=") if vr == "PN" else [value])) > _LONGEST[vr]:
        yield f"a value is longer than the {_LONGEST[vr]} characters of {vr}"
    if (vr in _FORMS and not _FORMS[vr].fullmatch(value)) or (vr in {"DA", "DT"} and not _is_in_the_calendar(value)):
        yield f"a value has not the form of {vr}"
    elif (_CONTROLS_IN_PARAGRAPHS if vr in SINGLE_VALUE_VRS else _CONTROLS).search(value):
        yield "a value has a control character"
    elif vr == "IS" and len(value) <= _LONGEST[vr] and not -(2**31) <= int(value) < 2**31:
        yield "a value is out of the range of IS"
    elif tag in _ENUMERATED and value not in _ENUMERATED[tag]:
        yield "a value is none of the enumerated ones"
    elif tag == _WINDOW_WIDTH and vr == "DS" and float(value) <= 0:
        yield "a window has no width"
    elif tag == _REFERENCED_CLASS and not value.startswith(STANDARD_UID_ROOT):
        yield "a value is no standard class"


def _is_in_the_calendar(value: str) -> bool:
    digits = re.split("[-+]", value)[0]
    try:
        date(int(digits[:4]), int(digits[4:6] or 1), int(digits[6:8] or 1))
    except ValueError:
        return False
    return True


def _is_orphan(attribute: Attribute) -> bool:
    return attribute.tag & 0xFFFF >= 0x1000 and not attribute.creator


def _out_of_order(dataset: DataSet) -> int | None:
    tags = [element[0] for element in dataset.elements]
    return None if tags == sorted(tags) else next(second for first, second in pairwise(tags) if first > second)
