"""The header fields of PNG, JPEG, TIFF, PDF and slide files that people and scanners write identifiers in."""

import html
import io
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from PIL import ExifTags, Image, ImageSequence

from phigate.formats.quiet import quietly
from phigate.model.payloads import Payload


class HeaderValue(NamedTuple):
    kind: str
    text: str
    place: str


# Matched against a field's name in lower case, without spaces or punctuation, in this order.
_FIELD_KINDS = {
    "date": r"datetime(original|digitized)|date|dob|.*(birth|study|acquisition|exam)date|dateofbirth",
    "mrn": r"mrn|(patient|subject)id",
    "accession": r"accession.*|barcode|(image|imageunique|slide|case|study)id|filename|documentname",
    "clinician": r"artist|(xp)?author|creator|user|operator|.*physician.*",
    "name": r"patient|(patient|cameraowner|subject|full|first|last)?name",
    "institution": r"institution.*|hospital|copyright",
    "device": r".*serialnumber|scanscopeid|hostcomputer",
    "free_text": r"(xp|image)?(title|subject|description|keywords)|(xp|user)?comments?|pagename",
}
# What encoders, cameras and editors write there unasked.
_STOCK_TEXT = re.compile(r'(?i)created? (with|by)|creator: gd|la[vV][cf]\d|.*digital camera|\{"shape"|imagej=|<\?xml')
_XMP_FIELD = re.compile(r"<dc:(creator|title|description|subject)\b[^>]*>(.*?)</dc:\1>", re.DOTALL)


def image_values(payload: Payload) -> Iterator[HeaderValue]:
    with quietly(), Image.open(_source(payload)) as image:
        values = [value for page in ImageSequence.Iterator(image) for value in _page_values(page)]
    return iter(values)


def slide_values(payload: Payload) -> Iterator[HeaderValue]:
    import tifffile

    with quietly(), tifffile.TiffFile(_source(payload)) as slide:
        descriptions = [page.aspage().description for page in slide.pages]
    for description in descriptions:
        pairs = (field.partition("=") for field in description.split("|")[1:])
        yield from _field_values({name: value for name, _, value in pairs}, "description")


def pdf_values(payload: Payload) -> Iterator[HeaderValue]:
    import pikepdf

    with quietly(), pikepdf.open(_source(payload)) as document:
        # A PDF's Creator is a program, and not a person as in XMP.
        fields = {name: str(value) for name, value in document.docinfo.items() if name != "/Creator"}
        packet = document.Root.get("/Metadata")
        xmp = packet.read_bytes() if isinstance(packet, pikepdf.Stream) else b""
    yield from _field_values(fields, "document_info")
    yield from _xmp_values(xmp)


def _source(payload: Payload) -> io.BytesIO | Path:
    return io.BytesIO(payload) if isinstance(payload, bytes) else payload.path


def _page_values(page: Image.Image) -> Iterator[HeaderValue]:
    # A PNG's text can follow its pixels, and only `text` reads that far.
    yield from _field_values(getattr(page, "text", {}), "metadata")
    if page.format != "PNG":
        yield from _field_values({"comment": page.info.get("comment")}, "jpeg_comment")
    exif = page.getexif()
    tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    yield from _field_values({ExifTags.TAGS.get(tag, ""): value for tag, value in tags.items()}, "exif")
    yield from _xmp_values(page.info.get("xmp", b""))


def _xmp_values(packet: bytes) -> Iterator[HeaderValue]:
    for name, inner in _XMP_FIELD.findall(packet.decode(errors="replace")):
        for text in re.split(r"<[^>]*>", inner):
            yield from _field_values({name: html.unescape(text)}, "xmp")


def _field_values(fields: Mapping[str, Any], place: str) -> Iterator[HeaderValue]:
    for name, value in fields.items():
        plain = re.sub(r"[\W_]", "", name.casefold())
        kind = next((kind for kind, pattern in _FIELD_KINDS.items() if re.fullmatch(pattern, plain)), None)
        text = _as_text(plain, value).strip("\0 \r\n\t")
        if kind and not _STOCK_TEXT.match(text):
            yield HeaderValue(kind, re.sub(r"[ T]\d\d:\d\d.*", "", text) if kind == "date" else text, place)


def _as_text(name: str, value: object) -> str:
    if not isinstance(value, bytes):
        return value if isinstance(value, str) else ""
    if name == "usercomment":  # its first eight bytes name the encoding
        big_endian = value[8:9] == b"\0"
        encoding = ("utf-16-be" if big_endian else "utf-16-le") if value.startswith(b"UNICODE") else "utf-8"
        return value[8:].decode(encoding, errors="replace")
    return value.decode("utf-16-le" if name.startswith("xp") else "utf-8", errors="replace")
