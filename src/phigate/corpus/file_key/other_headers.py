"""The header fields of PNG, JPEG, TIFF, PDF and slide files that people and scanners write identifiers in."""

import html
import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any

from PIL import ExifTags, Image

from phigate.corpus.file_key.forms import values_inside
from phigate.corpus.file_key.values import HeaderValue
from phigate.corpus.user_images import as_file
from phigate.formats.quiet import quietly
from phigate.model.payloads import Payload

_PROSE = "other"
# Matched against a field's name in lower case, without spaces or punctuation, in this order.
_FIELD_KINDS = {
    "birth_date": r"dob|.*birthdate|dateofbirth",
    "date": r"datetime(original|digitized)|date|.*(study|acquisition|exam)date",
    "mrn": r"mrn|(patient|subject)id",
    "accession": r"accession.*|barcode|(image|imageunique|slide|case|study)id|filename|documentname",
    "clinician": r"artist|(xp)?author|creator|user|operator|.*physician.*",
    "name": r"patient|(patient|cameraowner|subject|full|first|last)?name",
    "institution": r"institution.*|hospital|copyright",
    "device_id": r".*serialnumber|scanscopeid|hostcomputer",
    _PROSE: r"(xp|image)?(title|subject|description|keywords)|(xp|user)?comments?|pagename",
}
# What encoders, cameras and editors write there unasked.
_STOCK_TEXT = re.compile(
    r'(?i)created? (with|by)|creator: gd|lav[cf]\d|.*digital camera|\{"shape"|imagej=|<\?xml'
    r"|aperio|(label|macro|thumbnail) \d"
)
_SHORTEST_PROSE = 8
_XMP_FIELD = re.compile(r"<dc:(creator|title|description|subject)\b[^>]*>(.*?)</dc:\1>", re.DOTALL)


def image_values(payload: Payload) -> Iterator[HeaderValue]:
    """Of a PNG or a JPEG."""
    with quietly(), Image.open(as_file(payload)) as image:
        # A PNG's text can follow its pixels, and only `text` reads that far.
        texts, exif, info = getattr(image, "text", {}), image.getexif(), image.info
        tags = {**exif, **exif.get_ifd(ExifTags.IFD.Exif)}
    yield from _field_values(texts, "metadata")
    yield from _field_values({"comment": info.get("comment")}, "jpeg_comment")
    yield from _field_values({ExifTags.TAGS.get(tag, ""): value for tag, value in tags.items()}, "exif")
    yield from _xmp_values(info.get("xmp", b""))


def tiff_values(payload: Payload) -> Iterator[HeaderValue]:
    import tifffile

    with quietly(), tifffile.TiffFile(as_file(payload)) as tiff:
        directories = [{tag.name: tag.value for tag in page.aspage().tags} for page in tiff.pages]
    for tags in directories:
        yield from _description_values(_as_text("", tags.pop("ImageDescription", "")))
        yield from _field_values(tags, "metadata")
        yield from _field_values(tags.get("ExifTag", {}), "exif")
        yield from _xmp_values(tags.get("XMP", b""))


def pdf_values(payload: Payload) -> Iterator[HeaderValue]:
    import pikepdf

    with quietly(), pikepdf.open(as_file(payload)) as document:
        # A PDF's Creator is a program, and not a person as in XMP.
        fields = {name: str(value) for name, value in document.docinfo.items() if name != "/Creator"}
        packet = document.Root.get("/Metadata")
        xmp = packet.read_bytes() if isinstance(packet, pikepdf.Stream) else b""
    yield from _field_values(fields, "document_info")
    yield from _xmp_values(xmp)


READERS: Mapping[str, Callable[[Payload], Iterator[HeaderValue]]] = {
    "png": image_values,
    "jpeg": image_values,
    "tiff": tiff_values,
    "slide": tiff_values,
    "pdf": pdf_values,
}


def _description_values(description: str) -> Iterator[HeaderValue]:
    """A scanner writes named fields between bars, beside sizes and settings that a redactor must keep."""
    _, *fields = description.split("|")
    named = {name: value for name, _, value in (field.partition("=") for field in fields)}
    return _field_values(named or {"description": description}, "description")


def _xmp_values(packet: bytes) -> Iterator[HeaderValue]:
    for name, inner in _XMP_FIELD.findall(packet.decode(errors="replace")):
        for text in re.split(r"<[^>]*>", inner):
            yield from _field_values({name: html.unescape(text)}, "xmp")


def _field_values(fields: Mapping[str, Any], place: str) -> Iterator[HeaderValue]:
    for name, value in fields.items():
        plain = re.sub(r"[\W_]", "", name.casefold())
        kind = next((kind for kind, pattern in _FIELD_KINDS.items() if re.fullmatch(pattern, plain)), None)
        text = _as_text(plain, value).strip("\0 \r\n\t")
        if not kind or _STOCK_TEXT.match(text):
            continue
        if kind == _PROSE:
            yield from values_inside(text, place)
        if kind != _PROSE or (len(text) >= _SHORTEST_PROSE and not text.isalpha()):
            yield HeaderValue(kind, re.sub(r"[ T]\d\d:\d\d.*", "", text) if kind.endswith("date") else text, place)


def _as_text(name: str, value: object) -> str:
    if not isinstance(value, bytes):
        return value if isinstance(value, str) else ""
    if name == "usercomment":  # its first eight bytes name the encoding
        big_endian = value[8:9] == b"\0"
        encoding = ("utf-16-be" if big_endian else "utf-16-le") if value.startswith(b"UNICODE") else "utf-8"
        return value[8:].decode(encoding, errors="replace")
    return value.decode("utf-16-le" if name.startswith("xp") else "utf-8", errors="replace")
