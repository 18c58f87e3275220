"""A PDF's pages through PDFium: as they look, as they look uncovered, and all their text."""

import math
from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import numpy as np
import pikepdf
import pypdfium2
from pypdfium2 import raw as pdfium

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.pdf.images import saved
from phigate.formats.pdf.loose_strings import squeezed
from phigate.formats.pdf.objects import Drawing

_SCALE = limits.PDF_DPI / 72
_UNSEEN_MODES = {pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP}
# A rectangle, or one with rounded corners. More segments than this may be a glyph's outline.
_MOST_BOX_SEGMENTS = 5
_PROBE_EXTENT = 7_000


def read_pages(found: Collector, data: bytes) -> int:
    """Add each page's picture and text, and give the number of pages."""
    document = pypdfium2.PdfDocument(data)
    document.init_forms()
    limits.require_within(len(document), limits.MAX_PAGES, "pages", "pixels")
    for number in range(len(document)):
        page = document[number]
        width, height = page.get_size()
        size = math.ceil(width * _SCALE), math.ceil(height * _SCALE)
        found.lazy_plane("pixels", size, (0, 255), partial(_render, document, number))
        objects = list(page.get_objects(max_depth=limits.MAX_STRUCTURE_DEPTH))
        _read_text(found, page, objects, number)
        if covers := _covers(page, objects):
            found.lazy_plane("under_box", size, (0, 255), partial(_render_uncovered, data, number, covers))
        page.close()
    return len(document)


def _render(document: Any, number: int) -> Pixels:
    page = document[number]
    pixels = _pixels(page)
    page.close()
    return pixels


def _pixels(page: Any, **options: bool) -> Pixels:
    bitmap = page.render(scale=_SCALE, rev_byteorder=True, force_bitmap_format=pdfium.FPDFBitmap_BGR, **options)
    return np.array(bitmap.to_numpy())


def _read_text(found: Collector, page: Any, objects: Sequence[Any], number: int) -> None:
    text = page.get_textpage()
    if not any(item.type == pdfium.FPDF_PAGEOBJ_TEXT and _is_unseen(item.raw) for item in objects):
        found.text("page_text", _clean(text.get_text_range()), number)
        return
    unseen, marks = False, []
    for index in range(text.count_chars()):
        # The spaces and line ends that PDFium infers belong to no object.
        if owner := pdfium.FPDFText_GetTextObject(text.raw, index):
            unseen = _is_unseen(owner)
        marks.append((unseen, chr(pdfium.FPDFText_GetUnicode(text.raw, index))))
    runs = [(key, "".join(character for _, character in run)) for key, run in groupby(marks, lambda mark: mark[0])]
    for place, wanted in (("page_text", False), ("hidden_text", True)):
        found.text(place, _clean("\n".join(run for key, run in runs if key == wanted)), number)


def _is_unseen(text_object: Any) -> bool:
    return pdfium.FPDFTextObj_GetTextRenderMode(text_object) in _UNSEEN_MODES


def _clean(text: str) -> str:
    """PDFium marks a hyphen at a line's end with a control character, and gives rare characters in halves."""
    whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return whole.replace("\r\n", "\n").replace("\x02", "-").replace("\ufffe", "-")


def _covers(page: Any, objects: Sequence[Any]) -> list[int]:
    """The indexes of the boxes and pictures that lie over text or outlines, which may have no text to extract.

    Annotations, which a page draws last, count as index -1.
    """
    drawn = np.empty((len(objects), 4), np.float32)
    count, covers = 0, []
    for index, item in enumerate(objects):
        segments = pdfium.FPDFPath_CountSegments(item.raw) if item.type == pdfium.FPDF_PAGEOBJ_PATH else 0
        is_text = item.type == pdfium.FPDF_PAGEOBJ_TEXT and not _is_unseen(item.raw)
        if is_text or segments > _MOST_BOX_SEGMENTS:
            drawn[count] = _page_bounds(item)
            count += 1
        elif count and (segments or item.type == pdfium.FPDF_PAGEOBJ_IMAGE) and _is_filled(item):
            covers += [index] if _hides_any(_page_bounds(item), drawn[:count]) else []
    if count and any(_hides_any(box, drawn[:count]) for box in _annotation_boxes(page)):
        covers.append(-1)
    return covers


