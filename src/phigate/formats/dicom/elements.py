"""The walk over a DICOM file's data elements. Unlike a parser's, it keeps repeated tags and notes where it stopped."""

import struct
from typing import NamedTuple

from pydicom.valuerep import EXPLICIT_VR_LENGTH_32, STANDARD_VR

from phigate.formats import limits
from phigate.formats.dicom.dictionary import standard_vr
from phigate.formats.problems import Unreadable
from phigate.formats.quiet import malformed
from phigate.model.payloads import Payload

# Float, double and integer pixel data.
PIXEL_TAGS = {0x7FE00008, 0x7FE00009, 0x7FE00010}
_ITEM, _ITEM_END, _SEQUENCE_END = 0xFFFEE000, 0xFFFEE00D, 0xFFFEE0DD
_UNDEFINED_LENGTH = 0xFFFFFFFF
_VRS = {vr.encode(): str(vr.value) for vr in STANDARD_VR}
_LONG_VRS = {str(vr.value) for vr in EXPLICIT_VR_LENGTH_32}
_HEADS = {True: struct.Struct("<HHI"), False: struct.Struct(">HHI")}
_EXPLICIT_HEADS = {True: struct.Struct("<HH2sH"), False: struct.Struct(">HH2sH")}
_SHORT_VRS = {code: vr for code, vr in _VRS.items() if vr not in _LONG_VRS}


class Encoding(NamedTuple):
    implicit: bool
    little: bool


class ByteSpan(NamedTuple):
    start: int
    end: int


class Element(NamedTuple):
    tag: int
    vr: str
    span: ByteSpan
    encoding: Encoding
    # A sequence's items.
    items: "list[list[Element]] | None" = None
    # Encapsulated pixel data: the offset table, then the fragments.
    fragments: list[ByteSpan] | None = None


def looks_explicit(data: Payload, start: int) -> bool:
    return data[start + 4 : start + 6] in _VRS


