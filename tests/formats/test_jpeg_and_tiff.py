import io
import struct

import numpy as np
import pytest
import tifffile
from PIL import ExifTags, Image, ImageOps
from support.format_files import (
    NAME,
    SECRET,
    blob_places,
    codes,
    picture,
    picture_places,
    pillow,
    text_places,
    tiff,
    unknown_names,
    with_segment,
)

from phigate.formats.read import read_contents, sniff

PAGE, HIDDEN = picture(0), picture(1)
JPEG = pillow(PAGE, "JPEG")


def exif(**tags):
    block = Image.Exif()
    block.update({ExifTags.Base[name]: value for name, value in tags.items()})
    return block


def decoded(data):
    return np.asarray(Image.open(io.BytesIO(data)).convert("RGB"))


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("file_format", ["JPEG", "TIFF", "PNG"])
def test_orientation_is_applied(file_format, orientation):
    data = pillow(PAGE, file_format, exif=exif(Orientation=orientation))
    expected = np.asarray(ImageOps.exif_transpose(Image.open(io.BytesIO(data))))
    contents = read_contents(data)
    assert picture_places(contents, expected) == {"pixels"}
    assert contents.planes[0].size == ((24, 32) if orientation > 4 else (32, 24))
    assert not contents.problems


@pytest.mark.parametrize(
    "options",
    [{"progressive": True}, {"optimize": True, "subsampling": 0}, {"restart_marker_rows": 1}, {"dpi": (9, 9)}],
)
def test_ordinary_jpegs(options):
    data = pillow(PAGE, "JPEG", **options)
    contents = read_contents(data)
    assert picture_places(contents, decoded(data)) == {"pixels"}
    assert not contents.problems


@pytest.mark.parametrize("file_format", ["JPEG", "TIFF"])
def test_cmyk_is_shown_as_rgb(file_format):
    data = pillow(Image.frombytes("CMYK", (32, 24), picture(0, (24, 32, 4))), file_format)
    assert np.abs(read_contents(data).planes[0].pixels() - decoded(data).astype(int)).max() <= 1


@pytest.mark.parametrize(
    ("marker", "body", "place", "name"),
    [
        (0xFE, SECRET, "jpeg_comment", "JPEG:COM"),
        (0xE1, exif(Artist=NAME).tobytes(), "exif", "EXIF:Artist"),
        (0xE1, exif(XPAuthor=NAME.encode("utf-16-le")).tobytes(), "exif", "EXIF:XPAuthor"),
        (0xE1, b'http://ns.adobe.com/xap/1.0/\0<x a="' + SECRET + b'"/>', "xmp", "XMP"),
        (0xED, b"Photoshop 3.0\08BIM\4\4\0\0\0\0\0\x11\x1c\x02\x50\0\x0c" + SECRET, "metadata", "IPTC"),
        (0xE1, exif(Orientation=1).tobytes() + SECRET, "exif", "EXIF:loose"),
        (0xE5, SECRET, "private_chunk", "JPEG:APP5"),
    ],
)
def test_jpeg_segments_are_named_and_searched(marker, body, place, name):
    contents = read_contents(with_segment(JPEG, marker, body))
    assert text_places(contents) == {place}
    assert unknown_names(contents) == {name}


def test_xmp_markup_is_not_text():
    contents = read_contents(pillow(PAGE, "JPEG", xmp=b"<rdf:li>Mu&#241;oz</rdf:li>"))
    assert [text.value for text in contents.texts] == ["Muñoz"]


def test_exif_thumbnail():
    small = pillow(HIDDEN, "JPEG")
    second = struct.pack("<H", 2) + struct.pack("<HHIIHHIII", 513, 4, 1, 44, 514, 4, 1, len(small), 0)
    contents = read_contents(
        with_segment(JPEG, 0xE1, b"Exif\0\0II*\0" + struct.pack("<IHI", 8, 0, 14) + second + small)
    )
    assert picture_places(contents, decoded(small)) == {"thumbnail"}
    assert not contents.problems


def test_a_cameras_loose_exif_keeps_its_orientation_and_is_searched():
    entries = struct.pack("<HHIIHHIIHHII", 271, 2, 9, 9999, 274, 3, 1, 6, 50000, 99, 1, 0)
    block = b"Exif\0\0II*\0" + struct.pack("<IH", 8, 3) + entries + bytes(4)
    contents = read_contents(with_segment(JPEG, 0xE1, block + SECRET) + b"\xff" * 99)
    assert contents.planes[0].size == (24, 32)
    assert (unknown_names(contents), text_places(contents)) == ({"EXIF:loose"}, {"exif"})
    assert not read_contents(with_segment(JPEG, 0xE1, exif(Orientation=1).tobytes() + b"\xff" * 99)).problems


def test_further_pictures_of_a_multi_picture_jpeg():
    contents = read_contents(pillow(PAGE, "MPO", save_all=True, append_images=[Image.fromarray(HIDDEN)] * 2))
    assert [plane.place for plane in contents.planes] == ["pixels", "thumbnail", "thumbnail"]
    assert contents.problems


@pytest.mark.parametrize(
    ("data", "place"),
    [
        (JPEG + SECRET, "trailing_bytes"),
        (JPEG[:-2] + SECRET * 2 + JPEG[-2:], "surplus_rows"),
        (JPEG[:20] + SECRET + JPEG[20:], "private_chunk"),
    ],
)
def test_unexplained_jpeg_bytes(data, place):
    contents = read_contents(data)
    assert blob_places(contents) == {place}
    assert codes(contents) == {"unexplained_bytes"}


