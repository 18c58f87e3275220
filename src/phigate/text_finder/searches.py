"""Where the detector looks, in what order and at what scale."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import zip_longest

import numpy as np

from phigate.model.geometry import Box, region
from phigate.text_finder.barcodes import decode_barcodes, find_barcode_shapes
from phigate.text_finder.detector import Detector, Search
from phigate.text_finder.inks import ink_views
from phigate.text_finder.look import Look
from phigate.text_finder.outlines import LineOutline
from phigate.text_finder.regions import (
    edged_regions,
    faint_regions,
    glyph_regions,
    sharp_regions,
)
from phigate.text_finder.rows import stray_outlines
from phigate.text_finder.views import raise_marks, spread_levels

# The overall look scales a picture toward this many pixels, between these scales.
_OVERALL_PIXELS = 200_000
_LEAST_SCALE, _GREATEST_SCALE = 0.4, 1.5
_INK_SCALE, _FAINT_SCALE = 2, 0.7
_SMALLEST_FAINT_CODE_PX, _LARGEST_BARE_CODE_PX = 40, 400
_THICKEST_IN_INK_PX = 18


def detect(looks: Sequence[Look], detector: Detector) -> Iterator[tuple[Sequence[Look], list[list[LineOutline]]]]:
    """Step by step, the outlines in each look. A step passes over whatever has been explained by then."""
    yield looks, detector.find([_sharp_search(look) for look in looks])
    for look in looks:
        codes = find_barcode_shapes(look.grey, look.text)
        look.note_barcodes([code for code in codes if not _fills_picture(code.box, look)])
    yield looks, detector.find([_overall_search(look) for look in looks])
    one_each = list({id(look.scan): look for look in reversed(looks)}.values())
    for inks in zip_longest(*(ink_views(look.pixels) for look in one_each)):
        pairs = [(look, ink) for look, ink in zip(one_each, inks, strict=True) if ink is not None]
        found = detector.find([Search(ink, glyph_regions(ink, look.done), _INK_SCALE) for look, ink in pairs])
        yield [look for look, _ in pairs], [list(map(_levelled, filter(_is_small_type, each))) for each in found]
    yield looks, detector.find([_faint_search(look) for look in looks])
    # The detector now and then passes over a plain line, so whatever has the shape of one is read too.
    yield looks, [stray_outlines(look.strokes, look.done) for look in looks]


def _fills_picture(box: Box, look: Look) -> bool:
    """A code has a clear margin. What runs from edge to edge of a large picture, over half of it, is anatomy."""
    shares = (box[2] - box[0]) / look.size[0], (box[3] - box[1]) / look.size[1]
    return min(look.size) > _LARGEST_BARE_CODE_PX and max(shares) > 0.99 and min(shares) > 0.5


def _overall_scale(look: Look) -> float:
    return float(np.clip(round((_OVERALL_PIXELS / look.edges.size) ** 0.5, 2), _LEAST_SCALE, _GREATEST_SCALE))


def _sharp_search(look: Look) -> Search:
    """Thin strokes, at full size or more."""
    return Search(look.view, sharp_regions(look.strokes, look.done), max(_overall_scale(look), 1))


def _overall_search(look: Look) -> Search:
    """Any structure that is left, which finds large and blurred type."""
    return Search(look.view, edged_regions(look.edges, look.done), _overall_scale(look))


def _faint_search(look: Look) -> Search:
    boxes = faint_regions(look.edges, look.done)
    boosted = look.grey.copy()
    for box in boxes:
        patch = look.grey[region(box)]
        boosted[region(box)] = raise_marks(patch)
        if min(patch.shape) >= _SMALLEST_FAINT_CODE_PX:
            patch = spread_levels(patch)
            look.note_barcodes(decode_barcodes(patch) or find_barcode_shapes(patch, look.text[region(box)]), *box[:2])
    scale = _overall_scale(look)
    return Search(boosted, boxes, min(1.5 * scale, max(scale, _FAINT_SCALE)))


def _is_small_type(outline: LineOutline) -> bool:
    """An ink's view shows thin strokes only. What is large and short in it is a web of vessels or a bone's rim."""
    return outline.thickness <= _THICKEST_IN_INK_PX or not outline.is_short


def _levelled(outline: LineOutline) -> LineOutline:
    """A machine writes level or upright, and the least turn would smooth its ink."""
    square = 90 * round(outline.degrees / 90)
    return replace(outline, degrees=square) if abs(outline.degrees - square) < 3 else outline
