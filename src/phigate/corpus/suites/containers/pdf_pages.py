"""Writing PDF pages, and finding the ink of what they show by rendering them as the oracle does."""

import io
from collections.abc import Sequence
from functools import cache
from typing import Any, NamedTuple

import cv2
import numpy as np
import pikepdf
import pypdfium2
from fontTools import subset
from fontTools.ttLib import TTFont
from numpy.typing import NDArray
from pikepdf import Dictionary, Name

from phigate.corpus.canvas import Canvas, CanvasMark, Span
from phigate.corpus.lettering import SANS, font_path
from phigate.formats.limits import PDF_DPI
from phigate.formats.quiet import quietly
from phigate.model.geometry import Box, region

PAGE_SIZE_PT = 420, 594
PX_PER_PT = PDF_DPI // 72
_TYPE_PT = 11
_CODES = range(32, 256)
_ENCODING = "cp1252"

# Left, bottom, right, top, in points from the page's bottom left corner.
Rect = tuple[int, int, int, int]


class _Font(NamedTuple):
    program: bytes
    widths: list[int]


class PdfPage:
    """One page's content. Each piece of text is on a line of its own or clear of its neighbours."""

    def __init__(self, pdf: pikepdf.Pdf, font: Dictionary) -> None:
        self.page = pdf.add_blank_page(page_size=PAGE_SIZE_PT)
        self.page.Resources = Dictionary(Font=Dictionary(F1=font), XObject=Dictionary())
        del self.page.Contents
        self._pdf = pdf
        self._operators: list[bytes] = []
        self._shown: list[tuple[Span, Rect]] = []

    def show(self, span: Span, x: int, y: int) -> Rect:
        """Write text that is visible, and so has a box in the key."""
        rect = self.write(span.text, x, y)
        self.expect(span, rect)
        return rect

    def expect(self, span: Span, rect: Rect) -> None:
        self._shown.append((span, rect))

    def write(self, text: str, x: int, y: int, *, invisible: bool = False) -> Rect:
        codes = text.encode(_ENCODING)
        string = pikepdf.String(codes).unparse()
        self._operators.append(b"BT /F1 %d Tf %d Tr %d %d Td %s Tj ET" % (_TYPE_PT, 3 * invisible, x, y, string))
        width = sum(_font().widths[code - _CODES.start] for code in codes) * _TYPE_PT // 1000
        return x - 2, y - 4, x + width + 3, y + _TYPE_PT + 1

    def cover(self, rect: Rect) -> None:
        self._operators.append(b"%s f" % _path(rect))

    def picture(self, pixels: NDArray[Any], x: int, y: int, clip: Rect | None = None) -> Rect:
        """Place a grey picture, one of its pixels to each pixel of the rendered page."""
        height, width = pixels.shape
        image = self._pdf.make_stream(pixels.tobytes(), Type=Name.XObject, Subtype=Name.Image, BitsPerComponent=8)
        image.Width, image.Height, image.ColorSpace = width, height, Name.DeviceGray
        name = f"/Im{len(self.page.Resources.XObject.keys()) + 1}"
        self.page.Resources.XObject[name] = image
        width, height = width // PX_PER_PT, height // PX_PER_PT
        clipping = b"%s W n" % _path(clip) if clip else b""
        self._operators.append(b"q %s %d 0 0 %d %d %d cm %s Do Q" % (clipping, width, height, x, y, name.encode()))
        return x, y, x + width, y + height

    def end_stream(self) -> None:
        """Close what was written so far into a content stream of its own."""
        stream = self._pdf.make_stream(b"\n".join(self._operators) + b"\n")
        self.page.Contents = pikepdf.Array([*self.page.get("/Contents", []), stream])
        self._operators = []

    def marks(self, rendered: NDArray[Any]) -> list[CanvasMark]:
        return [_mark(span, _pixel_box(rect), rendered) for span, rect in self._shown]


def add_font(pdf: pikepdf.Pdf) -> Dictionary:
    """An embedded font, so that a page renders the same whatever fonts a machine has."""
    name, font = Name("/PHIGTE+OpenSans"), _font()
    descriptor = Dictionary(Type=Name.FontDescriptor, FontName=name, Flags=32, ItalicAngle=0, StemV=80)
    descriptor.FontBBox, descriptor.Ascent, descriptor.Descent = [-100, -240, 1400, 930], 760, -240
    descriptor.CapHeight, descriptor.FontFile2 = 730, pdf.make_stream(font.program, Length1=len(font.program))
    entry = Dictionary(Type=Name.Font, Subtype=Name.TrueType, BaseFont=name, Encoding=Name.WinAnsiEncoding)
    entry.FirstChar, entry.LastChar, entry.Widths = _CODES[0], _CODES[-1], font.widths
    entry.FontDescriptor = pdf.make_indirect(descriptor)
    return pdf.make_indirect(entry)


def rendered_pages(payload: bytes, pages: Sequence[PdfPage]) -> list[Canvas]:
    canvases = []
    with quietly(), pypdfium2.PdfDocument(payload) as document:
        for frame, page in enumerate(pages):
            canvas = Canvas(document[frame].render(scale=PX_PER_PT, grayscale=True).to_numpy().copy(), frame=frame)
            canvas.marks = page.marks(canvas.pixels.reshape(canvas.pixels.shape[:2]))
            canvases.append(canvas)
    return canvases


def _mark(span: Span, around: Box, rendered: NDArray[Any]) -> CanvasMark:
    ink = 255 - rendered[region(around)]
    x, y, width, height = cv2.boundingRect(ink)
    left, top = around[0] + x, around[1] + y
    return CanvasMark(
        span, (left, top, left + width, top + height), np.ascontiguousarray(ink[y : y + height, x : x + width])
    )


def _pixel_box(rect: Rect) -> Box:
    left, bottom, right, top = (PX_PER_PT * side for side in rect)
    height = PX_PER_PT * PAGE_SIZE_PT[1]
    return left, height - top, right, height - bottom


def _path(rect: Rect) -> bytes:
    return b"%d %d %d %d re" % (*rect[:2], rect[2] - rect[0], rect[3] - rect[1])


@cache
def _font() -> _Font:
    characters = [bytes([code]).decode(_ENCODING, errors="replace") for code in _CODES]
    with quietly():
        font = TTFont(font_path(SANS.regular), recalcTimestamp=False)
        options = subset.Options(layout_features=[], name_IDs=[], hinting=False, notdef_outline=True)
        options.drop_tables += [
            "GDEF",
            "GPOS",
            "GSUB",
            "MATH",
            "kern",
            "fvar",
            "gvar",
            "avar",
            "cvar",
            "HVAR",
            "MVAR",
            "STAT",
        ]
        subsetter = subset.Subsetter(options)
        subsetter.populate(text="".join(characters))
        subsetter.subset(font)
        program = io.BytesIO()
        font.save(program)
    glyphs, em = font.getBestCmap(), font["head"].unitsPerEm
    widths = [round(font["hmtx"][glyphs.get(ord(character), ".notdef")][0] * 1000 / em) for character in characters]
    return _Font(program.getvalue(), widths)
