"""A part of an export in which new strokes bend, as those of writing do and those of boxes don't."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import cv2
import numpy as np

from phigate.model.geometry import Box, grow, region
from phigate.oracle.matching.alignment import Alignment, clip
from phigate.oracle.matching.comparison import without
from phigate.oracle.picture import (
    Array,
    Mask,
)

LEAST_BENDS = 24  # about two glyphs' worth; a box has four
MARGIN_PX = 8


@dataclass(frozen=True, eq=False)
class NewDetail:
    """One channel of a part of the export, and the pixels in it at which new strokes bend."""

    to_export: Alignment
    view: Array
    bends: Mask
    # The box, within the region, around what was changed.
    tight: Box
    # Whether it is all on masks, as stamps and made-up names are.
    on_masks: bool
    # The size of one of the view's levels, in 8-bit levels of the export.
    gain: float

    def straightened(self) -> "NewDetail | None":
        """The region turned so that its strokes lie along x, if they lie along a slanting line."""
        _, (length, width), degrees = cv2.minAreaRect(np.argwhere(self.bends)[:, ::-1].astype(np.float32))
        slant = math.radians(degrees if length >= width else degrees + 90)
        if max(length, width) < 2 * min(length, width) or abs(math.sin(2 * slant)) < 0.07:
            return None
        turn = Alignment.turn(slant)
        box = turn.inverse.box((0, 0, self.view.shape[1], self.view.shape[0]))
        bends = turn.pull(np.ascontiguousarray(self.bends).view(np.uint8), box) > 0
        to_export = Alignment.of(shift=box[:2]).then(turn).then(self.to_export)
        return NewDetail(to_export, turn.pull(self.view, box), bends, (0, 0, 1, 1), self.on_masks, self.gain)

    def is_mostly_in(self, boxes: Sequence[Box]) -> bool:
        """Whether less than a glyph or two lies outside these boxes of the export and their margins."""
        size = self.view.shape[1], self.view.shape[0]
        outside = without(self.bends, (grow(self.to_export.inverse.box(box), MARGIN_PX, size) for box in boxes))
        return bool(boxes and np.count_nonzero(outside) < LEAST_BENDS)

    def has_bends_in(self, box: Box) -> bool:
        """`box` is in the export."""
        inside = clip(self.to_export.inverse.box(box), (self.view.shape[1], self.view.shape[0]))
        return bool(inside and self.bends[region(inside)].any())
