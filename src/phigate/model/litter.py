"""The files that Finder and Explorer leave in folders. They are searched, and fail nothing if they hold nothing.

A name alone proves nothing, so a file counts as litter only if it has the structure that goes with the name.
"""

import struct
from contextlib import suppress
from pathlib import Path, PurePosixPath

from phigate.model.payloads import Payload, read_payload

_LONGEST_BYTES = 16 * 2**20
_LONGEST_NOTE_BYTES = 4096
_TOO_FEW_FOR_A_PICTURE = 512
_DS_STORE = b"\0\0\0\1Bud1"
_APPLE_DOUBLE = b"\0\5\x16\7"
_COMPOUND_FILE, _SECTOR_BYTES = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 512


def has_litter_name(name: str) -> bool:
    """Whether the last part of a path is one that a file manager uses."""
    base = name.rstrip("/").rpartition("/")[2].lower()
    return base in {".ds_store", ".localized", "thumbs.db", "ehthumbs.db", "desktop.ini"} or base.startswith("._")


def is_litter(name: str, payload: Payload) -> bool:
    if not has_litter_name(name) or len(payload) > _LONGEST_BYTES:
        return False
    base, data = PurePosixPath(name).name.lower(), payload[:]
    if not data:
        return True
    nearly_empty = len(data) - data.count(0) <= _TOO_FEW_FOR_A_PICTURE
    if base == ".ds_store":
        return data.startswith(_DS_STORE) and (nearly_empty or len(data) <= _ds_store_length(data))
    if base.endswith("thumbs.db") and not base.startswith("._"):
        return data.startswith(_COMPOUND_FILE) and (nearly_empty or len(data) % _SECTOR_BYTES == 0)
    # A longer one has a resource fork or an icon, with room for a picture.
    return len(data) <= _LONGEST_NOTE_BYTES and (
        data.startswith(_APPLE_DOUBLE) if base.startswith("._") else _is_settings(data)
    )


def is_litter_file(path: Path) -> bool:
    return has_litter_name(path.name) and path.is_file() and is_litter(path.name, read_payload(path))


def _ds_store_length(data: bytes) -> int:
    """Where its last block ends. A block's address holds its offset, and the logarithm of its size in 5 bits."""
    with suppress(struct.error):
        table = 4 + struct.unpack_from(">I", data, 8)[0]
        count = struct.unpack_from(">I", data, table)[0]
        addresses: tuple[int, ...] = struct.unpack_from(f">{count}I", data, table + 8)
        return max((4 + (address & ~31) + 2 ** (address & 31) for address in addresses), default=0)
    return 0


def _is_settings(data: bytes) -> bool:
    text = data.decode("utf-16" if data.startswith(b"\xff\xfe") else "utf-8-sig", errors="replace")
    return text.lstrip().startswith("[") and "".join(text.split()).isprintable()
