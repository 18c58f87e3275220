"""Lift a line's ink off what lies behind it. There are several ways, and the likeliest comes first."""

from collections.abc import Iterator
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.model.geometry import Box, region
from phigate.text_finder.views import quantile

Grey = NDArray[np.float32]

# Where the ground is nearly the ink's own level, contrast is raised by at most this much.
_GREATEST_GAIN = 4
# Of the strong pixels, the shares at one exact level that show the text to be unsmoothed: surely, and perhaps.
_SURELY_EXACT, _PERHAPS_EXACT = 0.7, 0.25
# In a smooth ground, rounding leaves steps of up to this many levels, all of them exact.
_ROUNDING = 5
# Of the ink's contrast: with less than this left, the ground hides it.
_HIDING = 0.1
# Clarities: the greatest, that of a flat ground, and the ratio at which the unlikely ink is the real one.
_CLEAREST, _FLAT, _MISLED = 100, 50, 2.5


class Relief(NamedTuple):
    # How far each pixel stands out as ink.
    heights: Grey
    # The columns in which the ground is so like the ink that none could show.
    hiding: NDArray[np.bool_]
    # How far the ink stands out, in multiples of the ground's own variation.
    clarity: float


def reliefs(grey: Grey, core: Box) -> Iterator[Relief]:
    """`core` is the band along the middle of the line."""
    sign = 1 if _is_light(grey, core) else -1
    likely = list(_light_reliefs(grey * sign, core))
    if likely and _MISLED * likely[0].clarity >= _CLEAREST:
        yield from likely
        likely = []
    other = list(_light_reliefs(grey * -sign, core))
    # Beside an edge the median can mislead. The gaps between letters stand out far less clearly than the letters.
    misled = likely and other and other[0].clarity > _MISLED * likely[0].clarity
    yield from [*other, *likely] if misled else [*likely, *other]


def grain(heights: Grey) -> float:
    return 1.5 * quantile(np.abs(heights[::2, ::3]), 0.5)


def _is_light(grey: Grey, core: Box) -> bool:
    """Ink is the lesser part of its surroundings, so it is what departs from their median."""
    levels = cv2.normalize(grey, grey.astype(np.uint8), 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)
    # So wide a median varies slowly, and costs a ninth as much on a third of the rows and columns.
    median = cv2.medianBlur(levels[1::3, 1::3], min(len(grey) // 3 | 1, 33))
    departure = levels[region(core)].astype(np.float32) - cv2.resize(median, grey.shape[::-1])[region(core)]
    opened, closed = (cv2.morphologyEx(levels, step, _square(core)) for step in (cv2.MORPH_OPEN, cv2.MORPH_CLOSE))
    # The edge of an organ departs from the median too, but is no stroke.
    strokes = (closed - opened)[region(core)].astype(np.float32)
    return bool((np.clip(departure, -strokes, strokes) * strokes).sum() >= 0)


def _square(core: Box) -> NDArray[np.uint8]:
    """Wider than any stroke."""
    return np.ones(((core[3] - core[1]) + 3 | 1,) * 2, np.uint8)


def _light_reliefs(grey: Grey, core: Box) -> Iterator[Relief]:
    """Burned-in text has one level, so over bright tissue a small step is as much ink as a large one over dark."""
    # Padded, or an area that the strip only grazes would pass for a stroke.
    pad = len(_square(core))
    padded = cv2.copyMakeBorder(grey, pad, pad, pad, pad, cv2.BORDER_REPLICATE)
    ground = np.asarray(cv2.morphologyEx(padded, cv2.MORPH_OPEN, _square(core))[pad:-pad, pad:-pad], np.float32)
    steps = grey - ground
    peak = quantile(steps[region(core)], 0.97)
    if peak <= 0:
        return
    strong = grey[region(core)][steps[region(core)] > 0.5 * peak]
    room = quantile(strong, 0.98) - ground
    hiding = (room[core[1] : core[3]] < _HIDING * peak).mean(axis=0) > 0.3
    heights = steps * (peak / np.clip(room, peak / _GREATEST_GAIN, None))
    heights -= quantile(heights[::2, ::3], 0.5)
    # Whole levels vary by half a level, however flat they look.
    clarity = peak / max(grain(heights), peak / _CLEAREST, 0.5 * (peak == round(peak)))
    smooth = Relief(heights, hiding, clarity)
    levels, counts = np.unique(strong, return_counts=True)
    level, share = levels[counts.argmax()], counts.max() / len(strong)
    exact = Relief(
        ((grey == level) & (steps > 0)).astype(np.float32), (ground[core[1] : core[3]] == level).any(axis=0), clarity
    )
    share *= peak > _ROUNDING
    # On a flat ground there is nothing to gain, and smoothed type would lose its thin strokes.
    is_flat = clarity > _FLAT and np.ptp(ground[region(core)]) < _HIDING * peak
    surely = share > _SURELY_EXACT and not is_flat
    if surely:
        yield exact
    yield smooth
    if share > _PERHAPS_EXACT and not surely:
        yield exact
