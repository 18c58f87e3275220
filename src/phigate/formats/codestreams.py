"""The markers of JPEG, JPEG-LS and JPEG 2000 streams, wherever they are stored."""

import re
import struct
from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from phigate.formats import limits
from phigate.formats.collector import Collector, is_zero
from phigate.formats.icc import read_profile
from phigate.formats.known import is_encoder_signature
from phigate.formats.quiet import malformed
from phigate.formats.signatures import J2K, JP2, JPEG
from phigate.formats.tiff.exif import read_exif
from phigate.formats.xmp import read_xml

_END, _SCAN, _HUFFMAN, _QUANTISATION, _COMMENT, _LS_FRAME = 0xD9, 0xDA, 0xC4, 0xDB, 0xFE, 0xF7
_FRAMES = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB, _LS_FRAME}
# Arithmetic conditioning, line count, restart interval and JPEG-LS's presets, with the most bytes that each needs.
_PARAMETERS = {0xCC: 32, 0xDC: 4, 0xDD: 4, 0xF8: 11}
# Application segments that hold a few numbers: the marker, how the body starts, and its length.
_KNOWN_SEGMENTS = ((0xE0, b"JFIF\0", 14), (0xE0, b"AVI1", 14), (0xEE, b"Adobe", 13), (0xE8, b"SPIFF\0", 30),
                   (0xE8, b"\0\0\0\x01", 6), (0xE8, b"mrfx", 5))  # fmt: skip
