"""Objects that refer to a series: a presentation state, an RT structure set and a segmentation."""

from collections.abc import Sequence

import cv2
import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.tag import Tag

from phigate.corpus.dicom_file import code, item, set_pixels
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Scanner, Study, reference

WORKSTATION = Scanner("phigate", "Workstation")
_DETACHED_STUDY = "1.2.840.10008.3.1.2.3.1"


def presentation_state(study: Study, images: Sequence[Dataset]) -> Instance:
    """Someone typed the patient's name beside a finding."""
    values, first = study.values, images[0]
    note = item(
        UnformattedTextValue=f"Compare with {study.patient.name.full}",
        AnchorPointAnnotationUnits="PIXEL",
        AnchorPoint=[96.0, 120.0],
        AnchorPointVisibility="Y",
    )
    area = item(DisplayedAreaTopLeftHandCorner=[1, 1], DisplayedAreaBottomRightHandCorner=[first.Columns, first.Rows])
    area.update(item(PresentationSizeMode="SCALE TO FIT", PresentationPixelAspectRatio=[1, 1]))
    dataset = study.series("PR", WORKSTATION, "Markup by", BodyPartExamined=first.BodyPartExamined).instance(
        uid.GrayscaleSoftcopyPresentationStateStorage,
        ContentLabel="MARKUP",
        ContentDescription="Key finding",
        ContentCreatorName=values.person().dicom,
        PresentationCreationDate=study.date,
        PresentationCreationTime=values.time(),
        PresentationLUTShape="IDENTITY",
        ReferencedSeriesSequence=[_series_of(images, "ReferencedImageSequence")],
        DisplayedAreaSelectionSequence=[area],
        GraphicLayerSequence=[item(GraphicLayer="NOTES", GraphicLayerOrder=1)],
        GraphicAnnotationSequence=[
            item(GraphicLayer="NOTES", ReferencedImageSequence=[reference(first)], TextObjectSequence=[note])
        ],
        SoftcopyVOILUTSequence=[item(WindowCenter=first.WindowCenter, WindowWidth=first.WindowWidth)],
    )
    return Instance(dataset)


def structure_set(study: Study, images: Sequence[Dataset]) -> Instance:
    values, first = study.values, images[0]
    outlined = item(ReferencedSOPClassUID=_DETACHED_STUDY, ReferencedSOPInstanceUID=first.StudyInstanceUID)
    outlined.RTReferencedSeriesSequence = [_series_of(images, "ContourImageSequence")]
    region = item(ROINumber=1, ReferencedFrameOfReferenceUID=first.FrameOfReferenceUID, ROIGenerationAlgorithm="MANUAL")
    region.ROIName = f"PTV {study.patient.mrn}"
    observation = item(ObservationNumber=1, ReferencedROINumber=1, RTROIInterpretedType="PTV")
    observation.ROIInterpreter = values.person().dicom
    dataset = study.series("RTSTRUCT", WORKSTATION, "Contours by", OperatorsName="").instance(
        uid.RTStructureSetStorage,
        FrameOfReferenceUID=first.FrameOfReferenceUID,
        PositionReferenceIndicator="",
        StructureSetLabel=f"RS {values.fresh('other')}",
        StructureSetName=f"Boost {study.patient.name.full}",
        StructureSetDate=study.date,
        StructureSetTime=values.time(),
        ReferencedFrameOfReferenceSequence=[
            item(FrameOfReferenceUID=first.FrameOfReferenceUID, RTReferencedStudySequence=[outlined])
        ],
        StructureSetROISequence=[region],
        ROIContourSequence=[item(ReferencedROINumber=1, ContourSequence=list(map(_contour, images)))],
        RTROIObservationsSequence=[observation],
    )
    return Instance(dataset)


def segmentation(study: Study, images: Sequence[Dataset]) -> Instance:
    values, first = study.values, images[0]
    organisation = item(DimensionOrganizationUID=values.uid())
    index = item(DimensionIndexPointer=Tag("ImagePositionPatient"), FunctionalGroupPointer=Tag("PlanePositionSequence"))
    index.update(organisation)
    segment = item(SegmentNumber=1, SegmentLabel="Liver", SegmentAlgorithmType="MANUAL")
    segment.SegmentedPropertyCategoryCodeSequence = [code("91723000", "Anatomical Structure", "SCT")]
    segment.SegmentedPropertyTypeCodeSequence = [code("10200004", "Liver", "SCT")]
    shared = item(
        PixelMeasuresSequence=[item(PixelSpacing=first.PixelSpacing, SliceThickness=first.SliceThickness)],
        PlaneOrientationSequence=[item(ImageOrientationPatient=first.ImageOrientationPatient)],
        SegmentIdentificationSequence=[item(ReferencedSegmentNumber=1)],
    )
    dataset = study.series("SEG", WORKSTATION, "Liver by").instance(
        uid.SegmentationStorage,
        ContentDate=study.date,
        ContentTime=values.time(),
        FrameOfReferenceUID=first.FrameOfReferenceUID,
        PositionReferenceIndicator="",
        ImageType=["DERIVED", "PRIMARY"],
        ContentLabel="LIVER",
        ContentDescription="Liver volume",
        ContentCreatorName=values.person().dicom,
        LossyImageCompression="00",
        SegmentationType="BINARY",
        SegmentSequence=[segment],
        DimensionOrganizationSequence=[organisation],
        DimensionIndexSequence=[index],
        SharedFunctionalGroupsSequence=[shared],
        PerFrameFunctionalGroupsSequence=[_segmented_frame(image, number) for number, image in enumerate(images, 1)],
        ReferencedSeriesSequence=[_series_of(images, "ReferencedInstanceSequence")],
    )
    masks = np.zeros((len(images), first.Rows, first.Columns), np.uint8)
    for mask in masks:
        x, y, across, down = (
            round(first.Rows * values.rng.uniform(low, low + 0.04)) for low in (0.26, 0.42, 0.07, 0.1)
        )
        cv2.ellipse(mask, (x, y), (across, down), values.rng.randrange(50), 0, 360, 1, cv2.FILLED)
    set_pixels(dataset, masks, 1, frames=True)
    dataset.BitsAllocated, dataset.PixelData = 1, np.packbits(masks, bitorder="little").tobytes()
    return Instance(dataset)


def _series_of(images: Sequence[Dataset], keyword: str) -> Dataset:
    return item(SeriesInstanceUID=images[0].SeriesInstanceUID, **{keyword: list(map(reference, images))})


def _contour(image: Dataset) -> Dataset:
    x, y, z = map(float, image.ImagePositionPatient)
    corners = ((100, 140), (130, 140), (135, 175), (100, 170))
    return item(
        ContourImageSequence=[reference(image)],
        ContourGeometricType="CLOSED_PLANAR",
        NumberOfContourPoints=len(corners),
        ContourData=[f"{value:.3f}" for across, down in corners for value in (x + across, y + down, z)],
    )


def _segmented_frame(image: Dataset, number: int) -> Dataset:
    source = reference(image)
    source.PurposeOfReferenceCodeSequence = [code("121322", "Source image for image processing operation")]
    return item(
        DerivationImageSequence=[
            item(SourceImageSequence=[source], DerivationCodeSequence=[code("113076", "Segmentation")])
        ],
        FrameContentSequence=[item(DimensionIndexValues=number)],
        PlanePositionSequence=[item(ImagePositionPatient=image.ImagePositionPatient)],
    )
