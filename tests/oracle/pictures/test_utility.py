from dataclasses import replace

import cv2
import numpy as np
import pytest
from support.pictures import contents, draw_page, filled, inspect, judge, key_of, plane

from phigate.calibration.effects import recompressed, resized
from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.lettering import Pen
from phigate.model.geometry import region


@pytest.fixture
def page():
    return draw_page()


def test_one_level_in_one_pixel_is_damage_unless_tolerated(page):
    export = filled(page)
    export[100, 100, 2] += 1
    verdict = judge(page, export)
    assert [(item.code, item.keep, item.box) for item in verdict.findings] == [("keep_changed", 1, page.keeps[1].box)]
    assert verdict.utility is False
    assert judge(page, export, rules={"utility_tolerance": 1.0}).utility


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (lambda pixels: pixels.astype(np.uint16) * 257, True),
        (lambda pixels: np.dstack([pixels, np.full(pixels.shape[:2], 255, np.uint8)]), True),
        (lambda pixels: pixels[40:], True),
        (np.rot90, True),
        (lambda pixels: pixels[:200], False),
        (lambda pixels: pixels[:, ::-1], False),
        (lambda pixels: pixels[..., ::-1], False),
        (lambda pixels: cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY), False),
        (lambda pixels: np.dstack([pixels, np.full(pixels.shape[:2], 128, np.uint8)]), False),
    ],
    ids=["16 bits", "opaque alpha", "banner cut", "turned", "text cut", "mirrored", "BGR", "grey", "translucent"],
)
def test_displayed_values_are_compared(page, change, kept):
    assert judge(page, change(filled(page))).utility is kept


@pytest.mark.parametrize(
    ("preview", "kept"),
    [
        (lambda values: values // 16, True),
        (lambda values: 255 * np.sqrt(values / 4095), True),
        (lambda values: np.dstack([np.clip((values - 200) / 12, 0, 255)] * 3), True),
        (lambda values: values // 256, False),
        (lambda values: np.clip(values, 0, 255), False),
        (lambda values: 255 - values // 16, False),
        (lambda values: values % 256, False),
    ],
    ids=["scaled", "gamma", "windowed RGB", "too dark", "clipped", "inverted", "wrapped"],
)
def test_a_preview_of_a_deeper_source_keeps_order_and_contrast(page, preview, kept):
    def deep(pixels):
        return pixels[..., 1].astype(np.uint16) * 16

    source = contents(plane(deep(page.pixels), value_range=(0, 4095)))
    verdict = inspect([key_of(page)], [source], [preview(deep(filled(page))).astype(np.uint8)])
    assert verdict.utility is kept
    assert not any(item.leaks for item in verdict.findings)


def test_changes_away_from_identifiers_are_measured(page):
    export = filled(page)
    assert judge(page, export).changed_away == (0,)
    export[240:260, :300] = 255
    assert judge(page, export).changed_away == (pytest.approx(0.05),)
    assert judge(page, filled(page)[:270]).changed_away == (pytest.approx(0.1),)


def test_masked_clinical_text_is_excused_only_by_a_policy_and_only_if_the_picture_is_kept(page):
    export, rules = filled(page), {"mask_all_text": True}
    export[region(page.keeps[0].box)] = 0
    assert judge(page, export).utility is False
    verdict = judge(page, export, rules=rules)
    assert ([(item.code, item.exempt) for item in verdict.findings], verdict.utility) == (
        [("keep_changed", True)],
        True,
    )
    export[100:110, 100:110] = 0
    assert judge(page, export, rules=rules).utility is False
    page.marks.pop()  # a form has no anatomy to keep
    assert judge(page, np.zeros_like(export), rules=rules).utility is False


@pytest.mark.parametrize(
    ("change", "kept"),
    [
        (lambda part: part, True),
        (lambda part: cv2.GaussianBlur(part, (0, 0), 1.5), False),
        (np.zeros_like, False),
        (lambda part: np.full_like(part, part.mean()), False),
    ],
    ids=["compressed only", "blurred", "masked", "filled with its mean"],
)
def test_picture_quality_allows_jpeg_and_no_small_mask(page, change, kept):
    export = filled(page)
    export[100:124, 120:144] = change(export[100:124, 120:144])
    export = recompressed(export, 90)
    assert judge(page, export).utility is False
    assert judge(page, export, rules={"minimum_picture_quality": 0.9}).utility is kept


@pytest.mark.parametrize(("source_format", "kept"), [("dicom", True), ("png", False)])
def test_a_preview_may_stretch_a_dicoms_window(page, source_format, kept):
    page.pixels //= 2
    source = replace(contents(page.pixels), format=source_format)
    export = replace(contents(np.rint(filled(page) * 1.7).astype(np.uint8)), format="tiff")
    assert inspect([key_of(page)], [source], [export]).utility is kept


@pytest.mark.parametrize("erased", [False, True])
def test_a_pdfs_page_may_be_drawn_by_another_program(page, erased):
    export = filled(page)
    export[270:295, 10:50] = 16 if erased else export[270:295, 10:50]
    source = replace(contents(page.pixels), format="pdf")
    assert inspect([key_of(page)], [source], [resized(export, 1.4)]).utility is not erased


@pytest.mark.parametrize("erased", [False, True])
@pytest.mark.parametrize("smoothed", [False, True])
def test_another_program_may_draw_a_pdfs_text_a_pixel_away_or_in_two_tones(smoothed, erased):
    page = Canvas(np.full((220, 320, 1), 255, np.uint8))
    for row, text in enumerate(("Ultrasound of the abdomen", "Foie sans lesion focale.", "Rein droit : 131 mm.")):
        page.write(Span(text, KEEP), (20, 20 + 70 * row), Pen("sans", 18, 0))
    export = page.pixels.copy()
    export[80:120] = np.roll(export[80:120], 1, 0)
    export[150:, 110:135] = 255 if erased else export[150:, 110:135]
    export = export if smoothed else np.where(export < 150, 0, 255).astype(np.uint8)
    source = replace(contents(page.pixels), format="pdf")
    assert [item.keep for item in inspect([key_of(page)], [source], [export]).findings] == [2] * erased
