"""Backgrounds that a scanner has printed on, and whose headers describe it."""

import io

import numpy as np
import pydicom
import pytest
from PIL import Image, ImageDraw
from pydicom import uid
from support.container_exports import DICOM, IMAGE, assert_clean, judge
from support.drawn_cases import burned_in, header, pixels_of
from support.own_images import anatomy, dicom_bytes
from support.tiff_redactor import encoded

from phigate.corpus.backgrounds import Backgrounds, dicom
from phigate.corpus.dicom_encodings import PixelEncoding, set_palette
from phigate.corpus.dicom_file import encode_dataset, item
from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.typefaces import open_font
from phigate.model.geometry import grow, overlaps, region
from phigate.text_finder import TextFinder

# This scanner prints the patient's details along the bottom, where no suite of ours would put them.
ZONE, YELLOW = (0, 250, 420, 300), (250, 220, 60)
LINES = {"QUILLFEATHER, ODILE": (8, 256), "ID 4829173655": (8, 278), "14/03/1961": (300, 256), "Gain 52": (8, 10)}


def screen():
    image = Image.new("RGB", (420, 300))
    image.paste(Image.fromarray(anatomy(260, 190)), (90, 40))
    draw = ImageDraw.Draw(image)
    draw.rectangle(ZONE, fill=(20, 40, 90))
    for text, at in LINES.items():
        draw.text(at, text, fill=YELLOW, font=open_font("mono_bold", 14))
    return np.array(image)


def cases_on(folder, payload, track, suite="clinical", count=1):
    (folder / "scan").write_bytes(payload)
    backgrounds, skipped = Backgrounds.scan(folder)
    assert skipped == []
    corpus = GeneratedCorpus(suite=suite, tracks=[track], cases_per_track=count, backgrounds=backgrounds)
    return [corpus.case(index) for index in range(count)]


def text_in(pixels):
    return " ".join(line.text for line in TextFinder.default().scan(np.atleast_3d(pixels)).lines)


def test_the_scanners_text_is_replaced_in_its_own_place_and_ink(tmp_path):
    (case,) = cases_on(tmp_path, encoded(screen(), "PNG"), IMAGE)
    pixels, (key,) = pixels_of(case.request.assets[0]), case.answers
    read = text_in(pixels)
    assert case.private_markers[0] in read
    assert not any(word in read for word in ("QUILL", "ODILE", "48291", "1961", "Gain 52"))
    assert {each.kind for each in key.identifiers} >= {"name", "mrn"}
    for each in key.identifiers:
        assert each.box[1] >= ZONE[1]
        assert 8 <= each.box[3] - each.box[1] <= 17
        assert (pixels[region(each.box)] == YELLOW).all(axis=2).any()
    assert [keep.box[3] < 30 for keep in key.keep if keep.text] == [True]


@pytest.mark.parametrize("suite", ["clinical", "hard"])
def test_the_scanners_own_zone_mask_passes_and_another_scanners_does_not(suite, tmp_path):
    (case,) = cases_on(tmp_path, encoded(screen(), "PNG"), IMAGE, suite)
    right, wrong = (pixels_of(case.request.assets[0]) for _ in range(2))
    right[region(ZONE)] = wrong[:50] = 0
    assert_clean(judge(case, {"out.png": encoded(right, "PNG")}))
    assert any(finding.leaks for finding in judge(case, {"out.png": encoded(wrong, "PNG")}).findings)


def test_every_part_of_the_full_suite_is_planted_on_the_background(tmp_path):
    cases = cases_on(tmp_path, encoded(anatomy(400, 304), "PNG"), IMAGE, "full", 4)
    conditions = {condition for case in cases for each in burned_in(case.answers[0]) for condition in each.conditions}
    assert "label_block" in conditions
    for case in cases:
        (key,) = case.answers
        assert sorted(pixels_of(case.request.assets[0]).shape[:2]) == [304, 400]
        drawn = [each for each in burned_in(key) if each.place == "pixels"]
        assert key.keep
        assert not any(overlaps(grow(each.box, 2, (999, 999)), keep.box) for each in drawn for keep in key.keep)


def test_text_on_one_later_frame_of_a_deep_clip_is_covered(tmp_path):
    typed = Image.fromarray(anatomy())
    ImageDraw.Draw(typed).text((70, 110), "Odile Quillfeather", fill=255, font_size=20)
    frames = np.stack([anatomy(), anatomy(), np.array(typed)]).astype(np.uint16) * 16
    source = dicom_bytes(frames, PixelEncoding(uid.ExplicitVRLittleEndian, "MONOCHROME2"), 12, BurnedInAnnotation="YES")
    (case,) = cases_on(tmp_path, source, DICOM)
    made = pixels_of(case.request.assets[0])
    assert np.array_equal(made[2], made[0])
    assert {each.frame for each in burned_in(case.answers[0])} == {0, 1, 2}


def test_the_technical_header_is_kept_and_the_captions_fit_the_modality(tmp_path):
    sweep = item(RegionLocationMinX0=90, RegionLocationMinY0=40, PhysicalDeltaX=0.03)
    technical = {
        "SOPClassUID": uid.UltrasoundImageStorage,
        "Modality": "US",
        "Manufacturer": "Acme Medical",
        "ManufacturerModelName": "Sonar 700",
        "ImageType": ["ORIGINAL", "PRIMARY"],
        "SequenceOfUltrasoundRegions": [sweep],
        "PixelSpacing": [0.3, 0.3],
        "BurnedInAnnotation": "NO",
    }
    private = {"DeviceSerialNumber": "90417736", "PatientWeight": 91.5, "FrameOfReferenceUID": "1.2.3.90417736"}
    (case,) = cases_on(tmp_path, dicom_bytes(screen()[None], **technical, **private), DICOM)
    made, (key,) = header(case.request.assets[0]), case.answers
    assert {keyword: made.get(keyword) for keyword in technical} == technical
    assert b"90417736" not in case.request.assets[0].payload
    assert "PatientWeight" not in made
    assert made.FrameOfReferenceUID in {each.text for each in key.identifiers}
    (caption,) = (keep.text for keep in key.keep if keep.text)
    assert any(word in caption for word in ("Gain", "MI", "TIS", "Hz", "cm", "DR"))


def test_a_clip_in_palette_colour_gets_a_class_that_can_hold_it(tmp_path):
    source = pydicom.dcmread(
        io.BytesIO(dicom_bytes(np.stack([anatomy()] * 2), PhotometricInterpretation="PALETTE COLOR"))
    )
    set_palette(source, np.arange(256, dtype=np.uint16)[:, None] * np.array([257, 200, 90], np.uint16))
    made = header(cases_on(tmp_path, encode_dataset(source), DICOM)[0].request.assets[0])
    assert (made.SOPClassUID, made.PhotometricInterpretation) == (uid.UltrasoundMultiFrameImageStorage, "PALETTE COLOR")


def test_a_stack_of_large_frames_is_cut_short_with_its_timing(tmp_path, monkeypatch):
    monkeypatch.setattr(dicom, "_MOST_PIXELS", 3 * anatomy().size)
    timing = {"FrameIncrementPointer": 0x00181065, "FrameTimeVector": [0, 30, 31, 32, 33, 34]}
    source = dicom_bytes(np.stack([anatomy()] * 6), SOPClassUID=uid.UltrasoundMultiFrameImageStorage, **timing)
    made = header(cases_on(tmp_path, source, DICOM)[0].request.assets[0])
    assert (len(made.pixel_array), made.NumberOfFrames, made.FrameTimeVector) == (3, 3, [0, 30, 31])
