"""A line's broad shades, set against what they would be with its ink and without.

Every blur and mosaic keeps the ink's mean shade, however little else it leaves. Inpainting gives the ground's.
"""

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from phigate.oracle.in_place.evidence import breadth
from phigate.oracle.in_place.surroundings import Surroundings
from phigate.oracle.picture import Array, Floats, Mask, blur, widened
from phigate.oracle.textures import coherence

# Shades run from the ground (0) to the source (1). `widest_blur` spreads ink into its margin; `inpainted` stays under.
_KEPT_SHADE = 0.25, 1.3
# In those units, how far it may be from a blur (`mosaic_full_height`) and from the ground (`inpainted_telea`).
_BLUR_MISFIT, _GROUND_MISFIT = 0.55, 0.08
# On tissue, `inpainted` is further than that from its replay. It is within the first share of its distance from any
# blur, or within the second even of one under a translucent box (`blur_then_dimmed`) that lets this much through.
_MUCH_CLOSER, _CLOSER, _LEAST_GAIN = 0.35, 0.7, 0.3
# What JPEG leaves on a flat fill, in 8-bit levels: broadly, and so many times that in fine (`mean_colour_then_jpeg`).
_RIPPLE, _ROUGH = 2.0, 5
# `inpainted` may drag in this share of the ink's shade from close-set text, but is that far from any blur, and smooth.
_MOST_DRAGGED, _UNLIKE_BLUR, _SMOOTH = 0.55, 0.2, 0.03
_FAR_FROM_BLUR = 0.3  # `random_cells`
_ROUNDING = 0.35  # the deviation that whole numbers give `graded_fill`
# Of the ink's contrast: `graded_fill` spans more, and a `widest_blur` that is nearly a gradient spans less.
_LEAST_SLOPE = 0.1
# `sampled_mosaic` may hit more ink than its share. A cell has a tone if it is within this share of the contrast of it.
_SAMPLED_SHADE, _TONE = 2.0, 0.03
_GROUND_SHARE = 0.22  # of `sampled_mosaic_then_jpeg`; `random_cells` has less
_LEAST_Z, _SAMPLED_Z = 4.5, 5  # deviations above chance (`noise_fill`, `random_cells`)
_FULL_CONTRAST = 225  # 8-bit levels
_LEAST_R = 0.25  # the rims of `made_up_on_inpainting` follow the ink less than this
_FEWEST_GLYPHS = 2.2  # the ringing at one end of `mean_colour_then_jpeg` agrees with fewer
_FINE_PX = 2
_RIM = 0.4  # how much of a pixel the ink covers
_BUSY = 12  # 8-bit levels: what resizing leaves of the finest `hatched_fill`
_SPECKS, _SKEW = 0.25, 0.3  # `scattered` varies by this share of the contrast, and is this lopsided


