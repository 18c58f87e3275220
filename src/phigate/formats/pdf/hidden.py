"""What a PDF's page draws and no viewer shows: under a box, outside a clipping path, or beyond the crop box.

Letters that were turned into outlines have no text to extract, so these views are pictures.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import raw as pdfium

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels, Problem
from phigate.formats.pdf.rendering import in_pixels, is_unseen, page_size, render, render_area

# A rectangle, or one with rounded corners. More segments than this may be a glyph's outline.
_MOST_BOX_SEGMENTS = 5
# This many boxes may be a barcode's bars or a letter's pixels. Fewer are a ground, a rule or a frame.
_FEWEST_BARS = 8
# In points: less than a letter needs.
_SLIVER = 2
_MARGIN_PX = 8
_CLIP_GROWTH = 1_000
_Bounds = tuple[float, ...]


@dataclass
class _Hiding:
    """Indexes of a page's objects."""

    covers: list[int] = field(default_factory=list)
    # With the middle of what each is clipped to.
    clipped: dict[int, tuple[float, float]] = field(default_factory=dict)
    has_covering_annotation: bool = False


def add_hidden_views(found: Collector, data: bytes, number: int, page: Any, objects: Sequence[Any]) -> None:
    shapes = [(index, item) for index, item in enumerate(objects) if _is_drawn(item)]
    bounds = np.array([_page_bounds(item) for _, item in shapes], np.float32).reshape(-1, 4)
    is_ink = np.array([_may_be_letters(item) for _, item in shapes], bool)
    annotations = np.array(_annotation_boxes(page), np.float32).reshape(-1, 4)
    hiding = _find_hiding(shapes, bounds, is_ink, annotations)
    view, size = partial(_uncovered, data, number, hiding), page_size(page)
    if hiding != _Hiding():
        found.lazy_plane(
            "under_box", size, (0, 255), partial(view, partial(render, draw_annots=False, may_draw_forms=False))
        )
    everything, crop = np.vstack([bounds, annotations]), np.array(page.get_bbox())
    is_beyond = np.maximum(crop[:2] - everything[:, :2], everything[:, 2:] - crop[2:]).max(axis=1) > _SLIVER
    if np.append(is_ink, np.ones(len(annotations), bool))[is_beyond].any() or is_beyond.sum() >= _FEWEST_BARS:
        _add_beyond_crop(found, in_pixels(page, everything[is_beyond]), size, view)


def _add_beyond_crop(
    found: Collector, drawn: Sequence[int], size: tuple[int, int], view: Callable[..., Pixels]
) -> None:
    left, top = (min(side - _MARGIN_PX, 0) for side in drawn[:2])
    right, bottom = (max(side + _MARGIN_PX, least) for side, least in zip(drawn[2:], size, strict=True))
    if (right - left) * (bottom - top) > limits.MAX_PIXELS:
        found.problem(Problem("unexplained_bytes", "beyond_crop", "something is drawn far outside the page"))
        return
    pixels = partial(view, partial(render_area, area=(left, top, right, bottom)))
    shown = -left, -top, size[0] - left, size[1] - top
    found.lazy_plane("beyond_crop", (right - left, bottom - top), (0, 255), pixels, shown=shown)


def _find_hiding(shapes: Sequence[tuple[int, Any]], bounds: Pixels, is_ink: Pixels, annotations: Pixels) -> _Hiding:
    hiding, ink, count = _Hiding(), bounds[is_ink], 0
    for (index, item), box, may_be_letters in zip(shapes, bounds, is_ink, strict=True):
        if count and _may_cover(item, box, ink[:count], may_be_letters):
            hiding.covers.append(index)
        if may_be_letters and item.type == pdfium.FPDF_PAGEOBJ_PATH and (middle := _clipped_to(item)):
            hiding.clipped[index] = middle
        count += may_be_letters
    hiding.has_covering_annotation = any(_hides_any(box, ink) for box in annotations)
    return hiding


def _is_drawn(item: Any) -> bool:
    if item.type == pdfium.FPDF_PAGEOBJ_TEXT:
        return not is_unseen(item.raw)
    return item.type in {pdfium.FPDF_PAGEOBJ_PATH, pdfium.FPDF_PAGEOBJ_IMAGE, pdfium.FPDF_PAGEOBJ_SHADING}


