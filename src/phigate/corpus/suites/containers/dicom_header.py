"""The hiding places of a DICOM file outside its main image. Each is filled as the standard allows."""

from pydicom.dataset import Dataset

from phigate.corpus.canvas import Canvas
from phigate.corpus.dicom_file import code, item, set_overlay
from phigate.corpus.suites.containers.pictures import one_bit, preview
from phigate.corpus.suites.containers.secrets import Secrets

_PREAMBLE_BYTES = 128
_OVERLAY_GROUP = 0x6000
_OVERLAY_SIZE = 256, 32
_PERSON = "{family}^{given}"


def hide_in_header(dataset: Dataset, secrets: Secrets) -> None:
    dataset.PatientName = secrets.hide("metadata", "name", secrets.name(_PERSON))
    dataset.PatientID = secrets.hide("metadata", "mrn", secrets.marker)
    dataset.PatientBirthDate = secrets.hide("metadata", "birth_date", secrets.day(1935, 2000))
    dataset.StudyDate = secrets.hide("metadata", "date", secrets.day(2012, 2025))
    dataset.StudyTime, dataset.StudyID = "0900", "1"
    dataset.ReferringPhysicianName = secrets.hide("metadata", "clinician", secrets.name(_PERSON))
    dataset.AccessionNumber = secrets.hide_number("metadata")
    dataset.ImageComments = f"Call {secrets.hide('free_text', 'phone', secrets.phone(), 'comment')}"
    dataset.SeriesDescription = f"For {secrets.hide_name('free_text', 'description')}"
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID"):
        secrets.hide("uid", "uid", dataset[keyword].value)
    _hide_in_private_block(dataset, secrets)
    _hide_in_sequences(dataset, secrets)
    dataset.file_meta.SourceApplicationEntityTitle = secrets.hide_number("file_meta")
    dataset.preamble = secrets.hide_name("preamble").encode().ljust(_PREAMBLE_BYTES, b"\0")
    # Bare bytes after the last attribute would make the file invalid; the padding attribute is their lawful form.
    dataset.DataSetTrailingPadding = secrets.hide_number("trailing_bytes").encode().ljust(32, b"\0")


def add_icon(dataset: Dataset, secrets: Secrets) -> Canvas:
    canvas = preview(secrets.rng, secrets.number_span(), "icon")
    icon = item(SamplesPerPixel=1, PhotometricInterpretation="MONOCHROME2", PixelRepresentation=0)
    icon.BitsAllocated, icon.BitsStored, icon.HighBit = 8, 8, 7
    icon.Columns, icon.Rows = canvas.size
    icon.add_new("PixelData", "OB", canvas.pixels.tobytes())
    dataset.IconImageSequence = [icon]
    return canvas


def add_overlay(dataset: Dataset, secrets: Secrets) -> Canvas:
    canvas = one_bit(_OVERLAY_SIZE, secrets.name_span(), "overlay", (8, 8))
    set_overlay(dataset, _OVERLAY_GROUP, canvas.pixels[None], (73, 1))
    return canvas


def _hide_in_private_block(dataset: Dataset, secrets: Secrets) -> None:
    block = dataset.private_block(0x0029, "PHIGATE", create=True)
    block.add_new(0x01, "LO", secrets.hide_name("private_attribute"))
    # Vendors keep whole records of their own here, often with Windows strings.
    record = bytes(range(1, 9)) + secrets.hide_number("private_attribute", "utf16").encode("utf-16-le") + bytes(6)
    block.add_new(0x02, "OB", record)


def _hide_in_sequences(dataset: Dataset, secrets: Secrets) -> None:
    """PS3.15 removes the outer sequence of the first, and keeps every sequence of the second."""
    scheduled = _protocol(secrets.hide("sequence", "clinician", secrets.name(_PERSON), "four_deep"))
    dataset.RequestAttributesSequence = [item(ScheduledProtocolCodeSequence=[scheduled])]
    performed = _protocol(secrets.hide("sequence", "clinician", secrets.name(_PERSON), "three_deep"))
    dataset.PerformedProtocolCodeSequence = [performed]


def _protocol(observer: str) -> Dataset:
    modifier = item(ValueType="PNAME", ConceptNameCodeSequence=[code("121008", "Person Observer Name")])
    modifier.PersonName = observer
    context = item(ValueType="CODE", ConceptNameCodeSequence=[code("121005", "Observer Type")])
    context.ConceptCodeSequence = [code("121006", "Person")]
    context.ContentItemModifierSequence = [modifier]
    protocol = code("110001", "Image Processing")
    protocol.ProtocolContextSequence = [context]
    return protocol
