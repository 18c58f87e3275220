from functools import cache
from random import Random

import cv2
import numpy as np
import pytest
import zxingcpp
from support.container_exports import assert_clean, judge
from support.drawn_cases import ink_of, pages, pixels_of
from support.tiff_redactor import encoded

from phigate.corpus.canvas import Canvas, DoesNotFit, Span
from phigate.corpus.lettering import MissingLetter, Pen, letter
from phigate.corpus.names import make_name, word_names
from phigate.corpus.people import make_patient
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.scenes import scans
from phigate.corpus.scenes.hospital.blocks import Block
from phigate.corpus.scenes.screens import Screen
from phigate.corpus.suites import hospital
from phigate.model.geometry import grow, overlaps, region
from phigate.model.kinds import SAFE_HARBOR

CONDITIONS = {
    *("label_block", "wrapped", "white_ink", "black_ink", "small_type", "over_tissue", "bright_and_dark"),
    *("small_picture", "blocky_type", "other_typeface", "two_digit_year", "ecg_trace", "dual_screen"),
    *("spectral_doppler", "typed_note", "patient_entry", "ct", "mr", "radiograph", "mammogram", "sticker", "stamp"),
    *("handwriting", "signature", "photograph", "glare", "blur", "skew", "word_name", "world_name", "cyrillic"),
    *("greek", "held_out"),
}
SEEDS = (0, 41)


@cache
def cases(seed):
    return [
        hospital.make_case(CaseRecipe(suite="hospital", seed=seed, track=track, index=index))
        for track, count in hospital.CASES.items()
        for index in range(count)
    ]


def as_files(pictures):
    return {f"export-{number}.png": encoded(picture, "PNG") for number, picture in enumerate(pictures)}


def identifiers(seed):
    return [item for case in cases(seed) for key in case.answers for item in key.identifiers]


@pytest.mark.parametrize("seed", SEEDS)
def test_the_fewest_cases_hold_every_condition_and_safe_harbor_kind(seed):
    assert {condition for item in identifiers(seed) for condition in item.conditions} == CONDITIONS
    wanted = {kind for kinds in SAFE_HARBOR.values() for kind in kinds} - {"uid", "other"}
    assert {item.kind for item in identifiers(seed)} == wanted
    assert all(int(item.text[:3]) > 89 for item in identifiers(seed) if item.kind == "age")


@pytest.mark.parametrize("seed", SEEDS)
def test_every_letter_stands_out_and_no_keep_is_near(seed):
    for page, key in pages(cases(seed)):
        assert key.keep
        for item in key.identifiers:
            assert not any(overlaps(grow(item.box, 4, page.shape[::-1]), keep.box) for keep in key.keep)
            crop, ink = page[region(item.box)].astype(float), ink_of(item).astype(float)
            for start in range(0, crop.shape[1] - 8, 8):
                part, cover = crop[:, start : start + 16], ink[:, start : start + 16]
                strokes, ground = cover > 0.7 * ink.max(), cover == 0
                if strokes.sum() >= 6 and ground.any():
                    assert abs(part[strokes].mean() - np.median(part[ground])) >= 40, item.conditions


def test_masking_the_keys_boxes_is_clean_and_leaving_one_is_not():
    for case in cases(0):
        pictures = [pixels_of(asset) for asset in case.request.assets]
        *masked, (last_picture, last) = [
            (picture, item) for picture, key in zip(pictures, case.answers, strict=True) for item in key.identifiers
        ]
        for picture, item in masked:
            picture[region(item.box)] = 0
        assert any(finding.leaks for finding in judge(case, as_files(pictures)).findings)
        last_picture[region(last.box)] = 0
        assert_clean(judge(case, as_files(pictures)))


def test_barcodes_decode():
    codes = [(page, item) for page, key in pages(cases(0)) for item in key.identifiers if item.kind == "barcode"]
    assert len(codes) == 4
    for page, item in codes:
        (code,) = zxingcpp.read_barcodes(page[region(grow(item.box, 24, page.shape[::-1]))])
        assert code.text == item.text