_XMP_STARTS = (b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0")
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
_J2K_SIZE, _J2K_COMMENT, _J2K_TILE, _J2K_DATA = 0x51, 0x64, 0x90, 0x93
_J2K_PARAMETERS = {
    0x50,
    0x52,
    0x53,
    0x55,
    0x57,
    0x58,
    0x59,
    0x5C,
    0x5D,
    0x5E,
    0x5F,
    0x60,
    0x61,
    0x63,
    *range(0x70, 0x7A),
}
_JP2_BOXES = {b"jP  ", b"ftyp", b"jp2h", b"rreq"}
_MOST_BOX_BYTES = 256
_MOST_SCANS = 100
_MOST_J2K_TILES = 65_535


@dataclass
class Codestream:
    coding: Literal["jpeg", "lossless_jpeg", "jpeg_ls", "jpeg_2000"] = "jpeg"
    size: tuple[int, int] = (0, 0)
    channels: int = 0
    precision: int = 0
    orientation: int = 1
    # Where the stream's end marker ends, or 0 if it has none.
    end: int = 0
    # Where the frame header's height is, and where the last scan's coded rows begin.
    height_at: int = 0
    last_scan: int = 0
    # It says that more pictures follow its end.
    is_multi_picture: bool = False
    profile_pieces: list[bytes] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        return self.end > 0


def starts_codestream(data: bytes) -> bool:
    return data.startswith((JPEG, J2K, JP2))


def read_codestream(found: Collector, data: bytes) -> Codestream:
    """Surface the comments and other extras of a stream that should fill `data`, but for padding."""
    stream = walk_codestream(found, data)
    # One byte of any value may pad the stream to an even length.
    if stream.is_whole and len(data) > stream.end + 1:
        found.slack("trailing_bytes", data[stream.end :], "data after the end of a compressed picture")
    return stream


def walk_codestream(found: Collector, data: bytes) -> Codestream:
    if data.startswith(JP2):
        return _walk_jp2(found, data)
    if data.startswith(J2K):
        return _walk_j2k(found, data)
    if not data.startswith(JPEG):
        raise malformed("pixels", "a compressed picture doesn't begin as one")
    stream = _walk_jpeg(found, data)
    if stream.profile_pieces:
        read_profile(found, b"".join(piece[2:] for piece in sorted(stream.profile_pieces)))
    return stream


def _walk_jpeg(found: Collector, data: bytes) -> Codestream:
    stream, position, in_scan, scans = Codestream(), 2, False, 0
    for _ in range(limits.MAX_PARTS):
        match = _MARKER.search(data, position)
        if not match:
            found.blob("trailing_bytes", data[position:])
            return stream
        if not in_scan and match.start() > position:
            found.slack("private_chunk", data[position : match.start()].rstrip(b"\xff"), "data between JPEG segments")
        marker, start = match[0][1], match.end()
        if marker == _END:
            stream.end = start
            return stream
        position = start + max(int.from_bytes(data[start : start + 2]), 2)
        if in_scan := marker == _SCAN:
            stream.last_scan, scans = position, scans + 1
            # Each scan costs a pass over the picture, however few its bytes.
            limits.require_within(scans, _MOST_SCANS, "scans in one JPEG")
        if marker in _FRAMES and not stream.channels:
            stream.height_at = start + 3
        _read_segment(found, stream, marker, data[start + 2 : position])
    raise limits.over_limit("segments", limits.MAX_PARTS)


def _read_segment(found: Collector, stream: Codestream, marker: int, body: bytes) -> None:
    if marker in _FRAMES and not stream.channels and len(body) >= 6:
        stream.precision, height, width, stream.channels = struct.unpack_from(">BHHB", body)
        stream.size = width, height
        stream.coding = "jpeg_ls" if marker == _LS_FRAME else "lossless_jpeg" if marker & 3 == 3 else "jpeg"
        found.unexplained("private_chunk", body[6 + 3 * stream.channels :], "data in a JPEG header")
    elif marker == _SCAN:
        found.unexplained("private_chunk", body[4 + 2 * max(body[:1], default=0) :], "data in a JPEG header")
    elif marker in {_HUFFMAN, _QUANTISATION}:
        found.unexplained("private_chunk", _after_tables(marker, body), "data in a JPEG table")
    elif marker == _COMMENT:
        _read_comment(found, body)
    elif len(body) > _PARAMETERS.get(marker, 0):
        _read_application_segment(found, stream, marker, body)


def _after_tables(marker: int, body: bytes) -> bytes:
    """What is left when each table has been taken once."""
    position, seen = 0, set()
    while position < len(body) and body[position] & 0xEC == 0 and body[position] not in seen:
        seen.add(body[position])
        if marker == _HUFFMAN:
            length = 17 + sum(body[position + 1 : position + 17])
        else:
            length = 129 if body[position] & 0x10 else 65
        if position + length > len(body):
            break
        position += length
    return body[position:]


def _read_comment(found: Collector, comment: bytes) -> None:
    found.string("jpeg_comment", comment)
    if comment.strip(b"\0 ") and not is_encoder_signature(comment):
        found.unknown("jpeg_comment", "JPEG:COM")


def _read_application_segment(found: Collector, stream: Codestream, marker: int, body: bytes) -> None:
    if any(marker == known and body.startswith(start) and len(body) <= most for known, start, most in _KNOWN_SEGMENTS):
        return
    if marker == 0xE1 and body.startswith(b"Exif\0"):
        orientation = read_exif(found, body[6:])
        stream.orientation = orientation if stream.orientation == 1 else stream.orientation
    elif marker == 0xE1 and body.startswith(_XMP_STARTS):
        packet = body.partition(b"\0")[2]
        read_xml(found, "xmp", packet if body.startswith(_XMP_STARTS[0]) else packet[40:])
        found.unknown("xmp", "XMP")
    elif marker == 0xE2 and body.startswith(b"ICC_PROFILE\0"):
        stream.profile_pieces.append(body[12:])
    elif marker == 0xED and body.startswith(b"Photoshop 3.0\0"):
        _read_iptc(found, body)
    elif marker == 0xE0 and body.startswith((b"JFIF\0", b"JFXX\0")):
        _read_jfif_thumbnail(found, body)
    elif not is_zero(body):
        stream.is_multi_picture |= marker == 0xE2 and body.startswith(b"MPF\0")
        found.string("private_chunk", body)
        found.unknown("private_chunk", f"JPEG:APP{marker - 0xE0}" if marker >> 4 == 0xE else f"JPEG:{marker:02X}")


def _read_iptc(found: Collector, body: bytes) -> None:
    found.blob("metadata", body)
    found.unknown("metadata", "IPTC")
    for record in re.finditer(rb"\x1c\x02[^\0]([\0-\x07].)", body, re.DOTALL):
        found.string("metadata", body[record.end() : record.end() + int.from_bytes(record[1])])


def _read_jfif_thumbnail(found: Collector, body: bytes) -> None:
    found.blob("thumbnail", body[5:])
    found.unknown("thumbnail", "JPEG:APP0")
    start = 14 if body.startswith(b"JFIF") else 8
    width, height = body[start - 2 : start].ljust(2, b"\0")
    if 0 < 3 * width * height == len(body) - start:
        found.plane("thumbnail", np.frombuffer(body[start:], np.uint8).reshape(height, width, 3))


def _walk_j2k(found: Collector, data: bytes) -> Codestream:
    stream, position, tile_end = Codestream("jpeg_2000"), 2, 0
    for _ in range(limits.MAX_PARTS):
        if position + 2 > len(data) or data[position] != 0xFF:
            found.blob("trailing_bytes", data[position:])
            return stream
        marker = data[position + 1]
        if marker == _END:
            stream.end = position + 2
            return stream
        if marker == _J2K_DATA:
            # Coded data never holds the end marker, so a last tile of unstated length runs up to it.
            position = tile_end if tile_end > position else data.find(b"\xff\xd9", position) % (len(data) + 1)
            continue
        end = position + 2 + max(int.from_bytes(data[position + 2 : position + 4]), 2)
        body = data[position + 4 : end]
        if marker == _J2K_TILE:
            tile_end = position + int.from_bytes(body[2:6])
        else:
            _read_j2k_segment(found, stream, marker, body)
        position = end
    raise limits.over_limit("segments", limits.MAX_PARTS)


def _read_j2k_segment(found: Collector, stream: Codestream, marker: int, body: bytes) -> None:
    if marker == _J2K_SIZE and not stream.channels:
        right, bottom, left, top, tile_width, tile_height, channels, depth = struct.unpack_from(">2x6I8xHB", body)
        stream.size, stream.channels, stream.precision = (right - left, bottom - top), channels, (depth & 0x7F) + 1
        limits.require_within(right // tile_width * (bottom // tile_height), _MOST_J2K_TILES, "tiles in one picture")
    elif marker == _J2K_COMMENT:
        _read_comment(found, body[2:])
    elif marker not in _J2K_PARAMETERS:
        found.unexplained("private_chunk", body, "an unknown JPEG 2000 segment")


def _walk_jp2(found: Collector, data: bytes) -> Codestream:
    position = 0
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if kind == b"jp2c":
            start = position + (16 if length == 1 else 8)
            stream = _walk_j2k(found, data[start:])
            stream.end += start if stream.end else 0
            return stream
        body = data[position + 8 : position + max(length, 8)]
        found.string("private_chunk", body if kind not in _JP2_BOXES or length > _MOST_BOX_BYTES else b"")
        if kind not in _JP2_BOXES or length > _MOST_BOX_BYTES:
            found.unknown("private_chunk", "JP2:box")
        position += max(length, 8)
    return Codestream("jpeg_2000")
