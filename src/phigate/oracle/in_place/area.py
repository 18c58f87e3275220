"""The area that a tool changed round an identifier, and what a blur or inpainting would have made of it."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np

from phigate.model.geometry import Box, grow, overlaps, region
from phigate.oracle.in_place.marks import Line
from phigate.oracle.matching.alignment import Alignment, relative, with_margin
from phigate.oracle.matching.comparison import NEAR_PX, Comparison, without
from phigate.oracle.picture import Array, Floats, Mask, blur, is_flat, stretch, widened

_BLUR_SHARES = 0.3, 0.7, 1.5, 3  # sigma, in heights of the line: from `heavy_blur` to past `widest_blur`
_BLURRED_HEIGHT_PX = 4  # the line's height in the reduced picture that is blurred
_MOST_NOISE = 2.5  # times the usual (`inpainted_then_jpeg`)
_RADIUS_PX = 3  # OpenCV's examples use it
_INPAINTINGS = (cv2.INPAINT_NS, _RADIUS_PX), (cv2.INPAINT_TELEA, _RADIUS_PX), (cv2.INPAINT_TELEA, 5)


@dataclass(frozen=True, eq=False)
class ChangedArea:
    """Each replay is the brightness that the line would have."""

    line: Line
    comparison: Comparison
    # The identifier's and the others', in the source.
    box: Box
    neighbours: Sequence[Box]
    # A pixel that moved by no more than this was not changed.
    noise: float
    _inpainted: dict[tuple[int, tuple[int, int]], Floats] = field(default_factory=dict)

    @cached_property
    def blurs(self) -> list[Array]:
        """From light to total, of the area alone and of the page."""
        found: list[Array] = []
        for part in (self._crop, self._window):
            values = self._source[region(relative(part, self._window) or part)].astype(np.float32)
            height, width = (math.ceil(side * _BLURRED_HEIGHT_PX / len(self.line.ink)) for side in values.shape)
            small = cv2.resize(values, (width, height), interpolation=cv2.INTER_AREA)
            stack = cv2.merge([blur(small, _BLURRED_HEIGHT_PX * share) for share in _BLUR_SHARES])
            to_small = self.comparison.alignment.then(Alignment.between(part, (0, 0, width, height)))
            found += cv2.split(self.line.to_source.then(to_small).pull(stack, self.line.box, reflect=True))
        return found

    def inpaintings(self) -> Iterator[Floats]:
        """Straight lines between opposite edges, and OpenCV's two methods. None of them sees the ink."""
        if self._changes[2]:  # with no margin, the edges are ink
            for axis in (0, 1):
                filled = self._source.astype(np.float32)
                part = filled[region(relative(self._crop, self._window) or self._crop)].swapaxes(0, axis)
                part[:] = np.linspace(part[0], part[-1], len(part))
                yield self._cut(filled)
        for number, holes in enumerate(self._holes):
            for way in _INPAINTINGS:
                if (number, way) not in self._inpainted:
                    self._inpainted[number, way] = self._cut(_inpaint(self._source, holes, *way))
                yield self._inpainted[number, way]

    @cached_property
    def bounds(self) -> tuple[Floats, Floats]:
        """For each pixel of the line, the darkest and the lightest of the nearby pixels round the area."""
        holes, after = self._holes[-1], self._after.astype(np.float32)
        rim, depth = _rim(holes), cv2.distanceTransform(holes, cv2.DIST_C, 3).max()
        near = np.ones((4 * int(min(depth, len(holes))) + 2 * _RADIUS_PX + 1,) * 2, np.uint8)
        low, high = (
            cv2.erode(np.where(rim, after, after.max()), near),
            cv2.dilate(np.where(rim, after, after.min()), near),
        )
        return self._cut(low), self._cut(high)

    @cached_property
    def step_at_edge(self) -> float:
        """How much lighter the area is just inside its edge than just outside, away from any strokes."""
        holes, after = self._holes[-1] > 0, self._after.astype(np.float32)
        own = ~without(np.ones(holes.shape, bool), [relative(with_margin(self._crop, 2), self._window) or self._crop])
        own &= ~widened(np.abs(after - cv2.medianBlur(after, 5)) > np.ptp(after) / 6)
        steps = [
            (np.diff(after, axis=axis) * way)[(way != 0) & np.delete(own, 0, axis)]
            for axis in (0, 1)
            for way in [np.diff(holes.view(np.int8), axis=axis)]
        ]
        return float(np.median(np.concatenate(steps))) if any(map(len, steps)) else math.inf

    @property
    def has_rim(self) -> bool:
        return bool(self._holes)

    @property
    def _after(self) -> Array:
        return self.comparison.brightness[0][region(self._window)]

    def reach_of_inpainting(self, ground: float) -> float:
        """How far from the ground inpainting could take the line's mean, with only the pixels round the area."""
        if not self.has_rim:
            return 0
        return 2 * float(np.sqrt(np.mean((self._source[_rim(self._holes[0])] - ground) ** 2)))

    @property
    def _widest_margin(self) -> int:
        return min(len(self.line.ink) // 2, 16) + 8

    @cached_property
    def _window(self) -> Box:
        """The part of the export that is replayed. Close-set lines are inpainted as one hole."""
        near = with_margin(self.box, 2 * self._widest_margin)
        boxes = np.array([self.box, *(box for box in self.neighbours if overlaps(box, near))])
        (left, top), (right, bottom) = boxes[:, :2].min(0).tolist(), boxes[:, 2:].max(0).tolist()
        block = self.comparison.alignment.box((left, top, right, bottom))
        return grow(block, self._widest_margin + 2 * NEAR_PX, self.comparison.export.size)

    @cached_property
    def _boxes(self) -> tuple[list[Box], list[Box]]:
        """In the window: the masks on neighbours that were painted over, and all the other identifiers."""
        own, *others = (
            relative(self.comparison.alignment.box(one), self._window) for one in (self.box, *self.neighbours)
        )
        painted = [box for box in others if box and is_flat(self._after[region(box)])]
        return [with_margin(box, NEAR_PX) for box in painted], [
            one for one in (own, *others) if one and one not in painted
        ]

    @cached_property
    def _source(self) -> Array:
        """What the tool began with, if it painted the neighbours first."""
        after, before = (one[region(self._window)] for one in self.comparison.brightness)
        return np.where(without(np.ones(after.shape, bool), self._boxes[0]), before, after)

    @cached_property
    def _changes(self) -> tuple[Mask, Array, int]:
        """In the window: what changed, the distance from the key's boxes, and the margin that the changes have."""
        moved = cv2.absdiff(self._after, self._source)
        distance = cv2.distanceTransform(without(np.ones(moved.shape, np.uint8), self._boxes[1]), cv2.DIST_C, 3)
        # Compression moves the pixels of sharp type and grain further, and as much so away from the masks.
        far = float(moved[distance >= self._widest_margin].max(initial=0))
        changed = moved > np.clip(1.2 * far, self.noise, _MOST_NOISE * self.noise)
        return changed, distance, int(distance[changed & (distance < self._widest_margin)].max(initial=0))

    @cached_property
    def _crop(self) -> Box:
        return grow(self.comparison.alignment.box(self.box), self._changes[2], self.comparison.export.size)

    @cached_property
    def _holes(self) -> list[Array]:
        """The key's boxes with the margin that the changes have, and the changes themselves with their gaps closed."""
        changed, distance, margin = self._changes
        square = np.ones((self._widest_margin | 1,) * 2, np.uint8)
        # Words that were kept between two masks are no gap.
        edges = cv2.morphologyEx(self._source, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
        kept = (edges > edges.max() / 4) & ~widened(changed)
        closed = (cv2.morphologyEx(changed.view(np.uint8), cv2.MORPH_CLOSE, square) & ~kept) | (distance == 0)
        boxes = (distance <= margin).view(np.uint8)
        return [holes for holes in ([boxes] if np.array_equal(boxes, closed) else [boxes, closed]) if not holes.all()]

    def _cut(self, picture: Array) -> Floats:
        to_window = self.comparison.alignment.then(Alignment.of(shift=(-self._window[0], -self._window[1])))
        return self.line.cut(picture, to_window).astype(np.float32)


def _rim(holes: Array) -> Mask:
    """The pixels that inpainting draws on."""
    return np.asarray(cv2.dilate(holes, np.ones((2 * _RADIUS_PX + 3,) * 2, np.uint8)) > holes)


def _inpaint(source: Array, holes: Array, method: int, radius_px: int) -> Array:
    if source.dtype == np.uint8:
        return cv2.inpaint(source, holes, radius_px, method)
    low, reach = float(source.min()), float(source.max()) - float(source.min())
    return cv2.inpaint(stretch(source), holes, radius_px, method) * np.float32(reach / 255) + np.float32(low)
