"""Pixels that are stored past a picture's edge, in its last blocks or tiles."""

import io

import numpy as np
import pikepdf
import pytest
from PIL import Image, ImageDraw, ImageOps
from pydicom import uid
from support.edited_pictures import planes, shown, with_size, with_tag
from support.format_files import (
    NAME,
    dataset,
    dicom,
    document,
    encapsulated,
    pdf_bytes,
    picture,
    picture_places,
    pillow,
    tiff,
)

from phigate.formats.read import read_contents


def signed_page(width=96, height=64):
    """Smooth, with a word in its last rows."""
    image = Image.linear_gradient("L").resize((width, height)).point(lambda level: level // 8).convert("RGB")
    ImageDraw.Draw(image).text((2, height - 11), NAME, fill="white", font_size=10)
    return np.asarray(image)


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


@pytest.mark.parametrize("compression", [None, "zlib", "lzw", "jpeg2000"])
@pytest.mark.parametrize("crop", [{"ImageLength": 52}, {"ImageWidth": 70}])
def test_a_tiffs_edge_tiles_are_a_picture(compression, crop):
    page = picture(0, (64, 96, 3))
    options = {"tile": (32, 32), "compression": compression}
    options |= {"compressionargs": {"reversible": True}} if compression == "jpeg2000" else {}
    assert picture_places(read_contents(with_tag(tiff((page, options)), **crop)), page) == {"edge_padding"}
    assert [plane.place for plane in read_contents(tiff((page[:52, :70], options))).planes] == ["pixels"]
