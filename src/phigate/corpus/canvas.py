"""A picture being drawn, which keeps the answer key for what is drawn on it."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.corpus.lettering import Colour, Mask, Pen, Symbology, barcode_mask, letter, text_width
from phigate.formats.png import encode_png
from phigate.model.answers import AssetKey, Identifier, Keep
from phigate.model.exchange import VisionAsset
from phigate.model.geometry import Box, grow, overlaps, region
from phigate.model.places import PIXELS

Point = tuple[int, int]
Align = Literal["left", "centre", "right"]

# The empty pixels between an identifier's box and any other text or keep box.
CLEARANCE_PX = 4
# A span's kind is one of these two, or else the kind of an identifier.
PLAIN = "plain"  # a label or title, which a redactor may keep or mask
KEEP = "keep"
_SMALLEST_REGION_PX = 16


class DoesNotFit(Exception):
    """Something was to be drawn past the edge of the picture."""


class Span(NamedTuple):
    text: str
    kind: str = PLAIN
    conditions: tuple[str, ...] = ()

    def under(self, *conditions: str) -> "Span":
        return self._replace(conditions=tuple(dict.fromkeys((*self.conditions, *conditions))))


@dataclass(frozen=True)
class CanvasMark:
    """Something on the canvas. A region to keep has no mask."""

    span: Span
    box: Box
    mask: Mask | None = None

    @property
    def is_identifier(self) -> bool:
        return self.span.kind not in (PLAIN, KEEP)


class Canvas:
    """Draws in place on an integer array of any depth, H×W or H×W×C.

    A line of text is placed by its top left corner, and reaches about 1.25 × the type size below it.
    """

    def __init__(self, pixels: NDArray[Any], *, place: str = PIXELS, frame: int = 0) -> None:
        self.pixels = pixels
        self.place = place
        self.frame = frame
        self.marks: list[CanvasMark] = []

    @property
    def size(self) -> tuple[int, int]:
        return self.pixels.shape[1], self.pixels.shape[0]

    @property
    def identifiers(self) -> tuple[Identifier, ...]:
        return tuple(
            Identifier(
                kind=mark.span.kind,
                text=mark.span.text,
                place=self.place,
                frame=self.frame,
                box=mark.box,
                conditions=mark.span.conditions,
                ink=encode_png(mark.mask),
            )
            for mark in self.marks
            if mark.is_identifier and mark.mask is not None
        )

    @property
    def keeps(self) -> tuple[Keep, ...]:
        kept = [mark for mark in self.marks if mark.span.kind == KEEP]
        return tuple(Keep(text=mark.span.text, frame=self.frame, box=mark.box) for mark in kept)

    def png(self, name: str) -> tuple[VisionAsset, AssetKey]:
        """The picture as an input file, with its key."""
        key = AssetKey(file=name, identifiers=self.identifiers, keep=self.keeps)
        return VisionAsset(payload=encode_png(self.pixels), name=name), key

    def write(self, spans: Span | Sequence[Span], at: Point, pen: Pen, align: Align = "left") -> Box:
        """Write spans on one line, a space apart and clear of each other. Gives the box around them all."""
        spans = [spans] if isinstance(spans, Span) else spans
        placed, width = _set_line(spans, pen)
        x = at[0] - {"left": 0, "centre": width // 2, "right": width}[align]
        baseline = at[1] + pen.size_px
        boxes = [self.stamp(span, mask, (x + left, baseline + top), pen.colour) for span, mask, left, top in placed]
        return enclosing(boxes)

    def barcode(
        self,
        payload: str,
        at: Point,
        symbology: Symbology,
        *,
        module_px: int,
        dark: Colour,
        paper: Colour | None = None,
    ) -> Box:
        """Draw a symbol from its top left corner. With `paper`, first lay a quiet zone of 10 or 4 modules round it."""
        mask = barcode_mask(payload, symbology, module_px)
        if paper is not None:
            quiet_px = module_px * (10 if symbology == "Code128" else 4)
            self.fill(grow(_box_at(at, mask), quiet_px, self.size), paper)
        return self.stamp(Span(payload, "barcode"), mask, at, dark)

    def stamp(self, span: Span, mask: Mask, at: Point, colour: Colour) -> Box:
        """Paint through any mask from its top left corner, and record it as `span`."""
        box = _box_at(at, mask)
        if min(at) < 0 or box[2] > self.size[0] or box[3] > self.size[1]:
            raise DoesNotFit
        _paint(self.pixels[region(box)], mask, colour)
        self.marks.append(CanvasMark(span, box, mask))
        return box

    def keep_region(self, box: Box) -> None:
        """Record anatomy or tissue that must survive."""
        self.marks.append(CanvasMark(Span("", KEEP), box))

    def fill(self, box: Box, colour: Colour) -> None:
        """Paint a panel or a rule, which is background and not recorded."""
        target = self.pixels[region(box)]
        target[:] = _row_of(colour, target)

    def is_clear(self, box: Box) -> bool:
        """Whether a box lies inside the picture, clear of everything recorded."""
        inside = min(box) >= 0 and box[2] <= self.size[0] and box[3] <= self.size[1]
        near = grow(box, CLEARANCE_PX, self.size)
        return inside and not any(overlaps(near, mark.box) for mark in self.marks)

    def is_crowded(self) -> bool:
        """Whether any identifier is too near another mark."""
        halos = [(mark, grow(mark.box, CLEARANCE_PX, self.size)) for mark in self.marks if mark.is_identifier]
        return any(overlaps(halo, other.box) and other is not mark for mark, halo in halos for other in self.marks)

    def add_condition(self, condition: str, applies: Callable[[CanvasMark], bool] = lambda _: True) -> None:
        """Record a condition on what has been drawn so far."""
        self.move_marks(lambda mark: replace(mark, span=mark.span.under(condition)) if applies(mark) else mark)

    def release_keeps(self, applies: Callable[[CanvasMark], bool]) -> None:
        """Let a redactor keep or mask these."""
        self.move_marks(
            lambda mark: (
                replace(mark, span=mark.span._replace(kind=PLAIN)) if mark.span.kind == KEEP and applies(mark) else mark
            )
        )

    def release_crowded_keeps(self) -> None:
        """Let go of text that an identifier's box reaches, as it can once the picture is askew."""
        halos = [grow(mark.box, CLEARANCE_PX, self.size) for mark in self.marks if mark.is_identifier]
        self.release_keeps(lambda mark: any(overlaps(mark.box, halo) for halo in halos))

    def keep_clear_part(self, box: Box, margin_px: int) -> Box:
        """Record a large part of a region that is clear of all text by a margin, and give it."""
        for mark in self.marks:
            near = grow(mark.box, margin_px, self.size)
            if mark.span.text and overlaps(near, box):
                left, top, right, bottom = box
                parts = [(left, top, near[0], bottom), (near[2], top, right, bottom)]
                parts += [(left, top, right, near[1]), (left, near[3], right, bottom)]
                box = max(parts, key=lambda part: max(part[2] - part[0], 0) * max(part[3] - part[1], 0))
        if min(box[2] - box[0], box[3] - box[1]) < _SMALLEST_REGION_PX:
            raise DoesNotFit
        self.keep_region(box)
        return box

    def move_marks(self, move: Callable[[CanvasMark], CanvasMark]) -> None:
        """Follow a change that was made to the whole picture, such as a skew."""
        self.marks = [move(mark) for mark in self.marks]


