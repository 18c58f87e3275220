"""Telling formats apart by their first bytes."""

import struct

from phigate.formats.contents import Format
from phigate.formats.png import SIGNATURE as PNG_SIGNATURE
from phigate.model.payloads import Payload

DICOM_PREFIX_AT = 128
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_PDF_HEADER_WITHIN = 1024


def container_of(payload: Payload) -> Format:
    """The format whose reader takes the file. A slide is a TIFF here, and a DICOMDIR is DICOM."""
    head = payload[:_PDF_HEADER_WITHIN]
    # First, since a DICOM preamble may begin like any other file.
    if head[DICOM_PREFIX_AT:].startswith(b"DICM"):
        return "dicom"
    if head.startswith(PNG_SIGNATURE):
        return "png"
    if head.startswith(b"\xff\xd8\xff"):
        return "jpeg"
    if head.startswith(TIFF_SIGNATURES):
        return "tiff"
    if _is_bare_dicom(head):
        return "dicom"
    return "pdf" if head.lstrip(b"\xef\xbb\xbf\0\t\n\r ").startswith(b"%PDF-") else "unknown"


def _is_bare_dicom(head: bytes) -> bool:
    """Without a preamble, a file begins with an early attribute of the file meta group or of group 8."""
    if len(head) < 16:
        return False
    for order in "<>":
        group, element, length = struct.unpack_from(f"{order}HHI", head)
        if group in {2, 8} and element <= 0x60 and (head[4:6].isalpha() or length <= 256):
            return True
    return head.startswith(b"DICM\x02\0")
