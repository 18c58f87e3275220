"""The positive evidence that clears a line: what is there is paint, a pattern, noise or the ground."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phigate.model.geometry import region
from phigate.oracle.in_place.mosaic import find_cells, is_on_grid
from phigate.oracle.in_place.overpaint import LEAST_OVERPAINT, is_framed_by_paint, is_on_paint, without_overpaint
from phigate.oracle.in_place.shade import Shade
from phigate.oracle.in_place.shadow import shadow_z
from phigate.oracle.in_place.surroundings import Surroundings
from phigate.oracle.in_place.zones import Zones
from phigate.oracle.matching.comparison import NEAR_PX
from phigate.oracle.picture import Array, Mask, bounding_box
from phigate.oracle.textures import (
    PATTERN_R,
    STRIPES_R,
    has_strokes,
    is_bars,
    is_evenly_barred,
    is_evenly_busy,
    is_noise,
    is_patchwork,
    is_pattern,
    is_striped,
    is_upright,
    repeats_exactly,
)

NOT_CLEARED = "not_cleared"
# The share of the strokes' edges that may be as they were: an initial or descenders, and not `first_four`.
_MOST_UNCHANGED = 0.5
# Fewer pixels than this hold no value. In a small thumbnail they are all that a box's edge does not run into.
_FEWEST_PIXELS = 40
# The margins that a neighbour's mask may have. With this share of a line outside it, the rest is a sliver.
_NEIGHBOURS_MARGINS_PX, _LEAST_OWN_SHARE = (2, NEAR_PX + 1), 0.6
_FEW_EDGES = 6  # each way, where boxes of different colours meet (`filled_with_new_barcode`)
_LEAST_RANDOM = 30  # 8-bit levels: `random_cells` deviates by more, and `coarse_mosaic` of tissue by less
_FAINT = 3  # 8-bit levels (`soft_box`)


class Fill(Enum):
    """What a cleared line holds."""

    PAINT = auto()
    LETTERING = auto()  # or a scribble, on paint
    FILLER = auto()
    GROUND = auto()  # with or without lettering


# Under a stamp, `stamp_on_blur_then_jpeg` and `crosses_on_blur_then_jpeg` keep such a share of the ink's shade, this
# much of its shadow, and stand so far above chance. `labelled_box_then_jpeg` and `noise_fill_then_jpeg` seldom do all.
_STAMPED_SHADE, _BLURS_GAIN = (0.25, 1.8), 0.4
_DOUBTFUL_Z: dict[Fill | None, float] = {Fill.LETTERING: 1.5, Fill.FILLER: 2}
_DOUBTFUL_Z_IN_ANY_SHADE = 3.5  # `blur_then_dimmed_then_jpeg` has more, and `redacted_stamp_then_resized` less


class Ruling(NamedTuple):
    """The verdict on one line: a leak's code, `not_cleared`, or None."""

    code: str | None = None
    fill: Fill | None = None
    # For a line that was neither shown to leak nor explained: whether it is at least much like a fill.
    resembles: Callable[[Fill], bool] | None = None
    # On a lossy page: how surely it has the ink's shadow, and whether it has the mean shade of a blur too.
    shadow_z: float | None = None
    keeps_shade: bool = False


def judge_remains(zones: Zones, views: Sequence[Array], around: Surroundings) -> Ruling:
    """The verdict on a line in which no leak was found. `views` are the export's channels there."""
    unchanged = zones.edges & ~around.changed & around.visible
    if np.count_nonzero(unchanged) > _MOST_UNCHANGED * np.count_nonzero(zones.edges):
        return Ruling(NOT_CLEARED)
    if around.is_exact and around.keeps_faint_rims():
        return Ruling("ink_recoverable")
    judged = zones.words & around.changed & around.interior(zones.word_columns)
    if _is_sliver(judged, around):
        return Ruling()
    remains = _Remains(Shade(around, judged), zones, views)
    if around.comparison.is_lossy and not remains.whole.is_covered and remains.whole.follows_rims():
        return Ruling("ink_recoverable")
    # Boxes on words follow the ink's broad shades, and may.
    has_shadow = around.comparison.is_lossy and not all(map(is_bars, views))
    shadow = shadow_z(around, judged) if has_shadow else None
    fill = remains.fill
    if (fill or remains.is_explained_in_parts()) and not remains.may_lie_on_a_blur(shadow or 0):
        return Ruling(None, fill, None, shadow, bool(shadow) and remains.is_blur)
    return Ruling(
        "ink_recoverable" if remains.is_blur else NOT_CLEARED, None, remains.resembles, shadow, remains.is_blur
    )


