"""What kind of object an input is, and so whether it needs an export."""

import re
from collections.abc import Iterator

from pydicom import uid

from phigate.formats.contents import Contents
from phigate.formats.dicom.elements import PIXEL_TAGS
from phigate.formats.dicom.header import Header
from phigate.model.tracks import VisionTrack
from phigate.oracle.rules import ObjectKind, OracleRules

SOP_CLASS, MODALITY = 0x00080016, 0x00080060
_IMAGE_TYPE, _CONVERSION_TYPE, _SERIES_DESCRIPTION = 0x00080008, 0x00080064, 0x0008103E
_SERIES_NUMBER, _BURNED_IN, _ROWS = 0x00200011, 0x00280301, 0x00280010
# As scanners name the page. "Low dose" in a protocol's name is not it.
_DOSE_PAGE = re.compile(r"dose[ _-]*(?:rep|rec|info|sum|screen|page|sheet)|^dose$|patient[ _]protocol|som5 prot", re.I)
_GE_DOSE_SERIES = "999"
_PHOTOGRAPHS = {uid.VLPhotographicImageStorage, uid.VideoPhotographicImageStorage}


def has_picture(header: Header) -> bool:
    """An image that was cut short before its pixels is still an image."""
    return any(tag in header for tag in (*PIXEL_TAGS, _ROWS))


def may_be_withheld(source: Contents, rules: OracleRules, track: VisionTrack | None = None) -> bool:
    """A DICOM with no picture needs no export, and nor does a kind of object that the policy names."""
    pictureless = source.format == "dicom" and source.header is not None and not has_picture(source.header)
    return pictureless or withheld_kind(source, rules, track) is not None


def withheld_kind(source: Contents, rules: OracleRules, track: VisionTrack | None = None) -> ObjectKind | None:
    """The kind by which the policy lets this input be withheld."""
    if not rules.may_withhold:
        return None
    return next((kind for kind in _kinds(source, track) if kind in rules.may_withhold), None)


def _kinds(source: Contents, track: VisionTrack | None) -> Iterator[ObjectKind]:
    if source.header is None:
        # Nothing in a PNG or PDF says that it is a form, but its track does.
        if track is VisionTrack.DOCUMENT:
            yield "scanned_form"
        return
    header = source.header
    sop_class, image_type = header.text(SOP_CLASS), header.text(_IMAGE_TYPE).upper()
    captured = f"{sop_class}.".startswith(f"{uid.SecondaryCaptureImageStorage}.") or "SCREEN SAVE" in image_type
    if (captured or "SECONDARY" in image_type) and _is_dose_page(header, image_type):
        yield "dose_screen"
    if header.text(_CONVERSION_TYPE) == "SD" or header.text(MODALITY) == "DOC":
        yield "scanned_form"
    if captured:
        yield "secondary_capture"
    if sop_class == uid.SegmentationStorage:
        yield "segmentation"
    if sop_class in _PHOTOGRAPHS or header.text(MODALITY) == "XC":
        yield "photograph"
    if header.text(_BURNED_IN).upper() == "YES":
        yield "burned_in_annotation"


def _is_dose_page(header: Header, image_type: str) -> bool:
    if "SCREEN SAVE" in image_type and header.text(_SERIES_NUMBER) == _GE_DOSE_SERIES:
        return True
    return any(map(_DOSE_PAGE.search, (header.text(_SERIES_DESCRIPTION), *image_type.split("\\"))))
