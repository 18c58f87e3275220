"""The attributes of DICOM PS3.15's Table E.1-1 whose values point to a person, a place, a device or a day.

Descriptions, protocol names, times of day, age, sex and weight are in that table too, but their values are shared by
many patients and repeat in attributes that every tool keeps. A name inside a description is found as that name.
"""

import re
from collections.abc import Iterator

import pydicom
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue

from phigate.corpus.labelled.other_headers import HeaderValue
from phigate.corpus.user_images import as_file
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
_EQUIPMENT = re.compile("Manufacturer(ModelName)?|SoftwareVersions|TransducerData|ProcessingFunction")
_WORD = re.compile(r"[^\W_]+")
_PIXEL_GROUP = 0x7FE0


def dicom_values(payload: Payload) -> Iterator[HeaderValue]:
    values, technical = [], set()
    with quietly():
        dataset = pydicom.dcmread(as_file(payload), force=True, defer_size="1 MB")
        # Top-level values come first, so that a value found twice is keyed where users would look for it.
        for element, nested in sorted(_walk(dataset, nested=False), key=lambda found: found[1]):
            if kind := _kind(element):
                place = "sequence" if nested else kind if kind in {"uid", "free_text"} else "metadata"
                values += [HeaderValue(kind, text, place) for text in _texts(element)]
            elif element.keyword and (element.VR == "CS" or _EQUIPMENT.fullmatch(element.keyword)):
                technical |= {text.casefold() for text in _texts(element)}
    return _apart_from(technical, values)


def _apart_from(technical: set[str], values: list[HeaderValue]) -> Iterator[HeaderValue]:
    """Leave out what every tool rightly keeps elsewhere: the "CT" of a phantom's name, a maker given as the site."""
    words = {word for text in technical for word in _WORD.findall(text)}
    squeezed = ["".join(_WORD.findall(text)) for text in technical]
    for value in values:
        if value.kind in {"name", "clinician"}:
            text = _WORD.sub(lambda word: "" if word[0].casefold() in words else word[0], value.text)
            yield value._replace(text=text.strip("^ "))
        elif value.kind == "mrn" or not any("".join(_WORD.findall(value.text.casefold())) in kept for kept in squeezed):
            yield value


def _walk(dataset: Dataset, *, nested: bool) -> Iterator[tuple[DataElement, bool]]:
    # By tag, since iterating the dataset itself would load the pixels.
    for element in (dataset[tag] for tag in list(dataset.keys()) if tag.group < _PIXEL_GROUP):
        if element.VR == "SQ":
            for item in element.value:
                yield from _walk(item, nested=True)
        elif not element.is_empty:
            yield element, nested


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
