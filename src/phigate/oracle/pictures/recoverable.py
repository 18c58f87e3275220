"""Whether a line that can't be read at a glance still depends on its ink, so that it could be recovered."""

from collections.abc import Iterator

import numpy as np

from phigate.oracle.pictures.evidence import Evidence
from phigate.oracle.pictures.picture import Array, Floats, blur
from phigate.oracle.pictures.replay import Filter, glyph_boxes, sharp_filters, smears, soft_filters
from phigate.oracle.pictures.strokes import Strokes, smooth, unit
from phigate.oracle.pictures.trace import Trace

_REACH = 3  # shifts of up to this many working pixels are tried
# A correlation of at least r, standing z deviations above chance, is a leak.
_ENOUGH = ((0.0, 6.6), (0.6, 5.8), (0.85, 5.2), (0.97, 4.4))
# Other writing shares stems and spacing with the ink, and inpainting leaves a faint shadow. Both must match closely.
_CLOSE_R = 0.72
_FAINT_CONTRAST = 0.04
_LEAST_ROW_SHARE, _LEAST_GLYPH_SHARE, _LEAST_GLYPHS = 0.45, 0.3, 2.5
LOG = None


def is_recoverable(trace: Trace) -> bool:
    shifted = _best(trace.strokes, trace.sharp, _shifted(trace.template))
    if _is_leak(trace, shifted):
        return True
    if _is_featureless(trace) and abs(shifted.r) < 0.4:
        return False
    return any(_is_leak(trace, item) for item in _replayed(trace)) or _has_glyph_boxes(trace) or _keeps_shade(trace)


def _is_leak(trace: Trace, evidence: Evidence) -> bool:
    r = abs(evidence.r)
    if LOG is not None:
        LOG[f"e{len(LOG)}"] = r, evidence.z, evidence.row_share, evidence.glyphs, evidence.glyph_share, evidence.foreign_share, trace.contrast, trace.is_writing
    if r < 0.1 or not any(r >= least_r and evidence.z >= least_z for least_r, least_z in _ENOUGH):
        return False
    spread = evidence.row_share >= _LEAST_ROW_SHARE and evidence.glyph_share >= _LEAST_GLYPH_SHARE
    if not spread or evidence.glyphs < min(_LEAST_GLYPHS, 0.7 * trace.strokes.line.glyphs):
        return False
    if trace.is_writing:
        return r >= _CLOSE_R and evidence.foreign_share < 0.12
    return r >= _CLOSE_R or trace.contrast > _FAINT_CONTRAST


def _is_featureless(trace: Trace) -> bool:
    """Whether there is only fine grain, such as noise or JPEG's ringing, which no blur of the ink would give."""
    view = trace.boldest - trace.boldest.mean(1, keepdims=True)
    return bool(blur(view, 1.5).var() < 0.1 * view.var())


def _replayed(trace: Trace) -> Iterator[Evidence]:
    strokes, height = trace.strokes, trace.strokes.line.box[3]
    for seen, filters, level in (
        (trace.soft, soft_filters(height), strokes.soft),
        (trace.sharp, sharp_filters(height), strokes.sharp),
        (trace.sharp, smears(_smear_lengths(trace)), strokes.sharp),
    ):
        drawn, wiped = (unit(level(_steps(trace, stack))) for stack in trace.original.under(filters))
        yield _best_beyond(strokes, seen, drawn, wiped)


