"""What a picture is like, with no source to compare it to: noise, a pattern, lettering or a busy page."""

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.picture import Array, correlation, grey, stretch

_STAMP_SHARE = 0.03
_LEAST_STEP = 10  # of 255


def is_white_noise(values: Array) -> bool:
    neighbours = (values[1:], values[:-1]), (values[:, 1:], values[:, :-1]), (values[:, 2:], values[:, :-2])
    return min(values.shape) >= 4 and all(abs(correlation(*pair)) < 0.12 for pair in neighbours)


def is_periodic(values: Array) -> bool:
    """Whether a picture repeats exactly along x, as stripes and hatching do. Text never does."""
    middle = values[len(values) // 2].tobytes()
    width, size = values.shape[1], values.itemsize
    return any(
        middle[period * size :] == middle[: -period * size] and np.array_equal(values[:, period:], values[:, :-period])
        for period in range(1, min(width // 4 + 1, 25))
    )


def is_filler(values: Array) -> bool:
    """Whether a picture is white noise or an exactly repeating pattern."""
    return is_white_noise(values) or (min(values.shape) >= 4 and is_periodic(values))


def is_text_like(crop: Array) -> bool:
    """Whether an 8-bit picture has two tones, in strokes that cross it often."""
    crop = np.ascontiguousarray(crop if crop.shape[1] >= crop.shape[0] else crop.T)
    bright = crop > cv2.threshold(crop, 0, 1, cv2.THRESH_OTSU)[0]
    share = float(bright.mean())
    if not 0.04 < share < 0.96:
        return False
    separation = share * (1 - share) * (crop[bright].mean() - crop[~bright].mean()) ** 2 / crop.var()
    crossings = np.count_nonzero(bright[:, 1:] != bright[:, :-1]) / crop.shape[1]
    return bool(separation > 0.62 and crossings > 0.9)


def is_busy(pixels: Pixels, counted: Array | None = None) -> bool:
    """Whether a picture shows more than boxes, noise or a pattern.

    Given the pixels to count, they must also cover more of it than a stamp would.
    """
    values = stretch(grey(pixels))
    if min(values.shape) < 2 or is_filler(values) or _is_a_few_shapes(values):
        return False
    across, down = (np.diff(values.astype(np.int16), axis=axis) for axis in (1, 0))
    step = np.maximum(np.abs(across[1:]), np.abs(down[:, 1:]))
    edges = step > _LEAST_STEP if counted is None else (step > _LEAST_STEP) & (counted[1:, 1:] > 0)
    # The edges of upright boxes are steep, and turn only at their corners.
    turning = np.abs(np.diff(across, axis=0))[edges] > 0.25 * step[edges]
    if not edges.any() or (turning.mean() < 0.2 and np.median(step[edges]) > 4 * _LEAST_STEP):
        return False
    return counted is None or bool(cv2.dilate(edges.view(np.uint8), np.ones((9, 9), np.uint8)).mean() > _STAMP_SHARE)


def _is_a_few_shapes(values: Array) -> bool:
    """Flat areas at any angle, with nothing as thin as a stroke."""
    rounded = cv2.medianBlur(values, 5)
    spread = cv2.morphologyEx(rounded, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    edges, slopes = np.mean(spread > 8 * _LEAST_STEP), np.mean(spread > _LEAST_STEP / 2)
    return bool(slopes < 2.5 * edges and np.mean(cv2.absdiff(values, rounded) > 6 * _LEAST_STEP) < 0.03 * edges)
