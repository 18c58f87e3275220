"""Whether what had to be kept was kept, and how much else was changed."""

from collections.abc import Sequence

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, region
from phigate.oracle.matching.alignment import Alignment, clip, relative
from phigate.oracle.matching.comparison import Comparison, without
from phigate.oracle.picture import Array, Picture, colours, correlation

# A preview may be windowed. It must keep this share of the contrast that a good window gives, and clip little.
_LEAST_CONTRAST = 0.25
_LEAST_CORRELATION = 0.7


def is_kept(comparison: Comparison, box: Box, identifiers: Sequence[Box], tolerance: float) -> bool:
    """Whether a box of the source shows the same in the export, to within `tolerance` 8-bit levels."""
    source, export, alignment = comparison.source, comparison.export, comparison.alignment
    there = alignment.box(box)
    if alignment.mirrored or clip(there, export.size) != there:
        return False
    if alignment.exact:
        before, after = source.pixels[region(box)], alignment.pull(export.pixels, box)
    else:
        before, after = alignment.inverse.pull(source.pixels, there), export.pixels[region(there)]
    if comparison.same_levels and before.shape == after.shape and before.dtype == after.dtype:
        return bool(cv2.norm(before, after, cv2.NORM_INF) <= tolerance * export.level)
    if np.abs(_opacity(before, source) - _opacity(after, export)).max() > tolerance + 0.5:
        return False
    before, after = np.broadcast_arrays(colours(before).astype(np.float64), colours(after).astype(np.float64))
    if comparison.same_levels:
        return bool(np.abs(before - after).max() <= tolerance * export.level)
    if export.level < source.level or source.pixels.dtype.kind == "f":
        return _keeps_order(before, after, tolerance * export.level) and _keeps_contrast(
            before, after / export.level, _useful_range(source, identifiers)
        )
    return _is_rescaled(before, after, tolerance * export.level)


def share_changed_away(comparison: Comparison, identifiers: Sequence[Box]) -> float:
    """The share of the source plane that was changed or cut off, away from any identifier."""
    size, page = comparison.export.size, comparison.alignment.box(comparison.source.box)
    near = [comparison.near(box) for box in identifiers]
    shown = clip(page, size)
    count = cv2.countNonZero(without(comparison.changed, near)[region(shown)]) if shown else 0
    if shown != page:
        on_page = [box for box in (relative(box, page) for box in near) if box]
        lost = sum(_area(box) - _area(clip(Alignment.of(shift=page[:2]).box(box), size)) for box in on_page)
        count += max(_area(page) - _area(shown) - lost, 0)
    return min(count / _area(page), 1.0)


def _opacity(pixels: Pixels, picture: Picture) -> Array:
    if pixels.shape[2] % 2:
        return np.array(255.0)
    return (pixels[..., -1] - float(picture.plane.value_range[0])) / picture.level


def _keeps_order(before: Array, after: Array, slack: float) -> bool:
    """No pixel is darker than one that was darker or equal in the source."""
    order = np.argsort(before, axis=None)
    levels, shown = before.ravel()[order], after.ravel()[order]
    starts = np.flatnonzero(np.r_[True, levels[1:] != levels[:-1]])
    brightest = np.maximum.accumulate(np.maximum.reduceat(shown, starts))
    return bool((brightest - np.minimum.reduceat(shown, starts)).max() <= 2 * slack)


def _keeps_contrast(before: Array, after: Array, useful: tuple[float, float]) -> bool:
    """`after` is in 8-bit levels."""
    windowed = (np.clip(before, *useful) - useful[0]) * (255 / (useful[1] - useful[0] or 1))
    if windowed.std() < 1:
        return bool(before.std() == 0 or after.std() > 0 or np.ptp(before) * 255 < useful[1] - useful[0])
    return bool(after.std() >= _LEAST_CONTRAST * windowed.std()) and correlation(windowed, after) >= _LEAST_CORRELATION


def _useful_range(source: Picture, identifiers: Sequence[Box]) -> tuple[float, float]:
    """The values that a good window would span. Burned-in text can lie far outside them."""
    stride = max(min(source.size) // 128, 1)
    sample = colours(source.pixels)[::stride, ::stride]
    counted = np.ones(sample.shape[:2], bool)
    for left, top, right, bottom in identifiers:
        counted[top // stride : -(-bottom // stride), left // stride : -(-right // stride)] = False
    low, high = np.percentile(sample[counted] if counted.any() else sample, [1, 99])
    return (float(low), float(high)) if low < high else (float(sample.min()), float(sample.max()))


def _is_rescaled(before: Array, after: Array, slack: float) -> bool:
    """The values were only multiplied and offset, as when 8 or 12 bits are stored in 16."""
    if np.ptp(before) == 0:
        return bool(np.ptp(after) <= 2 * slack)
    gain = np.ptp(after) / np.ptp(before)
    return bool(gain > 0.99 and np.abs(after - after.min() - gain * (before - before.min())).max() <= 2 * slack + 1)


def _area(box: Box | None) -> int:
    return (box[2] - box[0]) * (box[3] - box[1]) if box else 0
