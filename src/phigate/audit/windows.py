"""A slice exported in 8 bits. Clipping makes sharp edges, which the screen stops at and the reader misreads."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from phigate.audit.originals import is_slice
from phigate.formats.contents import Contents, Pixels, Unreadable
from phigate.model.geometry import Box, overlaps, region
from phigate.text_finder.results import Scan, TextLine
from phigate.text_finder.screen import places_like_text

# A JPEG's ripples, in levels of 255.
_MOST_UNEXPLAINED = 40
_SURE, _SHORTEST_IDENTIFIER = 0.6, 4
_STEPS = 257


@dataclass
class Window:
    before: Pixels
    after: Pixels

    def is_blank(self) -> bool:
        """A window of a blank slice is blank."""
        levels, table = self.before[..., 0].view(np.uint16), np.zeros((2**16, self.after.shape[2]), np.uint8)
        table[levels] = self.after
        return np.array_equal(table[levels], self.after) and not self._places

    def without_anatomy(self, scan: Scan) -> Scan:
        """Drop a doubtful reading of what the original has too, where it has nothing like text."""
        return replace(scan, lines=[line for line in scan.lines if not self._is_anatomy(line)])

    def _is_anatomy(self, line: TextLine) -> bool:
        if line.confidence >= _SURE and len(line.text) >= _SHORTEST_IDENTIFIER:
            return False
        if any(overlaps(line.box, place) for place in self._places):
            return False
        expected = np.interp(self.before[region(line.box)], *self._curve)
        return bool(np.abs(self.after[region(line.box)] - expected).max() <= _MOST_UNEXPLAINED)

    @cached_property
    def _places(self) -> list[Box]:
        return list(places_like_text(self.before))

    @cached_property
    def _curve(self) -> tuple[list[float], list[float]]:
        """The level shown for each of some stored values. Medians, so that a mask doesn't bend it."""
        order = np.argsort(self.before, axis=None, kind="stable")
        stored, shown = self.before.ravel()[order], self.after[..., 0].ravel()[order]
        # Steps of equal width and of equal count, since most of a slice is air and most of a window is tissue.
        evenly = np.searchsorted(stored, np.linspace(stored[0], stored[-1], _STEPS))
        starts = np.unique([*evenly, *np.searchsorted(stored, stored[:: max(len(stored) // _STEPS, 1)])])[1:]
        before, after = ([float(np.median(part)) for part in np.split(one, starts)] for one in (stored, shown))
        return before, after


def window_of(export: Contents, sources: Sequence[Contents]) -> Window | None:
    if len(export.planes) == len(sources) == 1 and len(sources[0].planes) == 1 and is_slice(sources[0]):
        with suppress(Unreadable):
            before, after = sources[0].planes[0].pixels(), export.planes[0].pixels()
            if after.dtype == np.uint8 and before.itemsize == 2 and before.shape == (*after.shape[:2], 1):
                return Window(before, after)
    return None
