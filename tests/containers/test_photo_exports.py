"""Each hiding place in a JPEG or TIFF export, and masks under each orientation."""

import io
from dataclasses import replace

import numpy as np
import pytest
from PIL import ExifTags, Image
from support.container_exports import IMAGE, assert_clean, assert_leaks_only, codes, judge, mask, suite_case
from support.tiff_redactor import encoded, redact_jpeg, redact_tiff, upright_pages

from phigate.oracle.rules import OracleRules

# A JPEG saved again differs by a few levels even at the highest quality.
LOSSY = OracleRules(utility_tolerance=6)


def alone(case, asset):
    request = replace(case.request, assets=case.request.assets[asset : asset + 1])
    return replace(case, request=request, answers=case.answers[asset : asset + 1])


def jpeg_case(index):
    case = suite_case(IMAGE, index)
    return alone(case, 0) if index % 2 else case


@pytest.mark.parametrize("index", range(8))
def test_a_sound_jpeg_redaction_is_clean_under_each_orientation(index):
    case = jpeg_case(index)
    assert_clean(judge(case, redact_jpeg(case), rules=LOSSY))


@pytest.mark.parametrize(
    ("index", "leave"),
    [
        *((0, place) for place in ("pixels", "exif", "xmp", "thumbnail", "jpeg_comment", "trailing_bytes")),
        (1, "file_name"),
        (2, "text_file"),
    ],
)
def test_one_place_left_in_a_jpeg_is_the_one_reported(index, leave):
    case = jpeg_case(index)
    assert_leaks_only(case, judge(case, redact_jpeg(case, leave), rules=LOSSY), leave)


@pytest.mark.parametrize("keep_tag", [True, False])
@pytest.mark.parametrize("index", [0, *range(2, 8)])
def test_a_mask_that_ignores_the_orientation_misses(index, keep_tag):
    case = jpeg_case(index)
    source = Image.open(io.BytesIO(case.request.assets[0].payload))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = source.getexif()[ExifTags.Base.Orientation] if keep_tag else 1
    stored = mask(np.array(source), case.answers[0], "pixels")
    findings = judge(case, {"out.png": encoded(stored, "PNG", exif=exif)}).findings
    assert {finding.identifier for finding in findings if finding.leaks} == {0, 1}


@pytest.mark.parametrize("index", range(8))
def test_a_right_mask_on_the_stored_pixels_is_clean(index):
    case = jpeg_case(index)
    source = Image.open(io.BytesIO(case.request.assets[0].payload))
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = source.getexif()[ExifTags.Base.Orientation]
    stored = np.array(source)
    # Each pixel's stored position, turned as a viewer turns the picture.
    positions = np.arange(stored[..., 0].size, dtype=np.int32).reshape(stored.shape[:2])
    shown = upright_pages(encoded(positions, "TIFF", exif=exif))[0]
    masked = mask(np.ones(shown.shape, bool), case.answers[0], "pixels") == 0
    stored.reshape(-1, 3)[shown[masked]] = 0
    assert_clean(judge(case, {"out.png": encoded(stored, "PNG", exif=exif)}))


@pytest.mark.parametrize("index", range(1, 16, 2))
def test_a_sound_tiff_redaction_is_clean_under_each_orientation(index):
    case = alone(suite_case(IMAGE, index), 1)
    assert_clean(judge(case, redact_tiff(case.request.assets[0], case.answers[0])))


@pytest.mark.parametrize("leave", ["pixels later_page", "thumbnail", "description", "metadata", "xmp"])
def test_one_place_left_in_a_tiff_is_the_one_reported(leave):
    case = alone(suite_case(IMAGE, 3), 1)
    assert_leaks_only(case, judge(case, redact_tiff(case.request.assets[0], case.answers[0], leave)), leave)


@pytest.mark.parametrize("order", [(0,), (0, 2, 1)])
def test_lost_or_reordered_tiff_pages_are_damage(order):
    case = alone(suite_case(IMAGE, 1), 1)
    assessment = judge(case, redact_tiff(case.request.assets[0], case.answers[0], order=order))
    assert codes(assessment) == {"frames_changed"}
    assert assessment.utility is False
