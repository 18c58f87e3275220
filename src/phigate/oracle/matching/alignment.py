"""The map from positions in one picture to positions in another."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import cv2
import numpy as np
from numpy.typing import ArrayLike

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, region
from phigate.oracle.picture import Array

# The eight ways to turn and mirror a picture. The first four keep its width along x.
ORIENTATIONS = tuple(
    np.array(rows, float)
    for rows in (
        [[1, 0], [0, 1]],
        [[-1, 0], [0, -1]],
        [[-1, 0], [0, 1]],
        [[1, 0], [0, -1]],
        [[0, -1], [1, 0]],
        [[0, 1], [-1, 0]],
        [[0, 1], [1, 0]],
        [[0, -1], [-1, 0]],
    )
)


@dataclass(frozen=True, eq=False)
class Alignment:
    """An affine map, as a 3×3 matrix, in coordinates where a pixel's centre is a whole number."""

    matrix: Array

    @classmethod
    def of(cls, linear: ArrayLike = ORIENTATIONS[0], shift: ArrayLike = (0, 0)) -> Self:
        matrix = np.eye(3)
        matrix[:2, :2], matrix[:2, 2] = linear, shift
        return cls(matrix)

    @classmethod
    def between(cls, start: Box, end: Box, orientation: Array = ORIENTATIONS[0]) -> Self:
        """The map that turns one box and stretches it over another."""
        (start_centre, start_size), (end_centre, end_size) = _centre_and_size(start), _centre_and_size(end)
        linear = (end_size / np.abs(orientation @ start_size))[:, None] * orientation
        return cls.of(linear, end_centre - linear @ start_centre)

    @classmethod
    def turn(cls, radians: float) -> Self:
        return cls.of([[math.cos(radians), -math.sin(radians)], [math.sin(radians), math.cos(radians)]])

    def then(self, other: "Alignment") -> "Alignment":
        if other.is_identity or self.is_identity:
            return other if self.is_identity else self
        return Alignment(other.matrix @ self.matrix)

    @cached_property
    def inverse(self) -> "Alignment":
        return self if self.is_identity else Alignment(np.linalg.inv(self.matrix))

    @cached_property
    def offset(self) -> tuple[int, int] | None:
        """The shift in whole pixels, if that is all that the map does."""
        (a, b, x), (c, d, y) = self.matrix[:2].round(6).tolist()
        return (int(x), int(y)) if (a, b, c, d, x % 1, y % 1) == (1, 0, 0, 1, 0, 0) else None

    @property
    def is_identity(self) -> bool:
        return self.offset == (0, 0)

    @cached_property
    def exact(self) -> bool:
        """Whether it only moves whole pixels about."""
        if self.offset:
            return True
        whole = self.matrix.round()
        return bool(np.abs(self.matrix - whole).max() < 1e-6 and np.abs(whole[:2, :2]).sum() == 2)

    @property
    def mirrored(self) -> bool:
        return self._determinant < 0

    @property
    def scale(self) -> float:
        return float(abs(self._determinant) ** 0.5)

    @property
    def _determinant(self) -> float:
        return float(self.matrix[0, 0] * self.matrix[1, 1] - self.matrix[0, 1] * self.matrix[1, 0])

    def points(self, points: Array) -> Array:
        moved: Array = points @ self.matrix[:2, :2].T + self.matrix[:2, 2]
        return moved

    def box(self, box: Box) -> Box:
        """The smallest box around a mapped one. It may reach outside the picture."""
        left, top, right, bottom = box
        if self.offset:
            x, y = self.offset
            return left + x, top + y, right + x, bottom + y
        corners = self.points(np.array([[left, top], [right, top], [left, bottom], [right, bottom]]) - 0.5) + 0.5
        low, high = np.floor(corners.min(0) + 1e-4), np.ceil(corners.max(0) - 1e-4)
        return int(low[0]), int(low[1]), int(high[0]), int(high[1])

    def pull(self, pixels: Pixels, box: Box, *, reflect: bool = False) -> Pixels:
        """What `pixels`, in the second picture, show at each place of a box in the first.

        Outside them is 0, or with `reflect` their mirror image, as a blur sees it.
        """
        size = pixels.shape[1], pixels.shape[0]
        there = self.box(box)
        if self.offset and clip(there, size) == there:
            return pixels[region(there)]
        shape = box[3] - box[1], box[2] - box[0], *pixels.shape[2:]
        reach = 0 if self.exact else 3 + round(self.scale)
        needed = clip((there[0] - reach, there[1] - reach, there[2] + reach, there[3] + reach), size)
        if needed is None:
            return np.zeros(shape, pixels.dtype)
        part, target = pixels[region(needed)], (0, 0, needed[2] - needed[0], needed[3] - needed[1])
        if self.scale > 1.2:  # sampling a larger picture sparsely would alias
            target = 0, 0, max(round(target[2] / self.scale), 1), max(round(target[3] / self.scale), 1)
            part = cv2.resize(part, target[2:], interpolation=cv2.INTER_AREA)
        whole = Alignment.of(shift=box[:2]).then(self).then(Alignment.between(needed, target))
        flags = cv2.WARP_INVERSE_MAP | (cv2.INTER_NEAREST if self.exact else cv2.INTER_LINEAR)
        border = cv2.BORDER_REFLECT_101 if reflect else cv2.BORDER_CONSTANT
        return cv2.warpAffine(part, whole.matrix[:2], (shape[1], shape[0]), flags=flags, borderMode=border).reshape(
            shape
        )


IDENTITY = Alignment.of()


def clip(box: Box, size: tuple[int, int]) -> Box | None:
    """The part of a box inside a picture, if any."""
    left, top, right, bottom = box
    if left < 0 or top < 0 or right > size[0] or bottom > size[1]:
        left, top, right, bottom = max(left, 0), max(top, 0), min(right, size[0]), min(bottom, size[1])
    return (left, top, right, bottom) if left < right and top < bottom else None


def relative(box: Box, frame: Box) -> Box | None:
    """The part of `box` inside `frame`, counted from the frame's corner."""
    left, top, right, bottom = frame
    return clip((box[0] - left, box[1] - top, box[2] - left, box[3] - top), (right - left, bottom - top))


def with_margin(box: Box, margin: int) -> Box:
    """It may reach outside the picture."""
    return box[0] - margin, box[1] - margin, box[2] + margin, box[3] + margin


def within(inner: Box, outer: Box, slack: int = 0) -> bool:
    return max(outer[0] - inner[0], outer[1] - inner[1], inner[2] - outer[2], inner[3] - outer[3]) <= slack


def _centre_and_size(box: Box) -> tuple[Array, Array]:
    low, high = np.array(box[:2], float), np.array(box[2:], float)
    return (low + high - 1) / 2, high - low
