"""The ink's shadow along a line: where its glyphs are dense and where sparse, seen past any overpaint.

After compression or resizing, a blur under a stamp or a veil is within the ripples that an honest fill has too. But
ripples don't follow the ink.
"""

import math

import cv2
import numpy as np

from phigate.oracle.in_place.evidence import fisher, freedom
from phigate.oracle.in_place.surroundings import Surroundings
from phigate.oracle.picture import Array, Mask, blur

# In heights of the line: the strokes of `crosses_on_blur_then_jpeg` are thinner, and the blur is about as wide.
_STROKE, _SIGMA = 0.25, 0.3
_SAMPLES = 3  # independent ones in that length, at most
# Of the ink's contrast: `blur_then_dimmed_then_jpeg` lets more through, and `inpainted_then_jpeg` has less.
_LEAST_GAIN = 0.12


def shadow_z(around: Surroundings, judged: Mask, least_gain: float = _LEAST_GAIN) -> float:
    """How far the agreement stands above chance, in deviations. It is 0 if the shadow is too faint."""
    height, width = judged.shape
    end = min(height // 2, width // 8)  # every soft box falls off there, as the ink does
    weights = (judged & (np.abs(np.arange(width) - (width - 1) / 2) < width / 2 - end)).astype(np.float32)
    in_row, in_column = np.maximum(weights.sum(1, keepdims=True), 1), weights.sum(0)
    if (count := np.count_nonzero(in_column)) < 2 * height:
        return 0
    side = max(round(height * _STROKE), round(3 / min(around.comparison.alignment.scale, 1))) | 1

    def without_strokes(picture: Array, operation: int) -> Array:
        rest = cv2.morphologyEx(picture, operation, np.ones((side, side), np.uint8))
        return np.asarray((rest - (rest * weights).sum(1, keepdims=True) / in_row) * weights)

    def along(picture: Array) -> Array:
        sums, ramp = picture.sum(0)[in_column > 0] / np.sqrt(in_column[in_column > 0]), np.linspace(-1, 1, count)
        return np.asarray(sums - ramp * (sums @ ramp) / (ramp @ ramp))

    tried = {operation: without_strokes(around.after, operation) for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE)}
    operation = min(tried, key=lambda one: float(np.vdot(tried[one], tried[one])))
    ink, ground = (
        without_strokes(blur(picture, _SIGMA * height), operation)
        for picture in (around.line.ink * math.copysign(around.contrast, around.ink_shade), around.ground)
    )
    through = np.clip(np.vdot(tried[operation], ground) / (np.vdot(ground, ground) or 1), 0, 1)
    seen, ink = along(tried[operation] - through * ground), along(ink)
    ours, theirs, agreed = float(np.linalg.norm(seen)), float(np.linalg.norm(ink)), float(seen @ ink)
    if abs(agreed) <= least_gain * theirs**2:
        return 0
    samples = min(freedom(seen[None] / ours, ink[None] / theirs), _SAMPLES * count / height)
    return math.copysign(fisher(agreed / ours / theirs), agreed) * math.sqrt(max(samples - 2, 0))
