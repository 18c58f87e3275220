"""The pixels of a line by what the source had there, and whether an export's tones still tell them apart."""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.in_place.marks import INKED, Line
from phigate.oracle.in_place.mosaic import find_cells
from phigate.oracle.picture import Array, Mask, is_flat, runs, widened

_CORE, _BLANK = 0.5, 0.08  # how much of a pixel the ink covers
_TONES = 12
# A tone follows the strokes if it fills this share of one zone (`overtyped`; descenders under a short box fill less),
_LEAST_SHARE = 0.2
# is this much rarer in the other (`made_up_text` shares some stems with the ink),
_PURITY = 0.1
# stands this far above chance (`random_cells`), and is spread over this share of the glyphs (`word_boxes`).
_LEAST_Z, _LEAST_SPREAD = 6.0, 0.45
_MOST_BY_PLACE = 0.6  # of the difference: `overtyped` has 0.2, and `redacted_stamp_then_resized` up to 0.9


@dataclass(frozen=True, eq=False)
class Zones:
    line: Line

    @cached_property
    def word_columns(self) -> list[tuple[int, int]]:
        return runs((self.line.ink > INKED).any(0), int(self.line.word_gap))

    @cached_property
    def words(self) -> Mask:
        """In each row of each word, from its first ink to its last. Any box or polygon on the word covers this."""
        inked, words = self.line.ink > INKED, np.zeros(self.line.ink.shape, bool)
        for left, right in self.word_columns:
            word = inked[:, left:right]
            words[:, left:right] = (
                np.logical_or.accumulate(word, 1) & np.logical_or.accumulate(word[:, ::-1], 1)[:, ::-1]
            )
        return words

    @cached_property
    def cores(self) -> Mask:
        return self.line.ink > _CORE

    @cached_property
    def gaps(self) -> Mask:
        """Between the strokes of a word."""
        return self.words & (self.line.ink < _BLANK)

    @cached_property
    def rims(self) -> Mask:
        return self.words & ~self.cores & (self.line.ink > 2 * _BLANK)

    @cached_property
    def edges(self) -> Mask:
        return self.words & widened(self.cores) & widened(~self.cores)

    def are_covered(self, pixels: Pixels) -> bool:
        """Whether each word is one colour all over."""
        return all(
            is_flat(pixels[:, left:right][self.words[:, left:right]][None]) for left, right in self.word_columns
        ) and bool(self.gaps.any())

    def are_told_apart(self, view: Array) -> bool:
        """Whether some range of tones is found on the strokes and not between them, or the other way about.

        Overpaint falls on both alike, so it can't hide this, whatever its colour.
        """
        values = view[self.words]
        even = np.linspace(values.min(), values.max(), _TONES + 1)[1:-1]
        common = np.sort(values)[len(values) * np.arange(1, _TONES) // _TONES]
        edges = np.unique(np.r_[even, common, np.nextafter(common.astype(np.float64), np.inf)])
        tones = np.searchsorted(edges, view, "right")
        between = _shares_of_ranges(tones[self.gaps], len(edges) + 1)
        # Pixels of one stroke are not independent samples, and nor are those of one cell (`random_cells`).
        sample_px = max(len(view) / 6, 2)
        zones = [zone for zone in (self.cores, self.rims) if zone.any()]
        if not any(self._differ(tones, zone, between, sample_px) for zone in zones):
            return False
        if not (cells := find_cells(view)):
            return True
        cell_px = view.size / math.prod(len(edges) - 1 for edges in cells)
        return any(self._differ(tones, zone, between, max(sample_px, cell_px / 2)) for zone in zones)

    def _differ(self, tones: Array, zone: Mask, between: Array, sample_px: float) -> bool:
        on = _shares_of_ranges(tones[zone], between.shape[1] - 1)
        most, least, pooled = np.maximum(on, between), np.minimum(on, between), (on + between) / 2
        samples = [np.count_nonzero(part) / sample_px + 1e-9 for part in (zone, self.gaps)]
        z = (most - least) / np.sqrt((pooled * (1 - pooled) + 1e-3) * (1 / samples[0] + 1 / samples[1]))
        z[(most < _LEAST_SHARE) | (least > _PURITY * most)] = 0
        if z.max() < _LEAST_Z:
            return False
        best = outside, low, high = np.unravel_index(z.argmax(), z.shape)
        has_tone = ((tones >= low) & (tones < high)) != outside
        # A gradient, JPEG's ripples and a stamp tell places apart, and some places have more strokes.
        stretch = 4 * round(self.line.pitch) | 1, 1
        there, words = (cv2.blur(part.astype(np.float32), stretch) for part in (has_tone & self.words, self.words))
        nearby = there / np.maximum(words, 1e-6)
        if (nearby[zone].mean() - nearby[self.gaps].mean()) / (on[best] - between[best]) > _MOST_BY_PLACE:
            return False
        found = has_tone & (zone if on[best] > between[best] else self.gaps)
        glyphs = np.arange(zone.shape[1]) // max(round(self.line.pitch), 1)
        seen, inked = (np.bincount(glyphs, part.any(0)) > 0 for part in (found, self.cores))
        spread = int(seen.sum())
        if on[best] < between[best]:  # a narrow space between two word boxes counts once, wherever it falls
            spread = min(spread, sum(max(round((end - at) / self.line.pitch), 1) for at, end in runs(found.any(0))))
        return bool(spread >= max(_LEAST_SPREAD * inked.sum(), 3))


def _shares_of_ranges(tones: Array, count: int) -> Array:
    """At [0, low, high], the share of the tones from `low` up to `high`. At [1, low, high], that of the others."""
    below = np.r_[0, np.cumsum(np.bincount(tones, minlength=count))] / max(len(tones), 1)
    inside = np.maximum(below - below[:, None], 0)
    return np.stack([inside, 1 - inside])
