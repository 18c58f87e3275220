"""A value for any row of Table E.1-1, chosen by the attribute's VR and name."""

import re
from collections.abc import Callable
from typing import Any

from pydicom import uid
from pydicom.datadict import dictionary_has_tag, dictionary_VR
from pydicom.dataset import Dataset

from phigate.corpus.dicom_file import code, item
from phigate.corpus.studies.values import Values
from phigate.model.ps3_15 import Rule

# Rows that identify nobody, or have no room for a value that could be told from any other. They are not in the key.
_PLAIN: dict[str, Any] = {
    "Ethnic Group": "Not stated",
    "Ethnic Groups": "Not stated",
    "Ethnic Group Code Sequence": "Not stated",
    "Sex Parameters for Clinical Use Category Code Sequence": "Not stated",
    "Sex Parameters for Clinical Use Category Sequence": "Not stated",
    "Sex Parameters for Clinical Use Category Reference": "https://example.org/sex-parameters",
    "Patient's Sex Neutered": "UNALTERED",
    "Pregnancy Status": 4,
    "Smoking Status": "YES",
    "Selector AS Value": "047Y",
    "Instance Origin Status": "IMPORTED",
    "Reason for the Attribute Modification": "CORRECT",
    "Timezone Offset From UTC": "+0530",
    "Lens Specification": [24, 70, 2.8, 4],
    "GPS Version ID": b"\2\3\0\0",
    "GPS Altitude Ref": 1,
    "GPS Differential": 1,
    "GPS Status": "A",
    "GPS Measure Mode": "3",
    **dict.fromkeys(("GPS Latitude Ref", "GPS Dest Latitude Ref", "GPS Speed Ref", "GPS Dest Distance Ref"), "N"),
    **dict.fromkeys(("GPS Longitude Ref", "GPS Dest Longitude Ref"), "W"),
    **dict.fromkeys(("GPS Track Ref", "GPS Img Direction Ref", "GPS Dest Bearing Ref"), "T"),
}
# A tool may treat only an attribute's first value.
_WITH_TWO_VALUES = {
    *("Date of Last Calibration", "Time of Last Calibration", "Referenced DateTime"),
    *("Other Patient Names", "Other Patient IDs", "Failed SOP Instance UID List"),
}
# For the rows that are newer than pydicom's dictionary, by the name's last word.
_NEWER_VRS = {"Sequence": "SQ", "DateTime": "DT", "URI": "UR", "Reference": "UR", "Comment": "UT", "Groups": "UC"}
_NEWER_LONG_TEXT = ("Name to Use", "Montage Name")
# The kind of a row's value, by the first pattern that its name has.
_KINDS = {
    "Phone|Telephone": "phone",
    "Contribution Description|Distribution Address": "ip_address",
    "Order Callback Telecom": "fax",
    "Telecom": "email",
    "Address|Region of Residence|Country of Residence": "address",
    "Insurance": "plan_number",
    "Admission ID|Service Episode ID": "account_number",
    "Other Patient IDs|Medical Record Locator": "mrn",
    "Approval Number|Certificate": "licence_number",
    "Transport": "vehicle_id",
    "Institution|Site Name|Center Name|Committee Name|Organization": "institution",
    "Accession|Order Number|Specimen Identifier|Container Identifier|Slide Identifier": "accession",
    "Name to Use$": "name",
}
_PROSE = "Description|Comment|Notes|Narrative|History|Reason|Text|Impressions|Allergies|Alerts|Needs|State|Medication"
_CLINICAL_PHRASES = ("Contrast given", "No known allergy", "Portal venous phase", "Follow-up of nodule", "Supine")
_IN_PROSE = ("name", "clinician", "phone", "date", "account_number", "url", "email", "national_id")
_SHORT_KINDS = ("phone", "accession", "device_id")
_OF_THE_PATIENT = "Patient|Responsible|Selector"


def add_row(dataset: Dataset, row: Rule, values: Values) -> None:
    tag = int(row.key, 16)
    vr = dictionary_VR(tag) if dictionary_has_tag(tag) else _newer_vr(row.name)
    if row.name in _WITH_TWO_VALUES:
        value = [_value(row.name, vr, _kind(row), values) for _ in range(2)]
    elif row.name not in _PLAIN:
        value = _value(row.name, vr, _kind(row), values)
    else:
        value = [code("UNK", _PLAIN[row.name], "99PHIGATE")] if vr == "SQ" else _PLAIN[row.name]
    dataset.add_new(tag, vr, value)


def _newer_vr(name: str) -> str:
    return "LT" if name in _NEWER_LONG_TEXT else _NEWER_VRS.get(name.split()[-1], "LO")


def _kind(row: Rule) -> str:
    """A row that an option keeps holds only what that option is for."""
    if row.options.get("retain_device_identity") == "K":
        return "device_id"
    usual = "institution" if "retain_institution_identity" in row.options else "other"
    return next((kind for pattern, kind in _KINDS.items() if re.search(pattern, row.name)), usual)


