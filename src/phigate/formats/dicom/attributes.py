"""A DICOM data set's attributes: the hiding place that each one is, and the text or bytes in it."""

import re
from functools import lru_cache
from typing import NamedTuple

from pydicom.datadict import keyword_for_tag
from pydicom.uid import UID

from phigate.formats.collector import Collector, is_utf8, is_zero
from phigate.formats.contents import Blob, Problem, Text
from phigate.formats.dicom.dictionary import standard_vr
from phigate.formats.dicom.elements import PIXEL_TAGS, Element, Walk
from phigate.formats.dicom.header import STRING_VRS, Attribute, DataSet
from phigate.formats.dicom.images import Image
from phigate.formats.dicom.overlays import DATA_TAGS, read_overlays
from phigate.model.tags import show_tag

_ICON, _DOCUMENT, _PADDING = 0x00880200, 0x00420011, 0xFFFCFFFC
_META_VERSION = 0x00020001
# Standard, but no search can see into them: encrypted originals, and the file meta group's private bytes.
_OPAQUE = {0x04000500, 0x00020102}
_ENCRYPTED_CONTENT, _ENCRYPTED_ATTRIBUTES = 0x04000520, 0x04000500
_CONTENT, _VALUE_TYPE = 0x0040A730, 0x0040A040
_BULK_VRS = {"OB", "OW", "OD", "OF", "OL", "OV", "UN"}
_WIDE_INTEGERS = {"UL": 4, "SL": 4, "UV": 8, "SV": 8}
_SHORTEST_ID = 100_000
_FREE_TEXT = re.compile("Description|Comment|History")
# Classes and transfer syntaxes, which DICOM itself defines.
_STANDARD_UID = re.compile(rb"1\.2\.840\.10008(?:\.\d{1,4}){1,9}[\0 ]?")
_NUMBER_ARRAY = re.compile(rb"(?:[-+.eE\d ]{0,16}\\){8,}[-+.eE\d ]*\0?")
_LONGEST_PLAIN_BULK = 64
# Standard attributes that hold long tables of numbers. Other bulk data could be anything, raw pixels included.
_TABLES = re.compile(
    "LUTData|LookupTableData|ICCProfile|WaveformData|SpectroscopyData|ExtendedOffsetTable|CurveData|Coordinates"
    "|IndexList|VectorGridData|VectorCoordinateData|FloatingPointValues|Certificate|Signature|^MAC$"
)
_LONGEST_REMEMBERED, _MOST_REMEMBERED = 256, 1024


class _Held(NamedTuple):
    """What one value adds to a file's contents."""

    texts: tuple[Text, ...]
    blobs: tuple[Blob, ...]
    problems: dict[Problem, None]


@lru_cache(maxsize=64)
def _remembered_in(*context: object) -> dict[object, _Held]:
    """`context` is all that reading a value depends on, but for the element itself."""
    return {}


