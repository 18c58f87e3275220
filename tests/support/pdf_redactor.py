"""A redactor for the containers suite's PDFs. See `container_exports`."""

import io
import zlib

import numpy as np
import pikepdf
from pikepdf import Name
from support.container_exports import is_left, mask, scrub


def saved(pdf):
    stream = io.BytesIO()
    pdf.save(stream)
    return stream.getvalue()


def redacted_pdf(case, leave=""):
    key = case.answers[0]
    pdf = pikepdf.open(io.BytesIO(case.request.assets[0].payload))
    for page in pdf.pages:
        remove_text(pdf, page, [item.text for item in key.identifiers if not is_left(item, leave)])
    for frame, name in enumerate(("/Im1", "/Im2")):
        image = pdf.pages[0].Resources.XObject[name]
        pixels = np.frombuffer(image.read_bytes(), np.uint8).reshape(int(image.Height), -1).copy()
        image.write(zlib.compress(mask(pixels, key, "embedded_image", leave, frame).tobytes()), filter=Name.FlateDecode)
    _redact_structure(pdf, key, leave)
    return pdf


def remove_text(pdf, page, texts):
    instructions = pikepdf.parse_content_stream(page)
    unwanted = {text.encode("cp1252") for text in texts}
    kept = [step for step in instructions if str(step.operator) != "Tj" or bytes(step.operands[0]) not in unwanted]
    page.Contents = pdf.make_stream(pikepdf.unparse_content_stream(kept))


def redact_pdf(case, leave=""):
    pdf = redacted_pdf(case, leave)
    payload = _saved_incrementally(pdf, case.answers[0]) if leave == "earlier_revision" else saved(pdf)
    files = {case.request.assets[0].name if leave == "file_name" else "out.pdf": payload}
    return files | {asset.name: asset.payload for asset in case.request.assets[1:] if leave == "text_file"}


def _redact_structure(pdf, key, leave):
    pdf.docinfo.Author = scrub(str(pdf.docinfo.Author), key, leave)
    pdf.Root.Outlines.First.Title = scrub(str(pdf.Root.Outlines.First.Title), key, leave)
    mark, note, field = pdf.pages[0].Annots
    note.Contents, field.V = scrub(str(note.Contents), key, leave), scrub(str(field.V), key, leave)
    pdf.pages[0].Annots = [note, field, *[mark] * ("unapplied_redaction" in leave)]
    if leave != "xmp":
        del pdf.Root.Metadata
    if leave != "attachment":
        del pdf.attachments["order.txt"]


def _saved_incrementally(pdf, key):
    """The redacted file with the name still on its page, and then an update that takes it off."""
    name = next(item.text for item in key.identifiers if item.place == "earlier_revision")
    pdf.pages[0].contents_add(b"\nBT /F1 11 Tf 150 430 Td %s Tj ET" % pikepdf.String(name.encode("cp1252")).unparse())
    first = saved(pdf)
    with pikepdf.open(io.BytesIO(first)) as reopened:
        number = reopened.pages[0].Contents[-1].objgen[0]
        reopened.trailer.Prev = int(first.split()[-2])
        trailer = reopened.trailer.unparse(resolved=True)
    update = b"%d 0 obj <</Length 1>> stream\n \nendstream endobj\n" % number
    table = b"xref\n%d 1\n%010d 00000 n \ntrailer %s\n" % (number, len(first), trailer)
    return first + update + table + b"startxref\n%d\n%%%%EOF\n" % (len(first) + len(update))
