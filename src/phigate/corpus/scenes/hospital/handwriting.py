"""Handwriting and signatures, as masks: a script typeface, bent so that no two letters are alike."""

from dataclasses import replace
from random import Random

import cv2
import numpy as np

from phigate.corpus.lettering import Mask, Pen, letter
from phigate.corpus.scenes.textures import clouds, to_bytes
from phigate.corpus.typefaces import has_letters


def written(text: str, pen: Pen, rng: Random) -> Mask:
    return _bent(letter(text, pen).mask, pen.size_px, rng.uniform(-0.1, 0.25), rng)


def signature(name: str, pen: Pen, rng: Random) -> Mask:
    """A name in a looser hand, squeezed and leaning forward."""
    font = "scrawl" if has_letters("scrawl", name) else pen.font
    mask = letter(name, replace(pen, font=font, size_px=pen.size_px * 3 // 2)).mask
    squeezed = cv2.resize(mask, None, fx=rng.uniform(0.7, 0.9), fy=1, interpolation=cv2.INTER_AREA)
    return _bent(squeezed, pen.size_px * 3 // 2, rng.uniform(0.3, 0.55), rng)


def _bent(mask: Mask, size_px: int, slant: float, rng: Random) -> Mask:
    """With a wandering baseline, a slant, and uneven pressure."""
    padded = np.pad(mask, size_px // 2)
    size = (padded.shape[1], padded.shape[0])
    x, y = np.meshgrid(*(np.arange(side, dtype=np.float32) for side in size))
    across = x + (y - size[1] / 2) * slant + clouds(rng, size, size_px * 0.6) * (size_px * 0.035)
    down = y + clouds(rng, size, size_px * 0.7) * (size_px * 0.035) + clouds(rng, size, size_px * 4) * (size_px * 0.07)
    bent = to_bytes(cv2.remap(padded, across, down, cv2.INTER_LINEAR) * (1.15 + 0.12 * clouds(rng, size, size_px)))
    left, top, width, height = cv2.boundingRect(bent)
    return bent[top : top + height, left : left + width]
