"""Reading PDF: the document, each earlier revision of it, and whatever belongs to none."""

import io
import re
import zlib
from contextlib import suppress
from dataclasses import replace
from functools import cache
from typing import NamedTuple

import pikepdf
import xxhash

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.contents import Plane
from phigate.formats.pdf.layout import FileLayout, read_layout
from phigate.formats.pdf.loose_strings import add_unread
from phigate.formats.pdf.objects import STREAM_FAILURE, ObjectId, Objects
from phigate.formats.pdf.pages import read_drawings, read_pages
from phigate.formats.pdf.streams import bounded_filters
from phigate.model.payloads import Payload

_MALFORMED = "the PDF is truncated or malformed"
_LINEARIZED_WITHIN = 1024
_STREAM_START = re.compile(rb"stream\r?\n")
# What qpdf says when it had to search for objects, or guess where one ends.
_REPAIRS = re.compile("reconstruct|recover|file is damaged|expected endobj|EOF|unknown token|duplicated key", re.I)


class _Listing(NamedTuple):
    """An object, and where a cross-reference table says that it is: at an offset, or in an object stream."""

    object_id: ObjectId
    offset: int
    stream_number: int | None


def read_pdf(found: Collector, payload: Payload) -> None:
    data = payload[:]
    layout = read_layout(found, data)
    limits.require_within(len(layout.revisions), limits.MAX_REVISIONS, "revisions", "earlier_revision")
    *earlier, last = layout.revisions or [len(data)]
    listed: set[_Listing] = set()
    revisions = []
    with bounded_filters(limits.MAX_INFLATED_METADATA_BYTES):
        for end in earlier:
            revisions.append(Collector("pdf", found.budget))
            with revisions[-1].attempt("earlier_revision", _MALFORMED):
                _read_revision(revisions[-1], data[:end], listed)
        with found.attempt("raw_bytes", _MALFORMED):
            _read_revision(found, data[:last], listed)
    _adopt_revisions(found, revisions)
    _read_dropped_objects(found, data, layout, {listing.offset for listing in listed})


def _read_revision(found: Collector, data: bytes, listed: set[_Listing]) -> None:
    """Read the document that `data` makes. `listed` gathers the objects that a revision has accounted for."""
    try:
        document = pikepdf.open(io.BytesIO(data))
    except pikepdf.PasswordError:
        found.broken("raw_bytes", "the PDF is encrypted")
        return
    if document.is_encrypted:
        found.broken("raw_bytes", "the PDF is encrypted")
    shift = data.find(b"%PDF-")
    table = document.get_xref_table()
    limits.require_within(len(table), limits.MAX_PARTS, "objects")
    limits.require_within(len(document.pages), limits.MAX_PAGES, "pages", "pixels")
    listings = [
        _Listing(each, -1 if entry.offset is None else entry.offset + shift, entry.obj_stream_number)
        for each, entry in table.items()
    ]
    fresh = [listing.object_id for listing in listings if listing not in listed]
    listed.update(listings)
    objects = Objects(found, document, is_linearized=b"/Linearized" in data[:_LINEARIZED_WITHIN])
    objects.read_linked()
    objects.read_unlinked(fresh)
    if any(_REPAIRS.search(str(warning)) for warning in document.get_warnings()):
        found.broken("raw_bytes", _MALFORMED)
    # PDFium inflates without limit, so it gets only a file whose streams were all within ours.
    if not any(problem.code == "over_limit" or problem.detail == STREAM_FAILURE for problem in found.problems):
        with found.attempt("pixels", _MALFORMED):
            if read_pages(found, data) != len(document.pages) or not len(document.pages):
                found.broken("pixels", "the PDF's page tree is malformed")
            read_drawings(found, document, objects.drawings)
    add_unread(found, objects.loose_strings)


def _adopt_revisions(found: Collector, revisions: list[Collector]) -> None:
    """Add what only the earlier revisions hold. The rest is reported where it is now."""
    lines = {line for text in found.texts for line in text.value.split("\n")}
    stored = {blob.data for blob in (*found.blobs, *found.inner_files)}
    digest = cache(_digest)
    for revision in revisions:
        revision.texts = [
            replace(text, value=rest)
            for text in revision.texts
            if (rest := "\n".join(line for line in text.value.split("\n") if line not in lines))
        ]
        revision.blobs = [blob for blob in revision.blobs if blob.data not in stored]
        revision.inner_files = [file for file in revision.inner_files if file.data not in stored]
        revision.problems = {problem: None for problem in revision.problems if problem not in found.problems}
        with found.attempt("earlier_revision", _MALFORMED):
            sizes = {plane.size for plane in revision.planes}
            current = {digest(plane) for plane in found.planes if plane.size in sizes}
            revision.planes = [plane for plane in revision.planes if digest(plane) not in current]
        revision.planes.sort(key=lambda plane: plane.place != "pixels")
        found.adopt(revision, "earlier_revision")


def _digest(plane: Plane) -> tuple[tuple[int, int], bytes]:
    return plane.size, xxhash.xxh3_128_digest(plane.pixels().data)


def _read_dropped_objects(found: Collector, data: bytes, layout: FileLayout, offsets: set[int]) -> None:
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