def _value(name: str, vr: str, kind: str, values: Values) -> Any:
    match vr:
        case "DA" | "DT":
            return f"{values.day():%Y%m%d}" + (values.time() if vr == "DT" else "")
        case "TM":
            return values.time()
        case "UI":
            return values.uid()
        case "PN":
            return values.person("name" if re.search(_OF_THE_PATIENT, name) else "clinician").dicom
        case "UR":
            return values.fresh("url")
        case "AE" | "CS":
            return values.fresh("device_id")
        case "OB" | "UN":
            return b"\1\2\3" + values.fresh(kind).encode().ljust(17, b"\0")
        case "DS":
            return _position(name, values)
        case "SQ":
            return [_entry(name, kind, values)]
    return _text(name, vr, kind, values)


def _text(name: str, vr: str, kind: str, values: Values) -> str:
    """Descriptions and labels have clinical words beside what identifies."""
    if vr == "SH":  # 16 characters
        return values.fresh(kind if kind in _SHORT_KINDS else "other")
    if re.search(_PROSE, name):
        mentioned = values.rng.choice(_IN_PROSE) if kind == "other" else kind
        return f"{values.rng.choice(_CLINICAL_PHRASES)}, {_mention(mentioned, values)}"
    if kind == "other" and re.search("Label|Name", name):
        return f"Phase 2 {values.fresh(kind)}"
    return _mention(kind, values)


def _mention(kind: str, values: Values) -> str:
    if kind in ("name", "clinician"):
        return values.person(kind).full
    if kind == "date":
        return values.plant(kind, values.day().isoformat())
    return values.fresh(kind)


def _position(name: str, values: Values) -> Any:
    """Degrees, minutes and seconds, of which the seconds tell the place; or a measure that tells none."""
    rng = values.rng
    if not name.endswith(("Latitude", "Longitude")):
        return f"{rng.uniform(1, 350):.1f}"
    return [rng.randrange(20, 60), rng.randrange(60), values.plant("address", f"{rng.uniform(10, 59):.9f}")]


def _entry(name: str, kind: str, values: Values) -> Dataset:
    """An item of a sequence. What identifies in it is in no row of its own, unless the standard's items are so."""
    if name in _ITEMS:
        return _ITEMS[name](values)
    if re.search("^Referenced|^Source Image", name):
        return _reference(values)
    if name.startswith("Issuer of"):
        return item(LocalNamespaceEntityID=values.fresh(kind))
    coded = code("LOCAL", values.fresh(kind), "99PHIGATE")
    if re.search("(Physician|Operator|Study|Record|Results).* Identification Sequence", name):
        return item(PersonIdentificationCodeSequence=[coded], InstitutionName=values.fresh("other"))
    return coded


def _reference(values: Values) -> Dataset:
    return item(ReferencedSOPClassUID=uid.SecondaryCaptureImageStorage, ReferencedSOPInstanceUID=values.uid())


def _photo(values: Values) -> Dataset:
    link = item(RetrieveURL=values.fresh("url"))
    return item(
        TypeOfInstances="DICOM",
        StudyInstanceUID=values.uid(),
        SeriesInstanceUID=values.uid(),
        ReferencedSOPSequence=[_reference(values)],
        WADORSRetrievalSequence=[link],
    )


def _correction(values: Values) -> Dataset:
    """What an archive keeps when it corrects a header: the values from before."""
    return item(
        SourceOfPreviousValues="",
        AttributeModificationDateTime=_value("", "DT", "", values),
        ModifyingSystem=values.fresh("device_id"),
        ReasonForTheAttributeModification="CORRECT",
        ModifiedAttributesSequence=[item(PatientName=values.person("name").dicom, PatientID=values.fresh("mrn"))],
    )


def _signature(values: Values) -> Dataset:
    return item(
        MACIDNumber=1,
        DigitalSignatureUID=values.uid(),
        DigitalSignatureDateTime=_value("", "DT", "", values) + "+0000",
        CertificateType="X509_1993_SIG",
        CertificateOfSigner=_value("", "OB", "licence_number", values),
        Signature=_value("", "OB", "other", values),
    )


def _preparation(values: Values) -> Dataset:
    step = item(ValueType="TEXT", ConceptNameCodeSequence=[code("121041", "Specimen Identifier")])
    step.TextValue = values.fresh("accession")
    return item(SpecimenPreparationStepContentItemSequence=[step])


# The sequences whose items have a form that validators check.
_ITEMS: dict[str, Callable[[Values], Dataset]] = {
    "Referenced Patient Photo Sequence": _photo,
    "Original Attributes Sequence": _correction,
    "Digital Signatures Sequence": _signature,
    "Specimen Preparation Sequence": _preparation,
    "UDI Sequence": lambda values: item(UniqueDeviceIdentifier=values.fresh("device_id")),
}
