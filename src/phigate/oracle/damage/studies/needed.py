"""What a reader needs of one file: its class and UIDs, its file meta group and the numbers that give pixels meaning."""

import math
from collections.abc import Iterator, Sequence
from functools import lru_cache

from pydicom.datadict import dictionary_has_tag, keyword_dict

from phigate.formats.dicom.header import Header
from phigate.formats.signatures import DICOM_PREFIX_AT
from phigate.model.findings import Finding
from phigate.oracle.damage.studies.summary import FRAME_OF_REFERENCE, INSTANCE, SERIES, STUDY
from phigate.oracle.headers.actions import row_of
from phigate.oracle.headers.objects import MODALITY, SOP_CLASS
from phigate.oracle.headers.pair import HeaderPair, Tags, Value, values_of

_META_LENGTH, _MEDIA_CLASS, _MEDIA_INSTANCE, _TRANSFER_SYNTAX = 0x00020000, 0x00020002, 0x00020003, 0x00020010
# Of type 1 in each module that has them.
_TYPE_1 = """SamplesPerPixel BitsStored HighBit PixelRepresentation ScanningSequence SequenceVariant ValueType
    CompletionFlag VerificationFlag ContentLabel SegmentationType PresentationIntentType
    MIMETypeOfEncapsulatedDocument ConversionType ContinuityOfContent"""
# Each must stay for as long as the other does.
_COMPANIONS = {
    keyword_dict[needed]: keyword_dict[other]
    for needed, other in (
        ("ReferencedSOPClassUID", "ReferencedSOPInstanceUID"),
        ("WindowCenter", "WindowWidth"),
        ("WindowWidth", "WindowCenter"),
        ("ImageType", "ImageOrientationPatient"),
    )
}
_REQUIRED = (
    *(_TRANSFER_SYNTAX, _MEDIA_CLASS, _MEDIA_INSTANCE, SOP_CLASS, INSTANCE, STUDY, SERIES, FRAME_OF_REFERENCE),
    *(keyword_dict[keyword] for keyword in _TYPE_1.split()),
)
_SAMPLES, _PLANAR = 0x00280002, 0x00280006
_META_VERSION = 0x00020001
_ROWS, _COLUMNS = 0x00280010, 0x00280011
# Of a sequence, everything in it.
_KEYWORDS = {
    "class": "SOPClassUID",
    "modality": "Modality",
    "rescale": """RescaleIntercept RescaleSlope RescaleType ModalityLUTSequence RealWorldValueMappingSequence
        DoseGridScaling Units PixelPaddingValue PixelIntensityRelationship PixelIntensityRelationshipSign""",
    "geometry": """ImagePositionPatient ImageOrientationPatient PixelSpacing ImagerPixelSpacing SliceThickness
        NominalScannedPixelSpacing PixelAspectRatio SpacingBetweenSlices SliceLocation GantryDetectorTilt
        GridFrameOffsetVector PatientOrientation PatientPosition ViewPosition Laterality ImageLaterality
        FrameLaterality DimensionIndexValues InStackPositionNumber ContourData ContourGeometricType
        NumberOfContourPoints ReferencedROINumber ROINumber ReferencedSegmentNumber SegmentNumber
        FrameOfReferenceTransformationMatrix""",
    "regions": "SequenceOfUltrasoundRegions",
    "timing": """FrameTime FrameTimeVector FrameIncrementPointer FrameDelay CineRate RecommendedDisplayFrameRate
        ActualFrameDuration FrameAcquisitionDuration FrameReferenceTime TriggerTime NominalCardiacTriggerDelayTime
        TemporalPositionIdentifier TemporalPositionIndex TemporalResolution RepetitionTime EchoTime
        EffectiveEchoTime InversionTime SamplingFrequency""",
}
_PROPERTIES = {keyword_dict[keyword]: name for name, keywords in _KEYWORDS.items() for keyword in keywords.split()}
# Cropping a picture moves these.
_OFFSETS = {0x00200032, *(tag for tag in range(0x00186018, 0x00186023) if dictionary_has_tag(tag))}
_INTERCEPT, _SLOPE = 0x00281052, 0x00281053
# Writers round a number to the digits that their field holds.
_TOLERANCE = 1e-4


