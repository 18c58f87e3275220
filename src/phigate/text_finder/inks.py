"""Views of a picture that show one ink alone, at full contrast whatever tissue it crosses."""

from collections.abc import Iterator

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.text_finder.views import View, exact_grey, quantile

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
    grey = exact_grey(pixels)
    in_levels = grey.dtype.type
    lowest, highest = cv2.erode(grey, _WIDER_THAN_A_STROKE), cv2.dilate(grey, _WIDER_THAN_A_STROKE)
    opened, closed = cv2.dilate(lowest, _WIDER_THAN_A_STROKE), cv2.erode(highest, _WIDER_THAN_A_STROKE)
    rises, dips = cv2.subtract(grey, opened), cv2.subtract(closed, grey)
    black, white = grey.min(), grey.max()
    span = float(white) - float(black)
    # Paper or tissue that is clipped at white has grains of one level all over it.
    grain = quantile(closed[::3, ::3] - opened[::3, ::3], 0.5)
    is_stroke = cv2.max(rises, dips) > in_levels(min(max(_LEAST_STEP * span, 1.5 * grain), span))
    for level in _exact_levels(grey[is_stroke].astype(np.float32)):
        marks = grey == in_levels(level)
        # Less the areas of that level, such as bone that is saturated or the black around a scan.
        marks &= cv2.dilate((marks & (lowest == highest)).view(np.uint8), _WIDER_THAN_A_STROKE) == 0
        if np.count_nonzero(marks & is_stroke) > _LEAST_IN_STROKES * np.count_nonzero(marks):
            yield marks.view(np.uint8) * np.uint8(255)
    least_room = in_levels(min(max(_LEAST_ROOM * span, 3 * grain), span)) or in_levels(1)
    for steps, room in ((rises, white - opened), (dips, closed - black)):
        shares = cv2.divide(steps, np.maximum(room, least_room), scale=255, dtype=cv2.CV_8U)
        yield np.asarray(cv2.multiply(shares, shares, scale=1 / 255), np.uint8)


def _exact_levels(strokes: Pixels) -> list[float]:
    levels, counts = np.unique(strokes, return_counts=True)
    common = np.flatnonzero(counts >= _FEWEST_PIXELS)
    beside = np.pad(counts, 2)[common[:, None] + np.array([0, 1, 3, 4], np.intp)].max(axis=1, initial=1)
    spikes = common[counts[common] > _STANDS_OUT * beside]
    return [float(level) for level in levels[spikes[np.argsort(-counts[spikes], kind="stable")][:_MOST_LEVELS]]]
