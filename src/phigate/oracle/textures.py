"""What a picture is like, with no source to compare it to: noise, a pattern, lettering or a busy page."""

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.picture import Array, Mask, blur, correlation, grey, stretch

_NEXT_R = 0.35  # between one row and the next: the stems of small `made_up_text` give more
_NOISE_R = 0.08  # beyond chance, 2 px apart (`noise_fill_then_jpeg`)
_PATTERN_R, _LONGEST_PERIOD_PX = 0.8, 64  # `hatched_fill_then_resized`
_LEAST_WRITING_PX = 7
_HATCHING = 0.65  # how far its edges all run one way (`hatched_fill`)
_LEAST_STEM_R = 0.2  # between one row and the next; `noise_fill` and dithering have less
_STAMP_SHARE = 0.03
_LEAST_RAMP, _ROUNDING = 32, 0.6  # in stored values (`graded_fill`)
_LEAST_STEP = 10  # of 255


def is_white_noise(values: Array) -> bool:
    neighbours = (values[1:], values[:-1]), (values[:, 1:], values[:, :-1]), (values[:, 2:], values[:, :-2])
    return min(values.shape) >= 4 and all(abs(correlation(*pair)) < 0.12 for pair in neighbours)


def is_noise(values: Array, counted: Mask) -> bool:
    """Whether pixels two apart are unrelated, as they are in noise even after compression, and never in strokes."""
    scores = np.abs([_autocorrelation(values[::way], counted[::way], 2, 2) for way in (1, -1)])
    apart = max(scores[0, 0, 2], scores[0, 2, 0], *scores[:, 2, 2])
    return bool(scores[0, 1, 0] < _NEXT_R and apart < _NOISE_R + 3.5 / np.count_nonzero(counted) ** 0.5)


def is_pattern(values: Array, counted: Mask, least_r: float = _PATTERN_R) -> bool:
    """Whether a picture nearly repeats along x, as hatching does when it was smoothed, resized or compressed."""
    steps = np.diff(values.astype(np.float32))
    scores = _autocorrelation(steps, counted[:, 1:] & counted[:, :-1], 0, min(steps.shape[1] // 3, _LONGEST_PERIOD_PX))[
        0
    ]
    troughs = np.flatnonzero(scores < 0)
    return bool(troughs.size and scores[troughs[0] :].max() > least_r)


def is_patchwork(values: Array, least_step: float) -> bool:
    """Whether a picture is flat cells of many tones, each unrelated to the next."""
    steps = np.abs(np.concatenate([np.diff(values.astype(np.float32), axis=axis).ravel() for axis in (0, 1)]))
    edges = steps[steps > 0]
    commonest = np.sort(np.unique(values, return_counts=True)[1])[-2:].sum()  # writing is mostly two tones
    if not 0 < edges.size < 0.5 * steps.size or commonest > 0.35 * values.size:
        return False
    return bool(np.median(edges) > max(least_step, 0.5 * values.std()))


def _autocorrelation(values: Array, counted: Mask, down: int, across: int) -> Array:
    """The correlation of the counted pixels with those up to that far below and to the right."""
    if not counted.any():
        return np.ones((down + 1, across + 1))
    centred = ((values - values[counted].mean()) * counted).astype(np.float32)
    weights = counted.astype(np.float32)
    products, pairs = (
        cv2.matchTemplate(np.pad(one, ((0, down), (0, across))), one, cv2.TM_CCORR) for one in (centred, weights)
    )
    covariance = products / np.maximum(pairs, pairs[0, 0] / 8)
    return np.asarray(covariance / covariance[0, 0] if covariance[0, 0] > 0 else np.ones_like(covariance))


def is_periodic(values: Array) -> bool:
    """Whether a picture repeats exactly along x, as stripes and hatching do. Text never does."""
    middle = values[len(values) // 2].tobytes()
    width, size = values.shape[1], values.itemsize
    return any(
        middle[period * size :] == middle[: -period * size] and np.array_equal(values[:, period:], values[:, :-period])
        for period in range(1, min(width // 4 + 1, 25))
    )


def is_ramp(values: Array) -> bool:
    """Whether a picture is an even gradient and nothing else. Its rounding makes steps that can look like stems."""
    if (
        np.ptp(values) < _LEAST_RAMP
        or np.abs(np.diff(values[len(values) // 2].astype(np.float32), 2)).max(initial=0) > 1
    ):
        return False
    terms = np.stack([np.ones(values.size), *np.indices(values.shape).reshape(2, -1)], 1)
    return bool(np.abs(terms @ np.linalg.lstsq(terms, values.ravel())[0] - values.ravel()).max() < _ROUNDING)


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


def count_glyphs(crop: Array, height: int) -> int:
    """How many separate marks of about a letter's size lie on a plain ground. A pattern or a scribble has none."""
    crop = np.ascontiguousarray(crop if crop.shape[1] >= crop.shape[0] else crop.T)
    ground, reach = float(np.median(crop)), float(np.ptp(crop))
    offsets = np.abs(crop - np.float32(ground))
    if (
        height < _LEAST_WRITING_PX
        or np.mean(offsets < 0.15 * reach) < 0.35
        or is_pattern(crop, np.ones(crop.shape, bool))
    ):
        return 0
    down, across = np.gradient(blur(offsets, 0.7))
    one_way = np.hypot((across**2 - down**2).sum(), 2 * (across * down).sum()) > _HATCHING * (across**2 + down**2).sum()
    if one_way or correlation(crop[1:], crop[:-1]) < _LEAST_STEM_R:
        return 0
    marks = (offsets > 0.4 * offsets.max()).view(np.uint8)
    if cv2.morphologyEx(marks, cv2.MORPH_OPEN, np.ones((height // 3 + 1,) * 2, np.uint8)).sum() > 0.25 * marks.sum():
        return 0  # too thick for strokes
    stats = cv2.connectedComponentsWithStats(marks)[2][1:]
    widths, heights, areas = stats[:, 2:].T
    letters = (heights >= 0.45 * height) & (widths <= 3 * height)
    if not letters.any() or areas[letters].std() < 0.08 * areas[letters].mean():  # a row of stars or crosses
        return 0
    # Boxes and bars are solid, and most letters are not.
    return int(letters.sum()) if np.count_nonzero(letters & (areas < 0.8 * widths * heights)) > letters.sum() / 2 else 0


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
