"""Build an export's header from its input's, attribute by attribute."""

import re
from dataclasses import dataclass
from typing import Any

import numpy as np
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset
from pydicom.sr.codedict import codes
from pydicom.valuerep import MAX_VALUE_LEN

from phigate.redactor.dicom.actions import OPTIONS, TEXT_VRS, Action, attribute_action, content_item_action
from phigate.redactor.dicom.originals import elements_of, values_of
from phigate.redactor.dicom.pseudonyms import Pseudonyms
from phigate.redactor.language.descriptions import DescriptionCleaner

_DUMMY_TEXT = "REMOVED"
_DUMMIES: dict[str, Any] = dict.fromkeys((*TEXT_VRS, "AE", "CS"), _DUMMY_TEXT) | {
    "PN": f"{_DUMMY_TEXT}^",
    "UR": "about:blank",
    "DA": "19000101",
    "DT": "19000101",
    "TM": "000000",
    "AS": "000D",
    "OB": bytes(2),
    "UN": bytes(2),
}
_STANDARD_UID_ROOT = "1.2.840.10008."
_STANDARD_SCHEMES = frozenset({*codes.schemes(), "SNM3", "99SDM"})
_OLDEST_YEARS = 90
_WORD_BYTES = {"OW": 2, "OF": 4, "OL": 4, "OD": 8, "OV": 8}
_MAKE_AND_MODEL = frozenset({"Manufacturer", "ManufacturerModelName"})
# A dummy of these keeps its items, since they point at other objects or have attributes of their own in the table.
_KEEPS_ITEMS = re.compile("Referenced.*|SourceImageSequence|VerifyingObserverSequence")


@dataclass(frozen=True)
class HeaderCleaner:
    pseudonyms: Pseudonyms
    descriptions: DescriptionCleaner
    patient: str

    def clean(self, original: Dataset) -> Dataset:
        header = self._clean_item(original, nested=False)
        pseudonym = self.pseudonyms.patient_id(self.patient)
        header.PatientID, header.PatientName = (pseudonym, f"{pseudonym}^") if self.patient else ("", "")
        header.SpecificCharacterSet = "ISO_IR 192"
        header.PatientIdentityRemoved = "YES"
        header.LongitudinalTemporalInformationModified = "MODIFIED"
        methods = [("113100", "Basic Application Confidentiality Profile"), *OPTIONS.values()]
        header.DeidentificationMethodCodeSequence = [_code_item(*method) for method in methods]
        return header

    def _clean_item(self, original: Dataset, *, nested: bool = True, all_dummies: bool = False) -> Dataset:
        item = Dataset()
        for element in elements_of(original):
            action = attribute_action(element, nested=nested)
            if all_dummies and action in {"keep", "screen", "clean"} and element.VR in TEXT_VRS | {"SQ"}:
                action = "dummy"
            elif element.keyword.startswith("Cod") and action == "screen":
                action = _code_action(original, element)
            if action == "keep" and element.VR not in {"SQ", "AS"}:
                item.add(_little_endian(element) if original.original_encoding[1] is False else element)
            elif action != "remove":
                item.add_new(element.tag, element.VR, None if action == "empty" else self._new_value(element, action))
        if "ContentSequence" in item and not item.ContentSequence:
            del item.ContentSequence
        return item

    def _new_value(self, element: DataElement, action: Action) -> Any:
        if element.VR == "SQ":
            return self._new_items(element, action)
        if element.is_empty:
            return None
        if action == "dummy" and element.VR != "UI":
            return _DUMMIES.get(element.VR)
        values = [self._new_text(element, value, action) for value in values_of(element)]
        return values[0] if len(values) == 1 else values

    def _new_text(self, element: DataElement, value: str, action: Action) -> str:
        match element.VR:
            case "UI":
                return value if value.startswith(_STANDARD_UID_ROOT) else self.pseudonyms.uid(value)
            case "DA" | "DT":
                return self.pseudonyms.shifted(value, self.patient)
            case "AS":
                years = re.fullmatch(r"(\d+)Y?", value.upper())
                return f"{min(int(years[1]), _OLDEST_YEARS):03}Y" if years else value
            case "TM":
                return value
        if action == "screen" and (
            element.keyword in _MAKE_AND_MODEL or not self.descriptions.quotes_identifier(value)
        ):
            return value
        return self.descriptions.clean(value)[: MAX_VALUE_LEN.get(element.VR)] or _DUMMY_TEXT

    def _new_items(self, sequence: DataElement, action: Action) -> list[Dataset]:
        all_dummies = action == "dummy" and not _KEEPS_ITEMS.fullmatch(sequence.keyword)
        items = []
        for original in sequence.value:
            item_action = content_item_action(original) if "ValueType" in original else "keep"
            if item_action != "remove":
                items.append(item := self._clean_item(original, all_dummies=all_dummies))
                if item_action == "dummy" and "TextValue" in item:
                    item.TextValue = _DUMMY_TEXT
                _cap_reported_age(item)
        return items


def _code_action(item: Dataset, element: DataElement) -> Action:
    """A site words its own codes as it likes."""
    if item.get("CodingSchemeDesignator") in _STANDARD_SCHEMES:
        return "keep"
    return "clean" if element.keyword == "CodeMeaning" else "screen"


def _cap_reported_age(item: Dataset) -> None:
    concepts = item.get("ConceptNameCodeSequence") or ()
    if any(re.search(r"\bage\b", str(concept.get("CodeMeaning")), re.IGNORECASE) for concept in concepts):
        for measured in item.get("MeasuredValueSequence") or ():
            in_years = any(unit.get("CodeValue") == "a" for unit in measured.get("MeasurementUnitsCodeSequence") or ())
            if in_years and float(measured.get("NumericValue") or 0) > _OLDEST_YEARS:
                measured.add_new("NumericValue", "DS", str(_OLDEST_YEARS))
                measured.pop("FloatingPointValue", None)


def _little_endian(element: DataElement) -> DataElement:
    """pydicom turns numbers round, and leaves tables of them as they were stored."""
    if element.VR not in _WORD_BYTES or element.is_empty:
        return element
    swapped = np.frombuffer(element.value, f"u{_WORD_BYTES[element.VR]}").byteswap()
    return DataElement(element.tag, element.VR, swapped.tobytes())


def _code_item(value: str, meaning: str) -> Dataset:
    item = Dataset()
    item.CodeValue, item.CodingSchemeDesignator, item.CodeMeaning = value, "DCM", meaning
    return item
