"""Coded data that ends early or late, and pixels that are stored and not shown."""

import base64
import io
import lzma
import shutil
import struct
import subprocess
import zlib

import imagecodecs
import numpy as np
import pikepdf
import pytest
import tifffile
from PIL import Image, ImageDraw, ImageOps
from pydicom import uid
from support.format_files import (
    NAME,
    SECRET,
    codes,
    dataset,
    dicom,
    document,
    encapsulated,
    pdf_bytes,
    picture,
    picture_places,
    pillow,
    show,
    text_places,
    tiff,
    unknown_names,
)

from phigate.formats.contents import Unreadable
from phigate.formats.read import read_contents

GREY, COLOUR, DEEP = picture(0, (40, 48)), picture(1, (40, 48, 3)), picture(2, (40, 48), np.uint16, 4096)
MASKED = np.vstack([DEEP[:20], 0 * DEEP[20:]])
SURPLUS = b"Smith"


def planes(contents, place):
    return [plane for plane in contents.planes if plane.place == place]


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


def with_size(jpeg, width, height):
    at = next(jpeg.index(marker) for marker in (b"\xff\xc0\0", b"\xff\xc2\0") if marker in jpeg) + 5
    return jpeg[:at] + struct.pack(">HH", height, width) + jpeg[at + 4 :]


def signed_page(width=96, height=64):
    """Smooth, with a word in its last rows."""
    image = Image.linear_gradient("L").resize((width, height)).point(lambda level: level // 8).convert("RGB")
    ImageDraw.Draw(image).text((2, height - 11), NAME, fill="white", font_size=10)
    return np.asarray(image)


def shown(plane):
    left, top, right, bottom = plane.shown
    return plane.pixels()[top:bottom, left:right]


@pytest.mark.parametrize("orientation", range(1, 9))
def test_a_jpegs_last_blocks_are_a_picture(orientation):
    exif = Image.Exif()
    exif[274] = orientation
    whole = pillow(signed_page(), "JPEG", quality=95, exif=exif)
    contents = read_contents(with_size(whole, 90, 52))
    visible, padded = contents.planes
    assert picture_places(contents, ImageOps.exif_transpose(Image.open(io.BytesIO(whole)))) == {"edge_padding"}
    assert np.abs(shown(padded).astype(int) - visible.pixels()).max() <= 2
    assert not contents.problems


def test_last_blocks_inside_other_formats():
    cropped = with_size(pillow(signed_page(), "JPEG", quality=95), 96, 52)
    frame = dataset(signed_page()[:52], photometric="YBR_FULL")
    pdf = document()
    keys = {"Subtype": pikepdf.Name.Image, "Filter": pikepdf.Name.DCTDecode, "Width": 96, "Height": 52}
    pdf.pages[0].Resources.XObject.Im = pdf.make_stream(cropped, **keys)
    strip = tiff((iter([cropped]), {"shape": (52, 96, 3), "dtype": "u1", "compression": "jpeg", "rowsperstrip": 64}))
    for data in (dicom(encapsulated(frame, uid.JPEGBaseline8Bit, [cropped])), pdf_bytes(pdf), strip):
        (padded,) = planes(read_contents(data), "edge_padding")
        assert padded.pixels()[52:].max() > 200


@pytest.mark.parametrize("options", [{}, {"progressive": True}, {"subsampling": 0}, {"quality": 95}])
@pytest.mark.parametrize("size", [(90, 52), (81, 49), (92, 58)])
def test_an_encoders_own_padding_adds_nothing(options, size):
    page = np.asarray(Image.radial_gradient("L").resize(size).convert("RGB"))
    contents = read_contents(pillow(page, "JPEG", **options))
    assert ([plane.place for plane in contents.planes], contents.problems) == (["pixels"], ())


def with_tag(data, **values):
    stream = io.BytesIO(data)
    with tifffile.TiffFile(stream) as file:
        for name, value in values.items():
            file.pages[0].tags[name].overwrite(value)
    return stream.getvalue()


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "jpeg2000"])
@pytest.mark.parametrize("crop", [{"ImageLength": 52}, {"ImageWidth": 70}])
def test_a_tiffs_edge_tiles_are_a_picture(compression, crop):
    page = picture(0, (64, 96, 3))
    options = {"tile": (32, 32), "compression": compression}
    options |= {"compressionargs": {"reversible": True}} if compression == "jpeg2000" else {}
    assert picture_places(read_contents(with_tag(tiff((page, options)), **crop)), page) == {"edge_padding"}
    assert [plane.place for plane in read_contents(tiff((page[:52, :70], options))).planes] == ["pixels"]


def with_strip(data, edit):
    """A TIFF whose one strip or tile is replaced, at the end of the file."""
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        (start,), (length,), kind = file.pages[0].dataoffsets, file.pages[0].databytecounts, file.pages[0].is_tiled
    strip, name = edit(data[start : start + length]), "Tile" if kind else "Strip"
    blanked = data[:start] + bytes(length) + data[start + length :]
    return with_tag(blanked + strip, **{f"{name}Offsets": len(data), f"{name}ByteCounts": len(strip)})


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


