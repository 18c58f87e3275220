"""Read strips of text: quickly at first, then with care wherever the quick reading is in doubt."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.redactor.sight.outlines import Outline
from phigate.redactor.sight.strips import Strip, cut_strip
from phigate.runtimes.reader import Line, LineReader

_QUICK_PX, _CAREFUL_PX = 32, 48
_PX_PER_STROKE = 9
_SURE = 0.7
_LEGIBLE = 0.85
_STEEP_DEGREES = 45

# Says whether a word's text is plausible enough to need no second reading.
Plausible = Callable[[str], bool]


class Reading(NamedTuple):
    strip: Strip
    line: Line

    @property
    def legible(self) -> bool:
        return self.line.confidence >= _LEGIBLE


class StripReader:
    """It remembers what it has read, since a clip repeats its banner in every frame. Make one for each case."""

    def __init__(self, reader: LineReader, plausible: Plausible) -> None:
        self._reader = reader
        self._plausible = plausible
        self._memory: dict[tuple[int, int, int], Line] = {}

    def read(self, targets: Sequence[tuple[Pixels, Outline]]) -> list[Reading | None]:
        """One reading for each outline, or None where it has no ink."""
        readings = self._read_quickly(targets)
        doubted = [index for index, item in enumerate(readings) if item and _may_be_upside_down(item)]
        turned = [(targets[index][0], _turned(targets[index][1])) for index in doubted]
        for index, other in zip(doubted, self._read_quickly(turned), strict=True):
            first = readings[index]
            if first and other and self._merit(other) > self._merit(first) and other.line.confidence > _SURE:
                readings[index] = other
        checked = iter(self._check([item for item in readings if item]))
        return [item and next(checked) for item in readings]

    def _read_quickly(self, targets: Sequence[tuple[Pixels, Outline]]) -> list[Reading | None]:
        strips = [cut_strip(*target) for target in targets]
        inked = [strip for strip in strips if strip]
        lines = iter(self._recall([strip.crop for strip in inked], _QUICK_PX, [_stretch(strip) for strip in inked]))
        return [strip and Reading(strip, next(lines)) for strip in strips]

    def _merit(self, reading: Reading) -> float:
        return sum(score**3 for score in reading.line.probabilities)

    def _check(self, readings: Sequence[Reading]) -> list[Reading]:
        doubts = [list(self._doubts(reading)) for reading in readings]
        crops = [
            reading.strip.crop[:, doubt.left : doubt.right]
            for reading, group in zip(readings, doubts, strict=True)
            for doubt in group
        ]
        second = iter(self._recall(crops, _CAREFUL_PX, [1] * len(crops)))
        checked = []
        for (strip, line), group in zip(readings, doubts, strict=True):
            for doubt, again in reversed([(doubt, next(second)) for doubt in group]):
                line = _splice(line, doubt, again)
            checked.append(Reading(strip, line))
        return checked

    def _doubts(self, reading: Reading) -> Iterator["_Doubt"]:
        strip, line = reading
        if not reading.legible:
            yield _Doubt(0, len(line.text), 0, strip.crop.shape[1])
            return
        spaces = [-1, *(index for index, sign in enumerate(line.text) if sign == " "), len(line.text)]
        cuts = {space: _cut_column(reading, space) for space in spaces}
        glyph_starts = [start - strip.crop_left for start in (strip.extent[0], *(gap[1] for gap in strip.gaps))]
        for word in re.finditer("[^ ]+", line.text):
            start, end = word.span()
            left, right = cuts[start - 1], cuts[end]
            dropped_a_glyph = bisect_left(glyph_starts, right) - bisect_left(glyph_starts, left) > len(word[0])
            if dropped_a_glyph or min(line.probabilities[start:end]) < _SURE or not self._plausible(word[0]):
                yield _Doubt(start, end, left, right)

    def _recall(self, crops: Sequence[NDArray[np.uint8]], height_px: int, stretches: Sequence[float]) -> list[Line]:
        keys = [(height_px, len(crop), hash(crop.tobytes())) for crop in crops]
        new = {key: index for index, key in reversed(list(enumerate(keys))) if key not in self._memory}
        lines = self._reader.read(
            [crops[index] for index in new.values()],
            height_px=height_px,
            stretches=[stretches[index] for index in new.values()],
        )
        self._memory.update(zip(new, lines, strict=True))
        return [self._memory[key] for key in keys]


class _Doubt(NamedTuple):
    """Characters of a line, and the columns of its crop that they were read from."""

    start: int
    end: int
    left: int
    right: int


def _stretch(strip: Strip) -> float:
    """Wide type reads as well when it is squeezed, and narrow type loses letters unless it is drawn out."""
    rows, columns = strip.crop.shape
    wanted = _PX_PER_STROKE * (strip.strokes(strip.extent[0], strip.extent[2]) + 3)
    return min(max(wanted / (columns * _QUICK_PX / rows), 0.6), 1.2)


def _may_be_upside_down(reading: Reading) -> bool:
    return abs(reading.strip.outline.degrees) > _STEEP_DEGREES or reading.line.confidence < _SURE


def _turned(outline: Outline) -> Outline:
    return replace(outline, degrees=outline.degrees + 180)


def _cut_column(reading: Reading, space: int) -> int:
    """The middle of the widest blank at a space, or the crop's end."""
    strip, columns = reading.strip, reading.line.columns
    if space <= 0:
        return 0
    if space >= len(columns) - 1:
        return int(strip.crop.shape[1])
    return sum(strip.gap_between(columns[space - 1], columns[space + 1])) // 2 - strip.crop_left


def _splice(line: Line, doubt: _Doubt, again: Line) -> Line:
    before, after = slice(doubt.start), slice(doubt.end, None)
    return Line(
        line.text[before] + again.text + line.text[after],
        line.probabilities[before] + again.probabilities + line.probabilities[after],
        line.columns[before] + tuple(column + doubt.left for column in again.columns) + line.columns[after],
    )