@dataclass(frozen=True, eq=False)
class Shade:
    """The export's means over the line's `bare` pixels, in two rows of cells that are as wide as the line is high."""

    around: Surroundings
    bare: Mask
    # How far overpaint that was taken off, and noise that is to be overlooked, may have moved the means.
    smear: float = 0
    grain: float = 0

    def without_noise(self) -> Self:
        cells = np.count_nonzero(self._counts)
        # Compressed or resampled noise is alike in neighbouring pixels, so less of it cancels.
        alike = 1 if self.around.is_exact else 1 + 2 * max(coherence(self.around.after, self.bare), 0)
        usual = alike * self._roughness(self.around.after) * math.sqrt(cells / len(self._cells))
        return replace(self, grain=usual * (1 + _LEAST_Z / math.sqrt(2 * cells)))

    def without_rim(self) -> Self:
        """Without its outermost pixels, if they are the smaller part."""
        inner = ~widened(np.pad(~self.bare, 1, constant_values=True))[1:-1, 1:-1]
        return replace(self, bare=inner) if 2 * inner.sum() > self.bare.sum() else self

    def _without_ends(self) -> Self:
        """Without about a glyph at each end, if that is a small part of it."""
        height, width = self.bare.shape
        end = min(height * 2 // 3, width // 8)
        middle = self.bare & (np.abs(np.arange(width) - width / 2) <= width / 2 - end)
        return replace(self, bare=middle) if 2 * middle.sum() > self.bare.sum() else self

    @cached_property
    def share(self) -> float:
        """The export's mean, on a scale from the ground (0) to the source (1)."""
        return self._share_of(self._seen)

    @cached_property
    def is_kept(self) -> bool:
        most = max(self._share_of(self._means(self.around.before)), 1)
        return _KEPT_SHADE[0] < self.share < _KEPT_SHADE[1] * most

    @property
    def is_covered(self) -> bool:
        """Whether its shade is one that neither the ground nor any filter of the source has."""
        return not -_KEPT_SHADE[0] < self.share < _SAMPLED_SHADE

    def is_plain(self) -> bool:
        """Whether it is the same all along, or an even gradient, but for ripples."""
        weights = self.bare.astype(np.float32)
        counts = np.maximum(weights.sum(1, keepdims=True), 1)
        rest, along = (
            (one - (one * weights).sum(1, keepdims=True) / counts) * weights
            for one in (self.around.after, np.arange(weights.shape[1], dtype=np.float32))
        )
        slope = float(np.vdot(rest, along) / (np.vdot(along, along) or 1))
        if is_graded := abs(slope) * weights.shape[1] > _LEAST_SLOPE * self.around.contrast:
            rest -= slope * along
        fine, broad = float(rest[self.bare].std()), self._rms(self._means(rest))
        if self.around.comparison.is_lossy or self.grain:
            is_smooth = bool(self.grain) or fine <= _ROUGH * self._slack
            return is_smooth and broad <= self._slack / (2 if self.is_kept else 1) + self.grain
        step = min(self.around.level, 1)
        rounding = _ROUNDING * step * (1 if self.around.is_exact else 2)  # straightening a line rounds it again
        return fine < rounding and broad < rounding / 2 if is_graded else fine < step / 1000

    def is_like(self, grounds: Iterable[Floats]) -> bool:
        """Whether it is one of these pictures, which were made without the ink, and not a blur that lies near one."""
        near = self._near + self.grain
        roughness = 0 if self.grain else self._roughness(self.around.after)
        for ground in grounds:
            means = self._means(ground)
            misfit, texture = self._rms(self._seen - means), self._spread(means) + self._rms(means - self._ground) / 2
            if misfit > near + texture or roughness > 2 * self._roughness(ground) + _ROUGH * self._slack:
                continue
            if misfit <= max(_MUCH_CLOSER * self._misfit_to_blur, self.smear / 2) or (
                misfit <= (_CLOSER if self.is_kept else 1) * self._misfit_to_blur
                and (misfit <= near or self._spread(self._seen - means) <= _CLOSER * self._misfit_to_veiled_blur())
            ):
                return True
        return False

    def is_ground(self) -> bool:
        """Inpainting drags the neighbouring words into a line's ends, so those may differ."""
        ground = [self.around.ground]
        return self.is_like(ground) or (not self.is_kept and self._without_ends().is_like(ground))

    def is_inpainted(self) -> bool:
        """Whether it carries on from what lies round it, or is like a replay of inpainting."""
        area = self.around.replays
        reach = area.reach_of_inpainting(float(self.around.ground.mean()))
        return (self._is_unlike_blur() and self.carries_on()) or (
            abs(self.share * self.around.ink_shade) < reach and self.is_like(area.inpaintings())
        )

    def _is_unlike_blur(self) -> bool:
        return abs(self.share) <= _MOST_DRAGGED and self._misfit_to_blur >= _UNLIKE_BLUR * abs(self.around.ink_shade)

    def carries_on(self) -> bool:
        """Whether it is smooth, has no step at its edge, and stays within the tones round the area."""
        around = self.around
        if not around.replays.has_rim:
            return False
        beyond = np.abs(around.after - np.clip(around.after, *around.replays.bounds))
        fine = np.abs(around.after - blur(around.after, 1))[self.bare].mean()
        return bool(
            max(2 * self._rms(self._means(beyond)), abs(around.replays.step_at_edge)) <= self._near
            and (self.smear or fine <= _SMOOTH * around.contrast + self._slack)
            and not self.follows_ink()
        )

    def is_blur(self) -> bool:
        if not self.is_kept:
            return False
        around = self.around
        misfit = min(self._misfit_to_blur, self._spread(self._seen - self._ground))
        limit = _BLUR_MISFIT * min(abs(around.ink_shade), around.contrast / 3)
        return math.hypot(misfit, self._roughness(around.after)) < limit

    def is_far_from_blur(self) -> bool:
        return self._misfit_to_blur > _FAR_FROM_BLUR * abs(self.around.ink_shade)

    def is_busy(self) -> bool:
        return self._roughness(self.around.after) > _BUSY * self.around.level

    def shows_ground(self) -> bool:
        """Whether much of it has the ground's tone, and some of it is well on the way to the ink's."""
        return bool(np.mean(np.abs(self._tones) < 2 * _TONE) > _GROUND_SHARE and self._tones.max() > _SPECKS)

    def is_sampled(self) -> bool:
        """Whether too many of its cells have just the ground's tone or the ink's for them to have been drawn by lot."""
        around, box, tones = self.around, self.around.exported, self._tones
        if np.ptp(around.after[self.bare]) < 4 * _TONE * around.contrast:
            return False
        shares, chances = np.mean([np.abs(tones) < _TONE, np.abs(tones - 1) < 2 * _TONE], 1), np.array([2, 4]) * _TONE
        # The outer cells are cut short, and count for less.
        cells = 0.75 * math.prod(np.count_nonzero(np.diff(box, axis=axis).any(1 - axis)) + 1 for axis in (0, 1))
        seen, expected = (np.r_[one, max(1 - one.sum(), 0)] for one in (shares, chances))
        surprise = 2 * cells * float(seen @ np.log(seen / expected + 1e-9))  # the G-test
        if np.abs(tones - 0.5).max() < 0.5 + 3 * _TONE:  # and chance would put some beyond both
            surprise += 2 * cells * math.log(max(255 * around.level / (1.2 * around.contrast or 1), 1))
        return not self.is_covered and bool(shares.sum() > 1.5 * chances.sum()) and surprise > _SAMPLED_Z**2

    def is_scattered(self) -> bool:
        """Whether it is the ground with specks as strong as the ink, and about as many as the ink has pixels."""
        around, tones = self.around, self._tones
        is_lopsided = tones.mean() - np.median(tones) > _SKEW * tones.std()
        # Bold type has as much ink as ground. Noise has just their two tones only if they are black and white.
        has_their_tones = np.mean(np.abs(np.abs(tones - 0.5) - 0.5) < 2 * _TONE) > 0.5 > np.ptp(tones) - 1
        is_two_toned = has_their_tones and around.contrast < _FULL_CONTRAST * around.level
        return bool(self.is_kept and tones.std() > _SPECKS and (is_lopsided or is_two_toned))

    def follows_ink(self) -> bool:
        return self._follows(self.around.before - self.around.ground)

    def follows_rims(self) -> bool:
        """Whether it has the outlines that `erased_by_threshold_then_resized` leaves."""
        ink = self.around.line.ink
        return self._follows(blur(ink * (ink < _RIM), 0.6))

    def _follows(self, ink: Array) -> bool:
        """Whether its fine detail goes with the ink far better than with the ink slid along the line, or mirrored."""
        around, weights = self.around, self.bare.astype(np.float32)
        fine = (around.after - blur(around.after * weights, _FINE_PX) / (blur(weights, _FINE_PX) + 1e-6)) * weights
        limit = 1.5 * float(np.abs(fine[self.bare]).mean())  # so that the rims of overpaint don't outweigh faint ink
        if limit < around.level / 20:  # only the rounding of floats
            return False
        fine, ink = np.clip(fine, -limit, limit), ink - blur(ink, _FINE_PX)
        ink -= ink.mean(1, keepdims=True)
        agreed = abs(float(np.vdot(fine, ink)))
        if agreed**2 <= _LEAST_R**2 * np.vdot(fine, fine) * np.vdot(ink**2, weights):
            return False
        by_glyph = np.add.reduceat((fine * ink).sum(0), np.arange(0, ink.shape[1], len(ink) // 2 + 1))
        if breadth(by_glyph * np.sign(by_glyph.sum())) < _FEWEST_GLYPHS:
            return False
        ours, theirs = np.fft.rfft(np.stack([fine, ink]))
        slid, mirrored = (np.fft.irfft((ours * one).sum(0), fine.shape[1]) for one in (theirs.conj(), theirs))
        return bool(agreed > _LEAST_Z * np.r_[slid[_FINE_PX + 1 : -_FINE_PX], mirrored].std())

    @cached_property
    def _tones(self) -> Array:
        """Each bare pixel, on a scale from the ground (0) to the ink (1)."""
        around = self.around
        return np.asarray(
            (around.after - around.ground)[self.bare] / math.copysign(around.contrast or 1, around.ink_shade)
        )

    @cached_property
    def _cells(self) -> Array:
        """The cell of each bare pixel."""
        height, width = self.bare.shape
        rows, columns = np.nonzero(self.bare)
        return np.asarray(columns * max(round(width / max(height, 8)), 2) // width * 2 + rows * 2 // height)

    @cached_property
    def _counts(self) -> Array:
        return np.bincount(self._cells)

    def _means(self, picture: Array) -> Array:
        return np.asarray(np.bincount(self._cells, picture[self.bare]) / np.maximum(self._counts, 1))

    def _mean(self, means: Array) -> float:
        return float(means @ self._counts) / len(self._cells)

    def _rms(self, means: Array) -> float:
        return math.sqrt(self._mean(means**2))

    def _spread(self, means: Array) -> float:
        return self._rms(means - self._mean(means))

    def _roughness(self, picture: Array) -> float:
        return float((picture[self.bare] - self._means(picture)[self._cells]).std())

    def _share_of(self, means: Array) -> float:
        return self._mean(means - self._ground) / (self.around.ink_shade or 1e-6)

    @cached_property
    def _seen(self) -> Array:
        return self._means(self.around.after)

    @cached_property
    def _ground(self) -> Array:
        return self._means(self.around.ground)

    @cached_property
    def _slack(self) -> float:
        around = self.around
        return self.smear + (_RIPPLE * around.level if around.comparison.is_lossy else min(around.level, 1) / 2)

    @property
    def _near(self) -> float:
        return _GROUND_MISFIT * abs(self.around.ink_shade) + self._slack

    @cached_property
    def _blurs(self) -> list[Array]:
        return [self._means(one) for one in self.around.replays.blurs]

    @cached_property
    def _misfit_to_blur(self) -> float:
        return min(self._rms(self._seen - one) for one in self._blurs)

    def _misfit_to_veiled_blur(self) -> float:
        centred = [one - self._mean(one) for one in self._blurs]
        gains = np.clip([self._mean(self._seen * one) / (self._mean(one**2) or 1) for one in centred], _LEAST_GAIN, 1)
        return min(self._spread(self._seen - gain * one) for gain, one in zip(gains, centred, strict=True))
