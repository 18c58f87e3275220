"""The suite's pictures. They are plain, and their text is easy to read: this suite tests the container."""

from random import Random
from typing import Any

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.corpus.canvas import KEEP, Canvas, Span, fitted
from phigate.corpus.lettering import SANS, Colour, Pen, letter
from phigate.model.geometry import region

# Whole JPEG blocks each way, so that the blocks line up under every orientation.
SCREEN_SIZE = 512, 384
_ANATOMY = 96, 112, 416, 336
_BANNER_PEN = Pen(SANS.regular, 16, 235)
_CAPTION_PEN = Pen(SANS.regular, 14, 200)


def texture(rng: Random, size: tuple[int, int], grain_px: int) -> NDArray[Any]:
    """Smooth 8-bit noise."""
    coarse = np.random.default_rng(rng.getrandbits(64)).integers(0, 256, (size[1] // grain_px, size[0] // grain_px))
    return cv2.resize(coarse.astype(np.uint8), size, interpolation=cv2.INTER_CUBIC)


def screen(rng: Random, spans: list[Span], *, colour: bool, frame: int = 0) -> Canvas:
    """A scan with up to three identifiers in its banner. Each frame differs, so that reordering them shows."""
    width, height = SCREEN_SIZE
    canvas = Canvas(np.zeros((height, width, 3) if colour else (height, width), np.uint8), frame=frame)
    canvas.pixels[region(_ANATOMY)] = _anatomy(rng, colour)
    canvas.keep_region(_ANATOMY)
    for line, span in enumerate(spans):
        canvas.write(span, (16 + rng.randrange(48), 8 + 32 * line), _BANNER_PEN)
    canvas.write(Span(f"MI 0.{rng.randrange(4, 10)}", KEEP), (16, 352), _CAPTION_PEN)
    canvas.write(Span(f"Depth {rng.randrange(8, 19)} cm", KEEP), (width - 16, 352), _CAPTION_PEN, "right")
    return canvas


def captioned(pixels: NDArray[Any], span: Span, place: str, colour: Colour, *, frame: int = 0) -> Canvas:
    """A side picture, such as an icon, with an identifier at its top left."""
    canvas = Canvas(pixels, place=place, frame=frame)
    canvas.write(span, (8, 8), fitted([span], Pen(SANS.regular, 16, colour), canvas.size[0] - 16))
    return canvas


def preview(rng: Random, span: Span, place: str) -> Canvas:
    """A small grey picture of a scan, with an identifier of its own."""
    pixels = np.zeros((128, 128), np.uint8)
    pixels[40:120, 8:120] = cv2.resize(_anatomy(rng, colour=False), (112, 80), interpolation=cv2.INTER_AREA)
    return captioned(pixels, span, place, 255)


def one_bit(size: tuple[int, int], span: Span, place: str, at: tuple[int, int]) -> Canvas:
    """An identifier in a plane of ones and zeros."""
    canvas = Canvas(np.zeros(size[::-1], np.uint8), place=place)
    mask = letter(span.text, fitted([span], Pen(SANS.bold, 16, 1), size[0] - 2 * at[0])).mask
    canvas.stamp(span, np.where(mask >= 128, np.uint8(255), np.uint8(0)), at, 1)
    return canvas


def _anatomy(rng: Random, colour: bool) -> NDArray[Any]:
    size = width, height = _ANATOMY[2] - _ANATOMY[0], _ANATOMY[3] - _ANATOMY[1]
    tissue = cv2.addWeighted(texture(rng, size, 32), 0.45, texture(rng, size, 4), 0.25, 10)
    sector = cv2.ellipse(np.zeros_like(tissue), (width // 2, 0), (height - 2, height - 2), 0, 46, 134, 1, cv2.FILLED)
    grey: NDArray[Any] = tissue * sector
    picture = cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB) if colour else grey
    # Flow toward the probe and away from it: swapped or unconverted channels change what they mean.
    for offset, flow in ((-36, (216, 40, 24)), (36, (24, 72, 216))):
        centre = width // 2 + offset + rng.randrange(-12, 13), rng.randrange(120, 170)
        cv2.ellipse(picture, centre, (22, 12), rng.randrange(180), 0, 360, flow, cv2.FILLED)
    return picture
