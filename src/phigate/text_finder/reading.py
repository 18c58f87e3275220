"""Read strips of text: quickly at first, then with care wherever the quick reading is in doubt."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import islice, pairwise
from statistics import median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.runtimes.reader import LineReader, RecognisedLine
from phigate.text_finder.outlines import LineOutline
from phigate.text_finder.strips import CLEAR, Strip, cut_strips

_QUICK_PX, _CAREFUL_PX = 32, 48
_PX_PER_STROKE = 8.8
_SURE, _CERTAIN = 0.7, 0.97
_LEGIBLE = 0.85
_UPRIGHT = 0.9
_WELL_LIFTED = 0.93
_FAR_LESS_CLEAR = 0.3
# In characters that are read for sure.
_CLEARLY_BETTER = 0.5

# Says whether a word's text is plausible enough to need no second reading.
Plausible = Callable[[str], bool]


class StripReading(NamedTuple):
    strip: Strip
    line: RecognisedLine

    @property
    def legible(self) -> bool:
        left, _, right, _ = self.strip.extent
        is_sure = self.line.confidence >= _LEGIBLE and not self.line.text.isspace()
        return is_sure and not self.strip.outruns(self.line.text, left, right)


class StripReader:
    """It remembers what it has read, since a clip repeats its banner in every frame. Make one for each case."""

    def __init__(self, reader: LineReader, plausible: Plausible) -> None:
        self._reader = reader
        self._plausible = plausible
        self._memory: dict[tuple[int, int, int], RecognisedLine] = {}

    def read(self, targets: Sequence[tuple[Pixels, LineOutline]]) -> list[StripReading | None]:
        """One reading for each outline, or None where it has no ink."""
        readings = self._read_quickly(targets)
        inked = {index: reading for index, reading in enumerate(readings) if reading}
        inked |= self._lift_again(targets, {at: each for at, each in inked.items() if _may_be_badly_lifted(each)})
        blots = {index: inked.pop(index) for index in list(inked) if _is_blot(inked[index])}
        doubted = {index for index, reading in inked.items() if _may_be_upside_down(reading)}
        turned = self._turn_over(targets, {index: inked[index] for index in doubted})
        # The reader can make out some lines upside down, but then has their words in the wrong places.
        upturned = {
            id(targets[index][0])
            for index, reading in turned.items()
            if _is_level(reading) and len(reading.line.text) > 5
        }
        turned |= self._turn_over(
            targets, {index: inked[index] for index in inked.keys() - doubted if id(targets[index][0]) in upturned}
        )
        checked = dict(zip(inked, self._check(list((inked | turned).values())), strict=True)) | blots
        return [checked.get(index) for index in range(len(targets))]

    def read_plain(self, targets: Sequence[tuple[Pixels, LineOutline]]) -> list[StripReading | None]:
        """As `read`, for outlines that the detector has not vouched for: None too where the line is in any doubt."""
        strips = {index: next(cut_strips(*target), None) for index, target in enumerate(targets)}
        plain = {at: strip for at, strip in strips.items() if strip and _fits(strip, targets[at][1])}
        quick = dict(zip(plain, self._read_strips(list(plain.values())), strict=True))
        doubted = {at for at, each in quick.items() if _may_be_badly_lifted(each) or _may_be_upside_down(each)}
        turned = self._turn_over(targets, {at: quick[at] for at in doubted if _may_be_upside_down(quick[at])})
        upturned = {id(targets[at][0]) for at, reading in turned.items() if len(reading.line.text) > 5}
        sure = {at: each for at, each in quick.items() if at not in doubted and id(targets[at][0]) not in upturned}
        checked = dict(zip(sure, self._check(list(sure.values())), strict=True))
        return [checked.get(index) for index in range(len(targets))]

    def _lift_again(
        self, targets: Sequence[tuple[Pixels, LineOutline]], readings: dict[int, StripReading]
    ) -> dict[int, StripReading]:
        """The best reading of each, among the other ways of lifting its ink."""
        others = [
            (index, strip)
            for index in readings
            for strip in islice(cut_strips(*targets[index]), 1, 4)
            if _may_be_better(strip, readings[index])
        ]
        best = dict(readings)
        for (index, _), other in zip(others, self._read_strips([strip for _, strip in others]), strict=True):
            # As good a reading from less ink has left out what was not the line's.
            tighter = best[index].strip.is_overgrown and other.legible and not other.strip.is_overgrown
            if _merit(other) > _merit(best[index]) + (-_CLEARLY_BETTER if tighter else _CLEARLY_BETTER):
                best[index] = other
        return best

    def _turn_over(
        self, targets: Sequence[tuple[Pixels, LineOutline]], readings: dict[int, StripReading]
    ) -> dict[int, StripReading]:
        """Those that read better the other way up."""
        others = self._read_quickly([(targets[index][0], _turned(targets[index][1])) for index in readings])
        return {
            index: other
            for (index, first), other in zip(readings.items(), others, strict=True)
            if other and other.legible and _merit(other) > _merit(first)
            if other.line.confidence > _UPRIGHT or not _is_level(other)
        }

    def _read_quickly(self, targets: Sequence[tuple[Pixels, LineOutline]]) -> list[StripReading | None]:
        strips = [next(cut_strips(*target), None) for target in targets]
        readings = iter(self._read_strips([strip for strip in strips if strip]))
        return [next(readings) if strip else None for strip in strips]

    def _read_strips(self, strips: Sequence[Strip]) -> list[StripReading]:
        lines = self._recall([strip.crop for strip in strips], _QUICK_PX, [_stretch(strip) for strip in strips])
        return list(map(StripReading, strips, lines))

    def _check(self, readings: Sequence[StripReading]) -> list[StripReading]:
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
            checked.append(StripReading(strip, line))
        return checked

    def _doubts(self, reading: StripReading) -> Iterator["_Doubt"]:
        strip, line = reading
        if not reading.legible:
            if strip.has_glyphs:
                yield _Doubt(0, len(line.text), 0, strip.crop.shape[1])
            return
        words = list(re.finditer("[^ ]+", line.text))
        spaces = [
            strip.gap_between(line.columns[first.end() - 1], line.columns[second.start()])
            for first, second in pairwise(words)
        ]
        cuts = [0, *(sum(space) // 2 - strip.crop_left for space in spaces), strip.crop.shape[1]]
        usual_space = median([right - left for left, right in spaces] or [0.5 * strip.height])
        for word, (left, right) in zip(words, pairwise(cuts), strict=True):
            inner = [
                gap[1] - gap[0]
                for gap in strip.gaps
                if left < gap[0] - strip.crop_left and gap[1] - strip.crop_left < right
            ]
            least = min(line.probabilities[word.start() : word.end()])
            glyphs_left_over = len(inner) + 1 - len(word[0])
            unread_space = max(inner, default=0) >= max(0.9 * usual_space, 0.2 * strip.height)
            if least < _CERTAIN:
                doubtful = least < _SURE or glyphs_left_over > 0 or unread_space or not self._plausible(word[0])
            else:  # it may still have lost a character
                doubtful = glyphs_left_over > 0 or (glyphs_left_over < 0 and not self._plausible(word[0]))
            if left < right and doubtful:
                yield _Doubt(word.start(), word.end(), left, right)

    def _recall(
        self, crops: Sequence[NDArray[np.uint8]], height_px: int, stretches: Sequence[float]
    ) -> list[RecognisedLine]:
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


def _fits(strip: Strip, outline: LineOutline) -> bool:
    """Its ink is clear, and is one line that goes no further than the outline."""
    is_whole = abs(strip.extent[2] - strip.extent[0] - outline.length) < strip.height
    return is_whole and strip.clarity > CLEAR and not (strip.is_overgrown or strip.is_two_lines)


def _merit(reading: StripReading) -> float:
    return sum(
        score**3 for sign, score in zip(reading.line.text, reading.line.probabilities, strict=True) if sign != " "
    )


def _is_level(reading: StripReading) -> bool:
    return abs(reading.strip.outline.direction[0]) > abs(reading.strip.outline.direction[1])


def _may_be_badly_lifted(reading: StripReading) -> bool:
    strip, line = reading
    scores = [score for sign, score in zip(line.text, line.probabilities, strict=True) if sign != " "]
    return not reading.legible or sum(scores) < _WELL_LIFTED * len(scores) or strip.is_overgrown


def _may_be_better(other: Strip, reading: StripReading) -> bool:
    # The ground between the letters reads well too, but has no spaces and seems to hide the line's ends.
    is_ground = reading.line.confidence > _SURE and other.hiding.mean() > reading.strip.hiding.mean() + 0.3
    return other.has_glyphs and other.clarity > _FAR_LESS_CLEAR * reading.strip.clarity and not is_ground


def _is_blot(reading: StripReading) -> bool:
    """It is short and murky, and no way of lifting it gave so much as a character. Turning it won't help."""
    strip = reading.strip
    is_murky = strip.clarity < CLEAR or strip.is_overgrown
    return is_murky and strip.outline.is_short and _merit(reading) < 1


def _may_be_upside_down(reading: StripReading) -> bool:
    strip, line = reading
    return strip.has_glyphs and (
        not _is_level(reading) or line.confidence < _UPRIGHT or len(line.text) < 0.8 * len(strip.gaps)
    )


def _turned(outline: LineOutline) -> LineOutline:
    return replace(outline, degrees=outline.degrees + 180)


def _splice(line: RecognisedLine, doubt: _Doubt, again: RecognisedLine) -> RecognisedLine:
    before, after = slice(doubt.start), slice(doubt.end, None)
    return RecognisedLine(
        line.text[before] + again.text + line.text[after],
        line.probabilities[before] + again.probabilities + line.probabilities[after],
        line.columns[before] + tuple(column + doubt.left for column in again.columns) + line.columns[after],
    )
