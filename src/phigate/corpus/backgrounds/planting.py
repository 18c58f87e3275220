"""Where text goes on a picture that we did not draw, and drawing it there in the picture's own values."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from random import Random
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from phigate.corpus.backgrounds.existing_text import Printed, cover
from phigate.corpus.canvas import KEEP, PLAIN, Canvas, CanvasMark, DoesNotFit, Point, Span, fitted, shifted
from phigate.corpus.lettering import SCREEN_FONTS, Colour, Mask, MissingLetter, Pen, letter
from phigate.corpus.scenes.hospital.blocks import Block, is_legible, mask_of
from phigate.corpus.scenes.screens import Screen
from phigate.model.geometry import Box, grow, region

# The least that holds a record number and a name in 11 px type, above and below anatomy to keep.
SMALLEST_SIZE = 128, 96
# Far enough from an identifier that its box, widened to JPEG's blocks of up to 16×8 pixels, stays clear.
CLEAR_OF_BLOCKS_PX = 20
# Text stays within this share of the top and the bottom, and the middle is kept.
_BAND_SHARE = 0.3
_MARGIN_PX = 4
_PLATE_BORDER_PX = 2
_TYPE_PX = range(11, 41)
SMALL_TYPE_PX = (9, 10)
_LEAST_CONTRAST = 80
_FAINT_COVER = 0.3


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
    light: bool = True
    # Text that would be lost in a busy picture gets a plain plate behind it, as scanners give it.
    plated: bool = False
    # The line whose place and ink it takes.
    like: Printed | None = None

    @property
    def box(self) -> Box:
        return shifted((0, 0, self.mask.shape[1], len(self.mask)), self.at)


class FrameLayout(NamedTuple):
    """What is done to every frame of a background."""

    covered: Sequence[Printed] = ()
    placed: Sequence[Placed] = ()

    def plant(self, frames: Sequence[NDArray[Any]], inks: Inks) -> list[Canvas]:
        """Draw in place. Gives each frame's canvas, which holds its key."""
        # The scanner's ink is looked up before any of it is covered.
        colours = [_colour(item, frames, inks) for item in self.placed]
        canvases = [Canvas(pixels, frame=number) for number, pixels in enumerate(frames)]
        for canvas in canvases:
            cover(canvas.pixels, self.covered)
            for item, colour in zip(self.placed, colours, strict=True):
                _stamp(canvas, item, colour, inks)
            self._keep_anatomy(canvas)
        return canvases

    def _keep_anatomy(self, canvas: Canvas) -> None:
        # A mask that is right for the scanner may take any place where it printed.
        canvas.marks += [CanvasMark(Span("covered", PLAIN), line.covered) for line in self.covered]
        for margin_px in (CLEAR_OF_BLOCKS_PX, _MARGIN_PX + _PLATE_BORDER_PX):
            with suppress(DoesNotFit):
                canvas.keep_clear_part(_middle(canvas.size), margin_px)
                return


def in_calm_spots(grey: NDArray[Any], spans: Sequence[Span], rng: Random, *, hard: bool) -> list[Placed]:
    """Place as many spans as fit, the first always, near the top and bottom of an 8-bit view of the picture."""
    height, width = grey.shape
    type_px = round(min(width, height) * rng.uniform(0.022, 0.036))
    pen = Pen(rng.choice(SCREEN_FONTS), int(np.clip(type_px, _TYPE_PX[0], _TYPE_PX[-1])), 0)
    # Only to keep track of what is taken: an untouched array of zeros costs no memory.
    taken = Canvas(np.zeros(grey.shape, np.uint8))
    taken.keep_region(_middle(taken.size))
    placed = []
    for span in spans:
        condition = rng.choice(("small_type", "low_contrast")) if hard and span.kind != KEEP else None
        size_px = rng.choice(SMALL_TYPE_PX) if condition == "small_type" else pen.size_px
        mask = letter(span.text, fitted([span], Pen(pen.font, size_px, 0), width - 2 * _MARGIN_PX)).mask
        if spots := [
            box for box in _spots(taken.size, mask, pen.line_px + 2 * _MARGIN_PX, rng) if _is_free(taken, box)
        ]:
            box = min(spots, key=lambda box: float(grey[region(box)].std()) + rng.uniform(0, 3))
            taken.keep_region(box)
            placed.append(_styled(span, mask, box, grey[region(box)], condition))
    return placed


def in_a_block(grey: NDArray[Any], lines: Sequence[Sequence[Span]], pen: Pen, rng: Random) -> list[Placed]:
    """Place lines together in pure white or black, over the anatomy if they can be read there. Empty if nowhere."""
    for needs in ("over_tissue", None):
        for light in rng.sample((True, False), 2):
            screen = Screen(Canvas(grey.copy()), "", replace(pen, colour=255 * light))
            with suppress(DoesNotFit, MissingLetter):
                block = Block.set(lines, screen.pen, grey.shape[1] // 2)
                block.under("label_block", "white_ink" if light else "black_ink").print_anywhere(screen, rng, needs)
                return [Placed(mark.span, mask_of(mark), mark.box[:2], light) for mark in screen.canvas.marks]
    return []


def against_the_ground(item: Placed, before: Sequence[NDArray[Any]]) -> Placed:
    """Give up the scanner's ink for white or black, if it is too faint in these 8-bit views of the frames."""
    assert item.like is not None
    grey = before[item.like.frame]
    ink, ground = (int(grey[at[::-1]]) for at in (item.like.ink_at, item.like.ground_at))
    legible = is_legible(np.full(item.mask.shape, ground, np.uint8), item.mask, ink)
    return item if legible else item._replace(like=None, light=ground < 128)


def _colour(item: Placed, frames: Sequence[NDArray[Any]], inks: Inks) -> Colour:
    if item.like is None:
        return inks.light if item.light else inks.dark
    value: Any = frames[item.like.frame][item.like.ink_at[::-1]].tolist()
    return tuple(value) if isinstance(value, list) else value


def _stamp(canvas: Canvas, item: Placed, colour: Colour, inks: Inks) -> None:
    span, mask = item.span, item.mask
    if item.plated:
        canvas.fill(item.box, inks.dark if item.light else inks.light)
    if not inks.blend:
        mask = np.where(mask > mask.max() // 3, np.uint8(255), np.uint8(0))
        span = span._replace(conditions=tuple(each for each in span.conditions if each != "low_contrast"))
    canvas.stamp(span, mask, item.at, colour)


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
    # As for `CLEAR_OF_BLOCKS_PX`, but closer above and below, where a small picture has no room to spare.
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
    span = span.under(condition) if condition else span
    return Placed(span, np.pad(mask, border), (box[0] - border, box[1] - border), light, plated)
