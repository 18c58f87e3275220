"""Presidio's image redactor, for images and DICOM. It masks pixels, and leaves a DICOM's header alone."""

import importlib.util
import io
import shutil
from typing import TYPE_CHECKING

from phigate.candidates.adapters.packages import missing_extra, package_provenance
from phigate.candidates.inputs import UNSUPPORTED, main_assets
from phigate.model.exchange import VisionInput, VisionOutput

if TYPE_CHECKING:
    from pydicom import Dataset

_MODEL = "en_core_web_lg"


class Presidio:
    local_only = True

    @staticmethod
    def missing() -> str | None:
        # Presidio would try to download a missing model.
        model = f"python -m spacy download {_MODEL}"
        remedies = [
            missing_extra("presidio_image_redactor", "presidio"),
            None if importlib.util.find_spec(_MODEL) else model,
            None if shutil.which("tesseract") else "install Tesseract (Debian's tesseract-ocr)",
        ]
        return "; ".join(filter(None, remedies)) or None

    def __init__(self) -> None:
        import pytesseract
        import tldextract
        from presidio_image_redactor import DicomImageRedactorEngine, ImageAnalyzerEngine, ImageRedactorEngine

        # Its e-mail recogniser would fetch the list of domain suffixes. This uses the copy in the package.
        tldextract.tldextract.TLD_EXTRACTOR = tldextract.TLDExtract(suffix_list_urls=(), cache_dir=None)
        analyzer = ImageAnalyzerEngine()
        self._images = ImageRedactorEngine(analyzer)
        self._dicom = DicomImageRedactorEngine(analyzer)
        packages = ["presidio_image_redactor", "presidio_analyzer", _MODEL]
        tesseract = str(pytesseract.get_tesseract_version())
        self.provenance = package_provenance(packages, [*packages, "spacy"], tesseract=tesseract)

    def process(self, request: VisionInput) -> VisionOutput:
        pages = []
        for asset in main_assets(request):
            redact = {"raster": self._redact_image, "dicom": self._redact_dicom}.get(asset.kind)
            exports = redact(io.BytesIO(asset.payload[:])) if redact else []
            if not exports:
                return UNSUPPORTED
            pages += exports
        return VisionOutput(pages=tuple(pages))

    def _redact_image(self, file: io.BytesIO) -> list[bytes]:
        from PIL import Image, ImageOps, ImageSequence

        exports = []
        for frame in ImageSequence.Iterator(Image.open(file)):
            page = ImageOps.exif_transpose(frame)
            # Converting 16-bit grey would clip it to white.
            page = page if page.mode in {"L", "RGB", "I;16"} else page.convert("RGB")
            export = io.BytesIO()
            self._images.redact(page, fill=0).save(export, "PNG", compress_level=1)
            exports.append(export.getvalue())
        return exports

    def _redact_dicom(self, file: io.BytesIO) -> list[bytes]:
        import pydicom

        dataset = pydicom.dcmread(file, force=True)
        if not _is_one_plain_frame(dataset):
            return []
        export = io.BytesIO()
        self._dicom.redact(dataset).save_as(export)
        return [export.getvalue()]


def _is_one_plain_frame(dataset: "Dataset") -> bool:
    """Presidio reads a DICOM as one picture, grey or with three 8-bit samples."""
    grey = str(dataset.get("PhotometricInterpretation")).startswith("MONOCHROME")
    colour = (dataset.get("SamplesPerPixel"), dataset.get("BitsAllocated")) == (3, 8)
    return "PixelData" in dataset and int(dataset.get("NumberOfFrames") or 1) == 1 and (grey or colour)
