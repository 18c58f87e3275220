"""Whether about three glyphs of a line can still be read where they were."""

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.oracle.in_place.evidence import Evidence
from phigate.oracle.in_place.marks import INKED
from phigate.oracle.in_place.strokes import Strokes, unit, window_sums
from phigate.oracle.in_place.trace import Trace
from phigate.oracle.picture import Mask, any_channel

_GLYPHS = 2.7  # a little under three, since glyphs differ in width
# A stretch of this many glyphs is legible if this share of its strokes' edges is untouched.
_UNTOUCHED_SHARES = ((2.4, 0.8), (4.0, 0.6), (7.0, 0.36))
_WINDOW_R, _WRITING_R = 0.88, 0.93
_BAND_SHARE, _BAND_R, _BAND_Z, _LEAST_BAND_INK = 0.42, 0.85, 4.5, 0.06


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
    columns = np.stack([alive.sum(0), edges.sum(0)])
    columns = cv2.resize(columns, (strokes.size[0] - 1, 2), interpolation=cv2.INTER_AREA)
    for glyphs, share in _UNTOUCHED_SHARES:
        kept, total = window_sums(columns, strokes.windows(glyphs))
        if (kept > share * total + 1e-6).any():
            return True
    return False


def is_legible(trace: Trace) -> bool:
    """Whether a few glyphs, or the upper or lower part of them all, correlate closely with the ink."""
    if _best_window(trace, _GLYPHS) >= _WINDOW_R and not _is_other_writing(trace):
        return True
    rows = max(round(_BAND_SHARE * trace.strokes.size[1]), 3)
    return any(_band_matches(trace, band) for band in (np.s_[:rows], np.s_[-rows:]))


def _is_other_writing(trace: Trace) -> bool:
    """Other text can have a few glyphs in common with the ink, by chance or by format, but not a long run."""
    return trace.is_writing and trace.plain.foreign_share() >= 0.3 and _best_window(trace, 2 * _GLYPHS) < _WRITING_R


def _best_window(trace: Trace, glyphs: float) -> float:
    """The highest correlation, of either sign, between any view and the ink over that many glyphs."""
    seen, template, windows = trace.sharp, trace.template, trace.strokes.windows(glyphs)
    agreed, energy = window_sums(np.stack([(seen * template).sum(1), (seen * seen).sum(1)]), windows)
    inked = window_sums((template * template).sum(0), windows)
    # A stretch of dashes and dots is too plain to tell from a pattern.
    rich = inked >= 0.4 * inked.mean()
    return float((np.abs(agreed) / np.sqrt(np.maximum(energy * inked, 1e-12)))[:, rich].max())


def _band_matches(trace: Trace, band: slice) -> bool:
    seen, template = unit(trace.sharp[:, band]), unit(trace.template[None, band])[0]
    scores = np.abs(seen.reshape(len(seen), -1) @ template.ravel())
    if scores.max() < _BAND_R:
        return False
    evidence = Evidence(trace.strokes, seen[scores.argmax()], template)
    # The band must hold the bodies of glyphs, and not only accents or descenders.
    whole = float((trace.template[band] ** 2).sum()) >= _LEAST_BAND_INK
    return (
        whole
        and evidence.z >= _BAND_Z
        and evidence.glyphs >= min(_GLYPHS, 0.45 * trace.strokes.line.glyphs)
        and not trace.is_writing
    )
