"""The parts of an export that hold detail which the source did not have there. Only they can hold a copy."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.oracle.pictures.alignment import relative, within
from phigate.oracle.pictures.comparison import Comparison, Patch
from phigate.oracle.pictures.picture import Array, Mask, Picture, bounding_box, correlation, distinct_channels, grey, is_periodic, is_white_noise, stretch

# After lossy steps, only changes above these many 8-bit levels are looked at.
_LOSSY_CHANGE, _LOSSY_BEND = 28, 14
_LEAST_BENDS = 24  # about two glyphs' worth; a box has four
_BUSY_SHARE = 0.03
_CELL_PX = 4
_JOIN_CELLS = 9
_MARGIN_PX = 8
_JUDGED_MARGIN_PX = 4
_TWIST = np.array([[1, -1], [-1, 1]], np.float32)


@dataclass(frozen=True, eq=False)
class Region:
    """One channel of a part of the export, and the pixels in it at which new strokes bend."""

    box: Box
    view: Array
    bends: Mask
    changed: Mask

    @cached_property
    def tight(self) -> Box:
        """The box, within the region, around what was changed."""
        return bounding_box(self.changed) or (0, 0, self.view.shape[1], self.view.shape[0])

    @property
    def is_picture(self) -> bool:
        """Whether it is one piece of some size in both directions, and not a few lines of lettering."""
        left, top, right, bottom = self.tight
        return 0.2 < (right - left) / (bottom - top) < 5


@dataclass(frozen=True, eq=False)
class Novelty:
    """`judged` are boxes whose leak is already reported. With no comparison, all of the export is new."""

    export: Picture
    comparison: Comparison | None
    judged: Sequence[Box]

    @cached_property
    def patches(self) -> list[Patch]:
        """The changes that are not one flat fill."""
        pixels = self.export.pixels
        if self.comparison is None:
            changes = [Patch(self.export.box, np.ones(pixels.shape[:2], bool))]
        elif self._lossy:
            changes = list(self._strong_changes(self.comparison))
        else:
            changes = self.comparison.patches
        return [patch for patch in changes if not (self._is_flat(pixels[region(patch.box)]) or self.is_judged(patch.box))]

    @cached_property
    def regions(self) -> list[Region]:
        if not self.patches:
            return []
        bends, changed = np.zeros((2, *self.export.pixels.shape[:2]), bool)
        for patch in self.patches:
            bends[region(patch.box)] |= self._new_bends(patch)
            changed[region(patch.box)] |= patch.changed
        for box in self.judged:
            bends[region(grow(box, _JUDGED_MARGIN_PX, self.export.size))] = False
        found = []
        for cluster in _clusters(bends.view(np.uint8), _JOIN_CELLS):
            if np.count_nonzero(bends[region(cluster)]) >= _LEAST_BENDS:
                box = grow(cluster, _MARGIN_PX, self.export.size)
                views = unlike_channels(self.export.pixels[region(box)])
                found += [Region(box, stretch(view), bends[region(box)], changed[region(box)]) for view in views]
        return found

    def is_judged(self, box: Box) -> bool:
        return any(within(box, judged, slack=_JUDGED_MARGIN_PX) for judged in self.judged)

    @cached_property
    def _lossy(self) -> bool:
        return self.comparison is not None and self.comparison.is_lossy

    def _is_flat(self, pixels: Pixels) -> bool:
        if not self._lossy:
            return bool((pixels[1:] == pixels[:-1]).all() and (pixels[0] == pixels[0, 0]).all())
        inside = grey(pixels)[2:-2, 2:-2]
        return not inside.size or float(inside.max()) - float(inside.min()) < _LOSSY_CHANGE * self.export.level

    def _strong_changes(self, comparison: Comparison) -> Iterator[Patch]:
        difference = cv2.absdiff(grey(self.export.pixels), comparison.expected_brightness)
        strong = np.asarray(difference > _LOSSY_CHANGE * self.export.level).view(np.uint8)
        # Ringing crosses the limit at scattered pixels; ink and fills do so at neighbouring ones.
        dense = np.asarray(cv2.boxFilter(strong, -1, (3, 3), normalize=False) >= 3).view(np.uint8)
        for box in _clusters(dense, 3):
            yield Patch(box, dense[region(box)].view(bool))

    def _new_bends(self, patch: Patch) -> Mask:
        """Where the export's edges turn or slant, which those of boxes and bars do only at their corners."""
        found = np.zeros(patch.changed.shape, bool)
        touched = cv2.dilate(np.ascontiguousarray(patch.changed).view(np.uint8), np.ones((3, 3), np.uint8)) > 0
        pixels = self.export.pixels[region(patch.box)]
        for view in [grey(pixels)] if self._lossy else unlike_channels(pixels):
            values = view.astype(np.float32)
            twist = np.abs(cv2.filter2D(values, -1, _TWIST, borderType=cv2.BORDER_REPLICATE)) * touched
            if twist.size < 4 * _LEAST_BENDS or is_filler(values[1:-1, 1:-1]):
                continue
            strong = np.partition(twist.ravel(), -_LEAST_BENDS)[-_LEAST_BENDS]
            bends = twist > max(0.2 * strong, _LOSSY_BEND * self.export.level if self._lossy else 0)
            if self.comparison and np.count_nonzero(bends) >= _LEAST_BENDS / 2:
                source = grey(self.comparison.expected[region(patch.box)])
                bends &= ~_follows(values, source.astype(np.float32), 0.6 if self._lossy else 0.9)
            found |= bends
        return found


