"""The part of a user's DICOM header that describes the scanner and the picture, and nobody."""

import re
from collections.abc import Collection
from copy import deepcopy
from random import Random
from typing import Any

from pydicom import uid
from pydicom.dataelem import DataElement
from pydicom.dataset import Dataset
from pydicom.multival import MultiValue

from phigate.corpus.dicom_file import make_uid
from phigate.model.ps3_15 import rule_for

# Identification, acquisition, geometry, presentation, nuclear medicine and functional groups.
_GROUPS = {0x0008, 0x0018, 0x0020, 0x0028, 0x0054, 0x2050, 0x5200}
_NUMBERS = {"AT", "DS", "FD", "FL", "IS", "SL", "SS", "UL", "US"}
_MAKE_AND_MODEL = {"Manufacturer", "ManufacturerModelName", "SoftwareVersions"}
_SEQUENCES = {
    *("SequenceOfUltrasoundRegions", "ModalityLUTSequence", "VOILUTSequence", "SharedFunctionalGroupsSequence"),
    *("PerFrameFunctionalGroupsSequence", "PixelMeasuresSequence", "PlanePositionSequence"),
    *("PlaneOrientationSequence", "PixelValueTransformationSequence", "FrameVOILUTSequence"),
}
# These describe the stored pixels, which are written anew.
_OF_STORED_PIXELS = re.compile(
    "SamplesPerPixel|PhotometricInterpretation|PlanarConfiguration|Rows|Columns|Bits(Allocated|Stored)|HighBit"
    "|PixelRepresentation|(Smallest|Largest).*|.*Palette.*|.*GroupLength|SpecificCharacterSet|LengthToEnd"
    "|RepresentativeFrameNumber|(Start|Stop)Trim"
)
# A code string can be any word, so only short codes and these defined terms are carried over.
_SHORT_CODE = re.compile("[A-Z0-9]{0,3}")
_DEFINED_TERMS = {
    *("ORIGINAL", "DERIVED", "MIXED", "PRIMARY", "SECONDARY", "AXIAL", "LOCALIZER", "OTHER", "NONE", "VOLUME"),
    *("SCREEN SAVE", "SINGLE PLANE", "TOMOSYNTHESIS", "FOR PRESENTATION", "FOR PROCESSING", "IDENTITY", "INVERSE"),
    *("LINEAR", "LINEAR_EXACT", "SIGMOID", "MONOCHROME", "COLOR", "HEAD", "BRAIN", "NECK", "CHEST", "BREAST"),
    *("HEART", "ABDOMEN", "ABDOMINAL", "PELVIS", "SPINE", "KNEE", "SHOULDER", "EXTREMITY", "IVUS"),
}
_SECONDARY_CAPTURE = uid.SecondaryCaptureImageStorage
# What `make_dataset` adds for any Secondary Capture, and for a clip in MONOCHROME2.
_OF_A_CAPTURE = ("ConversionType", "Laterality", "PatientOrientation")
_OF_A_GREY_CLIP = ("RescaleIntercept", "RescaleSlope", "RescaleType", "PresentationLUTShape")


def technical_attributes(header: Dataset, frame_count: int) -> Dataset:
    """Numbers and codes that PS3.15 does not list, with the class, make and model, for the first frames."""
    patient = re.findall(r"\w{4,}", f"{header.get('PatientName', '')} {header.get('PatientID', '')}".lower())
    kept = _filtered(header, patient)
    sop_class = uid.UID(str(header.get("SOPClassUID", "")))
    if sop_class.type == "SOP Class":
        kept.SOPClassUID = sop_class
    if "FrameOfReferenceUID" in header:
        kept.FrameOfReferenceUID = kept.PositionReferenceIndicator = ""
    if "NumberOfFrames" in kept:
        kept.NumberOfFrames = frame_count
    for tag in (*_values(kept.get("FrameIncrementPointer")), "PerFrameFunctionalGroupsSequence"):
        if tag in kept and (kept[tag].VR == "SQ" or kept[tag].VM > 1):
            kept[tag].value = list(kept[tag].value)[:frame_count]
    if not all(tag in kept for tag in _values(kept.get("FrameIncrementPointer"))):
        del kept.FrameIncrementPointer
    return kept


def adopt(dataset: Dataset, technical: Dataset, rng: Random, *, scanner_printed: bool) -> None:
    """Put technical attributes into a Secondary Capture of ours, which takes their class if it is a better one."""
    ours, theirs = dataset.SOPClassUID, technical.get("SOPClassUID", _SECONDARY_CAPTURE)
    is_clip, is_capture = "NumberOfFrames" in dataset, theirs.startswith(_SECONDARY_CAPTURE)
    is_grey = dataset.PhotometricInterpretation == "MONOCHROME2"
    for keyword in (*_OF_A_CAPTURE * (not is_capture), *_OF_A_GREY_CLIP * (not is_capture or not is_grey)):
        dataset.pop(keyword, None)
    # A tool that trusts this attribute must meet what the scanner really says about its own text.
    del dataset.BurnedInAnnotation
    dataset.update(deepcopy(technical))
    if not scanner_printed:
        dataset.BurnedInAnnotation = "YES"
    dataset.Modality = technical.get("Modality") or "OT"
    if "FrameOfReferenceUID" in dataset:
        dataset.FrameOfReferenceUID = make_uid(rng)
    if is_capture:
        # No class of Secondary Capture holds a clip in palette colour.
        in_palette = is_clip and dataset.PhotometricInterpretation == "PALETTE COLOR"
        dataset.SOPClassUID = uid.UltrasoundMultiFrameImageStorage if in_palette else ours
        if not is_clip:
            dataset.pop("NumberOfFrames", None)
            dataset.pop("FrameIncrementPointer", None)


def _filtered(source: Dataset, patient: Collection[str]) -> Dataset:
    kept = Dataset()
    for tag in source.keys():  # noqa: SIM118, since iterating would decode every value
        if tag.group not in _GROUPS or rule_for(tag):
            continue
        try:
            element = _technical(source[tag], patient)
        except (ValueError, TypeError, OverflowError, NotImplementedError):  # a value that is not of its VR
            continue
        if element is not None:
            kept.add(element)
    return kept


def _technical(element: DataElement, patient: Collection[str]) -> DataElement | None:
    keyword, values = element.keyword, _values(element.value)
    if not keyword or _OF_STORED_PIXELS.fullmatch(keyword):
        return None
    if element.VR == "SQ":
        items = [_filtered(item, patient) for item in element.value] if keyword in _SEQUENCES else None
        return None if items is None else DataElement(element.tag, "SQ", items)
    if keyword in _MAKE_AND_MODEL:
        text = str(element.value)
        is_safe = text.isascii() and not any(word in text.lower() for word in patient)
        return DataElement(element.tag, element.VR, element.value if is_safe else "")
    if element.VR == "CS" or keyword in ("RescaleType", "ModalityLUTType"):
        codes = [code if code in _DEFINED_TERMS or _SHORT_CODE.fullmatch(code) else "" for code in map(str, values)]
        return DataElement(element.tag, element.VR, "\\".join(codes).rstrip("\\"))
    is_number = element.VR in _NUMBERS and all(isinstance(value, int | float) for value in values)
    return DataElement(element.tag, element.VR, element.value) if is_number or keyword == "LUTData" else None


def _values(value: Any) -> list[Any]:
    return list(value) if isinstance(value, MultiValue | list) else [] if value in (None, "") else [value]
