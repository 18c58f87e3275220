"""An input's header, and what it says of who the patient is."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from io import BytesIO

from pydicom import dcmread
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue

from phigate.formats.quiet import decode_quietly
from phigate.model.payloads import Payload
from phigate.model.ps3_15 import rule_for

_LABELS = ("LO", "SH")
_LONG_IDENTIFIERS = frozenset({"InstitutionAddress", "PersonAddress", "ReferringPhysicianAddress"})


def read_header(payload: Payload) -> Dataset:
    """Raises `Unreadable`."""
    return decode_quietly(lambda: dcmread(BytesIO(payload), stop_before_pixels=True, force=True), "metadata")


def elements_of(dataset: Dataset) -> Iterator[DataElement]:
    """The attributes that can be parsed. The others are left out of the export."""
    for tag in sorted(dataset.keys()):
        with suppress(Exception):  # pydicom raises many kinds
            yield dataset[tag]


def values_of(element: DataElement) -> list[str]:
    values = element.value if isinstance(element.value, MultiValue) else [element.value]
    return [str(value).strip() for value in values if value is not None and str(value).strip()]


def identifying_values(dataset: Dataset) -> Iterator[str]:
    """The names, numbers and places in a header, which may be burned in or typed into a description as well."""
    for element in elements_of(dataset):
        if element.VR == "SQ":
            for item in element.value:
                yield from identifying_values(item)
        elif element.VR == "PN" or element.keyword in _LONG_IDENTIFIERS or _is_identifying_label(element):
            yield from values_of(element)


def patients_of(headers: Sequence[Dataset]) -> list[str]:
    """For each header, a text that is the same for all of one patient's objects. A blank one goes by its study."""
    stated = [_text(header, "PatientID") or _text(header, "PatientName").strip("^") for header in headers]
    studies = [_text(header, "StudyInstanceUID") for header in headers]
    by_study = {study: patient for study, patient in zip(studies, stated, strict=True) if study and patient}
    return [patient or by_study.get(study, "") for study, patient in zip(studies, stated, strict=True)]


def _is_identifying_label(element: DataElement) -> bool:
    rule = None if element.is_private else rule_for(element.tag)
    describes = rule and not {"clean_descriptors", "retain_patient_characteristics"}.isdisjoint(rule.options)
    return bool(rule and not describes and element.VR in _LABELS)


def _text(header: Dataset, keyword: str) -> str:
    return str(header.get(keyword) or "").strip()
