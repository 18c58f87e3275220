"""Drawn radiographs, as brightness from 0 to 1."""

import math
from functools import cache
from random import Random

import numpy as np

from phigate.corpus.scenes.shapes import ShapeLayer, mirrored
from phigate.corpus.scenes.textures import Picture, blur, clouds

_SIDE_PX = 384
_SIZE = (_SIDE_PX, _SIDE_PX)
_HALF_TORSO = (
    *((0.5, -0.1), (0.41, -0.1), (0.41, 0.06), (0.39, 0.12), (0.22, 0.165), (0.02, 0.18), (-0.08, 0.3), (-0.05, 0.5)),
    *((0.07, 0.4), (0.08, 0.6), (0.07, 0.9), (0.09, 1.1), (0.5, 1.1)),
)
_LUNG = (
    *((0.45, 0.19), (0.37, 0.16), (0.25, 0.24), (0.17, 0.42), (0.135, 0.66), (0.125, 0.88), (0.14, 0.88)),
    *((0.19, 0.77), (0.31, 0.72), (0.45, 0.78), (0.455, 0.72), (0.45, 0.45)),
)
_FEMUR = (
    *((0.42, -0.1), (0.42, 0.1), (0.41, 0.26), (0.32, 0.37), (0.31, 0.47), (0.37, 0.51), (0.46, 0.49), (0.5, 0.45)),
    *((0.54, 0.49), (0.64, 0.51), (0.69, 0.46), (0.68, 0.36), (0.58, 0.26), (0.56, 0.1), (0.56, -0.1)),
)
_TIBIA = (
    *((0.32, 0.53), (0.45, 0.535), (0.48, 0.49), (0.5, 0.52), (0.52, 0.49), (0.55, 0.535), (0.69, 0.53), (0.69, 0.59)),
    *((0.59, 0.69), (0.56, 0.86), (0.555, 1.1), (0.445, 1.1), (0.44, 0.86), (0.41, 0.69), (0.31, 0.59)),
)


def chest(rng: Random) -> Picture:
    torso = ShapeLayer(_SIDE_PX).blob([*_HALF_TORSO, *reversed(mirrored(_HALF_TORSO))], 1)
    lungs = ShapeLayer(_SIDE_PX).blob(_LUNG, 1).blob([(x, y * 1.03) for x, y in mirrored(_LUNG)], 1)
    heart = rng.uniform(0.15, 0.2)
    lungs.oval(0.56, 0.66, heart, 0.13, 0.12, 28).oval(0.545, 0.36, 0.045, 0.045, 0.1).oval(0.53, 0.5, 0.07, 0.12, 0.1)
    lungs.curve([(0.5, 0.02), (0.5, 0.25), (0.49, 0.4)], 0.03, 0.3).oval(0.69, 0.85, 0.06, 0.03, 0.4)
    air = lungs.soft(0.006) * 0.55 + lungs.soft(0.035) * 0.45
    lower = np.linspace(0.5, 0.76, _SIDE_PX, dtype=np.float32)[:, None]
    body = (torso.soft(0.004) * 0.3 + torso.soft(0.045) * 0.7) * lower
    markings = _vessels(rng) + clouds(rng, _SIZE, 4) * 0.012
    picture: Picture = (
        0.03 + body * (1 - 0.8 * air) + air * markings + _ribs(rng) * (0.3 + air) + _spine_and_shoulders()
    )
    return picture


def knee(rng: Random) -> Picture:
    leg = ShapeLayer(_SIDE_PX).blob([(0.24, -0.2), (0.27, 0.5), (0.27, 1.2), (0.73, 1.2), (0.74, 0.5), (0.77, -0.2)], 1)
    gap = rng.uniform(0, 0.012)
    bones = ShapeLayer(_SIDE_PX).blob(_FEMUR, 1).blob([(x, y + gap) for x, y in _TIBIA], 1)
    others = ShapeLayer(_SIDE_PX).oval(0.5, 0.35, 0.085, 0.085, 0.6).oval(0.345, 0.66, 0.042, 0.05, 1)
    others.curve([(0.345, 0.67), (0.36, 0.8), (0.365, 1.05)], 0.04, 1)
    bone = bones.soft(0.002)
    cortex = np.maximum(bone - bones.soft(0.014), 0)
    shaft = np.abs(np.linspace(-1, 1, _SIDE_PX, dtype=np.float32))[:, None]
    trabeculae = 0.3 + clouds(rng, _SIZE, 2) * 0.016 + clouds(rng, _SIZE, 24) * 0.018
    soft_tissue = leg.soft(0.004) * 0.08 + leg.soft(0.05) * 0.24
    picture: Picture = 0.02 + soft_tissue + bone * trabeculae + cortex * (0.3 + 0.6 * shaft) + others.soft(0.004) * 0.2
    return picture


def _ribs(rng: Random) -> Picture:
    back, front = ShapeLayer(_SIDE_PX), ShapeLayer(_SIDE_PX)
    for number in range(10):
        y = 0.19 + number * 0.064 + rng.uniform(-0.004, 0.004)
        side = 0.5 - 0.38 * (1 - 0.58 * math.exp(-number / 1.9))
        arc = [(0.47, y + 0.012), (0.3 + side / 3, y - 0.025), (side + 0.02, y + 0.03), (side - 0.008, y + 0.11)]
        forward = [(side - 0.005, y + 0.1), (side + 0.04, y + 0.17), (side + 0.15, y + 0.21)]
        for layer, points in ((back, arc), (front, forward)):
            layer.curve(points, 0.022, 1).curve(mirrored(points), 0.022, 1)
    return back.soft(0.003) * 0.1 + front.soft(0.005) * 0.05


@cache
def _spine_and_shoulders() -> Picture:
    bones = ShapeLayer(_SIDE_PX)
    for number in range(20):
        top = number * 0.052
        bones.blob([(0.462, top), (0.538, top), (0.53, top + 0.022), (0.538, top + 0.045), (0.462, top + 0.045)], 0.7)
        bones.oval(0.5, top + 0.03, 0.007, 0.014, 1)
    clavicle = [(0.46, 0.27), (0.37, 0.25), (0.27, 0.205), (0.12, 0.205)]
    scapula = [(0.12, 0.24), (0.22, 0.25), (0.22, 0.4), (0.17, 0.52), (0.12, 0.34)]
    arm = [(0.04, 0.28), (0.01, 0.36), (-0.03, 0.48)]
    for flip in (list, mirrored):
        bones.blob(flip(scapula), 0.4).curve(flip(clavicle), 0.024, 1.1).curve(flip(arm), 0.05, 1.2)
    bones.oval(0.055, 0.275, 0.052, 0.052, 1.2).oval(0.945, 0.275, 0.052, 0.052, 1.2)
    return bones.soft(0.004) * 0.13


def _vessels(rng: Random) -> Picture:
    tree = ShapeLayer(_SIDE_PX)
    for side, hilum_y in ((-1, 0.49), (1, 0.46)):
        for _ in range(22):
            x, y, heading = 0.5 + side * 0.07, hilum_y + rng.uniform(-0.04, 0.05), rng.uniform(-1.3, 1.4)
            points = [(x, y)]
            for _ in range(4):
                heading += rng.uniform(-0.4, 0.4)
                x, y = x + side * 0.06 * math.cos(heading), y + 0.07 * math.sin(heading)
                points.append((x, y))
            tree.curve(points, 0.003, 0.7).curve(points[:3], 0.007, 1)
    return blur(tree.values, 1.3) * 0.12
