"""Whether an identifier's own place in the export still depends on its ink.

The tests run from the cheapest up. Most honest fills are flat and stop at the first; most others stop at the screen.
"""

from collections.abc import Iterator

import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import region
from phigate.oracle.pictures.alignment import Alignment, clip
from phigate.oracle.pictures.barcodes import barcode_survives
from phigate.oracle.pictures.comparison import Comparison
from phigate.oracle.pictures.evidence import Evidence
from phigate.oracle.pictures.legible import best_window, strokes_survive
from phigate.oracle.pictures.marks import Line, Mark
from phigate.oracle.pictures.mosaic import find_cells, mosaic_follows_ink
from phigate.oracle.pictures.picture import Array, Floats, distinct_channels, with_low_bits
from phigate.oracle.pictures.replay import MARGIN, Original, glyph_boxes, sharp_filters, soft_filters
from phigate.oracle.pictures.strokes import Strokes, smooth, unit

_REACH = 2  # shifts of up to this many working pixels are tried
_SCREEN_Z = 3.3
_SCREEN_SOFT_R = 0.55
LOG = None


def judge_in_place(mark: Mark, comparison: Comparison) -> str | None:
    """The code of the leak, if there is one."""
    export, alignment = comparison.export, comparison.alignment
    whole = alignment.box(mark.box)
    box = clip(whole, export.size)
    if box is None:
        return None
    crop = export.pixels[region(box)]
    if (crop == crop[:, :1]).all() and (crop.shape[1] >= crop.shape[0] or (crop == crop[:1]).all()):
        return None
    untouched = alignment.exact and comparison.same_levels and box == whole and comparison.same(box).all()
    if mark.is_barcode:
        return "barcode_readable" if untouched or barcode_survives(mark, comparison) else None
    if untouched:
        return "ink_untouched"
    for line in mark.lines:
        if code := _judge_line(mark, line, comparison):
            return code
    return None


def _judge_line(mark: Mark, line: Line, comparison: Comparison) -> str | None:
    strokes, alignment = Strokes(line), comparison.alignment
    exported = line.cut(comparison.export.pixels, alignment)
    exact = line.to_source.exact and alignment.exact
    if exact and strokes_survive(strokes, exported, (exported == line.cut(comparison.expected, alignment)).all(2)):
        return "ink_legible"
    views = distinct_channels(exported)
    if not views:
        return None
    original = Original(line, line.cut(mark.source.pixels, margin=MARGIN))
    steps = strokes.steps(strokes.shrink(np.stack(with_low_bits(views) if exact else views)))
    sharp, soft = unit(strokes.sharp(steps)), unit(strokes.soft(steps[: len(views)]))
    ink = strokes.steps(strokes.ink[None])
    template = unit(strokes.sharp(ink))[0]
    log = LOG if LOG is not None else {}
    log["win"] = best_window(strokes, sharp, template)
    log["win5"] = best_window(strokes, sharp, template, 5)
    log["h"] = line.ink.shape[0]
    log["n"] = line.glyphs
    log["mosaic"] = any((cells := find_cells(view)) and mosaic_follows_ink(view, cells, original) for view in views)
    first = _best(strokes, sharp, _shifted(template))
    height = strokes.size[1]
    blurred = np.concatenate([smooth(ink, height * share) for share in (0.16, 0.27, 0.42)])
    second = _best(strokes, soft, unit(blurred))
    found = {"first": first, "second": second}
    size = line.ink.shape[0]
    if first.z > 2.5 or abs(second.r) > 0.4:
        for name, seen, filters, level in (("rs", sharp, sharp_filters(size), strokes.sharp), ("rb", soft, soft_filters(size), strokes.soft)):
            drawn, wiped = (unit(level(strokes.steps(strokes.shrink(stack)))) for stack in original.under(filters))
            found[name] = _best_beyond(strokes, seen, drawn, wiped)
        boxes = unit(strokes.sharp(strokes.steps(strokes.shrink(np.stack(list(glyph_boxes(line.ink)))))))
        found["gb"] = _best(strokes, sharp, boxes)
    for name, item in found.items():
        log[name] = abs(item.r), item.z, item.row_share, item.glyphs, item.glyph_share, item.foreign_share
    if log["win"] > 0.87:
        return "ink_legible"
    if log["mosaic"] or any(item.z > 7 and item.row_share > 0.3 and item.glyphs > 2.5 for item in found.values()):
        return "ink_recoverable"
    return None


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