def _is_filled(item: Any) -> bool:
    mode, stroked = pdfium.c_int(), pdfium.c_int()
    return item.type == pdfium.FPDF_PAGEOBJ_IMAGE or bool(pdfium.FPDFPath_GetDrawMode(item.raw, mode, stroked) and mode)


def _page_bounds(item: Any) -> tuple[float, ...]:
    bounds: tuple[float, ...] = item.get_bounds()
    while (item := item.container) is not None:
        bounds = item.get_matrix().on_rect(*bounds)
    return bounds


def _annotation_boxes(page: Any) -> list[tuple[float, ...]]:
    boxes: list[tuple[float, ...]] = []
    for index in range(pdfium.FPDFPage_GetAnnotCount(page.raw)):
        annotation, box = pdfium.FPDFPage_GetAnnot(page.raw, index), pdfium.FS_RECTF()
        if pdfium.FPDFAnnot_GetSubtype(annotation) != pdfium.FPDF_ANNOT_LINK and pdfium.FPDFAnnot_GetRect(
            annotation, box
        ):
            boxes.append((box.left, min(box.bottom, box.top), box.right, max(box.bottom, box.top)))
        pdfium.FPDFPage_CloseAnnot(annotation)
    return boxes


def _hides_any(box: Sequence[float], drawn: Pixels) -> bool:
    """Whether a box takes in at least half the height of something, over a glyph's width or all of its own."""
    across = np.minimum(drawn[:, 2], box[2]) - np.maximum(drawn[:, 0], box[0])
    down = np.minimum(drawn[:, 3], box[3]) - np.maximum(drawn[:, 1], box[1])
    widths, heights = drawn[:, 2] - drawn[:, 0], drawn[:, 3] - drawn[:, 1]
    return bool(((down > np.minimum(heights / 2, 4)) & (across > np.minimum(widths / 2, 4))).any())


def _render_uncovered(data: bytes, number: int, covers: list[int]) -> Pixels:
    with pypdfium2.PdfDocument(data) as document:
        page = document[number]
        objects = list(page.get_objects(max_depth=limits.MAX_STRUCTURE_DEPTH))
        for index in covers:
            if index >= 0:
                pdfium.FPDFPageObj_SetIsActive(objects[index].raw, False)
        return _pixels(page, draw_annots=False, may_draw_forms=False)


def read_drawings(found: Collector, document: pikepdf.Pdf, drawings: Sequence[Drawing]) -> None:
    """The text of forms that no page may draw, got by making each the content of a page of its own.

    Marked spans lose their properties there, so that none stands in for its glyphs.
    """
    if not drawings:
        return
    limits.require_within(len(drawings), 10 * limits.MAX_PAGES, "forms with text")
    shown = "\n".join(text.value for text in found.texts if text.place in {"page_text", "hidden_text"})
    shown_lines, shown = set(map(squeezed, shown.split("\n"))), squeezed(shown)
    shared = document.pages[0].obj.get("/Resources", pikepdf.Dictionary())
    with pikepdf.new() as probe:
        for drawing in drawings:
            page = probe.add_blank_page(page_size=(_PROBE_EXTENT, _PROBE_EXTENT))
            resources = drawing.resources if isinstance(drawing.resources, pikepdf.Dictionary) else shared
            page.Resources = probe.copy_foreign(
                resources if resources.is_indirect else document.make_indirect(resources)
            )
            page.Contents = probe.make_stream(drawing.content.replace(b"BDC", b"BMC"))
        data = saved(probe)
    with pypdfium2.PdfDocument(data) as pages:
        for (place, _, _), probed in zip(drawings, pages, strict=True):
            lines = _clean(probed.get_textpage().get_text_range()).split("\n")
            if place == "hidden_text":
                lines = [line for line in lines if squeezed(line) not in shown_lines and squeezed(line) not in shown]
            found.text(place, "\n".join(lines))
            probed.close()
