"""Identifiers burned into a screen in the ways that make them hard to find."""

import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

import cv2
import numpy as np

from phigate.corpus.canvas import DoesNotFit, Point, Span
from phigate.corpus.lettering import Mask, Pen, letter
from phigate.corpus.scenes.screens import DEEP_WHITE, Screen
from phigate.corpus.scenes.textures import Picture
from phigate.model.geometry import Box, grow, region

# Given the ground under a mask in 8-bit levels, the grey to print in, or None if it could not be read there.
Ink = Callable[[Picture], float | None]

_SPOTS_TRIED = 150
_READABLE_CONTRAST = 60


def over_tissue(screen: Screen, span: Span, rng: Random) -> None:
    def ink(ground: Picture) -> float | None:
        return _strong_ink(ground) if np.median(ground) > 35 else None

    pen = replace(screen.pen, size_px=min(screen.pen.size_px, rng.randint(13, 19)))
    _burn(screen, span, letter(span.text, pen).mask, ink, _anywhere(screen, rng))


def low_contrast(screen: Screen, span: Span, rng: Random) -> None:
    step = rng.randint(14, 40)

    def ink(ground: Picture) -> float | None:
        level = float(ground.mean())
        return None if np.ptp(ground) > step / 3 else level + (step if level < 128 else -step)

    _burn(screen, span, letter(span.text, screen.pen).mask, ink, _anywhere(screen, rng))


def small_type(screen: Screen, span: Span, rng: Random) -> None:
    pen = replace(screen.pen, size_px=rng.randint(8, 10))
    _burn(screen, span, letter(span.text, pen).mask, _ink_on_calm_ground, _anywhere(screen, rng))


def turned(screen: Screen, span: Span, rng: Random) -> None:
    degrees = rng.choice((90, 90, 270, 270, 180, rng.choice((-1, 1)) * rng.uniform(10, 40)))
    _burn(screen, span, _turned_mask(span.text, screen.pen, degrees), _ink_on_calm_ground, _anywhere(screen, rng))


def at_edge(screen: Screen, span: Span, rng: Random) -> None:
    mask, (width, height) = letter(span.text, screen.pen).mask, screen.canvas.size
    right, bottom = width - mask.shape[1], height - len(mask)
    spots = (rng.choice(((x, 0), (x, bottom), (0, y), (right, y))) for x, y in _anywhere(screen, rng))
    _burn(screen, span, mask, _ink_on_calm_ground, spots)


def outside_window(screen: Screen, span: Span, rng: Random) -> None:
    """Print in stored values that the file's window shows as all black, or on a plate that it shows as all white."""
    black, white = screen.window or (0, 0)
    mask, canvas = letter(span.text, screen.pen).mask, screen.canvas
    for box in _clear_boxes(screen, mask, _anywhere(screen, rng)):
        plate = grow(box, 3, canvas.size)
        if canvas.pixels[region(plate)].max() < black // 4:
            below = rng.random() < 0.6
            if not below:
                canvas.fill(plate, white + 200)
            value = rng.randint(black // 2, black - 40) if below else white + rng.randint(600, 1800)
            canvas.stamp(span, mask, box[:2], value)
            return
    raise DoesNotFit


def _burn(screen: Screen, span: Span, mask: Mask, ink: Ink, spots: Iterator[Point]) -> None:
    step = DEEP_WHITE / 255 if screen.window else 1
    for box in _clear_boxes(screen, mask, spots):
        ground = screen.canvas.pixels[region(box)][mask > 0]
        level = ink(ground / step)
        if level is not None:
            screen.canvas.stamp(span, mask, box[:2], round(level * step))
            return
    raise DoesNotFit


def _clear_boxes(screen: Screen, mask: Mask, spots: Iterator[Point]) -> Iterator[Box]:
    boxes = ((x, y, x + mask.shape[1], y + len(mask)) for x, y in spots)
    return filter(screen.canvas.is_clear, boxes)


def _anywhere(screen: Screen, rng: Random) -> Iterator[Point]:
    width, height = screen.canvas.size
    return ((rng.randrange(4, width), rng.randrange(4, height)) for _ in range(_SPOTS_TRIED))


def _strong_ink(ground: Picture) -> float | None:
    ink = 255 if ground.mean() < 150 else 0
    # A bright speck under a stroke does no harm, but a bone under a whole letter would hide it.
    lost = np.abs(ground - ink) < _READABLE_CONTRAST
    return ink if lost.mean() < 0.01 else None


def _ink_on_calm_ground(ground: Picture) -> float | None:
    return _strong_ink(ground) if ground.std() < 8 else None


def _turned_mask(text: str, pen: Pen, degrees: float) -> Mask:
    mask = letter(text, pen).mask
    if degrees % 90 == 0:
        return np.ascontiguousarray(np.rot90(mask, int(degrees) // 90))
    side = math.ceil(math.hypot(*mask.shape)) + 4
    matrix = cv2.getRotationMatrix2D((mask.shape[1] / 2, len(mask) / 2), degrees, 1)
    matrix[:, 2] = matrix[:, 2] + np.array([side - mask.shape[1], side - len(mask)]) / 2
    square = cv2.warpAffine(mask, matrix, (side, side))
    x, y, width, height = cv2.boundingRect(square)
    return square[y : y + height, x : x + width]