def is_busy(picture: Picture) -> bool:
    """Whether it shows more than a blank or patterned page with a stamp on it would."""
    values = grey(picture.pixels)
    spread = cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))[::4, ::4]
    return bool(np.mean(spread > 0.04 * np.ptp(values.astype(np.float32))) > _BUSY_SHARE) and not is_filler(values)


def unlike_channels(pixels: Pixels) -> list[Array]:
    """The channels that show different things."""
    found: list[Array] = []
    for channel in sorted(distinct_channels(pixels), key=lambda channel: -float(channel[::2, ::2].std())):
        if all(abs(correlation(channel, other)) < 0.9 for other in found):
            found.append(channel)
    return found


def is_filler(values: Array) -> bool:
    """Whether a picture is white noise or an exactly repeating pattern."""
    return min(values.shape) >= 4 and (is_white_noise(values) or is_periodic(values))


def bends_within(area: Region, box: Box) -> int:
    inside = relative(box, area.box)
    return int(np.count_nonzero(area.bends[region(inside)])) if inside else 0


def _follows(values: Array, source: Array, least: float) -> Mask:
    """Where the export is locally the source in other tones: dimmed, tinted, sharpened or resampled."""
    values, source = values - values.mean(), source - source.mean()
    x, y, xx, yy, xy = (cv2.blur(term, (9, 9)) for term in (values, source, values**2, source**2, values * source))
    spread = (xx - x * x) * (yy - y * y)
    return np.asarray(((xy - x * y) ** 2 > least**2 * spread) & (yy - y * y > 1e-4 * yy + 1e-6))


def _clusters(flags: Array, join_cells: int) -> Iterator[Box]:
    """The tight boxes around groups of set pixels that are less than `join_cells` cells apart."""
    left, top, width, height = cv2.boundingRect(flags)
    if not width:
        return
    flags = flags[top : top + height, left : left + width]
    cells = cv2.dilate(flags, np.ones((_CELL_PX, _CELL_PX), np.uint8), anchor=(0, 0))[::_CELL_PX, ::_CELL_PX]
    joined = cv2.dilate(np.ascontiguousarray(cells), np.ones((join_cells, join_cells), np.uint8))
    for x, y, across, down in (cv2.connectedComponentsWithStats(joined)[2][1:, :4] * _CELL_PX).tolist():
        inner_x, inner_y, across, down = cv2.boundingRect(flags[y : y + down, x : x + across])
        if across > 3 and down > 3:
            yield left + x + inner_x, top + y + inner_y, left + x + inner_x + across, top + y + inner_y + down
