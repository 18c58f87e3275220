"""Where text goes on a picture that we did not draw, and drawing it there in the picture's own values."""

from collections.abc import Iterator, Sequence
from random import Random
from typing import Any, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.corpus.canvas import KEEP, Canvas, Point, Span, fitted
from phigate.corpus.lettering import SCREEN_FONTS, Colour, Mask, Pen, letter
from phigate.model.geometry import Box, grow, region

# The least that holds a record number and a name in 11 px type, above and below anatomy to keep.
SMALLEST_SIZE = 128, 96
# Text stays within this share of the top and the bottom, and the middle is kept.
_BAND_SHARE = 0.3
_MARGIN_PX = 4
_PLATE_BORDER_PX = 2
_TYPE_PX = range(11, 41)
_SMALL_TYPE_PX = (9, 10)
_LEAST_CONTRAST = 80
_FAINT_COVER = 0.3
_CAPTIONS = ("Zoom 100%", "Gain 52", "120 kV", "Depth 12 cm", "Series 3")


class Inks(NamedTuple):
    """The stored values that show as the darkest and the lightest."""

    dark: Colour
    light: Colour
    # Values between two palette indexes are other colours, and not blends.
    blend: bool = True


BLACK_AND_WHITE = Inks(0, 255)


class Placed(NamedTuple):
    span: Span
    mask: Mask
    at: Point
    light: bool
    # Text that would be lost in a busy picture gets a plain plate behind it, as scanners give it.
    plated: bool = False


def lay_out(view: NDArray[Any], spans: Sequence[Span], rng: Random, *, hard: bool) -> list[Placed]:
    """Place as many spans as fit, the first always, in the calmest spots of an 8-bit view of the picture."""
    height, width = view.shape[:2]
    grey = cv2.cvtColor(view, cv2.COLOR_RGB2GRAY) if view.ndim == 3 else view
    type_px = round(min(width, height) * rng.uniform(0.022, 0.036))
    pen = Pen(rng.choice(SCREEN_FONTS), int(np.clip(type_px, _TYPE_PX[0], _TYPE_PX[-1])), 0)
    # Only to keep track of what is taken: an untouched array of zeros costs no memory.
    taken = Canvas(np.zeros(grey.shape, np.uint8))
    taken.keep_region(_middle(taken.size))
    placed = []
    for span in (*spans[:2], Span(rng.choice(_CAPTIONS), KEEP), *spans[2:]):
        condition = rng.choice(("small_type", "low_contrast")) if hard and span.kind != KEEP else None
        size_px = rng.choice(_SMALL_TYPE_PX) if condition == "small_type" else pen.size_px
        mask = letter(span.text, fitted([span], Pen(pen.font, size_px, 0), width - 2 * _MARGIN_PX)).mask
        if spots := [
            box for box in _spots(taken.size, mask, pen.line_px + 2 * _MARGIN_PX, rng) if _is_free(taken, box)
        ]:
            box = min(spots, key=lambda box: float(grey[region(box)].std()) + rng.uniform(0, 3))
            taken.keep_region(box)
            placed.append(_styled(span, mask, box, grey[region(box)], condition))
    return placed


def plant(pixels: NDArray[Any], placed: Sequence[Placed], inks: Inks, frame: int = 0) -> Canvas:
    canvas = Canvas(pixels, frame=frame)
    canvas.keep_region(_middle(canvas.size))
    for span, mask, (left, top), light, plated in placed:
        ink, plate = (inks.light, inks.dark) if light else (inks.dark, inks.light)
        if plated:
            canvas.fill((left, top, left + mask.shape[1], top + len(mask)), plate)
        if not inks.blend:
            mask = np.where(mask > mask.max() // 3, np.uint8(255), np.uint8(0))
            span = span._replace(conditions=tuple(set(span.conditions) - {"low_contrast"}))
        canvas.stamp(span, mask, (left, top), ink)
    return canvas


def _middle(size: tuple[int, int]) -> Box:
    width, height = size
    top = round(height * (_BAND_SHARE + 0.05))
    return width // 4, top, width - width // 4, height - top


def _spots(size: tuple[int, int], mask: Mask, line_px: int, rng: Random) -> Iterator[Box]:
    (width, height), (rows, columns) = size, mask.shape
    spare = width - columns - 2 * _MARGIN_PX
    if spare < 0:
        return
    indent = rng.randint(0, min(spare // 2, line_px))
    for edge in range(_MARGIN_PX, round(height * _BAND_SHARE) - rows + 1, line_px):
        for top in (edge, height - edge - rows):
            for left in (_MARGIN_PX + offset for offset in (indent, spare // 2, spare - indent)):
                yield left, top, left + columns, top + rows


def _is_free(taken: Canvas, box: Box) -> bool:
    # Far enough apart that a box widened to JPEG's blocks, of up to 16×8 pixels, stays clear of the others.
    left, top, right, bottom = box
    return taken.is_clear(grow((left - 12, top, right + 12, bottom), _MARGIN_PX + _PLATE_BORDER_PX, taken.size))


def _styled(span: Span, mask: Mask, box: Box, ground: NDArray[Any], condition: str | None) -> Placed:
    darkest, lightest = int(ground.min()), int(ground.max())
    light = 255 - lightest >= darkest
    contrast = max(255 - lightest, darkest)
    if condition == "low_contrast":
        mask = (mask * _FAINT_COVER).astype(np.uint8)
    # Faint or tiny text is legible only on a plain ground.
    plated = contrast < _LEAST_CONTRAST or (condition is not None and lightest - darkest > _LEAST_CONTRAST // 2)
    border = _PLATE_BORDER_PX * plated
    span = span._replace(conditions=(condition,)) if condition else span
    return Placed(span, np.pad(mask, border), (box[0] - border, box[1] - border), light, plated)
