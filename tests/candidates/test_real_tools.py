"""The adapters and recipes against the real tools. Each test skips unless its tool is here or on PATH."""

import io

import numpy as np
import pydicom
import pytest
from PIL import Image, ImageDraw, ImageFont
from support.tools import request_of

from benchmarks.field_tools import TOOLS
from phigate.candidates.registry import list_candidates
from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker

NAME_ROWS = slice(20, 60)
# These need environments of their own.
APART = [pytest.param(name, marks=pytest.mark.field) for name in ("isocenter", "dentdeid")]


def frame():
    image = Image.new("L", (640, 480))
    ImageDraw.Draw(image).text((20, 20), "Patient John Smith", fill=255, font=ImageFont.load_default(28))
    ImageDraw.Draw(image).ellipse((200, 200, 440, 400), fill=90)
    return image


def png():
    frame().save(stream := io.BytesIO(), "PNG")
    return request_of({"frame.png": stream.getvalue()})


def dicom(frames=1):
    dataset = pydicom.Dataset()
    dataset.file_meta = pydicom.FileMetaDataset()
    dataset.SOPClassUID = pydicom.uid.SecondaryCaptureImageStorage
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID = "1.2.3.1", "1.2.3.2"
    dataset.PatientName, dataset.PatientID = "Smith^John", "ZX81427705"
    dataset.StudyDate, dataset.Modality, dataset.SeriesNumber = "20200102", "OT", 1
    pixels = np.asarray(frame())
    dataset.set_pixel_data(np.stack([pixels] * frames) if frames > 1 else pixels, "MONOCHROME2", 8)
    dataset.save_as(stream := io.BytesIO(), enforce_file_format=True)
    return request_of({"frame.dcm": stream.getvalue()}, kind="dicom")


def worker_for(name):
    [tool] = [tool for tool in TOOLS if tool.name.lower() == name]
    if tool.arguments.startswith("--command") and (found := tool.find()):
        return Worker(CandidateSpec(command=tool.command(found)[-1]))
    if any(status.name == name and status.available for status in list_candidates()):
        return Worker(CandidateSpec(name=name))
    pytest.skip(f"{name} is not installed")


def name_ink(pixels):
    """How many of the name's pixels are as they were, and stand out from their surroundings."""
    ink = np.asarray(frame())[NAME_ROWS] == 255
    return int((ink & (pixels[NAME_ROWS] != np.roll(pixels[NAME_ROWS], 2, axis=1))).sum())


@pytest.mark.parametrize("name", ["deid", "dicom-anonymizer", "gdcmanon", *APART])
def test_it_exports_one_dicom_with_another_header(name):
    with worker_for(name) as worker:
        output = worker.process(dicom())
    assert output.failure is None
    [export] = (pydicom.dcmread(io.BytesIO(page)) for page in output.pages)
    assert export.get("PatientID") != "ZX81427705"
    assert export.pixel_array[300, 320] == 90


@pytest.mark.parametrize("name", ["deid", "dicom-anonymizer"])
def test_a_dicom_adapter_abstains_on_an_image(name):
    with worker_for(name) as worker:
        assert worker.process(png()).abstained


def test_deid_masks_where_its_recipe_has_a_box():
    dataset = pydicom.dcmread(io.BytesIO(dicom().assets[0].payload))
    dataset.Modality, dataset.ManufacturerModelName, dataset.SeriesDescription = "CT", "LightSpeed VCT", "Dose"
    dataset.save_as(stream := io.BytesIO())
    with worker_for("deid") as worker:
        [page] = worker.process(request_of({"a.dcm": stream.getvalue()}, kind="dicom")).pages
    pixels = pydicom.dcmread(io.BytesIO(page)).pixel_array
    assert (name_ink(pixels), pixels[300, 320]) == (0, 90)


@pytest.mark.field
def test_dentdeid_exports_only_its_clean_image():
    with worker_for("dentdeid") as worker:
        [page] = worker.process(png()).pages
    assert name_ink(np.asarray(Image.open(io.BytesIO(page)).convert("L"))) < name_ink(np.asarray(frame())) / 10


@pytest.mark.field
def test_presidio_masks_images_and_dicom_and_abstains_on_the_rest():
    with worker_for("presidio") as worker:
        [image], [dataset] = worker.process(png()).pages, worker.process(dicom()).pages
        assert worker.process(dicom(frames=2)).abstained
        assert worker.process(request_of({"a.pdf": b"%PDF-1.7"}, kind="pdf")).abstained
    for pixels in (np.asarray(Image.open(io.BytesIO(image))), pydicom.dcmread(io.BytesIO(dataset)).pixel_array):
        assert name_ink(pixels) < name_ink(np.asarray(frame())) / 2
        assert pixels[300, 320] == 90
