"""Closely set lines of text, and the places on a picture where a person could read them."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, pairwise, product
from random import Random

import cv2
import numpy as np

from phigate.corpus.canvas import Align, Canvas, CanvasMark, DoesNotFit, Point, Span, enclosing, line_width, shifted
from phigate.corpus.lettering import Colour, Mask, Pen
from phigate.corpus.scenes.hospital.styles import conditions_of
from phigate.corpus.scenes.screens import Screen
from phigate.corpus.scenes.textures import Picture, Size, to_bytes
from phigate.model.geometry import Box, grow, region

Line = Sequence[Span]

# In 8-bit levels, as the picture is shown: between a stroke and the ground around it, everywhere along a line.
_LEAST_CONTRAST = 45
# Ground that is brighter than this is anatomy, and ground that varies by this much is both bright and dark.
_TISSUE_LEVEL, _BRIGHT_TO_DARK = 35, 80
_SPOTS_TRIED, _SPOTS_COMPARED = 150, 6
_SHORTEST_PIECE = 3
_GAP_PX = 4
_SEVERAL = 3


@dataclass(frozen=True)
class Block:
    """Text that is set but not yet printed. Its marks' boxes start from its top left corner."""

    marks: Sequence[CanvasMark]
    pen: Pen

    @classmethod
    def set(cls, lines: Sequence[Line], pen: Pen, width_px: int | None = None, align: Align = "left") -> "Block":
        """With a width, a long line breaks after its label, or inside a name or an address."""
        rows = [row for line in lines for row in (_wrapped(line, pen, width_px) if width_px else [line])]
        marks = [_set_row([span.under(*conditions_of(pen)) for span in row], pen, align) for row in rows]
        extents = [enclosing(mark.box for mark in row) for row in marks]
        pitch = max([round(pen.size_px * 1.2), *(above[3] - below[1] + 1 for above, below in pairwise(extents))])
        stacked = [_moved(mark, (0, number * pitch)) for number, row in enumerate(marks) for mark in row]
        left, top, _, _ = enclosing(mark.box for mark in stacked)
        return cls([_moved(mark, (-left, -top)) for mark in stacked], pen)

    @property
    def size(self) -> Size:
        return enclosing(mark.box for mark in self.marks)[2:]

    def box_at(self, at: Point) -> Box:
        return shifted((0, 0, *self.size), at)

    def under(self, *conditions: str) -> "Block":
        return replace(self, marks=[replace(mark, span=mark.span.under(*conditions)) for mark in self.marks])

    def print(self, canvas: Canvas, at: Point, anchor: tuple[float, float] = (0, 0)) -> Box:
        """`anchor` is the point of the block that lies at `at`, in shares of its width and height."""
        at = at[0] - round(anchor[0] * self.size[0]), at[1] - round(anchor[1] * self.size[1])
        if not canvas.is_clear(self.box_at(at)):
            raise DoesNotFit
        for mark in self.marks:
            canvas.stamp(mark.span, mask_of(mark), shifted(mark.box, at)[:2], self.pen.colour)
        return self.box_at(at)

    def print_anywhere(self, screen: Screen, rng: Random, needs: str | None = None) -> Box:
        """Print where all of it can be read, and several identifiers get the condition `needs`.

        Of the first few such spots it takes the busiest, since the calm ones are in the other suites.
        """
        wanted = min(_SEVERAL, sum(mark.is_identifier for mark in self.marks)) if needs else 0
        right, bottom = self._last_corner(screen.canvas)
        spots = [(rng.randint(_GAP_PX, right), rng.randint(_GAP_PX, bottom)) for _ in range(_SPOTS_TRIED)]
        fitting = (spot for spot in self._legible_at(screen, spots) if spot[0].count(needs or "") >= wanted)
        if not (choices := list(islice(fitting, _SPOTS_COMPARED))):
            raise DoesNotFit
        block, at = max(choices, key=lambda spot: spot[0].count("over_tissue") + spot[0].count("bright_and_dark"))
        return block.print(screen.canvas, at)

    def print_in_a_corner(self, screen: Screen, rng: Random) -> Box:
        """Or anywhere, if no corner will do."""
        right, bottom = self._last_corner(screen.canvas)
        for block, at in self._legible_at(screen, rng.sample(list(product((_GAP_PX, right), (_GAP_PX, bottom))), 4)):
            return block.print(screen.canvas, at)
        return self.print_anywhere(screen, rng)

    def count(self, condition: str) -> int:
        return sum(condition in mark.span.conditions for mark in self.marks if mark.is_identifier)

    def _last_corner(self, canvas: Canvas) -> Point:
        right, bottom = np.maximum(np.subtract(canvas.size, self.size) - _GAP_PX, _GAP_PX).tolist()
        return right, bottom

    def _legible_at(self, screen: Screen, spots: Sequence[Point]) -> Iterator[tuple["Block", Point]]:
        """The spots that are clear and where it could be read, each with the block under that ground's conditions."""
        canvas, view = screen.canvas, shown(screen.canvas.pixels, screen.window)
        ink = _level(self.pen.colour, screen.window)
        for at in spots:
            if canvas.is_clear(self.box_at(at)) and canvas.is_clear(grow(self.box_at(at), _GAP_PX, canvas.size)):
                grounds = [(mark, view[region(shifted(mark.box, at))]) for mark in self.marks]
                if all(is_legible(ground, mask_of(mark), ink) for mark, ground in grounds):
                    marks = [replace(mark, span=mark.span.under(*_conditions_on(ground))) for mark, ground in grounds]
                    yield replace(self, marks=marks), at


