"""Small type on a ground that the text finder's first reading is lost on."""

from types import SimpleNamespace

import cv2
import numpy as np
import pytest
from support.audits import audit, files_of, write
from support.series import anonymised, ct_dataset, ct_slice

from phigate.audit.ink import read_drawn
from phigate.audit.known_text import KnownText
from phigate.audit.rereading import reread, without_echoes
from phigate.audit.second_looks import with_second_looks
from phigate.corpus.file_key import HeaderValue
from phigate.corpus.lettering import Pen, letter
from phigate.formats.contents import Contents, Plane
from phigate.model.geometry import region
from phigate.text_finder import Scan, TextLine, Word


def on_grain(text, size_px, seed, level=80):
    """The picture, and the text's box."""
    grain = cv2.GaussianBlur(np.random.default_rng(seed).rayleigh(1, (160, 240)), (0, 0), 0.6)
    pixels = ((grain / grain.mean()) ** 2 * level).clip(0, 255)
    cover = letter(text, Pen("sans", size_px, 255)).mask / 255
    box = 70, 75, 70 + cover.shape[1], 75 + cover.shape[0]
    pixels[region(box)] += (255 - pixels[region(box)]) * cover
    return pixels.astype(np.uint8), box


def verdicts(folder, pixels, exports):
    original = ct_dataset(0, 0, pixels, Modality="US")
    write(folder / "originals", {"0.dcm": original})
    write(folder / "release", {name: anonymised(original, export) for name, export in exports.items()})
    audit(folder)
    return {name: row["verdict"] for name, row in files_of(folder / "run").items()}


def masked(pixels, box):
    pixels = pixels.copy()
    pixels[region(box)] = 0
    return pixels


@pytest.mark.usefixtures("no_eyesight")
@pytest.mark.parametrize("seed", range(3))
def test_a_known_date_on_grain_is_a_leak_until_it_is_masked(tmp_path, seed):
    pixels, box = on_grain("04/12/1940", 10, seed)
    found = verdicts(tmp_path, pixels, {"left": pixels, "masked": masked(pixels, box)})
    assert found["left"] == "leak" != found["masked"]


@pytest.mark.usefixtures("no_eyesight")
@pytest.mark.parametrize("seed", range(3))
def test_half_of_a_small_date_on_grain_does_not_pass(tmp_path, seed):
    pixels, (left, top, right, bottom) = on_grain("23/07/1988", 8, seed)
    half = masked(pixels, ((left + right) // 2, top - 1, right + 1, bottom + 1))
    assert verdicts(tmp_path, pixels, {"half": half})["half"] in {"leak", "review"}


def test_a_box_that_ran_on_into_the_grain_is_kept_only_as_marks():
    pixels, box = on_grain("63145688", 12, 0, level=40)
    wide = (5, box[1], 235, box[3])
    scan = reread(Scan([TextLine((Word("63145688", wide),))]), pixels[..., None], [box])
    assert [line.text for line in scan.lines] == ["", "63145688"]
    assert scan.lines[0].box == wide
    assert np.abs(np.subtract(scan.lines[1].box, box)).max() <= 3


@pytest.mark.parametrize(("run_on_px", "filled_share", "drawn_in"), [(90, 1, True), (0, 0.5, False)])
def test_a_box_far_longer_than_its_word_is_tested_under_the_fill_and_reviewed_beside_it(
    run_on_px, filled_share, drawn_in
):
    pixels, (left, top, right, bottom) = on_grain("Mendes", 12, 0, level=40)
    pixels[top:bottom, right : right + run_on_px : 2] = 255
    fill = left, top, left + round(filled_share * (right - left)), bottom
    before, after = (
        Contents("png", planes=(Plane("pixels", 0, (240, 160), (0, 255), lambda one=one: one[..., None]),))
        for one in (pixels, masked(pixels, fill))
    )
    scan = Scan([TextLine((Word("Mendes", (left, top, right + run_on_px, bottom)),))])
    reader = SimpleNamespace(scan=lambda planes, _: [(planes[0], scan)])
    drawn = read_drawn([before], after, reader, KnownText([HeaderValue("name", "Mendes^Ana", "metadata")]))
    name = drawn.keys[0].identifiers[0]
    assert (name.kind, name.box[2] <= fill[2], bool(drawn.other_text)) == ("name", drawn_in, drawn_in)


def test_a_poor_second_reading_of_a_line_is_kept_only_as_marks():
    good, poor = Word("Arévalo", (60, 20, 120, 32)), Word("Arvalo", (10, 12, 200, 60), 0.35)
    assert [line.text for line in without_echoes([TextLine((good,)), TextLine((poor,))])] == ["Arévalo", ""]


def test_a_sign_or_two_on_a_slice_count_only_where_the_screen_stopped():
    pixels = ct_slice(1, 1, 256)
    pixels[60:70, 100:160:3] = 2000
    plane = Plane("pixels", 0, (256, 256), (0, 4095), lambda: pixels[..., None])
    near, far = (TextLine((Word("B", (120, top, 128, top + 10)),)) for top in (60, 200))
    scan = with_second_looks(Scan([near, far]), plane, plane.pixels(), is_slice=True, is_ct=False)
    assert [line.box[1] for line in scan.lines if line.text == "B"] == [60]