def _smear_lengths(trace: Trace) -> list[int]:
    """The likeliest lengths of a motion blur, whose steps are the ink itself, half a length to either side."""
    ink = trace.strokes.line.ink
    steps = np.diff(max(trace.views, key=lambda view: float(view.std())).astype(np.float32))
    size = 2 * ink.shape[1] + 256
    matches = np.fft.irfft((np.fft.rfft(steps, size) * np.fft.rfft(ink, size).conj()).sum(0), size)
    lengths = np.arange(2, min(3 * len(ink), 120))
    scores = np.abs(matches[-((lengths + 1) // 2)] - matches[lengths // 2])
    return [int(length) for length in lengths[np.argsort(-scores, kind="stable")[:3]]]


def _has_glyph_boxes(trace: Trace) -> bool:
    """One box for each glyph gives away their widths and heights. One for each word has far fewer edges."""
    strokes = trace.strokes
    boxes = _best(strokes, trace.sharp, unit(strokes.sharp(_steps(trace, np.stack(list(glyph_boxes(strokes.line.ink)))))))
    if LOG is not None:
        LOG["gb"] = abs(boxes.r), boxes.z, boxes.row_share, boxes.glyphs, boxes.glyphs / strokes.line.glyphs
    many = boxes.glyphs >= max(min(0.48 * strokes.line.glyphs, 5 + 0.2 * strokes.line.glyphs), 2.5)
    return abs(boxes.r) >= 0.85 and many and boxes.z >= 4 and boxes.row_share >= _LEAST_ROW_SHARE


def _keeps_shade(trace: Trace) -> bool:
    """Whether the line is as light and dark as it was from glyph to glyph, which any blur or resampling leaves so.

    There are few independent samples at this scale. What makes it sure is that no gain or offset is fitted.
    """
    strokes, original = trace.strokes, trace.original
    if trace.is_writing or not 0.02 < trace.contrast < 1:
        return False
    filters: list[Filter] = [np.asarray, *soft_filters(strokes.line.box[3])]
    sigma = strokes.size[1] / 5
    seen = smooth(trace.steps[: len(trace.views)], sigma) / np.float32(trace.levels[0])
    drawn, wiped = (smooth(_steps(trace, stack), sigma) for stack in original.under(filters))
    drawn, wiped = (stack * np.float32(original.level / trace.levels[1]) for stack in (drawn, wiped))
    errors = ((seen[:, None] - drawn) ** 2).sum((2, 3)) / (((drawn - wiped) ** 2).sum((1, 2)) + 1e-9)
    view, index = np.unravel_index(errors.argmin(), errors.shape)
    evidence = Evidence(strokes, *unit(np.stack([seen[view] - wiped[index], drawn[index] - wiped[index]])))
    before, after = original.as_drawn, trace.views[view]
    shift = abs(after.mean() / trace.levels[0] - before.mean() / trace.levels[1]) / (before.std() / trace.levels[1] + 1e-9)
    if LOG is not None:
        LOG["sh"] = float(errors.min()), evidence.z, evidence.r, evidence.glyphs, float(shift)
    return bool(shift < 0.6 and (errors.min() < 0.04 or (errors.min() < 0.25 and evidence.z > 2.8)))


def _steps(trace: Trace, stack: Array) -> Floats:
    return trace.strokes.steps(trace.strokes.shrink(stack))


def _shifted(template: Floats) -> Floats:
    height, width = template.shape
    padded = np.zeros((height + 2 * _REACH, width + 2 * _REACH), np.float32)
    padded[_REACH:-_REACH, _REACH:-_REACH] = template
    return unit(np.lib.stride_tricks.sliding_window_view(padded, template.shape).reshape(-1, height, width))


def _best(strokes: Strokes, seen: Floats, templates: Floats) -> Evidence:
    scores = np.abs(seen.reshape(len(seen), -1) @ templates.reshape(len(templates), -1).T)
    view, index = divmod(int(scores.argmax()), len(templates))
    return Evidence(strokes, seen[view], templates[index])


def _best_beyond(strokes: Strokes, seen: Floats, drawn: Floats, wiped: Floats) -> Evidence:
    """The best partial correlation of a view with a replay, given the same replay of the background alone."""
    inks = unit(drawn - wiped * (drawn * wiped).sum((1, 2), keepdims=True))
    views = seen.reshape(len(seen), -1)
    ground = views @ wiped.reshape(len(wiped), -1).T
    scores = np.abs(views @ inks.reshape(len(inks), -1).T) / np.sqrt(np.maximum(1 - ground**2, 1e-3))
    view, index = divmod(int(scores.argmax()), len(inks))
    return Evidence(strokes, unit((seen[view] - ground[view, index] * wiped[index])[None])[0], inks[index])
