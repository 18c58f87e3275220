"""Follow ink on from what has been read: along its line, to the next line of its block, and around a pen's loops."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.model.geometry import Box, grow, region
from phigate.text_finder.look import Look
from phigate.text_finder.outlines import LineOutline
from phigate.text_finder.regions import SHARP
from phigate.text_finder.results import Word, enclose
from phigate.text_finder.views import COLOURED, chroma, quantile

SMALL_TYPE_PX, HANDWRITING_PX = 14, 24
# In line heights.
_LONGEST_TRAIL, _WIDEST_GAP = 12, 1.3
# Of the ink's contrast with its ground: how near to the ink's level a pixel must be, and how much a stroke stands out.
_LIKE_THE_INK, _MAYBE_THE_INK, _LEAST_STROKE = 0.15, 0.3, 0.3
# Of the strength of a line's strokes: the least in a row beside it that may be another line.
_LIKE_THE_LINE = 0.6
# Print of that size is read with more confidence than this.
_PRINTED = 0.97


def with_trails(words: Sequence[Word], look: Look, covered: NDArray[np.bool_]) -> tuple[Word, ...]:
    """`covered` marks all the words of the picture, at which a trail stops."""
    before, after = (
        _trail(word.box, direction, look, covered, _LIKE_THE_INK) if _may_stop_short(word) else 0
        for word, direction in ((words[0], -1), (words[-1], 1))
    )
    followed = []
    for word in words:
        above, below = _loops(word, look, covered)
        followed.append(replace(word, trails=(before * (word is words[0]), above, after * (word is words[-1]), below)))
    return tuple(followed)


def _may_stop_short(word: Word) -> bool:
    return word.box[3] - word.box[1] < (SMALL_TYPE_PX if word.confidence else HANDWRITING_PX)


def continuations(look: Look) -> Iterator[LineOutline]:
    """Longer outlines for level lines that go on unread: into tissue, beside a strong edge, or past a wide space."""
    for strip, _ in [reading for reading in look.readings.values() if reading.legible]:
        outline, box = strip.outline, grow(enclose(*strip.boxes()), 0, look.size)
        if abs(outline.degrees) < 1 and strip.height < 2 * HANDWRITING_PX:
            before, after = (_trail(box, direction, look, look.done, _MAYBE_THE_INK) for direction in (-1, 1))
            if max(before, after) >= 2 * strip.height:
                left, right = box[0] - before, box[2] + after
                yield replace(outline, x=(left + right) / 2, length=right - left)


def next_lines(look: Look) -> Iterator[LineOutline]:
    """Unread rows of strokes just above or below a small line. The detector may take close-set lines for one."""
    for strip, line in [reading for reading in look.readings.values() if reading.legible]:
        left, top, right, bottom = box = grow(enclose(*strip.boxes()), 0, look.size)
        height = bottom - top
        if strip.outline.degrees % 180 > 1 or not 4 < height < SMALL_TYPE_PX or len(line.text) < 4:
            continue
        least = _LIKE_THE_LINE * look.strokes[region(box)].mean()
        for start, end in ((max(top - 2 * height, 0), top), (bottom, bottom + 2 * height)):
            near = np.s_[start:end, left:right]
            rows = (look.strokes[near] * ~(look.explained[near] | look.settled[near])).mean(axis=1)
            means = np.convolve(rows, np.full(height, 1 / height), "valid") if len(rows) >= height else [0]
            if max(means) > least:
                yield replace(strip.outline, y=start + int(np.argmax(means)) + height / 2)


def _levels(box: Box, look: Look) -> tuple[float, float]:
    """The ink's and the ground's."""
    own, ground = look.grey[region(box)], quantile(look.grey[region(grow(box, 2, look.size))], 0.5)
    return max(quantile(own, 0.03), quantile(own, 0.97), key=lambda level: abs(level - ground)), ground


def _colour(box: Box, look: Look) -> float:
    """The chroma of coloured ink on a grey ground, or else 0."""
    colours = chroma(look.view[region(grow(box, 2, look.size))])
    ink = quantile(colours, 0.95)
    return ink if ink > 4 * quantile(colours, 0.3) + COLOURED else 0


def _loops(word: Word, look: Look, covered: NDArray[np.bool_]) -> tuple[int, int]:
    """How far the marks that start in the box go above and below it, also across the rule that it is written on."""
    left, top, right, bottom = word.box
    height = bottom - top
    if not HANDWRITING_PX <= height < right - left or word.confidence > _PRINTED:
        return 0, 0
    ink, ground = _levels(word.box, look)
    around = grow(word.box, height, look.size)
    marks = (np.abs(look.grey[region(around)] - np.float32(ink)) < 0.7 * abs(ink - ground)).view(np.uint8)
    rules = cv2.morphologyEx(marks, cv2.MORPH_OPEN, np.ones((1, height), np.uint8))
    crossed = cv2.morphologyEx(cv2.subtract(marks, rules), cv2.MORPH_CLOSE, np.ones((7, 1), np.uint8)) & marks
    first, last = top - around[1], bottom - around[1]
    others = covered[region(around)].copy()
    others[max(first - 2, 0) : last + 2] = False
    _, labels, stats, _ = cv2.connectedComponentsWithStats(crossed)
    own = np.setdiff1d(labels[first:last, left - around[0] : right - around[0]], [0, *np.unique(labels[others])])
    # One that goes on out of sight is a frame or tissue.
    spans = [(start, start + rows) for _, start, _, rows, _ in stats[own].tolist() if 0 < start < len(marks) - rows]
    return max([0, *(first - start for start, _ in spans)]), max([0, *(end - last for _, end in spans)])


def _trail(box: Box, direction: int, look: Look, covered: NDArray[np.bool_], tolerance: float) -> int:
    left, top, right, bottom = box
    height = bottom - top
    if not 0 < height < right - left:
        return 0
    ink, ground = _levels(box, look)
    columns = np.arange(_LONGEST_TRAIL * height) * direction + (right if direction > 0 else left - 1)
    columns = columns[(columns >= 0) & (columns < look.size[0])]
    beyond = np.s_[top:bottom, columns]
    alike = np.abs(look.grey[beyond] - np.float32(ink)) < tolerance * abs(ink - ground)
    inked = (alike & (look.strokes[beyond] > _LEAST_STROKE * abs(ink - ground))).any(axis=0)
    if look.view.ndim == 3 and columns.size and (colour := _colour(box, look)):
        inked = (chroma(look.view[beyond]) > colour / 2).any(axis=0) & (look.strokes[beyond] > SHARP / 2).any(axis=0)
    hidden, taken = alike.mean(axis=0) > 0.6, covered[beyond].mean(axis=0) > 0.5
    reach = gap = 0
    for step in range(len(inked)):
        # The word's own margin is covered too.
        if gap > _WIDEST_GAP * height or (taken[step] and step > 3):
            break
        reach, gap = (step + 1, 0) if inked[step] else (reach, gap + (not hidden[step]))
    return reach
