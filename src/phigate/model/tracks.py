"""The tracks and languages that a report is divided by."""

from enum import StrEnum

LANGUAGES = ("en", "es", "fr")


class VisionTrack(StrEnum):
    DOCUMENT = "document"
    IMAGE = "image"
    DICOM = "dicom_preview"
    WSI = "wsi_label_and_overview"
    OCR_CONFLICT = "ocr_conflict"
    MIXED_LANGUAGE = "mixed_language"
    CROSS_DOCUMENT = "cross_document"
