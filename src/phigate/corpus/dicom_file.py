"""Valid DICOM files from pixels and a synthetic patient."""

import io
import uuid
from collections.abc import Iterator
from random import Random
from typing import Any

import numpy as np
from numpy.typing import NDArray
from pydicom import uid
from pydicom.dataset import Dataset, FileMetaDataset

from phigate.corpus.canvas import Canvas
from phigate.corpus.people import Patient
from phigate.model.answers import AssetKey, Identifier
from phigate.model.exchange import VisionAsset
from phigate.model.tags import tag_path

# The attributes that identify, with each one's kind. Everything else that we write is the same for any patient.
IDENTIFYING = {
    "PatientName": "name",
    "PatientID": "mrn",
    "PatientBirthDate": "birth_date",
    "StudyDate": "date",
    "AccessionNumber": "accession",
    "InstitutionName": "institution",
    "ReferringPhysicianName": "clinician",
    "PerformingPhysicianName": "clinician",
    "PatientAddress": "address",
    "PatientTelephoneNumbers": "phone",
    "StudyInstanceUID": "uid",
    "SeriesInstanceUID": "uid",
    "SOPInstanceUID": "uid",
}
_EMPTY_UNLESS_KNOWN = (
    *("PatientName", "PatientID", "PatientBirthDate", "PatientSex", "StudyDate", "StudyTime", "StudyID"),
    *("AccessionNumber", "ReferringPhysicianName", "Manufacturer", "PatientOrientation", "Laterality"),
)


def make_dataset(
    pixels: NDArray[Any],
    patient: Patient | None,
    rng: Random,
    *,
    modality: str = "OT",
    bits_stored: int | None = None,
    frames: bool = False,
) -> Dataset:
    """An uncompressed Secondary Capture image. With `frames`, the first axis of `pixels` counts a clip's frames.

    Without a patient, the identifying attributes are empty. Change the dataset as needed before `encode_dataset`.
    """
    dataset = Dataset()
    dataset.file_meta = FileMetaDataset()
    dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
    dataset.SpecificCharacterSet = "ISO_IR 192"
    for keyword in _EMPTY_UNLESS_KNOWN:
        setattr(dataset, keyword, "")
    dataset.SOPClassUID = uid.SecondaryCaptureImageStorage
    dataset.StudyInstanceUID, dataset.SeriesInstanceUID, dataset.SOPInstanceUID = (make_uid(rng) for _ in range(3))
    dataset.Modality = modality
    dataset.ConversionType = "WSD"
    dataset.SeriesNumber = dataset.InstanceNumber = 1
    dataset.BurnedInAnnotation = "YES"
    set_pixels(dataset, pixels, bits_stored, frames=frames)
    if frames:
        _describe_clip(dataset)
    if patient:
        _set_patient(dataset, patient, rng)
    return dataset


def header_identifiers(dataset: Dataset) -> tuple[Identifier, ...]:
    """The key's entries for the identifying attributes that a dataset of ours has."""
    filled = [(dataset[keyword], kind) for keyword, kind in IDENTIFYING.items() if dataset.get(keyword)]
    return tuple(
        Identifier(
            kind=kind, text=str(each.value), place="uid" if kind == "uid" else "metadata", tag=tag_path([each.tag])
        )
        for each, kind in filled
    )


def attribute_texts(dataset: Dataset, above: tuple[int, ...] = ()) -> Iterator[tuple[tuple[int, ...], str, str]]:
    """The tags that lead to each attribute of a dataset of ours, with its VR and its value as text."""
    for element in (*dataset, *getattr(dataset, "file_meta", ())):
        tags, value = (*above, int(element.tag)), element.value
        if element.VR == "SQ":
            for each in value:
                yield from attribute_texts(each, tags)
        elif isinstance(value, bytes):
            if element.keyword != "PixelData":
                yield tags, element.VR, value.replace(b"\0", b"").decode(errors="replace")  # so UTF-16 reads too
        elif not element.is_empty:
            yield tags, element.VR, "\\".join(map(str, value)) if element.VM > 1 else str(value)


def item(**attributes: Any) -> Dataset:
    dataset = Dataset()
    for keyword, value in attributes.items():
        setattr(dataset, keyword, value)
    return dataset


def code(value: str, meaning: str, scheme: str = "DCM") -> Dataset:
    return item(CodeValue=value, CodingSchemeDesignator=scheme, CodeMeaning=meaning)


