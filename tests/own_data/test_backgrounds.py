import io
import pickle

import numpy as np
import pydicom
import pytest
from PIL import Image, PngImagePlugin
from pydicom import uid
from support.container_exports import DICOM, IMAGE, SLIDE, assert_clean, codes, judge, mask, suite_case
from support.own_images import anatomy, dicom_bytes
from support.tiff_redactor import encoded

from phigate.corpus.backgrounds import Backgrounds
from phigate.corpus.backgrounds.dicom import DicomGround
from phigate.corpus.dicom_encodings import PixelEncoding
from phigate.corpus.generated import GeneratedCorpus
from phigate.formats.read import read_contents
from phigate.model.errors import VisionGateError
from phigate.model.geometry import grow, region

ENCODING = ("PhotometricInterpretation", "BitsAllocated", "BitsStored", "PixelRepresentation", "Rows", "Columns")
GREY = anatomy()[None]
COLOUR = np.stack([GREY, GREY[:, ::-1], GREY // 2], axis=3)
DEEP = GREY.astype(np.uint16) * 30
SOURCES = {
    "big endian": (DEEP, PixelEncoding(uid.ExplicitVRBigEndian, "MONOCHROME2"), 12),
    "signed JPEG-LS": (DEEP.astype(np.int16) - 2000, PixelEncoding(uid.JPEGLSLossless, "MONOCHROME2"), 16),
    "signed lossless JPEG": (DEEP.astype(np.int16) - 2000, PixelEncoding(uid.JPEGLosslessSV1, "MONOCHROME2"), 16),
    "12-bit JPEG": (DEEP, PixelEncoding(uid.JPEGExtended12Bit, "MONOCHROME1"), 12),
    "JPEG 4:2:2": (COLOUR, PixelEncoding(uid.JPEGBaseline8Bit, "YBR_FULL_422"), 8),
    "raw 4:2:2": (COLOUR, PixelEncoding(uid.ExplicitVRLittleEndian, "YBR_FULL_422"), 8),
    "colour JPEG-LS": (COLOUR, PixelEncoding(uid.JPEGLSLossless, "RGB"), 8),
    "colour lossless JPEG": (COLOUR, PixelEncoding(uid.JPEGLosslessSV1, "RGB"), 8),
    "lossy JPEG 2000": (COLOUR, PixelEncoding(uid.JPEG2000, "YBR_ICT"), 8),
    "RLE clip": (np.concatenate([COLOUR, COLOUR[:, ::-1]]), PixelEncoding(uid.RLELossless, "YBR_FULL"), 8),
}


def case_on(folder, track, suite="clinical", seed=0):
    backgrounds, skipped = Backgrounds.scan(folder)
    assert skipped == []
    return GeneratedCorpus(suite=suite, seed=seed, tracks=[track], backgrounds=backgrounds).case(0)


def main_pixels(payload):
    return [plane.pixels() for plane in read_contents(payload).planes if plane.place == "pixels"]


def assert_all_leak_when_copied(case):
    findings = judge(case, {asset.name: asset.payload for asset in case.request.assets}).findings
    planted = {(asset, index) for asset, key in enumerate(case.answers) for index in range(len(key.identifiers))}
    # A scanner's own BurnedInAnnotation NO is carried over, and a copy repeats that claim.
    leaks = [finding for finding in findings if finding.leaks and finding.code != "false_clean_claim"]
    assert {(finding.asset, finding.identifier) for finding in leaks} == planted


def assert_same_encoding(source, made):
    ours, theirs = (pydicom.dcmread(io.BytesIO(payload)) for payload in (made, source))
    assert ours.file_meta.TransferSyntaxUID == theirs.file_meta.TransferSyntaxUID
    assert [ours.get(keyword) for keyword in ENCODING] == [theirs.get(keyword) for keyword in ENCODING]


@pytest.mark.parametrize("name", SOURCES)
def test_a_dicom_keeps_its_encoding_and_the_key_holds_every_changed_pixel(name, tmp_path, monkeypatch):
    source = dicom_bytes(*SOURCES[name])
    (tmp_path / "scan.dcm").write_bytes(source)
    case = case_on(tmp_path, DICOM)
    assert_same_encoding(source, case.request.assets[0].payload)
    assert_all_leak_when_copied(case)

    planted = DicomGround.planted

    def only_captions(ground, layout, *rest):
        captions = [item for item in layout.placed if item.span.kind == "keep"]
        return planted(ground, layout._replace(placed=captions), *rest)

    monkeypatch.setattr(DicomGround, "planted", only_captions)
    without = main_pixels(case_on(tmp_path, DICOM).request.assets[0].payload)
    for frame, pixels in enumerate(main_pixels(case.request.assets[0].payload)):
        changed = pixels != without[frame]
        assert changed.any()
        assert not mask(changed, case.answers[0], "pixels", frame=frame).any()


@pytest.mark.parametrize("suite", ["clinical", "hard", "containers"])
@pytest.mark.parametrize("track", [DICOM, IMAGE])
def test_no_header_value_or_file_name_is_carried_over(suite, track, tmp_path):
    anywhere = ("InstitutionName", "Modality", "BodyPartExamined", "SoftwareVersions", "ReceiveCoilName", "ImageType")
    source = dicom_bytes(GREY, PatientName="Quillfeather^Ada", **dict.fromkeys(anywhere, "QUILLFEATHER"))
    (tmp_path / "quillfeather.dcm").write_bytes(source)
    case = case_on(tmp_path, track, suite)
    carried = b"".join(asset.payload + asset.name.encode() for asset in case.request.assets).lower()
    assert b"quillfeather" not in carried
    assert pydicom.dcmread(io.BytesIO(source)).StudyInstanceUID.encode() not in carried
    assert_all_leak_when_copied(case)


@pytest.mark.parametrize("file_format", ["PNG", "JPEG", "TIFF"])
def test_masking_the_boxes_passes_and_blacking_out_everything_does_not(file_format, tmp_path):
    (tmp_path / "scan").write_bytes(encoded(COLOUR[0], file_format))
    case = case_on(tmp_path, IMAGE)
    pixels = np.array(Image.open(io.BytesIO(case.request.assets[0].payload)))
    assert_clean(judge(case, {"out.png": encoded(mask(pixels, case.answers[0], "pixels"), "PNG")}))
    assert codes(judge(case, {"out.png": encoded(pixels * 0, "PNG")})) == {"keep_changed"}


def test_a_pngs_text_and_what_lies_under_its_transparency_stay_behind(tmp_path):
    text = PngImagePlugin.PngInfo()
    text.add_text("Author", "Quillfeather")
    pixels = np.dstack([COLOUR[0], np.full_like(GREY[0], 255)])
    pixels[100:140, 100:200, 3] = 0
    (tmp_path / "scan.png").write_bytes(encoded(pixels, "PNG", pnginfo=text))
    payload = case_on(tmp_path, IMAGE).request.assets[0].payload
    assert b"Quillfeather" not in payload
    assert not main_pixels(payload)[0][100:140, 100:200].any()


@pytest.mark.parametrize("suite", ["clinical", "containers"])
def test_a_slide_gives_only_its_tissue(suite, tmp_path):
    theirs = suite_case(SLIDE, 0)
    (tmp_path / "slide.svs").write_bytes(theirs.request.assets[0].payload)
    case = case_on(tmp_path, SLIDE, suite)
    assert_all_leak_when_copied(case)
    assert not any(
        finding.leaks for finding in judge(theirs, {a.name: a.payload for a in case.request.assets}).findings
    )


def test_unusable_files_are_listed_with_true_reasons_and_the_rest_go_on(tmp_path):
    good = encoded(GREY[0], "PNG")
    files = {
        "good.png": (good, None),
        ".DS_Store": (b"x", None),
        "cut.png": (good[:-300], "cannot be read"),
        "empty.dcm": (b"", "is not a DICOM image"),
        "notes.txt": (b"hello", "is not a DICOM image"),
        "small.png": (encoded(GREY[0, :64, :80], "PNG"), "is too small (text needs 128×96"),
        "stamped.dcm": (dicom_bytes(GREY, BurnedInAnnotation="YES"), "says that it has identifying text"),
    }
    for name, (payload, _) in files.items():
        (tmp_path / name).write_bytes(payload)
    backgrounds, skipped = Backgrounds.scan(tmp_path)
    assert backgrounds.tracks == (IMAGE,)
    assert GeneratedCorpus(tracks=[IMAGE], backgrounds=backgrounds).skipped_files == 5
    assert [path.name for path, _ in skipped] == [name for name, (_, reason) in files.items() if reason]
    assert all(reason.startswith(files[path.name][1]) for path, reason in skipped)


def test_the_corpus_follows_the_files_contents_and_not_their_names(tmp_path):
    path = tmp_path / "a.png"
    path.write_bytes(encoded(GREY[0], "PNG"))
    before = case_on(tmp_path, IMAGE).digest
    path = path.rename(tmp_path / "b.png")
    corpus = GeneratedCorpus(tracks=[IMAGE], backgrounds=Backgrounds.scan(tmp_path)[0])
    assert pickle.loads(pickle.dumps(corpus)).case(0).digest == before
    assert not corpus.synthetic
    path.write_bytes(encoded(COLOUR[0], "PNG"))
    assert Backgrounds.scan(tmp_path)[0].fingerprint != corpus.backgrounds.fingerprint
    with pytest.raises(VisionGateError, match="image-0001 changed while in use"):
        corpus.case(0)


@pytest.mark.parametrize(("folder", "track"), [("dicom", DICOM), ("slides", SLIDE)])
def test_every_sample_works_or_is_too_small(samples, folder, track):
    backgrounds, skipped = Backgrounds.scan(samples / folder)
    assert all(reason.startswith("is too small") for _, reason in skipped)
    assert len(backgrounds.files) + len(skipped) == len(list((samples / folder).iterdir()))
    for file in backgrounds.files:
        alone = Backgrounds((file,))
        # A small pyramid with no side picture is a plain TIFF.
        case = GeneratedCorpus(tracks=[track] if track in alone.tracks else alone.tracks, backgrounds=alone).case(0)
        assert_all_leak_when_copied(case)
        if track == DICOM:
            assert_same_encoding(file.path.read_bytes(), case.request.assets[0].payload)
            ours, theirs = pydicom.dcmread(io.BytesIO(case.request.assets[0].payload)), pydicom.dcmread(file.path)
            for keyword in ("SOPClassUID", "ManufacturerModelName", "PixelSpacing", "RescaleIntercept", "WindowCenter"):
                assert ours.get(keyword) == theirs.get(keyword)


def test_a_masked_label_and_overview_are_clean(tmp_path):
    (tmp_path / "slide.svs").write_bytes(suite_case(SLIDE, 0).request.assets[0].payload)
    case = case_on(tmp_path, SLIDE)
    files = {}
    for asset, key in zip(case.request.assets, case.answers, strict=True):
        pixels = main_pixels(asset.payload)[0].copy()
        for item in key.identifiers:
            pixels[region(grow(item.box, 6, pixels.shape[1::-1]))] = 0
        files[f"export-{len(files)}.png"] = encoded(pixels, "PNG")
    assert_clean(judge(case, files))
