"""What becomes of each attribute: the action of PS3.15's Table E.1-1, or a cautious one where it has no row."""

import re
from typing import Literal

from pydicom.datadict import dictionary_has_tag
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset

from phigate.model.ps3_15 import Rule, content_item_rules, rule_for

# The options that are applied and claimed, each with its code in CID 7050.
OPTIONS = {
    "clean_graphics": ("113103", "Clean Graphics Option"),
    "clean_structured_content": ("113104", "Clean Structured Content Option"),
    "clean_descriptors": ("113105", "Clean Descriptors Option"),
    "retain_longitudinal_modified_dates": ("113107", "Retain Longitudinal Temporal Information Modified Dates Option"),
    "retain_patient_characteristics": ("113108", "Retain Patient Characteristics Option"),
}
# `screen` keeps a technical value unless it quotes an identifier. `clean` keeps only the words that are known safe.
Action = Literal["remove", "empty", "dummy", "keep", "screen", "clean"]

TEXT_VRS = frozenset({"SH", "LO", "ST", "LT", "UC", "UT"})
_CLEANED_VRS = TEXT_VRS | {"DA", "DT", "TM"}
_ITEM_BY_ITEM = frozenset(
    {
        "ContentSequence",
        "AcquisitionContextSequence",
        "SpecimenPreparationSequence",
        "GraphicAnnotationSequence",
        "WaveformAnnotationSequence",
    }
)
# They describe another attribute that is removed, or say how an earlier tool de-identified the file.
_DEPENDENT = re.compile(
    "ResponsiblePersonRole|ClinicalTrialProtocolEthicsCommitteeName|TypeOfPatientID|IssuerOf.*|.*Alternative?Calendar"
    "|Encrypted.*|MACParametersSequence|Deidentification.*|ShutterOverlayGroup|ExtendedOffsetTable.*"
    "|EncapsulatedPixelDataValueTotalLength|EncapsulatedDocumentLength|SpecificCharacterSet|LengthToEnd"
)
_TYPED_IN = re.compile("Description|Comment|Label|Text|Title|Note|Reason")
_NAMES_A_KIND = re.compile("(Class|Syntax|CodingScheme|MappingResource|Context)UID|ClassesInStudy|ClassesSupported")
_CURVES_AND_OVERLAYS = (0x50, 0x60)
_FIRST_GROUP = 8


def attribute_action(element: DataElement, *, nested: bool) -> Action:
    tag = element.tag
    # An overlay goes whole: without its data, the rest of its group would be invalid.
    if tag.is_private or not tag.element or tag.group < _FIRST_GROUP or tag.group >> 8 in _CURVES_AND_OVERLAYS:
        return "remove"
    rule = rule_for(tag)
    if rule is None:
        return _unlisted_action(element)
    can_clean = element.VR in _CLEANED_VRS or element.keyword in _ITEM_BY_ITEM
    code = _code(rule, can_clean and element.keyword != "TimezoneOffsetFromUTC")
    # These sequences need an item where they are optional, and may be empty only inside a request.
    if element.VR == "SQ" and code == "X/Z" and not nested:
        return "remove"
    return _action(code)


def content_item_action(item: Dataset) -> Action:
    """What Table E.3.4-1 says of one item of a report. If it has no row, the item's attributes decide."""
    concept = next(iter(item.get("ConceptNameCodeSequence") or ()), Dataset())
    key = str(concept.get("CodeValue")), str(concept.get("CodingSchemeDesignator")), str(item.get("ValueType"))
    rule = content_item_rules().get(key)
    return _action(_code(rule, can_clean=True)) if rule else "keep"


def _code(rule: Rule, can_clean: bool) -> str:
    code = rule.action(OPTIONS)
    return rule.basic if code == "C" and not can_clean else code


def _action(code: str) -> Action:
    """Of several, the one that is valid whatever the attribute's type in its IOD."""
    actions: dict[str, Action] = {"K": "keep", "C": "clean", "D": "dummy", "U": "dummy", "Z": "empty"}
    return next((action for letter, action in actions.items() if letter in code), "remove")


def _unlisted_action(element: DataElement) -> Action:
    if not dictionary_has_tag(element.tag) or element.VR == "UN" or _DEPENDENT.fullmatch(element.keyword):
        return "remove"
    if element.VR in {"PN", "AE", "UR"} or (element.VR == "UI" and not _NAMES_A_KIND.search(element.keyword)):
        return "dummy"
    if element.VR in {"DA", "DT", "ST", "LT", "UT"} or (element.VR in TEXT_VRS and _TYPED_IN.search(element.keyword)):
        return "clean"
    return "screen" if element.VR in TEXT_VRS else "keep"
