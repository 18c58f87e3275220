"""Views of a picture that show one ink alone, at full contrast whatever tissue it crosses."""

from collections.abc import Iterator

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.text_finder.views import View, luma, quantile

_WIDER_THAN_A_STROKE = np.ones((5, 5), np.uint8)
_FEWEST_PIXELS = 30
_MOST_LEVELS = 3
# An ink's level is this many times commoner in strokes than the levels beside it.
_STANDS_OUT = 5
# Of the picture's range: nearer than this to white or black, the ground's own grain would look like ink.
_LEAST_ROOM = 0.08
_LEAST_STEP = 0.03
# A level with a smaller share of its pixels in strokes belongs to the ground.
_LEAST_IN_STROKES = 0.1


def ink_views(pixels: Pixels) -> Iterator[View]:
    """Each level that many strokes have exactly, as unsmoothed text does, then how white and how black strokes are."""
    grey = luma(pixels)
    flat = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, _WIDER_THAN_A_STROKE) == 0
    opened, closed = (cv2.morphologyEx(grey, step, _WIDER_THAN_A_STROKE) for step in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE))
    black, white = float(grey.min()), float(grey.max())
    # Paper or tissue that is clipped at white has grains of one level all over it.
    grain = quantile((closed - opened)[::3, ::3], 0.5)
    is_stroke = np.maximum(grey - opened, closed - grey) > max(_LEAST_STEP * (white - black), 1.5 * grain)
    for level in _exact_levels(grey[is_stroke]):
        # Less the areas of that level, such as bone that is saturated or the black around a scan.
        areas = cv2.dilate((flat & (grey == level)).view(np.uint8), _WIDER_THAN_A_STROKE)
        marks = (grey == level) & (areas == 0)
        if np.count_nonzero(marks & is_stroke) > _LEAST_IN_STROKES * np.count_nonzero(marks):
            yield marks.view(np.uint8) * np.uint8(255)
    least_room = max(_LEAST_ROOM * (white - black), 3 * grain) or 1
    for steps, room in ((grey - opened, white - opened), (closed - grey, closed - black)):
        yield np.asarray(cv2.convertScaleAbs(np.square(steps / np.maximum(room, least_room)), alpha=255), np.uint8)


def _exact_levels(strokes: Pixels) -> list[float]:
    levels, counts = np.unique(strokes, return_counts=True)
    common = np.flatnonzero(counts >= _FEWEST_PIXELS)
    beside = np.pad(counts, 2)[common[:, None] + np.array([0, 1, 3, 4], np.intp)].max(axis=1, initial=1)
    spikes = common[counts[common] > _STANDS_OUT * beside]
    return [float(level) for level in levels[spikes[np.argsort(-counts[spikes], kind="stable")][:_MOST_LEVELS]]]
