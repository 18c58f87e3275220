"""The positive evidence that clears a line: what is there is paint, a pattern, noise or the ground."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import product

import cv2
import numpy as np

from phigate.model.geometry import region
from phigate.oracle.in_place.mosaic import find_cells
from phigate.oracle.in_place.shade import Shade
from phigate.oracle.in_place.surroundings import Surroundings
from phigate.oracle.in_place.zones import Zones
from phigate.oracle.matching.comparison import NEAR_PX
from phigate.oracle.picture import Array, Mask, bounding_box, widened
from phigate.oracle.textures import is_noise, is_patchwork, is_pattern

NOT_CLEARED = "not_cleared"
# The share of the strokes' edges that may be as they were: an initial or descenders, and not `first_four`.
_MOST_UNCHANGED = 0.5
# Fewer pixels than this hold no value. In a small thumbnail they are all that a box's edge does not run into.
_FEWEST_PIXELS = 40
# The margins that a neighbour's mask may have, and the share of a line that must lie outside it (`mean_colour`).
_NEIGHBOURS_MARGINS_PX, _LEAST_OWN_SHARE = (2, NEAR_PX + 1), 0.15
_FEW_EDGES = 6  # each way, where boxes of different colours meet (`filled_with_new_barcode`)
_FAINT = 3  # 8-bit levels (`soft_box`)
# What is under overpaint is judged only if this share of the strokes shows: `made_up_text` does, `overtyped` doesn't.
_LEAST_UNCOVERED = 0.2
# The share of a word that must be one paint. Small lettering on it runs together in places (`made_up_text`).
_PAINTED_SHARE = 0.85
# Overpaint stands out by this many 8-bit levels. Its core is over the first share of that, and its rim over the second.
_LEAST_OVERPAINT, _OVERPAINT_CORE, _OVERPAINT_RIM = 12, 0.25, 0.06
_LOSSY_RIM = 0.15  # `redacted_stamp_then_resized`
_WRITTEN_SHADE = 0.9  # made-up text has about as much ink as the source, and what a median filter leaves has less
_STRONG_STAMP = 5  # times the ink's contrast (`redacted_stamp_then_resized`, on faint 16-bit text)
_LEAST_SCATTERED_PX = 12  # smaller `made_up_text` is as fine as noise, and follows the ink a little


@dataclass(frozen=True, eq=False)
class Layer:
    """A view with any thin overpaint of one polarity taken off."""

    # The view with the overpaint filled in from around, and the pixels that had none.
    under: Array
    bare: Mask
    # How far the overpaint stands out.
    peak: float

    @cached_property
    def is_painted(self) -> bool:
        values = self.under[self.bare]
        return bool(np.mean(values == np.median(values)) >= _PAINTED_SHARE)


def judge_remains(zones: Zones, views: Sequence[Array], around: Surroundings) -> str | None:
    """The verdict on a line in which no leak was found. `views` are the export's channels there."""
    changed = around.changed[around.inside]
    if np.count_nonzero(zones.edges & ~changed & around.visible) > _MOST_UNCHANGED * np.count_nonzero(zones.edges):
        return NOT_CLEARED
    judged = zones.words & changed & around.interior(zones.word_columns)
    if np.count_nonzero(judged) * around.comparison.alignment.scale**2 < _FEWEST_PIXELS:
        return None
    if not (verdict := _judge_pixels(judged, zones, views, around)):
        return None
    # The masks of close neighbours overlap, and two honest fills together are not plain.
    for margin_px in _NEIGHBOURS_MARGINS_PX:
        own = judged & around.away_from_neighbours(margin_px)
        if _LEAST_OWN_SHARE < own.sum() / judged.sum() < 1 and not _judge_pixels(own, zones, views, around):
            return None
    return verdict


def _judge_pixels(judged: Mask, zones: Zones, views: Sequence[Array], around: Surroundings) -> str | None:
    whole, least_step = Shade(around, judged), _LEAST_OVERPAINT * around.level
    if whole.is_plain() or _are_boxes(views, whole):
        return None
    if any(map(find_cells, views)) and (whole.is_blur() or whole.is_sampled()):
        return "ink_recoverable" if whole.is_blur() else NOT_CLEARED
    if len(judged) >= _LEAST_SCATTERED_PX and is_noise(around.after[around.inside], judged) and whole.follows_ink():
        return "ink_recoverable"
    if all(_is_filler(view, zones, whole) for view in views):
        return None
    if is_patchwork(around.exported, least_step) and not (whole.is_blur() or whole.is_sampled()):
        return None
    under = [Shade(around, layer.bare, layer.peak) for layer in _layers(around.after[around.inside], zones, whole)]
    if whole.is_ground() or any((one.is_plain() or one.is_ground()) and not one.follows_ink() for one in under):
        return None
    if any(_is_on_opaque_paint(one) and not one.follows_ink() for one in under) and not whole.is_blur():
        return None
    if any(one.is_ground(inpainted=True) and (one is whole or not one.follows_ink()) for one in (whole, *under)):
        return None
    return "ink_recoverable" if any(one.is_blur() for one in (whole, *under)) else NOT_CLEARED