def test_a_jpeg_cropped_by_its_header_shows_the_rest():
    tall = pillow(np.vstack([picture(0, (32, 32, 3))] * 2), "JPEG", subsampling=0)
    contents = read_contents(tall.replace(b"\x08\0\x40\0\x20\x03", b"\x08\0\x20\0\x20\x03"))
    assert codes(contents) == {"unexplained_bytes"}
    (surplus,) = (plane.pixels() for plane in contents.planes if plane.place == "surplus_rows")
    assert np.array_equal(surplus[:32], decoded(tall)[32:])


@pytest.mark.parametrize("data", [JPEG[:-2], JPEG[:-100] + JPEG[-2:], JPEG[:100]])
def test_a_cut_jpeg_is_reported(data):
    assert "unreadable_export" in codes(read_contents(data))


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB", "RGBA"])
@pytest.mark.parametrize("compression", ["raw", "tiff_lzw", "tiff_adobe_deflate", "packbits"])
def test_tiffs_from_pillow_and_libtiff(mode, compression):
    image = Image.fromarray(PAGE).convert(mode)
    contents = read_contents(pillow(image, "TIFF", compression=compression, dpi=(300, 300)))
    assert picture_places(contents, np.asarray(image.convert("L" if mode in "1L" else "RGB"))) == {"pixels"}
    assert not contents.problems


@pytest.mark.parametrize(
    ("pixels", "options"),
    [
        (picture(0, (24, 32), np.uint16), {"compression": "zlib", "predictor": True, "rowsperstrip": 5}),
        (picture(0, (24, 32), np.int16), {"metadata": {}}),
        (picture(0, (24, 32)).astype(np.float32), {}),
        (picture(0, (24, 40, 3), np.uint16), {"tile": (16, 16), "compression": "zstd", "photometric": "rgb"}),
        (PAGE, {"compression": "jpeg2000", "compressionargs": {"reversible": True}}),
    ],
)
@pytest.mark.parametrize("layout", [{}, {"bigtiff": True, "byteorder": ">"}])
def test_tiffs_from_tifffile(pixels, options, layout):
    data = tiff((pixels, options), **layout)
    contents = read_contents(data)
    assert sniff(data) == "tiff"
    assert picture_places(contents, pixels) == {"pixels"}
    assert not contents.problems


def test_planar_fax_and_white_is_zero():
    planar = tiff((PAGE.transpose(2, 0, 1), {"photometric": "rgb", "planarconfig": "separate", "rowsperstrip": 7}))
    assert picture_places(read_contents(planar), PAGE) == {"pixels"}
    grey = PAGE[..., 0]
    assert picture_places(read_contents(tiff((grey, {"photometric": "miniswhite"}))), 255 - grey) == {"pixels"}
    fax = read_contents(pillow(grey > 127, "TIFF", compression="group4"))
    assert picture_places(fax, (grey > 127) * 255) == {"pixels"}


def test_later_pages_sub_images_and_extra_channels():
    pages = read_contents(tiff((PAGE, {}), (HIDDEN, {})))
    assert [(plane.place, plane.frame) for plane in pages.planes] == [("pixels", 0), ("pixels", 1)]
    below = read_contents(tiff((PAGE, {"subifds": 1}), (HIDDEN, {})))
    assert picture_places(below, HIDDEN) == {"thumbnail"}
    wide = tiff((np.dstack([PAGE, HIDDEN]), {"photometric": "rgb", "planarconfig": "contig"}))
    assert picture_places(read_contents(wide), HIDDEN[..., 2]) == {"extra_channel"}


@pytest.mark.parametrize(
    ("code", "place", "name"),
    [
        (270, "description", "TIFF:ImageDescription"),
        (315, "metadata", "TIFF:Artist"),
        (700, "xmp", "XMP"),
        (65000, "vendor_tag", "TIFF:65000"),
    ],
)
def test_tiff_tags_are_named_and_searched(code, place, name):
    contents = read_contents(pillow(PAGE, "TIFF", tiffinfo={code: SECRET if code == 700 else NAME}))
    assert text_places(contents) == {place}
    assert unknown_names(contents) == {name}


@pytest.mark.parametrize("compression", [None, "zlib", "lzw"])
def test_a_tiff_cropped_by_its_header_shows_the_rest(compression):
    stream = io.BytesIO(tiff((np.vstack([PAGE, HIDDEN]), {"compression": compression})))
    with tifffile.TiffFile(stream) as file:
        file.pages[0].tags["ImageLength"].overwrite(24)
    contents = read_contents(stream.getvalue())
    assert picture_places(contents, HIDDEN) == {"surplus_rows"}
    assert codes(contents) == {"unexplained_bytes"}


@pytest.mark.parametrize("options", [{}, {"compression": "tiff_lzw"}, {"big_tiff": True}])
def test_several_pages_from_pillow(options):
    contents = read_contents(
        pillow(PAGE, "TIFF", save_all=True, append_images=[Image.fromarray(HIDDEN)] * 2, **options)
    )
    assert [plane.place for plane in contents.planes] == ["pixels"] * 3
    assert not contents.problems
