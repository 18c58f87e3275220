"""A two-page PDF, typed and then scanned, that someone has already tried to redact."""

import io
import re

import numpy as np
import pikepdf
from pikepdf import Dictionary, Name

from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.lettering import SANS, Pen
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.suites.containers.pdf_pages import PAGE_SIZE_PT, PX_PER_PT, PdfPage, add_font, rendered_pages
from phigate.corpus.suites.containers.pictures import captioned, texture
from phigate.corpus.suites.containers.secrets import File, Secrets
from phigate.corpus.suites.containers.xmp import xmp_packet

_MARGIN_PT, _VALUE_PT = 40, 150
_LABELS = {
    "en": ("Patient:", "Record:", "Contact:", "Referred by:", "Signature:", "Copy to:"),
    "fr": ("Patient :", "Dossier :", "Contact :", "Adressé par :", "Signature :", "Copie à :"),
    "es": ("Paciente:", "Historia:", "Contacto:", "Remitido por:", "Firma:", "Copia a:"),
}
_FINDINGS = {
    "en": ("No focal lesion in the liver.", "Right kidney: {} mm.", "Haemoglobin {} g/L.", "No free fluid."),
    "fr": ("Foie sans lésion focale.", "Rein droit : {} mm.", "Hémoglobine {} g/L.", "Pas de liquide libre."),
    "es": ("Hígado sin lesión focal.", "Riñón derecho: {} mm.", "Hemoglobina {} g/L.", "Sin líquido libre."),
}
_HIDDEN_FLAG = 2


def make_files(recipe: CaseRecipe) -> list[File]:
    secrets = Secrets(recipe)
    labels = _LABELS[recipe.language]
    findings = [line.format(secrets.rng.randrange(95, 135)) for line in _FINDINGS[recipe.language]]
    pdf = pikepdf.new()
    font = add_font(pdf)
    typed, scanned = PdfPage(pdf, font), PdfPage(pdf, font)
    _write_fields(typed, labels, findings[:2], secrets)
    images = _place_images(typed, secrets)
    if recipe.pinned.get("cropped"):
        _crop_header(typed, secrets)
    typed.end_stream()
    typed.write(secrets.hide_name("earlier_revision"), _VALUE_PT, 430)
    typed.end_stream()
    _scan(scanned, labels[0], findings[2:], secrets)
    _hide_in_structure(pdf, typed, secrets)
    stream = io.BytesIO()
    pdf.save(stream, deterministic_id=True, fix_metadata_version=False, min_version="1.7")
    payload = _revise(stream.getvalue())
    name = secrets.telling_path(".pdf") if recipe.index % 3 == 1 else "report.pdf"
    files = [secrets.file(name, payload, "pdf", rendered_pages(payload, [typed, scanned]) + images)]
    return [*files, secrets.stray_file()] if recipe.index % 3 == 2 else files


def _write_fields(page: PdfPage, labels: tuple[str, ...], findings: list[str], secrets: Secrets) -> None:
    for label, y in zip(labels, (550, 526, 502, 478, 454, 430), strict=True):
        page.write(label, _MARGIN_PT, y)
    page.show(secrets.name_span(), _VALUE_PT, 550)
    page.show(Span(secrets.marker, "mrn"), _VALUE_PT, 526)
    page.cover(page.write(secrets.hide_name("page_text", "under_box"), _VALUE_PT, 502))
    marked = page.show(Span(secrets.name(), "clinician", ("unapplied_redaction",)), _VALUE_PT, 478)
    page.page.Annots = [Dictionary(Type=Name.Annot, Subtype=Name.Redact, Rect=marked, IC=[0, 0, 0])]
    for line, text in enumerate(findings):
        page.show(Span(text, KEEP), _MARGIN_PT, 380 - 24 * line)


