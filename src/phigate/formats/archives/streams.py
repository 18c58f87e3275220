"""Compressed streams, unpacked in bounded pieces: a gzip, bzip2 or xz file, and a zip's members."""

import bz2
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator
from functools import partial
from typing import Any

from phigate.formats.archives.members import PIECE_BYTES, PLACE, Member, Room
from phigate.formats.collector import Collector, is_zero
from phigate.formats.quiet import malformed
from phigate.formats.signatures import BZIP2, GZIP, XZ
from phigate.model.payloads import Payload

_XZ_MEMORY_BYTES = 2**28
_DECOMPRESSORS: dict[bytes, Callable[[], Any]] = {
    GZIP: partial(zlib.decompressobj, zlib.MAX_WBITS | 16),
    BZIP2: bz2.BZ2Decompressor,
    XZ: partial(lzma.LZMADecompressor, memlimit=_XZ_MEMORY_BYTES),
}
_INPUT_BYTES = 2**17
_HAS_EXTRA, _HAS_NAME, _HAS_COMMENT = 4, 8, 16
_GZIP_HEADER_BYTES = 10
# What bgzip puts in every block's extra field: the block's length.
_BLOCK_LENGTH_BYTES = 6


def stream_members(found: Collector, payload: Payload, room: Room) -> Iterator[Member]:
    yield Member("", room.gather(_joined_streams(found, payload)))


def decompressed(decompressor: Any, data: Payload, start: int, end: int) -> Generator[bytes, None, int]:
    """Yield what the stream at `start` holds, and return where it ends."""
    while not decompressor.eof:
        if start >= end:
            raise malformed(PLACE, "compressed data is cut short")
        pending = data[start : min(start + _INPUT_BYTES, end)]
        start += len(pending)
        while not decompressor.eof and (piece := decompressor.decompress(pending, PIECE_BYTES)):
            yield piece
            # zlib hands back the input that it has not got to. The others keep it.
            pending = getattr(decompressor, "unconsumed_tail", b"")
    return start - len(decompressor.unused_data)


def _joined_streams(found: Collector, payload: Payload) -> Iterator[bytes]:
    """Parallel compressors write several streams in a row, which make one file."""
    signature, position = next(start for start in _DECOMPRESSORS if payload[: len(start)] == start), 0
    while payload[position : position + len(signature)] == signature:
        if signature == GZIP:
            _read_gzip_header(found, payload, position)
        try:
            position = yield from decompressed(_DECOMPRESSORS[signature](), payload, position, len(payload))
        except Exception:
            # What came before the fault is still searched.
            found.broken(PLACE, "compressed data is cut short or malformed")
            return
    found.slack("trailing_bytes", payload[position:], "data after a compressed stream")


def _read_gzip_header(found: Collector, payload: Payload, start: int) -> None:
    flags, position = int.from_bytes(payload[start + 3 : start + 4]), start + _GZIP_HEADER_BYTES
    if flags & _HAS_EXTRA:
        length = int.from_bytes(payload[position : position + 2], "little")
        extra = payload[position + 2 : position + 2 + length]
        position += 2 + length
        if length > _BLOCK_LENGTH_BYTES and not is_zero(extra):
            found.string(PLACE, extra)
            found.unknown(PLACE, "GZIP:extra")
    for flag in (_HAS_NAME, _HAS_COMMENT):
        if flags & flag and (end := payload.find(b"\0", position)) >= 0:
            found.string(PLACE, payload[position:end])
            position = end + 1
