"""Zip archives. zipfile reads the directory; this accounts for the bytes around and inside each member."""

import bz2
import io
import struct
import zipfile
import zlib
from collections.abc import Iterator
from functools import partial
from typing import Any

from phigate.formats import limits
from phigate.formats.archives.members import PIECE_BYTES, PLACE, Member, Room
from phigate.formats.archives.streams import decompressed
from phigate.formats.collector import Collector, is_zero
from phigate.formats.contents import Problem
from phigate.formats.quiet import malformed
from phigate.formats.ranges import Ranges
from phigate.model.payloads import MappedFile, Payload

# A member's own header: its signature and flags, then the lengths of its name and of its extra fields.
_LOCAL_HEADER = struct.Struct("<4s2xH18xHH")
_LOCAL, _DESCRIPTOR, _END = b"PK\x03\x04", b"PK\x07\x08", b"PK\x05\x06"
_ENCRYPTED, _HAS_DESCRIPTOR = 1, 8
_END_BYTES = 22
# Extra fields that hold a few numbers: large sizes, times, owners' numbers, and Java's mark.
_ZIP64, _UNICODE_NAME = 0x0001, 0x7075
_NUMERIC_FIELDS = {_ZIP64, 0x000A, 0x000D, 0x5455, 0x5855, 0x7855, 0x7875, 0xCAFE}
_MOST_NUMERIC_BYTES = 36
# Office documents. Their XML holds dates as counts of days, and drawings, which no search of text would find.
_DOCUMENT_MARKS = {"[Content_Types].xml", "mimetype"}


def zip_members(found: Collector, payload: Payload, room: Room) -> Iterator[Member]:
    stream: Any = payload if isinstance(payload, MappedFile) else io.BytesIO(payload)
    archive = zipfile.ZipFile(stream)
    limits.require_within(len(archive.infolist()), limits.MAX_MEMBERS, "members", PLACE)
    found.string(PLACE, archive.comment)
    ranges = Ranges(len(payload))
    end = payload.rfind(_END, archive.start_dir) + _END_BYTES + len(archive.comment)
    ranges.add(archive.start_dir, end - archive.start_dir)
    for entry in archive.infolist():
        found.text(PLACE, entry.orig_filename)
        found.string(PLACE, entry.comment)
        if entry.filename in _DOCUMENT_MARKS:
            found.problem(Problem("stray_file", "stray_file", "an office document"))
        member = None
        with found.attempt(PLACE, "a member of the zip is cut short or malformed"):
            start = _read_headers(found, payload, entry, ranges)
            member = Member(entry.filename, room.gather(_pieces(found, archive, payload, entry, start)))
        if member and (len(member.payload) or not entry.is_dir()):
            yield member
    for start, end in ranges.gaps():
        place = "trailing_bytes" if end == len(payload) else "unlinked_bytes"
        found.slack(place, payload[start:end], "bytes that the zip's directory doesn't list")


def _read_headers(found: Collector, payload: Payload, entry: zipfile.ZipInfo, ranges: Ranges) -> int:
    """Account for a member's bytes, and give the start of its data."""
    signature, flags, name_bytes, extra_bytes = _LOCAL_HEADER.unpack_from(payload, entry.header_offset)
    if signature != _LOCAL:
        raise malformed(PLACE, "a member of the zip is not where its directory says")
    name_at = entry.header_offset + _LOCAL_HEADER.size
    start: int = name_at + name_bytes + extra_bytes
    # The directory may have been given another name. Many writers also use UTF-8 without saying so.
    if (name := payload[name_at : name_at + name_bytes]) != entry.orig_filename.encode():
        found.string(PLACE, name)
    for extra in (entry.extra, payload[name_at + name_bytes : start]):
        _read_extra_fields(found, extra)
    end = start + entry.compress_size
    if flags & _HAS_DESCRIPTOR:
        end += len(_DESCRIPTOR) if payload[end : end + 4] == _DESCRIPTOR else 0
        wide = struct.pack("<IQQ", entry.CRC, entry.compress_size, entry.file_size)
        end += len(wide) if payload[end : end + len(wide)] == wide else 12
    ranges.add(entry.header_offset, end - entry.header_offset)
    return start


def _read_extra_fields(found: Collector, extra: bytes) -> None:
    while not is_zero(extra):
        kind, length = struct.unpack("<HH", extra[:4].ljust(4, b"\0"))
        body, extra = extra[4 : 4 + length], extra[4 + length :]
        if kind == _UNICODE_NAME:
            found.string(PLACE, body[5:])
        elif (kind not in _NUMERIC_FIELDS or length > _MOST_NUMERIC_BYTES) and not is_zero(body):
            found.string(PLACE, body)
            found.unknown(PLACE, "ZIP:extra")


def _pieces(
    found: Collector, archive: zipfile.ZipFile, payload: Payload, entry: zipfile.ZipInfo, start: int
) -> Iterator[bytes]:
    if entry.flag_bits & _ENCRYPTED:
        raise malformed(PLACE, "a member of the zip is encrypted")
    checksum = 0
    for piece in _unpacked(found, archive, payload, entry, start):
        checksum = zlib.crc32(piece, checksum)
        yield piece
    if checksum != entry.CRC:
        found.broken(PLACE, "a member's checksum is wrong")


def _unpacked(
    found: Collector, archive: zipfile.ZipFile, payload: Payload, entry: zipfile.ZipInfo, start: int
) -> Iterator[bytes]:
    """All that a member holds. zipfile would stop at the size that the directory states."""
    end = min(start + entry.compress_size, len(payload))
    if entry.compress_type == zipfile.ZIP_STORED:
        yield from (payload[at : min(at + PIECE_BYTES, end)] for at in range(start, end, PIECE_BYTES))
    elif entry.compress_type in {zipfile.ZIP_DEFLATED, zipfile.ZIP_BZIP2}:
        is_deflated = entry.compress_type == zipfile.ZIP_DEFLATED
        decompressor = zlib.decompressobj(-zlib.MAX_WBITS) if is_deflated else bz2.BZ2Decompressor()
        used = yield from decompressed(decompressor, payload, start, end)
        found.slack("coded_data", payload[used:end], "data after a member's compressed stream")
    else:
        found.unknown(PLACE, "ZIP:compression")
        with archive.open(entry) as stream:
            yield from iter(partial(stream.read, PIECE_BYTES), b"")
