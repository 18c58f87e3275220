"""The attributes of DICOM PS3.15's Table E.1-1 whose values point to a person, a place, a device or a day.

Descriptions, protocol names, times of day, age, sex and weight are in that table too, but their values are shared by
many patients and repeat in attributes that every tool keeps. A name inside a description is found as that name.
"""

import io
import re
from collections.abc import Iterator

import pydicom
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue

from phigate.corpus.labelled.other_headers import HeaderValue
from phigate.formats.quiet import quietly
from phigate.model.payloads import Payload

# Matched against the whole keyword, in this order, so that later editions' attributes are covered too.
_TEXT_KINDS = {
    "mrn": r"(Other)?PatientIDs?|MedicalRecordLocator|ClinicalTrialSubject(Reading)?ID|InsurancePlanIdentification",
    "accession": r".*AccessionNumber|.*OrderNumber.*|(Study|Admission|ServiceEpisode|Results|Interpretation)ID"
    r"|(Requested|Scheduled|Performed)Procedure(Step)?ID|(Container|Specimen|Slide)Identifier|BarcodeValue|LabelText",
    "phone": r".*(Telephone|Phone)Number.*|.*TelecomInformation",
    "address": r".*Address(Trial)?|RegionOfResidence|.*InstitutionResidence",
    "institution": r"InstitutionName|IssuerOf.*ID|.*IDIssuer|.*Organization|CurrentPatientLocation"
    r"|(ScheduledStudy|ScheduledProcedureStep|Performed|RequestedProcedure|OrderEnterer)Location"
    r"|ClinicalTrial(Site|Sponsor|CoordinatingCenter|ProtocolEthicsCommittee)(Name|ID|ApprovalNumber)",
    "device": r".*StationName|.*AETitle|.*SerialNumber|UniqueDeviceIdentifier|TreatmentMachineName"
    r"|(Plate|Generator|Cassette|Gantry|Detector|SecondaryCaptureDevice|XRaySource|XRayDetector|Network)ID",
    "name": r"CameraOwnerName|TopicAuthor",
    "free_text": r".*Comments|CommentsOn.*|AdditionalPatientHistory|InterpretationText|Impressions"
    r"|(Unformatted)?TextValue|TextString",
    "other": r"Occupation|MilitaryRank|BranchOfService|PatientReligiousPreference",
}
_TEXT_VRS = {"AE", "LO", "LT", "SH", "ST", "UC", "UT"}
# These name a standard, a code list or a piece of software, and are the same in everyone's files.
_NOT_AN_INSTANCE = re.compile(r"Class|Syntax|CodingScheme|Context|MappingResource|Creator|Template|Palette|Private")
_STANDARD_UID_ROOT = "1.2.840.10008."
_EQUIPMENT = ("Manufacturer", "ManufacturerModelName", "SoftwareVersions", "Modality", "BodyPartExamined")


def dicom_values(payload: Payload) -> Iterator[HeaderValue]:
    with quietly():
        stream = io.BytesIO(payload) if isinstance(payload, bytes) else payload.path
        dataset = pydicom.dcmread(stream, force=True, defer_size="1 MB")
        # Top-level values come first, so that a value found twice is keyed where users would look for it.
        values = sorted(_walk(dataset, nested=False), key=lambda value: value.place == "sequence")
        equipment = " ".join(str(dataset.get(keyword, "")) for keyword in _EQUIPMENT).casefold()
    # Unconfigured scanners give their make or model as the station or institution, and tools rightly keep those.
    return (item for item in values if item.kind in {"name", "mrn"} or item.text.casefold() not in equipment)


def _walk(dataset: Dataset, *, nested: bool) -> Iterator[HeaderValue]:
    for tag in dataset.keys():  # noqa: SIM118 (iterating the dataset itself would load the pixels)
        if tag.group >= 0x7FE0:
            continue
        element = dataset[tag]
        if element.VR == "SQ":
            for item in element.value:
                yield from _walk(item, nested=True)
        elif not element.is_empty and (kind := _kind(element)):
            place = "sequence" if nested else kind if kind in {"uid", "free_text"} else "metadata"
            yield from (HeaderValue(kind, text, place) for text in _texts(element))


def _kind(element: DataElement) -> str | None:
    keyword = element.keyword
    if element.VR == "PN":
        return "name" if "Patient" in keyword or keyword == "ResponsiblePerson" else "clinician"
    if not keyword:
        return None
    if element.VR in {"DA", "DT", "UI"}:
        return None if _NOT_AN_INSTANCE.search(keyword) else "uid" if element.VR == "UI" else "date"
    if element.VR in _TEXT_VRS:
        return next((kind for kind, pattern in _TEXT_KINDS.items() if re.fullmatch(pattern, keyword)), None)
    return None


def _texts(element: DataElement) -> Iterator[str]:
    for value in element.value if isinstance(element.value, MultiValue) else [element.value]:
        text = str(value).strip("\0 ")
        if element.VR == "PN":
            yield from (group.strip("^ ") for group in text.split("="))
        elif element.VR == "DT":
            yield text[:8]
        elif not text.startswith(_STANDARD_UID_ROOT):
            yield text