class Attributes:
    def __init__(self, found: Collector, walk: Walk, syntax: UID) -> None:
        self.found = found
        self.walk = walk
        self.syntax = syntax

    def read(self, dataset: DataSet, within: str | None = None) -> None:
        """Read a data set. `within` is the hiding place of the sequence that it is an item of."""
        found, first, data = self.found, dataset.by_tag, dataset.data
        outer = found.tag
        remembered = _remembered_in(found.format, outer, within, dataset.character_set)
        try:
            for element in dataset.elements:
                tag, vr, (start, end), encoding, items, fragments = element
                # The files of a series repeat nearly all their values.
                is_short = end - start <= _LONGEST_REMEMBERED and first[tag] is element
                key = (tag, vr, encoding, data[start:end]) if is_short and items is None and fragments is None else None
                if not (held := remembered.get(key)):
                    found.tag = f"{outer}/{tag:08X}" if outer else f"{tag:08X}"
                    if not key or tag in PIXEL_TAGS or tag == _DOCUMENT:
                        self._read_attribute(Attribute(element, dataset), within)
                        continue
                    if len(remembered) >= _MOST_REMEMBERED:
                        remembered.clear()
                    held = remembered[key] = self._held_by(Attribute(element, dataset), within)
                texts, blobs, problems = held
                found.texts += texts
                if blobs or problems:
                    found.blobs += blobs
                    found.problems |= problems
        finally:
            found.tag = outer
        read_overlays(found, self.walk, first)

    def _held_by(self, attribute: Attribute, within: str | None) -> _Held:
        alone = Collector(self.found.format, self.found.budget)
        alone.tag = self.found.tag
        Attributes(alone, self.walk, self.syntax)._read_attribute(attribute, within)
        return _Held(tuple(alone.texts), tuple(alone.blobs), alone.problems)

    def _read_attribute(self, attribute: Attribute, within: str | None) -> None:
        found, element, first = self.found, attribute.element, attribute.within.by_tag
        if first[element.tag] is not element:
            found.unknown(within or "metadata", show_tag(element.tag) + " repeated")
        place = self._place(element, within)
        if element.items is not None:
            self._read_sequence(attribute, place)
        elif element.tag in PIXEL_TAGS:
            with found.attempt(within or "pixels", "the pixel data can't be decoded"):
                Image(found, self.walk, first, element, self.syntax).read(within or "pixels")
        elif not (element.tag in DATA_TAGS and first[element.tag] is element):
            self._read_value(attribute, place)

    def _place(self, element: Element, within: str | None) -> str:
        if self.found.format == "dicomdir":
            return "icon" if element.tag == _ICON else "dicomdir"
        if element.tag >> 16 & 1 or within == "private_attribute":
            return "private_attribute"
        if element.items is not None:
            return "icon" if element.tag == _ICON else within or "sequence"
        return "uid" if element.vr == "UI" else within or _own_place(element.tag, element.vr)

    def _read_sequence(self, sequence: Attribute, place: str) -> None:
        if any(sequence.element.items or ()) and (sequence.tag in _OPAQUE or standard_vr(sequence.tag) != "SQ"):
            self.found.unknown(place, show_tag(sequence.tag))
        is_report = place == "sequence" and sequence.tags == (_CONTENT,)
        for item in sequence.items:
            self.read(item, "report_item" if is_report and _VALUE_TYPE in item else place)

    def _read_value(self, attribute: Attribute, place: str) -> None:
        element = attribute.element
        if element.fragments is None:
            raw = attribute.raw
        else:
            raw = b"".join(self.walk.data[start:end] for start, end in element.fragments)
        if not raw.strip(b"\0 \1" if element.tag == _META_VERSION else b"\0 "):
            return
        if element.tag == _DOCUMENT:
            self.found.inner_file("attachment", raw.removesuffix(b"\0") if raw.startswith(b"%PDF") else raw)
            return
        if not _is_known(element, raw):
            tag = _ENCRYPTED_ATTRIBUTES if element.tag == _ENCRYPTED_CONTENT else element.tag
            self.found.unknown(place, show_tag(tag))
        if element.vr in STRING_VRS:
            self._read_string(attribute, raw, place)
        elif element.vr in {"UN", "OB"}:
            self.found.string(place, raw)
        elif len(raw) == _WIDE_INTEGERS.get(element.vr) and element.tag & 0xFFFF and place != "dicomdir":
            number = int.from_bytes(raw, "little" if element.encoding.little else "big")
            self.found.text(place, str(number) if number >= _SHORTEST_ID else "")
        elif len(raw) >= 8:
            self.found.blob(place, raw)

    def _read_string(self, attribute: Attribute, raw: bytes, place: str) -> None:
        if attribute.vr == "UI" and _STANDARD_UID.fullmatch(raw):
            return
        if attribute.vr in {"DS", "IS"} and _NUMBER_ARRAY.fullmatch(raw):
            self.found.blob(place, raw)
            return
        if not raw.isascii() or b"\x1b" in raw:
            declared = attribute.within.decode(raw)
            self.found.text(place, declared)
            # Tools often change the text or the character set, and not the other.
            if declared.encode() == raw or (declared == raw.decode("latin-1") and not is_utf8(raw)):
                return
        self.found.string(place, raw)


def _is_known(element: Element, raw: bytes) -> bool:
    tag = element.tag
    if tag >> 16 & 1:
        # A private block's group length and the name of its creator.
        return len(raw) <= (4 if tag & 0xFFFF == 0 else 64 if 0x10 <= tag & 0xFFFF <= 0xFF else 0)
    if tag == _PADDING:
        return _is_tiff_directory(raw)
    if tag in _OPAQUE or tag == _ENCRYPTED_CONTENT or standard_vr(tag) is None:
        return False
    return element.vr not in _BULK_VRS or len(raw) <= _LONGEST_PLAIN_BULK or bool(_TABLES.search(keyword_for_tag(tag)))


def _is_tiff_directory(padding: bytes) -> bool:
    """A file that is also a TIFF keeps that format's one small directory in its padding."""
    count = max(padding[:2])
    return 0 in padding[:2] and 8 <= count <= 16 and is_zero(padding[2 + 12 * count + 4 + 32 :])


@lru_cache(maxsize=4096)
def _own_place(tag: int, vr: str) -> str:
    if tag >> 16 == 2:
        return "file_meta"
    if tag == _PADDING:
        return "trailing_bytes"
    return "free_text" if vr in {"LT", "ST", "UT"} or _FREE_TEXT.search(keyword_for_tag(tag)) else "metadata"
