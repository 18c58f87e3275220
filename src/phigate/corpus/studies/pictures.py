"""What a scanner draws on and beside a study's frames: text in the corners, overlays and icons."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from phigate.corpus.canvas import Canvas, DoesNotFit, Span, fitted
from phigate.corpus.dicom_file import set_overlay
from phigate.corpus.lettering import SANS, Colour, Pen
from phigate.corpus.studies.files import Instance
from phigate.corpus.studies.hierarchy import Study
from phigate.corpus.suites.containers.pictures import one_bit
from phigate.model.tags import tag_path

Corner = Literal["top_left", "top_right", "bottom_left", "bottom_right"]

_MARGIN_PX = 8
_OVERLAY_SIZE = 240, 32
_FIRST_OVERLAY, _OVERLAY_DATA = 0x6000, 0x3000


def frame_of(pixels: NDArray[Any], frame: int = 0) -> Canvas:
    """A frame whose middle is anatomy to keep."""
    canvas = Canvas(pixels, frame=frame)
    width, height = canvas.size
    canvas.keep_region((width * 7 // 20, height * 7 // 20, width * 13 // 20, height * 13 // 20))
    return canvas


def details(study: Study, *names: str) -> list[Span]:
    """Some of the patient's details, as a console shows them."""
    patient = study.patient
    spans = {
        "name": Span(f"{patient.name.family}, {patient.name.given}".upper(), "name"),
        "mrn": Span(patient.mrn, "mrn"),
        "born": Span(patient.spell(patient.born), "birth_date"),
        "seen": Span(patient.spell(patient.seen), "date"),
        "accession": Span(patient.accession, "accession"),
        "clinician": Span(patient.clinician.full, "clinician"),
    }
    return [spans[name] for name in names]


def burn(canvas: Canvas, corner: Corner, lines: Sequence[Span], colour: Colour) -> None:
    width, height = canvas.size
    pen = Pen(SANS.regular, 14, colour)
    top = _MARGIN_PX if corner.startswith("top") else height - _MARGIN_PX - len(lines) * pen.line_px
    right = corner.endswith("right")
    for number, span in enumerate(lines):
        at = width - _MARGIN_PX if right else _MARGIN_PX, top + number * pen.line_px
        canvas.write(span, at, fitted([span], pen, width // 2 - 2 * _MARGIN_PX), "right" if right else "left")
    if canvas.is_crowded():
        raise DoesNotFit


def add_overlays(instance: Instance, overlays: Sequence[Sequence[Span | None]]) -> None:
    """Each overlay has a span for each of its frames, or None where a frame holds only a rule."""
    plane = 0
    for number, spans in enumerate(overlays):
        group = _FIRST_OVERLAY + 2 * number
        frames = np.zeros((len(spans), *_OVERLAY_SIZE[::-1]), np.uint8)
        for frame, span in enumerate(spans):
            if span:
                canvas = one_bit(_OVERLAY_SIZE, span, "overlay", (8, 8))
                frames[frame] = canvas.pixels
                tag = tag_path([group << 16 | _OVERLAY_DATA])
                instance.others += [replace(item, frame=plane, tag=tag) for item in canvas.identifiers]
            else:
                frames[frame, 16, 8 : 40 + 8 * frame] = 1
            plane += 1
        set_overlay(instance.dataset, group, frames, (1 + number * _OVERLAY_SIZE[1], 1))
