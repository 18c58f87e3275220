import numpy as np
import pytest
import zxingcpp
from PIL import Image, ImageDraw
from support.drawn_cases import ink_of

from phigate.corpus.canvas import KEEP, Canvas, DoesNotFit, Span
from phigate.corpus.lettering import MONO, SANS, SYMBOLOGIES, TIMES, Pen, letter
from phigate.corpus.typefaces import open_font
from phigate.model.geometry import region


@pytest.mark.parametrize(
    ("shape", "dtype", "colour"),
    [
        ((60, 300), np.uint8, 255),
        ((60, 300, 1), np.uint8, 255),
        ((60, 300, 3), np.uint8, (255, 200, 0)),
        ((60, 300), np.uint16, 60000),
        ((60, 300), np.int16, -900),
        ((60, 300, 3), np.uint16, 4095),
    ],
)
def test_the_ink_mask_is_what_was_painted(shape, dtype, colour):
    canvas = Canvas(np.full(shape, 20, dtype))
    canvas.write(Span("Éloïse Muñoz", "name"), (10, 10), Pen(TIMES.italic, 24, colour))
    (item,) = canvas.identifiers
    cover = np.zeros(shape[:2])
    cover[region(item.box)] = ink_of(item) / 255
    expected = 20 + (np.array(colour) - 20) * cover[..., None]
    assert np.abs(np.atleast_3d(canvas.pixels) - expected).max() <= 0.51


def test_kept_glyphs_set_the_same_line_as_pillow():
    face = open_font(MONO.regular, 20)
    picture = Image.new("L", (400, 40))
    ImageDraw.Draw(picture).text((5, 5), "Peña  Ortíz, 03/1961", 255, face)
    assert np.array_equal(
        letter("Peña  Ortíz, 03/1961", Pen(MONO.regular, 20, 0)).mask, picture.crop(picture.getbbox())
    )


@pytest.mark.parametrize("size_px", [8, 11, 40])
def test_labels_and_punctuation_stay_out_of_the_box(size_px):
    canvas = Canvas(np.zeros((60, 700), np.uint8))
    spans = [Span("Dr."), Span("Jeff", "clinician"), Span(","), Span("5 mg", KEEP)]
    canvas.write(spans, (690, 2), Pen(TIMES.italic, size_px, 255), "right")
    assert not canvas.is_crowded()
    assert [item.text for item in (*canvas.identifiers, *canvas.keeps)] == ["Jeff", "5 mg"]
    canvas.write(Span("x"), canvas.identifiers[0].box[:2], Pen(SANS.regular, 11, 255))
    assert canvas.is_crowded()


@pytest.mark.parametrize("symbology", SYMBOLOGIES)
def test_a_barcode_on_a_dark_ground_decodes(symbology):
    canvas = Canvas(np.zeros((200, 500), np.uint8))
    canvas.barcode("HK12345678", (40, 40), symbology, module_px=3, dark=0, paper=255)
    assert [code.text for code in zxingcpp.read_barcodes(canvas.pixels)] == ["HK12345678"]


def test_text_is_never_cut_off_silently():
    with pytest.raises(DoesNotFit):
        Canvas(np.zeros((40, 40), np.uint8)).write(Span("Rose Hill", "name"), (2, 2), Pen(SANS.regular, 20, 255))
