"""CT and MR: series of slices with their geometry, and an enhanced multi-frame image."""

from collections.abc import Callable
from random import Random
from typing import Any

import cv2
import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.tag import Tag

from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.dicom_file import code, item, set_pixels
from phigate.corpus.scenes import tomograms
from phigate.corpus.scenes.shapes import individual
from phigate.corpus.scenes.textures import Picture, gaussian
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Scanner, Series, Study
from phigate.corpus.studies.pictures import add_overlays, burn, details, frame_of
from phigate.corpus.studies.private_blocks import add_private_blocks, add_private_to_item

CT = Scanner("GE MEDICAL SYSTEMS", "LightSpeed VCT")
_OTHER_CT = Scanner("SIEMENS", "SOMATOM Force")
_MR = Scanner("SIEMENS", "Avanto")
_HU_OFFSET = 1024
_PADDING = -2000
_AXIAL = [1, 0, 0, 0, 1, 0]
# Turned about the left-right axis, as for a head.
_TILTED = [1, 0, 0, 0, 0.96, -0.28]
_THICKNESS_MM = 2.5
_VOLUME = {
    "PixelPresentation": "MONOCHROME",
    "VolumetricProperties": "VOLUME",
    "VolumeBasedCalculationTechnique": "NONE",
}
# From Hounsfield units to what a T1-weighted image shows: dark fluid and bone, and white matter above grey.
_T1 = ((-1000, -200, 5, 10, 29, 41, 60, 300, 1100), (0, 20, 160, 760, 640, 430, 300, 120, 60))


