"""The walk over the markers of a JPEG or JPEG-LS stream, wherever it is stored."""

import re
import struct

import numpy as np

from phigate.formats import limits
from phigate.formats.collector import Collector, is_zero
from phigate.formats.icc import read_profile
from phigate.formats.jpeg.codestream import Codestream, Segment, read_comment
from phigate.formats.jpeg.j2k import walk_j2k, walk_jp2
from phigate.formats.padding import is_fill
from phigate.formats.quiet import malformed
from phigate.formats.signatures import J2K, JP2, JPEG
from phigate.formats.tiff.exif import read_exif
from phigate.formats.xmp import read_xml

SCAN, HUFFMAN, QUANTISATION, RESTART_INTERVAL = 0xDA, 0xC4, 0xDB, 0xDD
_END, _COMMENT, _LS_FRAME = 0xD9, 0xFE, 0xF7
FRAMES = {0xC0, 0xC1, 0xC2, 0xC3, 0xC9, 0xCA, 0xCB, _LS_FRAME}
# Arithmetic conditioning, line count, restart interval and JPEG-LS's presets, with the most bytes that each needs.
_PARAMETERS = {0xCC: 32, 0xDC: 4, RESTART_INTERVAL: 4, 0xF8: 11}
_NEEDED = {*FRAMES, *_PARAMETERS, SCAN, HUFFMAN, QUANTISATION}
# Application segments that hold a few numbers: the marker, how the body starts, and its length.
_KNOWN_SEGMENTS = ((0xE0, b"JFIF\0", 14), (0xE0, b"AVI1", 14), (0xEE, b"Adobe", 13), (0xE8, b"SPIFF\0", 30),
                   (0xE8, b"\0\0\0\x01", 6), (0xE8, b"mrfx", 5))  # fmt: skip
_XMP_STARTS = (b"http://ns.adobe.com/xap/1.0/\0", b"http://ns.adobe.com/xmp/extension/\0")
_MARKER = re.compile(rb"\xff[\xc0-\xcf\xd8-\xfe]")
_MOST_SCANS = 100


def read_codestream(found: Collector, data: bytes) -> Codestream:
    """Surface the comments and other extras of a stream that should fill `data`, but for padding."""
    stream = walk_codestream(found, data)
    rest = data[stream.end :]
    # A scanner writes out its whole last buffer, which ends with what it held before.
    if stream.is_whole and not is_fill(rest) and data.find(rest, 0, stream.end) < 0:
        found.unexplained("trailing_bytes", rest, "data after the end of a compressed picture")
    return stream


def walk_codestream(found: Collector, data: bytes) -> Codestream:
    if data.startswith(JP2):
        return walk_jp2(found, data)
    if data.startswith(J2K):
        return walk_j2k(found, data)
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
        if in_scan:
            stream.segments[-1] = stream.segments[-1]._replace(end=match.start())
        else:
            found.slack("private_chunk", data[position : match.start()].rstrip(b"\xff"), "data between JPEG segments")
        marker, start = match[0][1], match.end()
        if marker == _END:
            stream.end = start
            return stream
        position = start + max(int.from_bytes(data[start : start + 2]), 2)
        if in_scan := marker == SCAN:
            # Each scan costs a pass over the picture, however few its bytes.
            limits.require_within(scans := scans + 1, _MOST_SCANS, "scans in one JPEG")
        if marker in _NEEDED:
            stream.segments.append(Segment(marker, match.start(), position, position))
        _read_segment(found, stream, marker, data[start + 2 : position])
    raise limits.over_limit("segments", limits.MAX_PARTS)


def _read_segment(found: Collector, stream: Codestream, marker: int, body: bytes) -> None:
    if marker in FRAMES and not stream.channels and len(body) >= 6:
        stream.precision, height, width, stream.channels = struct.unpack_from(">BHHB", body)
        stream.size = width, height
        stream.coding = "jpeg_ls" if marker == _LS_FRAME else "lossless_jpeg" if marker & 3 == 3 else "jpeg"
        stream.is_lossy = stream.coding == "jpeg"
        stream.colours = "RGB" if body[6::3].upper() == b"RGB" else stream.colours
        found.unexplained("private_chunk", body[6 + 3 * stream.channels :], "data in a JPEG header")
    elif marker == SCAN:
        found.unexplained("private_chunk", body[4 + 2 * max(body[:1], default=0) :], "data in a JPEG header")
    elif marker in {HUFFMAN, QUANTISATION}:
        found.unexplained("private_chunk", _after_tables(marker, body), "data in a JPEG table")
    elif marker == _COMMENT:
        read_comment(found, body)
    elif len(body) > _PARAMETERS.get(marker, 0):
        _read_application_segment(found, stream, marker, body)


def _after_tables(marker: int, body: bytes) -> bytes:
    """What is left when each table has been taken once."""
    position, seen = 0, set()
    while position < len(body) and body[position] & 0xEC == 0 and body[position] not in seen:
        seen.add(body[position])
        steps_bytes = 128 if body[position] & 0x10 else 64
        length = 1 + (16 + sum(body[position + 1 : position + 17]) if marker == HUFFMAN else steps_bytes)
        if position + length > len(body):
            break
        position += length
    return body[position:]


def _read_application_segment(found: Collector, stream: Codestream, marker: int, body: bytes) -> None:
    if marker == 0xE0 and body.startswith(b"JFIF"):
        stream.colours = stream.colours or "YBR_FULL"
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
