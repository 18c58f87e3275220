"""Coded data that ends early or late."""

import base64
import lzma
import zlib

import imagecodecs
import numpy as np
import pikepdf
import pytest
from pydicom import uid
from support.edited_pictures import (
    COLOUR,
    DEEP,
    GREY,
    SURPLUS,
    with_size,
    with_strip,
)
from support.format_files import (
    SECRET,
    codes,
    dataset,
    dicom,
    document,
    encapsulated,
    pdf_bytes,
    picture,
    pillow,
    show,
    tiff,
)

from phigate.formats.contents import Unreadable
from phigate.formats.read import read_contents

MASKED = np.vstack([DEEP[:20], 0 * DEEP[20:]])


def fails(data):
    """On reading, or on decoding a later frame."""
    contents = read_contents(data)
    try:
        for plane in contents.planes:
            plane.pixels()
    except Unreadable:
        return True
    return bool(codes(contents) - {"unknown_metadata"})


def lengthened(stream, extra):
    """With bytes added to the end of the coded data or, for a number, that many taken off."""
    body = stream[: -2 - extra] if isinstance(extra, int) else stream[:-2] + extra
    if stream.startswith(b"\xff\x4f"):
        at = stream.rindex(b"\xff\x90\0\x0a")
        body = body[: at + 6] + (len(body) - at).to_bytes(4) + body[at + 10 :]
    return body + stream[-2:]


def lossless(pixels, predictor, bits=12):
    return imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=predictor, bitspersample=bits)


def j2k(pixels, **options):
    return pillow(pixels, "JPEG2000", no_jp2=True, **options)


STREAMS = {
    "baseline": (uid.JPEGBaseline8Bit, GREY, pillow(GREY, "JPEG")),
    "flat": (uid.JPEGBaseline8Bit, GREY, pillow(np.vstack([GREY[:24], 0 * GREY[24:]]), "JPEG", optimize=True)),
    "restarts": (uid.JPEGBaseline8Bit, COLOUR, pillow(COLOUR, "JPEG", restart_marker_blocks=2)),
    "progressive": (uid.JPEGBaseline8Bit, COLOUR, pillow(COLOUR, "JPEG", progressive=True)),
    "12 bits": (uid.JPEGExtended12Bit, DEEP, imagecodecs.jpeg8_encode(DEEP, bitspersample=12)),
    **{f"predictor {n}": (uid.JPEGLossless, MASKED, lossless(MASKED, n)) for n in range(1, 8)},
    "16 bits": (uid.JPEGLossless, DEEP * 16, lossless(DEEP * 16, 4, 16)),
    "jpeg-ls": (uid.JPEGLSLossless, DEEP, imagecodecs.jpegls_encode(DEEP)),
    "jpeg 2000": (uid.JPEG2000Lossless, COLOUR, j2k(COLOUR)),
    "tiles and layers": (uid.JPEG2000, COLOUR, j2k(COLOUR, tile_size=(32, 32), quality_layers=[9, 4, 2])),
    "high throughput": (uid.HTJ2KLossless, GREY, imagecodecs.htj2k_encode(GREY, reversible=True)),
}


@pytest.mark.parametrize("kind", STREAMS)
def test_a_later_frame_ends_with_its_pixels(kind):
    syntax, pixels, stream = STREAMS[kind]

    def clip(last):
        data = dataset(np.stack([pixels] * 2), photometric="RGB" if pixels.ndim == 3 else "MONOCHROME2")
        return dicom(encapsulated(data, syntax, [bytes(stream), bytes(last)]))

    assert not fails(clip(stream))
    assert fails(clip(lengthened(stream, SURPLUS)))
    assert fails(clip(lengthened(stream, 9)))


def test_a_harmless_warning_hides_no_other():
    tall = pillow(picture(0, (64, 32, 3)), "JPEG")
    newer = tall[:11] + b"\2" + tall[12:]
    assert not read_contents(newer).problems
    assert codes(read_contents(with_size(newer, 32, 32))) == {"unexplained_bytes"}
    assert codes(read_contents(lengthened(newer, 200))) == {"unreadable_export"}


@pytest.mark.parametrize("compression", ["lzw", "zlib", "packbits", "lzma", "zstd", "png", "webp", "jpeg"])
def test_bytes_after_a_tiffs_coded_strip(compression):
    data = tiff((COLOUR, {"compression": compression, "rowsperstrip": 48}))
    assert not fails(with_strip(data, bytes))
    assert fails(with_strip(data, lambda strip: strip + SECRET * 3))
    assert fails(with_strip(data, lambda strip: strip[:-200]))


def test_a_slides_tile_is_checked_when_it_is_decoded():
    data = tiff((COLOUR[:32, :32], {"tile": (32, 32), "compression": "jpeg", "description": "Aperio"}))
    assert codes(read_contents(with_strip(data, lambda tile: lengthened(tile, SURPLUS)))) == {"unexplained_bytes"}


def test_a_last_strip_may_be_filled_up():
    data = tiff((GREY, {"compression": "lzma"}))
    for fill in (b"\xff" * 96, GREY[-1].tobytes() * 2):
        assert not fails(with_strip(data, lambda _, fill=fill: lzma.compress(GREY.tobytes() + fill)))


def run_length(data):
    return bytes(imagecodecs.packbits_encode(data)) + b"\x80"


@pytest.mark.parametrize(
    ("filters", "encode"),
    [
        (["LZWDecode"], lambda data, extra: bytes(imagecodecs.lzw_encode(data)) + extra),
        (["RunLengthDecode"], lambda data, extra: run_length(data) + extra),
        (["ASCIIHexDecode"], lambda data, extra: data.hex().encode() + b">" + extra),
        (["ASCII85Decode"], lambda data, extra: base64.a85encode(data) + b"~>" + extra),
        (["ASCII85Decode", "FlateDecode"], lambda data, extra: base64.a85encode(zlib.compress(data) + extra) + b"~>"),
    ],
)
def test_bytes_after_a_pdf_filters_end(filters, encode):
    def read(extra):
        pdf = document()
        names = [pikepdf.Name(f"/{name}") for name in filters]
        pdf.pages[0].Contents = pdf.make_stream(encode(show("Normal study"), extra), Filter=names)
        return read_contents(pdf_bytes(pdf, compress_streams=False, stream_decode_level=pikepdf.StreamDecodeLevel.none))

    assert not read(b"\n").problems
    assert read(SECRET).problems
