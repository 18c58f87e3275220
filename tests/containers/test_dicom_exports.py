"""Each hiding place and each kind of damage in a DICOM export."""

import io

import numpy as np
import pydicom
import pytest
from pydicom import uid
from support.container_exports import DICOM, assert_clean, assert_leaks_only, codes, judge, suite_case
from support.dicom_redactor import frames_of, redact_dicom, redacted_dataset, saved, set_frames

from phigate.formats import limits
from phigate.oracle.rules import OracleRules

DEEP, JPEG_CLIP, PALETTE, JPEG_LS, JPEG_2000, YBR, RAW_CLIP, MONOCHROME1 = 0, 1, 2, 3, 4, 6, 7, 10
ENCODINGS = range(13)


def clean_dataset(index, leave=""):
    case = suite_case(DICOM, index)
    return case, redacted_dataset(case.request.assets[0].payload, case.answers[0], leave)


def judge_dataset(case, dataset, **options):
    return judge(case, {"out.dcm": saved(dataset)}, **options)


@pytest.mark.parametrize("index", ENCODINGS)
def test_a_sound_redaction_of_each_encoding_is_clean(index):
    case = suite_case(DICOM, index)
    assert_clean(judge(case, redact_dicom(case)))


@pytest.mark.parametrize(
    ("index", "leave"),
    [
        *((DEEP, place) for place in ("metadata", "private_attribute", "free_text", "file_meta", "preamble", "uid")),
        *((DEEP, place) for place in ("sequence four_deep", "sequence three_deep", "overlay", "icon")),
        *((DEEP, place) for place in ("trailing_bytes", "high_bits")),
        (MONOCHROME1, "high_bits"),
        *((index, "pixels") for index in ENCODINGS),
        *((index, f"pixels {frame}") for index in (JPEG_CLIP, RAW_CLIP) for frame in ("middle_frame", "last_frame")),
        *((index, "jpeg_comment") for index in (JPEG_CLIP, JPEG_LS, JPEG_2000)),
        (JPEG_CLIP, "file_name"),
        (PALETTE, "dicomdir"),
        (PALETTE, "text_file"),
    ],
)
def test_one_place_left_is_the_one_reported(index, leave):
    case = suite_case(DICOM, index)
    assert_leaks_only(case, judge(case, redact_dicom(case, leave)), leave)


def test_removing_the_icon_and_overlay_altogether_is_a_good_redaction():
    case, dataset = clean_dataset(DEEP)
    del dataset.IconImageSequence, dataset[0x60000000:0x6000FFFF]
    assert_clean(judge_dataset(case, dataset))


def test_a_scrubbed_dicomdir_is_clean():
    case = suite_case(DICOM, PALETTE)
    files = redact_dicom(case, "dicomdir")
    for item in case.answers[1].identifiers:
        files["DICOMDIR"] = files["DICOMDIR"].replace(item.text.encode(), b"0" * len(item.text.encode()))
    assert_clean(judge(case, files))


def test_bare_bytes_after_the_last_attribute_are_searched_and_never_clean():
    case, dataset = clean_dataset(DEEP)
    hidden = next(item.text for item in case.answers[0].identifiers if item.place == "trailing_bytes")
    assert_leaks_only(case, judge(case, {"a.dcm": saved(dataset) + hidden.encode()}), "trailing_bytes")
    assert codes(judge(case, {"a.dcm": saved(dataset) + b"nothing private"})) == {"unexplained_bytes"}


@pytest.mark.parametrize(
    ("keyword", "value", "leave"),
    [("BurnedInAnnotation", "NO", "pixels"), ("PatientIdentityRemoved", "YES", "free_text")],
)
def test_a_claim_to_be_clean_is_a_finding_only_when_false(keyword, value, leave):
    for left in (leave, ""):
        case, dataset = clean_dataset(DEEP, left)
        setattr(dataset, keyword, value)
        assert ("false_clean_claim" in codes(judge_dataset(case, dataset))) == bool(left)


def test_an_exempt_kind_is_listed_and_does_not_leak():
    case, dataset = clean_dataset(DEEP, "uid")
    findings = judge_dataset(case, dataset, rules=OracleRules(exempt_kinds=("uid",))).findings
    assert {(finding.kind, finding.exempt, finding.leaks) for finding in findings} == {("uid", True, False)}


def assert_damage(assessment, code):
    assert code in codes(assessment)
    assert assessment.utility is False
    assert not any(finding.leaks for finding in assessment.findings)


@pytest.mark.parametrize("photometric", ["YBR_FULL", "BGR"])
def test_wrong_colours_after_ybr_are_damage(photometric):
    case, dataset = clean_dataset(YBR)
    if photometric == "BGR":
        set_frames(dataset, frames_of(dataset)[..., ::-1])
    else:
        dataset.PhotometricInterpretation = photometric
    assert_damage(judge_dataset(case, dataset), "keep_changed")


