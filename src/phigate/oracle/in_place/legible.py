"""Whether about three glyphs of a line can still be read where they were."""

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.in_place.marks import INKED
from phigate.oracle.in_place.strokes import Strokes, window_sums
from phigate.oracle.in_place.surroundings import Surroundings
from phigate.oracle.in_place.trace import Trace
from phigate.oracle.in_place.zones import Zones
from phigate.oracle.picture import Array, Mask, any_channel

_GLYPHS = 2.7  # a little under three, since glyphs differ in width
# A stretch of this many glyphs is legible if this share of its strokes' edges is untouched
# (`last_four`, `struck_through`, `top_half`).
_UNTOUCHED_SHARES = ((2.4, 0.8), (4.0, 0.6), (7.0, 0.36))
_WINDOW_R = 0.88  # `last_four_then_jpeg` reaches it
# `made_up_text` has this share of its strokes where the ink has none, and no stretch twice as long that reaches this r.
_OTHER_SHARE, _WRITING_R = 0.3, 0.93
# In so many glyphs, `end_overtyped` leaves this share of the strokes inked, and that of their rims and gaps untouched.
_OVERPRINTED_GLYPHS, _STILL_INKED, _UNPRINTED = 4, 0.7, 0.4
_FEWEST_CORES, _FEWEST_GAPS = 30, 10  # pixels


def strokes_survive(strokes: Strokes, exported: Pixels, same: Mask) -> bool:
    """Whether the glyphs' edges are exactly as they were, whatever was painted around or across them."""
    if np.count_nonzero(same) < 0.02 * same.size:
        return False
    ink = strokes.line.ink
    edges = np.abs(ink[:, 1:] - ink[:, :-1]) * (np.abs(ink[:, 1:] - ink[:, :-1]) > INKED)
    # A fill agrees with the source at single pixels by chance, but not all round an edge.
    around = cv2.erode(same.view(np.uint8), np.ones((2, 4), np.uint8), anchor=(1, 0))[:, :-1].view(bool)
    alive = edges * (around & any_channel(exported[:, 1:] != exported[:, :-1]))
    if not alive.any():
        return False
    columns = _by_column(strokes, alive, edges)
    for glyphs, share in _UNTOUCHED_SHARES:
        kept, total = window_sums(columns, strokes.windows(glyphs))
        if (kept > share * total + 1e-6).any():
            return True
    return False


def shows_through_overprint(strokes: Strokes, zones: Zones, around: Surroundings) -> bool:
    """Whether a few glyphs were never wiped. New writing over them spoils most of their edges."""
    same = around.same & around.visible
    if np.count_nonzero(same & zones.gaps) < _UNPRINTED * _FEWEST_GAPS:
        return False
    before, after = ((one - around.ground) * np.sign(around.ink_shade) for one in (around.before, around.after))
    cores = zones.cores & (before > 0.3 * around.contrast)
    rims = zones.words & (np.abs(before - around.contrast / 2) < 0.3 * around.contrast)
    # Only above and below strokes, in the line's body: boxes on words leave spaces and descenders bare.
    gaps = zones.gaps & cores.any(0) & (cores.sum(1) >= cores.sum(1).max() / 3)[:, None]
    columns = _by_column(strokes, cores, rims, gaps, cores & (after > 0.6 * before), rims & same, gaps & same)
    totals, kept = np.split(window_sums(columns, strokes.windows(_OVERPRINTED_GLYPHS)), 2)
    is_kept = (kept >= np.array([[_STILL_INKED], [_UNPRINTED], [_UNPRINTED]]) * totals).all(0)
    return bool((is_kept & (totals[0] >= _FEWEST_CORES) & (totals[2] >= _FEWEST_GAPS)).any())


def _by_column(strokes: Strokes, *pictures: Array) -> Array:
    """Each picture's sums down the line, for each of the strokes' steps."""
    sums = np.stack([one.sum(0, dtype=np.float32) for one in pictures])
    return cv2.resize(sums, (strokes.size[0] - 1, len(sums)), interpolation=cv2.INTER_AREA)


def is_legible(trace: Trace) -> bool:
    """Whether a few glyphs correlate closely with the ink."""
    return _best_window(trace, _GLYPHS) >= _WINDOW_R and not (trace.is_bars or _is_other_writing(trace))


def _is_other_writing(trace: Trace) -> bool:
    """Other text can have a few glyphs in common with the ink, by chance or by format, but not a long run."""
    return (
        trace.is_writing
        and trace.plain.foreign_share() >= _OTHER_SHARE
        and _best_window(trace, 2 * _GLYPHS) < _WRITING_R
    )


def _best_window(trace: Trace, glyphs: float) -> float:
    """The highest correlation, of either sign, between any view and the ink over that many glyphs."""
    seen, template, windows = trace.sharp, trace.template, trace.strokes.windows(glyphs)
    agreed, energy = window_sums(np.stack([(seen * template).sum(1), (seen * seen).sum(1)]), windows)
    inked = window_sums((template * template).sum(0), windows)
    # A stretch of dashes and dots is too plain to tell from a pattern.
    rich = inked >= 0.4 * inked.mean()
    return float((np.abs(agreed) / np.sqrt(np.maximum(energy * inked, 1e-12)))[:, rich].max())
