"""Stamps, scribbles and made-up text, and what shows between their strokes."""

from collections.abc import Iterator, Sequence

import cv2
import numpy as np

from phigate.oracle.in_place.shade import Shade
from phigate.oracle.in_place.zones import Zones
from phigate.oracle.picture import Array, Mask, runs, widened
from phigate.oracle.textures import coherence

# Overpaint stands out by this many 8-bit levels, and on the ground by this share of the ink's contrast:
# what `wide_median` leaves is fainter.
LEAST_OVERPAINT, _LEAST_STRENGTH = 12, 0.4
_CORE, _RIM = 0.25, 0.06  # shares of its peak
# The share of its peak that spreads past its rim (`made_up_on_inpainting`, `redacted_stamp_then_resized`).
_SMEAR, _LOSSY_SMEAR = 0.015, 0.05
# `made_up_text` has more coherence and `scattered` less. Under that height, a stroke is a pixel or two long.
_LEAST_COHERENCE, _SMALL_PX = 0.25, 9
# This share of the ink's strokes must be bare (`made_up_text`), or that of what lies between them (not `overtyped`).
_LEAST_BARE, _LEAST_BARE_OF_PAINT, _EVEN = 0.15, 0.05, 0.15
# Paint is all that there is away from the marks, but for this share and a few pixels.
_UNPAINTED_SHARE, _STRAY_PX = 0.1, 3
# It fills this share of the line, or that share in whole squares. The strokes of `scattered` fill less.
_PAINT_SHARE, _SQUARES_SHARE = 0.35, 0.05
# Smeared, it shows in this share of the columns, above or below the marks (not `overtyped_then_resized`).
_MARGIN_PX, _FRAMED_SHARE = 2, 0.6
# A stamp's steps along the line deviate by this share of its tones. Those of `coarse_mosaic_then_jpeg` do less.
_CRISP = 0.55
_INKY = 0.8  # of the ink's contrast: paint that is this far from the ground is no blur (`stamp_on_blur_then_jpeg`)
_STRONG_STAMP = 5  # times the ink's contrast (`redacted_stamp_then_resized`, on faint 16-bit text)


def is_on_paint(views: Sequence[Array], zones: Zones, whole: Shade) -> bool:
    """Whether one exact colour shows all along the line, on the ink as between it, under thin marks."""
    is_pen = any(_is_strong(float(np.ptp(view[whole.bare])), whole) or _is_one_tone(view, whole) for view in views)
    return is_pen and all(_has_paint(view, zones, whole) for view in views)


def _is_one_tone(view: Array, whole: Shade) -> bool:
    """Whether pale marks have one tone over much of the line. What `wide_median` leaves has many, or is specks."""
    distance = np.abs(view - np.median(view[whole.bare]).astype(np.float32)) * whole.bare
    peak = float(distance.max())
    full, columns = distance == peak, np.count_nonzero(whole.bare.any(0))
    return peak >= LEAST_OVERPAINT * whole.around.level and bool(
        2 * full.sum() > np.count_nonzero(distance > peak / 2) and 3 * full.any(0).sum() > columns
    )


def _has_paint(view: Array, zones: Zones, whole: Shade) -> bool:
    # The rims of strokes have many tones, but fill no square of four pixels with one, as a blur or a mosaic does.
    corner = view[1:, 1:]
    is_square = (corner == view[:-1, 1:]) & (corner == view[1:, :-1]) & (corner == view[:-1, :-1])
    if np.sort(np.unique(corner[is_square & whole.bare[1:, 1:]], return_counts=True)[1])[:-2].sum() > _STRAY_PX:
        return False
    tones, counts = np.unique(view[whole.bare], return_counts=True)
    return any(
        _shows(np.abs(view - np.float32(tones[at])), 0, zones, whole, _LEAST_BARE_OF_PAINT)
        and _runs_along((view == tones[at]) & whole.bare, whole.bare)
        for at in np.argsort(-counts)[:2]
        if counts[at] > _PAINT_SHARE * counts.sum()
        or np.count_nonzero(is_square & (corner == tones[at])) > _SQUARES_SHARE * view.size
    )


