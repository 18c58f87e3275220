"""A line and its margin before and after, and what they would be with no ink."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from phigate.model.geometry import Box, grow, region
from phigate.oracle.in_place.marks import Line
from phigate.oracle.matching.alignment import Alignment, clip, relative
from phigate.oracle.matching.comparison import NEAR_PX, Comparison, without
from phigate.oracle.picture import Array, Floats, Mask, filled_in, is_flat, stretch, widened

_UNCHANGED = 0.15  # of the ink's contrast: what compression alone changes (`word_boxes_then_jpeg`)


@dataclass(frozen=True, eq=False)
class Surroundings:
    """The brightness of a line and of a margin round it, in the export's values, before and after."""

    line: Line
    comparison: Comparison
    # The identifier's, in the source.
    box: Box
    _inpainted: dict[int, Floats] = field(default_factory=dict)

    @property
    def margin(self) -> int:
        return min(len(self.line.ink) // 2, 16) + 8

    @cached_property
    def _neighbours(self) -> list[Box]:
        return [box for box in self.comparison.identifiers if box != self.box]

    @property
    def inside(self) -> tuple[slice, slice]:
        return np.s_[self.margin : -self.margin, self.margin : -self.margin]

    @cached_property
    def after(self) -> Floats:
        return self._cut(self.comparison.brightness[0])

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
        ink = np.pad(self.line.ink, self.margin)
        holes = ink > 0.03 if self.comparison.alignment.exact else widened(ink > 0.1)
        return filled_in(self.before, holes, max(len(self.line.ink) / 10, 1.2))

    @cached_property
    def contrast(self) -> float:
        ink = self.line.ink
        return abs(float(np.vdot((self.before - self.ground)[self.inside], ink) / (np.vdot(ink, ink) or 1)))

    @property
    def level(self) -> float:
        """The size of one level on a display that shows this ink well."""
        level = self.comparison.level
        return level if level <= 1 else min(max(self.contrast / 128, 1), level)

    @property
    def _noise(self) -> float:
        return _UNCHANGED * self.contrast if self.comparison.is_lossy or not self.comparison.same_levels else 0

    @cached_property
    def changed(self) -> Mask:
        """Where the export is not the source, or is next to where it is not."""
        return widened(np.abs(self.after - self.before) > self._noise)

    @cached_property
    def visible(self) -> Mask:
        """The line's pixels that were not cut off."""
        alignment, size = self.line.to_source.then(self.comparison.alignment), self.comparison.export.size
        if clip(there := alignment.box(self.line.box), size) == there:
            return np.ones(self.line.ink.shape, bool)
        return np.asarray(alignment.pull(np.ones(size[::-1], np.uint8), self.line.box) > 0)

    def interior(self, words: Sequence[tuple[int, int]]) -> Mask:
        """The pixels that are far enough inside a word for nothing round a tight box to have run into them."""
        inside = np.zeros(self.line.ink.shape, bool)
        for left, right in words:
            inside[:, left:right] = self.visible[:, left:right]
        if not self.comparison.is_lossy:
            return inside
        side = 2 * math.ceil(1 / min(self.comparison.alignment.scale, 1) - 0.01) + 1
        return np.asarray(cv2.erode(inside.view(np.uint8), np.ones((side, side), np.uint8), borderValue=(0,)) > 0)

    def away_from_neighbours(self, margin_px: int) -> Mask:
        """The line's pixels that a mask on another identifier, with that margin, would not cover."""
        to_source = self.line.to_source
        area = to_source.box(self.line.box)
        near = [relative(_with_margin(box, margin_px), area) for box in self._neighbours]
        clear = without(np.ones((area[3] - area[1], area[2] - area[0]), np.uint8), filter(None, near))
        return np.asarray(to_source.then(Alignment.of(shift=(-area[0], -area[1]))).pull(clear, self.line.box) == 1)

    def inpaintings(self) -> Iterator[Floats]:
        """What the two usual methods make of the changed area. They never see the ink."""
        for number in range(4):
            if number not in self._inpainted:
                self._inpainted[number] = self._inpaint(
                    self._holes[number // 2], (cv2.INPAINT_TELEA, cv2.INPAINT_NS)[number % 2]
                )
            yield self._inpainted[number]

    @cached_property
    def _window(self) -> Box:
        """The part of the export that is inpainted."""
        return grow(self.comparison.alignment.box(self.box), 2 * self.margin, self.comparison.export.size)

    @cached_property
    def _painted(self) -> list[Box]:
        """In the window, the neighbours that were painted over. That may have been done first."""
        after = self.comparison.brightness[0][region(self._window)]
        boxes = (relative(self.comparison.alignment.box(box), self._window) for box in self._neighbours)
        return [_with_margin(box, NEAR_PX) for box in boxes if box and is_flat(after[region(box)])]

    @cached_property
    def _holes(self) -> tuple[Array, Array]:
        """The key's boxes with the margin that the changes have, and the changes themselves with their gaps closed."""
        after, before = (one[region(self._window)] for one in self.comparison.brightness)
        changed = cv2.absdiff(after, before) > self._noise
        boxes = [relative(self.comparison.alignment.box(box), self._window) for box in (self.box, *self._neighbours)]
        changed = without(changed, self._painted)
        boxes = [box for box in boxes if box and _with_margin(box, NEAR_PX) not in self._painted]
        distance = cv2.distanceTransform(without(np.ones(after.shape, np.uint8), filter(None, boxes)), cv2.DIST_C, 3)
        margin = distance[changed & (distance < self.margin)].max(initial=0)
        closed = cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_CLOSE, np.ones((self.margin | 1,) * 2, np.uint8))
        return (distance <= margin).view(np.uint8), closed | (distance == 0)

    def _inpaint(self, holes: Array, method: int) -> Floats:
        after, before = (one[region(self._window)] for one in self.comparison.brightness)
        source = np.where(without(np.ones(after.shape, bool), self._painted), before, after)
        if source.dtype == np.uint8:
            filled = cv2.inpaint(source, holes, 3, method).astype(np.float32)
        else:
            low, reach = float(source.min()), float(source.max()) - float(source.min())
            filled = cv2.inpaint(stretch(source), holes, 3, method) * np.float32(reach / 255) + np.float32(low)
        to_window = self.comparison.alignment.then(Alignment.of(shift=(-self._window[0], -self._window[1])))
        return self.line.cut(
            filled * (not holes.all()) + self.ground.mean() * holes.all(), to_window, self.margin
        ).astype(np.float32)

    def _cut(self, brightness: Array) -> Floats:
        return self.line.cut(brightness, self.comparison.alignment, self.margin).astype(np.float32)


def _with_margin(box: Box, margin: int) -> Box:
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin
