"""Writing PNG."""

import struct
from collections.abc import Mapping

import imagecodecs
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.record import require

SIGNATURE = b"\x89PNG\r\n\x1a\n"
NO_FILTER, UP_FILTER = 0, 2
_COLOUR_TYPES = {1: 0, 2: 4, 3: 2, 4: 6}


def encode_png(pixels: Pixels, *, text: Mapping[str, str] | None = None) -> bytes:
    """A PNG of rows × columns, with or without channels (grey, grey and alpha, RGB, RGBA), of 8 or 16 bits."""
    channels = pixels.shape[2] if pixels.ndim == 3 else 1
    require(pixels.ndim in {2, 3} and pixels.size and channels in _COLOUR_TYPES, "pixels: must have 1 to 4 channels")
    require(pixels.dtype.kind == "u" and pixels.itemsize <= 2, "pixels: must be uint8 or uint16")
    height, width = pixels.shape[:2]
    rows = np.ascontiguousarray(pixels, pixels.dtype.newbyteorder(">")).reshape(height, -1).view(np.uint8)
    # One filter for all rows: trying each would take longer than the compression.
    lines = np.empty((height, 1 + rows.shape[1]), np.uint8)
    lines[:, 0] = UP_FILTER
    lines[0, 1:] = rows[0]
    np.subtract(rows[1:], rows[:-1], out=lines[1:, 1:])
    header = struct.pack(">IIBB3x", width, height, 8 * pixels.itemsize, _COLOUR_TYPES[channels])
    notes = b"".join(_text_chunk(keyword, value) for keyword, value in (text or {}).items())
    return assemble_png(header, bytes(imagecodecs.deflate_encode(lines.tobytes(), level=1)), notes)


def assemble_png(header: bytes, image_data: bytes, other_chunks: bytes = b"") -> bytes:
    return b"".join([SIGNATURE, chunk(b"IHDR", header), other_chunks, chunk(b"IDAT", image_data), chunk(b"IEND", b"")])


def chunk(kind: bytes, body: bytes) -> bytes:
    return b"".join([struct.pack(">I", len(body)), kind, body, struct.pack(">I", checksum(kind, body))])


def checksum(kind: bytes, body: bytes) -> int:
    return int(imagecodecs.deflate_crc32(body, imagecodecs.deflate_crc32(kind)))


def _text_chunk(keyword: str, value: str) -> bytes:
    if value.isascii():
        return chunk(b"tEXt", keyword.encode("latin-1") + b"\0" + value.encode())
    return chunk(b"iTXt", keyword.encode("latin-1") + b"\0\0\0\0\0" + value.encode())
