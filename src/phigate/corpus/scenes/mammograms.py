"""Drawn mammograms, as brightness from 0 to 1. The chest wall is on the left."""

from random import Random

import numpy as np

from phigate.corpus.scenes.shapes import ShapeLayer, individual
from phigate.corpus.scenes.textures import Picture, clouds, mottle

_SIDE_PX = 640
_SIZE = (_SIDE_PX, _SIDE_PX)


def breast(rng: Random, *, oblique: bool) -> Picture:
    reach, level = rng.uniform(0.68, 0.85), 0.62 if oblique else 0.5
    upper = [(-0.2, -0.2), (0.36, -0.1), (0.42, 0.22)] if oblique else [(-0.2, 0), (0.05, 0.08), (0.5, 0.17)]
    outline = [*upper, (reach, level - 0.1), (reach, level + 0.13), (0.45, 0.88), (0.06, 0.9), (-0.2, 1.1)]
    body = ShapeLayer(_SIDE_PX).blob(outline, 1).oval(reach - 0.008, level + 0.02, 0.022, 0.022, 1)
    inside, thickness = body.soft(0.002), np.clip(2 * body.soft(0.04) - 1, 0, 1)
    gland = ShapeLayer(_SIDE_PX).oval(reach * 0.6, level - 0.02, reach * 0.27, 0.17, rng.uniform(0.2, 0.42)).soft(0.06)
    # Ligaments and ducts are thin ridges, which lie where smooth noise crosses zero.
    ridges = sum(np.exp(-((clouds(rng, _SIZE, cell_px) * 7) ** 2)) for cell_px in (14, 22, 36, 60, 90))
    picture = inside * (0.13 + 0.14 * thickness + (0.03 + 0.1 * gland) * ridges * thickness**0.5)
    picture += inside * (gland + (0.012 + 0.22 * gland) * mottle(rng, _SIZE, 40))
    picture += 0.5 * np.maximum(inside - body.soft(0.005), 0)
    denser = ShapeLayer(_SIDE_PX)
    if oblique:
        denser.blob([(-0.2, -0.2), (0.3, -0.15), (0.2, 0.2), (0.02, 0.56), (-0.2, 0.7)], 0.3)
    for _ in range(rng.randint(2, 8)):
        denser.oval(rng.uniform(0.25, 0.55), rng.uniform(0.4, 0.7), 0.002, 0.002, 1)
    return individual((picture + denser.soft(0.003)).astype(np.float32), rng, 0.006)
