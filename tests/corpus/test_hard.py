from random import Random

import numpy as np
import pytest
import zxingcpp
from support.drawn_cases import burned_in, drawn, header, ink_of, pages

from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.lettering import TIMES, Pen
from phigate.corpus.scenes import scans
from phigate.model.geometry import grow, overlaps, region


@pytest.fixture(scope="module")
def cases():
    return drawn("hard", 7)


def under(condition, cases):
    found = [(page, item) for page, key in pages(cases) for item in burned_in(key) if condition in item.conditions]
    assert found
    return found


def test_every_condition_appears(cases):
    assert {name for case in cases for key in case.answers for item in key.identifiers for name in item.conditions} == {
        *("over_tissue", "low_contrast", "small_type", "turned", "at_edge"),
        *("outside_window", "differs_from_header", "fax_noise", "skew"),
    }


def test_every_identifier_stands_out_from_its_ground_and_clear_of_what_is_kept(cases):
    for page, key in pages(cases):
        for item in burned_in(key):
            crop, ink = page[region(item.box)].astype(float), ink_of(item)
            assert abs(np.corrcoef(crop.ravel(), ink.ravel())[0, 1]) > 0.45
            assert not any(overlaps(grow(item.box, 4, page.shape[::-1]), keep.box) for keep in key.keep)


def test_conditions_are_true_of_the_pixels(cases):
    assert all(
        np.ptp(page[region(item.box)]) < (60 if page.itemsize == 1 else 960)
        for page, item in under("low_contrast", cases)
    )
    assert all(item.box[3] - item.box[1] <= 13 for _, item in under("small_type", cases))
    assert all(np.median(page[region(item.box)]) > 20 for page, item in under("over_tissue", cases))
    for page, item in under("at_edge", cases):
        assert min(*item.box[:2], page.shape[1] - item.box[2], page.shape[0] - item.box[3]) <= 2


def test_text_outside_the_window_shows_only_when_the_window_moves(cases):
    case = next(case for case in cases if case.answers[0].identifiers[0].conditions == ("outside_window",))
    dataset = header(case.request.assets[0])
    values = dataset.pixel_array + float(dataset.RescaleIntercept) - dataset.WindowCenter
    shown = np.clip(values, -dataset.WindowWidth / 2, dataset.WindowWidth / 2)
    for item in burned_in(case.answers[0]):
        assert np.ptp(shown[region(item.box)]) == 0
        assert np.ptp(values[region(item.box)]) > 200


def test_the_burned_in_patient_can_differ_from_the_headers(cases):
    case = next(case for case in cases if case.answers[0].identifiers[0].conditions == ("differs_from_header",))
    numbers = {item.place: item.text for item in case.answers[0].identifiers if item.kind == "mrn"}
    assert numbers["pixels"] != numbers["metadata"] == case.private_markers[0]


@pytest.mark.parametrize("scan", [scans.turn, scans.skew, scans.fax])
@pytest.mark.parametrize("seed", range(6))
def test_after_a_scan_the_box_holds_every_changed_pixel_and_the_ink_matches(scan, seed):
    named, blank = (Canvas(np.full((481 + seed, 700), 255, np.uint8)) for _ in range(2))
    for page in (named, blank):
        page.write(Span("Dose 5 mg", KEEP), (60, 300), Pen(TIMES.regular, 30, 0))
    named.write(Span("Jérôme Quincy", "name"), (400, 61 + seed), Pen(TIMES.italic, 30, 0))
    for page in (named, blank):
        scan(page, Random(seed))
    (item,) = named.identifiers
    changed = blank.pixels.astype(int) - named.pixels
    assert np.abs(changed[region(item.box)] - ink_of(item)).mean() < 1.5
    changed[region(item.box)] = 0
    assert not changed.any()
    assert blank.pixels[region(blank.keeps[0].box)].min() < 60


def test_barcodes_still_decode():
    codes = [
        (page[region(grow(item.box, 24, page.shape[::-1]))], item)
        for page, key in pages(drawn("hard", 18, "document"))
        for item in key.identifiers
        if item.kind == "barcode"
    ]
    assert any("fax_noise" in item.conditions for _, item in codes)
    for crop, item in codes:
        stretched = ((crop - crop.min()) * (255 / np.ptp(crop))).round().astype(np.uint8)
        assert [code.text for code in zxingcpp.read_barcodes(stretched)] == [item.text]
