"""WebP, BMP and JPEG 2000 files."""

import imagecodecs
import pytest
from support.format_files import SECRET, codes, picture_places, pillow, text_places
from support.release_files import PAGE

from phigate.formats.read import read_contents

RASTERS = {
    "webp": pillow(PAGE, "WEBP", lossless=True),
    "bmp": pillow(PAGE, "BMP"),
    "jp2": pillow(PAGE, "JPEG2000"),
    "j2k": bytes(imagecodecs.jpeg2k_encode(PAGE, level=0, codecformat="j2k")),
}


@pytest.mark.parametrize("kind", RASTERS)
def test_other_rasters_account_for_every_byte(kind):
    contents = read_contents(RASTERS[kind])
    assert (picture_places(contents, PAGE), contents.problems) == ({"pixels"}, ())
    assert codes(read_contents(RASTERS[kind] + SECRET)) == {"unexplained_bytes"}
    assert "unreadable_export" in codes(read_contents(RASTERS[kind][:-40]))


@pytest.mark.parametrize("lossless", [True, False])
def test_what_a_webp_may_hide(lossless):
    data = pillow(PAGE, "WEBP", lossless=lossless)
    assert not read_contents(data).problems
    longer = data + SECRET * 2
    sizes = [(len(longer) - start).to_bytes(4, "little") for start in (8, 20)]
    assert codes(read_contents(b"RIFF" + sizes[0] + longer[8:16] + sizes[1] + longer[20:])) == {"unexplained_bytes"}
    assert text_places(read_contents(pillow(PAGE, "WEBP", lossless=lossless, xmp=b"<a>%s</a>" % SECRET))) == {"xmp"}


def test_a_bmp_cropped_by_its_header_is_unexplained():
    data = RASTERS["bmp"]
    assert codes(read_contents(data[:22] + b"\x10" + data[23:])) == {"unexplained_bytes"}
