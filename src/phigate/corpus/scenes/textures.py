"""Grain and smooth noise, cut from one table of random bytes so that no picture pays for its own."""

from functools import cache
from random import Random
from statistics import NormalDist
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[Any]
Size = tuple[int, int]  # width, height

_TABLE_BYTES = 5 * 2**20


def random_bytes(rng: Random, size: Size) -> Picture:
    count = size[0] * size[1]
    start = rng.randrange(_TABLE_BYTES - count)
    return _table()[start : start + count].reshape(size[1], size[0])


def grain(rng: Random, size: Size, mean: float, sigma: float) -> Picture:
    """Gaussian noise, in uint8."""
    return cv2.LUT(random_bytes(rng, size), to_bytes(mean + sigma * _normal_quantiles()))


def gaussian(rng: Random, size: Size) -> Picture:
    """Gaussian noise of unit spread, in float32."""
    return cv2.LUT(random_bytes(rng, size), _normal_quantiles())


def clouds(rng: Random, size: Size, cell_px: float) -> Picture:
    """Smooth noise of about unit spread, whose features are about `cell_px` wide."""
    coarse = gaussian(rng, (int(size[0] / cell_px) + 2, int(size[1] / cell_px) + 2))
    return cv2.resize(coarse, size, interpolation=cv2.INTER_CUBIC)


def mottle(rng: Random, size: Size, cell_px: float) -> Picture:
    """Noise of about unit spread at every scale from `cell_px` down, the finer the fainter, as tissue has."""
    noise, weight = np.zeros(size[::-1], np.float32), 0.75
    while cell_px >= 1.5:
        noise += weight * clouds(rng, size, cell_px)
        cell_px, weight = cell_px / 2, weight * 0.7
    return noise


def blur(picture: Picture, sigma_px: float) -> Picture:
    # A box filter's cost does not grow with its width.
    width = 2 * round(sigma_px * 1.2) + 1
    if sigma_px < 2:
        return cv2.GaussianBlur(picture, (0, 0), sigma_px)
    return cv2.blur(cv2.blur(picture, (width, width)), (width, width))


def to_bytes(values: Picture) -> Picture:
    return cv2.convertScaleAbs(np.maximum(values, 0))


@cache
def _table() -> Picture:
    # From the raw stream, which NumPy keeps the same between versions.
    return np.random.PCG64(0).random_raw(_TABLE_BYTES // 8).astype("<u8").view(np.uint8)


@cache
def _normal_quantiles() -> Picture:
    return np.array([NormalDist().inv_cdf((level + 0.5) / 256) for level in range(256)], np.float32)
