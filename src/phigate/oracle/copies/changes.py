"""The parts of an export that hold detail which the source did not have there. Only they can hold a copy."""

from collections.abc import Container, Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations
from typing import NamedTuple

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, overlaps, region
from phigate.oracle.copies.detail import LEAST_BENDS, MARGIN_PX, NewDetail
from phigate.oracle.in_place.marks import Mark
from phigate.oracle.matching.alignment import Alignment, clip, relative
from phigate.oracle.matching.comparison import NEAR_PX, Comparison, without
from phigate.oracle.matching.tones import sample
from phigate.oracle.picture import (
    Array,
    Mask,
    Picture,
    any_channel,
    bounding_box,
    correlation,
    distinct_channels,
    grey,
    is_flat,
    stretch,
    unlike_channels,
)
from phigate.oracle.textures import STRIPES_R, is_evenly_busy, is_filler, is_patchwork, is_pattern, is_text_like

# After lossy steps, only changes above these many 8-bit levels are looked at (`filled_then_jpeg`).
_LOSSY_CHANGE, _LOSSY_BEND = 28, 14
_LOSSY_COLOUR = 60  # the same between channels (`debug_overlay_then_jpeg`)
_STRONG_COLOUR = 100  # between its channels (`debug_overlay`)
_STROKE_STEP, _LEAST_CROSSINGS = 40, 8  # 8-bit levels, and about three glyphs (`small_debug_overlay`)
_SEAM_PX = _PAINT_PX = 5
_CELL_PX = 4
_PATCH_JOIN_CELLS, _JOIN_CELLS = 3, 9
_SQUARE = np.ones((3, 3), np.uint8)
_TWIST = np.array([[1, -1], [-1, 1]], np.float32)


class Patch(NamedTuple):
    """A box of the export, and which of its pixels are not what the source had there."""

    box: Box
    changed: Mask


