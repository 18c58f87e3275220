"""A quick measure of whether two pictures of one size show the same page, whatever their tones."""

import math
from collections.abc import Iterable, Sequence
from functools import lru_cache

import numpy as np

from phigate.formats.contents import Pixels, Unreadable
from phigate.model.geometry import Box
from phigate.oracle.picture import Array, Floats, Mask, Picture

_SAMPLES = 8192
_LEAST_EDGES = 12
_BY_SIGN_BELOW = 0.7
_SHORTLIST, _SHORTLIST_SAMPLES = 6, 512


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


def sampled_in(boxes: Iterable[Box], size: tuple[int, int]) -> Mask:
    """Which of the places that `sample_edges` takes from a picture of this size lie in any of the boxes."""
    if min(size) < 2:
        return np.zeros(1, bool)
    places = _places(*size)[0]
    inside = np.zeros(len(places), bool)
    for left, top, right, bottom in boxes:
        rows = slice(*np.searchsorted(places, [top * size[0], bottom * size[0]]))
        columns = places[rows] % size[0]
        inside[rows] |= (columns >= left) & (columns < right)
    return inside


def likeness(export: Floats, source: Floats) -> float:
    """From 0 to 1: how well the source explains the export's edges. What was filled in does not count."""
    shared = source * (export != 0)
    if np.count_nonzero(shared) < _LEAST_EDGES:
        return 0.0
    # Each direction apart: a page slid along its own ruled lines keeps all the edges that cross them.
    scores = [
        _agreement(ours, theirs)
        for ours, theirs in zip(export, shared, strict=True)
        if np.count_nonzero(ours) >= _LEAST_EDGES / 2
    ]
    return min(scores, default=0.0)


def _agreement(ours: Floats, theirs: Floats) -> float:
    r = abs(float(ours @ theirs)) / math.sqrt(float(ours @ ours) * float(theirs @ theirs) or 1)
    if r > _BY_SIGN_BELOW:
        return r
    # Bold hatching on a soft picture outweighs its edges, so count only their directions, less what chance gives.
    votes = np.sign(ours * theirs)
    count = int(np.count_nonzero(votes)) or 1
    return max(r, _BY_SIGN_BELOW * (abs(float(votes.sum())) - 4 * math.sqrt(count)) / count)


class EdgeIndex:
    """The sampled edges of a case's source planes, each decoded for that at most once."""

    def __init__(self, sources: Sequence[Picture]) -> None:
        self._sources = sources
        self._edges: dict[Picture, Array | None] = {}
        self._tables: dict[tuple[int, int], tuple[list[Picture], Floats, Floats]] = {}

    def likeness(self, edges: Floats, source: Picture) -> float:
        known = self._of(source)
        return 0.0 if known is None else likeness(edges, known.astype(np.float32))

    def shortlist(self, edges: Floats, size: tuple[int, int]) -> list[Picture]:
        """The sources of that size that are most like an export, judged on a few of the samples."""
        if size not in self._tables:
            rows = {s: _thinned(known) for s in self._sources if s.size == size and (known := self._of(s)) is not None}
            table = np.array(list(rows.values()), np.float32).reshape(len(rows), _thinned(edges).size)
            self._tables[size] = list(rows), table, table**2
        sources, table, squares = self._tables[size]
        few = _thinned(edges)
        scores = np.abs(table @ few) / np.sqrt(squares @ (few != 0).astype(np.float32) + 1e-9)
        return [sources[index] for index in np.argsort(-scores, kind="stable")[:_SHORTLIST]]

    def _of(self, source: Picture) -> Array | None:
        if source not in self._edges:
            try:
                edges = sample_edges(source.pixels)
            except Unreadable:
                self._edges[source] = None
            else:  # a byte for each sample, so that a long clip's fit in memory
                self._edges[source] = np.rint(edges * (127 / (float(np.abs(edges).max()) or 1))).astype(np.int8)
        return self._edges[source]


def _thinned(edges: Array) -> Array:
    return edges[:, :: max(edges.shape[1] // _SHORTLIST_SAMPLES, 1)].ravel()


@lru_cache(maxsize=16)
def _places(width: int, height: int) -> Array:
    count = min(_SAMPLES, max(width * height // 48, 1024))
    draw = np.random.default_rng(0)
    places = np.sort(draw.integers(0, height - 1, count) * width + draw.integers(0, width - 1, count))
    return np.stack([places, places + 1, places + width])