def _may_be_letters(item: Any) -> bool:
    if item.type == pdfium.FPDF_PAGEOBJ_PATH:
        return bool(pdfium.FPDFPath_CountSegments(item.raw) > _MOST_BOX_SEGMENTS)
    return bool(item.type == pdfium.FPDF_PAGEOBJ_TEXT)


def _may_cover(item: Any, box: Pixels, earlier_ink: Pixels, may_be_letters: bool) -> bool:
    if item.type == pdfium.FPDF_PAGEOBJ_TEXT:
        return False
    if not may_be_letters:
        return _hides_any(box, earlier_ink)
    # A rounded box, or many boxes in one path. A letter's outline may overlap its neighbour, but never holds two.
    is_inside = (earlier_ink[:, :2] >= box[:2] - _SLIVER).all(axis=1) & (earlier_ink[:, 2:] <= box[2:] + _SLIVER).all(
        axis=1
    )
    widths = earlier_ink[is_inside, 2] - earlier_ink[is_inside, 0]
    return bool(widths.sum() > _FEWEST_BARS * _SLIVER) and _is_filled(item)


def _is_filled(item: Any) -> bool:
    mode, stroked = pdfium.c_int(), pdfium.c_int()
    return bool(pdfium.FPDFPath_GetDrawMode(item.raw, mode, stroked) and mode)


def _hides_any(box: Pixels, drawn: Pixels) -> bool:
    """Whether a box takes in at least half the height of something, over a glyph's width or all of its own."""
    across = np.minimum(drawn[:, 2], box[2]) - np.maximum(drawn[:, 0], box[0])
    down = np.minimum(drawn[:, 3], box[3]) - np.maximum(drawn[:, 1], box[1])
    widths, heights = drawn[:, 2] - drawn[:, 0], drawn[:, 3] - drawn[:, 1]
    return bool(((down > np.minimum(heights / 2, 4)) & (across > np.minimum(widths / 2, 4))).any())


def _clipped_to(item: Any) -> tuple[float, float] | None:
    """The middle of an object's clipping paths, if they cut some of it off."""
    clip, x, y = pdfium.FPDFPageObj_GetClipPath(item.raw), pdfium.c_float(), pdfium.c_float()
    corners = []
    for path in range(pdfium.FPDFClipPath_CountPaths(clip) if clip else 0):
        points = []
        for index in range(pdfium.FPDFClipPath_CountPathSegments(clip, path)):
            pdfium.FPDFPathSegment_GetPoint(pdfium.FPDFClipPath_GetPathSegment(clip, path, index), x, y)
            points.append((x.value, y.value))
        corners += [(np.min(points, axis=0), np.max(points, axis=0))] if points else []
    if not corners:
        return None
    low, high, box = np.max(corners, axis=0)[0], np.min(corners, axis=0)[1], np.array(item.get_bounds())
    across, down = ((low + high) / 2).tolist()
    return (across, down) if max(*(low - box[:2]), *(box[2:] - high)) > _SLIVER else None


def _page_bounds(item: Any) -> _Bounds:
    bounds: _Bounds = item.get_bounds()
    while (item := item.container) is not None:
        bounds = item.get_matrix().on_rect(*bounds)
    return bounds


def _annotation_boxes(page: Any) -> list[_Bounds]:
    boxes: list[_Bounds] = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        annotation, box = pdfium.FPDFPage_GetAnnot(page.raw, index), pdfium.FS_RECTF()
        is_drawn = pdfium.FPDFAnnot_GetSubtype(annotation) not in {pdfium.FPDF_ANNOT_LINK, pdfium.FPDF_ANNOT_POPUP}
        if is_drawn and pdfium.FPDFAnnot_GetRect(annotation, box):
            boxes.append((box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return boxes


def _uncovered(data: bytes, number: int, hiding: _Hiding, draw: Callable[[Any], Pixels]) -> Pixels:
    with pypdfium2.PdfDocument(data) as document:
        page = document[number]
        objects = list(page.get_objects(max_depth=limits.MAX_STRUCTURE_DEPTH))
        for index in hiding.covers:
            pdfium.FPDFPageObj_SetIsActive(objects[index].raw, False)
        # PDFium can't take a clipping path away, but it can enlarge one.
        for index, middle in hiding.clipped.items():
            shift = [-(_CLIP_GROWTH - 1) * each for each in middle]
            pdfium.FPDFPageObj_TransformClipPath(objects[index].raw, _CLIP_GROWTH, 0, 0, _CLIP_GROWTH, *shift)
        return draw(page)