def _place_images(page: PdfPage, secrets: Secrets) -> list[Canvas]:
    stamp = captioned(np.full((40, 240), 255, np.uint8), secrets.name_span("under_box"), "embedded_image", 0)
    left, bottom, right, top = page.picture(stamp.pixels, _VALUE_PT, 448)
    page.cover((left - 1, bottom - 1, right + 1, top + 1))
    pixels = np.zeros((288, 320), np.uint8)
    pixels[48:] = texture(secrets.rng, (320, 240), 8) // 2
    figure = captioned(pixels, secrets.name_span("clipped"), "embedded_image", 255, frame=1)
    # Cropping a picture in a word processor hides its banner and keeps its pixels.
    visible = _MARGIN_PT, 180, _MARGIN_PT + 160, 300
    page.picture(figure.pixels, *visible[:2], clip=visible)
    page.expect(Span("", KEEP), visible)
    return [stamp, figure]


def _crop_header(page: PdfPage, secrets: Secrets) -> None:
    """Cropping a page hides its header from viewers, and leaves it in the file."""
    width, height = PAGE_SIZE_PT
    page.page.MediaBox, page.page.CropBox = [0, 0, width, height + 60], [0, 0, width, height]
    page.write(secrets.hide_name("beyond_crop"), _MARGIN_PT, height + 24)


def _scan(page: PdfPage, label: str, findings: list[str], secrets: Secrets) -> None:
    """The name was blacked out in the picture, but not in the text that OCR had put behind it."""
    width_px, height_px = (PX_PER_PT * side for side in PAGE_SIZE_PT)
    paper = Canvas(np.full((height_px, width_px), 255, np.uint8))
    pen = Pen(SANS.regular, 22, 0)
    paper.write(Span(label), (PX_PER_PT * _MARGIN_PT, 66), pen)
    paper.fill((PX_PER_PT * _VALUE_PT - 4, 62, 600, 98), 0)
    for line, text in enumerate(findings):
        paper.write(Span(text), (PX_PER_PT * _MARGIN_PT, 166 + 48 * line), pen)
    page.picture(paper.pixels, 0, 0)
    page.write(secrets.hide_name("hidden_text"), _VALUE_PT, 550, invisible=True)
    for line, text in enumerate(findings):
        page.expect(Span(text, KEEP), page.write(text, _MARGIN_PT, 500 - 24 * line, invisible=True))
    page.end_stream()


def _hide_in_structure(pdf: pikepdf.Pdf, first: PdfPage, secrets: Secrets) -> None:
    pdf.docinfo[Name.Author] = secrets.hide("document_info", "clinician", secrets.name())
    pdf.Root.Metadata = pdf.make_stream(xmp_packet(secrets.hide_name("xmp")), Type=Name.Metadata, Subtype=Name.XML)
    with pdf.open_outline() as outline:
        outline.root.append(pikepdf.OutlineItem(secrets.hide_name("outline"), 0))
    note = Dictionary(Type=Name.Annot, Subtype=Name.Text, Rect=[380, 40, 400, 60])
    note.Contents = f"Call {secrets.hide('annotation', 'phone', secrets.phone())}"
    field = Dictionary(Type=Name.Annot, Subtype=Name.Widget, FT=Name.Tx, T="Order", Rect=[40, 40, 200, 60])
    field.F, field.V = _HIDDEN_FLAG, secrets.hide_number("form_field")
    annotations = [pdf.make_indirect(annotation) for annotation in (*first.page.Annots, note, field)]
    first.page.Annots = annotations
    pdf.Root.AcroForm = Dictionary(Fields=annotations[-1:])
    order = f"Order for {secrets.hide_name('attachment')}\n".encode()
    pdf.attachments["order.txt"] = pikepdf.AttachedFileSpec(pdf, order, mime_type="text/plain")


def _revise(payload: bytes) -> bytes:
    """Empty the first page's last content stream in an incremental update, which leaves the old one in the file."""
    with pikepdf.open(io.BytesIO(payload)) as pdf:
        number = pdf.pages[0].Contents[-1].objgen[0]
        trailer = pdf.trailer
        trailer.Prev = int(re.findall(rb"startxref\s+(\d+)", payload)[-1])
        closing = trailer.unparse(resolved=True)
    emptied = b"%d 0 obj\n<< /Length 0 >>\nstream\n\nendstream\nendobj\n" % number
    table = b"xref\n0 1\n0000000000 65535 f \n%d 1\n%010d 00000 n \n" % (number, len(payload))
    return payload + emptied + table + b"trailer %s\nstartxref\n%d\n%%%%EOF\n" % (closing, len(payload) + len(emptied))
