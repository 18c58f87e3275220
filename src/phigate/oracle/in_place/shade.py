"""A line's broad shades, set against those of its ink and of its ground.

Every blur and mosaic keeps the ink's mean shade, however little else it leaves. Inpainting gives the ground's.
"""

import math
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from phigate.oracle.in_place.surroundings import Surroundings
from phigate.oracle.picture import Array, Mask, blur, correlation

# Shades run from the ground (0) to the source (1). `widest_blur` spreads ink into its margin; `inpainted` stays under.
_KEPT_SHADE = 0.25, 1.3
# In those units, how far it may be from a blur (`mosaic_full_height`) and from the ground (`inpainted_telea`).
_BLUR_MISFIT, _GROUND_MISFIT = 0.55, 0.12
# On tissue both may fit, and then the ground must fit better by this factor.
_CLOSER = 0.9
_ROUGHEST_INPAINTING = 0.25  # of the ink's contrast; anything rougher is not worth replaying it for
# What JPEG leaves on a flat fill, in 8-bit levels: broadly, and so many times that in fine (`mean_colour_then_jpeg`).
_RIPPLE, _ROUGH = 2.0, 5
# The share of overpaint that spreads past its rim (`made_up_on_inpainting`, `redacted_stamp_then_resized`).
_SMEAR, _LOSSY_SMEAR = 0.015, 0.08
# Of the ink's contrast: `graded_fill` spans more, and a `widest_blur` that is nearly a gradient spans less.
_LEAST_SLOPE = 0.1
# `sampled_mosaic` may hit more ink than its share. A cell has a tone if it is within this share of the contrast of it.
_SAMPLED_SHADE, _TONE = 2.0, 0.03
# Deviations above chance (`random_cells`, `noise_fill`). The rims of `made_up_text` follow the ink less than this r.
_LEAST_Z, _LEAST_R_UNDER_PAINT = 4.5, 0.4