def line_width(spans: Sequence[Span], pen: Pen) -> int:
    """The width that `Canvas.write` needs for these spans, at most."""
    gap = max(text_width(" ", pen), CLEARANCE_PX + 2)
    return sum(text_width(span.text, pen) + gap for span in spans)


def fitted(spans: Sequence[Span], pen: Pen, width_px: int, smallest_px: int = 11) -> Pen:
    """The pen, made as much smaller as the line needs to fit a width."""
    while pen.size_px > smallest_px and (needed := line_width(spans, pen)) > width_px:
        pen = replace(pen, size_px=max(smallest_px, min(pen.size_px - 1, pen.size_px * width_px // needed)))
    return pen


def enclosing(boxes: Iterable[Box]) -> Box:
    lefts, tops, rights, bottoms = zip(*boxes, strict=True)
    return min(lefts), min(tops), max(rights), max(bottoms)


def shifted(box: Box, by: Point) -> Box:
    return box[0] + by[0], box[1] + by[1], box[2] + by[0], box[3] + by[1]


def _set_line(spans: Sequence[Span], pen: Pen) -> tuple[list[tuple[Span, Mask, int, int]], int]:
    placed: list[tuple[Span, Mask, int, int]] = []
    space = text_width(" ", pen)
    x = inked_to = 0
    for span in spans:
        mask, left, top, advance = letter(span.text, pen)
        if placed:
            x = max(x + (0 if span.text[0] in ",." else space), inked_to + CLEARANCE_PX - left)
        placed.append((span, mask, x + left, top))
        inked_to = x + left + mask.shape[1]
        x += round(advance)
    return placed, inked_to


def _box_at(at: Point, mask: Mask) -> Box:
    return at[0], at[1], at[0] + mask.shape[1], at[1] + mask.shape[0]


def _row_of(colour: Colour, picture: NDArray[Any]) -> NDArray[Any]:
    # NumPy copies whole rows far faster than it repeats three channels.
    return np.full(picture.shape[1:], colour, picture.dtype)


def _paint(target: NDArray[Any], mask: Mask, colour: Colour) -> None:
    cover = mask * np.float32(1 / 255)
    if target.dtype == np.uint8:
        ink = np.empty(target.shape, np.uint8)
        ink[:] = _row_of(colour, target)
        target[:] = cv2.blendLinear(ink, target, cover, 1 - cover).reshape(target.shape)
    else:
        cover = cover.reshape(cover.shape + (1,) * (target.ndim - 2))
        target[:] = np.rint(target + (np.asarray(colour, np.float64) - target) * cover)
