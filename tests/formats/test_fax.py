"""Faxes, in TIFF and in PDF."""

import shutil
import subprocess

import numpy as np
import pytest
from PIL import Image, ImageDraw
from support.edited_pictures import SURPLUS, planes, with_strip, with_tag
from support.format_files import (
    NAME,
    codes,
    picture,
    picture_places,
    pillow,
)

from phigate.formats.read import read_contents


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