def fax_page():
    """Long runs, noise and text, down to a white foot."""
    image = Image.new("1", (2700, 150), 1)
    draw = ImageDraw.Draw(image)
    draw.rectangle((5, 4, 2690, 9), fill=0)
    draw.text((30, 20), NAME * 9, fill=0, font_size=40)
    image.paste(Image.fromarray(picture(0, (30, 300)) > 127), (2400, 80))
    return image


FAX = fax_page()
FAX_PIXELS = np.asarray(FAX) * np.uint8(255)


@pytest.mark.parametrize(
    "options",
    [
        {"compression": "group4"},
        {"compression": "group3"},
        {"compression": "group3", "tiffinfo": {292: 5}},
        {"compression": "tiff_ccitt"},
    ],
)
def test_a_fax_ends_with_its_rows(options):
    data = pillow(FAX, "TIFF", **options)
    contents = read_contents(data)
    assert (picture_places(contents, FAX_PIXELS), contents.problems) == ({"pixels"}, ())
    assert codes(read_contents(with_strip(data, lambda strip: strip + SURPLUS))) == {"unexplained_bytes"}
    assert codes(read_contents(with_strip(data, lambda strip: strip[:900]))) == {"unreadable_export"}
    cropped = read_contents(with_tag(data, ImageLength=50))
    assert codes(cropped) == {"unexplained_bytes"}
    assert planes(cropped, "surplus_rows")[0].pixels().std() > 0


@pytest.mark.skipif(not shutil.which("gs"), reason="needs Ghostscript")
@pytest.mark.parametrize("device", ["tiffg4", "tiffg3", "tiffg32d", "tiffcrle", "pdfwrite"])
def test_ghostscripts_faxes_read_exactly(device, tmp_path):
    (tmp_path / "in.pdf").write_bytes(pillow(FAX, "PDF"))
    command = ["gs", "-q", "-r72", f"-sDEVICE={device}", "-o", "out", "in.pdf"]
    subprocess.run(command, cwd=tmp_path, check=True)
    contents = read_contents((tmp_path / "out").read_bytes())
    assert picture_places(contents, FAX_PIXELS)
    assert not contents.problems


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


OUTLINE = b"20 10 m 20 22 l 23 22 l 23 13 l 30 13 l 30 10 l h f "
ROUNDED_BOX = b"12 5 m 58 5 l 60 5 62 7 62 9 c 62 28 l 12 28 l 10 28 8 26 8 24 c 8 5 l h f "


def inked(pixels):
    return int((pixels < 128).all(axis=2).sum())


@pytest.mark.parametrize("rotation", [0, 90, 180, 270])
@pytest.mark.parametrize("box", ["/CropBox", "/MediaBox"])
def test_outlines_beyond_the_page_are_drawn(rotation, box):
    pdf = document(OUTLINE + show("Normal study"))
    pdf.pages[0].Rotate = rotation
    (whole,) = read_contents(pdf_bytes(pdf)).planes
    pdf.pages[0][box] = [0, 30, 144, 96]
    visible, beyond = read_contents(pdf_bytes(pdf)).planes
    assert beyond.place == "beyond_crop"
    assert np.array_equal(shown(beyond), visible.pixels())
    assert inked(beyond.pixels()) == inked(whole.pixels()) > inked(visible.pixels())


@pytest.mark.parametrize("hidden", [b"%s 15 5 50 20 re f", b"%s" + ROUNDED_BOX, b"q 0 40 144 56 re W n %s Q"])
def test_covered_and_clipped_outlines_are_drawn(hidden):
    word = b"".join(b"q 1 0 0 1 %d 0 cm %s Q " % (shift, OUTLINE) for shift in (0, 12, 24))
    (plain,) = read_contents(pdf_bytes(document(word))).planes
    assert picture_places(read_contents(pdf_bytes(document(hidden % word))), plain.pixels()) == {"under_box"}


STACK = picture(3, (5, 24, 32), np.uint16)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"truncate": True},
        {"bigtiff": True, "compression": "zlib"},
        {"imagej": True, "resolution": (2, 2), "metadata": {"axes": "ZYX", "unit": "um", "spacing": 0.5}},
        {"imagej": True, "truncate": True, "metadata": {"Labels": list("abcde"), "Ranges": (0, 9)}},
        {"ome": True, "metadata": {"axes": "TYX", "PhysicalSizeX": 0.5}},
    ],
)
def test_stacks(options):
    stream = io.BytesIO()
    tifffile.imwrite(stream, STACK, **options)
    contents = read_contents(stream.getvalue())
    assert np.array_equal([plane.pixels()[..., 0] for plane in planes(contents, "pixels")], STACK)
    assert not contents.problems


def test_a_stacks_notes_are_searched():
    for options, names in [
        ({"imagej": True, "metadata": {"Info": NAME}}, set()),
        ({"ome": True, "metadata": {"Name": NAME}}, set()),
        ({"ome": True, "metadata": {"Description": NAME}}, {"TIFF:ImageDescription"}),
    ]:
        stream = io.BytesIO()
        tifffile.imwrite(stream, STACK, **options)
        contents = read_contents(stream.getvalue())
        assert text_places(contents)
        assert unknown_names(contents) == names


