"""One case of a suite, drawn on one background."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from phigate.corpus.backgrounds.content import Content
from phigate.corpus.backgrounds.existing_text import cover, find_printed
from phigate.corpus.backgrounds.pictures import main_planes, shown, tissue_patch
from phigate.corpus.backgrounds.planting import BLACK_AND_WHITE
from phigate.corpus.canvas import Canvas, fitted
from phigate.corpus.lettering import SANS, Pen, Symbology
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.suites.containers.secrets import File, Secrets
from phigate.formats.contents import Contents, Plane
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

    def draw(self, payload: Payload, contents: Contents) -> VisionCase:
        planes = main_planes(contents)
        if contents.pyramid is not None:
            files = self._slide(tissue_patch(contents.pyramid, self._rng))
        elif self._recipe.track == VisionTrack.DICOM:
            files = [self._dicom(payload, planes)]
        else:
            files = [self._image(shown(planes[0]), _modality(payload) if contents.format == "dicom" else "")]
        return self._recipe.case(files, languages=[self._recipe.language])

    def _image(self, pixels: NDArray[Any], modality: str) -> File:
        content = Content(self._recipe, self._secrets, modality)
        if not self._native:
            return _planted(pixels, content).png("image.png")
        from phigate.corpus.suites.containers.photos import jpeg_file

        whole_blocks = pixels[: pixels.shape[0] // 8 * 8, : pixels.shape[1] // 8 * 8]
        return jpeg_file(self._recipe.index, _planted(np.ascontiguousarray(whole_blocks), content), self._secrets)

    def _dicom(self, payload: Payload, planes: Sequence[Plane]) -> File:
        from phigate.corpus.backgrounds.dicom import DicomGround, frames_to_use
        from phigate.corpus.dicom_file import attribute_texts, encode_dataset, header_identifiers
        from phigate.corpus.suites.containers.dicom_header import add_icon, add_overlay, hide_in_header

        ground, used, secrets = DicomGround.read(payload, planes), frames_to_use(planes), self._secrets
        header_words = " ".join(text for _, _, text in attribute_texts(ground.technical))
        content = Content(self._recipe, secrets, ground.technical.get("Modality", ""), header_words)
        layout = content.lay_out(list(map(shown, used)), find_printed([plane.pixels() for plane in used]))
        dataset, canvases = ground.planted(layout, None if self._native else content.patient, self._rng)
        if self._native:
            hide_in_header(dataset, secrets)
            canvases += [add_icon(dataset, secrets), add_overlay(dataset, secrets)]
        if "FrameOfReferenceUID" in dataset:
            secrets.hide("uid", "uid", dataset.FrameOfReferenceUID)
        asset, key = secrets.file("image.dcm", encode_dataset(dataset), "dicom", canvases)
        in_header = () if self._native else header_identifiers(dataset)
        return asset, replace(key, identifiers=key.identifiers + in_header)

    def _slide(self, tissue: NDArray[Any]) -> list[File]:
        cover(tissue, find_printed([tissue]))
        if self._native:
            from phigate.corpus.suites.containers.slides import slide_file

            return [slide_file(self._recipe.index, tissue, self._secrets)]
        content = Content(self._recipe, self._secrets, "SM")
        (overview,) = content.lay_out([tissue], ()).plant([tissue], BLACK_AND_WHITE)
        return [self._label(content).png("label.png"), overview.png("overview.png")]

    def _label(self, content: Content) -> Canvas:
        width, height = _LABEL_SIZE
        canvas = Canvas(np.full((height, width, 3), 246, np.uint8))
        symbology: Symbology = self._rng.choice(("QRCode", "DataMatrix"))
        canvas.barcode(self._recipe.marker, (40, 40), symbology, module_px=6, dark=_LABEL_PEN.colour)
        for line, span in enumerate(content.spans[:3]):
            canvas.write(span, (40, 216 + line * _LABEL_PEN.line_px), fitted([span], _LABEL_PEN, width - 80))
        return canvas


def _planted(pixels: NDArray[Any], content: Content) -> Canvas:
    return content.lay_out([pixels], find_printed([np.atleast_3d(pixels)])).plant([pixels], BLACK_AND_WHITE)[0]


def _modality(payload: Payload) -> str:
    from phigate.corpus.backgrounds.dicom import read_header

    return str(read_header(payload).get("Modality", ""))