def check_needed(pair: HeaderPair) -> Iterator[Finding]:
    yield from _missing(pair)
    yield from (pair.finding("attribute_removed", (tag,)) for tag in pair.type_2_removed)
    before = dict(_meta_faults(pair.source))
    faults = _meta_faults(pair.export)
    yield from (pair.finding("file_meta_differs", (tag,), detail) for tag, detail in faults if tag not in before)
    yield from _lost_properties(pair)


def _missing(pair: HeaderPair) -> Iterator[Finding]:
    changed = set(pair.changed)
    for tag in (*_REQUIRED, _PLANAR) if pair.export.text(_SAMPLES) == "3" else _REQUIRED:
        if (tag,) in changed and values_of(pair.before.get((tag,), ())) and not values_of(pair.after.get((tag,), ())):
            yield pair.finding("attribute_missing", (tag,))
    for tags in pair.changed:
        if tags[-1] in _COMPANIONS and values_of(pair.before.get(tags, ())):
            other = (*tags[:-1], _COMPANIONS[tags[-1]])
            if values_of(pair.after.get(other, ())) and not values_of(pair.after.get(tags, ())):
                yield pair.finding("attribute_missing", tags)


def _meta_faults(header: Header) -> Iterator[tuple[int, str]]:
    for copy, original in ((_MEDIA_CLASS, SOP_CLASS), (_MEDIA_INSTANCE, INSTANCE)):
        if "" != header.meta.text(copy) != header.text(original) != "":
            yield copy, "it is not the data set's"
    if header.meta.elements and header.meta.elements[0].span.start < DICOM_PREFIX_AT:
        yield _META_VERSION, "it has no preamble before it"
    length = header.meta.get(_META_LENGTH)
    if length and length.numbers != (header.meta.elements[-1].span.end - length.element.span.end,):
        yield _META_LENGTH, "it is not the group's length"


def _lost_properties(pair: HeaderPair) -> Iterator[Finding]:
    resized = any(pair.source.text(tag) != pair.export.text(tag) for tag in (_ROWS, _COLUMNS))
    lost: dict[Tags, str] = {}
    for tags in pair.changed:
        if not (name := _property_at(tags)) or not (before := values_of(pair.before.get(tags, ()))):
            continue
        after = values_of(pair.after.get(tags, ()))
        if not after and tags != (SOP_CLASS,) and not (name == "rescale" and _is_idle_rescale(pair, tags)):
            # A sequence that is gone is one finding.
            outermost = next((tags[:end] for end in range(1, len(tags)) if tags[:end] not in pair.after), tags)
            lost[outermost] = f"{name}: lost"
        elif after and not _same(before, after) and not (resized and tags[-1] in _OFFSETS):
            lost[tags] = f"{name}: changed"
    return (pair.finding("property_lost", tags, detail) for tags, detail in lost.items())


@lru_cache(maxsize=4096)
def _property_at(tags: Tags) -> str | None:
    """Nothing is needed that PS3.15 lets a tool remove, nor a nested object's class or modality."""
    if any(map(row_of, tags)) or not tags[-1] & 0xFFFF or (len(tags) > 1 and tags[-1] in {SOP_CLASS, MODALITY}):
        return None
    return next((_PROPERTIES[tag] for tag in tags if tag in _PROPERTIES), None)


def _is_idle_rescale(pair: HeaderPair, tags: Tags) -> bool:
    """A slope of 1 with no intercept changes nothing, but CT and PET images must state theirs."""
    if len(tags) > 1 or not _INTERCEPT <= tags[0] <= _SLOPE + 1 or pair.source.text(MODALITY) in {"CT", "PT"}:
        return False
    return [values_of(pair.before.get((tag,), ())) for tag in (_INTERCEPT, _SLOPE)] == [[0], [1]]


def _same(before: Sequence[Value], after: Sequence[Value]) -> bool:
    return len(before) == len(after) and all(map(_same_value, before, after))


def _same_value(old: Value, new: Value) -> bool:
    if isinstance(old, float) and isinstance(new, float | int):
        return math.isclose(old, new, rel_tol=_TOLERANCE, abs_tol=_TOLERANCE**2) or repr(old) == repr(new)
    return old == new
