"""Where in a word's box its strokes are. On busy ground, the text finder's box takes in some tissue too."""

import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, region
from phigate.oracle.picture import colours, grey, runs

_SMALLEST_PX = 5
# Of the box's steepest steps, and of the row that has most of them.
_STEEP_SHARE, _BUSY_SHARE = 0.55, 0.35
_FEWEST_STEPS_IN_A_LETTER = 4


def around_strokes(pixels: Pixels, box: Box) -> Box:
    """The part of the box in which steep steps crowd together. It may leave out a tail or a faint letter."""
    left, top, right, bottom = box
    if min(right - left, bottom - top) < _SMALLEST_PX:
        return box
    if bottom - top > 2 * (right - left):
        top, left, bottom, right = around_strokes(pixels.swapaxes(0, 1), (top, left, bottom, right))
        return left, top, right, bottom
    crop = colours(pixels[region(box)]).astype(np.float32)
    # Colour flow is dark in some channel, and white ink in none.
    views = (np.abs(np.diff(view)) for view in (crop.min(2), grey(crop) * 0.8))
    steps = max(views, key=lambda view: float(np.percentile(view, 97)))
    steep = steps > _STEEP_SHARE * np.percentile(steps, 97)
    if not (counts := steep.sum(1)).any():
        return box
    first, last = max(runs(counts >= _BUSY_SHARE * counts.max(), 1), key=lambda run: counts[run[0] : run[1]].sum())
    columns = steep[first:last].sum(0)
    letters = [run for run in runs(columns > 1, 3) if columns[run[0] : run[1]].sum() >= _FEWEST_STEPS_IN_A_LETTER]
    if last - first < _SMALLEST_PX - 1 or not letters:
        return box
    return left + letters[0][0], top + first, left + letters[-1][1] + 1, top + last
