"""A PDF's pages through PDFium: as they look, and all their text."""

from collections.abc import Sequence
from functools import partial
from itertools import groupby
from typing import Any

import pikepdf
import pypdfium2
from pypdfium2 import raw as pdfium

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.contents import Pixels
from phigate.formats.pdf.hidden import add_hidden_views
from phigate.formats.pdf.images import saved
from phigate.formats.pdf.loose_strings import squeezed
from phigate.formats.pdf.objects import Drawing
from phigate.formats.pdf.rendering import is_unseen, page_size, render

_PROBE_EXTENT = 7_000


def read_pages(found: Collector, data: bytes) -> int:
    """Add each page's picture and text, and give the number of pages."""
    document = pypdfium2.PdfDocument(data)
    document.init_forms()
    limits.require_within(len(document), limits.MAX_PAGES, "pages", "pixels")
    for number in range(len(document)):
        page = document[number]
        found.lazy_plane("pixels", page_size(page), (0, 255), partial(_render, document, number))
        objects = list(page.get_objects(max_depth=limits.MAX_STRUCTURE_DEPTH))
        _read_text(found, page, objects, number)
        add_hidden_views(found, data, number, page, objects)
        page.close()
    return len(document)


def _render(document: Any, number: int) -> Pixels:
    page = document[number]
    pixels = render(page)
    page.close()
    return pixels


def _read_text(found: Collector, page: Any, objects: Sequence[Any], number: int) -> None:
    text = page.get_textpage()
    if not any(item.type == pdfium.FPDF_PAGEOBJ_TEXT and is_unseen(item.raw) for item in objects):
        found.text("page_text", _clean(text.get_text_range()), number)
        return
    unseen, marks = False, []
    for index in range(text.count_chars()):
        # The spaces and line ends that PDFium infers belong to no object.
        if owner := pdfium.FPDFText_GetTextObject(text.raw, index):
            unseen = is_unseen(owner)
        marks.append((unseen, chr(pdfium.FPDFText_GetUnicode(text.raw, index))))
    runs = [(key, "".join(character for _, character in run)) for key, run in groupby(marks, lambda mark: mark[0])]
    for place, wanted in (("page_text", False), ("hidden_text", True)):
        found.text(place, _clean("\n".join(run for key, run in runs if key == wanted)), number)


def _clean(text: str) -> str:
    """PDFium marks a hyphen at a line's end with a control character, and gives rare characters in halves."""
    whole = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
    return whole.replace("\r\n", "\n").replace("\x02", "-").replace("\ufffe", "-")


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
