"""Drawn ultrasound: echoes along each beam, speckled and then swept into the probe's shape."""

from collections.abc import Callable
from functools import lru_cache
from random import Random
from typing import NamedTuple

import cv2
import numpy as np

from phigate.corpus.scenes.shapes import ShapeLayer, individual
from phigate.corpus.scenes.textures import Picture, Size, clouds, gaussian, to_bytes

_SIDE_PX = 256


class Probe(NamedTuple):
    half_angle: float  # in radians; 0 for a linear array
    # The radius of the probe's face, as a share of the depth shown.
    face: float


CURVED, SECTOR, LINEAR = Probe(0.56, 0.36), Probe(0.7, 0.02), Probe(0, 0)


class Sonogram(NamedTuple):
    draw: Callable[[ShapeLayer, Random], None]
    probe: Probe
    transducer: str
    depth_cm: int
    # The name of what is measured, and its range in cm.
    measure: tuple[str, float, float]


def sonogram(rng: Random, study: Sonogram, size: Size) -> Picture:
    """An 8-bit grey picture that is black outside the sweep."""
    echoes = ShapeLayer(_SIDE_PX, 92)
    if study.probe != SECTOR:
        _body_wall(echoes, rng)
    study.draw(echoes, rng)
    fading = np.linspace(1.1, 0.72, _SIDE_PX, dtype=np.float32)[:, None] * rng.uniform(0.9, 1.15)
    tissue = individual(echoes.soft(0.006), rng, 0.014) * fading * (1 + 0.06 * clouds(rng, (_SIDE_PX, _SIDE_PX), 14))
    # Speckle is longer across the beams than along them.
    beams = (_SIDE_PX, 384)
    speckle = cv2.resize(gaussian(rng, (128, 300)), beams, interpolation=cv2.INTER_CUBIC)
    lines = to_bytes(cv2.resize(tissue, beams) * (1 + 0.21 * speckle) + 2 * speckle + 3)
    return cv2.remap(lines, *_sweep(study.probe, size, beams), cv2.INTER_LINEAR)


@lru_cache(maxsize=24)
def _sweep(probe: Probe, size: Size, beams: Size) -> tuple[Picture, Picture]:
    """For each pixel of the screen, the beam and the sample that it shows."""
    width, height = size
    x, y = np.meshgrid(np.arange(width, dtype=np.float32) - width / 2, np.arange(height, dtype=np.float32))
    if probe.half_angle:
        outer, lift = 1 + probe.face, probe.face * float(np.cos(probe.half_angle))
        depth_px = min(height / (outer - lift), width / (2 * outer * float(np.sin(probe.half_angle))))
        radius, angle = cv2.cartToPolar(y + lift * depth_px, np.abs(x))
        across, down = np.copysign(angle, x) / probe.half_angle, radius / depth_px - probe.face
    else:
        across, down = x / (0.42 * width), y / height
    return cv2.convertMaps((across + 1) * (beams[0] / 2), down * beams[1], cv2.CV_16SC2)


def _body_wall(echoes: ShapeLayer, rng: Random) -> None:
    echoes.curve([(0, 0.06), (1, 0.06)], 0.13, 58)
    for depth in (0.005, 0.035, 0.06, 0.095, 0.13):
        fascia = [(step / 5, depth * rng.uniform(0.85, 1.15)) for step in range(6)]
        echoes.curve(fascia, rng.uniform(0.004, 0.012), rng.uniform(120, 200))


def _liver(echoes: ShapeLayer, rng: Random) -> None:
    echoes.blob([(-0.2, 0.5), (0.15, 0.8), (0.6, 0.87), (1.2, 0.72), (1.2, 1.3), (-0.2, 1.3)], 52)
    echoes.curve([(0, 0.62), (0.17, 0.8), (0.6, 0.86), (1, 0.78)], 0.02, 235)
    for _ in range(7):
        x, y, length, angle = (
            rng.uniform(0.15, 0.85),
            rng.uniform(0.25, 0.65),
            rng.uniform(0.02, 0.08),
            rng.gauss(0, 30),
        )
        echoes.oval(x, y, length + 0.008, length / 5 + 0.009, rng.choice((95, 175)), angle)
        echoes.oval(x, y, length, length / 5, 10, angle)


