"""What an export shows in the place of one line of ink."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.in_place.evidence import Evidence
from phigate.oracle.in_place.replay import Original
from phigate.oracle.in_place.strokes import Strokes, unit
from phigate.oracle.picture import Array, Floats, blur, correlation, distinct_channels, with_low_bits
from phigate.oracle.textures import is_bars, is_periodic, is_ramp, is_white_noise

_AS_MANY_STROKES = 0.65, 1.7  # `made_up_text`
_CRISP = (
    0.35  # the steepest step, as a share of the range: `redacted_stamp_then_resized` has more, and `light_blur` less
)


@dataclass(frozen=True, eq=False)
class Trace:
    strokes: Strokes
    original: Original
    pixels: Pixels
    # The size of one 8-bit level in the export.
    level: float
    # Whether the pixels were taken as they are, so that their low bits mean something.
    exact: bool

    @cached_property
    def views(self) -> list[Array]:
        """The channels that are not flat, a gradient or a pattern. The rest of this class needs at least one."""
        return [view for view in distinct_channels(self.pixels) if not (is_periodic(view) or is_ramp(view))]

    @cached_property
    def widest(self) -> Floats:
        """The view whose values spread furthest, at full size."""
        return max(self.views, key=lambda view: float(view.std())).astype(np.float32)

    @cached_property
    def values(self) -> Floats:
        """The views, and then their low bits, at the working size."""
        return self.strokes.shrink(np.stack(with_low_bits(self.views) if self.exact else self.views))

    @cached_property
    def steps(self) -> Floats:
        return self.strokes.steps(self.values)

    @cached_property
    def sharp(self) -> Floats:
        return unit(self.strokes.sharp(self.steps))

    @cached_property
    def soft(self) -> Floats:
        return unit(self.strokes.soft(self.steps[: len(self.views)]))

    @cached_property
    def template(self) -> Floats:
        """The ink, in the same features as `sharp`."""
        ink: Floats = unit(self.strokes.sharp(self.strokes.steps(self.strokes.ink[None])))[0]
        return ink

    @cached_property
    def plain(self) -> Evidence:
        """The best of the views against the ink as it was drawn."""
        return Evidence.best(self.strokes, self.sharp, self.template[None])

    @cached_property
    def boldest(self) -> Floats:
        """The view that varies most along the line, at the working size."""
        boldest: Floats = self.values[int(np.abs(self.steps[: len(self.views)]).sum((1, 2)).argmax())]
        return boldest

    @cached_property
    def contrast(self) -> float:
        """How much the line varies along its length, as a share of how much it did in the source."""
        before = float(self.original.as_drawn.std(1).mean()) / self.original.source.level
        return float(self.boldest.std(1).mean()) / self.level / (before or 1)

    def shade_change(self, view: Array) -> float:
        """How far a view's mean is from the source's, in the source's standard deviations."""
        before = self.original.as_drawn / np.float32(self.original.source.level)
        return float(abs(view.mean() / self.level - before.mean()) / (before.std() + 1e-9))

    @cached_property
    def is_grain(self) -> bool:
        """Whether there is only white noise, or faint ripples such as JPEG's. No filter makes those from ink."""
        view = self.boldest - self.boldest.mean(1, keepdims=True)
        smoothness = blur(view, 1.5).var() / (view.var() + 1e-12)
        is_faint = self.contrast < 0.15 and np.ptp(view) / self.level < 0.3 * np.ptp(self.original.levels)
        if is_faint and smoothness < (0.6 if self.shade_change(self.boldest) > 0.35 else 0.25):
            return True
        return all(is_white_noise(one) for one in self.views)

    @cached_property
    def is_writing(self) -> bool:
        """Whether strokes on a plain ground fill much of the line, as those of a made-up name do."""
        return _AS_MANY_STROKES[0] < self._strokes_drawn < _AS_MANY_STROKES[1]

    @cached_property
    def is_bars(self) -> bool:
        """Whether it is boxes of the line's full height, which show only where glyphs lie apart."""
        return all(map(is_bars, self.views))

    @property
    def is_stamped(self) -> bool:
        """Whether it has crisp strokes on a plain ground, however few. No wide blur leaves those."""
        return bool(self._strokes_drawn and np.abs(np.diff(self.widest)).max() > _CRISP * np.ptp(self.widest))

    @cached_property
    def _strokes_drawn(self) -> float:
        """How many strokes it has for each of the ink's, or 0 if they don't lie on a plain ground."""
        view, reach = self.widest, float(np.ptp(self.widest))
        plain = max(
            np.mean(np.abs(view - ground) < 0.1 * reach) for ground in (view.min(), np.median(view), view.max())
        )
        if plain < 0.3 or correlation(view[1:], view[:-1]) < 0.25:
            return 0
        # Noise that was clipped at black or white leaves a plain ground too, but no gaps, and it is rough every way.
        steps, gaps = np.diff(view), np.mean(np.ptp(view, axis=0) < 0.25 * reach)
        if gaps < 0.03 and np.abs(np.diff(steps, axis=0)).mean() > 1.15 * np.abs(steps).mean():
            return 0
        ink = self.strokes.line.ink
        return float(np.abs(steps).sum() / reach / (np.abs(np.diff(ink)).sum() + 1e-6))
