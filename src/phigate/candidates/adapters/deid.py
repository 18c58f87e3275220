"""pydicom's deid, with the recipe that it ships: pixel boxes for the scanners that it knows, then header rules."""

import io
from pathlib import Path

from phigate.candidates.adapters.packages import missing_extra, package_provenance
from phigate.candidates.inputs import UNSUPPORTED, main_assets
from phigate.candidates.scratch import private_folder, remove_folder
from phigate.model.exchange import VisionInput, VisionOutput
from phigate.model.payloads import Payload, write_payload


class Deid:
    local_only = True

    @staticmethod
    def missing() -> str | None:
        return missing_extra("deid", "deid")

    def __init__(self) -> None:
        from deid.dicom import DicomCleaner, replace_identifiers

        self._cleaner = DicomCleaner()
        self._replace_identifiers = replace_identifiers
        self.provenance = package_provenance(["deid"], ["deid"])

    def process(self, request: VisionInput) -> VisionOutput:
        if any(asset.kind != "dicom" for asset in main_assets(request)):
            return UNSUPPORTED
        return VisionOutput(pages=tuple(self._cleaned(asset.payload) for asset in main_assets(request)))

    def _cleaned(self, payload: Payload) -> bytes:
        folder = private_folder()  # deid's pixel cleaner takes only paths
        try:
            path = folder / "image.dcm"
            write_payload(path, payload)
            [dataset] = self._replace_identifiers(self._mask_pixels(path), deid=self._cleaner.recipe)
        finally:
            remove_folder(folder)
        export = io.BytesIO()
        dataset.save_as(export)
        return export.getvalue()

    def _mask_pixels(self, path: Path) -> str:
        """Its pixel rules match on the header, so they go first. Where none gives a box, the pixels stay as stored."""
        found = self._cleaner.detect(str(path))
        if not any(rule.get("coordinates") for rule in found["results"]):
            return str(path)
        self._cleaner.clean()
        return str(self._cleaner.save_dicom(str(path.parent)))