@dataclass(frozen=True, eq=False)
class Shade:
    """Measured on the `bare` pixels of the line, beside overpaint that stands out by `peak`."""

    around: Surroundings
    bare: Mask
    peak: float = 0

    @cached_property
    def _sigma(self) -> float:
        return max(len(self.bare) / 4, 2)

    @cached_property
    def _weight(self) -> Array:
        return blur(self.bare.astype(np.float32), self._sigma)[self.bare]

    def _broad(self, picture: Array) -> Array:
        return np.asarray(blur(picture[self.around.inside] * self.bare, self._sigma)[self.bare] / self._weight)

    def _roughness(self, picture: Array) -> float:
        return _rms(picture[self.around.inside][self.bare] - self._broad(picture))

    @cached_property
    def _seen(self) -> Array:
        return self._broad(self.around.after)

    @cached_property
    def _ground(self) -> Array:
        return self._broad(self.around.ground)

    @cached_property
    def _blurs(self) -> list[Array]:
        """The source under blurs that keep its glyphs, its words, only its mean, and its mean with a wide margin."""
        before = self.around.before
        sharp, mean = self._broad(before), before[self.around.inside].mean()
        wide = self._broad(cv2.blur(before, (2 * self.around.margin + 1,) * 2))
        return [sharp, self._broad(blur(before, self._sigma / 2)), np.full_like(sharp, mean), wide]

    @cached_property
    def _ink(self) -> float:
        """How far the ink moves the line's mean from its ground."""
        return float((self.around.before - self.around.ground)[self.around.inside].mean())

    @cached_property
    def share(self) -> float:
        """The export's mean, on a scale from the ground (0) to the source (1)."""
        return float((self._seen - self._ground).mean()) / (self._ink or 1e-6)

    @property
    def is_kept(self) -> bool:
        return (
            _KEPT_SHADE[0]
            < self.share
            < _KEPT_SHADE[1] * max(1, float((self._blurs[0] - self._ground).mean()) / (self._ink or 1e-6))
        )

    @cached_property
    def _slack(self) -> float:
        if not self.around.comparison.is_lossy:
            return min(self.around.level, 1) / 2 + _SMEAR * self.peak
        return _RIPPLE * self.around.level + (_SMEAR if self.is_kept else _LOSSY_SMEAR) * self.peak

    @property
    def is_covered(self) -> bool:
        """Whether its shade is one that neither the ground nor any filter of the source has."""
        return not -_KEPT_SHADE[0] < self.share < _SAMPLED_SHADE

    @property
    def is_even(self) -> bool:
        """Whether its broad shade is the same all along."""
        return bool(self._seen.std() < self._slack / 2)

    def is_sampled(self) -> bool:
        """Whether too many of its cells have just the ground's tone or the ink's for them to have been drawn by lot."""
        around, box = self.around, self.around.exported
        tones = (around.after - around.ground)[around.inside][self.bare] / math.copysign(
            around.contrast or 1, self._ink
        )
        share, chance = float(np.mean((np.abs(tones) < _TONE) | (np.abs(tones - 1) < 2 * _TONE))), 6 * _TONE
        # The outer cells are cut short, and count for less.
        cells = 0.75 * math.prod(np.count_nonzero(np.diff(box, axis=axis).any(1 - axis)) + 1 for axis in (0, 1))
        surprise = (share - chance) ** 2 * cells / (chance * (1 - chance))
        if np.abs(tones - 0.5).max() < 0.5 + 3 * _TONE:  # and chance would put some beyond both
            surprise += 2 * cells * math.log(max(255 * around.level / (1.2 * around.contrast or 1), 1))
        return not self.is_covered and share > 1.5 * chance and surprise > _LEAST_Z**2

    def follows_ink(self) -> bool:
        """Whether its finer detail still goes with the ink's, as it does when pixels were only scattered or faded."""
        around = self.around
        seen, ink = around.after, np.pad(around.line.ink, around.margin)
        fine = [one[around.inside][self.bare] - self._broad(one) for one in (seen, ink, blur(ink, self._sigma / 2))]
        r = max(abs(correlation(fine[0], template)) for template in fine[1:])
        return r > (_LEAST_R_UNDER_PAINT if self.peak else 0) and r * math.sqrt(len(fine[0]) / 2) > _LEAST_Z

    def is_blur(self) -> bool:
        seen = self.around.after[self.around.inside][self.bare]
        scaled = self._ground + self.share * self._ink
        return self.is_kept and min(_rms(seen - one) for one in (*self._blurs, scaled)) < _BLUR_MISFIT * min(
            abs(self._ink), self.around.contrast / 3
        )

    def is_plain(self) -> bool:
        """Whether it is flat or an even gradient, but for ripples."""
        rows, columns = np.indices(self.around.after.shape, np.float32)
        terms: list[Array] = [np.ones(rows.shape, np.float32), np.asarray(rows), np.asarray(columns)]
        plane = np.linalg.lstsq(np.stack([self._broad(term) for term in terms], 1), self._seen)[0]
        fitted = np.tensordot(plane, terms, 1)
        rest = self.around.after - fitted
        if _rms(self._broad(rest)) > self._slack or self._roughness(rest) > _ROUGH * self._slack:
            return False
        if not self.is_kept:
            return True
        # A wide blur is nearly plain too.
        if self.around.comparison.is_lossy and self.is_even:
            return True
        reach = np.ptp(self.around.after[self.around.inside][self.bare])
        is_straight = _rms(self._broad(rest)) < self._slack / 2
        return not self.peak and (
            not reach or (is_straight and np.ptp(self._seen) > _LEAST_SLOPE * self.around.contrast)
        )

    def is_ground(self, *, inpainted: bool = False) -> bool:
        """Whether it is what the ground would be with no ink, or what inpainting makes of that."""
        if inpainted and self._roughness(self.around.after) > _ROUGHEST_INPAINTING * self.around.contrast:
            return False
        misfit_to_blur = min(_rms(self._seen - one) for one in self._blurs)
        misfit_to_dimmed = min(
            _rms(self._seen - one * self._seen.mean() / (one.mean() or 1)) for one in self._blurs[:2]
        )
        for ground in self.around.inpaintings() if inpainted else [self.around.ground]:
            broad = self._broad(ground)
            misfit, texture = _rms(self._seen - broad), float(broad.std()) + _rms(broad - self._ground) / 2
            close = misfit <= min(_GROUND_MISFIT * abs(self._ink) + self._slack + texture, _CLOSER * misfit_to_blur)
            if (
                close
                and misfit <= max(self._slack, _GROUND_MISFIT * abs(self._ink) / 2, 2 * misfit_to_dimmed)
                and self._roughness(self.around.after) <= 2 * self._roughness(ground) + _ROUGH * self._slack
            ):
                return True
        return False


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
