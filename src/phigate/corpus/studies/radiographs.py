"""Digital and computed radiographs, mammograms, and screens saved as Secondary Captures."""

from collections.abc import Callable
from random import Random
from typing import Any

import cv2
import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset

from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.dicom_file import code, set_pixels
from phigate.corpus.scenes import radiographs
from phigate.corpus.scenes.shapes import individual
from phigate.corpus.scenes.textures import Picture, gaussian
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Scanner, Series, Study
from phigate.corpus.studies.pictures import burn, details, frame_of
from phigate.corpus.studies.private_blocks import add_private_blocks

_DX = Scanner("Canon Inc.", "CXDI-710C")
_CR = Scanner("FUJIFILM Corporation", "FCR XG-1")
_MG = Scanner("HOLOGIC, Inc.", "Selenia Dimensions")
_BITS = 12
_WHITE = 2**_BITS - 1
_SIDE_PX, _STRIP_PX = 448, 64


def chest_radiograph(study: Study) -> Instance:
    canvas = _film(study.values.rng, radiographs.chest)
    burn(canvas, "bottom_left", details(study, "name", "born"), _WHITE)
    burn(canvas, "bottom_right", [*details(study, "mrn"), Span("120 kVp", KEEP)], _WHITE)
    series = study.series("DX", _DX, "Chest PA", BodyPartExamined="CHEST")
    region = code("51185008", "Chest", "SCT")
    return _digital(series, uid.DigitalXRayImageStorageForPresentation, canvas, region, ImageLaterality="U")


def mammogram(study: Study, canvas: Canvas) -> Instance:
    view = code("399162004", "cranio-caudal", "SCT")
    view.ViewModifierCodeSequence = []
    return _digital(
        study.series("MG", _MG, "Screening", BodyPartExamined="BREAST"),
        uid.DigitalMammographyXRayImageStorageForPresentation,
        canvas,
        code("76752008", "Breast", "SCT"),
        ImageLaterality="L",
        OrganExposed="BREAST",
        PositionerType="MAMMOGRAPHIC",
        ViewCodeSequence=[view],
    )


def knee_radiograph(study: Study, *, burned: bool) -> Instance:
    """A computed radiograph, stored with white as zero."""
    canvas = _film(study.values.rng, radiographs.knee)
    burn(canvas, "bottom_left", [Span("60 kVp", KEEP)], _WHITE)
    if burned:
        burn(canvas, "bottom_right", details(study, "name", "seen"), _WHITE)
    canvas.add_condition("monochrome1")
    dataset = study.series("CR", _CR, "Knee AP", BodyPartExamined="KNEE", Laterality="R", ViewPosition="AP").image(
        uid.ComputedRadiographyImageStorage,
        PatientOrientation=["L", "F"],
        PlateID=study.values.fresh("device_id"),
        ImagerPixelSpacing=["0.4", "0.4"],
        PixelSpacing=["0.4", "0.4"],
        WindowCenter=str(_WHITE // 2),
        WindowWidth=str(_WHITE),
    )
    set_pixels(dataset, _WHITE - canvas.pixels, _BITS)
    dataset.PhotometricInterpretation = "MONOCHROME1"
    return Instance(dataset, [canvas])


def secondary_capture(series: Series, canvas: Canvas, **more: Any) -> Dataset:
    usual = {"ConversionType": "WSD", "PatientOrientation": "", "ImageType": ["DERIVED", "SECONDARY"]}
    dataset = series.image(uid.SecondaryCaptureImageStorage, **usual | more)
    set_pixels(dataset, canvas.pixels)
    return dataset


def _digital(series: Series, sop_class: str, canvas: Canvas, region: Dataset, **more: Any) -> Instance:
    values = series.study.values
    dataset = series.image(
        sop_class,
        PresentationIntentType="FOR PRESENTATION",
        ImageType=["ORIGINAL", "PRIMARY", ""],
        AnatomicRegionSequence=[region],
        PatientOrientation=["L", "F"],
        BurnedInAnnotation=values.rng.choice(("YES", "NO")),
        DetectorType="SCINTILLATOR",
        DetectorID=values.fresh("device_id"),
        ImagerPixelSpacing=["0.8", "0.8"],
        AcquisitionContextSequence=[],
        PixelIntensityRelationship="LOG",
        PixelIntensityRelationshipSign=-1,
        RescaleIntercept="0",
        RescaleSlope="1",
        RescaleType="US",
        PresentationLUTShape="IDENTITY",
        WindowCenter=str(_WHITE // 2),
        WindowWidth=str(_WHITE),
        LossyImageCompression="00",
        **more,
    )
    set_pixels(dataset, canvas.pixels, _BITS)
    add_private_blocks(dataset, series.study)
    return Instance(dataset, [canvas])


def _film(rng: Random, draw: Callable[[Random], Picture]) -> Canvas:
    """A radiograph over an unexposed strip."""
    size = _SIDE_PX, _SIDE_PX
    exposed = cv2.resize(individual(draw(rng), rng), size) * _WHITE + 28 * gaussian(rng, size)
    return frame_of(np.pad(np.clip(exposed, 0, _WHITE).astype(np.uint16), ((0, _STRIP_PX), (0, 0))))
