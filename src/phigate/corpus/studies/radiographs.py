"""Digital and computed radiographs, and screens saved as Secondary Captures."""

from collections.abc import Callable
from random import Random
from typing import Any

import cv2
import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset

from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.dicom_file import code, item, set_pixels
from phigate.corpus.scenes import radiographs
from phigate.corpus.scenes.shapes import individual
from phigate.corpus.scenes.textures import Picture, gaussian
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Scanner, Series, Study
from phigate.corpus.studies.pictures import burn, details, frame_of
from phigate.corpus.studies.private_blocks import add_private_blocks

_DX = Scanner("Canon Inc.", "CXDI-710C")
_CR = Scanner("FUJIFILM Corporation", "FCR XG-1")
_BITS = 12
_WHITE = 2**_BITS - 1
_SIDE_PX, _STRIP_PX = 448, 64


def chest_radiograph(study: Study) -> Instance:
    canvas = _film(study.values.rng, radiographs.chest)
    burn(canvas, "bottom_left", details(study, "name", "born"), _WHITE)
    burn(canvas, "bottom_right", [*details(study, "mrn"), Span("120 kVp", KEEP)], _WHITE)
    return digital_radiograph(study, canvas)


def digital_radiograph(study: Study, canvas: Canvas) -> Instance:
    series = study.series("DX", _DX, "Chest PA", BodyPartExamined="CHEST", PresentationIntentType="FOR PRESENTATION")
    dataset = series.image(
        uid.DigitalXRayImageStorageForPresentation,
        ImageType=["ORIGINAL", "PRIMARY"],
        ImageLaterality="U",
        AnatomicRegionSequence=[code("51185008", "Chest", "SCT")],
        PatientOrientation=["L", "F"],
        BurnedInAnnotation=study.values.rng.choice(("YES", "NO")),
        **_detector(study),
    )
    set_pixels(dataset, canvas.pixels, _BITS)
    add_private_blocks(dataset, study)
    return Instance(dataset, [canvas])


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


def _detector(study: Study) -> dict[str, Any]:
    """What every digital X-ray image says of its detector and its grey scale."""
    attributes = item(DetectorType="SCINTILLATOR", DetectorID=study.values.fresh("device_id"))
    attributes.update(item(ImagerPixelSpacing=["0.8", "0.8"], AcquisitionContextSequence=[]))
    attributes.update(item(PixelIntensityRelationship="LOG", PixelIntensityRelationshipSign=-1))
    attributes.update(item(RescaleIntercept="0", RescaleSlope="1", RescaleType="US", PresentationLUTShape="IDENTITY"))
    attributes.update(item(WindowCenter=str(_WHITE // 2), WindowWidth=str(_WHITE), LossyImageCompression="00"))
    return {element.keyword: element.value for element in attributes}


def _film(rng: Random, draw: Callable[[Random], Picture]) -> Canvas:
    """A radiograph over an unexposed strip."""
    size = _SIDE_PX, _SIDE_PX
    exposed = cv2.resize(individual(draw(rng), rng), size) * _WHITE + 28 * gaussian(rng, size)
    return frame_of(np.pad(np.clip(exposed, 0, _WHITE).astype(np.uint16), ((0, _STRIP_PX), (0, 0))))