@pytest.mark.parametrize("seed", SEEDS)
def test_no_fixed_zone_covers_the_identifiers_and_spares_the_keeps(seed):
    """Whether its zones are in pixels or in shares of the picture."""
    screens = list(pages(cases(seed)[: hospital.CASES["image"]]))
    for in_shares in (False, True):
        scaled = [(np.array(page.shape[::-1] * 2) if in_shares else 1, key) for page, key in screens]
        zones = [np.divide(item.box, scale) for scale, key in scaled for item in key.identifiers]
        damaged = [
            any(overlaps(zone, np.divide(keep.box, scale)) for zone in zones for keep in key.keep)
            for scale, key in scaled
        ]
        assert sum(damaged) >= 3


@pytest.mark.parametrize("origin", ["word", "greek", "cyrillic"])
@pytest.mark.parametrize("modality", hospital.VARIANTS)
def test_screens_for_dicom_show_the_given_patient(modality, origin):
    rng = Random(origin)
    patient = make_patient(rng, "fr", "HK12345678", origin)
    screen = hospital.draw_screen(modality, rng, patient, number=len(origin))
    assert patient.mrn in {item.text for item in screen.canvas.identifiers}
    assert screen.canvas.pixels.dtype == (np.uint8 if modality in ("US", "DOC") else np.uint16)
    assert screen.canvas.pixels.max() < 2**12
    assert screen.canvas.keeps


@pytest.mark.parametrize("modality", ["US", "CT", "MR", "DX", "MG"])
def test_bare_anatomy_has_only_a_region_to_keep(modality):
    canvas = hospital.anatomy(modality, Random(1), make_patient(Random(1), "en", "HK12345678"), (300, 260)).canvas
    assert canvas.size == (300, 260)
    assert [mark.span.text for mark in canvas.marks] == [""]


def test_masks_follow_a_camera():
    canvas = Canvas(np.zeros((120, 300), np.uint8))
    canvas.write(Span("Ψάλτης 04/18/63", "name"), (30, 40), Pen("grotesque", 24, 255))
    tilt = np.array([(1, 0, 0), (0, 1, 0), (1e-4, 2e-4, 1)])
    scans.warp(canvas, tilt @ scans.turning(canvas.size, 9, (280, 160), 0.8), (280, 160))
    scans.defocus(canvas, 1.1)
    (item,) = canvas.identifiers
    expected = np.zeros(canvas.pixels.shape, int)
    expected[region(item.box)] = ink_of(item)
    assert np.abs(canvas.pixels - expected).max() <= 6


def test_only_values_whose_pieces_each_identify_are_split():
    lines = [
        [Span("Name:"), Span("Maverick Savage", "name")],
        [Span("Site:"), Span("Mercy General Hospital", "institution")],
    ]
    block = Block.set(lines, Pen("grotesque", 12, 255), 100)
    assert [mark.span.text for mark in block.marks if mark.is_identifier] == [
        "Maverick",
        "Savage",
        "Mercy General Hospital",
    ]
    assert len({mark.box[1] // 8 for mark in block.marks}) >= 4


def test_white_type_is_never_put_on_white():
    pixels = np.full((200, 300), 240, np.uint8)
    pen = Pen("grotesque", 9, 255)
    block = Block.set([[Span("HK12345678", "mrn")]], pen)
    with pytest.raises(DoesNotFit):
        block.print_anywhere(Screen(Canvas(pixels), "CT", pen), Random(0))
    pixels[100:] = 90
    assert block.print_anywhere(Screen(Canvas(pixels), "CT", pen), Random(0))[1] >= 99


def test_blocky_type_has_whole_dots_and_no_greys():
    mask = letter("Щукин 04/18/63", Pen("dots", 16, 255, dot_px=2)).mask
    assert set(np.unique(mask)) == {0, 255}
    assert np.array_equal(mask, cv2.resize(mask[::2, ::2], None, fx=2, fy=2, interpolation=cv2.INTER_NEAREST))


@pytest.mark.parametrize("font", ["grotesque", "mono", "sans"])
def test_blocky_letters_stand_on_one_line(font):
    glyphs = [
        letter(character, Pen(font, size_px, 255, dot_px=1)) for character in "Br1iT7" for size_px in (10, 11, 12)
    ]
    assert {glyph.top + len(glyph.mask) for glyph in glyphs} == {0}


def test_a_letter_that_a_face_lacks_is_never_drawn_as_a_box():
    with pytest.raises(MissingLetter):
        letter("Ψάλτης", Pen("serif", 14, 0))


def test_names_come_from_large_lists():
    assert len({name for language in ("en", "es", "fr") for group in word_names(language) for name in group}) > 450
    assert len({make_name(Random(seed), "en", "world").family for seed in range(200)}) > 170
