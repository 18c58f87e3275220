"""Finding the text in a file's pictures, with no look at what the screen has cleared or was scanned just now."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import tee

import cv2

from phigate.formats.contents import Pixels, Plane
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

    def scan(self, planes: Sequence[Plane], *, slices: bool) -> Iterator[tuple[Plane, Pixels, Scan | None]]:
        """The scan is None for a picture in which there is nothing to read. Raises `Unreadable`."""
        ours, theirs = tee(self._needs(planes, slices))
        scans = None
        for plane, pixels, known in ours:
            if isinstance(known, int):
                from phigate.text_finder import TextFinder

                unread = (picture for _, picture, need in theirs if isinstance(need, int))
                scans = scans or TextFinder.default().scan_all(unread)
                if len(self._scans) >= _SCANS_IN_MEMORY:
                    self._scans.clear()
                allow_more_time(_SECONDS_PER_MEGAPIXEL * max(plane.size[0] * plane.size[1] / 1e6, 1))
                self._scans[known] = scan = _with_large_writing(next(scans), plane, pixels)
                yield plane, pixels, scan
            else:
                if scans is None:
                    next(theirs)
                yield plane, pixels, known

    def _needs(self, planes: Sequence[Plane], slices: bool) -> Iterator[tuple[Plane, Pixels, Scan | int | None]]:
        """Each picture with its scan, with None, or with its digest if it has yet to be scanned."""
        for plane in planes:
            pixels = plane.pixels()
            # What is stored around a picture is mostly the picture again.
            pixels = _around(pixels, plane.shown) if plane.shown else pixels
            screened = slices and plane.place == PIXELS and not may_hold_text(pixels)
            if screened or min(plane.size) < _SMALLEST_PX or not (own := digest(pixels)):
                yield plane, pixels, None
            else:
                yield plane, pixels, self._scans.get(own, own)


def _with_large_writing(scan: Scan, plane: Plane, pixels: Pixels) -> Scan:
    """The finder takes letters the size of a marker pen's for anatomy, so it also gets a reduced view."""
    if (plane.frame and plane.place == PIXELS) or min(plane.size) < _REDUCTION * _SMALLEST_REDUCED_PX:
        return scan
    from phigate.text_finder import TextFinder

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


def _around(pixels: Pixels, shown: Box) -> Pixels:
    hidden = pixels.copy()
    hidden[region(shown)] = pixels[-1, -1]
    return hidden