def ct_series(study: Study, count: int, *, signed: bool) -> list[Instance]:
    """The last slice of a signed series has the patient's details burned in."""
    rng = study.values.rng
    series = _series(study, "CT", CT if signed else _OTHER_CT, "Abdomen", "ABDOMEN")
    side = 384 if signed else 256
    spacing, origin = _spacing(rng, side), _origin(rng)
    instances = []
    for number, units in enumerate(_slab(rng, tomograms.abdomen, count, side, noise=9)):
        stored = np.maximum(units + _HU_OFFSET, 0).astype(np.int16 if signed else np.uint16)
        if signed:
            stored[units < _PADDING // 2 - _HU_OFFSET // 2] = _PADDING
        canvas = frame_of(stored)
        if signed and number == count - 1:
            burn(canvas, "bottom_left", details(study, "name", "mrn"), 2200)
            burn(canvas, "top_right", [Span("120 kV", KEEP)], 2200)
        dataset = _slice(series, uid.CTImageStorage, "AXIAL", spacing, _AXIAL, _along(origin, _AXIAL, number))
        dataset.update(item(KVP="120", AcquisitionNumber=1, WindowCenter="40", WindowWidth="400"))
        dataset.RescaleIntercept, dataset.RescaleSlope = str(-_HU_OFFSET), "1"
        set_pixels(dataset, canvas.pixels, 16 if signed else 12)
        if signed:
            dataset.add_new("PixelPaddingValue", "SS", _PADDING)
            # The table's speed, which PS3.15 lists as safe to keep.
            dataset.private_block(0x0019, "GEMS_ACQU_01", create=True).add_new(0x23, "DS", "39.375")
            add_private_blocks(dataset, study)
        else:
            dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        instances.append(Instance(dataset, [canvas]))
    return instances


def mr_series(study: Study, count: int) -> list[Instance]:
    """No slice has burned-in text. The second has two overlays, of which only the second identifies."""
    rng = study.values.rng
    series = _series(study, "MR", _MR, "T1 axial", "BRAIN")
    spacing, origin = _spacing(rng, 256) * 0.6, _origin(rng)
    instances = []
    for number, units in enumerate(_slab(rng, tomograms.head, count, 256, noise=0)):
        signal = np.abs(np.interp(units, *_T1) + 9 * gaussian(rng, (256, 256)))
        canvas = frame_of(signal.astype(np.uint16))
        dataset = _slice(series, uid.MRImageStorage, "OTHER", spacing, _TILTED, _along(origin, _TILTED, number))
        dataset.update(item(ScanningSequence="SE", SequenceVariant="NONE", ScanOptions="", MRAcquisitionType="2D"))
        dataset.update(item(RepetitionTime="550", EchoTime="8.7", EchoTrainLength=1, MagneticFieldStrength="1.5"))
        dataset.WindowCenter, dataset.WindowWidth = "420", "840"
        set_pixels(dataset, canvas.pixels, 12)
        add_private_blocks(dataset, study)
        # In implicit VR, a private sequence is only bytes to a reader that doesn't know its creator.
        dataset.file_meta.TransferSyntaxUID = uid.ImplicitVRLittleEndian
        instances.append(Instance(dataset, [canvas]))
    name = Span(study.patient.name.full, "name", ("second_overlay",))
    add_overlays(instances[1], [[None], [name]])
    return instances


def enhanced_ct(study: Study, count: int) -> Instance:
    """Its geometry, rescale and times are in functional groups, and a frame's comment identifies."""
    values, rng = study.values, study.values.rng
    frames = [
        frame_of(np.maximum(units, -_HU_OFFSET).astype(np.int16), number)
        for number, units in enumerate(_slab(rng, tomograms.thorax, count, 256, noise=14))
    ]
    burn(frames[-1], "bottom_right", [span._replace(conditions=("last_frame",)) for span in details(study, "mrn")], 900)
    organisation = item(DimensionOrganizationUID=values.uid())
    index = item(DimensionIndexPointer=Tag("InStackPositionNumber"), FunctionalGroupPointer=Tag("FrameContentSequence"))
    index.update(organisation)
    dataset = _series(study, "CT", _OTHER_CT, "Thorax", "CHEST").image(
        uid.EnhancedCTImageStorage,
        BurnedInAnnotation="NO",
        ImageType=["DERIVED", "PRIMARY", "VOLUME", "NONE"],
        ContentQualification="PRODUCT",
        LossyImageCompression="00",
        PresentationLUTShape="IDENTITY",
        AcquisitionContextSequence=[],
        DimensionOrganizationSequence=[organisation],
        DimensionIndexSequence=[index],
        SharedFunctionalGroupsSequence=[_shared_groups(study, _spacing(rng, 256))],
        PerFrameFunctionalGroupsSequence=_frame_groups(study, frames),
        **_VOLUME,
    )
    set_pixels(dataset, np.stack([frame.pixels for frame in frames]), frames=True)
    return Instance(dataset, frames)


def _shared_groups(study: Study, spacing: float) -> Dataset:
    groups = item(
        PixelMeasuresSequence=[item(PixelSpacing=[f"{spacing:.4f}"] * 2, SliceThickness=_THICKNESS_MM)],
        PlaneOrientationSequence=[item(ImageOrientationPatient=_AXIAL)],
        FrameAnatomySequence=[item(FrameLaterality="U", AnatomicRegionSequence=[code("51185008", "Chest", "SCT")])],
        FrameVOILUTSequence=[item(WindowCenter="-600", WindowWidth="1500")],
        PixelValueTransformationSequence=[item(RescaleIntercept="0", RescaleSlope="1", RescaleType="HU")],
        IrradiationEventIdentificationSequence=[item(IrradiationEventUID=study.values.uid())],
        CTImageFrameTypeSequence=[item(FrameType=["DERIVED", "PRIMARY", "VOLUME", "NONE"], **_VOLUME)],
    )
    add_private_to_item(groups, study)
    return groups


def _frame_groups(study: Study, frames: list[Canvas]) -> list[Dataset]:
    origin, groups = _origin(study.values.rng), []
    for number in range(len(frames)):
        moment = study.date + study.values.time()
        content = item(StackID="1", InStackPositionNumber=number + 1, DimensionIndexValues=number + 1)
        content.update(item(FrameAcquisitionDateTime=moment, FrameReferenceDateTime=moment))
        content.FrameAcquisitionDuration = 500.0
        position = item(ImagePositionPatient=_along(origin, _AXIAL, number))
        groups.append(item(FrameContentSequence=[content], PlanePositionSequence=[position]))
    groups[-1].FrameContentSequence[0].FrameComments = f"Nodule, discussed with {study.values.person().full}"
    return groups


def _series(study: Study, modality: str, scanner: Scanner, description: str, part: str) -> Series:
    return study.series(
        modality,
        scanner,
        description,
        BodyPartExamined=part,
        PatientPosition="HFS",
        OperatorsName=study.values.person().dicom,
        ProtocolName=f"{description} {study.values.fresh('other')}",
        FrameOfReferenceUID=study.values.uid(),
        PositionReferenceIndicator="",
    )


def _slice(series: Series, sop_class: str, flavour: str, spacing: float, axes: list[Any], at: list[str]) -> Dataset:
    return series.image(
        sop_class,
        ImageType=["ORIGINAL", "PRIMARY", flavour],
        AcquisitionDate=series.study.date,
        AcquisitionTime=series.study.values.time(),
        PixelSpacing=[f"{spacing:.4f}"] * 2,
        SliceThickness=_THICKNESS_MM,
        ImageOrientationPatient=axes,
        ImagePositionPatient=at,
    )


def _slab(rng: Random, draw: Callable[[Random], Picture], count: int, side: int, noise: float) -> list[Picture]:
    """Slices in Hounsfield units, each bent a little further than the one before."""
    slices, units = [], draw(rng)
    for _ in range(count):
        units = individual(units, rng, 0.005)
        resized = cv2.resize(tomograms.in_field_of_view(units), (side, side), interpolation=cv2.INTER_AREA)
        slices.append(resized + noise * gaussian(rng, (side, side)))
    return slices


def _spacing(rng: Random, side: int) -> float:
    return rng.randrange(340, 420) / side


def _origin(rng: Random) -> tuple[float, float, float]:
    return rng.uniform(-200, -160), rng.uniform(-200, -160), rng.uniform(-300, 100)


def _along(origin: tuple[float, float, float], axes: list[Any], number: int) -> list[str]:
    position = origin + np.cross(axes[:3], axes[3:]) * number * _THICKNESS_MM
    return [f"{value:.3f}" for value in position]