def _gallbladder(echoes: ShapeLayer, rng: Random) -> None:
    _liver(echoes, rng)
    echoes.oval(0.56, 0.66, 0.17, 0.2, 128).oval(0.55, 0.39, 0.25, 0.1, 180, -14).oval(0.55, 0.39, 0.235, 0.087, 4, -14)
    stone = rng.uniform(0.48, 0.58)
    echoes.curve([(stone, 0.5), (stone, 1)], 0.055, 20).oval(stone, 0.455, 0.036, 0.017, 245)


def _kidney(echoes: ShapeLayer, rng: Random) -> None:
    _liver(echoes, rng)
    echoes.oval(0.55, 0.52, 0.35, 0.155, 175, -10).oval(0.55, 0.52, 0.335, 0.14, 60, -10)
    for step in range(5):
        echoes.oval(0.35 + step * 0.1, 0.48 - step * 0.018, 0.026, 0.02, 30)
    for _ in range(16):
        x = rng.uniform(-0.17, 0.17)
        echoes.oval(0.55 + x, 0.535 - x / 6 + rng.uniform(-0.025, 0.025), 0.045, 0.02, rng.uniform(120, 215))


def _thyroid(echoes: ShapeLayer, rng: Random) -> None:
    echoes.oval(0.5, 0.8, 0.7, 0.25, 55).oval(0.3, 0.21, 0.36, 0.065, 150).oval(0.3, 0.21, 0.35, 0.055, 40)
    echoes.blob([(0.27, 0.34), (0.6, 0.26), (1.1, 0.2), (1.1, 0.34), (0.76, 0.37), (0.68, 0.7), (0.33, 0.66)], 138)
    echoes.oval(0.93, 0.53, 0.2, 0.19, 210).oval(0.93, 0.68, 0.2, 0.32, 24)
    echoes.oval(0.17, 0.5, 0.105, 0.11, 190).oval(0.17, 0.5, 0.088, 0.092, 4)
    radius = rng.uniform(0.04, 0.08)
    echoes.oval(0.5, 0.47, radius * 1.3, radius, 45).oval(0.5, 0.47, radius * 1.15, radius * 0.85, 85)


def _heart(echoes: ShapeLayer, rng: Random) -> None:
    echoes.oval(0.5, 0.5, 0.9, 0.9, 38).oval(0.52, 0.52, 0.44, 0.42, 165).oval(0.52, 0.51, 0.41, 0.4, 112)
    full = rng.uniform(0.9, 1.1)
    echoes.oval(0.66, 0.39, 0.17 * full, 0.23, 9).oval(0.28, 0.45, 0.12, 0.16 * full, 11)
    echoes.oval(0.62, 0.76, 0.105, 0.115, 9).oval(0.36, 0.75, 0.095, 0.11, 11)
    echoes.curve([(0.52, 0.63), (0.62, 0.55)], 0.012, 190).curve([(0.76, 0.63), (0.69, 0.57)], 0.012, 190)


STUDIES = {
    "liver": Sonogram(_liver, CURVED, "C5-1", 16, ("Dist", 3, 7)),
    "gallbladder": Sonogram(_gallbladder, CURVED, "C6-2", 14, ("Dist", 4, 8)),
    "kidney": Sonogram(_kidney, CURVED, "C5-2", 15, ("L", 9, 12)),
    "thyroid": Sonogram(_thyroid, LINEAR, "L12-5", 4, ("D1", 0.6, 1.8)),
    "heart": Sonogram(_heart, SECTOR, "S5-1", 17, ("LVIDd", 3.9, 5.6)),
}
