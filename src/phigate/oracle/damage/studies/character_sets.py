"""Text that no longer reads as it should in the character set that the export declares."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from pydicom.charset import python_encoding
from pydicom.valuerep import CUSTOMIZABLE_CHARSET_VR

from phigate.formats.collector import is_utf8
from phigate.formats.dicom.header import CHARACTER_SET, Attribute
from phigate.model.findings import Finding
from phigate.oracle.headers.pair import HeaderPair

_TEXT_VRS = {str(vr.value) for vr in CUSTOMIZABLE_CHARSET_VR}
_ASCII_TERMS = {"", "ISO_IR 6", "ISO 2022 IR 6"}
_SINGLE_BYTE_TERM = re.compile(r"ISO.(?:2022 )?IR (?:10[019]|110|12[67]|138|14[48]|166|203)")
# What a decoder gives for bytes that its character set lacks, or for an escape that was not declared.
_UNDECODED = re.compile("[\ufffd\x80-\x9f\x1b]")
_NOT_ASCII = re.compile(r"[^\0-\x7f]")
_NOT_DECLARED = "its bytes are not text in the declared character set"


def check_character_sets(pair: HeaderPair) -> Iterator[Finding]:
    if _has_unknown_term(pair.export.character_set) and not _has_unknown_term(pair.source.character_set):
        yield pair.finding("wrong_character_set", (CHARACTER_SET,), "it names no character set of DICOM's")
    # Under the same declarations, the same bytes are the same text.
    redeclared = any(tags[-1] == CHARACTER_SET for tags in pair.changed)
    for tags in pair.after if redeclared else pair.changed:
        before, after = pair.before.get(tags, []), pair.after.get(tags, [])
        if not after or after[0].vr not in _TEXT_VRS or any(map(_is_undeclared, before)):
            continue
        if any(map(_is_undeclared, after)):
            yield pair.finding("wrong_character_set", tags, _NOT_DECLARED)
        elif len(before) == len(after) and any(map(_is_garbled, before, after)):
            yield pair.finding("wrong_character_set", tags, "its letters were garbled")


def _has_unknown_term(terms: Sequence[str]) -> bool:
    return any(term not in python_encoding for term in terms)


def _is_plain(raw: bytes) -> bool:
    return raw.isascii() and b"\x1b" not in raw


def _is_undeclared(attribute: Attribute) -> bool:
    raw, terms = attribute.raw, attribute.within.character_set
    if _is_plain(raw):
        return False
    if b"\x1b" in raw and not any("2022" in term for term in terms):
        return True
    if terms[0] in _ASCII_TERMS and not raw.partition(b"\x1b")[0].isascii():
        return True
    # Text in a single-byte set is next to never valid UTF-8.
    if _SINGLE_BYTE_TERM.fullmatch(terms[0]) and not raw.isascii() and is_utf8(raw):
        return True
    return bool(_UNDECODED.search(attribute.text))


def _is_garbled(before: Attribute, after: Attribute) -> bool:
    """The same text, read in another set or with marks for its letters. Dropped accents are a choice, and no fault."""
    if _is_plain(before.raw) or before.is_sequence:
        return False
    old, new = (unicodedata.normalize("NFC", attribute.text) for attribute in (before, after))
    if old == new:
        return False
    raw = before.raw.strip(b"\0 ")
    misread = (raw.decode("latin-1"), old.encode().decode("latin-1"), _NOT_ASCII.sub("?", old))
    return after.raw.strip(b"\0 ") == raw or new in misread
