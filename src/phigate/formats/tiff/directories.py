"""The walk over a TIFF's directories, which notes every byte that they point to."""

import struct
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phigate.formats import limits
from phigate.formats.contents import Unreadable
from phigate.formats.quiet import malformed
from phigate.formats.ranges import Ranges
from phigate.model.payloads import Payload

SUBFILE_TYPE, WIDTH, HEIGHT, DESCRIPTION, ORIENTATION, TILE_WIDTH = 254, 256, 257, 270, 274, 322
COMPRESSION = 259
SUB_IMAGES, EXIF, GPS, INTEROPERABILITY = 330, 34665, 34853, 40965
POINTER_TAGS = {SUB_IMAGES, EXIF, GPS, INTEROPERABILITY}
BYTE, ASCII, UNDEFINED = 1, 2, 7
# The tags that say where a directory's strips or tiles begin, and how long they are.
_SEGMENT_TAGS = ((324, 325), (273, 279))
# Each field type's numbers, and how many make one value.
_TYPES = {
    BYTE: ("u1", 1), ASCII: ("u1", 1), 3: ("u2", 1), 4: ("u4", 1), 5: ("u4", 2), 6: ("i1", 1), UNDEFINED: ("u1", 1),
    8: ("i2", 1), 9: ("i4", 1), 10: ("i4", 2), 11: ("f4", 1), 12: ("f8", 1), 13: ("u4", 1), 16: ("u8", 1),
    17: ("i8", 1), 18: ("u8", 1), 129: ("u1", 1),
}  # fmt: skip
# How the descriptions begin that tifffile, ImageJ and OME writers add by themselves.
_WRITERS_NOTES = b'{"shape"', b"ImageJ=", b"<?xml"
_MOST_TAGS = 4096
_LARGEST_TILED_PAGE_PIXELS = 36_000_000


class Tag(NamedTuple):
    code: int
    type: int
    raw: bytes
    order: str

    @property
    def numbers(self) -> NDArray[Any]:
        return np.frombuffer(self.raw, self.order + _TYPES[self.type][0])


@dataclass
class Directory:
    offset: int
    # The tag that pointed here, or 0 in the main chain.
    parent: int
    entries: list[Tag] = field(default_factory=list)
    # The first entry of each code, which is the one that readers use.
    tags: dict[int, Tag] = field(default_factory=dict)

    def number(self, code: int, default: int = 0) -> int:
        tag = self.tags.get(code)
        return int(tag.numbers[0]) if tag and tag.raw and _TYPES[tag.type][0][0] == "u" else default

    def raw(self, code: int) -> bytes:
        return self.tags[code].raw if code in self.tags else b""

    @property
    def size(self) -> tuple[int, int]:
        return self.number(WIDTH), self.number(HEIGHT)

    @property
    def is_tiled(self) -> bool:
        return TILE_WIDTH in self.tags

    @property
    def segments(self) -> tuple[NDArray[np.uint64], NDArray[np.uint64]]:
        """The offset and length of each strip or tile."""
        for offsets, lengths in _SEGMENT_TAGS:
            if offsets in self.tags and lengths in self.tags:
                return self.tags[offsets].numbers.astype(np.uint64), self.tags[lengths].numbers.astype(np.uint64)
        return np.empty(0, np.uint64), np.empty(0, np.uint64)


