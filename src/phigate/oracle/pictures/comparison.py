"""An exported plane set against the source plane that it came from."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, region
from phigate.oracle.pictures.alignment import Alignment
from phigate.oracle.pictures.likeness import sample_edges
from phigate.oracle.pictures.picture import Array, Mask, Picture, colours, correlation, grey, runs

_TONE_STEPS = 256
_TONE_SAMPLES = 12_000
_ROW_GAP, _COLUMN_GAP = 2, 12  # changes this close together are one patch


@dataclass(frozen=True, eq=False)
class Patch:
    """A box of the export, and which of its pixels are not what the source had there."""

    box: Box
    changed: Mask


@dataclass(frozen=True, eq=False)
class Comparison:
    source: Picture
    export: Picture
    alignment: Alignment

    @property
    def same_levels(self) -> bool:
        return self.source.plane.value_range == self.export.plane.value_range

    @cached_property
    def expected(self) -> Pixels:
        """What the export would be had nothing been redacted: the source in its position, levels and channels."""
        pixels, exported = self.source.pixels, self.export.pixels
        if not (self.alignment.is_identity and self.source.size == self.export.size):
            pixels = self.alignment.inverse.pull(pixels, self.export.box)
        if not self.same_levels:
            pixels = self._in_export_levels(pixels)
        return _with_channels(pixels.astype(exported.dtype, copy=False), exported.shape[2], self.export)

    @cached_property
    def is_lossy(self) -> bool:
        """Whether the export differs from the source all over, as after recompression or resampling."""
        if not self.alignment.exact:
            return True
        after, before = sample_edges(self.export.pixels), sample_edges(self.expected)
        live = (after != 0) & (before != 0)
        moved = np.abs(after * np.abs(after) - before * np.abs(before))[live] > 6 * self.slack + 1e-2
        return bool(np.count_nonzero(moved) > 0.3 * len(moved))

    @cached_property
    def expected_brightness(self) -> Array:
        """The brightness of `expected`, after any change of tone that the whole export shows, such as inversion."""
        expected, exported = grey(self.expected), grey(self.export.pixels)
        before, after = _samples(expected), _samples(exported)
        if np.mean(cv2.absdiff(before, after) > 12 * self.export.level) < 0.25:
            return expected
        return _through_curve(expected, *_tone_curve(before, after), exported.dtype)

    @property
    def slack(self) -> float:
        """How far a pixel may be from `expected` without having been changed."""
        return 0 if self.same_levels else 1.5 * self.export.level

    @cached_property
    def changed(self) -> Mask:
        """For each channel of each pixel, with a row's channels side by side, whether it differs."""
        height = self.export.size[1]
        exported, expected = self.export.pixels.reshape(height, -1), self.expected.reshape(height, -1)
        return cv2.absdiff(exported, expected) > self.slack if self.slack else np.not_equal(exported, expected)

    @cached_property
    def patches(self) -> list[Patch]:
        """The changes, in boxes that are cut apart wherever enough unchanged rows or columns lie between them."""
        channels = self.export.pixels.shape[2]
        found = []
        for top, bottom in runs(self.changed.any(1), _ROW_GAP):
            band = self.changed[top:bottom]
            for start, end in runs(band.any(0), _COLUMN_GAP * channels):
                left, right = start // channels, -(-end // channels)
                part = band[:, left * channels : right * channels]
                for first, last in runs(part.any(1), _ROW_GAP):
                    box = left, top + first, right, top + last
                    found.append(Patch(box, any_channel(part[first:last].reshape(last - first, -1, channels))))
        return found

    def is_unchanged(self, box: Box) -> bool:
        return np.array_equal(self.export.pixels[region(box)], self.expected[region(box)])

    def _in_export_levels(self, pixels: Pixels) -> Pixels:
        """Apply the tone curve that the export shows, or else scale one range of values to the other."""
        before, after = _samples(grey(pixels)), _samples(grey(self.export.pixels))
        knots, values = _tone_curve(before, after)
        if correlation(np.interp(before, knots, values), after) < 0.5:
            knots, values = np.array(self.source.plane.value_range), np.array(self.export.plane.value_range)
        return _through_curve(colours(pixels), knots, values, self.export.pixels.dtype)


def any_channel(flags: Mask) -> Mask:
    """`flags.any(2)`, which NumPy does many times slower."""
    merged = flags[..., 0]
    for channel in range(1, flags.shape[2]):
        merged = merged | flags[..., channel]
    return merged


def _samples(values: Array) -> Array:
    stride = max(round((values.size / _TONE_SAMPLES) ** 0.5), 1)
    return values[::stride, ::stride].ravel()


def _through_curve(pixels: Array, knots: Array, values: Array, kind: np.dtype[Any]) -> Array:
    rounded = np.asarray if kind.kind == "f" else np.rint
    if pixels.dtype.kind == "f":
        return np.asarray(rounded(np.interp(pixels, knots, values)), kind)
    codes = np.arange(256**pixels.itemsize).astype(f"u{pixels.itemsize}")
    table = np.asarray(rounded(np.interp(codes.view(pixels.dtype), knots, values)), kind)
    return table.take(pixels.view(codes.dtype))


def _tone_curve(before: Array, after: Array) -> tuple[Array, Array]:
    """The median exported value for a spread of source values."""
    order = np.lexsort((after, before))
    levels, starts, counts = np.unique(before[order], return_index=True, return_counts=True)
    medians = after[order][starts + counts // 2]
    if len(levels) <= _TONE_STEPS:
        return levels, medians
    # Rare levels have too few samples to outvote a mask, so neighbours vote too.
    groups = len(levels) // 5 * 5
    middle = np.argsort(medians[:groups].reshape(-1, 5), axis=1, kind="stable")[:, 2] + np.arange(0, groups, 5)
    chosen = np.unique(np.concatenate([[0], middle, [len(levels) - 1]]))
    return levels[chosen], medians[chosen]


def _with_channels(pixels: Pixels, channels: int, export: Picture) -> Pixels:
    if pixels.shape[2] == channels:
        return pixels
    shown = grey(pixels)[..., None] if channels < 3 else colours(pixels)
    layers = [shown[..., index % shown.shape[2]].astype(pixels.dtype) for index in range(3 if channels >= 3 else 1)]
    if channels % 2 == 0:
        layers.append(np.full_like(layers[0], export.plane.value_range[1]))
    return cv2.merge(layers).reshape(*pixels.shape[:2], channels)