class Walk:
    def __init__(self, data: Payload, start: int) -> None:
        self.data = data
        # The end of the last top-level element that was read whole.
        self.position = start
        self._count = 0

    def value(self, element: Element) -> bytes:
        return self.data[element.span.start : element.span.end]

    def number(self, element: Element) -> int:
        """The first value of a US or IS attribute, or 0 if it is empty."""
        raw = self.value(element)
        if element.vr == "IS":
            return int(float(raw.split(b"\\")[0].strip(b"\0 ") or 0))
        return int.from_bytes(raw[:2], "little" if element.encoding.little else "big")

    def file_meta(self, into: list[Element]) -> None:
        encoding = Encoding(not looks_explicit(self.data, self.position), little=True)
        while self.data[self.position : self.position + 2] == b"\x02\0":
            self.position = self._element(into, self.position, len(self.data), encoding, depth=0)

    def dataset(self, into: list[Element], encoding: Encoding) -> None:
        """Read to the end of the file, or to where elements stop making sense, which raises."""
        while True:
            self.position = self._plain_elements(into, self.position, len(self.data), encoding)
            if self.position >= len(self.data):
                return
            if not any(self.data[self.position : self.position + 4]):
                raise malformed("trailing_bytes", "the DICOM's attributes are out of step")
            self.position = self._element(into, self.position, len(self.data), encoding, depth=0)

    def _plain_elements(self, into: list[Element], position: int, end: int, encoding: Encoding) -> int:
        """Read elements for as long as they are ordinary ones, which is nearly all of a header, in one tight loop."""
        data, new, implicit, before = self.data, tuple.__new__, encoding.implicit, len(into)
        unpack = (_HEADS if implicit else _EXPLICIT_HEADS)[encoding.little].unpack_from
        for _ in range(limits.MAX_PARTS - self._count):
            if (start := position + 8) > end:
                break
            if implicit:
                group, number, length = unpack(data, position)
                vr = standard_vr(group << 16 | number)
            else:
                group, number, code, length = unpack(data, position)
                vr = _SHORT_VRS.get(code)
            if not vr or vr == "SQ" or not 0 < group < 0xFFFE or start + length > end:
                break
            position = start + length
            into.append(
                new(Element, (group << 16 | number, vr, new(ByteSpan, (start, position)), encoding, None, None))
            )
        self._count += len(into) - before
        return position

    def _head(self, start: int, end: int, encoding: Encoding) -> tuple[int, int]:
        self._count += 1
        if self._count > limits.MAX_PARTS:
            raise limits.over_limit("attributes", limits.MAX_PARTS)
        if start + 8 > end:
            raise malformed("trailing_bytes", "the DICOM is cut short")
        group, number, length = _HEADS[encoding.little].unpack_from(self.data, start)
        return group << 16 | number, length

    def _element(self, into: list[Element], start: int, end: int, encoding: Encoding, depth: int) -> int:
        tag, length = self._head(start, end, encoding)
        start += 8
        vr = None if encoding.implicit else _VRS.get(self.data[start - 4 : start - 2])
        if tag >> 16 == 0xFFFE or not (vr or encoding.implicit):
            raise malformed("trailing_bytes", "the DICOM's attributes are out of step")
        if vr in _LONG_VRS:
            length = int.from_bytes(self.data[start : start + 4], "little" if encoding.little else "big")
            start += 4
        elif vr:
            length = length >> 16 if encoding.little else length & 0xFFFF
        if vr == "UN":
            encoding = Encoding(implicit=True, little=True)
        if vr in {None, "UN"}:
            vr = standard_vr(tag) or ("LO" if tag >> 16 & 1 and 0x10 <= tag & 0xFFFF <= 0xFF else "UN")
        assert vr
        defined = length != _UNDEFINED_LENGTH
        if defined and start + length > end:
            raise malformed("trailing_bytes", "the DICOM is cut short")
        element = Element(tag, vr, ByteSpan(start, start + length if defined else end), encoding)
        if vr == "SQ" or (not defined and vr == "UN"):
            return self._sequence(into, element, defined, depth)
        if not defined:
            return self._fragments(into, element)
        if not (vr == "UN" and self._is_wrapped_sequence(into, element, depth)):
            into.append(element)
        return start + length

    def _is_wrapped_sequence(self, into: list[Element], element: Element, depth: int) -> bool:
        """A private sequence loses its VR in implicit encoding, but still begins with an item."""
        if self.data[element.span.start : element.span.start + 4] != b"\xfe\xff\x00\xe0":
            return False
        trial: list[Element] = []
        try:
            self._sequence(trial, element, defined=True, depth=depth)
        except Unreadable as error:
            if error.problem.code == "over_limit":
                raise
            return False
        into += trial
        return True

    def _sequence(self, into: list[Element], element: Element, defined: bool, depth: int) -> int:
        limits.require_within(depth + 1, limits.MAX_STRUCTURE_DEPTH, "sequences inside one another", "sequence")
        items: list[list[Element]] = []
        into.append(element._replace(items=items))
        position, end = element.span
        while position < end or not defined:
            tag, length = self._head(position, end, element.encoding)
            position += 8
            if tag == _SEQUENCE_END and (not defined or position == end):
                break
            if tag != _ITEM or (length != _UNDEFINED_LENGTH and position + length > end):
                raise malformed("sequence", "a sequence is cut short or malformed")
            items.append([])
            position = self._item(items[-1], position, length, end, element.encoding, depth + 1)
        return position

    def _item(self, into: list[Element], position: int, length: int, end: int, encoding: Encoding, depth: int) -> int:
        defined = length != _UNDEFINED_LENGTH
        end = position + length if defined else end
        while (position := self._plain_elements(into, position, end, encoding)) < end or not defined:
            if not defined and self._head(position, end, encoding)[0] == _ITEM_END:
                return position + 8
            position = self._element(into, position, end, encoding, depth)
        return position

    def _fragments(self, into: list[Element], element: Element) -> int:
        fragments: list[ByteSpan] = []
        into.append(element._replace(fragments=fragments))
        position, end = element.span
        while True:
            tag, length = self._head(position, end, element.encoding)
            position += 8
            if tag == _SEQUENCE_END:
                return position
            if tag != _ITEM or position + length > end:
                raise malformed("pixels", "the pixel data is cut short or malformed")
            fragments.append(ByteSpan(position, position + length))
            position += length
