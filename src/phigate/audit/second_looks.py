"""Other views of a picture, for the writing that the text finder is worst at: the largest and the smallest."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np

from phigate.audit.rereading import on_line, reread, without_echoes
from phigate.formats.contents import Pixels, Plane
from phigate.formats.display import window
from phigate.model.geometry import Box, grow, overlaps, region
from phigate.model.places import PIXELS
from phigate.oracle.picture import colours, stretch
from phigate.oracle.textures import is_busy
from phigate.text_finder import Scan, TextFinder, TextLine, Word
from phigate.text_finder.screen import places_like_text

_REDUCTION, _SMALLEST_REDUCED_PX = 4, 64
_ENLARGEMENT, _LARGEST_ENLARGED_PX = 2, 1024
# The detector sees type of 7 px best at three times its size, and its time goes with the area.
_ENLARGED_PIXELS, _LEAST_SCALE, _GREATEST_SCALE = 2**20, 1.4, 3
_SURE = 0.6
_LINE_PX = 48
_SMALL_TYPE_PX, _MOST_READ_AGAIN = 12, 8


def with_second_looks(scan: Scan, plane: Plane, pixels: Pixels, *, is_slice: bool, is_ct: bool) -> Scan:
    """Of a clip, only the first frame gets them. A slice is one that the screen stopped at."""
    whole = (0, 0, *plane.size)
    lines = without_echoes([_placed(line, whole, 1, plane) for line in scan.lines if not _is_the_body(line, plane)])
    if plane.frame and plane.place == PIXELS:
        return Scan(lines, scan.barcodes)
    is_as_stored = is_slice and pixels.itemsize > 1 and max(plane.size) <= _LARGEST_ENLARGED_PX
    areas = _stopped_at(pixels) if is_as_stored else _doubtful(scan, plane)
    if is_as_stored:  # a rib or the table, read as a sign or two, where the screen saw nothing
        lines = [line for line in lines if len(line.text) > 2 or any(overlaps(line.box, area) for area in areas)]
    for box in areas if is_ct or not is_as_stored else _doubtful(scan, plane):
        for line in _read(stretch(colours(pixels[region(box)])), box, _ENLARGEMENT, plane):
            rivals = on_line(line.box, lines)
            is_whole = len(line.text) >= sum(len(other.text) - 1 for other in rivals)
            if is_whole and all(other.confidence < min(line.confidence, _SURE) for other in rivals):
                lines = [*(other for other in lines if other not in rivals), line]
    if min(plane.size) >= _REDUCTION * _SMALLEST_REDUCED_PX:
        # The finder takes letters the size of a marker pen's for anatomy.
        large = _read(window(colours(pixels), plane.value_range), whole, 1 / _REDUCTION, plane)
        lines += [line for line in large if not any(overlaps(line.box, other.box) for other in lines)]
        if plane.place == "label" and not (lines or scan.barcodes) and is_busy(pixels):
            lines.append(TextLine((Word("", whole, 0),)))
    if not is_as_stored and _scale_for(whole) >= _LEAST_SCALE:
        areas = [whole]
    small = (box for area in areas for box in TextFinder.default().locate_small(pixels, area, _scale_for(area)))
    return reread(Scan(lines, scan.barcodes), pixels, small)


def _scale_for(area: Box) -> float:
    return float(np.clip((_ENLARGED_PIXELS / (area[2] - area[0]) / (area[3] - area[1])) ** 0.5, 1, _GREATEST_SCALE))


def _stopped_at(pixels: Pixels) -> list[Box]:
    """The screen seldom stops at a CT slice for nothing, but may have seen only a part of a line."""
    near = np.zeros(pixels.shape[:2], np.uint8)
    for left, top, right, bottom in places_like_text(pixels):
        across, down = (_LINE_PX, 0) if right - left > bottom - top else (0, _LINE_PX)
        longer = left - across, top - down, right + across, bottom + down
        near[region(grow(longer, 2 * _SMALL_TYPE_PX, (pixels.shape[1], len(pixels))))] = 1
    parts = cv2.connectedComponentsWithStats(near)[2][1:].tolist()
    return [(left, top, left + width, top + height) for left, top, width, height, _ in parts]


def _doubtful(scan: Scan, plane: Plane) -> list[Box]:
    """Around the lines of small type that were read worst. A part of one may have been missed."""
    small = (line for line in scan.lines if line.box[3] - line.box[1] <= _SMALL_TYPE_PX and len(line.text) > 2)
    worst = sorted((line for line in small if line.confidence < _SURE), key=lambda line: line.confidence)
    boxes = (line.box for line in worst[:_MOST_READ_AGAIN])
    reach = 2 * _SMALL_TYPE_PX
    return [
        grow((left - reach, top, right + reach, bottom), _SMALL_TYPE_PX, plane.size)
        for left, top, right, bottom in boxes
    ]


def _read(view: Pixels, box: Box, scale: float, plane: Plane) -> Iterator[TextLine]:
    """The lines that are plain to read in a view of a box, with their places in the picture."""
    resized = cv2.resize(view, None, None, scale, scale, cv2.INTER_CUBIC if scale > 1 else cv2.INTER_AREA)
    for line in TextFinder.default().scan(resized.reshape(*resized.shape[:2], -1)).lines:
        if line.confidence >= _SURE and len(line.text) > 2:
            yield _placed(line, box, scale, plane)


def _placed(line: TextLine, box: Box, scale: float, plane: Plane) -> TextLine:
    """A slanted word's box may reach past the picture."""

    def placed(word: Word) -> Word:
        left, top, right, bottom = (round(side / scale) + box[at % 2] for at, side in enumerate(word.box))
        left, top = min(max(left, 0), plane.size[0] - 1), min(max(top, 0), plane.size[1] - 1)
        return replace(word, box=grow((left, top, max(right, left + 1), max(bottom, top + 1)), 0, plane.size))

    return replace(line, words=tuple(map(placed, line.words)))


def _is_the_body(line: TextLine, plane: Plane) -> bool:
    """A small slice's outline reads as an O."""
    left, top, right, bottom = line.box
    return 3 * min(right - left, bottom - top) > min(plane.size) and line.text.strip("[]()") in {"O", "0"}
