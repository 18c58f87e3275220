"""Telling formats apart by their first bytes."""

import re
import struct

from phigate.formats.contents import Format
from phigate.formats.png import SIGNATURE as PNG_SIGNATURE
from phigate.model.payloads import Payload

DICOM_PREFIX_AT = 128
TIFF_SIGNATURES = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
JPEG, J2K, JP2 = b"\xff\xd8\xff", b"\xff\x4f\xff\x51", b"\0\0\0\x0cjP  "
GZIP, BZIP2, XZ = b"\x1f\x8b\x08", b"BZh", b"\xfd7zXZ\0"
ZIP_SIGNATURES = (b"PK\x03\x04", b"PK\x05\x06")
UTF16_MARKS = (b"\xff\xfe", b"\xfe\xff")
WEBP = rb"RIFF....WEBP"
BMP = rb"BM....\0\0\0\0..\0\0[\x0c\x28\x34\x38\x6c\x7c]\0\0\0"
_STARTS: dict[Format, re.Pattern[bytes]] = {
    "png": re.compile(re.escape(PNG_SIGNATURE)),
    "jpeg": re.compile(JPEG),
    "tiff": re.compile(b"|".join(map(re.escape, TIFF_SIGNATURES))),
    "jpeg_2000": re.compile(J2K + b"|" + JP2),
    "webp": re.compile(WEBP, re.DOTALL),
    "bmp": re.compile(BMP, re.DOTALL),
    "numpy": re.compile(rb"\x93NUMPY"),
    "nifti": re.compile(rb"(?:\x5c\x01\0\0|\0\0\x01\x5c).{340}n\+1\0|....n\+2\0\r\n", re.DOTALL),
    "archive": re.compile(b"|".join([*ZIP_SIGNATURES, GZIP, XZ, BZIP2 + rb"[1-9](?:1AY&SY|\x17rE8P)"])),
    "pdf": re.compile(rb"[\xef\xbb\xbf\0\t\n\r ]*%PDF-"),
}
_HEAD_BYTES = 1024
# All but white space, and the backspaces and colour codes of a terminal's log.
_CONTROL_BYTE = re.compile(rb"[\x00-\x07\x0e-\x1a\x1c-\x1f]")


def container_of(payload: Payload) -> Format:
    """The format whose reader takes the file. A slide is a TIFF here, and a DICOMDIR is DICOM."""
    head = payload[:_HEAD_BYTES]
    # First, since a DICOM preamble may begin like any other file.
    if head[DICOM_PREFIX_AT:].startswith(b"DICM"):
        return "dicom"
    if is_tar(head):
        return "archive"
    for file_format, start in _STARTS.items():
        if start.match(head):
            return file_format
    if _is_bare_dicom(head):
        return "dicom"
    return "text" if head.startswith(UTF16_MARKS) or is_plain_text(head) else "unknown"


def is_tar(payload: Payload) -> bool:
    return payload[257:263] in {b"ustar\0", b"ustar "}


def is_plain_text(data: bytes) -> bool:
    return not _CONTROL_BYTE.search(data)


def _is_bare_dicom(head: bytes) -> bool:
    """Without a preamble, a file begins with an early attribute of the file meta group or of group 8."""
    if len(head) < 16:
        return False
    for order in "<>":
        group, element, length = struct.unpack_from(f"{order}HHI", head)
        if group in {2, 8} and element <= 0x60 and (head[4:6].isalpha() or length <= 256):
            return True
    return head.startswith(b"DICM\x02\0")
