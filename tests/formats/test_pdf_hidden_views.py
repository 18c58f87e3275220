"""What a PDF's page draws and no viewer shows."""

import numpy as np
import pytest
from support.edited_pictures import shown
from support.format_files import (
    document,
    pdf_bytes,
    picture_places,
    show,
)

from phigate.formats.read import read_contents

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
