"""Finding the files that lie inside other data: by signature, and in base64 or hex."""

import binascii
import re
from collections.abc import Callable, Iterator
from functools import cache, lru_cache, partial

from phigate.formats import limits
from phigate.formats.png import SIGNATURE as PNG_SIGNATURE
from phigate.formats.signatures import BMP, DICOM_PREFIX_AT, JPEG, WEBP
from phigate.model.payloads import Payload

_SMALLEST_FILE_BYTES, _LONGEST_REMEMBERED = 20, 4096
_DICOM = b"DICM\x02\0"
# Each pattern begins with fixed bytes, which the regular expression engine finds quickly.
_SIGNATURES = tuple(
    re.compile(pattern, re.DOTALL)
    for pattern in (
        re.escape(PNG_SIGNATURE),
        rb"\xff\xd8\xff[\xc0-\xc4\xdb\xdd\xe0-\xef\xfe]",
        rb"II(?:\*\0|\+\0\x08\0\0\0)",
        rb"MM\0(?:\*|\+\0\x08\0\0)",
        _DICOM,
        rb"%PDF-\d",
        rb"GIF8[79]a",
        WEBP,
        BMP,
        rb"\x93NUMPY[\x01-\x03]\0",
        rb"\0\0\0\x0cjP  \r\n",
        rb"\xff\x4f\xff\x51\0",
        rb"\x1f\x8b\x08[\0-\x1f]",
        rb"PK\x03\x04",
        rb"BZh[1-9]1AY&SY",
        rb"\xfd7zXZ\0",
    )
)
# PNG, JPEG, TIFF in both byte orders, PDF, GIF, WebP and gzip, as base64 spells them.
_BASE64_SIGNATURES = tuple(
    re.compile(re.escape(start) + rb"(?:[A-Za-z0-9+/\r\n]|&#xA;){40,}+")
    for start in (b"iVBORw0KGg", b"/9j/", b"SUkqA", b"TU0AK", b"JVBERi0", b"R0lGOD", b"UklGR", b"H4sI")
)
ZLIB_STARTS = (b"\x78\x01", b"\x78\x5e", b"\x78\x9c", b"\x78\xda")
_JPEG_SEGMENT = re.compile(rb"\0{0,16}\xff{1,16}([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)
_SCAN, _SCAN_HEADER = b"\xda", re.compile(rb"\0(?:\x08\x01|\x0a\x02|\x0c\x03|\x0e\x04)")
_MOST_HEADER_SEGMENTS = 300
SHORTEST_RUN = 24
_LONGEST_UID = 64
# Lines of an encoded run are long, so short lines and words beside it don't shift its alignment.
_ENCODED_RUN = re.compile(rf"(?:[A-Za-z0-9+/_-]{{{SHORTEST_RUN},}}+(?:\r?\n|&#xA;)?)++[A-Za-z0-9+/_-]*+")
_HEX = re.compile(rb"[0-9A-Fa-f]+")
_URL_SAFE = bytes.maketrans(b"-_", b"+/")


def inner_file_starts(data: Payload) -> Iterator[tuple[int, Callable[[], bytes]]]:
    """Each offset at which a file seems to begin, in order, with a function that gives the bytes from there on."""
    if data[:2] in ZLIB_STARTS:
        yield 0, lambda: data[:]
    if len(data) < _SMALLEST_FILE_BYTES or (len(data) <= _LONGEST_REMEMBERED and not _has_a_signature(data[:])):
        return
    starts: list[tuple[int, Callable[[], bytes]]] = []
    for signature in _SIGNATURES:
        for match in signature.finditer(data):
            start = match.start()
            if match[0].startswith(JPEG) and not _has_jpeg_header(data, start):
                continue
            limits.require_within(len(starts) + 1, limits.MAX_NESTED_FILES, "files inside one file")
            if match[0] == _DICOM and start >= DICOM_PREFIX_AT:
                start -= DICOM_PREFIX_AT
            starts.append((start, partial(_rest, data, start)))
    for signature in _BASE64_SIGNATURES:
        starts += [(match.start(), partial(_from_base64, match[0])) for match in signature.finditer(data)]
    for start, rest in sorted(starts, key=lambda pair: pair[0]):
        yield start, cache(rest)


def decoded_runs(text: str) -> Iterator[bytes]:
    """The bytes of each long run of base64 or hex in a text."""
    if len(text) <= _LONGEST_UID and not text.strip("0123456789."):
        return
    for match in _ENCODED_RUN.finditer(text):
        digits = b"".join(match[0].encode().split())
        if digits.isdigit() and len(digits) <= _LONGEST_UID:
            continue
        yield binascii.a2b_hex(digits[: len(digits) // 2 * 2]) if _HEX.fullmatch(digits) else _from_base64(digits)


@lru_cache(maxsize=256)
def _has_a_signature(data: bytes) -> bool:
    """The files of a series repeat their makers' short blocks."""
    return any(signature.search(data) for signature in (*_SIGNATURES, *_BASE64_SIGNATURES))


def _has_jpeg_header(data: Payload, start: int) -> bool:
    """Whether segments follow one another up to a scan. Small negative samples of a trace spell the signature too."""
    position = start + 2
    for _ in range(_MOST_HEADER_SEGMENTS):
        segment = _JPEG_SEGMENT.match(data, position)
        if not segment or segment[1] == _SCAN:
            return bool(segment and _SCAN_HEADER.match(data, segment.start(2)))
        position = segment.start(2) + max(int.from_bytes(segment[2]), 2)
    return False


def _rest(data: Payload, start: int) -> bytes:
    return data[start:]


def _from_base64(run: bytes) -> bytes:
    digits = b"".join(run.replace(b"&#xA;", b"").split()).translate(_URL_SAFE)
    return binascii.a2b_base64(digits[: -1 if len(digits) % 4 == 1 else None] + b"==")
