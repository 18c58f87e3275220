"""Cut a line of text out of a picture, upright, and find which of its pixels are the line's ink."""

from bisect import bisect
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain
from math import ceil

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.text_finder.outlines import LineOutline
from phigate.text_finder.relief import Grey, Relief, grain, reliefs
from phigate.text_finder.views import COLOURED, chroma, luma, quantile

Ink = NDArray[np.bool_]
Gap = tuple[int, int]

# In line heights. A tighter crop reads better when it is scaled to few rows.
_CROP_MARGIN = 0.1
_MOST_EXTENSIONS = 4
_NARROWEST_LINE = 1.1
_SMALLEST_TYPE_PX = 5
_WIDEST_GLYPH = 1.25
# Ink that fills more of its box is likelier to be the ground around the letters.
_DENSEST_TYPE = 0.7
# The marks and holes of one intricate character.
_MOST_MARKS = 9
# A clarity at which ink is not to be confused with speckle.
CLEAR = 8


@dataclass(frozen=True, eq=False)
class Strip:
    outline: LineOutline
    # Takes (x, y, 1) in the strip to (x, y) in the picture.
    to_picture: NDArray[np.float64]
    ink: Ink
    extent: Box
    # The ink and a small margin, dark on light at full contrast, and the column at which it starts.
    crop: NDArray[np.uint8]
    crop_left: int
    # How far the ink stands out, in multiples of the background's own variation.
    clarity: float
    # The columns in which ink could not show against the ground.
    hiding: Ink
    _stroke_counts: dict[tuple[int, int], float] = field(default_factory=dict, init=False)

    @property
    def height(self) -> int:
        return self.extent[3] - self.extent[1]

    @property
    def is_overgrown(self) -> bool:
        """It is taller than the detector took the line to be."""
        return self.height > 2.8 * self.outline.thickness

    @cached_property
    def gaps(self) -> list[Gap]:
        """The runs of blank columns inside the line."""
        inked = np.flatnonzero(self.ink.any(axis=0))
        steps = np.flatnonzero(np.diff(inked) > 1)
        return list(zip((inked[steps] + 1).tolist(), inked[steps + 1].tolist(), strict=True))

    def gap_between(self, first: float, second: float) -> Gap:
        """The gap between two characters read at these columns of the crop, which are right to about half a glyph."""
        first, second = first + self.crop_left, second + self.crop_left
        middle, slack = round((first + second) / 2), 0.4 * self.height
        start, end = (bisect(self.gaps, 2 * column, key=sum) for column in (first - slack, second + slack))
        return max(
            self.gaps[start:end],
            key=lambda gap: gap[1] - gap[0] - 0.5 * max(gap[0] - middle, middle - gap[1], 0),
            default=(middle, middle),
        )

    @cached_property
    def has_glyphs(self) -> bool:
        """It is as long as three characters, and has the strokes for them."""
        left, _, right, _ = self.extent
        squares = (right - left) / self.height
        return squares > 1.8 and self.strokes(left, right) >= max(4, 0.7 * squares)

    @cached_property
    def is_unbroken(self) -> bool:
        """One mark runs most of its length, as a trace or a spectrum does."""
        stats = cv2.connectedComponentsWithStats(self.ink.view(np.uint8))[2]
        return bool(stats[1:, cv2.CC_STAT_WIDTH].max() > 0.6 * (self.extent[2] - self.extent[0]))

    @cached_property
    def is_like_tissue(self) -> bool:
        """Its ink is in masses thicker than any stroke of type its size, or in more specks than any script has."""
        ink, side = self.ink.view(np.uint8), max(self.height // 3, 4)
        masses = cv2.morphologyEx(ink, cv2.MORPH_OPEN, np.ones((side, side), np.uint8))
        specks = len(cv2.findContours(ink, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0])
        squares = (self.extent[2] - self.extent[0]) / self.height
        return bool(np.count_nonzero(masses) > 0.4 * np.count_nonzero(ink)) or specks > _MOST_MARKS * squares

    @cached_property
    def is_dotted(self) -> bool:
        """Along most of its length its ink is too low for any glyph, as the dots between two calipers are."""
        left, top, right, bottom = self.extent
        lengths = np.logical_or.reduceat(self.ink[top:bottom, left:right], range(0, right - left, 8), axis=1)
        heights = lengths.sum(axis=0)
        return quantile(heights[heights > 0], 0.6) < max(0.45 * self.height, 4)

    @cached_property
    def is_two_lines(self) -> bool:
        """A row near its middle is nearly clear, with many strokes above and below. The reader would read only one."""
        rows = self.ink[region(self.extent)]
        if len(rows) < 2 * _SMALLEST_TYPE_PX + 1:
            return False
        inked, strokes = rows.sum(axis=1), (rows[:, 1:] > rows[:, :-1]).sum(axis=1)
        margin = max(len(rows) // 3, _SMALLEST_TYPE_PX)
        gap = margin + int((inked * strokes)[margin:-margin].argmin())
        fewest_inked, fewest_strokes = (min(counts[:gap].max(), counts[gap:].max()) for counts in (inked, strokes))
        return bool(fewest_strokes >= 8 and 4 * strokes[gap] < fewest_strokes and 2 * inked[gap] < fewest_inked)

    def open_width(self, left: int, right: int) -> int:
        """How many columns between these two would show ink if they had any."""
        return right - left - int(np.count_nonzero(self.hiding[left:right]))

    def is_cut(self, left: int, right: int) -> bool:
        """May the ground hide a glyph of the word between these two columns?"""
        reach = self.height // 3
        return bool(np.count_nonzero(self.hiding[max(left - reach, 0) : right + reach]) >= max(reach, 2))

    def outruns(self, text: str, left: int, right: int) -> bool:
        """Is there far more ink between two columns than was read there? The reader passes over other scripts."""
        if self.is_two_lines:
            return True
        widest = (len(text) + 0.6) * _WIDEST_GLYPH * self.height
        strokes = self.strokes(left, right)
        if right - left > 1.3 * widest and strokes > len(text) + 3:
            return True
        return (right - left > widest or self.clarity > CLEAR) and strokes > 2.2 * len(text) + 4

    def boxes(self) -> list[Box]:
        """Boxes that hold the ink. A slanting line needs several, as one would take in its neighbours."""
        left, _, right, _ = self.extent
        step = right - left if self.outline.degrees % 90 == 0 else 8 * self.height
        return [self.locate(start, min(start + step, right)) for start in range(left, right, step)]

    def inked_boxes(self) -> list[Box]:
        """Like `boxes`, but without its wide gaps."""
        wide = [gap for gap in self.gaps if gap[1] - gap[0] > 2 * self.height]
        if not wide:
            return self.boxes()
        sides = [self.extent[0], *chain.from_iterable(wide), self.extent[2]]
        return [self.locate(left, right) for left, right in zip(sides[::2], sides[1::2], strict=True)]

    def strokes(self, left: int, right: int) -> float:
        """How many strokes a row through the small letters crosses between two columns: one or two for each glyph."""
        if (left, right) not in self._stroke_counts:
            rows = self.ink[self.extent[1] : self.extent[3], left:right]
            starts = (rows[:, 1:] > rows[:, :-1]).sum(axis=1) + rows[:, :1].sum(axis=1)
            self._stroke_counts[left, right] = quantile(starts, 0.9 if self.is_overgrown else 0.75)
        return self._stroke_counts[left, right]

    def locate(self, left: int, right: int) -> Box:
        """The picture's box around the ink between two of the strip's columns."""
        rows = np.flatnonzero(self.ink[:, left:right].any(axis=1))
        top, bottom = (rows[0], rows[-1]) if len(rows) else (self.extent[1], self.extent[3] - 1)
        corners = self.to_picture @ [[left, right - 1, left, right - 1], [top, top, bottom, bottom], [1, 1, 1, 1]]
        low, high = np.rint(corners.min(axis=1)), np.rint(corners.max(axis=1)) + 1
        return int(low[0]), int(low[1]), int(high[0]), int(high[1])


def cut_strips(pixels: Pixels, outline: LineOutline) -> Iterator[Strip]:
    """A strip for each way of lifting the ink, likeliest first. None is of one glyph, which identifies nobody."""
    strips = _cut_strips(pixels, outline)
    first = next(strips, None)
    for _ in range(_MOST_EXTENSIONS):
        if not (first and (longer := _extended(first))):
            break
        others = _cut_strips(pixels, longer)
        if not (further := next(others, None)):
            break
        first, strips = further, others
    return chain([first], strips) if first else strips


def _extended(strip: Strip) -> LineOutline | None:
    """The detector may stop short of a line's end, and then clear ink runs to the end of the strip."""
    outline, (left, _, right, _) = strip.outline, strip.extent
    before, after = (room < 0.7 * strip.height for room in (left, strip.ink.shape[1] - right))
    if not (before or after) or strip.clarity < CLEAR or strip.is_overgrown or strip.is_unbroken:
        return None
    step = 4 * outline.thickness
    shift_x, shift_y = (step * (after - before) / 2 * part for part in outline.direction)
    return replace(
        outline, x=outline.x + shift_x, y=outline.y + shift_y, length=outline.length + step * (before + after)
    )


def _cut_strips(pixels: Pixels, outline: LineOutline) -> Iterator[Strip]:
    half_height = ceil(1.9 * outline.thickness) + 3
    half_length = ceil(outline.length / 2 + 3.2 * outline.thickness) + 3
    to_picture = _placement(outline, half_length, half_height)
    size = 2 * half_length + 1, 2 * half_height + 1
    reach_x, reach_y = ceil(outline.length / 2), max(round(outline.thickness / 2), 1)
    core = (half_length - reach_x, half_height - reach_y, half_length + reach_x + 1, half_height + reach_y + 1)
    grounds = []
    for index, relief in enumerate(reliefs(_upright(pixels, to_picture, size, _strongest_grey), core)):
        if not index and relief.clarity < 2 * CLEAR and pixels.shape[2] >= 3:
            yield from _in_colour(outline, to_picture, _upright(pixels, to_picture, size, chroma), core)
        strip = _strip(outline, to_picture, relief, core)
        if strip and strip.ink[region(strip.extent)].mean() > _DENSEST_TYPE:
            grounds.append(strip)
        elif strip:
            yield strip
            # Tissue has joined it to the lines above and below, so trust the detector for its height.
            if _has_strayed(strip) and (banded := _strip(outline, to_picture, _banded(relief, outline), core)):
                yield banded
    yield from grounds


def _in_colour(outline: LineOutline, to_picture: NDArray[np.float64], colour: Grey, core: Box) -> Iterator[Strip]:
    """The line by its colour alone, if it has one from end to end and its ground has none."""
    if quantile(colour[region(core)], 0.9) <= 4 * quantile(colour[::2, ::2], 0.4) + COLOURED:
        return
    relief = next(reliefs(colour, core), None)
    strip = relief and _strip(outline, to_picture, relief, core)
    if not strip or strip.is_overgrown or strip.is_unbroken or strip.is_like_tissue:
        return
    if strip.has_glyphs and strip.extent[2] - strip.extent[0] > 0.8 * outline.length:
        yield strip


def _has_strayed(strip: Strip) -> bool:
    """On a clean ground, a little ink far from the line's middle is its own: the loops of handwriting."""
    far = np.abs(np.arange(len(strip.ink)) - len(strip.ink) // 2) > strip.outline.thickness
    has_loops = strip.clarity > 4 * CLEAR and strip.ink[far].sum() < 0.25 * strip.ink.sum()
    return strip.is_overgrown and not has_loops


def _banded(relief: Relief, outline: LineOutline) -> Relief:
    heights = relief.heights.clip(0)
    inside = np.abs(np.arange(len(heights)) - len(heights) // 2) <= outline.thickness + 0.5
    return relief._replace(heights=np.square(heights) * inside[:, None])


def _strip(outline: LineOutline, to_picture: NDArray[np.float64], lifted: Relief, core: Box) -> Strip | None:
    relief = lifted.heights
    peak = quantile(relief[region(core)], 0.97)
    if peak <= 0:
        return None
    noise = grain(relief)
    ink = _own_ink(relief > np.clip(4 * noise, 0.22 * peak, 0.55 * peak), core, 0.7 if lifted.clarity > CLEAR else 0.4)
    left, top, width, height = cv2.boundingRect(ink.view(np.uint8))
    if height < 3 or width < _NARROWEST_LINE * height:
        return None
    extent = (left, top, left + width, top + height)
    margin = max(round(_CROP_MARGIN * height), 1)
    pad = 2 * margin
    padded = cv2.copyMakeBorder(relief, pad, pad, pad, pad, cv2.BORDER_CONSTANT, value=0)
    shade = padded[top + margin : top + height + 3 * margin, left : left + width + 2 * pad]
    crop = (255 - np.clip(shade * (255 / peak), 0, 255)).astype(np.uint8)
    return Strip(outline, to_picture, ink, extent, crop, left - pad, lifted.clarity, lifted.hiding)


def _placement(outline: LineOutline, half_length: int, half_height: int) -> NDArray[np.float64]:
    along, across = outline.direction
    turn = np.array([[along, -across], [across, along]])
    # A whole-pixel centre spares level and upright lines any blur from interpolation.
    origin = np.floor([outline.x, outline.y]) - turn @ [half_length, half_height]
    return np.column_stack([turn, origin])


def _upright(
    pixels: Pixels, to_picture: NDArray[np.float64], size: tuple[int, int], shade: Callable[[Pixels], Grey]
) -> Grey:
    corners = to_picture @ [[0, size[0], 0, size[0]], [0, 0, size[1], size[1]], [1, 1, 1, 1]]
    (left, top), (right, bottom) = corners.min(axis=1).astype(int), corners.max(axis=1).astype(int)
    around = grow((left, top, right, bottom), 2, (pixels.shape[1], pixels.shape[0]))
    source = shade(pixels[region(around)])
    shifted = to_picture - [[0, 0, around[0]], [0, 0, around[1]]]
    flags = cv2.INTER_LINEAR | cv2.WARP_INVERSE_MAP
    ground = quantile(source[::3, ::3], 0.5)
    return np.asarray(cv2.warpAffine(source, shifted, size, flags=flags, borderValue=ground), np.float32)


def _strongest_grey(patch: Pixels) -> Grey:
    """Luma, unless one channel shows the text far better, as it does for red on grey."""
    grey = luma(patch)
    if patch.shape[2] < 3:
        return grey
    values = patch.astype(np.float32)
    spreads = cv2.meanStdDev(values)[1][:3, 0]
    return np.ascontiguousarray(values[..., spreads.argmax()]) if spreads.max() > 2 * grey.std() else grey


def _own_ink(marks: Ink, core: Box, widest_gap: float) -> Ink:
    """The marks that cross the line's core, with their accents and punctuation, and no rule or other line.

    `widest_gap`, in line heights, is how far a glyph past the core's end may stand from the last.
    """
    rows, columns = marks.shape
    _, labels, stats, _ = cv2.connectedComponentsWithStats(_without_rules(marks, core))
    left, top, width, height = stats[:, :4].T
    right, bottom = left + width, top + height
    cut_short = (left == 0) | (right == columns) | (top == 0) | (bottom == rows)
    in_core = np.bincount(labels[region(core)].ravel(), minlength=len(stats))
    own = in_core > 0
    # The frame of a table's cell, where it slants too much to be taken out as a rule.
    own &= ~(cut_short & (height > 0.7 * rows) & (stats[:, cv2.CC_STAT_AREA] < 0.15 * width * height))
    own[0], cut_short[0] = False, True
    if not own.any():
        return np.zeros_like(marks)
    # A mark that is far taller than the rest has run into tissue or another line.
    glyphs = own & (top > 0) & (bottom < rows)
    if glyphs.any():
        glyphs &= height <= 1.45 * quantile(height[glyphs], 0.6) + 2
    if in_core[glyphs].sum() < 0.4 * in_core[own].sum():
        glyphs = own
    line_top, line_bottom = top[glyphs].min(), bottom[glyphs].max()
    size = line_bottom - line_top
    near = ~cut_short & (top >= line_top - 0.45 * size) & (bottom > line_top - 0.25 * size) & (top < line_bottom)
    for _ in range(8):  # the core may stop a few glyphs short
        beside = near & (left < right[own].max() + widest_gap * size) & (right > left[own].min() - widest_gap * size)
        if own[beside].all():
            break
        own |= beside
    ink: Ink = own.take(np.asarray(labels, np.int32))
    if (too_tall := own & ~glyphs & ~near).any():
        overgrown = too_tall.take(np.asarray(labels, np.int32))
        overgrown[max(line_top - 1, 0) : line_bottom + size // 4] = False
        ink &= ~overgrown
    return ink


def _without_rules(marks: Ink, core: Box) -> NDArray[np.uint8]:
    """Underlines and the lines of a table would join every word that touches them."""
    rows, columns = marks.shape
    levels = marks.view(np.uint8)
    shortest = min(2 * rows, columns * 2 // 3) | 1
    full = np.count_nonzero(marks, axis=1) >= shortest
    full[core[1] : core[3]] = False
    rules = np.zeros_like(levels)
    if full.any():
        rules[full] = cv2.morphologyEx(levels[full], cv2.MORPH_OPEN, np.ones((1, shortest), np.uint8), borderValue=0)
    reach = rows * 2 // 3
    rules[:, marks[:reach].all(axis=0) | marks[-reach:].all(axis=0)] = 1
    if not rules.any():
        return levels
    rest = cv2.subtract(levels, rules)
    # Where a stroke crosses a rule, as handwriting does, the two are one.
    closed = np.asarray(cv2.morphologyEx(rest, cv2.MORPH_CLOSE, np.ones((5, 1), np.uint8)), np.uint8)
    return np.asarray(rest, np.uint8) | (closed & levels)
