"""The verdict on an identifier's own place in an export: cleared, a leak, or not cleared.

Paint that covers every word is cleared at once. Anything else is first tested for leaks, and then has to be explained.
"""

from dataclasses import replace

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import region
from phigate.oracle.in_place.barcodes import barcode_survives
from phigate.oracle.in_place.clearing import Ruling, judge_remains
from phigate.oracle.in_place.legible import is_legible, shows_through_overprint, strokes_survive
from phigate.oracle.in_place.marks import Line, Mark
from phigate.oracle.in_place.mosaic import mosaic_follows_ink
from phigate.oracle.in_place.recoverable import is_recoverable
from phigate.oracle.in_place.replay import Original
from phigate.oracle.in_place.strokes import Strokes
from phigate.oracle.in_place.surroundings import Surroundings
from phigate.oracle.in_place.trace import Trace
from phigate.oracle.in_place.zones import Zones
from phigate.oracle.matching.alignment import Alignment, clip
from phigate.oracle.matching.comparison import Comparison
from phigate.oracle.picture import any_channel, blur, correlation, distinct_channels, grey, is_flat
from phigate.oracle.textures import STRIPES_R, is_evenly_barred, is_pattern

_REACH_PX = 6  # further away, it is the search for copies that finds the ink
_RIPPLE = 2  # 8-bit levels: the blocks of `filled_then_jpeg` are cells, and may follow a few bars by chance
_LEAST_SHIFTED_R = 0.4  # what the view must reach there to be judged as well (`shifted`)


def judge_in_place(mark: Mark, comparison: Comparison, *, leaks_only: bool = False) -> list[Ruling]:
    """A ruling on each line that needs one.

    With `leaks_only`, for a comparison that is a guess, nothing has to be explained.
    """
    export, alignment = comparison.export, comparison.alignment
    whole = alignment.box(mark.box)
    box = clip(whole, export.size)
    if box is None or is_flat(export.pixels[region(box)]):
        return []
    if alignment.exact and comparison.same_levels and box == whole and comparison.is_unchanged(box):
        return [Ruling("barcode_readable" if mark.is_barcode else "ink_untouched")]
    if mark.is_barcode:
        return [_judge_barcode(mark, comparison, leaks_only)]
    if not mark.lines:  # a box too small to find strokes in can only be compared as it is
        before, after = mark.source.pixels[region(mark.box)], alignment.pull(export.pixels, mark.box)
        return [Ruling("ink_legible")] if abs(correlation(grey(before), grey(after))) > 0.9 else []
    return [_judge_line(mark, Zones(line), comparison, leaks_only) for line in mark.lines]


def _judge_barcode(mark: Mark, comparison: Comparison, leaks_only: bool) -> Ruling:
    zones = Zones(Line(mark.ink, 1, Alignment.of(shift=mark.box[:2])))
    pixels = zones.line.cut(comparison.export.pixels, comparison.alignment)
    if zones.are_covered(pixels):
        return Ruling()
    views = distinct_channels(pixels)
    if survives := barcode_survives(mark, pixels, exact=not comparison.is_lossy):
        return Ruling("barcode_readable")
    if survives is False:
        return Ruling()
    toned = (view for view in views if not comparison.is_lossy or view.std() > _RIPPLE * comparison.level)
    if any(mosaic_follows_ink(view, comparison.export.level, Original(zones.line, mark.source)) for view in toned):
        return Ruling("ink_recoverable")
    return Ruling() if leaks_only else judge_remains(zones, views, Surroundings(zones.line, comparison, mark.box))


def _judge_line(mark: Mark, zones: Zones, comparison: Comparison, leaks_only: bool) -> Ruling:
    line, alignment, export = zones.line, comparison.alignment, comparison.export
    exported = line.cut(export.pixels, alignment)
    if zones.are_covered(exported):
        return Ruling()
    strokes, exact = Strokes(line), line.to_source.exact and alignment.exact
    if exact and strokes_survive(strokes, exported, ~any_channel(exported != line.cut(comparison.expected, alignment))):
        return Ruling("ink_legible")
    trace = Trace(strokes, Original(line, mark.source), exported, export.level, exact)
    if not trace.views:
        return Ruling()
    if code := _leak_in(trace):
        return Ruling(code)
    # Boxes are judged by their edges alone, and `word_boxes_then_jpeg` ripples in rows.
    toned = () if trace.is_bars or (comparison.is_lossy and trace.is_grain) else trace.views
    if any(
        zones.are_told_apart(view) and not (is_pattern(view, zones.words, STRIPES_R) or is_evenly_barred(view))
        for view in toned
    ):
        return Ruling("ink_recoverable")
    shifted = None if trace.is_grain else _shifted(trace, line.cut(export.pixels, alignment, _REACH_PX))
    if shifted and (code := _leak_in(shifted)):
        return Ruling(code)
    if leaks_only:
        return Ruling()
    around = Surroundings(line, comparison, mark.box)
    # A box's edge outweighs the small or faint glyphs beside it (`last_four_then_resized`).
    if not around.is_exact and strokes_survive(strokes, around.after[..., None], around.same):
        return Ruling("ink_legible")
    if shows_through_overprint(strokes, zones, around):
        return Ruling("ink_legible")
    return judge_remains(zones, trace.views, around)


def _leak_in(trace: Trace) -> str | None:
    if is_legible(trace):
        return "ink_legible"
    return "ink_recoverable" if is_recoverable(trace) else None


def _shifted(trace: Trace, around: Pixels) -> Trace | None:
    """The trace a few pixels away, if the ink fits much better there."""
    ink = trace.strokes.line.ink
    view = max(distinct_channels(around), key=lambda one: float(one[_REACH_PX:-_REACH_PX].std(1).mean()))
    scores = cv2.matchTemplate(np.diff(view.astype(np.float32)), np.diff(blur(ink, 0.8)), cv2.TM_CCORR)
    y, x = map(int, np.unravel_index(np.abs(scores).argmax(), scores.shape))
    other = replace(trace, pixels=around[y : y + ink.shape[0], x : x + ink.shape[1]])
    return other if other.views and abs(other.plain.r) > max(abs(trace.plain.r) + 0.05, _LEAST_SHIFTED_R) else None
