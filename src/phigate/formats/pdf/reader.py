"""Reading PDF: the document, each earlier revision of it, and whatever belongs to none."""

import io
import re
import zlib
from contextlib import suppress

import pikepdf

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.pdf.layout import Layout, read_layout
from phigate.formats.pdf.objects import ObjectId, Objects
from phigate.formats.pdf.pages import read_drawings, read_pages
from phigate.formats.pdf.streams import bounded_filters
from phigate.formats.quiet import malformed
from phigate.model.payloads import Payload

_MALFORMED = "the PDF is truncated or malformed"
_IN_FILE = 1
_STREAM_START = re.compile(rb"stream\r?\n")
# What qpdf says when it had to search for objects, or guess where one ends.
_REPAIRS = re.compile("reconstruct|recover|file is damaged|expected endobj|EOF|unknown token|duplicated key", re.I)


def read_pdf(found: Collector, payload: Payload) -> None:
    data = payload[:]
    layout = read_layout(found, data)
    limits.require_within(len(layout.revisions), limits.MAX_REVISIONS, "revisions", "earlier_revision")
    *earlier, last = layout.revisions or [len(data)]
    reached: set[ObjectId] = set()
    offsets: set[int] = set()
    revisions = []
    with bounded_filters(limits.MAX_INFLATED_METADATA_BYTES):
        for end in earlier:
            revisions.append(Collector("pdf", found.budget))
            with revisions[-1].attempt("earlier_revision", _MALFORMED):
                _read_revision(revisions[-1], data[:end], reached, offsets)
        with found.attempt("raw_bytes", _MALFORMED):
            _read_revision(found, data[:last], reached, offsets)
    for revision in revisions:
        # Pages first, so that a page's number is its frame.
        revision.planes.sort(key=lambda plane: plane.place != "pixels")
        found.adopt(revision, "earlier_revision")
    _read_dropped_objects(found, data, layout, offsets)


def _read_revision(found: Collector, data: bytes, reached: set[ObjectId], offsets: set[int]) -> None:
    """Read the document that `data` makes, adding the objects that it uses and where it keeps them."""
    try:
        document = pikepdf.open(io.BytesIO(data))
    except pikepdf.PasswordError:
        raise malformed("raw_bytes", "the PDF is encrypted") from None
    if document.is_encrypted:
        found.broken("raw_bytes", "the PDF is encrypted")
    shift = data.find(b"%PDF-")
    table = document.get_xref_table()
    limits.require_within(len(table), limits.MAX_PARTS, "objects")
    limits.require_within(len(document.pages), limits.MAX_PAGES, "pages", "pixels")
    offsets |= {entry.offset + shift for entry in table.values() if entry.type == _IN_FILE}
    objects = Objects(found, document)
    objects.read_linked()
    objects.read_unlinked(map(document.get_object, table), reached)
    reached |= objects.reached
    if any(_REPAIRS.search(str(warning)) for warning in document.get_warnings()):
        found.broken("raw_bytes", _MALFORMED)
    # PDFium inflates without limit, so it gets only a file whose streams were all within ours.
    if any(problem.code == "over_limit" or problem.detail.startswith("a stream") for problem in found.problems):
        return
    if read_pages(found, data) != len(document.pages) or not len(document.pages):
        found.broken("pixels", "the PDF's page tree is malformed")
    read_drawings(found, document, objects.drawings)


def _read_dropped_objects(found: Collector, data: bytes, layout: Layout, offsets: set[int]) -> None:
    """Objects that are written in the file, but that no cross-reference table lists."""
    for start, end in layout.objects.items():
        # Some writers point at the line end before an object.
        if not offsets.isdisjoint(range(start - 2, start + 1)):
            continue
        body = data[start:end]
        stream = _STREAM_START.search(body)
        if stream and re.search(rb"/Type\s*/XRef", body[: stream.start()]):
            continue
        found.unexplained("unlinked_bytes", body, "a PDF object that no table lists")
        with suppress(zlib.error):
            if stream:
                found.blob("unlinked_bytes", found.inflate("unlinked_bytes", body[stream.end() :]))
