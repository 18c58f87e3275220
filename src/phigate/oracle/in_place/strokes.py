"""The features in which ink and export are compared: steps along the line, inside its words.

Steps along x ignore flat and graded fills and strike-through lines. Leaving out the ends of words ignores one box
per word. Both sides go through the same operations, so an export that is a copy of a template correlates fully.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from phigate.oracle.in_place.marks import INKED, Line
from phigate.oracle.picture import Array, Floats, runs

_WORKING_HEIGHT = 16  # taller lines are scaled down to this, so that one set of thresholds serves all
_CLIP = 2.5  # times the typical step: the edge of a fill must not outweigh the strokes beside it
_SHARP_SIGMA = 0.6


@dataclass(frozen=True, eq=False)
class Strokes:
    line: Line

    @cached_property
    def size(self) -> tuple[int, int]:
        height, width = self.line.ink.shape
        if height <= 1.25 * _WORKING_HEIGHT:
            return width, height
        return max(round(width * _WORKING_HEIGHT / height), 3), _WORKING_HEIGHT

    @cached_property
    def ink(self) -> Floats:
        return np.asarray(self.shrink(self.line.ink[None])[0])

    @cached_property
    def pitch(self) -> float:
        return max(self.line.pitch * self.size[0] / self.line.box[2], 2)

    @cached_property
    def inside_words(self) -> Floats:
        """1 for each step that lies inside a word, and 0 for those in and beside the gaps."""
        inside = np.ones(self.size[0] - 1, np.float32)
        inside[[0, -1]] = 0
        for start, end in runs(self.ink.max(0) < 2 * INKED):
            if end - start > max(self.line.word_gap * self.size[0] / self.line.box[2], 2):
                inside[max(start - 1, 0) : end] = 0
        return inside if inside.mean() > 0.3 else np.ones_like(inside)

    @cached_property
    def glyph_count(self) -> Floats:
        """For each step, about how many glyphs lie to its left."""
        inked = self.ink.max(0) > INKED
        covered = np.cumsum(inked[1:] | inked[:-1], dtype=np.float32)
        counted: Floats = covered * np.float32(self.size[0] / self.pitch / max(covered[-1], 1))
        return counted

    def windows(self, glyphs: float) -> tuple[Array, Array]:
        """The first and last-plus-one step of every stretch of that many glyphs; the whole line if it is shorter."""
        count = self.glyph_count
        starts = np.flatnonzero(count <= count[-1] - glyphs + count[0])
        if not starts.size:
            return np.array([0]), np.array([len(count)])
        return starts, np.minimum(np.searchsorted(count, count[starts] + glyphs - count[0]) + 1, len(count))

    def shrink(self, stack: Array) -> Floats:
        """Pictures the size of the line, as floats at the working size."""
        count, height, width = stack.shape
        values = stack.astype(np.float32, copy=False)
        if (width, height) == self.size:
            return values
        size = self.size[0], self.size[1] * count
        small = cv2.resize(values.reshape(-1, width), size, interpolation=cv2.INTER_AREA)
        return np.asarray(small, np.float32).reshape(count, -1, size[0])

    def steps(self, stack: Floats) -> Floats:
        """The steps inside words of pictures at the working size, with outliers clipped."""
        steps = (stack[..., 1:] - stack[..., :-1]) * self.inside_words
        flat = steps.reshape(len(steps), -1)
        # The mean step weighted by its own size is that of the strokes, however much of the line is blank.
        limit = _CLIP * np.einsum("vn,vn->v", flat, flat) / (np.abs(flat).sum(1) + np.float32(1e-20))
        limit = limit[:, None, None] * np.float32(0.6)
        steps = np.minimum(np.maximum(steps, -limit), limit)
        centred: Floats = steps - steps.sum(2, keepdims=True) * (self.inside_words / self.inside_words.sum())
        return centred

    def sharp(self, steps: Floats) -> Floats:
        return smooth(steps, _SHARP_SIGMA)

    def soft(self, steps: Floats) -> Floats:
        return smooth(steps, self.size[1] / 9)


def smooth(stack: Floats, sigma: float) -> Floats:
    """Blur each picture of a stack by itself."""
    count, height, width = stack.shape
    kernel = cv2.getGaussianKernel(2 * math.ceil(2.5 * sigma) + 1, sigma, cv2.CV_32F)
    along = cv2.filter2D(stack.reshape(-1, width), -1, kernel.T, borderType=cv2.BORDER_CONSTANT)
    offsets = np.arange(height, dtype=np.float32)
    across = np.exp(-((offsets[:, None] - offsets) ** 2) / np.float32(2 * sigma**2))
    blurred: Floats = (across / across.sum(1, keepdims=True)) @ along.reshape(count, height, width)
    return blurred


def unit(stack: Floats) -> Floats:
    """Each picture of a stack scaled to length 1, or 0 if it is blank."""
    flat = stack.reshape(len(stack), -1)
    length = np.sqrt(np.einsum("vn,vn->v", flat, flat))
    return np.asarray(stack / np.where(length > 1e-4, length, np.inf)[:, None, None], np.float32)


def window_sums(values: Array, windows: tuple[Array, Array]) -> Array:
    """The sums along the last axis over each window."""
    totals = np.zeros((*values.shape[:-1], values.shape[-1] + 1))
    np.cumsum(values, axis=-1, out=totals[..., 1:])
    sums: Array = totals[..., windows[1]] - totals[..., windows[0]]
    return sums
