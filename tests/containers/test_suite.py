"""The containers suite's files are what its key says, by readers that are not ours."""

import io
import re
import shutil
import subprocess
from itertools import permutations

import numpy as np
import pikepdf
import pydicom
import pytest
from PIL import Image
from pydicom import uid
from pydicom.fileset import FileSet
from support.container_exports import DICOM, DOCUMENT, IMAGE, SLIDE, suite_case

from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.people import plain_letters
from phigate.model.geometry import region
from phigate.model.payloads import write_payload
from phigate.model.places import PLACES

EXPECTED_PLACES = {
    DICOM: "pixels metadata private_attribute free_text sequence file_meta preamble uid overlay high_bits icon "
    "jpeg_comment trailing_bytes dicomdir file_name text_file",
    DOCUMENT: "pixels page_text embedded_image hidden_text document_info xmp outline annotation form_field attachment "
    "earlier_revision file_name text_file",
    IMAGE: "pixels exif xmp thumbnail jpeg_comment trailing_bytes description metadata file_name text_file",
    SLIDE: "label macro thumbnail description unlinked_bytes file_name",
}
TRACKS = pytest.mark.parametrize("track", EXPECTED_PLACES)


def identifiers(case):
    return [item for key in case.answers for item in key.identifiers]


def written(case, folder):
    for asset in case.request.assets:
        write_payload(folder / asset.name, asset.payload)
    return [folder / asset.name for asset in case.request.assets]


def tool_output(*command):
    if not shutil.which(command[0]):
        pytest.skip(f"{command[0]} is not installed")
    done = subprocess.run(command, capture_output=True, check=False)
    return (done.stdout + done.stderr).decode(errors="replace")


@TRACKS
def test_the_default_three_cases_cover_every_place(track):
    places = {item.place for index in range(3) for item in identifiers(suite_case(track, index))}
    assert places == set(EXPECTED_PLACES[track].split())
    assert places <= set(PLACES)


@TRACKS
def test_no_value_or_name_is_in_two_places(track):
    for index in range(6):
        case = suite_case(track, index)
        # A DICOMDIR has to repeat its image's UIDs.
        texts = [
            plain_letters(item.text) for item in identifiers(case) if (item.place, item.kind) != ("dicomdir", "uid")
        ]
        assert not any(one in other for one, other in permutations(texts, 2))
        names = [word for text in texts for word in re.findall("[a-z]{5,}", text)]
        assert len(names) == len(set(names))
        assert case.private_markers[0].lower() in texts


@TRACKS
def test_a_case_depends_only_on_its_seed(track):
    def digest(seed):
        return GeneratedCorpus(suite="containers", seed=seed, tracks=[track]).case(2).digest

    assert digest(1) == digest(1) != digest(2)


def test_dicom_inputs_cover_the_encodings():
    datasets = [pydicom.dcmread(io.BytesIO(suite_case(DICOM, n).request.assets[0].payload)) for n in range(7)]
    assert {dataset.file_meta.TransferSyntaxUID for dataset in datasets} == {
        *(uid.ExplicitVRLittleEndian, uid.RLELossless, uid.JPEGBaseline8Bit, uid.JPEGLSLossless, uid.JPEG2000Lossless)
    }
    assert {dataset.PhotometricInterpretation for dataset in datasets} == {
        *("MONOCHROME1", "MONOCHROME2", "RGB", "YBR_FULL", "YBR_FULL_422", "YBR_RCT", "PALETTE COLOR")
    }


@pytest.mark.parametrize("index", range(13))
def test_dicom_inputs_are_valid(index, tmp_path):
    for path in written(suite_case(DICOM, index), tmp_path):
        if path.suffix != ".txt":
            assert not re.findall("^(?:Error|Abort).*", tool_output("dciodvfy", path), re.MULTILINE)


def test_the_dicomdir_leads_to_its_image(tmp_path):
    image, directory, _ = written(suite_case(DICOM, 2), tmp_path)
    (instance,) = FileSet(pydicom.dcmread(directory))
    assert instance.load().SOPInstanceUID == pydicom.dcmread(image).SOPInstanceUID


def test_a_lossy_frames_boxes_hold_every_pixel_that_the_identifiers_changed():
    case = suite_case(DICOM, 1)
    banners = pydicom.dcmread(io.BytesIO(case.request.assets[0].payload)).pixel_array[:, :96].copy()
    assert banners.any()
    for item in identifiers(case):
        if item.place == "pixels":
            banners[item.frame][region(item.box)] = 0
    assert not banners.any()


def test_jpegs_cover_all_eight_orientations():
    images = [Image.open(io.BytesIO(suite_case(IMAGE, index).request.assets[0].payload)) for index in range(8)]
    assert sorted(image.getexif()[274] for image in images) == list(range(1, 9))


def test_exiftool_finds_a_jpegs_texts(tmp_path):
    case = suite_case(IMAGE, 0)
    shown = tool_output("exiftool", *written(case, tmp_path))
    assert "Thumbnail Image" in shown
    assert all(item.text in shown for item in identifiers(case) if item.place in {"exif", "xmp", "jpeg_comment"})


def test_a_pdf_is_sound_and_its_first_revision_has_one_more_name(tmp_path):
    case = suite_case(DOCUMENT, 0)
    payload = case.request.assets[0].payload
    assert pikepdf.open(io.BytesIO(payload)).check_pdf_syntax() == []
    (tmp_path / "now.pdf").write_bytes(payload)
    (tmp_path / "before.pdf").write_bytes(payload[: payload.index(b"%%EOF") + 6])
    now, before = (tool_output("pdftotext", tmp_path / name, "-") for name in ("now.pdf", "before.pdf"))
    assert {item.place for item in identifiers(case) if item.text in now} == {"pixels", "page_text", "hidden_text"}
    assert {item.place for item in identifiers(case) if item.text in before and item.text not in now} == {
        "earlier_revision"
    }


@pytest.mark.parametrize(("index", "vendor"), list(enumerate(["aperio", "generic-tiff", "aperio"])))
def test_slides_open_in_openslide(index, vendor, tmp_path):
    openslide = pytest.importorskip("openslide")
    slide = openslide.OpenSlide(*written(suite_case(SLIDE, index), tmp_path))
    assert (slide.properties["openslide.vendor"], slide.level_count) == (vendor, 2)
    assert 0.2 < float(slide.properties["openslide.mpp-x"]) < 0.6
    red, green, _, _ = np.mean(slide.read_region((0, 0), 1, slide.level_dimensions[1]), axis=(0, 1))
    assert red > green + 10
    assert set(slide.associated_images) == ({"label", "macro", "thumbnail"} if vendor == "aperio" else set())
