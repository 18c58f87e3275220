"""TIFF 6.0's own JPEG, which scanners wrote for years. Its pieces are put together as an ordinary JPEG."""

import re
import struct

from phigate.formats.collector import Collector
from phigate.formats.jpeg.markers import HUFFMAN, QUANTISATION, RESTART_INTERVAL, SCAN, read_codestream
from phigate.formats.jpeg.reader import add_picture
from phigate.formats.quiet import malformed
from phigate.formats.signatures import JPEG
from phigate.formats.tiff.directories import COMPRESSION, ORIENTATION, Directory, Structure
from phigate.formats.tiff.tags import JPEG_LENGTH, JPEG_START

_OLD_JPEG, _BASELINE = 6, 0xC0
_CHANNELS, _ROWS_PER_STRIP, _RESTARTS, _SUBSAMPLING = 277, 278, 515, 530
_QUANTISATION_TABLES, _DC_TABLES, _AC_TABLES = 519, 520, 521
_START, _END = b"\xff\xd8", b"\xff\xd9"
_RESTART = re.compile(rb"\xff[\xd0-\xd7\xd9]")
_BLOCK = 8


def is_old_jpeg(directory: Directory) -> bool:
    return directory.number(COMPRESSION) == _OLD_JPEG


def read_old_jpeg(found: Collector, structure: Structure, directory: Directory, place: str) -> None:
    if directory.is_tiled:
        raise malformed(place, "old-style JPEG in tiles can't be decoded")
    tables = _tables(structure, directory)
    spans = list(zip(*(part.tolist() for part in directory.segments), strict=True))
    start, length = directory.number(JPEG_START), directory.number(JPEG_LENGTH)
    if start and spans:
        # The stream that the tags point to may be only a header, or take in the strips too.
        length = length or max(spans[0][0] - start, 0)
        spans = [(max(at, start + length) if at >= start else at, at + size) for at, size in spans]
        spans = [(at, end - at) for at, end in spans if end > at]
    data = _take(structure, start, length) if start else b""
    # A strip's restart marker may lie outside it.
    strips = [_take(structure, at, size + 2 * bool(_RESTART.match(structure.data, at + size))) for at, size in spans]
    if not (data + b"".join(strips[:1])).startswith(JPEG):
        data = _START + tables + _frame(directory) + data
    data = _joined(data, strips, directory)
    stream = read_codestream(found, data)
    stream.orientation = directory.number(ORIENTATION, 1)
    add_picture(found, place, data, stream).pixels()


def _take(structure: Structure, start: int, length: int) -> bytes:
    structure.ranges.add(start, length)
    return structure.data[start : start + length]


def _segment(marker: int, body: bytes) -> bytes:
    return struct.pack(">BBH", 0xFF, marker, 2 + len(body)) + body


def _tables(structure: Structure, directory: Directory) -> bytes:
    """The tables that the tags point to, one of each kind for each channel."""
    segments = []
    for code, marker, kind in (
        (_QUANTISATION_TABLES, QUANTISATION, 0),
        (_DC_TABLES, HUFFMAN, 0),
        (_AC_TABLES, HUFFMAN, 16),
    ):
        for index, start in enumerate(directory.tags[code].numbers.tolist()[:4] if code in directory.tags else ()):
            length = _BLOCK**2 if marker == QUANTISATION else 16 + sum(structure.data[start : start + 16])
            segments.append(_segment(marker, bytes([kind + index]) + _take(structure, start, length)))
    return b"".join(segments)


def _sampling(directory: Directory) -> tuple[int, int]:
    if directory.number(_CHANNELS, 1) == 1:
        return 1, 1
    across, down = directory.tags[_SUBSAMPLING].numbers.tolist() if _SUBSAMPLING in directory.tags else (2, 2)
    return across, down


def _frame(directory: Directory) -> bytes:
    (width, height), (across, down) = directory.size, _sampling(directory)
    channels = range(directory.number(_CHANNELS, 1))
    layout = b"".join(bytes([index + 1, 0x11 if index else across << 4 | down, index]) for index in channels)
    return _segment(_BASELINE, struct.pack(">BHHB", 8, height, width, len(channels)) + layout)


def _joined(header: bytes, strips: list[bytes], directory: Directory) -> bytes:
    """Each strip is one restart interval. Writers differ in whether they store the markers around it."""
    data = header + b"".join(strips[:1])
    if bytes([0xFF, SCAN]) not in data:
        count = directory.number(_CHANNELS, 1)
        scan = bytes([count, *(number for index in range(count) for number in (index + 1, index * 0x11)), 0, 63, 0])
        data = header + _segment(SCAN, scan) + b"".join(strips[:1])
    across, down = _sampling(directory)
    strip_blocks = -(-directory.size[0] // (_BLOCK * across)) * (directory.number(_ROWS_PER_STRIP) // (_BLOCK * down))
    # A later interval, in the stream itself, replaces this one.
    if interval := strip_blocks if len(strips) > 1 else directory.number(_RESTARTS):
        data = _START + _segment(RESTART_INTERVAL, interval.to_bytes(2)) + data.removeprefix(_START)
    pieces = [data]
    for index, strip in enumerate(strips[1:]):
        restart = bytes([0xFF, 0xD0 + index % 8])
        pieces[-1] = pieces[-1].removesuffix(restart)
        pieces += [restart, strip.removeprefix(restart)]
    data = b"".join(pieces)
    return data if _END in data[data.rindex(bytes([0xFF, SCAN])) :] else data + _END
