"""Whether a line that can't be read at a glance still depends on its ink, so that it could be recovered."""

from collections.abc import Iterator

import numpy as np

from phigate.oracle.in_place.evidence import Evidence
from phigate.oracle.in_place.mosaic import mosaic_follows_ink
from phigate.oracle.in_place.replay import (
    Filter,
    glyph_boxes,
    sharp_filters,
    soft_filters,
)
from phigate.oracle.in_place.strokes import Strokes, unit
from phigate.oracle.in_place.trace import Trace
from phigate.oracle.picture import Array, Floats

# A correlation of at least r, standing z deviations above chance, is a leak: from `noise_added` to `heavy_blur`.
_ENOUGH = ((0.15, 5.7), (0.6, 5.3), (0.85, 4.9), (0.97, 4.0))
_BEST_OF_MANY_Z = 0.6  # what picking the best of the replays adds by chance
# `made_up_text` shares stems and spacing with the ink, and `inpainted` leaves a faint shadow. Both must match closely.
_CLOSE_R, _FAINT_CONTRAST = 0.72, 0.04
# Writing must also agree glyph by glyph, to within this much of its r, in all but this share of its strokes,
_GLYPH_SLACK_R, _MOST_FOREIGN, _WRITING_Z = 0.17, 0.15, 6
# unless a filter fits it this much better than the plain ink does (`edge_map`).
_FILTER_GAIN_R, _FILTERED_R, _FILTERED_Z = 0.25, 0.65, 7
# The agreement must come from the bodies of several glyphs, and not from what `tight_word_boxes` leaves.
_LEAST_ROW_SHARE, _LEAST_GLYPH_SHARE, _LEAST_GLYPHS = 0.36, 0.3, 2.5
_LEAST_BUSY_SHARE = 0.36  # of the glyphs; `word_boxes` has detail at fewer
_LEAST_GRAIN_R = 0.4  # below this, `noise_fill` is not worth replaying filters for
# `glyph_boxes` reaches one of these pairs of r and z, and misses less of the ink than `word_boxes` does.
_BOXES_ENOUGH, _MOST_MISSING = ((0.85, 4), (0.7, 7)), 0.12


def is_recoverable(trace: Trace) -> bool:
    if trace.is_bars:
        return _has_glyph_boxes(trace)
    if _is_leak(trace, trace.plain, 0) or _is_mosaic(trace):
        return True
    if trace.is_grain and abs(trace.plain.r) < _LEAST_GRAIN_R:
        return False
    if any(_is_leak(trace, evidence, _BEST_OF_MANY_Z) for evidence in _replayed(trace)):
        return True
    return _has_glyph_boxes(trace)


def _is_leak(trace: Trace, evidence: Evidence, allowance: float) -> bool:
    r = abs(evidence.r)
    if not any(r >= least_r and evidence.z - allowance >= least_z for least_r, least_z in _ENOUGH):
        return False
    spread = evidence.row_share >= _LEAST_ROW_SHARE and evidence.glyph_share >= _LEAST_GLYPH_SHARE
    if not spread or evidence.glyphs < min(_LEAST_GLYPHS, 0.7 * trace.strokes.line.glyphs):
        return False
    if trace.is_writing:
        filtered = r > max(abs(trace.plain.r) + _FILTER_GAIN_R, _FILTERED_R) and evidence.z > _FILTERED_Z
        return filtered or (
            r >= _CLOSE_R and evidence.foreign_share(r - _GLYPH_SLACK_R) < _MOST_FOREIGN and evidence.z > _WRITING_Z
        )
    return r >= _CLOSE_R or trace.contrast > _FAINT_CONTRAST


def _is_mosaic(trace: Trace) -> bool:
    """Boxes on short words look like cells too, but they have no detail inside a word, and only a shade or two."""
    return any(
        mosaic_follows_ink(view, trace.level, trace.original)
        and trace.plain.busy_share >= _LEAST_BUSY_SHARE
        and (trace.shade_change(view) < 0.7 or len(np.unique(view)) > 6)
        for view in trace.views
    )


def _replayed(trace: Trace) -> Iterator[Evidence]:
    height = trace.strokes.line.box[3]
    yield _best_replay(trace, sharp_filters(height, blots=not trace.is_writing), soft=False)
    if not (trace.is_writing or trace.is_stamped):
        yield _best_replay(trace, soft_filters(height), soft=True)


def _best_replay(trace: Trace, filters: list[Filter], *, soft: bool) -> Evidence:
    seen, level = (trace.soft, trace.strokes.soft) if soft else (trace.sharp, trace.strokes.sharp)
    drawn, wiped = (unit(level(_steps(trace, stack))) for stack in trace.original.under(filters))
    return _best_beyond(trace.strokes, seen, drawn, wiped)


def _has_glyph_boxes(trace: Trace) -> bool:
    """One box for each glyph gives away their widths and heights. One for each word has far fewer edges."""
    strokes = trace.strokes
    templates = unit(strokes.sharp(_steps(trace, np.stack(list(glyph_boxes(strokes.line.ink))))))
    boxes = Evidence.best(strokes, trace.sharp, templates)
    many = boxes.glyphs >= max(min(0.4 * strokes.line.glyphs, 4 + 0.2 * strokes.line.glyphs), 2.5)
    sure = any(abs(boxes.r) >= r and boxes.z >= z for r, z in _BOXES_ENOUGH)
    # Boxes that part only at the wider gaps were meant for words, however many they are.
    return many and sure and boxes.row_share >= _LEAST_ROW_SHARE and boxes.missing_share < _MOST_MISSING


def _steps(trace: Trace, stack: Array) -> Floats:
    return trace.strokes.steps(trace.strokes.shrink(stack))


def _best_beyond(strokes: Strokes, seen: Floats, drawn: Floats, wiped: Floats) -> Evidence:
    """The best partial correlation of a view with a replay, given the same replay of the background alone."""
    inks = unit(drawn - wiped * (drawn * wiped).sum((1, 2), keepdims=True))
    views = seen.reshape(len(seen), -1)
    ground = views @ wiped.reshape(len(wiped), -1).T
    scores = np.abs(views @ inks.reshape(len(inks), -1).T) / np.sqrt(np.maximum(1 - ground**2, 1e-3))
    view, index = divmod(int(scores.argmax()), len(inks))
    return Evidence(strokes, unit((seen[view] - ground[view, index] * wiped[index])[None])[0], inks[index])
