"""The bytes of a TIFF that no directory points to, such as a label that was unlinked and not erased."""

import re
import struct
from collections.abc import Iterator
from contextlib import suppress

from phigate.formats import limits
from phigate.formats.collector import Collector, is_zero
from phigate.formats.contents import Problem, Unreadable
from phigate.formats.tiff.directories import ASCII, Directory, Structure
from phigate.formats.tiff.pictures import read_picture
from phigate.formats.tiff.tags import read_tags
from phigate.model.payloads import MappedFile

_PLACE = "unlinked_bytes"
_DETAIL = "bytes that no TIFF directory points to"
_MOST_COPIED_BYTES = 64
_PIECE_BYTES = 8 * 2**20


def read_unlinked(found: Collector, structure: Structure, linked: list[Directory]) -> None:
    # tifffile follows each later directory of a stack with a copy of the first one's numbers, which it doesn't use.
    numbers = (
        [tag.raw for tag in linked[0].entries if tag.type != ASCII and len(tag.raw) <= _MOST_COPIED_BYTES]
        if linked
        else []
    )
    copies = re.compile(
        b"(?:%s)*+" % b"|".join([*map(re.escape, sorted({raw for raw in numbers if len(raw) > 4})), b"\0"])
    )

    def is_harmless(start: int, end: int) -> bool:
        is_copy = end - start <= _MOST_COPIED_BYTES and copies.fullmatch(structure.data, start, end)
        return bool(is_copy) or _is_blank(structure, start, end) or _is_spare_header(structure, start, end)

    gaps = [gap for gap in structure.ranges.gaps() if not is_harmless(*gap)]
    if not gaps:
        return
    found.budget.spend_inflated(sum(end - start for start, end in gaps), _PLACE)
    in_use = {offset for directory in linked for offset in directory.segments[0].tolist()}
    for start, end in gaps:
        for directory in _orphans(structure, start, end):
            with found.attempt(_PLACE, "an unlinked directory is malformed"):
                _read_orphan(found, structure, directory, in_use)
    for start, end in structure.ranges.gaps():
        if not is_harmless(start, end):
            place = "trailing_bytes" if end == len(structure.data) else _PLACE
            found.unexplained(place, structure.data[start:end], _DETAIL)


def _is_blank(structure: Structure, start: int, end: int) -> bool:
    for position in range(start, end, _PIECE_BYTES):
        if not is_zero(structure.data[position : min(position + _PIECE_BYTES, end)]):
            return False
        if end - position > _PIECE_BYTES and isinstance(structure.data, MappedFile):
            structure.data.release()
    return True


def _is_spare_header(structure: Structure, start: int, end: int) -> bool:
    """Pillow writes each page as a file of its own, header and all, aligned to 16 bytes."""
    gap = structure.data[start : min(end, start + 32)]
    header_bytes = 16 if structure.is_big else 8
    return end - start < 32 and gap[-header_bytes:][:4] == structure.data[:4] and is_zero(gap[:-header_bytes])


def _orphans(structure: Structure, start: int, end: int) -> Iterator[Directory]:
    """Find directories by their width tag, which the height follows and at most two others precede."""
    entry_bytes, count_bytes = (20, 8) if structure.is_big else (12, 2)
    width, height = (re.escape(struct.pack(structure.order + "H", code)) for code in (256, 257))
    kind = rb"[\x03\x04]\0\x01\0\0\0" if structure.order == "<" else rb"\0[\x03\x04]\0\0\0[\0\x01]"
    pattern = re.compile(width + kind + b".{%d}" % (entry_bytes - 8) + height + kind, re.DOTALL)
    for number, match in enumerate(pattern.finditer(structure.data, start, end)):
        limits.require_within(number, limits.MAX_NESTED_FILES, "unlinked directories", _PLACE)
        first = match.start()
        for code in (255, 254):
            if structure.data[first - entry_bytes : first - entry_bytes + 2] == struct.pack(
                structure.order + "H", code
            ):
                first -= entry_bytes
        with suppress(Unreadable, struct.error):  # then it stays unexplained
            yield structure.directory_at(first - count_bytes)[0]


def _read_orphan(found: Collector, structure: Structure, directory: Directory, in_use: set[int]) -> None:
    """A directory left by an edit in place is harmless if its pixels were erased, or are still another's."""
    inner = Collector(found.format, found.budget)
    read_tags(inner, directory, "metadata")
    segments = zip(*(part.tolist() for part in directory.segments), strict=True)
    if not all(start in in_use or _is_blank(structure, start, start + length) for start, length in segments):
        found.problem(Problem("unexplained_bytes", _PLACE, _DETAIL))
        read_picture(inner, structure, directory, _PLACE)
    found.adopt(inner, _PLACE)
