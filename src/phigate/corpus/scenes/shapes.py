"""A small square of tissue values, drawn in coordinates from 0 to 1."""

from collections.abc import Sequence
from functools import cache
from random import Random

import cv2
import numpy as np

from phigate.corpus.scenes.textures import Picture, blur, clouds

Outline = Sequence[tuple[float, float]]
_SUBPIXEL_BITS = 4


class ShapeLayer:
    def __init__(self, side_px: int, value: float = 0) -> None:
        self.side_px = side_px
        self.values: Picture = np.full((side_px, side_px), value, np.float32)

    def oval(self, x: float, y: float, rx: float, ry: float, value: float, angle: float = 0) -> "ShapeLayer":
        side = self.side_px
        cv2.ellipse(self.values, ((x * side, y * side), (2 * rx * side, 2 * ry * side), angle), (value,), -1)
        return self

    def blob(self, outline: Outline, value: float) -> "ShapeLayer":
        """Fill a smooth closed curve that follows the points."""
        cv2.fillPoly(self.values, [self._smooth(outline, closed=True)], (value,), shift=_SUBPIXEL_BITS)
        return self

    def curve(self, points: Outline, width: float, value: float) -> "ShapeLayer":
        thickness = max(1, round(width * self.side_px))
        line = self._smooth(points, closed=False)
        cv2.polylines(self.values, [line], False, (value,), thickness, shift=_SUBPIXEL_BITS)
        return self

    def soft(self, sigma: float) -> Picture:
        return blur(self.values, sigma * self.side_px)

    def _smooth(self, outline: Outline, *, closed: bool) -> Picture:
        points = _corner_cutter(len(outline), closed) @ np.array(outline)
        return np.asarray(points * (self.side_px << _SUBPIXEL_BITS), np.int32)


def mirrored(outline: Outline) -> Outline:
    return [(1 - x, y) for x, y in outline]


def individual(values: Picture, rng: Random, strength: float = 0.008) -> Picture:
    """Bend a drawing a little, so that no two patients share a shape."""
    side = len(values)
    steps = (np.arange(side, dtype=np.float32) - side / 2) * rng.uniform(0.97, 1.05) + side / 2
    across = clouds(rng, (side, side), side / 3) * (strength * side) + steps
    down = clouds(rng, (side, side), side / 3) * (strength * side) + steps[:, None]
    return cv2.remap(values, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


@cache
def _corner_cutter(count: int, closed: bool) -> Picture:
    """The matrix that rounds a polygon of `count` points, by three passes of Chaikin's rule."""
    points = np.eye(count)
    for _ in range(3):
        starts, ends = (points, np.roll(points, -1, 0)) if closed else (points[:-1], points[1:])
        cut = np.stack([0.75 * starts + 0.25 * ends, 0.25 * starts + 0.75 * ends], 1).reshape(-1, count)
        points = cut if closed else np.concatenate([points[:1], cut, points[-1:]])
    return points
