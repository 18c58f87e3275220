"""What a picture is like, with no source to compare it to: noise, a pattern, lettering or a busy page."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.picture import Array, Mask, correlation, grey, runs, stretch

_NEXT_R = 0.35  # between one row and the next: the stems of small `made_up_text` give more
_NOISE_R = 0.08  # beyond chance, 2 px apart (`noise_fill_then_jpeg`)
PATTERN_R, _LONGEST_PERIOD_PX = 0.8, 64  # `hatched_fill_then_resized`
STRIPES_R = 0.93  # it mostly repeats this well, which type of fixed pitch never does, sharp or blurred
_ONE_WAY = 0.6  # of its edges: more than `crosses_on_blur_then_jpeg` has
_BAR_RIPPLE = 0.05  # of their contrast (`word_boxes_then_jpeg`)
_FEWEST_BAR_EDGES = 5
_REPEATED = 0.9
_MOST_EDGES_TOGETHER = 5
_STAMP_SHARE = 0.03
_LEAST_RAMP, _ROUNDING = 32, 0.6  # in stored values (`graded_fill`)
_LEAST_STEP = 10  # of 255


def is_white_noise(values: Array) -> bool:
    neighbours = (values[1:], values[:-1]), (values[:, 1:], values[:, :-1]), (values[:, 2:], values[:, :-2])
    return min(values.shape) >= 4 and all(abs(correlation(*pair)) < 0.12 for pair in neighbours)


def is_noise(values: Array, counted: Mask | None = None) -> bool:
    """Whether pixels two apart are unrelated, as they are in noise even after compression, and never in strokes."""
    counted = np.ones(values.shape, bool) if counted is None else counted
    below, *apart = np.abs(_correlations(values, counted, [(1, 0), (0, 2), (2, 0), (2, 2), (2, -2)]))
    return bool(below < _NEXT_R and max(apart) < _NOISE_R + 3.5 / np.count_nonzero(counted) ** 0.5)


def coherence(values: Array, counted: Mask) -> float:
    """How alike neighbouring pixels are, in the direction in which they are most so. Specks have no such direction."""
    return max(_correlations(values, counted, [(1, 0), (0, 1), (1, 1), (1, -1)]))


def has_strokes(values: Array, counted: Mask) -> bool:
    """Whether it is more coherent than white noise of its size ever is."""
    return coherence(values, counted) > 2 * _NOISE_R + 4 / math.sqrt(np.count_nonzero(counted))


def is_pattern(values: Array, counted: Mask, least_r: float = PATTERN_R) -> bool:
    """Whether a picture nearly repeats along x, as hatching does when it was smoothed, resized or compressed."""
    steps = np.diff(values.astype(np.float32))
    counted = counted[:, 1:] & counted[:, :-1]
    if not counted.any():
        return False
    longest = min(steps.shape[1] // 3, _LONGEST_PERIOD_PX)
    centred, size = _centred(steps, counted), steps.shape[1] + longest + 1
    own, energy, weights = np.fft.rfft(np.stack([centred, centred**2, counted]), size)
    spectra = (own * own.conj()).sum(0), (energy * weights.conj()).sum(0), (weights * energy.conj()).sum(0)
    products, *paired = np.fft.irfft(spectra, size)[:, : longest + 1]
    # Each against the energy of the very pixels that it pairs, which is uneven in sparse cells and in words.
    scores = products / np.maximum(np.sqrt(np.abs(paired[0] * paired[1])), products[0] / 8 or 1)
    troughs = np.flatnonzero(scores < 0)
    return bool(troughs.size and scores[troughs[0] :].max() > least_r)


def is_striped(values: Array, counted: Mask) -> bool:
    """Whether its edges all run one way."""
    down, across = (steps[counted] for steps in np.gradient(values))
    xx, yy, xy = float(across @ across), float(down @ down), float(across @ down)
    return math.hypot(xx - yy, 2 * xy) > _ONE_WAY * (xx + yy)


def repeats_exactly(values: Array, counted: Mask) -> bool:
    """Whether nearly every counted pixel is the same as the one a period along."""
    periods = range(2, min(values.shape[1] // 3, _LONGEST_PERIOD_PX) + 1)
    same = ((values[:, at:] == values[:, :-at])[counted[:, at:] & counted[:, :-at]] for at in periods)
    return any(np.count_nonzero(one) > _REPEATED * one.size for one in same)


def is_evenly_busy(values: Array, counted: Mask) -> bool:
    """Whether each quarter of a line has about as much detail as the others."""
    steps = np.abs(np.diff(values)).sum(0)[counted[:, 1:].any(0)]
    quarters = [part.sum() for part in np.array_split(steps, 4)]
    return bool(min(quarters) >= max(quarters) / 3)


def is_patchwork(values: Array, least_step: float) -> bool:
    """Whether a picture is flat cells of many tones, each unrelated to the next."""
    steps = np.abs(np.concatenate([np.diff(values.astype(np.float32), axis=axis).ravel() for axis in (0, 1)]))
    edges = steps[steps > 0]
    commonest = np.sort(np.unique(values, return_counts=True)[1])[-2:].sum()  # writing is mostly two tones
    if not 0 < edges.size < 0.5 * steps.size or commonest > 0.35 * values.size:
        return False
    # Where two such fills overlap, their edges may fall side by side. Those of lettering run on.
    if max((end - start for start, end in runs(np.diff(values).any(0))), default=0) > _MOST_EDGES_TOGETHER:
        return False
    return bool(np.median(edges) > max(least_step, 0.25 * values.std()))


def _correlations(values: Array, counted: Mask, offsets: Sequence[tuple[int, int]]) -> list[float]:
    """The correlation of the counted pixels with those that lie that far down and across."""
    # With blank columns after each row, an offset is one step along the flattened picture.
    both = np.zeros((2, len(values) + 2, values.shape[1] + 2), np.float32)
    both[:, :-2, :-2] = _centred(values, counted), counted
    centred, weights = both.reshape(2, -1)
    if not (energy := float(centred @ centred)):
        return [1.0] * len(offsets)
    count = float(weights.sum())
    steps = [down * both.shape[2] + across for down, across in offsets]
    return [
        float(centred[step:] @ centred[:-step])
        / energy
        * count
        / max(float(weights[step:] @ weights[:-step]), count / 8)
        for step in steps
    ]


def _centred(values: Array, counted: Mask) -> Array:
    return np.asarray((values - values[counted].mean()) * counted if counted.any() else counted, np.float32)


def is_upright(values: Array) -> bool:
    """Whether each column is one tone from top to bottom."""
    return _tones_of_bars(values) is not None


def is_bars(values: Array) -> bool:
    """Whether it is upright, and nearly all columns have one of two tones."""
    tones = _tones_of_bars(values)
    return tones is not None and bool(np.mean(np.abs(tones) > 0.5 - 2 * _BAR_RIPPLE) > 0.7)


def is_evenly_barred(values: Array) -> bool:
    """Whether it is upright bars of two tones and one period, however few, as resizing leaves them."""
    if (tones := _tones_of_bars(values)) is None:
        return False
    edges = np.flatnonzero(np.diff(tones > 0)) + 1
    return bool(
        len(edges) >= _FEWEST_BAR_EDGES
        and np.ptp(np.diff(edges)) <= 2
        and max(edges[0], len(tones) - edges[-1]) <= np.diff(edges).max() + 1
        and np.maximum.reduceat(np.abs(tones), edges)[:-1].min() > 0.5 - _BAR_RIPPLE
    )


def _tones_of_bars(values: Array) -> Array | None:
    """Each column's tone, from -0.5 to 0.5, if each has only one."""
    rim = min(len(values) // 6, 2)
    inner = values[rim : len(values) - rim].astype(np.float32)
    columns = inner.mean(0)
    reach = float(np.ptp(columns))
    if np.abs(inner - columns).mean(0).max() >= _BAR_RIPPLE * reach:
        return None
    return np.asarray((columns - columns.min()) / reach - 0.5)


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
