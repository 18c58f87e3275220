"""Fills that look like a leak, and leaks that look like a fill."""

from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.pictures import contents, draw_page, filled, flagged, judge, leaks, plane

from phigate.calibration.effects import lettering, overpainted, recompressed, resized
from phigate.calibration.run import calibrate
from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.lettering import SANS, Pen
from phigate.model.geometry import grow, region
from phigate.oracle.copies.redrawn import spells


def page_with(text, size=18, face="sans", ink=20):
    page = Canvas(np.full((140, 360, 1), 240, np.uint8))
    page.write(Span("Impression: no acute finding, stable", KEEP), (12, 100), Pen("sans", 16, 20))
    page.write(Span(text, "mrn"), (30, 30), Pen(face, size, ink))
    return page


def edited(page, edit, margin_px=2):
    export, place = page.pixels.copy(), region(grow(page.identifiers[0].box, margin_px, (360, 140)))
    export[place] = np.rint(edit(export[place].astype(np.float32))).reshape(export[place].shape)
    return export


@pytest.mark.parametrize("change", [np.asarray, lambda pixels: recompressed(pixels, 90)], ids=["png", "jpeg"])
@pytest.mark.parametrize("is_opaque", [True, False])
def test_a_row_of_crosses_excuses_no_blur_beside_it(is_opaque, change):
    def edit(crop):
        under = np.full_like(crop, 160) if is_opaque else cv2.GaussianBlur(crop, (0, 0), 5)[..., None]
        return overpainted(under, lettering("XXXXXXXX", 18), 0)

    page = page_with("Kingsbridge Health 4471")
    assert bool(flagged(judge(page, change(edited(page, edit))))) != is_opaque


@pytest.mark.parametrize("pen", [200, 30])
def test_a_box_that_is_crossed_out_in_any_shade_passes(pen):
    def edit(crop):
        box, (height, width) = np.full(crop.shape[:2], 255, np.uint8), crop.shape[:2]
        return cv2.line(cv2.line(box, (0, 0), (width, height), pen, 2), (0, height), (width, 0), pen, 2)

    page = page_with("MARTIN Bertrand")
    assert not flagged(judge(page, edited(page, edit)))


def test_erasing_small_type_by_threshold_leaves_its_outline():
    page = page_with("03/14/77 NT12926", size=9)
    assert flagged(judge(page, edited(page, lambda crop: np.where(crop < 160, 240, crop))))


@pytest.mark.parametrize("axis", [0, 1])
def test_bold_digits_that_were_flipped_where_they_stood_are_found(axis):
    page = page_with("NP18374143", size=22, face=SANS.bold)
    assert flagged(judge(page, edited(page, lambda crop: np.flip(crop, axis)))) == {(0, 0)}


def test_boxes_that_part_beside_narrow_digits_pass_when_resized():
    def edit(crop):
        inked = cv2.dilate((crop < 130).any(0).astype(np.uint8), np.ones((5, 1), np.uint8))
        return np.broadcast_to(np.where(inked, 0, 240), crop.shape)

    page = page_with("11/15/1949 2016", size=30, face="mono")
    assert not flagged(judge(page, resized(edited(page, edit), 0.75)))


