"""A DICOM file's attributes as a tree. A value is cut out and decoded only when it is asked for."""

import struct
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import chain

from pydicom.charset import convert_encodings, decode_bytes
from pydicom.valuerep import STR_VR, TEXT_VR_DELIMS

from phigate.formats.dicom.dictionary import is_private
from phigate.formats.dicom.elements import Element
from phigate.formats.quiet import quietly
from phigate.model.payloads import Payload
from phigate.model.tags import tag_path

CHARACTER_SET = 0x00080005
STRING_VRS = frozenset(str(vr.value) for vr in STR_VR)
# A backslash in these is a character. In other strings it parts the values.
SINGLE_VALUE_VRS = frozenset({"LT", "ST", "UT", "UR"})
NUMBER_CODES = {"US": "H", "SS": "h", "UL": "I", "SL": "i", "UV": "Q", "SV": "q", "FL": "f", "FD": "d"}
_DELIMITERS = TEXT_VR_DELIMS | {ord("^"), ord("="), ord("\\")}


class Attribute:
    """One data element, in the data set or item `within`."""

    __slots__ = ("element", "tag", "vr", "within")

    def __init__(self, element: Element, within: "DataSet") -> None:
        self.element, self.within, self.tag, self.vr = element, within, element.tag, element.vr

    @property
    def tags(self) -> tuple[int, ...]:
        """The sequences that it is in, outermost first, then its own tag."""
        return (*self.within.tags, self.tag)

    @property
    def path(self) -> str:
        return tag_path(self.tags)

    @property
    def raw(self) -> bytes:
        start, end = self.element.span
        return self.within.data[start:end]

    @property
    def is_sequence(self) -> bool:
        return self.element.items is not None

    @property
    def items(self) -> list["DataSet"]:
        return [DataSet(self.within.data, item, self) for item in self.element.items or ()]

    @property
    def is_empty(self) -> bool:
        if self.element.items is not None:
            return not self.element.items
        start, end = self.element.span
        return start == end or (self.vr in STRING_VRS and not self.raw.strip(b"\0 \\"))

    @property
    def text(self) -> str:
        """A string without its padding, or binary numbers in decimal. Other values have no text."""
        if self.vr in STRING_VRS:
            start, end = self.element.span
            return self.within.decode(self.within.data[start:end]).strip("\0 ")
        return "\\".join(map(str, self.numbers or ()))

    @property
    def values(self) -> list[str]:
        if not (text := self.text):
            return []
        if "\\" not in text or self.vr in SINGLE_VALUE_VRS:
            return [text]
        return [value.strip("\0 ") for value in text.split("\\")]

    @property
    def numbers(self) -> tuple[float, ...] | None:
        """None unless every value is a number."""
        if code := NUMBER_CODES.get(self.vr):
            count, rest = divmod(len(raw := self.raw), struct.calcsize(code))
            return None if rest else struct.unpack(f"{'<' if self.element.encoding.little else '>'}{count}{code}", raw)
        try:
            return tuple(map(float, self.values)) if self.vr in {"DS", "IS"} else None
        except ValueError:
            return None

    @property
    def creator(self) -> str | None:
        """The name of the private block that it is in, or that it reserves."""
        number = self.tag & 0xFFFF
        if not is_private(self.tag) or number < 0x10 or 0x100 <= number < 0x1000:
            return None
        owner = self.within.get(self.tag & 0xFFFF0000 | (number >> 8 or number))
        return self.within.decode(owner.raw).strip("\0 ") if owner else None


class DataSet:
    """The attributes of a file, or of one item of the sequence `parent`. Of a repeated tag, `get` gives the first."""

    def __init__(self, data: Payload, elements: Sequence[Element], parent: Attribute | None = None) -> None:
        self.data, self.elements, self.parent = data, elements, parent
        self.tags: tuple[int, ...] = parent.tags if parent else ()

    def __iter__(self) -> Iterator[Attribute]:
        return (Attribute(element, self) for element in self.elements)

    def __contains__(self, tag: int) -> bool:
        return tag in self.by_tag

    @cached_property
    def by_tag(self) -> dict[int, Element]:
        last = {element[0]: element for element in self.elements}
        if len(last) == len(self.elements):
            return last
        return last | {element.tag: element for element in reversed(self.elements)}

    def get(self, tag: int) -> Attribute | None:
        element = self.by_tag.get(tag)
        return Attribute(element, self) if element else None

    def text(self, tag: int) -> str:
        return Attribute(element, self).text if (element := self.by_tag.get(tag)) else ""

    def items(self, tag: int) -> list["DataSet"]:
        return attribute.items if (attribute := self.get(tag)) else []

    def every(self, wanted: Callable[[int, str], object] | None = None) -> Iterator[Attribute]:
        """Every attribute at any depth, each sequence before its items, or those whose tag and VR are `wanted`."""
        for element in self.elements:
            if not wanted or wanted(element[0], element[1]):
                yield Attribute(element, self)
            for item in element.items or ():
                yield from DataSet(self.data, item, Attribute(element, self)).every(wanted)

    def at(self, tags: Sequence[int]) -> list[Attribute]:
        """The attributes at a tag path: one for each item that has it."""
        return list(self.each_at(tags))

    def each_at(self, tags: Sequence[int]) -> Iterator[Attribute]:
        if not (attribute := self.get(tags[0])):
            return
        if len(tags) == 1:
            yield attribute
            return
        for item in attribute.element.items or ():
            yield from DataSet(self.data, item, attribute).each_at(tags[1:])

    @cached_property
    def character_set(self) -> tuple[str, ...]:
        """The terms of the Specific Character Set that applies here."""
        if attribute := self.get(CHARACTER_SET):
            return tuple(term.strip() for term in attribute.raw[:256].decode("latin-1").strip("\0 ").split("\\"))
        return self.parent.within.character_set if self.parent else ("",)

    def decode(self, raw: bytes) -> str:
        if raw.isascii() and b"\x1b" not in raw:
            return raw.decode()
        with quietly():
            return decode_bytes(raw, python_encodings(self.character_set), _DELIMITERS)


class Header(DataSet):
    """A file's data set, with its file meta group. `every` and `at` cover both."""

    def __init__(self, data: Payload, elements: Sequence[Element], meta: DataSet) -> None:
        super().__init__(data, elements)
        self.meta = meta

    def every(self, wanted: Callable[[int, str], object] | None = None) -> Iterator[Attribute]:
        return chain(self.meta.every(wanted), super().every(wanted))

    def each_at(self, tags: Sequence[int]) -> Iterator[Attribute]:
        yield from self.meta.each_at(tags)
        yield from super().each_at(tags)


@lru_cache(maxsize=64)
def python_encodings(character_set: tuple[str, ...]) -> list[str]:
    """Unknown terms read as Latin-1, which loses no byte."""
    try:
        with quietly():
            encodings = convert_encodings(list(character_set))
        for encoding in encodings:
            b" ".decode(encoding, "replace")
    except (LookupError, ValueError):
        return ["iso8859"]
    return encodings
