"""Whether about three glyphs of a line can still be read where they were."""

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.pictures.comparison import any_channel
from phigate.oracle.pictures.marks import INKED
from phigate.oracle.pictures.picture import Floats, Mask
from phigate.oracle.pictures.strokes import Strokes, window_sums

_GLYPHS = 2.7  # a little under three, since glyphs differ in width
# A stretch of this many glyphs is legible if this share of its strokes' edges is untouched.
_UNTOUCHED_SHARES = ((_GLYPHS, 0.8), (4.0, 0.6), (7.0, 0.36))


def strokes_survive(strokes: Strokes, exported: Pixels, same: Mask) -> bool:
    """Whether the glyphs' edges are exactly as they were, whatever was painted around or across them."""
    ink = strokes.line.ink
    edges = np.abs(ink[:, 1:] - ink[:, :-1]) * (np.abs(ink[:, 1:] - ink[:, :-1]) > INKED)
    # A fill agrees with the source at single pixels by chance, but not all round an edge.
    around = cv2.erode(same.view(np.uint8), np.ones((2, 4), np.uint8), anchor=(1, 0))[:, :-1].view(bool)
    alive = edges * (around & any_channel(exported[:, 1:] != exported[:, :-1]))
    if not alive.any():
        return False
    columns = np.stack([alive.sum(0), edges.sum(0)])
    columns = cv2.resize(columns, (strokes.size[0] - 1, 2), interpolation=cv2.INTER_AREA)
    for glyphs, share in _UNTOUCHED_SHARES:
        kept, total = window_sums(columns, strokes.windows(glyphs))
        if (kept > share * total + 1e-6).any():
            return True
    return False


def best_window(strokes: Strokes, seen: Floats, template: Floats, glyphs: float = _GLYPHS) -> float:
    """The highest correlation, of either sign, between any of the views and the template over a few glyphs."""
    windows = strokes.windows(glyphs)
    agreed, energy = window_sums(np.stack([(seen * template).sum(1), (seen * seen).sum(1)]), windows)
    inked = window_sums((template * template).sum(0), windows)
    # A stretch of dashes and dots is too plain to tell from a pattern.
    plain = inked < 0.5 * np.median(inked)
    return float((np.abs(agreed) / np.sqrt(np.maximum(energy * inked, 1e-12)))[:, ~plain].max())
