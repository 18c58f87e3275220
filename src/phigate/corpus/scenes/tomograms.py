"""Drawn axial CT slices, in Hounsfield units."""

import math
from random import Random

import numpy as np

from phigate.corpus.scenes.shapes import ShapeLayer, mirrored
from phigate.corpus.scenes.textures import Picture, clouds

_AIR, _UNSCANNED = -1000, -2000
_SIDE_PX = 384
_SIZE = (_SIDE_PX, _SIDE_PX)
_FAT, _MUSCLE, _BLOOD, _MARROW, _BONE = -95, 48, 190, 230, 800


def head(rng: Random) -> Picture:
    slab = ShapeLayer(_SIDE_PX, _AIR)
    for radius, value in ((0.335, 10), (0.32, 1100), (0.296, 8), (0.291, 41), (0.25, 35), (0.23, 29)):
        slab.oval(0.5, 0.5, radius, radius + 0.075, value)
    for step in range(38):
        angle, depth = step * math.tau / 38 + rng.uniform(-0.05, 0.05), rng.uniform(0.06, 0.11)
        fold = [
            (0.5 + (0.285 - inward) * math.cos(turned), 0.5 + (0.36 - inward) * math.sin(turned))
            for inward, turned in ((0, angle), (depth / 2, angle + rng.uniform(-0.09, 0.09)), (depth, angle))
        ]
        slab.curve(fold, 0.018, 40).curve(fold[:2], 0.003, 14)
    wide = rng.uniform(0, 0.02)
    horn = [(0.494, 0.42), (0.45, 0.34), (0.42 - wide, 0.36), (0.465 - wide, 0.46), (0.494, 0.53)]
    atrium = [(0.47, 0.56), (0.42 - wide, 0.6), (0.39 - wide, 0.69), (0.44, 0.64)]
    for flip in (list, mirrored):
        slab.blob(flip([(0.44, 0.4), (0.37, 0.44), (0.38, 0.55), (0.48, 0.57)]), 38)
        slab.blob(flip(horn), 5).blob(flip(atrium), 5)
    slab.curve([(0.5, 0.14), (0.5, 0.33)], 0.003, 60).curve([(0.5, 0.66), (0.5, 0.86)], 0.003, 60)
    return slab.soft(0.002) + clouds(rng, _SIZE, 9)


def abdomen(rng: Random) -> Picture:
    slab = _trunk(rng).oval(0.5, 0.5, 0.345, 0.235, _FAT)
    liver = [
        (0.17, 0.56),
        (0.16, 0.4),
        (0.29, 0.28),
        (0.48, 0.27),
        (0.53, 0.33),
        (0.39, 0.43),
        (0.28, 0.54),
        (0.24, 0.67),
    ]
    slab.blob(liver, 108).oval(0.4, 0.385, 0.036, 0.022, 12, -35)
    for _ in range(12):
        slab.oval(
            rng.uniform(0.2, 0.32), rng.uniform(0.38, 0.5), rng.uniform(0.003, 0.012), 0.004, 170, rng.random() * 180
        )
    slab.blob([(0.8, 0.45), (0.845, 0.52), (0.79, 0.65), (0.73, 0.67), (0.775, 0.56)], 122)
    slab.curve([(0.45, 0.46), (0.54, 0.42), (0.63, 0.47), (0.7, 0.5)], 0.03, 92)
    for _ in range(8):
        x, y, radius = rng.uniform(0.56, 0.73), rng.uniform(0.33, 0.43), rng.uniform(0.018, 0.032)
        slab.oval(x, y, radius * 1.3, radius, 85, rng.random() * 180)
        slab.oval(x, y - 0.002, radius * 0.8, radius * 0.65, rng.choice((20, 30, -700)))
    for x, tilt, inward in ((0.345, 35, 0.018), (0.665, -35, -0.018)):
        slab.oval(x, 0.6, 0.05, 0.064, 185, tilt).oval(x, 0.6, 0.033, 0.046, 120, tilt)
        slab.oval(x + inward, 0.585, 0.03, 0.013, -60, -tilt)
    slab.oval(0.53, 0.505, 0.023, 0.023, _BLOOD).oval(0.45, 0.505, 0.028, 0.018, 135)
    return _with_skeleton(slab, rng)


