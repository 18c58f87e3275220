"""Tar archives. tarfile reads the headers; this accounts for the bytes between the members."""

import io
import tarfile
from collections.abc import Iterator
from functools import partial
from typing import Any

from phigate.formats import limits
from phigate.formats.archives.members import PIECE_BYTES, PLACE, Member, Room
from phigate.formats.collector import Collector
from phigate.model.payloads import MappedFile, Payload

# Extended headers that only say what the plain header has no room for.
_TEXT_KEYS = {"path", "linkpath", "uname", "gname", "comment"}
_NUMERIC_KEYS = {
    "mtime", "atime", "ctime", "size", "uid", "gid", "hdrcharset", "SCHILY.dev", "SCHILY.ino", "SCHILY.nlink",
    "LIBARCHIVE.creationtime",
}  # fmt: skip
# Where a header keeps its name, link, owner, group and folder. A longer value replaces these, and may differ.
_TEXT_FIELDS = ((0, 100), (157, 257), (265, 297), (297, 329), (345, 512))


def tar_members(found: Collector, payload: Payload, room: Room) -> Iterator[Member]:
    stream: Any = payload if isinstance(payload, MappedFile) else io.BytesIO(payload)
    stream.seek(0)
    archive, position = tarfile.TarFile(fileobj=stream), 0
    for count, entry in enumerate(archive, start=1):
        limits.require_within(count, limits.MAX_MEMBERS, "members", PLACE)
        _read_header(found, entry, payload[position : entry.offset_data])
        end = entry.offset_data
        if not (entry.isdir() or entry.issym() or entry.islnk() or entry.isdev()):
            stretches: Any = entry.sparse or [(0, entry.size)]
            end += sum(length for _, length in stretches)
            if data := archive.extractfile(entry):
                yield Member(entry.name, room.gather(iter(partial(data.read, PIECE_BYTES), b"")))
        position = end + -end % tarfile.BLOCKSIZE
        found.slack("unlinked_bytes", payload[end:position], "data between the tar's members")
    found.slack("trailing_bytes", payload[position:], "data after the end of the tar")


def _read_header(found: Collector, entry: tarfile.TarInfo, blocks: bytes) -> None:
    if len(blocks) > tarfile.BLOCKSIZE:
        found.blob(PLACE, blocks[: -tarfile.BLOCKSIZE])
    fields = [blocks[-tarfile.BLOCKSIZE :][start:end].rstrip(b"\0") for start, end in _TEXT_FIELDS]
    values = [entry.name, entry.linkname]
    for key, value in entry.pax_headers.items():
        if key not in _NUMERIC_KEYS:
            values.append(value)
            if key not in _TEXT_KEYS:
                values.append(key)
                found.unknown(PLACE, "TAR:pax")
    for raw in dict.fromkeys([*fields, *(value.encode(errors="surrogateescape") for value in values)]):
        found.string(PLACE, raw)