def test_palette_indexes_shown_as_grey_are_damage_and_its_colours_as_rgb_are_not():
    case, dataset = clean_dataset(PALETTE)
    colours = (pydicom.pixels.apply_color_lut(dataset.pixel_array, dataset) >> 8).astype(np.uint8)
    del dataset[0x00281101:0x00281204]
    dataset.PhotometricInterpretation = "MONOCHROME2"
    assert_damage(judge_dataset(case, dataset), "keep_changed")
    dataset.SamplesPerPixel = 3
    set_frames(dataset, colours)
    assert_clean(judge_dataset(case, dataset))


def test_raw_samples_leak_their_high_bits_and_are_still_the_frame():
    case, dataset = clean_dataset(DEEP, "high_bits")
    stream = io.BytesIO()
    np.save(stream, np.frombuffer(dataset.PixelData, "<u2").reshape(dataset.Rows, dataset.Columns))
    findings = judge(case, {"out.npy": stream.getvalue()}).findings
    assert [(finding.leaks, case.answers[0].identifiers[finding.identifier].place) for finding in findings] == [
        (True, "high_bits")
    ]


def test_monochrome1_relabelled_without_flipping_is_damage():
    case, dataset = clean_dataset(MONOCHROME1)
    dataset.PhotometricInterpretation = "MONOCHROME2"
    assert_damage(judge_dataset(case, dataset), "keep_changed")


@pytest.mark.parametrize("order", [(0, 2, 1, 3, 4, 5, 6), (0, 1, 2, 3, 4, 5), (0,), (0, 1, 1, 3, 4, 5, 6)])
def test_scrambled_or_lost_frames_are_damage(order):
    case, dataset = clean_dataset(RAW_CLIP)
    set_frames(dataset, frames_of(dataset)[list(order)])
    assert_damage(judge_dataset(case, dataset), "frames_changed")


@pytest.mark.parametrize(
    ("keyword", "value"), [("Modality", ""), ("Modality", "OT"), ("PixelSpacing", None), ("PixelSpacing", [1, 1])]
)
def test_a_lost_property_is_damage(keyword, value):
    case, dataset = clean_dataset(DEEP)
    setattr(dataset, keyword, value)
    assert_damage(judge_dataset(case, dataset), "property_lost")


def test_spacing_spelled_another_way_is_no_damage():
    case, dataset = clean_dataset(DEEP)
    dataset.PixelSpacing = [f"{float(value):.6e}" for value in dataset.PixelSpacing]
    assert_clean(judge_dataset(case, dataset))


@pytest.mark.parametrize(
    "syntax",
    [uid.RLELossless, uid.JPEGLSLossless, uid.JPEG2000Lossless, uid.DeflatedExplicitVRLittleEndian],
)
def test_another_lossless_syntax_is_clean(syntax):
    case, dataset = clean_dataset(DEEP)
    if syntax.is_encapsulated:
        dataset.compress(syntax)
    dataset.file_meta.TransferSyntaxUID = syntax
    assert_clean(judge_dataset(case, dataset))


@pytest.mark.parametrize("claimed", [uid.RLELossless, uid.ExplicitVRBigEndian])
def test_a_transfer_syntax_that_does_not_match_the_bytes_fails(claimed):
    case, dataset = clean_dataset(DEEP)
    payload = saved(dataset).replace(uid.ExplicitVRLittleEndian.encode() + b"\0", claimed.encode() + b"\0")
    assessment = judge(case, {"out.dcm": payload})
    assert any("transfer syntax" in (finding.detail or "") for finding in assessment.findings)
    assert "unreadable_export" in codes(assessment)


@pytest.mark.parametrize(("keyword", "value"), [("NumberOfFrames", limits.MAX_FRAMES + 1), ("Rows", 65535)])
def test_a_header_past_a_limit_is_refused(keyword, value):
    case, dataset = clean_dataset(DEEP)
    setattr(dataset, keyword, value)
    dataset.Columns = 4096
    assert "over_limit" in codes(judge_dataset(case, dataset))


def test_sequences_past_the_limit_are_refused():
    case, dataset = clean_dataset(DEEP)
    inner = dataset
    for _ in range(limits.MAX_STRUCTURE_DEPTH + 2):
        inner.ContentSequence = [pydicom.Dataset()]
        inner = inner.ContentSequence[0]
    assert "over_limit" in codes(judge_dataset(case, dataset))


def test_a_header_only_tool_leaves_what_is_in_the_pixels():
    case, dataset = clean_dataset(JPEG_CLIP)
    original = pydicom.dcmread(io.BytesIO(case.request.assets[0].payload))
    dataset["PixelData"], dataset.PhotometricInterpretation = original["PixelData"], "YBR_FULL_422"
    dataset.file_meta.TransferSyntaxUID = uid.JPEGBaseline8Bit
    leaks = [finding for finding in judge_dataset(case, dataset).findings if finding.leaks]
    assert {leak.channel for leak in leaks} == {"pixels", "jpeg_comment"}
