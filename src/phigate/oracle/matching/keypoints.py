"""Finding one picture in another at any angle and scale, mirrored or inverted, by SIFT keypoints."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Self

import cv2
import numpy as np

from phigate.oracle.matching.alignment import ORIENTATIONS, Alignment
from phigate.oracle.picture import Array

_MOST_POINTS = 2500
_LEAST_AGREEING = 6
_MANY = 20
_MIRROR = Alignment.of(ORIENTATIONS[2])
# A descriptor is 4×4 cells of 8 directions. Mirroring or inverting a picture only reorders it.
_PLAIN = np.arange(128).reshape(4, 4, 8)
_MIRRORED = _PLAIN[::-1][..., -np.arange(8) % 8]
_ORDERS = [(order[::way, ::way].ravel(), order is _MIRRORED) for order in (_PLAIN, _MIRRORED) for way in (1, -1)]


@dataclass(frozen=True, eq=False)
class Keypoints:
    points: Array
    descriptors: Array
    # The size of a pixel that they were found at, in the picture's own pixels.
    grain: float

    @classmethod
    def of(cls, picture: Array, zoom: float = 1) -> Self:
        """The keypoints of an 8-bit grey picture, looked for at `zoom` times its size."""
        height, width = picture.shape
        size = max(round(width * zoom), 1), max(round(height * zoom), 1)
        zoomed = cv2.resize(picture, size, interpolation=cv2.INTER_AREA if zoom < 1 else cv2.INTER_CUBIC)
        finder = cv2.SIFT.create(_MOST_POINTS, 3, 0.02, 10, 1.6, enable_precise_upscale=True)
        found, descriptors = finder.detectAndCompute(zoomed, None)
        if not found:
            return cls(np.zeros((0, 2)), np.zeros((0, 128), np.float32), 1 / zoom)
        points = np.array([point.pt for point in found])
        order = np.lexsort(([point.angle for point in found], *points.T))  # threads find them in any order
        back = Alignment.between((0, 0, *size), (0, 0, width, height))
        lengths = np.linalg.norm(descriptors, axis=1, keepdims=True) + 1e-9
        return cls(back.points(points[order]), (descriptors / lengths)[order], 1 / zoom)

    def alignments(self, other: "Keypoints") -> Iterator[Alignment]:
        """Maps from this picture to the other on which many keypoints agree, the best first."""
        if min(len(self.points), len(other.points)) < _LEAST_AGREEING:
            return
        fits = [fit for order, mirrored in _ORDERS if (fit := self._fit(other, order, mirrored))]
        fits.sort(key=lambda fit: -fit[0])
        yield from (alignment for agreeing, alignment in fits if agreeing > 0.5 * fits[0][0])

    def _fit(self, other: "Keypoints", order: Array, mirrored: bool) -> tuple[int, Alignment] | None:
        similarity = self.descriptors[:, order] @ other.descriptors.T
        nearest = similarity.argmax(1)
        best = similarity[np.arange(len(nearest)), nearest]
        # Glyphs repeat, so the usual ratio test would drop true matches. Mutual ones are kept instead.
        ours = np.flatnonzero((best > 0.86) & (best >= similarity.max(0)[nearest] - 0.01))
        if len(ours) < _LEAST_AGREEING:
            return None
        start = _MIRROR.points(self.points[ours]) if mirrored else self.points[ours]
        end = other.points[nearest[ours]]
        slack = 2 * max(other.grain, 1)
        matrix, inliers = cv2.estimateAffinePartial2D(start, end, ransacReprojThreshold=slack, maxIters=1000)
        if matrix is None:
            return None
        if len(ours) >= _MANY:  # a page that was cropped and then stretched back has two scales
            free, more = cv2.estimateAffine2D(start, end, ransacReprojThreshold=slack, maxIters=3000)
            if (
                free is not None
                and more.sum() > max(1.3 * inliers.sum(), 2 * _LEAST_AGREEING)
                and np.linalg.cond(free[:, :2]) < 2
            ):
                matrix, inliers = free, more
        agreeing = len(np.unique(end[inliers.ravel() > 0].round(), axis=0))
        alignment = Alignment.of(matrix[:, :2], matrix[:, 2])
        if agreeing < _LEAST_AGREEING or not 0.05 < alignment.scale < 20:
            return None
        return agreeing, _MIRROR.then(alignment) if mirrored else alignment
