"""JPEG 2000: the walk over its boxes and markers, and the test for bytes that no packet takes."""

import re
import struct
from collections import defaultdict

import imagecodecs

from phigate.formats import limits
from phigate.formats.collector import Collector
from phigate.formats.jpeg.codestream import Codestream, Segment, read_comment

_START, _END = b"\xff\x4f", b"\xff\xd9"
_SIZE, _CODING, _COMMENT, _TILE, _DATA = 0x51, 0x52, 0x64, 0x90, 0x93
_LENGTH_TABLES = {0x55, 0x57, 0x58}
_PARAMETERS = {0x50, _CODING, 0x53, 0x59, *range(0x5C, 0x62), 0x63, *range(0x70, 0x7A), *_LENGTH_TABLES}
# The picture's far corner and its origin, then the tiles' size and their origin.
_GRID, _GRID_AT = struct.Struct(">8I"), 6
_WAVELET_AT = 9
_BOXES = {b"jP  ", b"ftyp", b"jp2h", b"rreq"}
_MOST_BOX_BYTES = 256
_MOST_TILES = 65_535
# Read backwards: packets that hold nothing, with their optional markers. A decoder does without them.
_EMPTY_PACKETS = re.compile(rb"(?:\x92\xff|..\x04\0\x91\xff|[\0\x80])*+", re.DOTALL)


def walk_jp2(found: Collector, data: bytes) -> Codestream:
    position = 0
    while position + 8 <= len(data):
        length, kind = struct.unpack_from(">I4s", data, position)
        if kind == b"jp2c":
            return walk_j2k(found, data, position + (16 if length == 1 else 8))
        if kind not in _BOXES or length > _MOST_BOX_BYTES:
            found.string("private_chunk", data[position + 8 : position + max(length, 8)])
            found.unknown("private_chunk", "JP2:box")
        position += max(length, 8)
    return Codestream("jpeg_2000")


def walk_j2k(found: Collector, data: bytes, start: int = 0) -> Codestream:
    stream, position, tile_start = Codestream("jpeg_2000"), start + len(_START), None
    for _ in range(limits.MAX_PARTS):
        if position + 2 > len(data) or data[position] != 0xFF:
            found.blob("trailing_bytes", data[position:])
            return stream
        marker = data[position + 1]
        if data.startswith(_END, position):
            stream.end = position + 2
            return stream
        if marker == _DATA and tile_start is not None:
            end = tile_start + int.from_bytes(data[tile_start + 6 : tile_start + 10])
            # Coded data never holds the end marker, so a last tile of unstated length runs up to it.
            end = end if end > position else data.find(_END, position) % (len(data) + 1)
            stream.segments.append(Segment(_TILE, tile_start, position + 2, end))
        else:
            end = position + 2 + max(int.from_bytes(data[position + 2 : position + 4]), 2)
            if marker == _TILE:
                tile_start = position
            elif _read_segment(found, stream, marker, data[position + 4 : end]) and tile_start is None:
                stream.segments.append(Segment(marker, position, end, end))
        position = end
    raise limits.over_limit("segments", limits.MAX_PARTS)


def _read_segment(found: Collector, stream: Codestream, marker: int, body: bytes) -> bool:
    """Say whether a decoder needs it."""
    if marker == _SIZE and not stream.channels:
        right, bottom, left, top, tile_width, tile_height, channels, depth = struct.unpack_from(">2x6I8xHB", body)
        stream.size, stream.channels = (right - left, bottom - top), channels
        stream.precision, stream.is_signed = (depth & 0x7F) + 1, depth > 0x7F
        limits.require_within(right // tile_width * (bottom // tile_height), _MOST_TILES, "tiles in one picture")
        return True
    if marker == _COMMENT:
        read_comment(found, body[2:])
    elif marker not in _PARAMETERS:
        found.unexplained("private_chunk", body, "an unknown JPEG 2000 segment")
    stream.is_lossy |= marker == _CODING and body[_WAVELET_AT] == 0
    return marker in _PARAMETERS - _LENGTH_TABLES


def check_tiles(found: Collector, place: str, data: bytes, stream: Codestream) -> None:
    """OpenJPEG refuses a packet that is cut short. So if it takes a tile without its last byte, that was surplus."""
    header = b"".join(data[part.start : part.end] for part in stream.segments if part.marker != _TILE)
    tiles = defaultdict(list)
    for part in stream.segments:
        if part.marker == _TILE:
            tiles[int.from_bytes(data[part.start + 4 : part.start + 6])].append(part)
    right, bottom, left, top, width, height, grid_left, grid_top = _GRID.unpack_from(header, _GRID_AT)
    columns, rows = -((grid_left - right) // width), -((grid_top - bottom) // height)
    if len(tiles) != columns * rows:
        found.broken(place, "a JPEG 2000 picture lacks some of its tiles, or has too many")
    for index, parts in tiles.items():
        # Each tile is tried as a picture of its own, so that the cost doesn't grow with the square of their number.
        x, y = grid_left + index % columns * width, grid_top + index // columns * height
        grid = _GRID.pack(
            min(x + width, right), min(y + height, bottom), max(x, left), max(y, top), width, height, x, y
        )
        packets = b"".join(data[part.data_at : part.end] for part in parts)
        spare = len(_EMPTY_PACKETS.match(packets[::-1])[0]) + 1  # type: ignore[index]
        tile = b"".join(data[part.start + 12 : part.data_at - 2] for part in parts) + b"\xff\x93" + packets[:-spare]
        start = struct.pack(">BBHHIBB", 0xFF, _TILE, 10, 0, 12 + len(tile), 0, 1)
        cut = b"".join([_START, header[:_GRID_AT], grid, header[_GRID_AT + _GRID.size :], start, tile, _END])
        if spare < len(packets) and _decodes(cut):
            found.unexplained("coded_data", packets, "data after a JPEG 2000 tile's last packet")


def _decodes(data: bytes) -> bool:
    try:
        imagecodecs.jpeg2k_decode(data)
    except imagecodecs.Jpeg2kError:
        return False
    return True
