"""Finding the text in a file's pictures, with no look at what the screen has cleared or was scanned just now."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from math import prod

import cv2

from phigate.formats.contents import Pixels, Plane, Unreadable
from phigate.formats.display import window
from phigate.model.geometry import Box, grow, overlaps, region
from phigate.model.places import PIXELS
from phigate.oracle.matching.by_content_signatures import digest
from phigate.oracle.picture import colours
from phigate.oracle.textures import is_busy
from phigate.pool import allow_more_time
from phigate.text_finder.results import Scan, TextLine, Word
from phigate.text_finder.screen import may_hold_text

_SMALLEST_PX = 7
_REDUCTION, _SMALLEST_REDUCED_PX = 4, 64
_SURE = 0.6
_SCANS_IN_MEMORY = 256
# Several times what a page of small type takes.
_SECONDS_PER_MEGAPIXEL = 20


class PictureReader:
    """Scans pictures, and remembers the last few: a clip repeats frames, and a tool leaves most pictures alone."""

    def __init__(self) -> None:
        self._scans: dict[int, Scan] = {}

    def scan(self, planes: Sequence[Plane], *, slices: bool) -> Iterator[tuple[Plane, Scan | None]]:
        """The scan is None for a picture in which there is nothing to read. Raises `Unreadable` after the rest."""
        digests: dict[Plane, int] = {}
        failure = None
        for plane in planes:
            try:
                digests[plane] = _digest_to_read(plane, slices)
            except Unreadable as error:
                failure = failure or error
        scans = {own: self._scans.pop(own) for own in set(digests.values()) if own in self._scans}
        scans |= _scanned({own: plane for plane, own in reversed(digests.items()) if own and own not in scans})
        self._scans |= scans
        for oldest in list(self._scans)[:-_SCANS_IN_MEMORY]:
            del self._scans[oldest]
        yield from ((plane, scans.get(own)) for plane, own in digests.items())
        if failure:
            raise failure


def pixels_to_read(plane: Plane) -> Pixels:
    """What is stored around a picture is mostly the picture again, so that part is left blank."""
    if not plane.shown:
        return plane.pixels()
    hidden = plane.pixels().copy()
    hidden[region(plane.shown)] = hidden[-1, -1]
    return hidden


def _digest_to_read(plane: Plane, is_slice: bool) -> int:
    """0 if there is nothing to read."""
    pixels = pixels_to_read(plane)
    is_blank = min(plane.size) < _SMALLEST_PX or (is_slice and plane.place == PIXELS and not may_hold_text(pixels))
    return 0 if is_blank else digest(pixels)


def _scanned(planes: Mapping[int, Plane]) -> Iterator[tuple[int, Scan]]:
    if not planes:
        return
    from phigate.text_finder import TextFinder

    allow_more_time(sum(_SECONDS_PER_MEGAPIXEL * max(prod(plane.size) / 1e6, 1) for plane in planes.values()))
    scans = TextFinder.default().scan_all(map(pixels_to_read, planes.values()))
    for (own, plane), scan in zip(planes.items(), scans, strict=True):
        yield own, _with_large_writing(scan, plane)


def _with_large_writing(scan: Scan, plane: Plane) -> Scan:
    """The finder takes letters the size of a marker pen's for anatomy, so it also gets a reduced view."""
    if (plane.frame and plane.place == PIXELS) or min(plane.size) < _REDUCTION * _SMALLEST_REDUCED_PX:
        return scan
    from phigate.text_finder import TextFinder

    pixels = pixels_to_read(plane)
    size = plane.size[0] // _REDUCTION, plane.size[1] // _REDUCTION
    small = cv2.resize(window(colours(pixels), plane.value_range), size, interpolation=cv2.INTER_AREA)
    for line in TextFinder.default().scan(small.reshape(*small.shape[:2], -1)).lines:
        large = TextLine(tuple(replace(word, box=_enlarged(word.box, plane)) for word in line.words))
        is_plain = line.confidence >= _SURE and len(line.text) >= 3
        if is_plain and not any(overlaps(large.box, other.box) for other in scan.lines):
            scan.lines.append(large)
    if plane.place == "label" and not (scan.lines or scan.barcodes) and is_busy(pixels):
        scan.lines.append(TextLine((Word("", (0, 0, *plane.size), 0),)))
    return scan


def _enlarged(box: Box, plane: Plane) -> Box:
    left, top, right, bottom = (side * _REDUCTION for side in box)
    return grow((left, top, right, bottom), 0, plane.size)
