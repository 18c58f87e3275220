"""How far a correlation between an export and a template stands above chance, and whether it is that of a leak."""

import math
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from phigate.oracle.in_place.strokes import Strokes, window_sums
from phigate.oracle.picture import Array, Floats

_BEST_R = 0.999
_AGREEING_R = 0.76  # two different digits of one font seldom reach this


def fisher(r: float) -> float:
    return math.atanh(min(abs(r), _BEST_R))


def freedom(first: Array, second: Array) -> float:
    """How many independent samples a correlation of two pictures of length 1 is worth, by Bartlett's formula."""
    ours, theirs = np.abs(np.fft.fft2(np.stack([first, second]))) ** 2
    return first.size / max(float(np.vdot(ours, theirs)) / first.size, 1)


@dataclass(frozen=True, eq=False)
class Evidence:
    """Two feature pictures of length 1."""

    strokes: Strokes
    seen: Floats
    template: Floats

    @classmethod
    def best(cls, strokes: Strokes, views: Floats, templates: Floats) -> Self:
        """The pair, from two stacks, that correlates most strongly."""
        scores = np.abs(views.reshape(len(views), -1) @ templates.reshape(len(templates), -1).T)
        view, index = divmod(int(scores.argmax()), len(templates))
        return cls(strokes, views[view], templates[index])

    @cached_property
    def r(self) -> float:
        return float(np.vdot(self.seen, self.template))

    @cached_property
    def z(self) -> float:
        """The correlation in standard deviations of what two unrelated pictures with these spectra would give."""
        # Bartlett's formula takes energy to be spread evenly, so allow for both having theirs in the same places.
        count = freedom(self.seen, self.template)
        for axis in (0, 1):
            ours, theirs = (self.seen**2).sum(axis), (self.template**2).sum(axis)
            if axis == 0:
                windows = self.strokes.windows(1.5)
                ours, theirs = window_sums(ours, windows), window_sums(theirs, windows)
            count /= max(float(ours @ theirs * len(ours) / (ours.sum() * theirs.sum() + 1e-20)), 1)
        return fisher(self.r) * math.sqrt(max(count - 3, 0))

    @cached_property
    def _products(self) -> Array:
        return self.seen * self.template * math.copysign(1, self.r)

    @property
    def row_share(self) -> float:
        """The share of the line's height that the agreement comes from. Stray accents and descenders give little."""
        return breadth(self._products.sum(1)) / breadth((self.template**2).sum(1))

    @cached_property
    def _cells(self) -> tuple[Array, Array, Array]:
        """For each glyph: the agreement, the export's energy and the template's."""
        cell = self.strokes.glyph_count.astype(int)
        agreed, seen, template = (
            np.bincount(cell, values.sum(0)) for values in (self._products, self.seen**2, self.template**2)
        )
        return agreed, seen, template

    @property
    def glyphs(self) -> float:
        """How many glyphs the agreement comes from."""
        return breadth(self._cells[0])

    @property
    def glyph_share(self) -> float:
        return self.glyphs / breadth(self._cells[2])

    @property
    def busy_share(self) -> float:
        """The share of the glyphs at which the export has any detail."""
        seen = self._cells[1]
        return float(np.mean(seen > 0.004 * seen.max()))

    @property
    def missing_share(self) -> float:
        """The share of the template's energy that lies in glyphs where the export has next to none."""
        _, seen, template = self._cells
        return float(template[seen < 0.1 * template].sum())

    def foreign_share(self, least_r: float = _AGREEING_R) -> float:
        """The share of the export's energy that lies in glyphs which agree with the template less than this."""
        agreed, seen, template = self._cells
        return float(seen[agreed < least_r * np.sqrt(seen * template)].sum())


def breadth(parts: Array) -> float:
    """The number of equal parts that would be as concentrated as these."""
    return float(max(parts.sum(), 0) ** 2 / (parts @ parts + 1e-20)) + 1e-9