def shown(pixels: Picture, window: tuple[int, int] | None) -> Picture:
    """In 8-bit grey, as a viewer shows it."""
    if window:
        return to_bytes((pixels.astype(np.float32) - window[0]) * (255 / (window[1] - window[0])))
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY) if pixels.ndim == 3 else pixels


def is_legible(ground: Picture, mask: Mask, ink: float) -> bool:
    """Whether every stroke stands out from the 8-bit ground around it. Thin type never reaches its ink's full level."""
    strokes = mask > mask.max() // 2
    contrast = cv2.blur(np.abs(ground.astype(np.float32) - ink), (3, 3))
    return bool(contrast[strokes].min() * mask[strokes].mean() / 255 >= _LEAST_CONTRAST)


def _conditions_on(ground: Picture) -> Iterator[str]:
    dark, usual, bright = np.percentile(ground, (5, 50, 95))
    if usual > _TISSUE_LEVEL and bright - dark > 8:
        yield "over_tissue"
    if bright - dark >= _BRIGHT_TO_DARK:
        yield "bright_and_dark"


def _level(colour: Colour, window: tuple[int, int] | None) -> float:
    return float(shown(np.array([[colour]], np.uint16 if window else np.uint8), window)[0, 0])


def _wrapped(line: Line, pen: Pen, width_px: int) -> Iterator[Line]:
    if line_width(line, pen) <= width_px:
        yield line
        return
    *label, value = line
    first, *rest = _pieces(value.under("wrapped"))
    if label and (not rest or line_width([*label, first], pen) > width_px):
        yield label
        label = []
    yield [*label, first]
    yield from ([piece] for piece in rest)


def _pieces(value: Span) -> list[Span]:
    """Two pieces only where each identifies by itself, since a tool need not mask "Hospital" or "Street"."""
    separator = {"name": " ", "clinician": " ", "address": ", "}.get(value.kind)
    texts = value.text.rsplit(separator, 1) if separator else [value.text]
    return [value._replace(text=text) for text in texts] if min(map(len, texts)) >= _SHORTEST_PIECE else [value]


def _set_row(row: Line, pen: Pen, align: Align) -> list[CanvasMark]:
    reach = line_width(row, pen) + 2 * pen.size_px
    scratch = Canvas(np.zeros((4 * pen.size_px, 2 * reach), np.uint8))
    scratch.write(row, (reach, pen.size_px), replace(pen, colour=255), align)
    return [_moved(mark, (-reach, 0)) for mark in scratch.marks]


def _moved(mark: CanvasMark, by: Point) -> CanvasMark:
    return replace(mark, box=shifted(mark.box, by))


def mask_of(mark: CanvasMark) -> Mask:
    assert mark.mask is not None, "a block holds only text"
    return mark.mask
