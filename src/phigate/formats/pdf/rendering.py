"""Drawing a PDF's page with PDFium."""

import math
from typing import Any

import numpy as np
import pypdfium2
from pypdfium2 import raw as pdfium

from phigate.formats import limits
from phigate.formats.contents import Pixels
from phigate.model.geometry import Box

_SCALE = limits.PDF_DPI / 72
_UNSEEN_MODES = {pdfium.FPDF_TEXTRENDERMODE_INVISIBLE, pdfium.FPDF_TEXTRENDERMODE_CLIP}


def page_size(page: Any) -> tuple[int, int]:
    width, height = page.get_size()
    return math.ceil(width * _SCALE), math.ceil(height * _SCALE)


def render(page: Any, **options: bool) -> Pixels:
    bitmap = page.render(scale=_SCALE, rev_byteorder=True, force_bitmap_format=pdfium.FPDFBitmap_BGR, **options)
    return np.array(bitmap.to_numpy())


def render_area(page: Any, area: Box) -> Pixels:
    """An area in the page's own pixels, which may reach past the page on any side."""
    (left, top, right, bottom), (width, height), (width_pt, height_pt) = area, page_size(page), page.get_size()
    bitmap = pypdfium2.PdfBitmap.new_native(right - left, bottom - top, pdfium.FPDFBitmap_BGR, rev_byteorder=True)
    bitmap.fill_rect((255, 255, 255, 255), 0, 0, bitmap.width, bitmap.height)
    matrix = pdfium.FS_MATRIX(width / width_pt, 0, 0, height / height_pt, -left, -top)
    clip = pdfium.FS_RECTF(0, 0, bitmap.width, bitmap.height)
    flags = pdfium.FPDF_ANNOT | pdfium.FPDF_REVERSE_BYTE_ORDER
    pdfium.FPDF_RenderPageBitmapWithMatrix(bitmap, page, matrix, clip, flags)
    return np.array(bitmap.to_numpy())


def in_pixels(page: Any, bounds: Pixels) -> Box:
    """The box in the rendered page around rows of left, bottom, right and top in the page's own units."""
    corners = []
    for x, y in (bounds[:, :2].min(axis=0).tolist(), bounds[:, 2:].max(axis=0).tolist()):
        column, row = pdfium.c_int(), pdfium.c_int()
        pdfium.FPDF_PageToDevice(page, 0, 0, *page_size(page), 0, x, y, column, row)
        corners.append((column.value, row.value))
    (left, right), (top, bottom) = map(sorted, zip(*corners, strict=True))
    return left, top, right, bottom


def is_unseen(text_object: Any) -> bool:
    return pdfium.FPDFTextObj_GetTextRenderMode(text_object) in _UNSEEN_MODES
