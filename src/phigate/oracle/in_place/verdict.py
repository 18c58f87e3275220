"""Whether an identifier's own place in the export still depends on its ink.

The tests run from the cheapest up, and a flat fill stops at the first.
"""

from dataclasses import replace

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import region
from phigate.oracle.in_place.barcodes import barcode_survives
from phigate.oracle.in_place.legible import is_legible, strokes_survive
from phigate.oracle.in_place.marks import Line, Mark
from phigate.oracle.in_place.recoverable import is_recoverable
from phigate.oracle.in_place.replay import Original
from phigate.oracle.in_place.strokes import Strokes
from phigate.oracle.in_place.trace import Trace
from phigate.oracle.matching.alignment import clip
from phigate.oracle.matching.comparison import Comparison
from phigate.oracle.picture import any_channel, blur, correlation, distinct_channels, grey, is_flat

_REACH_PX = 6  # further away, it is the search for copies that finds the ink
_LEAST_SECOND_R = 0.4  # what a shifted or mended view must reach to be judged as well
_RIPPLE, _RIPPLE_R = 0.12, 0.25


def judge_in_place(mark: Mark, comparison: Comparison) -> str | None:
    """The code of the leak, if there is one."""
    export, alignment = comparison.export, comparison.alignment
    whole = alignment.box(mark.box)
    box = clip(whole, export.size)
    if box is None:
        return None
    if is_flat(export.pixels[region(box)]):
        return None
    untouched = alignment.exact and comparison.same_levels and box == whole and comparison.is_unchanged(box)
    if not untouched and _is_lossy_fill(mark, comparison):
        return None
    if mark.is_barcode:
        return "barcode_readable" if untouched or barcode_survives(mark, comparison) else None
    if untouched:
        return "ink_untouched"
    if not mark.lines:  # a box too small to find strokes in can only be compared as it is
        before, after = mark.source.pixels[region(mark.box)], alignment.pull(export.pixels, mark.box)
        return "ink_legible" if abs(correlation(grey(before), grey(after))) > 0.9 else None
    return next(filter(None, (_judge_line(mark, line, comparison) for line in mark.lines)), None)


def _is_lossy_fill(mark: Mark, comparison: Comparison) -> bool:
    """Whether the box holds a flat fill with the ripples of compression on it, which is common and quick to tell."""
    if not comparison.is_lossy or comparison.export.pixels.shape[2] % 2 == 0:
        return False
    after = grey(comparison.alignment.pull(comparison.export.pixels, mark.box))
    (mean, spread), (mean_before, spread_before) = (
        [float(value[0, 0]) / picture.level for value in cv2.meanStdDev(values)]
        for values, picture in ((after, comparison.export), (grey(mark.source.pixels[region(mark.box)]), mark.source))
    )
    # A blur is faint too, but it keeps the mean. A translucent box doesn't, but it keeps the strokes.
    if spread > _RIPPLE * spread_before or abs(mean - mean_before) < 0.3 * spread_before or not comparison.same_levels:
        return False
    return abs(correlation(after, mark.ink)) < _RIPPLE_R


def _judge_line(mark: Mark, line: Line, comparison: Comparison) -> str | None:
    strokes, alignment, export = Strokes(line), comparison.alignment, comparison.export
    exported = line.cut(export.pixels, alignment)
    exact = line.to_source.exact and alignment.exact
    one_paint = False
    if exact:
        changed = any_channel(exported != line.cut(comparison.expected, alignment))
        if strokes_survive(strokes, exported, ~changed):
            return "ink_legible"
        one_paint = 0 < changed.mean() < 0.6 and is_flat(exported[changed][None])
    trace = Trace(strokes, Original(line, mark.source), exported, export.level, exact, one_paint)
    if not trace.views:
        return None
    if code := _judge_trace(trace):
        return code
    if (mended := _mended(trace, export.plane.value_range)) and (code := _judge_trace(mended)):
        return code
    shifted = None if trace.is_grain else _shifted(trace, line.cut(export.pixels, alignment, _REACH_PX))
    return _judge_trace(shifted) if shifted else None


def _judge_trace(trace: Trace) -> str | None:
    if is_legible(trace):
        return "ink_legible"
    return "ink_recoverable" if is_recoverable(trace) else None


def _mended(trace: Trace, value_range: tuple[float, float]) -> Trace | None:
    """The trace with pure black or white pixels filled in from those around, which undoes specks and thin bars."""
    view = trace.widest
    black, white = view <= value_range[0], view >= value_range[1]
    mended = []
    for holes in (black, white, black | white):
        if 0.08 < holes.mean() < 0.6:
            known = (~holes).astype(np.float32)
            mended.append(np.where(holes, blur(view * known, 0.8) / (blur(known, 0.8) + 1e-6), view))
    return _if_better(trace, np.dstack(mended), exact=False) if mended else None


def _shifted(trace: Trace, around: Pixels) -> Trace | None:
    """The trace a few pixels away, if the ink fits much better there."""
    ink = trace.strokes.line.ink
    view = max(distinct_channels(around), key=lambda one: float(one[_REACH_PX:-_REACH_PX].std(1).mean()))
    scores = cv2.matchTemplate(np.diff(view.astype(np.float32)), np.diff(blur(ink, 0.8)), cv2.TM_CCORR)
    y, x = map(int, np.unravel_index(np.abs(scores).argmax(), scores.shape))
    if y == x == _REACH_PX:
        return None
    return _if_better(trace, around[y : y + ink.shape[0], x : x + ink.shape[1]], exact=trace.exact)


def _if_better(trace: Trace, pixels: Pixels, *, exact: bool) -> Trace | None:
    other = replace(trace, pixels=pixels, exact=exact)
    return other if other.views and abs(other.plain.r) > max(abs(trace.plain.r) + 0.05, _LEAST_SECOND_R) else None
