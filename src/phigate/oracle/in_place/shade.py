"""A line's broad shades, set against those of its ink and of its ground.

Every blur and mosaic keeps the ink's mean shade, however little else it leaves. Inpainting gives the ground's.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phigate.oracle.in_place.surroundings import Surroundings
from phigate.oracle.picture import Array, Mask, blur

# Shades run from the ground (0) to the source (1). `widest_blur` spreads ink into its margin; `inpainted` stays under.
_KEPT_SHADE = 0.25, 1.3
# In those units, how far it may be from a blur (`mosaic_full_height`) and from the ground (`inpainted_telea`).
_BLUR_MISFIT, _GROUND_MISFIT = 0.55, 0.12
# On tissue both may fit, and then the ground must fit better by this factor.
_CLOSER = 0.9
# What JPEG leaves on a flat fill, in 8-bit levels: broadly, and so many times that in fine (`mean_colour_then_jpeg`).
_RIPPLE, _ROUGH = 2.0, 5
# The share of overpaint that spreads past its rim (`made_up_on_inpainting`, `redacted_stamp_then_resized`).
_SMEAR, _LOSSY_SMEAR = 0.015, 0.08
# Of the ink's contrast: `graded_fill` spans more, and a `widest_blur` that is nearly a gradient spans less.
_LEAST_SLOPE = 0.1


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
        """The source under a blur that keeps its words, and under one that keeps only its mean."""
        inside = self.around.before[self.around.inside]
        return [
            self._broad(blur(self.around.before, self._sigma / 2)),
            self._broad(self.around.before),
            np.full_like(self._seen, inside.mean()),
        ]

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
            < _KEPT_SHADE[1] * max(1, float((self._blurs[1] - self._ground).mean()) / (self._ink or 1e-6))
        )

    @cached_property
    def _slack(self) -> float:
        comparison = self.around.comparison
        if not comparison.is_lossy:
            return 0.5 + _SMEAR * self.peak
        return _RIPPLE * comparison.export.level + (_SMEAR if self.is_kept else _LOSSY_SMEAR) * self.peak

    @property
    def ground_share(self) -> float:
        """How much of it has just the ground's tone, as a mosaic made by sampling has."""
        offsets = (self.around.after - self.around.ground)[self.around.inside][self.bare]
        return float(np.mean(np.abs(offsets) < 0.04 * self.around.contrast))

    def is_blur(self) -> bool:
        seen = self.around.after[self.around.inside][self.bare]
        scaled = self._ground + self.share * self._ink
        return self.is_kept and min(_rms(seen - one) for one in (*self._blurs, scaled)) < _BLUR_MISFIT * min(
            abs(self._ink), self.around.contrast / 3
        )

    def is_plain(self) -> bool:
        """Whether it is flat or an even gradient, but for ripples."""
        rows, columns = np.indices(self.around.after.shape, np.float32)
        terms = [np.ones_like(rows), rows, columns]
        plane = np.linalg.lstsq(np.stack([self._broad(term) for term in terms], 1), self._seen)[0]
        fitted = np.tensordot(plane, terms, 1)
        rest = self.around.after - fitted
        if _rms(self._broad(rest)) > self._slack or self._roughness(rest) > _ROUGH * self._slack:
            return False
        if not self.is_kept:
            return True
        # A wide blur is nearly plain too.
        if self.around.comparison.is_lossy:
            return not 0 < self.peak < self.around.contrast / 4
        return (
            not self.peak
            and not 0 < np.ptp(self.around.after[self.around.inside][self.bare]) < _LEAST_SLOPE * self.around.contrast
        )

    def is_ground(self) -> bool:
        """Whether it is what the ground would be with no ink, or what inpainting makes of that."""
        misfit_to_blur = min(_rms(self._seen - one) for one in self._blurs)
        misfit_to_dimmed = min(
            _rms(self._seen - one * self._seen.mean() / (one.mean() or 1)) for one in self._blurs[:2]
        )
        for ground in self._grounds():
            broad = self._broad(ground)
            misfit, texture = _rms(self._seen - broad), float(broad.std()) + _rms(broad - self._ground) / 2
            close = misfit <= min(_GROUND_MISFIT * abs(self._ink) + self._slack + texture, _CLOSER * misfit_to_blur)
            if (
                close
                and misfit <= max(self._slack, 2 * misfit_to_dimmed)
                and self._roughness(self.around.after) <= 2 * self._roughness(ground) + _ROUGH * self._slack
            ):
                return True
        return False

    def _grounds(self) -> Iterator[Array]:
        yield self.around.ground
        yield from self.around.inpaintings()


def _rms(values: Array) -> float:
    return float(np.sqrt(np.mean(np.square(values))))
