"""Drawn MR slices, as signal from 0 to 1."""

from random import Random

import cv2
import numpy as np

from phigate.corpus.scenes.shapes import ShapeLayer, mirrored
from phigate.corpus.scenes.textures import Picture, blur, clouds, mottle

_SIDE_PX = 384
_SIZE = (_SIDE_PX, _SIDE_PX)


def brain(rng: Random, *, t2: bool) -> Picture:
    """An axial slice through the ventricles."""
    fluid, cortex, white_matter = (0.9, 0.5, 0.33) if t2 else (0.1, 0.4, 0.6)
    head = ShapeLayer(_SIDE_PX)
    for radius, value in ((0.39, 0.4), (0.382, 0.8), (0.368, 0.06), (0.36, 0.3), (0.352, 0.05), (0.343, fluid)):
        head.oval(0.5, 0.5, radius, radius + 0.075, value)
    inside = ShapeLayer(_SIDE_PX).oval(0.5, 0.5, 0.338, 0.413, 1)
    inside.curve([(0.5, 0.05), (0.5, 0.3)], 0.006, 0).curve([(0.5, 0.68), (0.5, 0.95)], 0.006, 0)
    # Sulci run where smooth noise crosses zero, and close at an uneven depth.
    folds = np.abs(blur(clouds(rng, _SIZE, 15), 1.5)) * 9 + np.maximum(_depth(inside.values) - 16, 0) / 9
    matter = inside.values * (folds > 1.1 + 0.4 * clouds(rng, _SIZE, 20))
    tissue = cortex + (white_matter - cortex) * np.clip((_depth(matter) - 4) / 2.5, 0, 1)
    head.values = np.where(matter > 0, tissue, head.values).astype(np.float32)
    wide = rng.uniform(0, 0.025)
    ventricle = [
        (0.495, 0.4),
        (0.44, 0.31),
        (0.41 - wide, 0.34),
        (0.46 - wide, 0.47),
        (0.38 - wide, 0.68),
        (0.495, 0.56),
    ]
    for flip in (list, mirrored):
        head.blob(flip([(0.43, 0.38), (0.35, 0.43), (0.36, 0.55), (0.44, 0.52)]), (cortex + white_matter) / 2)
        head.blob(flip(ventricle), fluid)
    return _acquired(head, rng)


def spine(rng: Random, *, t2: bool) -> Picture:
    """A sagittal slice of the lower back."""
    fluid, disc = (0.92, 0.5) if t2 else (0.12, 0.24)
    heights = np.linspace(-0.1, 1.1, 9)
    bend = rng.uniform(0.04, 0.08)

    def column(x: float) -> list[tuple[float, float]]:
        return [(x + bend * 5 * (y - 0.55) ** 2, y) for y in heights]

    body = ShapeLayer(_SIDE_PX)
    body.curve(column(0.2), 0.5, 0.4)
    body.values *= np.clip(1 + 0.45 * mottle(rng, _SIZE, 40), 0.1, 1.6)
    for x, width, value in ((0.72, 0.17, 0.78), (0.6, 0.17, 0.24), (0.3, 0.04, 0.08), (0.4, 0.16, 0.07)):
        body.curve(column(x), width, value)
    body.curve(column(0.505), 0.055, fluid).curve(column(0.51)[:5], 0.02, 0.3).curve(column(0.515), 0.005, 0.35)
    for x, y in column(0.4):
        tilt = -bend * 520 * (y - 0.55)
        corners = cv2.boxPoints(((x, y), (0.135, 0.105), tilt)).repeat(2, axis=0)
        body.blob(corners.tolist(), rng.uniform(0.38, 0.46)).oval(x + 0.2, y + 0.05, 0.06, 0.028, 0.42, 20)
        body.oval(x + bend * 0.7 * (y - 0.55), y + 0.075, 0.052, 0.012, disc * rng.uniform(0.5, 1.1), tilt)
    return _acquired(body, rng, texture=0.09)


def _depth(inside: Picture) -> Picture:
    return cv2.distanceTransform((inside > 0).astype(np.uint8), cv2.DIST_L2, 3)


def _acquired(tissues: ShapeLayer, rng: Random, texture: float = 0.04) -> Picture:
    """With fine texture, and a coil that hears some parts better than others."""
    signal: Picture = tissues.soft(0.002) * (1 + texture * mottle(rng, _SIZE, 8) + 0.07 * clouds(rng, _SIZE, 200))
    return signal + 0.015