def _is_sliver(part: Mask, around: Surroundings) -> bool:
    return bool(np.count_nonzero(part) * around.comparison.alignment.scale**2 < _FEWEST_PIXELS)


@dataclass(frozen=True, eq=False)
class _Remains:
    whole: Shade
    zones: Zones
    views: Sequence[Array]

    @cached_property
    def under(self) -> list[Shade]:
        return list(without_overpaint(max(self.views, key=np.std), self.zones, self.whole))

    @cached_property
    def is_blur(self) -> bool:
        return any(one.is_blur() for one in (self.whole, *self.under))

    def may_lie_on_a_blur(self, shadow: float) -> bool:
        """Ripples let a blur pass for paint under a stamp. One line can't prove that, but may give doubt."""
        if shadow <= _DOUBTFUL_Z.get(self.fill, math.inf):
            return False
        if is_on_paint(self.views, self.zones, self.whole):
            return False
        if shadow > _DOUBTFUL_Z_IN_ANY_SHADE:
            return True
        share = min(one.share for one in (self.whole, *self.under))
        is_kept = _STAMPED_SHADE[0] < share < _STAMPED_SHADE[1]
        return is_kept and bool(shadow_z(self.whole.around, self.whole.bare, _BLURS_GAIN))

    @cached_property
    def fill(self) -> Fill | None:
        """What the pixels are shown to be, if that is something that was made without the ink."""
        whole, zones, views = self.whole, self.zones, self.views
        if whole.is_plain() or _are_boxes(views, whole):
            return Fill.PAINT
        # Two lossy steps blend the page further into a tight edge (`polygon_then_resized_then_jpeg`).
        if whole.around.comparison.is_lossy and whole.is_covered and whole.without_rim().is_plain():
            return Fill.PAINT
        if not whole.around.is_exact and is_evenly_barred(whole.around.after):  # `hatched_fill_then_resized`
            return Fill.FILLER
        if self._is_mosaic:
            return None
        is_painted = is_on_paint(views, zones, whole)
        if is_painted and not whole.around.comparison.is_lossy:
            return Fill.LETTERING
        if any(one.follows_ink() for one in self.under):
            return None
        if is_painted or is_framed_by_paint(views, zones, whole):
            # Resized noise has specks on a middle tone too.
            return (
                Fill.FILLER if whole.around.comparison.is_lossy and is_noise(whole.around.exported) else Fill.LETTERING
            )
        if any(one.is_ground() for one in (whole, *self.under)):
            return Fill.GROUND
        if _is_filler(views, whole, self.under):
            return Fill.FILLER
        return Fill.GROUND if any(one.is_inpainted() for one in (whole, *self.under)) else None

    def is_explained_in_parts(self) -> bool:
        """The masks of close neighbours overlap, and two honest fills together are not plain (`mean_colour`)."""
        around, judged = self.whole.around, self.whole.bare
        for margin_px in _NEIGHBOURS_MARGINS_PX:
            parts = [part & judged for part in around.parts_by_neighbours(margin_px)]
            parts = [part for part in parts if not _is_sliver(part, around)]
            most = _LEAST_OWN_SHARE * np.count_nonzero(judged)
            parts = [part for part in parts if part.sum() > most] or parts
            if (
                np.sum(parts) > most
                and not np.array_equal(parts[0], judged)
                and all(replace(self, whole=Shade(around, part)).fill for part in parts)
            ):
                return True
        return False

    def resembles(self, fill: Fill) -> bool:
        """The part of each fill's evidence that small type, resampling and close neighbours leave."""
        whole = self.whole
        # Cells that were drawn by lot may have a blur's mean shade by chance, but not its shades along the line.
        is_by_lot = fill is Fill.FILLER and whole.around.is_exact and whole.is_far_from_blur()
        if fill is Fill.PAINT or (self._is_mosaic and not is_by_lot) or whole.follows_ink():
            return False
        if fill is Fill.FILLER:
            is_hatched = is_striped(whole.around.after, whole.bare)
            return whole.is_busy() and (is_hatched or not (whole.is_sampled() or whole.is_scattered()))
        # Taking the ground off `made_up_on_inpainting` leaves only its letters, which may follow the ink by chance.
        is_on_ground = fill is Fill.GROUND and any(one.is_ground() for one in self.under)
        if any(one.follows_ink() and not (is_on_ground and one.is_covered) for one in self.under):
            return False
        if fill is Fill.LETTERING:
            return is_framed_by_paint(self.views, self.zones, whole, bare_between=False)
        return any(one.carries_on() for one in (whole, *self.under))

    @cached_property
    def _is_mosaic(self) -> bool:
        whole, after = self.whole, self.whole.around.after
        # The stairs of a slanting line are cells too, but have only the pen's tone.
        has_cells = any(find_cells(view) and len(np.unique(view[whole.bare])) > 2 for view in self.views)
        # A mosaic of fixed-pitch type nearly repeats too, but is not the same from top to bottom.
        least_r = PATTERN_R if is_upright(after) else STRIPES_R
        if whole.around.comparison.is_lossy and is_on_grid(after) and not is_pattern(after, whole.bare, least_r):
            return whole.is_blur() or whole.shows_ground() or (not has_cells and whole.is_kept and whole.is_busy())
        return has_cells and (whole.is_blur() or whole.is_sampled())