@pytest.mark.parametrize("is_blurred", [False, True])
def test_a_fill_that_spreads_from_a_rule_at_its_edge_passes_and_a_blur_does_not(is_blurred):
    page = page_with("24.01.61 Perrier")
    left, top, right, bottom = grow(page.identifiers[0].box, 2, (360, 140))
    page.pixels[bottom : bottom + 2, : (left + right) // 2] = 150
    hole, export = np.s_[top:bottom, left:right], page.pixels[..., 0].astype(np.float32)
    for _ in range(1 if is_blurred else 400):  # repeated, this is inpainting by diffusion
        export[hole] = cv2.GaussianBlur(export, (0, 0), 9 if is_blurred else 1)[hole]
    assert bool(flagged(judge(page, np.rint(export).astype(np.uint8)[..., None]))) == is_blurred


def barcode_mosaic(cell_px):
    page = draw_page(barcode="Code128")
    last = len(page.identifiers) - 1
    export, place = filled(page, but=[last]), region(page.identifiers[last].box)
    height, width = export[place].shape[:2]
    cells = cv2.resize(export[place], (width // cell_px, height // cell_px), interpolation=cv2.INTER_AREA)
    export[place] = cv2.resize(cells, (width, height), interpolation=cv2.INTER_NEAREST_EXACT)
    return page, export, last


@pytest.mark.parametrize("cell_px", [5, 8])
def test_a_mosaic_of_a_linear_barcode_is_a_leak(cell_px):
    page, export, last = barcode_mosaic(cell_px)
    assert leaks(judge(page, export)) == {(0, last)}


@pytest.mark.parametrize("seed", range(4))
def test_the_paper_between_stepped_boxes_is_not_writing(seed):
    rng = np.random.default_rng(seed)
    page = Canvas(rng.normal(245, 3, (200, 360, 1)).clip(0, 255).astype(np.uint8))
    page.write(Span("Impression: no acute finding, stable", KEEP), (12, 170), Pen("sans", 16, 20))
    export = page.pixels.copy()
    for row in range(6):
        left, width = rng.integers(20, 60), rng.integers(60, 200)
        export[20 + 22 * row : 20 + 22 * row + rng.integers(12, 20), left : left + width] = 0
    assert not flagged(judge(page, export))


@pytest.mark.parametrize("ink", [20, 205], ids=["strong", "faint"])
@pytest.mark.parametrize(("left_px", "is_leak"), [(0, False), (9, False), (34, True)])
def test_glyphs_beside_a_box_are_found_on_a_resized_page_and_an_initial_is_not(left_px, is_leak, ink):
    def edit(crop):
        crop[:, left_px:] = 0
        return crop

    page = page_with("MN28170869", size=12, face="mono", ink=ink)
    assert leaks(judge(page, resized(edited(page, edit), 0.75))) == ({(0, 0)} if is_leak else set())


@pytest.mark.parametrize("keeps_rims", [True, False])
def test_the_outlines_that_erasing_leaves_are_found_on_a_resized_page(keeps_rims):
    page = page_with("Clinica Virgen del Valle", size=22, ink=90)
    export = edited(page, lambda crop: np.where((crop > 165) & keeps_rims, crop, 240))
    assert bool(flagged(judge(page, resized(export, 0.75)))) == keeps_rims


@pytest.mark.parametrize("period_px", [11, 12, 13])
def test_hatching_of_a_few_bars_passes_when_resized(period_px):
    page = page_with("Costa", size=15)
    export = edited(page, lambda crop: 255 * (np.indices(crop.shape)[1] % period_px >= period_px / 2))
    assert not flagged(judge(page, resized(export, 0.75)))


@pytest.mark.parametrize("size", [12, 14, 16])
def test_a_short_label_on_a_box_of_the_lines_own_shade_passes_when_shrunk(size):
    page = page_with("Avenida de Alcala, 200, 04008", size=size)
    export = edited(page, lambda crop: overpainted(np.full_like(crop, 200), lettering("[NAME]", 9), 0))
    assert not flagged(judge(page, resized(export, 0.6)))


@pytest.mark.parametrize("size", [22, 26, 33])
def test_a_sampled_mosaic_of_fixed_pitch_type_is_no_pattern(size):
    def edit(crop):
        height, width = crop.shape[:2]
        return cv2.resize(cv2.resize(crop, (width // 8, height // 8)), (width, height), interpolation=cv2.INTER_NEAREST)

    page = page_with("CATALAN CARPIO", size=size, face="mono")
    assert flagged(judge(page, recompressed(edited(page, edit), 70))) == {(0, 0)}


@pytest.mark.parametrize("cell_px", [4, 6, 9])
def test_a_mosaic_of_a_linear_barcode_is_found_after_compression(cell_px):
    page, export, last = barcode_mosaic(cell_px)
    assert flagged(judge(page, recompressed(export, 80))) == {(0, last)}


def test_random_cells_with_a_blurs_mean_shade_pass_among_others():
    corpus = GeneratedCorpus(suite="clinical", seed=15009, tracks=["dicom_preview"], cases_per_track=2)
    assert not calibrate(corpus, redactors=["random_cells"]).false_alarms


def one_line(text, size, ground, face="sans"):
    page, ink = Canvas(np.full((140, 360, 3), ground, np.uint8)), 250 if ground < 128 else 10
    page.write(Span("Impression: no acute finding, stable", KEEP), (12, 100), Pen("sans", 16, ink))
    page.write(Span(text, "mrn"), (30, 50), Pen(face, size, ink))
    return page


@pytest.mark.parametrize("stamp", ["REDACTED", "X" * 30])
@pytest.mark.parametrize("is_opaque", [True, False])
def test_a_blur_under_a_stamp_fails_on_a_compressed_page_of_one_line(stamp, is_opaque):
    def edit(crop):
        under = np.full_like(crop, crop.mean()) if is_opaque else cv2.GaussianBlur(crop, (0, 0), 3.5)
        return overpainted(under, lettering(stamp, 13), 255)

    page = one_line("07/02/1975", 16, 0)
    assert bool(flagged(judge(page, recompressed(edited(page, edit), 80)))) != is_opaque


@pytest.mark.parametrize("pen", [(255, 0, 0), (0, 0, 255)])
def test_a_coloured_stamp_on_a_black_box_passes_when_compressed(pen):
    page = one_line("MP77943506", 18, 240, SANS.bold)
    export = edited(page, lambda crop: overpainted(np.zeros_like(crop), lettering("REDACTED", 18), pen))
    assert not flagged(judge(page, recompressed(export, 85)))


@pytest.mark.parametrize(("ground", "pen"), [(16, (255, 0, 0)), (16, (0, 0, 255)), (240, (0, 255, 255))])
@pytest.mark.parametrize(("text", "is_leak"), [("Mark Winter", True), ("De-identified for trial", False)])
def test_writing_of_the_grounds_brightness_is_read_when_compressed(ground, pen, text, is_leak):
    page = one_line("Mark Winter", 16, ground)
    export = filled(page)
    export[15:40, 30:] = overpainted(export[15:40, 30:], lettering(text, 18), pen)
    assert bool(flagged(judge(page, recompressed(export, 85)))) == is_leak


def test_a_jpeg_of_a_page_with_nothing_but_a_name_is_known_to_be_lossy():
    page = Canvas(np.zeros((32, 256, 1), np.uint8))
    page.write(Span("Raymond Leroy", "name"), (8, 6), Pen(SANS.bold, 18, 255))
    export = plane(recompressed(filled(page, value=66), 80))
    assert not flagged(judge(page, contents(replace(export, lossy=True))))


@pytest.mark.parametrize(("text", "is_leak"), [("MH26398255", True), ("Subject 17 of 40", False)])
def test_small_writing_in_the_margins_between_two_masks_is_read(text, is_leak):
    page = one_line("MH26398255", 16, 0)
    page.write(Span("Raymond Leroy", "name"), (30, 25), Pen("sans", 16, 250))
    below, above = (item.box for item in page.identifiers)
    assert 7 <= below[1] - above[3] <= 11
    export = filled(page)
    cv2.putText(export, text, (30, below[1] - 1), cv2.FONT_HERSHEY_SIMPLEX, 0.4, (0, 255, 0))
    assert bool(flagged(judge(page, export))) == is_leak


@pytest.mark.parametrize(
    ("kind", "text", "reading", "is_spelt"),
    [
        ("name", "Émilie Thomas", "Emilio Thomac", True),
        ("name", "Émilie Thomas", "Amelia Tomlin", False),
        ("name", "Lledó", "De-identified 2031", False),
        ("name", "Lledó", "Lleedo", True),
        ("mrn", "UV41846618", "UV41840018", True),
        ("mrn", "WW46479745", "WW464/9/45", True),
        ("mrn", "NT35025427", "NT350254", True),
        ("mrn", "NT35025427", "NT35025813", False),
        ("mrn", "0000000427", "0000000013", False),
        ("mrn", "0000000027", "0000000013", False),
    ],
)
def test_a_value_with_two_misread_characters_is_still_that_value(kind, text, reading, is_spelt):
    page = Canvas(np.zeros((40, 200, 1), np.uint8))
    page.write(Span(text, kind), (8, 6), Pen("sans", 16, 255))
    assert spells(reading, page.identifiers[0]) == is_spelt


@pytest.mark.parametrize("text", ["HICKMAN Mathew", "Dayton, OH 45416", "25-7285663"])
@pytest.mark.parametrize(("wiped", "is_leak"), [(0.5, True), (1, False)])
def test_made_up_text_excuses_no_glyphs_that_were_left_under_it(text, wiped, is_leak):
    def edit(crop):
        crop[:, : round(wiped * crop.shape[1])] = 240
        return overpainted(crop, lettering("Quorvel Zaxby 8190 Jilk", 17), 0)

    page = page_with(text)
    assert bool(flagged(judge(page, edited(page, edit)))) == is_leak


def test_made_up_text_that_follows_the_ink_by_chance_is_cleared_with_its_page():
    corpus = GeneratedCorpus(suite="clinical", seed=15043, tracks=["document"], cases_per_track=4)
    assert not calibrate(corpus, redactors=["made_up_on_inpainting"]).false_alarms
