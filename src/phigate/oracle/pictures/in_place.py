"""Whether an identifier's own place in the export still depends on its ink.

The tests run from the cheapest up, and a flat fill stops at the first.
"""

import numpy as np

from phigate.model.geometry import region
from phigate.oracle.pictures.alignment import clip
from phigate.oracle.pictures.barcodes import barcode_survives
from phigate.oracle.pictures.comparison import Comparison, any_channel
from phigate.oracle.pictures.legible import is_legible, strokes_survive
from phigate.oracle.pictures.marks import Line, Mark
from phigate.oracle.pictures.mosaic import mosaic_follows_ink
from phigate.oracle.pictures.picture import distinct_channels, is_periodic
from phigate.oracle.pictures.recoverable import is_recoverable
from phigate.oracle.pictures.replay import Original
from phigate.oracle.pictures.strokes import Strokes
from phigate.oracle.pictures.trace import Trace


def judge_in_place(mark: Mark, comparison: Comparison) -> str | None:
    """The code of the leak, if there is one."""
    export, alignment = comparison.export, comparison.alignment
    whole = alignment.box(mark.box)
    box = clip(whole, export.size)
    if box is None:
        return None
    crop = export.pixels[region(box)]
    if np.array_equal(crop[1:], crop[:-1]) and np.array_equal(crop[0, 1:], crop[0, :-1]):
        return None
    untouched = alignment.exact and comparison.same_levels and box == whole and comparison.is_unchanged(box)
    if mark.is_barcode:
        return "barcode_readable" if untouched or barcode_survives(mark, comparison) else None
    if untouched:
        return "ink_untouched"
    return next(filter(None, (_judge_line(mark, line, comparison) for line in mark.lines)), None)


def _judge_line(mark: Mark, line: Line, comparison: Comparison) -> str | None:
    strokes, alignment, export = Strokes(line), comparison.alignment, comparison.export
    exported = line.cut(export.pixels, alignment)
    exact = line.to_source.exact and alignment.exact
    if exact:
        same = ~any_channel(exported != line.cut(comparison.expected, alignment))
        if strokes_survive(strokes, exported, same):
            return "ink_legible"
    views = [view for view in distinct_channels(exported) if not is_periodic(view)]
    if not views:
        return None
    trace = Trace(strokes, Original(line, mark.source), views, (export.level, mark.source.level), exact)
    if is_legible(trace):
        return "ink_legible"
    if any(mosaic_follows_ink(view, trace.original) for view in views) or is_recoverable(trace):
        return "ink_recoverable"
    return None
