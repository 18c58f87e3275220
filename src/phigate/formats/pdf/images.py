"""A PDF's images as they are stored: whole, unmasked, and before any /Decode array could flatten them."""

import io
import re
from functools import partial
from typing import Any

import numpy as np
import pikepdf

from phigate.formats import limits
from phigate.formats.arrays import from_cmyk, has_repeated_colour, used_entries
from phigate.formats.collector import Budget, Collector, is_zero
from phigate.formats.contents import Pixels
from phigate.formats.fax import Fax, first_image
from phigate.formats.jpeg.markers import read_codestream
from phigate.formats.jpeg.reader import add_picture
from phigate.formats.pdf.streams import as_list, picture_filter, unfiltered
from phigate.formats.quiet import malformed

_COMPONENTS = {
    "/DeviceGray": 1, "/CalGray": 1, "/Indexed": 1, "/Separation": 1, "/DeviceRGB": 3, "/CalRGB": 3, "/Lab": 3,
    "/DeviceCMYK": 4,
}  # fmt: skip
# A line end, or the stray byte that MuPDF can leave when it rewrites an inline image.
_MOST_SPARE_BYTES = 3
# Pillow stores a whole TIFF but for its header, so its directory of single numbers follows the fax data.
_TIFF_DIRECTORY = re.compile(rb"[\x08-\x10]\0(?:.\x01[\x03\x04]\0\x01\0\0\0....){8,16}\0{4}\n?\Z", re.DOTALL)
_TIFF_DIRECTORY_BYTES = 200
_FAX_FILTERS, _FAX_COLUMNS = {"/CCITTFaxDecode", "/CCF"}, 1728


def read_image(found: Collector, place: str, document: pikepdf.Pdf, image: pikepdf.Object) -> None:
    size = int(image.Width), int(image.Height)
    limits.require_picture_within(size, place)
    coding = picture_filter(image)
    if coding in _FAX_FILTERS:
        _read_fax(found, place, image, size)
    elif coding == "/JBIG2Decode":
        found.lazy_plane(place, size, (0, 255), partial(first_image, _alone_on_a_page(image)))
    elif coding:
        data = unfiltered(found, place, image).rstrip(b"\r\n ")
        stream = read_codestream(found, data)
        # A PDF's viewer ignores EXIF.
        stream.orientation = 1
        if not stream.is_whole:
            found.broken(place, "an embedded picture is cut short")
        add_picture(found, place, data, stream)
    else:
        _read_samples(found, place, document, image, size)


def _read_fax(found: Collector, place: str, image: pikepdf.Object, size: tuple[int, int]) -> None:
    keys: Any = next(
        (each for each in as_list(image.get("/DecodeParms"))[-1:] if isinstance(each, pikepdf.Dictionary)), {}
    )
    # All the coded columns, of which the image may show fewer.
    size = int(keys.get("/Columns", _FAX_COLUMNS)), size[1]
    limits.require_picture_within(size, place)
    fax = Fax(size, int(keys.get("/K", 0)), bool(keys.get("/EncodedByteAlign")))
    data, flip = unfiltered(found, place, image), np.uint8(255 if keys.get("/BlackIs1") else 0)
    if directory := _TIFF_DIRECTORY.search(data, max(len(data) - _TIFF_DIRECTORY_BYTES, 0)):
        found.blob("raw_bytes", directory[0])
        data = data[: directory.start()]
    decoded = fax.check(found, place, data)
    found.lazy_plane(place, size, (0, 255), lambda: decoded() ^ flip)


