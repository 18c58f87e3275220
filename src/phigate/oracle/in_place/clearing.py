"""The positive evidence that clears a line: what is there is paint, a pattern, noise or the ground."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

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
_SAMPLED_GROUND = 0.35  # the share of cells with the ground's tone: `sampled_mosaic` has more, `random_cells` fewer
# What is under overpaint is judged only if this share of the strokes shows: `made_up_text` does, `overtyped` doesn't.
_LEAST_UNCOVERED = 0.2
# The share of a word that must be one paint. Small lettering on it runs together in places (`made_up_text`).
_PAINTED_SHARE = 0.85
# Overpaint stands out by this many 8-bit levels. Its core is over the first share of that, and its rim over the second.
_LEAST_OVERPAINT, _OVERPAINT_CORE, _OVERPAINT_RIM = 12, 0.25, 0.06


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
    whole, level = Shade(around, judged), around.comparison.export.level
    if whole.is_plain():
        return None
    part = region(bounding_box(judged) or (0, 0, 1, 1))
    least_step = around.contrast / 2 if whole.is_kept else _LEAST_OVERPAINT * level
    if all(_is_a_few_boxes(view[part], least_step) for view in views):
        return None
    has_cells = any(find_cells(view) for view in views)
    if has_cells and whole.is_blur():
        return "ink_recoverable"
    if has_cells and whole.is_kept and whole.ground_share > _SAMPLED_GROUND:
        return NOT_CLEARED
    if all(
        is_noise(view, judged)
        or is_pattern(view, judged)
        or any(layer.is_painted for layer in _layers(view, judged, zones, level))
        for view in views
    ):
        return None
    layers = _layers(around.after[around.inside], judged, zones, level)
    shades = [whole, *(Shade(around, layer.bare, layer.peak) for layer in layers)]
    if any(shade.is_plain() for shade in shades[1:]) or any(shade.is_ground() for shade in shades):
        return None
    if whole.is_blur():
        return "ink_recoverable"
    if is_patchwork(around.exported, _LEAST_OVERPAINT * level):
        return None
    return "ink_recoverable" if any(shade.is_blur() for shade in shades[1:]) else NOT_CLEARED


def _is_a_few_boxes(view: Array, least_step: float) -> bool:
    steps = [np.abs(np.diff(view.astype(np.float32), axis=axis)).max(1 - axis, initial=0) for axis in (0, 1)]
    return all(np.count_nonzero(along) <= _FEW_EDGES and (along[along > 0] >= least_step).all() for along in steps)


def _layers(view: Array, judged: Mask, zones: Zones, level: float) -> Iterator[Layer]:
    """The view as it is, and then without its light strokes, and without its dark ones."""
    values = view.astype(np.float32)
    side = max(len(view) // 2, 5) | 1
    for operation in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE):
        under = cv2.morphologyEx(values, operation, np.ones((side, side), np.uint8))
        height = np.abs(values - under)
        if (peak := float(height.max())) < _LEAST_OVERPAINT * level:
            continue
        near = widened(height > _OVERPAINT_CORE * peak)
        bare = judged & ~(near & (height > _OVERPAINT_RIM * peak))
        on, between = (bare[zone & judged].mean() if (zone & judged).any() else 1 for zone in (zones.cores, zones.gaps))
        if on >= max(_LEAST_UNCOVERED, 0.4 * between):
            yield Layer(under, bare, peak)
