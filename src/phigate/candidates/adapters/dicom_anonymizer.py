"""Kitware's dicom-anonymizer, with its default rules. It edits headers, and leaves pixels alone."""

import io

from phigate.candidates.adapters.packages import missing_extra, package_provenance
from phigate.candidates.inputs import UNSUPPORTED, main_assets
from phigate.model.exchange import VisionInput, VisionOutput


class DicomAnonymizer:
    local_only = True

    @staticmethod
    def missing() -> str | None:
        return missing_extra("dicomanonymizer", "dicom-anonymizer")

    def __init__(self) -> None:
        from dicomanonymizer import anonymize_dicom_file

        self._anonymize = anonymize_dicom_file
        self.provenance = package_provenance(["dicomanonymizer"], ["dicom-anonymizer"])

    def process(self, request: VisionInput) -> VisionOutput:
        if any(asset.kind != "dicom" for asset in main_assets(request)):
            return UNSUPPORTED
        return VisionOutput(pages=tuple(self._anonymized(asset.payload[:]) for asset in main_assets(request)))

    def _anonymized(self, payload: bytes) -> bytes:
        export = io.BytesIO()
        self._anonymize(io.BytesIO(payload), export)
        return export.getvalue()