def is_framed_by_paint(views: Sequence[Array], zones: Zones, whole: Shade, *, bare_between: bool = True) -> bool:
    """The same for a stamp that is so small or smeared that it may leave the paint bare only above and below."""
    around, columns = whole.around, whole.bare.any(0)
    line = around.after[:, columns]
    if np.diff(line).var() < _CRISP**2 * line.var(1).mean() and not _has_bare_stretch(whole) and whole.is_blur():
        return False
    tall = around.after_with(_MARGIN_PX)[:, _MARGIN_PX:-_MARGIN_PX]
    low, high = float(around.after[whole.bare].min()), float(around.after[whole.bare].max())
    is_lossy, values = around.comparison.is_lossy, np.sort(tall[:, columns], axis=None)
    slack, least_on_new = (2 * around.level + _LOSSY_SMEAR * (high - low), 0) if is_lossy else (0, _LEAST_BARE_OF_PAINT)
    # A red stamp on black is strong in one channel only.
    colour = float(np.ptp([float(np.ptp(view[whole.bare])) for view in views]))
    for half in filter(len, np.split(values, [np.searchsorted(values, (low + high) / 2)])):
        ends = np.searchsorted(half, half + slack, "right")
        start = int((ends - np.arange(len(half))).argmax())
        tone = half[(start + ends[start]) // 2]
        distance = np.abs(tall - tone)
        paint = distance <= slack
        sides = paint[: 2 * _MARGIN_PX, columns], paint[-2 * _MARGIN_PX :, columns]
        # A translucent box lets some of the ground through, unless the ground had the box's tone already.
        off_ground = float(np.median(np.abs(around.ground - tone)))
        is_new = off_ground > 2 * slack or high - low > _STRONG_STAMP * around.contrast
        if (
            max(side.any(0).mean() for side in sides) >= _FRAMED_SHARE
            and _runs_along(paint, whole.bare)
            and _is_strong(max(high - tone, tone - low, colour if off_ground > _INKY * around.contrast else 0), whole)
            and (
                not bare_between
                or _shows(
                    distance[_MARGIN_PX:-_MARGIN_PX], slack, zones, whole, least_on_new if is_new else _LEAST_BARE
                )
            )
        ):
            return True
    return False


def _has_bare_stretch(whole: Shade) -> bool:
    """Whether much of the line is just one tone, as a box is beside a short label."""
    values = whole.around.after
    is_bare = ((values == np.median(values[whole.bare])) | ~whole.bare).all(0)[whole.bare.any(0)]
    return any(end - start > _PAINT_SHARE * len(is_bare) for start, end in runs(is_bare))


def without_overpaint(view: Array, zones: Zones, whole: Shade) -> Iterator[Shade]:
    """The line's shades without the view's light strokes, and without its dark ones."""
    values, judged, around = view.astype(np.float32), whole.bare, whole.around
    side = max(len(view) // 2, 7) | 1  # in small type, a W runs together over more than half of the line's height
    for operation in (cv2.MORPH_TOPHAT, cv2.MORPH_BLACKHAT):
        height = cv2.morphologyEx(values, operation, np.ones((side, side), np.uint8))
        peak = float(height[judged].max())
        bare = judged & ~(widened(height > _CORE * peak) & (height > _RIM * peak))
        if _is_strong(peak, whole) and _bares_ink(bare, zones, judged, _LEAST_BARE) and _are_drawn(height, judged):
            yield Shade(around, bare, smear=peak * (_LOSSY_SMEAR if around.comparison.is_lossy else _SMEAR))


def _shows(distance: Array, slack: float, zones: Zones, whole: Shade, least_bare: float) -> bool:
    """Whether a tone, from which each pixel is that far, is the ground of drawn marks and covers the ink."""
    judged, paint = whole.bare, distance <= slack
    peak = float(distance[judged].max())
    if not _bares_ink(paint, zones, judged, least_bare):
        return False
    near = widened(distance > _CORE * peak / 2) if whole.around.is_exact else widened(widened(distance > _CORE * peak))
    away = paint[judged & ~near]
    return int(np.count_nonzero(~away)) <= _UNPAINTED_SHARE * away.size + _STRAY_PX and _are_drawn(distance, judged)


def _runs_along(paint: Mask, judged: Mask) -> bool:
    """Whether there is paint in every stretch of a few glyphs."""
    shown = np.count_nonzero(paint[:, judged.any(0)], axis=0)
    return bool(np.convolve(shown, np.ones(min(2 * len(judged), len(shown))), "valid").all())


def _is_strong(peak: float, whole: Shade) -> bool:
    around = whole.around
    return peak >= max(LEAST_OVERPAINT * around.level, 0 if whole.is_covered else _LEAST_STRENGTH * around.contrast)


def _bares_ink(bare: Mask, zones: Zones, judged: Mask, least: float) -> bool:
    on, between = (bare[zone].mean() if zone.any() else 0 for zone in (zones.cores & judged, zones.gaps & judged))
    return bool(on >= max(least, _EVEN * between))


def _are_drawn(marks: Array, judged: Mask) -> bool:
    """Whether they are strokes, and neither blots nor scattered pixels."""
    solid = ((marks > marks[judged].max() / 2) & judged).view(np.uint8)
    side = max(len(marks) * 2 // 3, 5)
    thick = cv2.morphologyEx(solid, cv2.MORPH_OPEN, np.ones((side, side), np.uint8), borderValue=(0,))
    return bool(thick.sum() <= solid.sum() / 4) and coherence(marks, judged) >= _LEAST_COHERENCE * min(
        len(marks) / _SMALL_PX, 1
    )
