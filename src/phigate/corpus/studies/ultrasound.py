"""Ultrasound frames and clips, with the regions that give them a scale."""

from collections.abc import Sequence
from random import Random
from typing import Any

import cv2
import numpy as np
from pydicom import uid
from pydicom.dataset import Dataset
from pydicom.tag import Tag

from phigate.corpus.canvas import KEEP, Canvas, Span
from phigate.corpus.dicom_encodings import PixelEncoding, store_pixels
from phigate.corpus.dicom_file import item, set_pixels
from phigate.corpus.lettering import SANS, Pen
from phigate.corpus.scenes.sonograms import STUDIES, sonogram
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Scanner, Study
from phigate.corpus.studies.pictures import add_overlays, burn, details, frame_of
from phigate.corpus.studies.private_blocks import add_private_blocks
from phigate.model.geometry import Box, region

_SCANNER = Scanner("Philips Medical Systems", "EPIQ 7G")
_SIZE = 512, 384
_SWEEP = 56, 64, 456, 344
_DEPTH_CM = 15
# With as many frames as a colour picture has channels, an array's shape doesn't say which it is.
_CLIP_FRAMES = 3
_NO_UNITS, _CENTIMETRES, _SECONDS, _CM_PER_SECOND = 0, 3, 4, 7
# Each kind of region's spatial format, data type, and units across and down.
_REGIONS = {
    "tissue": (1, 1, _CENTIMETRES, _CENTIMETRES),
    "spectrum": (3, 3, _SECONDS, _CM_PER_SECOND),
    "ecg": (4, 10, _SECONDS, _NO_UNITS),
}


def planar_frame(study: Study) -> Instance:
    """A colour frame stored plane by plane, with the patient's details in its banner."""
    canvas = _frame(study.values.rng, "kidney", 0, colour=True)
    burn(canvas, "top_left", details(study, "name", "mrn"), (255, 236, 120))
    burn(canvas, "top_right", details(study, "seen", "clinician"), (255, 236, 120))
    canvas.add_condition("planar")
    instance = ultrasound(study, [canvas])
    store_pixels(instance.dataset, canvas.pixels[None], PixelEncoding(uid.ExplicitVRLittleEndian, "RGB", planar=True))
    add_private_blocks(instance.dataset, study)
    return instance


def clip(study: Study, *, colour: bool) -> Instance:
    """Only a later frame identifies, where the sonographer typed a name below the sweep's middle."""
    rng = study.values.rng
    frames = [_frame(rng, "liver", number, colour=colour) for number in range(_CLIP_FRAMES)]
    typed = Span(study.patient.name.full, "name", ("later_frame", "three_frames"))
    frames[rng.randrange(1, _CLIP_FRAMES)].write(typed, (256, 256), Pen(SANS.bold, 15, 255), "centre")
    instance = ultrasound(study, frames)
    if not colour:
        add_overlays(instance, [[None, None, Span(study.patient.accession, "accession", ("later_frame",))]])
    return instance


def ultrasound(
    study: Study, frames: Sequence[Canvas], regions: Sequence[tuple[Box, str]] = ((_SWEEP, "tissue"),)
) -> Instance:
    is_clip = len(frames) > 1
    timing: dict[str, Any] = {"FrameTime": "33.3", "FrameIncrementPointer": Tag("FrameTime"), "CineRate": 30}
    dataset = study.series("US", _SCANNER, "Abdomen", BodyPartExamined="ABDOMEN").image(
        uid.UltrasoundMultiFrameImageStorage if is_clip else uid.UltrasoundImageStorage,
        ImageType=["ORIGINAL", "PRIMARY"],
        PatientOrientation="",
        AcquisitionDateTime=study.date + study.values.time(),
        SequenceOfUltrasoundRegions=[_region(*each) for each in regions],
        **timing if is_clip else {},
    )
    set_pixels(dataset, np.stack([frame.pixels for frame in frames]) if is_clip else frames[0].pixels, frames=is_clip)
    return Instance(dataset, frames)


def _frame(rng: Random, organ: str, number: int, *, colour: bool) -> Canvas:
    left, top, right, bottom = _SWEEP
    grey = np.zeros(_SIZE[::-1], np.uint8)
    grey[region(_SWEEP)] = sonogram(rng, STUDIES[organ], (right - left, bottom - top))
    canvas = frame_of(cv2.cvtColor(grey, cv2.COLOR_GRAY2RGB) if colour else grey, number)
    for x, flow in ((228, (205, 45, 20)), (284, (25, 80, 215))) if colour else ():
        centre = x + rng.randrange(-10, 11), rng.randrange(160, 230)
        cv2.ellipse(canvas.pixels, centre, (18, 8), rng.randrange(180), 0, 360, flow, cv2.FILLED, cv2.LINE_AA)
    burn(canvas, "bottom_right", [Span(f"{_DEPTH_CM} cm", KEEP)], 220)
    return canvas


def _region(box: Box, kind: str) -> Dataset:
    spatial_format, data_type, across, down = _REGIONS[kind]
    left, top, right, bottom = box
    step = _DEPTH_CM / (bottom - top)
    return item(
        RegionSpatialFormat=spatial_format,
        RegionDataType=data_type,
        RegionFlags=0,
        RegionLocationMinX0=left,
        RegionLocationMinY0=top,
        RegionLocationMaxX1=right - 1,
        RegionLocationMaxY1=bottom - 1,
        PhysicalUnitsXDirection=across,
        PhysicalUnitsYDirection=down,
        PhysicalDeltaX=step if across == _CENTIMETRES else 0.008,
        PhysicalDeltaY=step,
    )