def _is_filler(view: Array, zones: Zones, whole: Shade) -> bool:
    """Noise, a pattern, or one paint with thin marks on it."""
    return (
        is_noise(view, whole.bare)
        or any(layer.is_painted for layer in _layers(view, zones, whole))
        or (is_pattern(view, whole.bare) and (whole.is_even or not whole.is_blur()))
    )


def _is_on_opaque_paint(under: Shade) -> bool:
    """Whether a small stamp that resizing or compression smeared stands on pure black or white.

    A translucent box would have let some of the ground through. Where the ground had that tone already, the stamp must
    be so strong that its smear alone outweighs the ink.
    """
    around = under.around
    if not around.comparison.is_lossy:
        return False
    rows, columns = around.inside
    after, ground = around.after[rows.start - 2 : rows.stop + 2, columns], around.ground[around.inside].mean()
    sides = np.stack([after[:3], after[-3:]])
    return any(
        np.mean(np.abs(sides - end).min(1) <= _FAINT * around.level) >= _PAINTED_SHARE
        and (abs(ground - end) > 0.9 * around.contrast or under.peak > _STRONG_STAMP * around.contrast)
        for end in around.comparison.export.plane.value_range
    )


def _are_boxes(views: Sequence[Array], whole: Shade) -> bool:
    """A few boxes of different colours, or one that was blurred afterwards and so varies only towards its edges."""
    around, part = whole.around, region(bounding_box(whole.bare) or (0, 0, 1, 1))
    least_step = around.contrast / 2 if whole.is_kept else _LEAST_OVERPAINT * around.level
    if all(_has_few_edges(view[part], least_step) for view in views):
        return True
    height, width = whole.bare[part].shape
    end = min(height, width // 4)
    middle = np.s_[height // 3 : height - height // 3, end : width - end]
    counted = whole.bare[part][middle]
    for view in views:
        values = view[part][middle]
        if (
            not counted.any()
            or (np.where(counted, values, -np.inf).max(1) > np.where(counted, values, np.inf).min(1)).any()
        ):
            return False
    # A blur of the ink that is as even is faint all over, and does not fall off in just the last pixels of both ends.
    if any(np.ptp(view[whole.bare]) > _FAINT * around.level for view in views):
        return True
    other = np.any([view != view[len(view) // 2, view.shape[1] // 2] for view in views], axis=0)
    return bool(other[:, 0].any() and other[:, -1].any() and not other[NEAR_PX:-NEAR_PX, NEAR_PX:-NEAR_PX].any())


def _has_few_edges(view: Array, least_step: float) -> bool:
    steps = [np.abs(np.diff(view.astype(np.float32), axis=axis)).max(1 - axis, initial=0) for axis in (0, 1)]
    return all(np.count_nonzero(along) <= _FEW_EDGES and (along[along > 0] >= least_step).all() for along in steps)


def _layers(view: Array, zones: Zones, whole: Shade) -> Iterator[Layer]:
    """The view without its light strokes, and without its dark ones."""
    values, judged, around = view.astype(np.float32), whole.bare, whole.around
    # Faint marks on the ground are what a median filter leaves, and not overpaint.
    least_peak = max(_LEAST_OVERPAINT * around.level, 0 if whole.is_covered else around.contrast / 3)
    rim = _LOSSY_RIM if around.comparison.is_lossy and whole.is_covered else _OVERPAINT_RIM
    # In small type, a W runs together over more than half of the line's height (`made_up_on_inpainting`).
    sides = sorted({max(len(view) // 2, least) | 1 for least in ((5, 7) if whole.share > _WRITTEN_SHADE else (5,))})
    for side, operation in product(sides, (cv2.MORPH_OPEN, cv2.MORPH_CLOSE)):
        under = cv2.morphologyEx(values, operation, np.ones((side, side), np.uint8))
        height = np.abs(values - under)
        if (peak := float(height.max())) < least_peak:
            continue
        near = widened(height > _OVERPAINT_CORE * peak)
        bare = judged & ~(near & (height > rim * peak))
        on, between = (bare[zone & judged].mean() if (zone & judged).any() else 1 for zone in (zones.cores, zones.gaps))
        if on >= max(_LEAST_UNCOVERED, 0.4 * between):
            yield Layer(under, bare, peak)