def test_a_small_pyramid_is_a_page_with_its_levels():
    page = picture(0, (64, 96, 3))
    contents = read_contents(tiff(*[(page[::n, ::n], {"tile": (16, 16)}) for n in (1, 2)]))
    assert [(plane.place, plane.level) for plane in contents.planes] == [("pixels", 0), ("thumbnail", 1)]
    assert (contents.format, len(contents.pyramid.levels), contents.problems) == ("tiff", 2, ())


@pytest.mark.parametrize("form", ["whole stream", "header and strips", "tables and strips"])
def test_old_style_jpeg(form):
    jpeg = pillow(COLOUR, "JPEG", restart_marker_rows=0 if form == "whole stream" else 1)
    segments, at = {}, 2
    while jpeg[at + 1] != 0xDA:
        segments.setdefault(jpeg[at + 1], []).append(8 + at + 5)
        at += 2 + int.from_bytes(jpeg[at + 2 : at + 4])
    scan = at + 14
    ends = [jpeg.find(bytes([0xFF, 0xD0 + n]), scan) for n in range(2)] if form != "whole stream" else []
    starts, ends = [scan, *(end + 2 for end in ends)], [*ends, len(jpeg) - 2]
    tags = {256: [48], 257: [40], 258: [8] * 3, 259: [6], 262: [6], 277: [3], 278: [16 if len(ends) > 1 else 40]}
    tags |= {273: [8 + start for start in starts], 279: [end - start for start, end in zip(starts, ends, strict=True)]}
    (luma, chroma), (dc, ac, chroma_dc, chroma_ac) = segments[0xDB], segments[0xC4]
    if form == "tables and strips":
        tags |= {519: [luma, chroma, chroma], 520: [dc, chroma_dc, chroma_dc], 521: [ac, chroma_ac, chroma_ac]}
    else:
        tags |= {513: [8], 514: [len(jpeg) if form == "whole stream" else scan]}
    values, entries = b"", b""
    for code, numbers in sorted(tags.items()):
        packed = struct.pack(f"<{len(numbers)}I", *numbers)
        entries += struct.pack("<HHII", code, 4, len(numbers), 8 + len(jpeg + values) if numbers[1:] else numbers[0])
        values += packed if numbers[1:] else b""
    data = b"II*\0" + struct.pack("<I", 8 + len(jpeg + values)) + jpeg + values + bytes([len(tags), 0]) + entries
    contents = read_contents(data + bytes(4))
    assert picture_places(contents, Image.open(io.BytesIO(jpeg))) == {"pixels"}
    # In the last form the rest of the stream's header, which no tag points to, is left in the file.
    assert codes(contents) == ({"unexplained_bytes"} if form == "tables and strips" else set())


def raw_deflate(data):
    return zlib.compress(data, wbits=-15)


BITS = picture(4, (3, 21, 27)) > 127


def packed(bits):
    return np.packbits(bits, bitorder="little").tobytes()


def rle(data):
    return struct.pack("<16I", 1, 64, *[0] * 14) + bytes(imagecodecs.packbits_encode(data))


@pytest.mark.parametrize(
    ("syntax", "encode"),
    [
        (uid.ExplicitVRLittleEndian, None),
        ("1.2.840.10008.1.2.1.98", packed),
        ("1.2.840.10008.1.2.8.1", lambda bits: raw_deflate(packed(bits))),
        (uid.RLELossless, lambda bits: rle(packed(bits))),
        (
            uid.JPEG2000Lossless,
            lambda bits: bytes(imagecodecs.jpeg2k_encode(bits.view("u1"), level=0, codecformat="j2k")),
        ),
    ],
)
def test_one_bit_frames(syntax, encode):
    data = dataset(BITS.view("u1"), BitsAllocated=1, BitsStored=1, HighBit=0, PixelData=packed(BITS))
    stored = dicom(encapsulated(data, uid.RLELossless, list(map(encode, BITS))) if encode else data)
    contents = read_contents(with_syntax(stored, syntax) if encode else stored)
    assert np.array_equal([plane.pixels()[..., 0] for plane in contents.planes], BITS * 255)
    assert not contents.problems


def with_syntax(data, syntax):
    """pydicom writes only the syntaxes that it knows."""
    old, new = (struct.pack("<H", len(value) + len(value) % 2) + value + bytes(len(value) % 2)
                for value in (uid.RLELossless.encode(), syntax.encode()))  # fmt: skip
    length = struct.pack("<I", struct.unpack_from("<I", data, 140)[0] + len(new) - len(old))
    return (data[:140] + length + data[144:]).replace(old, new, 1)


def test_encapsulated_uncompressed_frames():
    def read(extra):
        data = encapsulated(dataset(STACK), uid.RLELossless, [frame.tobytes() + extra for frame in STACK])
        return read_contents(with_syntax(dicom(data), "1.2.840.10008.1.2.1.98"))

    assert np.array_equal([plane.pixels()[..., 0] for plane in read(b"").planes], STACK)
    assert (codes(read(b"")), codes(read(SECRET))) == (set(), {"unexplained_bytes"})