class Structure:
    """A TIFF file, or the EXIF block of another file."""

    def __init__(self, data: Payload, *, skips_bad_tags: bool = False) -> None:
        self.data = data
        self._skips_bad_tags = skips_bad_tags
        self.has_bad_tags = False
        self.order = "<" if data[:2] == b"II" else ">"
        self.is_big = b"+" in data[2:4]
        self.ranges = Ranges(len(data))
        self.ranges.add(0, 16 if self.is_big else 8)
        self._offset = struct.Struct(self.order + ("Q" if self.is_big else "I"))
        self._count = struct.Struct(self.order + ("Q" if self.is_big else "H"))
        self._entry = struct.Struct(self.order + ("HHQ8s" if self.is_big else "HHI4s"))
        # tifffile's view of the same bytes, made when a picture is first read.
        self.parser: Any = None
        self._visited: set[int] = set()
        self._value_bytes = 0

    def directories(self) -> Iterator[Directory]:
        """Every directory, each followed by those that it points to."""
        return self._chain(self._offset.unpack_from(self.data, 8 if self.is_big else 4)[0], parent=0, depth=0)

    def _chain(self, offset: int, parent: int, depth: int) -> Iterator[Directory]:
        limits.require_within(depth, limits.MAX_STRUCTURE_DEPTH, "directories inside one another")
        while offset:
            if offset in self._visited:
                if parent:  # sub-images are often both listed and chained, and pages may share their EXIF
                    return
                raise malformed("raw_bytes", "the TIFF's directories form a loop")
            self._visited.add(offset)
            limits.require_within(len(self._visited), limits.MAX_FRAMES, "directories")
            directory, offset = self.directory_at(offset, parent)
            yield directory
            for code in sorted(POINTER_TAGS & directory.tags.keys()):
                for child in directory.tags[code].numbers.tolist():
                    yield from self._chain(int(child), code, depth + 1)

    def directory_at(self, offset: int, parent: int = 0) -> tuple[Directory, int]:
        """A directory, and the offset of the next."""
        (count,) = self._count.unpack_from(self.data, offset)
        limits.require_within(count, _MOST_TAGS, "tags in one directory")
        first = offset + self._count.size
        end = first + count * self._entry.size
        (following,) = self._offset.unpack_from(self.data, end)
        directory = Directory(offset, parent)
        for entry in self._entry.iter_unpack(self.data[first:end]):
            try:
                tag = self._tag(*entry)
            except Unreadable:
                if not self._skips_bad_tags:
                    raise
                self.has_bad_tags = True
                continue
            directory.entries.append(tag)
            directory.tags.setdefault(tag.code, tag)
        self.ranges.add(offset, end + self._offset.size - offset)
        return directory, following

    def _tag(self, code: int, field_type: int, count: int, value: bytes) -> Tag:
        if field_type not in _TYPES:
            raise malformed("raw_bytes", "a TIFF tag has an unknown type")
        number, per_value = _TYPES[field_type]
        length = count * per_value * int(number[1])
        # Tags may share their bytes, so a small file could ask for any amount.
        self._value_bytes += length + self._entry.size
        limits.require_within(self._value_bytes, limits.MAX_INFLATED_METADATA_BYTES, "bytes of tags")
        if length <= len(value):
            return Tag(code, field_type, value[:length], self.order)
        (start,) = self._offset.unpack(value)
        if start + length > len(self.data):
            raise malformed("raw_bytes", "a TIFF tag lies past the end of the file")
        self.ranges.add(start, length)
        return Tag(code, field_type, self.data[start : start + length], self.order)


def is_slide(payload: Payload) -> bool:
    """A slide's first image is tiled. So may a page be, but that is small, undescribed, and has only levels."""
    with suppress(Unreadable, StopIteration, struct.error, OverflowError, ValueError):
        directories = Structure(payload).directories()
        first = next(directories)
        width, height = first.size
        is_described = bool(first.raw(DESCRIPTION).strip(b"\0")) and not first.raw(DESCRIPTION).startswith(
            _WRITERS_NOTES
        )
        return first.is_tiled and (
            first.raw(DESCRIPTION).startswith(b"Aperio")
            or width * height > _LARGEST_TILED_PAGE_PIXELS
            or any(0 < other.size[0] < width and (is_described or not is_level(other, first)) for other in directories)
        )
    return False


def has_shape_of(directory: Directory, first: Directory) -> bool:
    (width, height), (full_width, full_height) = directory.size, first.size
    return abs(width * full_height - height * full_width) <= max(2 * max(first.size), 0.02 * width * full_height)


def is_level(directory: Directory, first: Directory) -> bool:
    """Whether it is a smaller copy of a tiled picture."""
    return (
        first.is_tiled and directory.is_tiled and directory.size[0] < first.size[0] and has_shape_of(directory, first)
    )
