"""Text and barcodes as coverage masks. Glyphs are drawn once and kept, which is far faster than drawing lines."""

from dataclasses import dataclass
from functools import cache, lru_cache
from typing import Any, Literal, NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.corpus.typefaces import font_path as font_path
from phigate.corpus.typefaces import has_letters, open_font

# Rows × columns of uint8: how much of each pixel the ink covers.
Mask = NDArray[Any]
Colour = int | tuple[int, int, int]
Symbology = Literal["QRCode", "DataMatrix", "Code128"]
SYMBOLOGIES: tuple[Symbology, ...] = ("QRCode", "DataMatrix", "Code128")


class Family(NamedTuple):
    regular: str
    bold: str
    italic: str


SANS = Family("sans", "sans_bold", "sans_italic")
MONO = Family("mono", "mono_bold", "mono_italic")
SERIF = Family("slab", "slab_bold", "serif_italic")
TIMES = Family("serif", "serif_bold", "serif_italic")
SCREEN_FONTS = (SANS.regular, SANS.regular, SANS.bold, MONO.regular, MONO.bold)


class MissingLetter(Exception):
    """A typeface lacks a letter, and would print a box that the answer key does not describe."""


@dataclass(frozen=True)
class Pen:
    font: str  # a key of `typefaces.FACES`
    size_px: int
    # In the picture's own values. A single number is a grey, on an RGB picture too.
    colour: Colour
    # Spread by a pixel, as a scanner's optics leave print.
    soft: bool = False
    # Above 0, the type is not smoothed, and is made of square dots this wide.
    dot_px: int = 0

    @property
    def line_px(self) -> int:
        """A distance between lines at which their boxes stay clear of each other."""
        return round(self.size_px * 1.2) + 6


class Lettering(NamedTuple):
    """A tight mask, and where it lies from the pen's position on the baseline."""

    mask: Mask
    left: int
    top: int
    advance: float


def letter(text: str, pen: Pen) -> Lettering:
    """Set one line of text, which must have something visible in it."""
    cut = _cut(pen)
    line = _join([_word(word, cut) for word in text.split(" ")], _advances(cut)[" "])
    if not pen.soft:
        return line
    padded = cv2.copyMakeBorder(line.mask, 1, 1, 1, 1, cv2.BORDER_CONSTANT)
    blurred = cv2.GaussianBlur(padded, (3, 3), 0.55, borderType=cv2.BORDER_CONSTANT)
    return Lettering(blurred, line.left - 1, line.top - 1, line.advance)


def text_width(text: str, pen: Pen) -> int:
    """How far the pen moves over a line of text."""
    return round(sum(map(_advances(_cut(pen)).__getitem__, text)))


def barcode_mask(payload: str, symbology: Symbology, module_px: int, bar_height_px: int = 0) -> Mask:
    """The dark modules of a symbol, without its quiet zone. Only Code 128 has a bar height."""
    import zxingcpp

    symbol = zxingcpp.create_barcode(payload, getattr(zxingcpp.BarcodeFormat, symbology))
    dark: Mask = 255 - np.asarray(zxingcpp.write_barcode_to_image(symbol, add_quiet_zones=False))
    if symbology == "Code128":
        return dark[:1].repeat(bar_height_px or 20 * module_px, axis=0).repeat(module_px, axis=1)
    return dark.repeat(module_px, axis=0).repeat(module_px, axis=1)


class _Cut(NamedTuple):
    """As much of a pen as shapes its glyphs."""

    font: str
    size_px: int
    dot_px: int


def _cut(pen: Pen) -> _Cut:
    return _Cut(pen.font, pen.size_px // max(pen.dot_px, 1), pen.dot_px)


@lru_cache(maxsize=4096)
def _word(word: str, cut: _Cut) -> Lettering:
    return _join([_glyph(character, cut) for character in word], 0)


def _join(parts: list[Lettering], gap: float) -> Lettering:
    placed, x = [], 0.0
    for mask, left, top, advance in parts:
        if mask.size:
            placed.append((mask, round(x) + left, top))
        x += advance + gap
    if not placed:
        return Lettering(np.zeros((0, 0), np.uint8), 0, 0, max(x - gap, 0))
    left = min([start for _, start, _ in placed])
    top = min([start for _, _, start in placed])
    right = max([start + mask.shape[1] for mask, start, _ in placed])
    bottom = max([start + len(mask) for mask, _, start in placed])
    joined = np.zeros((bottom - top, right - left), np.uint8)
    inked_to = left
    for mask, column, row in placed:
        height, width = mask.shape
        cell = joined[row - top : row - top + height, column - left : column - left + width]
        cell[:] = mask if column >= inked_to else np.maximum(cell, mask)
        inked_to = max(inked_to, column + width)
    return Lettering(joined, left, top, x - gap)


@lru_cache(maxsize=16384)
def _glyph(character: str, cut: _Cut) -> Lettering:
    if not has_letters(cut.font, character):
        raise MissingLetter
    face, advance = open_font(cut.font, cut.size_px), _advances(cut)[character]
    # Unsmoothed, Pillow can misplace a lone glyph by a row, so the foot of an H after it gives the baseline.
    text, mode = (f"{character}    H", "1") if cut.dot_px else (character, "L")
    core, (left, top) = face.getmask2(text, mode, anchor="ls")
    if 0 in core.size:
        return Lettering(np.zeros((0, 0), np.uint8), 0, 0, advance)
    mask = np.frombuffer(bytes(core), np.uint8).reshape(core.size[::-1])
    if cut.dot_px:
        split = round(face.getlength(f"{character}  ", mode)) - left
        top = -1 - int(np.flatnonzero(mask[:, split:].any(axis=1))[-1])
        mask = np.ascontiguousarray(mask[:, :split])
    x, y, width, height = cv2.boundingRect(mask)
    dot = max(cut.dot_px, 1)
    dots = mask[y : y + height, x : x + width].repeat(dot, axis=0).repeat(dot, axis=1)
    return Lettering(dots, (left + x) * dot, (top + y) * dot, advance)


class _Advances(dict[str, float]):
    """How far the pen moves for each character, measured when first asked for."""

    def __init__(self, cut: _Cut) -> None:
        self._cut = cut

    def __missing__(self, character: str) -> float:
        font, size_px, dot_px = self._cut
        face = open_font(font, size_px)
        advance = round(face.getlength(character, "1")) * dot_px if dot_px else face.getlength(character)
        return self.setdefault(character, advance)


_advances = cache(_Advances)
