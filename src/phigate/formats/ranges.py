"""Accounting for the bytes of a format whose parts are found by offset."""

from collections.abc import Iterator

import numpy as np
from numpy.typing import ArrayLike


class Ranges:
    """The byte ranges that something points to."""

    def __init__(self, size: int) -> None:
        self._size = size
        self._starts: list[ArrayLike] = [0, size]
        self._lengths: list[ArrayLike] = [0, 0]

    def add(self, start: ArrayLike, length: ArrayLike) -> None:
        """Add one range, or many as two arrays."""
        self._starts.append(start)
        self._lengths.append(length)

    def gaps(self) -> Iterator[tuple[int, int]]:
        """The start and end of each stretch that nothing points to."""
        starts, lengths = (
            np.concatenate([np.atleast_1d(np.asarray(part, np.uint64)) for part in parts]).clip(0, self._size)
            for parts in (self._starts, self._lengths)
        )
        order = np.argsort(starts, kind="stable")
        starts, reach = starts[order], np.maximum.accumulate((starts + lengths)[order])
        for index in np.flatnonzero(starts[1:] > reach[:-1]):
            yield int(reach[index]), int(starts[index + 1])
