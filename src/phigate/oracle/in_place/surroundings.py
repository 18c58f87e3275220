"""A line before and after, and what it would be with no ink."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from phigate.model.geometry import Box, grow, region
from phigate.oracle.in_place.area import ChangedArea
from phigate.oracle.in_place.marks import Line
from phigate.oracle.matching.alignment import Alignment, clip, relative, with_margin
from phigate.oracle.matching.comparison import Comparison
from phigate.oracle.picture import Array, Floats, Mask, filled_in, widened

_UNCHANGED = 0.15  # of the ink's contrast: what compression alone changes (`word_boxes_then_jpeg`)
# `erased_by_threshold` leaves all the pixels with this much ink. `tight_word_boxes` leaves under that share of them.
_FAINT_RIM, _RIMS_KEPT, _FEWEST_RIMS = (0.08, 0.3), 0.75, 12


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The brightness of a line, in the export's values, before and after."""

    line: Line
    comparison: Comparison
    # The identifier's, in the source.
    box: Box

    @cached_property
    def _neighbours(self) -> list[Box]:
        return [box for box in self.comparison.identifiers if box != self.box]

    @cached_property
    def after(self) -> Floats:
        return self._cut(self.comparison.brightness[0])

    def after_with(self, margin: int) -> Floats:
        return self._cut(self.comparison.brightness[0], margin)

    @cached_property
    def before(self) -> Floats:
        return self._cut(self.comparison.brightness[1])

    @property
    def exported(self) -> Array:
        """The identifier's box as the export has it, neither turned nor resampled."""
        return self.comparison.brightness[0][
            region(grow(self.comparison.alignment.box(self.box), 0, self.comparison.export.size))
        ]

    @cached_property
    def ground(self) -> Floats:
        """The source with its ink wiped."""
        sigma = max(len(self.line.ink) / 10, 1.2)
        margin = math.ceil(3 * sigma)
        ink = np.pad(self.line.ink, margin)
        holes = ink > 0.03 if self.comparison.alignment.exact else widened(ink > 0.1)
        return filled_in(self._cut(self.comparison.brightness[1], margin), holes, sigma)[margin:-margin, margin:-margin]

    @cached_property
    def contrast(self) -> float:
        ink = self.line.ink
        return abs(float(np.vdot(self.before - self.ground, ink) / (np.vdot(ink, ink) or 1)))

    @cached_property
    def ink_shade(self) -> float:
        """How far the ink moves the line's mean from its ground."""
        return float((self.before - self.ground).mean())

    @property
    def level(self) -> float:
        """The size of one level on a display that shows this ink well."""
        level = self.comparison.level
        return level if level <= 1 else min(max(self.contrast / 128, 1), level)

    @property
    def is_exact(self) -> bool:
        """Whether the line's pixels are those that the tool drew: not compressed, resampled or straightened."""
        return self.line.to_source.exact and not self.comparison.is_lossy

    @property
    def _noise(self) -> float:
        return _UNCHANGED * self.contrast if self.comparison.is_lossy or not self.comparison.same_levels else 0

    @cached_property
    def same(self) -> Mask:
        return np.asarray(np.abs(self.after - self.before) <= self._noise)

    @cached_property
    def changed(self) -> Mask:
        """Where the export is not the source, or is next to where it is not."""
        return widened(~self.same)

    @cached_property
    def visible(self) -> Mask:
        """The line's pixels that were not cut off."""
        alignment, size = self.line.to_source.then(self.comparison.alignment), self.comparison.export.size
        if clip(there := alignment.box(self.line.box), size) == there:
            return np.ones(self.line.ink.shape, bool)
        return np.asarray(alignment.pull(np.ones(size[::-1], np.uint8), self.line.box) > 0)

    def keeps_faint_rims(self) -> bool:
        """Whether the strokes' faintest pixels are just as they were, so that they still outline the glyphs."""
        ink, low, high = self.line.ink, *_FAINT_RIM
        rims = (
            (ink > low) & (ink < high) & (np.abs(self.before - self.ground) > max(low * self.contrast, 3 * self.level))
        )
        kept = np.count_nonzero((self.after == self.before)[rims])
        return bool(kept >= max(_RIMS_KEPT * np.count_nonzero(rims), _FEWEST_RIMS))

    def interior(self, words: Sequence[tuple[int, int]]) -> Mask:
        """The pixels that are far enough inside a word for nothing round a tight box to have run into them."""
        inside = np.zeros(self.line.ink.shape, bool)
        for left, right in words:
            inside[:, left:right] = self.visible[:, left:right]
        if not self.comparison.is_lossy:
            return inside
        side = 2 * math.ceil(1 / min(self.comparison.alignment.scale, 1) - 0.01) + 1
        return np.asarray(cv2.erode(inside.view(np.uint8), np.ones((side, side), np.uint8), borderValue=(0,)) > 0)

    def parts_by_neighbours(self, margin_px: int) -> list[Mask]:
        """The line's pixels, by which of the other identifiers' masks would cover them if they had that margin."""
        to_source = self.line.to_source
        area = to_source.box(self.line.box)
        near = filter(None, (relative(with_margin(box, margin_px), area) for box in self._neighbours))
        covers = np.zeros((area[3] - area[1], area[2] - area[0]), np.uint8)
        for bit, box in zip(range(8), near, strict=False):
            covers[region(box)] |= 1 << bit
        to_area = to_source.then(Alignment.of(shift=(-area[0], -area[1])))
        parts = ((covers == one).astype(np.float32) for one in np.unique(covers))
        # Straightening mixes the pixels along their seams.
        return [np.asarray(to_area.pull(part, self.line.box) > 0.999) for part in parts]

    @cached_property
    def replays(self) -> ChangedArea:
        return ChangedArea(self.line, self.comparison, self.box, self._neighbours, self._noise)

    def _cut(self, brightness: Array, margin: int = 0) -> Floats:
        return self.line.cut(brightness, self.comparison.alignment, margin).astype(np.float32)
