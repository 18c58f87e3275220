"""One case of a suite, drawn on one background."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from phigate.corpus.backgrounds.pictures import main_planes, shown, tissue_patch
from phigate.corpus.backgrounds.planting import BLACK_AND_WHITE, Placed, lay_out, plant
from phigate.corpus.canvas import Canvas, Span, fitted
from phigate.corpus.lettering import SANS, Pen, Symbology
from phigate.corpus.people import make_patient
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.suites.containers.secrets import File, Secrets
from phigate.formats.contents import Contents
from phigate.model.cases import VisionCase
from phigate.model.payloads import Payload
from phigate.model.tracks import VisionTrack

_LABEL_SIZE = 560, 400
_LABEL_PEN = Pen(SANS.regular, 30, 24)


class BackgroundCase:
    """The `containers` suite gets its hiding places, and the others get PNGs and a plain DICOM."""

    def __init__(self, recipe: CaseRecipe) -> None:
        self._recipe, self._rng = recipe, recipe.rng("background")
        self._native = recipe.suite == "containers"
        self._secrets = Secrets(recipe)
        self._patient = make_patient(self._rng, recipe.language, recipe.marker)

    def draw(self, payload: Payload, contents: Contents) -> VisionCase:
        if contents.pyramid is not None:
            files = self._slide(tissue_patch(contents.pyramid, self._rng))
        elif self._recipe.track == VisionTrack.DICOM:
            files = [self._dicom(payload, contents)]
        else:
            files = [self._image(shown(main_planes(contents)[0]))]
        return self._recipe.case(files, languages=[self._recipe.language])

    def _image(self, pixels: NDArray[Any]) -> File:
        if not self._native:
            return self._planted(pixels).png("image.png")
        from phigate.corpus.suites.containers.photos import jpeg_file

        whole_blocks = pixels[: pixels.shape[0] // 8 * 8, : pixels.shape[1] // 8 * 8]
        return jpeg_file(self._recipe.index, self._planted(np.ascontiguousarray(whole_blocks)), self._secrets)

    def _dicom(self, payload: Payload, contents: Contents) -> File:
        from phigate.corpus.backgrounds.dicom import DicomGround
        from phigate.corpus.dicom_file import encode_dataset, header_identifiers
        from phigate.corpus.suites.containers.dicom_header import add_icon, add_overlay, hide_in_header

        planes, secrets = main_planes(contents), self._secrets
        placed = self._lay_out(shown(planes[0]))
        patient = None if self._native else self._patient
        dataset, canvases = DicomGround.read(payload, planes).planted(placed, patient, self._rng)
        if self._native:
            hide_in_header(dataset, secrets)
            canvases += [add_icon(dataset, secrets), add_overlay(dataset, secrets)]
        else:
            for item in header_identifiers(dataset):
                secrets.hide(item.place, item.kind, item.text)
        return secrets.file("image.dcm", encode_dataset(dataset), "dicom", canvases)

    def _slide(self, tissue: NDArray[Any]) -> list[File]:
        if not self._native:
            return [self._label().png("label.png"), self._planted(tissue).png("overview.png")]
        from phigate.corpus.suites.containers.slides import slide_file

        return [slide_file(self._recipe.index, tissue, self._secrets)]

    def _label(self) -> Canvas:
        width, height = _LABEL_SIZE
        canvas = Canvas(np.full((height, width, 3), 246, np.uint8))
        symbology: Symbology = self._rng.choice(("QRCode", "DataMatrix"))
        canvas.barcode(self._recipe.marker, (40, 40), symbology, module_px=6, dark=_LABEL_PEN.colour)
        for line, span in enumerate(self._spans()[:3]):
            canvas.write(span, (40, 216 + line * _LABEL_PEN.line_px), fitted([span], _LABEL_PEN, width - 80))
        return canvas

    def _planted(self, pixels: NDArray[Any]) -> Canvas:
        return plant(pixels, self._lay_out(pixels), BLACK_AND_WHITE)

    def _lay_out(self, view: NDArray[Any]) -> list[Placed]:
        return lay_out(view, self._spans(), self._rng, hard=self._recipe.suite == "hard")

    def _spans(self) -> list[Span]:
        if self._native:
            return [self._secrets.number_span(), self._secrets.name_span()]
        patient = self._patient
        return [
            Span(patient.mrn, "mrn"),
            Span(patient.name.on_screen(self._rng), "name"),
            Span(patient.spell(patient.born), "birth_date"),
            Span(patient.institution, "institution"),
        ]