def set_overlay(dataset: Dataset, group: int, frames: NDArray[Any], origin: tuple[int, int] = (1, 1)) -> None:
    """Add an overlay from frames of ones and zeros. `origin` is the row and column of its corner, from 1."""
    bits = np.packbits(frames, bitorder="little").tobytes()
    for element, vr, value in (
        (0x0010, "US", frames.shape[1]),
        (0x0011, "US", frames.shape[2]),
        *([(0x0015, "IS", len(frames)), (0x0051, "US", 1)] if len(frames) > 1 else []),
        (0x0040, "CS", "G"),
        (0x0050, "SS", list(origin)),
        (0x0100, "US", 1),
        (0x0102, "US", 0),
        (0x3000, "OW", bits + bytes(len(bits) % 2)),
    ):
        dataset.add_new((group, element), vr, value)


def encode_dataset(dataset: Dataset) -> bytes:
    stream = io.BytesIO()
    dataset.save_as(stream, enforce_file_format=True)
    return stream.getvalue()


def dicom_input(dataset: Dataset, canvas: Canvas, name: str) -> tuple[VisionAsset, AssetKey]:
    """A dataset as an input file, with the key for its header and for the canvas that its pixels came from."""
    key = AssetKey(file=name, identifiers=canvas.identifiers + header_identifiers(dataset), keep=canvas.keeps)
    return VisionAsset(payload=encode_dataset(dataset), kind="dicom", name=name), key


def make_uid(rng: Random) -> uid.UID:
    return uid.UID(f"2.25.{uuid.UUID(int=rng.getrandbits(128), version=4).int}")


def set_pixels(dataset: Dataset, pixels: NDArray[Any], bits_stored: int | None = None, *, frames: bool = False) -> None:
    """Store pixels uncompressed, with the attributes that describe them."""
    dataset.Rows, dataset.Columns, *channels = pixels.shape[frames:]
    colour = channels == [3]
    dataset.SamplesPerPixel = 3 if colour else 1
    dataset.PhotometricInterpretation = "RGB" if colour else "MONOCHROME2"
    if colour:
        dataset.PlanarConfiguration = 0
    if frames:
        dataset.NumberOfFrames = len(pixels)
    dataset.BitsAllocated = 8 * pixels.itemsize
    dataset.BitsStored = bits_stored or dataset.BitsAllocated
    dataset.HighBit = dataset.BitsStored - 1
    dataset.PixelRepresentation = int(np.issubdtype(pixels.dtype, np.signedinteger))
    stored = pixels.astype(pixels.dtype.newbyteorder("<"), copy=False).tobytes()
    dataset.add_new("PixelData", "OB" if pixels.itemsize == 1 else "OW", stored + bytes(len(stored) % 2))


def _describe_clip(dataset: Dataset) -> None:
    dataset.FrameTime = "40"
    dataset.FrameIncrementPointer = dataset["FrameTime"].tag
    if dataset.SamplesPerPixel == 3:
        dataset.SOPClassUID = uid.MultiFrameTrueColorSecondaryCaptureImageStorage
        return
    dataset.SOPClassUID = (
        uid.MultiFrameGrayscaleByteSecondaryCaptureImageStorage
        if dataset.BitsAllocated == 8
        else uid.MultiFrameGrayscaleWordSecondaryCaptureImageStorage
    )
    dataset.PresentationLUTShape = "IDENTITY"
    dataset.RescaleIntercept, dataset.RescaleSlope, dataset.RescaleType = "0", "1", "US"


def _set_patient(dataset: Dataset, patient: Patient, rng: Random) -> None:
    dataset.SpecificCharacterSet = rng.choice(("ISO_IR 100", "ISO_IR 192"))
    dataset.PatientName = patient.name.dicom
    dataset.PatientID = patient.mrn
    dataset.PatientSex = patient.sex
    dataset.PatientBirthDate = f"{patient.born:%Y%m%d}"
    dataset.StudyDate = f"{patient.seen:%Y%m%d}"
    dataset.AccessionNumber = patient.accession
    dataset.InstitutionName = patient.institution
    dataset.ReferringPhysicianName = patient.referrer.dicom
    if rng.random() < 0.5:
        dataset.PerformingPhysicianName = patient.clinician.dicom
    if rng.random() < 0.3:
        dataset.PatientAddress = f"{patient.street}, {patient.town}"
        dataset.PatientTelephoneNumbers = patient.phone.replace(" ", "")  # the attribute holds 16 characters