def _is_filler(views: Sequence[Array], whole: Shade, under: Sequence[Shade]) -> bool:
    """Noise on paint or on the ground, a pattern, or cells of tones that were drawn by lot."""
    around = whole.around
    # Resampling a line smooths noise. So does JPEG, in all but its brightness.
    is_resampled = not (around.line.to_source.exact and around.comparison.alignment.exact)
    toned = [around.after] if around.comparison.is_lossy else views
    is_rough = all(is_noise(view, whole.bare) for view in toned) or (is_resampled and is_noise(around.exported))
    # A very small stamp is as rough, but is drawn in strokes, or has a blur between them (`crosses_on_blur`).
    if is_rough and not (
        around.is_exact and (has_strokes(around.after, whole.bare) or any(one.is_kept for one in under))
    ):
        even = whole.without_noise()
        return (even.is_plain() or even.is_like([around.ground])) and not (whole.follows_ink() or whole.is_scattered())
    if _is_hatching(views, whole, under):
        return True
    # One row is too few cells to tell from `sampled_mosaic`.
    return bool(
        (whole.is_covered or np.diff(around.exported, axis=0).any())
        and around.exported.std() > _LEAST_RANDOM * around.level
        and is_patchwork(around.exported, LEAST_OVERPAINT * around.level)
        and not (whole.is_blur() or whole.is_sampled() or (around.comparison.is_lossy and whole.shows_ground()))
    )


def _is_hatching(views: Sequence[Array], whole: Shade, under: Sequence[Shade]) -> bool:
    """A row of crosses nearly repeats too, whatever shows between them (`crosses_on_blur`)."""
    around = whole.around
    if whole.is_kept and np.ptp(around.after[whole.bare]) < LEAST_OVERPAINT * around.level:  # `widest_blur`
        return False
    if around.is_exact:
        return all(is_pattern(view, whole.bare) and repeats_exactly(view, whole.bare) for view in views)
    least_r = STRIPES_R if whole.is_blur() else PATTERN_R
    # Resampling fine stripes back to the source's size gives them a beat.
    own = around.exported[1:-1, 1:-1]
    return (
        (
            all(is_pattern(view, whole.bare, least_r) for view in views)
            or is_pattern(own, np.ones(own.shape, bool), least_r)
        )
        and is_evenly_busy(around.after, whole.bare)
        and (is_striped(around.after, whole.bare) or not any(one.is_kept for one in under))
    )


def _are_boxes(views: Sequence[Array], whole: Shade) -> bool:
    """A few boxes of different colours, or one that was blurred afterwards and so varies only towards its edges."""
    around, part = whole.around, region(bounding_box(whole.bare) or (0, 0, 1, 1))
    least_step = around.contrast / 2 if whole.is_kept else LEAST_OVERPAINT * around.level
    if all(_has_few_edges(view[part], least_step) for view in views):
        return True
    # Compression gives their edges ripples (`word_boxes_then_jpeg`).
    if around.comparison.is_lossy and np.ptp(around.after) > around.contrast and all(map(is_bars, views)):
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
    falls_off = not whole.is_kept or (other[:, 0].any() and other[:, -1].any())
    return bool(falls_off and not other[NEAR_PX:-NEAR_PX, NEAR_PX:-NEAR_PX].any())


def _has_few_edges(view: Array, least_step: float) -> bool:
    steps = [np.abs(np.diff(view.astype(np.float32), axis=axis)).max(1 - axis, initial=0) for axis in (0, 1)]
    return all(np.count_nonzero(along) <= _FEW_EDGES and (along[along > 0] >= least_step).all() for along in steps)
