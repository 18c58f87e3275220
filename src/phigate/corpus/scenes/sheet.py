"""A sheet of paper that text flows down."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from random import Random
from typing import Self

import cv2
import numpy as np

from phigate.corpus.canvas import KEEP, PLAIN, Align, Canvas, Span, fitted, line_width
from phigate.corpus.lettering import MONO, SANS, SERIF, TIMES, Colour, Family, Pen
from phigate.corpus.scenes.textures import Picture, grain
from phigate.model.geometry import Box

Line = Sequence[Span]

_LETTER_IN, _A4_IN = (8.5, 11.0), (8.27, 11.69)
# Each family with its body sizes in points. The serif is small for its size.
_BODY_TYPE = ((SANS, 9, 11), (SANS, 9, 11), (SERIF, 9, 11), (TIMES, 11, 13), (TIMES, 11, 13), (MONO, 8.5, 10))
_ACCENTS = ((24, 62, 128), (12, 92, 96), (120, 28, 44), (40, 84, 44))


@dataclass(frozen=True, kw_only=True)
class Stationery:
    """One institution's paper and type, as one scanner saw them."""

    dpi: int
    inches: tuple[float, float]
    family: Family
    body_px: int
    # The smallest and largest type on the page.
    sizes_px: tuple[int, int] = (11, 40)
    # The space from one line to the next, as a multiple of the least that keeps them clear.
    leading: float
    paper: int
    grain: float
    ink: int
    # A colour makes the scan RGB.
    accent: Colour
    # Whether the letterhead is light type on a dark band.
    banded: bool

    @classmethod
    def choose(cls, rng: Random, language: str, dpi: int) -> Self:
        family, smallest_pt, largest_pt = rng.choice(_BODY_TYPE)
        clean, ink = rng.random() < 0.4, rng.choice((0, 15, 30, 50, 80))
        return cls(
            dpi=dpi,
            inches=_LETTER_IN if language == "en" else _A4_IN,
            family=family,
            body_px=max(12, round(rng.uniform(smallest_pt, largest_pt) * dpi / 72)),
            leading=rng.uniform(1, 1.2),
            paper=255 if clean else rng.randrange(232, 252),
            grain=0 if clean else rng.uniform(0.5, 1.8),
            ink=ink,
            accent=rng.choice(_ACCENTS) if rng.random() < 0.25 else ink,
            banded=rng.random() < 0.3,
        )

    def blank(self, rng: Random) -> Picture:
        width, height = (round(side * self.dpi) for side in self.inches)
        flat = not self.grain
        paper = (
            np.full((height, width), self.paper, np.uint8)
            if flat
            else grain(rng, (width, height), self.paper, self.grain)
        )
        return cv2.cvtColor(paper, cv2.COLOR_GRAY2RGB) if isinstance(self.accent, tuple) else paper


class PaperSheet:
    def __init__(self, stationery: Stationery, scanner: Random) -> None:
        self.stationery = stationery
        self.canvas = Canvas(stationery.blank(scanner))
        # No two sheets lie quite the same way on the glass.
        self.left = round(stationery.dpi * scanner.uniform(0.65, 0.95))
        self.width = self.canvas.size[0] - round(stationery.dpi * 1.6)
        self.y = round(stationery.dpi * scanner.uniform(0.5, 0.75))
        soft = bool(stationery.grain) and stationery.dpi >= 150
        self.body = Pen(stationery.family.regular, stationery.body_px, stationery.ink, soft)
        self.bold = replace(self.body, font=stationery.family.bold)

    def x(self, share: float) -> int:
        """The column that lies this share of the way between the margins."""
        return self.left + round(self.width * share)

    def scaled(self, pen: Pen, factor: float) -> Pen:
        smallest, largest = self.stationery.sizes_px
        return replace(pen, size_px=min(max(round(pen.size_px * factor), smallest), largest))

    def put(self, spans: Line, pen: Pen, start: float = 0, end: float = 1, align: Align = "left") -> Box:
        """Write between two columns on the current line, in smaller type if need be, and stay on that line."""
        fit = fitted(spans, pen, self.x(end) - self.x(start), self.stationery.sizes_px[0])
        x = self.x({"left": start, "centre": (start + end) / 2, "right": end}[align])
        return self.canvas.write(spans, (x, self.y + pen.size_px - fit.size_px), fit, align)

    def line(self, spans: Line, pen: Pen | None = None, align: Align = "left") -> None:
        pen = pen or self.body
        self.put(spans, pen, align=align)
        self.y += round(pen.line_px * self.stationery.leading)

    def row(self, cells: Sequence[Line], starts: Sequence[float], pen: Pen | None = None) -> list[Box]:
        pen = pen or self.body
        ends = [*(start - 0.015 for start in starts[1:]), 1]
        boxes = [self.put(cell, pen, start, end) for cell, start, end in zip(cells, starts, ends, strict=False)]
        self.y += round(pen.line_px * self.stationery.leading)
        return boxes

    def paragraph(self, spans: Line) -> None:
        for line in _wrapped(spans, self.body, self.width):
            self.line(line)
        self.skip()

    def heading(self, text: str) -> None:
        self.line([Span(text)], replace(self.bold, colour=self.stationery.accent))

    def skip(self, lines: float = 1) -> None:
        self.y += round(self.body.line_px * lines)

    def rule(self) -> None:
        self.canvas.fill((self.left, self.y + 4, self.x(1), self.y + 4 + self.hairline_px), self.stationery.accent)
        self.y += 8 + self.body.size_px // 3

    def outline(self, box: Box) -> None:
        left, top, right, bottom = box
        thick = self.hairline_px
        for x in (left, right):
            self.canvas.fill((x, top, x + thick, bottom + thick), self.stationery.ink)
        for y in (top, bottom):
            self.canvas.fill((left, y, right, y + thick), self.stationery.ink)

    @property
    def hairline_px(self) -> int:
        return 1 + (self.stationery.dpi > 150)


def _wrapped(spans: Line, pen: Pen, width_px: int) -> Iterator[Line]:
    """Break a paragraph between words, but never inside an identifier or before a comma."""
    line: list[Span] = []
    used_px = 0
    for span in spans:
        for text in span.text.split() if span.kind in (PLAIN, KEEP) else [span.text]:
            word = Span(text, span.kind)
            needed_px = line_width([word], pen)
            if line and used_px + needed_px > width_px and text[0] not in ",.":
                yield _merged(line)
                line, used_px = [], 0
            line.append(word)
            used_px += needed_px
    yield _merged(line)


def _merged(words: Line) -> Line:
    spans: list[Span] = []
    for kind, run in groupby(words, lambda word: word.kind):
        texts = [word.text for word in run]
        spans += [Span(text, kind) for text in ([" ".join(texts)] if kind in (PLAIN, KEEP) else texts)]
    return spans
