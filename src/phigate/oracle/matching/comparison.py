"""An exported plane set against the source plane that it came from."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, region
from phigate.oracle.matching.alignment import Alignment, clip, with_margin
from phigate.oracle.matching.likeness import sample_edges, sampled_in
from phigate.oracle.matching.tones import ToneCurve, sample
from phigate.oracle.picture import Array, Picture, any_channel, colours, grey

_FEW_EDGES = 8
_DECODER_LEVELS = 3
NEAR_PX = 4  # a change this close to an identifier's box is part of its mask


@dataclass(frozen=True, eq=False)
class Comparison:
    source: Picture
    export: Picture
    alignment: Alignment
    # The boxes of the source's identifiers, where changes are expected.
    identifiers: Sequence[Box] = ()

    @property
    def same_levels(self) -> bool:
        return self.source.plane.value_range == self.export.plane.value_range

    @cached_property
    def level(self) -> float:
        """The size of one displayed level of the export. A deep picture often uses little of its range."""
        export = self.export
        return export.level if export.level <= 1 else min(max(float(np.ptp(export.pixels)) / 255, 1), export.level)

    @property
    def decoder_slack(self) -> float:
        """How far two correct decodings of the source may differ, in the export's values."""
        if not self.source.plane.lossy:
            return 0
        return _DECODER_LEVELS * (1 if self.same_levels else self.export.level / self.source.level)

    @cached_property
    def expected(self) -> Pixels:
        """What the export would be had nothing been redacted: the source in its position, levels and channels."""
        pixels, exported = self.alignment.inverse.pull(self.source.pixels, self.export.box), self.export.pixels
        if not self.same_levels:
            by_range = ToneCurve(np.array(self.source.plane.value_range), np.array(self.export.plane.value_range))
            curve = ToneCurve.fit(grey(pixels), grey(exported), by_range, self._slack)
            pixels = curve.apply(colours(pixels), exported.dtype)
        return _with_channels(pixels.astype(exported.dtype, copy=False), self.export)

    @cached_property
    def brightness(self) -> tuple[Array, Array]:
        """That of the export, and that of `expected` after any change of tone all over, such as an inversion."""
        exported, expected, level = grey(self.export.pixels), grey(self.expected), self.level
        if np.mean(cv2.absdiff(sample(exported), sample(expected)) > 12 * level) > 0.25:
            same = ToneCurve(*[np.array(self.export.plane.value_range)] * 2)
            expected = ToneCurve.fit(expected, exported, same, 4 * level).apply(expected, exported.dtype)
        return exported, expected

    @cached_property
    def is_lossy(self) -> bool:
        """Whether the export differs from the source all over, as after recompression or resampling."""
        if not self.alignment.exact:
            return True
        after, before = sample_edges(self.export.pixels), sample_edges(self.expected)
        live = (after != 0) & (before != 0)
        # A screen may have few edges but those of its identifiers.
        away = live & ~sampled_in(map(self.near, self.identifiers), self.export.size)
        if np.count_nonzero(away) >= _FEW_EDGES:
            live = away
        elif self.export.plane.lossy:
            return True
        if not self.same_levels:  # steps that rounding could make or unmake say nothing
            after, before, reach = (
                after * np.abs(after),
                before * np.abs(before),
                self._slack * min(self.export.pixels.shape[2], 3),
            )
            live &= np.abs(before) > 2 * reach
            return bool(np.count_nonzero(np.abs(after - before)[live] > reach) >= 0.1 * np.count_nonzero(live))
        return bool(np.count_nonzero(after[live] != before[live]) > 0.3 * np.count_nonzero(live))

    def is_unchanged(self, box: Box) -> bool:
        return np.array_equal(self.export.pixels[region(box)], self.expected[region(box)])

    def near(self, box: Box) -> Box:
        """Where a box of the source and the margin of a mask on it lie in the export."""
        return self.alignment.box(with_margin(box, NEAR_PX))

    @cached_property
    def changed(self) -> Array:
        """One byte for each pixel of the export, which is 0 if the pixel is as the source had it."""
        exported, expected = self.export.pixels, self.expected
        if self._slack or exported.dtype != np.uint8 or exported.shape[2] % 2 == 0:
            flags = cv2.absdiff(exported, expected).reshape(exported.shape) > self._slack
            return np.ascontiguousarray(any_channel(flags)).view(np.uint8)
        # The common case, in the two calls that OpenCV does fastest.
        unequal = cv2.compare(exported.reshape(len(exported), -1), expected.reshape(len(exported), -1), cv2.CMP_NE)
        return grey(unequal.reshape(exported.shape))

    @property
    def _slack(self) -> float:
        """How far a pixel may be from `expected` without having been changed."""
        return self.decoder_slack + (0 if self.same_levels else 1.5 * self.level)


def without(flags: Array, boxes: Iterable[Box]) -> Array:
    """A copy that is 0 inside the boxes."""
    rest, size = flags.copy(), (flags.shape[1], flags.shape[0])
    for box in boxes:
        if inside := clip(box, size):
            rest[region(inside)] = 0
    return rest


def _with_channels(pixels: Pixels, export: Picture) -> Pixels:
    channels = export.pixels.shape[2]
    if pixels.shape[2] == channels:
        return pixels
    shown = grey(pixels)[..., None] if channels < 3 else colours(pixels)
    layers = [shown[..., index % shown.shape[2]].astype(pixels.dtype) for index in range(3 if channels >= 3 else 1)]
    if channels % 2 == 0:
        layers.append(np.full_like(layers[0], export.plane.value_range[1]))
    return cv2.merge(layers).reshape(*pixels.shape[:2], channels)
