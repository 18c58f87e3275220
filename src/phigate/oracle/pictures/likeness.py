"""A quick measure of whether two pictures of one size show the same page, whatever their tones."""

import math
from functools import lru_cache

import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.pictures.picture import Array, Floats

_SAMPLES = 8192
_LEAST_EDGES = 12


def sample_edges(pixels: Pixels) -> Floats:
    """The steps to the right and downward at a fixed scatter of places, compressed so that faint ones count."""
    height, width, channels = pixels.shape
    if height < 2 or width < 2:
        return np.zeros((2, 1), np.float32)
    taken = pixels.reshape(-1, channels).take(_places(width, height), axis=0)
    values = taken[..., 0].astype(np.float32)
    if channels >= 3:
        values += taken[..., 1]
        values += taken[..., 2]
    steps = values[1:] - values[0]
    compressed: Floats = np.copysign(np.sqrt(np.abs(steps)), steps)
    return compressed


def likeness(export: Floats, source: Floats) -> float:
    """From 0 to 1: how well the source explains the export's edges. What was filled in does not count."""
    shared = source * (export != 0)
    if np.count_nonzero(shared) < _LEAST_EDGES:
        return 0.0
    # Each direction apart: a page slid along its own ruled lines keeps all the edges that cross them.
    scores = [
        abs(float(ours @ theirs)) / math.sqrt(float(ours @ ours) * float(theirs @ theirs) or 1)
        for ours, theirs in zip(export, shared, strict=True)
        if np.count_nonzero(ours) >= _LEAST_EDGES / 2
    ]
    return min(scores, default=0.0)


@lru_cache(maxsize=16)
def _places(width: int, height: int) -> Array:
    count = min(_SAMPLES, max(width * height // 48, 1024))
    draw = np.random.default_rng(0)
    places = np.sort(draw.integers(0, height - 1, count) * width + draw.integers(0, width - 1, count))
    return np.stack([places, places + 1, places + width])