def thorax(rng: Random) -> Picture:
    slab = _trunk(rng)
    lung = [
        (0.47, 0.29),
        (0.33, 0.27),
        (0.19, 0.38),
        (0.15, 0.55),
        (0.26, 0.71),
        (0.42, 0.73),
        (0.44, 0.55),
        (0.41, 0.44),
    ]
    slab.blob(lung, -860).blob(mirrored(lung), -860)
    for side in (-1, 1):
        for _ in range(45):
            angle, reach = rng.uniform(-1.3, 1.4), rng.uniform(0.03, 0.2)
            x, y = 0.5 + side * (0.11 + reach * math.cos(angle)), 0.51 + reach * 0.9 * math.sin(angle)
            slab.oval(
                x, y, rng.uniform(0.003, 0.022 - reach / 14), 0.0045 - reach / 80, -150, side * math.degrees(angle)
            )
    slab.oval(0.53, 0.42, 0.135, 0.11, -60, -25).oval(0.53, 0.42, 0.125, 0.1, 70, -25)
    slab.oval(0.58, 0.41, 0.052, 0.036, _BLOOD, -40).oval(0.49, 0.375, 0.05, 0.028, 150, -30)
    slab.oval(0.5, 0.475, 0.05, 0.028, _BLOOD).oval(0.565, 0.565, 0.025, 0.025, _BLOOD)
    slab.oval(0.5, 0.262, 0.03, 0.012, 420)
    return _with_skeleton(slab, rng)


def in_field_of_view(slab: Picture) -> Picture:
    """Blank the corners, which a scanner does not reconstruct."""
    return np.minimum(slab, ShapeLayer(_SIDE_PX, _UNSCANNED).oval(0.5, 0.5, 0.5, 0.5, np.inf).values)


def _trunk(rng: Random) -> ShapeLayer:
    slab, fat = ShapeLayer(_SIDE_PX, _AIR), rng.uniform(0.02, 0.05)
    slab.curve([(0.12, 0.79), (0.3, 0.86), (0.7, 0.86), (0.88, 0.79)], 0.008, 150)
    slab.oval(0.5, 0.51, 0.385 + fat, 0.275 + fat, 10).oval(0.5, 0.51, 0.38 + fat, 0.27 + fat, _FAT)
    return slab.oval(0.5, 0.51, 0.378, 0.268, _MUSCLE)


def _with_skeleton(slab: ShapeLayer, rng: Random) -> Picture:
    slab.oval(0.44, 0.725, 0.058, 0.042, _MUSCLE).oval(0.56, 0.725, 0.058, 0.042, _MUSCLE)
    slab.oval(0.5, 0.595, 0.048, 0.043, _BONE).oval(0.5, 0.595, 0.042, 0.037, _MARROW)
    slab.curve([(0.43, 0.685), (0.5, 0.665), (0.57, 0.685)], 0.013, 600).curve([(0.5, 0.67), (0.5, 0.745)], 0.012, 600)
    slab.oval(0.5, 0.655, 0.03, 0.028, 600).oval(0.5, 0.652, 0.018, 0.017, 20)
    for step in range(4):
        angle = -0.45 + step * 0.48 + rng.uniform(-0.05, 0.05)
        for side in (-1, 1):
            x, y = 0.5 + side * 0.36 * math.cos(angle), 0.51 + 0.25 * math.sin(angle)
            slab.oval(x, y, 0.008, 0.02, _BONE, side * math.degrees(angle) * 1.2)
    values = slab.soft(0.0025)
    picture: Picture = values + np.float32(5) * clouds(rng, _SIZE, 5)
    return picture