@dataclass(frozen=True, eq=False)
class Changes:
    """With no comparison, all of the export is new."""

    export: Picture
    comparison: Comparison | None
    # The identifiers on the source plane.
    marks: Sequence[Mark] = ()
    # The export's boxes that have their verdicts.
    judged: Sequence[Box] = ()
    # False where only a leak counts, since it is not known what should be there.
    must_be_cleared: bool = True
    # The identifiers whose places were shown to hold noise or a pattern. Resized, that can look like a script.
    filled: Container[Mark] = ()

    @cached_property
    def patches(self) -> list[Patch]:
        """The changes that are not one flat fill."""
        if self.comparison is None:
            changed = np.ones(self.export.pixels.shape[:2], np.uint8)
        else:
            changed = self.comparison.changed
        unsettled = without(changed, self._settled)
        if not cv2.hasNonZero(unsettled):
            return []
        if self.comparison and self._lossy:
            changed = np.asarray(cv2.max(self._strong_changes, self._new_colour), np.uint8)
            unsettled = without(changed, self._settled)
        # Writing may run on into the margin of a mask.
        boxes = [
            grow(box, 2 * NEAR_PX, self.export.size)
            for box in _clusters(unsettled, _PATCH_JOIN_CELLS)
            if self._has_detail(box)
        ]
        changed = without(changed, self._judged) if boxes else changed
        return [Patch(box, changed[region(box)] > 0) for box in boxes]

    @cached_property
    def regions(self) -> list[NewDetail]:
        fresh = [(patch, bends) for patch in self.patches if (bends := self._new_bends(patch)).any()]
        if not fresh:
            return []
        bends, changed = np.zeros((2, *self.export.pixels.shape[:2]), bool)
        for patch, found in fresh:
            bends[region(patch.box)] |= found
            changed[region(patch.box)] |= patch.changed
        unmasked, regions = without(bends, self.masks.values()), []
        for cluster in _clusters(bends.view(np.uint8), _JOIN_CELLS):
            if np.count_nonzero(bends[region(cluster)]) >= LEAST_BENDS:
                box = grow(cluster, MARGIN_PX, self.export.size)
                tight = bounding_box(changed[region(box)]) or (0, 0, 1, 1)
                on_masks = int(unmasked[region(box)].sum()) < LEAST_BENDS
                pixels = self.export.pixels[region(box)]
                views = [
                    *self._in_new_colour(pixels, bends[region(box)] & changed[region(box)]),
                    *unlike_channels(pixels),
                ]
                regions += [
                    NewDetail(
                        Alignment.of(shift=box[:2]),
                        stretch(view),
                        bends[region(box)],
                        tight,
                        on_masks,
                        float(np.ptp(view)) / 255 / self._level,
                    )
                    for view in views
                ]
        return regions + [level for area in regions if not area.on_masks and (level := area.straightened())]

    @cached_property
    def masks(self) -> dict[Mark, Box]:
        """Where a mask on each identifier would lie in the export."""
        return {mark: self.comparison.near(mark.box) for mark in self.marks} if self.comparison else {}

    def spans_masks(self, box: Box) -> bool:
        """Whether a box is a block of close-set masks, each of which has its own verdict, and not one line."""
        masks = {mark: mask for mark, mask in self.masks.items() if overlaps(mask, box)}
        # The upright masks on slanted lines cut each other's lettering into pieces.
        if any(overlaps(one.box, other.box) for one, other in combinations(masks, 2)) and self.is_on_masks(box):
            return True
        sides = [min(mask[2] - mask[0], mask[3] - mask[1]) for mask in masks.values()]
        return len(sides) > 1 and min(box[2] - box[0], box[3] - box[1]) > max(sides)

    def is_on_masks(self, box: Box) -> bool:
        return _lies_on(box, self.masks.values())

    def is_on_filler(self, box: Box) -> bool:
        return _lies_on(box, (mask for mark, mask in self.masks.items() if mark in self.filled))

    def is_only_paint(self, box: Box) -> bool:
        """Whether all that is new in a box is flat areas, so that any strokes between them are the source's."""
        if not self.comparison:
            return False
        around, square = grow(box, _PAINT_PX, self.export.size), np.ones((_PAINT_PX, _PAINT_PX), np.uint8)
        values = np.ascontiguousarray(self.export.pixels[region(around)])
        is_flat_there = ~any_channel(cv2.morphologyEx(values, cv2.MORPH_GRADIENT, square).reshape(values.shape) > 0)
        painted = cv2.dilate(is_flat_there.view(np.uint8), square)
        changed = self.comparison.changed
        if not self.comparison.alignment.exact:  # resampling blends a box's edge (`filled_then_skewed`)
            masks = filter(None, (relative(mask, around) for mask in self.masks.values()))
            changed = self._strong_changes
            painted = np.maximum(painted, cv2.dilate(painted - without(painted, masks), _SQUARE))
        unpainted = painted[region(relative(box, around) or box)] == 0
        return bool(np.count_nonzero(changed[region(box)][unpainted]) < LEAST_BENDS)

    @property
    def _judged(self) -> list[Box]:
        return [grow(box, NEAR_PX, self.export.size) for box in self.judged]

    @cached_property
    def _settled(self) -> list[Box]:
        """Where there is nothing more to find: leaks, and masks that hold nothing like text or a barcode."""
        settled = self._judged
        for mark, mask in self.masks.items():
            inside = self.comparison and clip(self.comparison.alignment.box(mark.box), self.export.size)
            if not inside:
                continue
            if inside in self.judged or not (
                self._may_hold_text(inside) or (mark not in self.filled and self._is_edged(inside, mask))
            ):
                settled.append(mask)
        return settled

    @property
    def _level(self) -> float:
        return self.comparison.level if self.comparison else self.export.level

    @property
    def _lossy(self) -> bool:
        return self.comparison is not None and self.comparison.is_lossy

    def _in_new_colour(self, pixels: Pixels, strokes: Mask) -> list[Array]:
        """A view of only what has the new strokes' colour, if they have a strong one. Overlays cross other text."""
        if pixels.shape[2] < 3 or not strokes.any():
            return []
        colours = pixels[..., :3].astype(np.float32)
        tints = colours - grey(colours)[..., None]
        strongest = max(tints[strokes][:: max(int(strokes.sum()) // 64, 1)], key=lambda tint: float(tint @ tint))
        if np.ptp(strongest) < _STRONG_COLOUR * self._level:
            return []
        view = np.maximum(tints @ strongest / np.linalg.norm(strongest), 0)
        return [view] if all(abs(correlation(view, other)) < 0.9 for other in unlike_channels(pixels)) else []

    def _may_hold_text(self, box: Box) -> bool:
        if not self._has_detail(box):
            return False
        views = unlike_channels(self.export.pixels[region(box)])
        # Whatever lies across a mask may cover only a part of it.
        parts = [view[region(part)] for view in views if (part := bounding_box(view != view[0, 0]))]
        # Inside a frame, writing may fill only the start (`debug_overlay`).
        return any(
            (is_text_like(stretch(part)) or is_text_like(stretch(part[:, : part.shape[1] // 2 + 1])))
            and not _is_fill(part)
            for part in parts
        )

    def _is_edged(self, inside: Box, mask: Box) -> bool:
        """Whether new strokes cross the margin above or below a box, and not all of the box (`small_debug_overlay`)."""
        around = clip(mask, self.export.size) or inside
        values = self.export.pixels[region(around)]
        top, bottom = inside[1] - around[1], inside[3] - around[1]
        if not self.comparison or values.shape[1] < _LEAST_CROSSINGS:
            return False
        sizes = cv2.absdiff(values[:, 1:], values[:, :-1]).reshape(values[:, 1:].shape)
        steps = any_channel(sizes > _STROKE_STEP * self._level)
        if np.count_nonzero(steps[:top]) + np.count_nonzero(steps[bottom:]) < LEAST_BENDS:
            return False
        changed = self._strong_changes | self._new_colour if self._lossy else self.comparison.changed
        counts = np.count_nonzero(steps & (changed[region(around)][:, 1:] > 0), axis=1)
        in_margin = max(counts[:top].max(initial=0), counts[bottom:].max(initial=0))
        return bool(in_margin >= _LEAST_CROSSINGS + 2 * counts[top:bottom].min())

    def _has_detail(self, box: Box) -> bool:
        if is_flat(self.export.pixels[region(box)]):
            return False
        if not (self.comparison and self._lossy) or self._has_new_colour(box):
            return True
        exported, expected = (values[region(box)] for values in self.comparison.brightness)
        inside, level = exported[2:-2, 2:-2], self._level
        if not inside.size or cv2.meanStdDev(inside)[1][0, 0] < _LOSSY_CHANGE * level / 4:
            return False
        # Recompressed and resampled text differs from the source too, but not by much, and it keeps its shape.
        return cv2.norm(exported, expected, cv2.NORM_INF) > 3 * _LOSSY_CHANGE * level or (
            correlation(exported, expected) < 0.8
        )

    @cached_property
    def _strong_changes(self) -> Array:
        comparison = self.comparison
        assert comparison
        exported, expected = comparison.brightness
        if not comparison.alignment.exact:  # it may be out by a part of a pixel
            expected = np.clip(exported, cv2.erode(expected, _SQUARE), cv2.dilate(expected, _SQUARE))
        difference = cv2.absdiff(exported, expected)
        usual = float(np.quantile(sample(difference)[::8], 0.7, method="nearest"))  # large after dithering or noise
        limit = min(max(_LOSSY_CHANGE * self._level, 4 * usual), 3 * _LOSSY_CHANGE * self._level)
        strong = np.asarray(difference > limit).view(np.uint8)
        if not comparison.alignment.exact:  # resampling leaves a seam along the page's own edge
            _, _, width, height = comparison.source.box
            corners = comparison.alignment.points(np.array([[0, 0], [width, 0], [width, height], [0, height]]) - 0.5)
            cv2.polylines(strong, [corners.round().astype(np.int32)], True, (0,), _SEAM_PX)
        # Ringing crosses the limit at scattered pixels; ink and fills do so at neighbouring ones.
        return np.asarray(cv2.boxFilter(strong, -1, (3, 3), normalize=False) >= 4).view(np.uint8)

    @cached_property
    def _new_colour(self) -> Array:
        """Where a strong colour is new. Blue writing on black hardly changes the brightness."""
        assert self.comparison
        exported, expected, least = self.export.pixels, self.comparison.expected, _LOSSY_COLOUR * self._level
        found = np.zeros(exported.shape[:2], np.uint8)
        if exported.shape[2] >= 3 and (box := bounding_box((spread := _colourfulness(exported)) > least)):
            # Compression spreads the source's colours too.
            part, near = region(grow(box, _SEAM_PX, self.export.size)), np.ones((_SEAM_PX, _SEAM_PX), np.uint8)
            found[part] = cv2.subtract(spread[part], cv2.dilate(_colourfulness(expected[part]), near)) > least
        return found

    def _has_new_colour(self, box: Box) -> bool:
        return bool(np.count_nonzero(self._new_colour[region(box)]) >= LEAST_BENDS)

    def _new_bends(self, patch: Patch) -> Mask:
        """Where the export's edges turn or slant, which those of boxes and bars do only at their corners."""
        found = np.zeros(patch.changed.shape, bool)
        touched = cv2.dilate(np.ascontiguousarray(patch.changed).view(np.uint8), _SQUARE) > 0
        pixels = self.export.pixels[region(patch.box)]
        # A large mask makes the channels alike, though small writing beside it may show in only one.
        views = [grey(pixels)] if self._lossy else distinct_channels(pixels)
        if self._lossy and self._has_new_colour(patch.box):
            views.append(_colourfulness(pixels))
        for view in views:
            values = view.astype(np.float32)
            twist = np.abs(cv2.filter2D(values, -1, _TWIST, borderType=cv2.BORDER_REPLICATE)) * touched
            if twist.size < 4 * LEAST_BENDS or is_filler(values[1:-1, 1:-1]):
                continue
            strong = np.partition(twist.ravel(), -LEAST_BENDS)[-LEAST_BENDS]
            bends = twist > max(0.2 * strong, _LOSSY_BEND * self._level if self._lossy else 0)
            if self.comparison and np.count_nonzero(bends) >= LEAST_BENDS / 2:
                source = grey(self.comparison.expected[region(patch.box)])
                bends &= ~_follows(values, source.astype(np.float32), 0.6 if self._lossy else 0.9)
            found |= bends
        return found


def _colourfulness(pixels: Pixels) -> Array:
    red, green, blue = cv2.split(pixels)[:3]
    return cv2.max(cv2.absdiff(red, green), cv2.max(cv2.absdiff(green, blue), cv2.absdiff(blue, red)))


def _lies_on(box: Box, masks: Iterable[Box]) -> bool:
    parts = filter(None, (relative(mask, box) for mask in masks))
    return bool(without(np.ones((box[3] - box[1], box[2] - box[0]), bool), parts).mean() < 0.25)


def _is_fill(part: Array) -> bool:
    everywhere = np.ones(part.shape, bool)
    return (
        is_filler(part)
        or is_patchwork(part, 0)
        or (is_pattern(part, everywhere, STRIPES_R) and is_evenly_busy(part.astype(np.float32), everywhere))
    )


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