def _read_samples(
    found: Collector, place: str, document: pikepdf.Pdf, image: pikepdf.Object, size: tuple[int, int]
) -> None:
    depth = 1 if image.get("/ImageMask") else int(image.BitsPerComponent)
    space = as_list(image.get("/ColorSpace"))
    channels = 1 if image.get("/ImageMask") else _components(space)
    if depth not in {1, 2, 4, 8, 16} or min(size) < 1:
        raise malformed(place, "the keys that describe an embedded picture are not valid")

    def needed(count: int) -> int:
        return (size[0] * count * depth + 7) // 8 * size[1]

    limits.require_within(needed(channels or 4), limits.MAX_DECODED_BYTES, "bytes in one picture", place)
    data = unfiltered(found, place, image, needed(channels or 4))
    # An inline image may name a colour space that only its page knows.
    count = channels or next((count for count in (4, 3) if len(data) >= needed(count)), 1)
    if len(data) < needed(count):
        found.blob(place, data)
        raise malformed(place, "an embedded picture is cut short")
    palette = _palette(found, place, space)
    surplus = data[needed(count) :]
    if len(surplus) > _MOST_SPARE_BYTES and not is_zero(surplus):
        found.unexplained("surplus_rows", surplus, "image data past the last row")
        if rows := len(surplus) * size[1] // needed(count):
            found.plane("surplus_rows", _displayed(_unpack(surplus, (size[0], rows), count, depth), depth, palette))
    if palette is not None and has_repeated_colour(palette):
        indexes = _unpack(data, size, 1, depth)
        if has_repeated_colour(palette[used_entries(indexes, len(palette))[: len(palette)]]):
            found.plane("palette", indexes)

    kept = data if found.budget.keeps_pixels else b""

    def decode() -> Pixels:
        # A long scan is inflated again, so that it is never held whole. The first pass has reported what there was.
        again = kept or unfiltered(Collector("pdf", Budget()), place, document.get_object(image.objgen), needed(count))
        return _displayed(_unpack(again, size, count, depth), depth, palette)

    found.lazy_plane(place, size, (0, 65535 if depth == 16 and palette is None else 255), decode)


def _components(space: list[pikepdf.Object]) -> int | None:
    family = str(space[0]) if space else ""
    if family == "/ICCBased":
        return int(space[1].N)
    return len(space[1]) if family == "/DeviceN" else _COMPONENTS.get(family)


def _palette(found: Collector, place: str, space: list[pikepdf.Object]) -> Pixels | None:
    if not (space and space[0] == pikepdf.Name.Indexed):
        return None
    table = unfiltered(found, place, space[3]) if isinstance(space[3], pikepdf.Stream) else bytes(space[3])
    channels = _components(as_list(space[1])) or 3
    colours = np.frombuffer(table[: 256 * channels].ljust(256 * channels, b"\0"), np.uint8)
    return colours.reshape(256, channels)


def _unpack(data: bytes, size: tuple[int, int], channels: int, depth: int) -> Pixels:
    width, height = size
    rows = np.frombuffer(data, np.uint8, (width * channels * depth + 7) // 8 * height).reshape(height, -1)
    if depth == 16:
        return rows.view(">u2").astype(np.uint16).reshape(height, width, channels)
    if depth < 8:
        shifts = np.arange(8 - depth, -1, -depth, dtype=np.uint8)
        rows = (rows[..., None] >> shifts & (2**depth - 1)).reshape(height, -1)[:, : width * channels]
    return rows.reshape(height, width, channels)


def _displayed(samples: Pixels, depth: int, palette: Pixels | None) -> Pixels:
    if palette is not None:
        samples = palette.take(samples[..., 0], axis=0, mode="clip")
    elif depth < 8:
        samples = samples * np.uint8(255 // (2**depth - 1))
    if samples.shape[2] == 4:
        return from_cmyk(samples)
    # Spot colours have no one look, so any ink shows.
    return samples if samples.shape[2] in {1, 3} else samples.max(axis=2)


def _alone_on_a_page(image: pikepdf.Object) -> bytes:
    with pikepdf.new() as document:
        copy = document.make_stream(image.read_raw_bytes(), Width=int(image.Width), Height=int(image.Height))
        copy.Subtype, copy.ColorSpace, copy.BitsPerComponent = pikepdf.Name.Image, pikepdf.Name.DeviceGray, 1
        original = document.copy_foreign(image)
        for key in {"/Filter", "/DecodeParms"} & image.keys():
            copy[key] = original[key]
        page = document.add_blank_page()
        page.Resources = pikepdf.Dictionary(XObject=pikepdf.Dictionary(Only=copy))
        page.Contents = document.make_stream(b"/Only Do")
        return saved(document)


def saved(document: pikepdf.Pdf) -> bytes:
    """A document for PDFium to read, with its streams left as they are."""
    stream = io.BytesIO()
    document.save(
        stream, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none, fix_metadata_version=False
    )
    return stream.getvalue()
