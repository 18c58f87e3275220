"""A file inside an archive, and the room that unpacking may take."""

import tempfile
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import NamedTuple, Self

from phigate.formats import limits
from phigate.model.payloads import MAP_ABOVE_BYTES, MappedFile, Payload

PLACE = "archive"
PIECE_BYTES = 8 * 2**20


class Member(NamedTuple):
    # Its path in the archive. Empty for the one file in a compressed stream.
    name: str
    payload: Payload


class Room:
    """How many bytes a file may unpack to, together with the archives inside it."""

    def __init__(self, most_bytes: int) -> None:
        self._most_bytes = most_bytes
        self._used_bytes = 0

    @classmethod
    def for_file(cls, payload: Payload) -> Self:
        return cls(limits.MAX_UNPACKED_BYTES + limits.MAX_UNPACKED_RATIO * len(payload))

    def gather(self, pieces: Iterable[bytes]) -> Payload:
        """Join a member's pieces. A large one is mapped from a file with no name, so it stays in this process."""
        counted, held, size = map(self._count, pieces), [], 0
        for piece in counted:
            held.append(piece)
            if (size := size + len(piece)) > MAP_ABOVE_BYTES:
                with tempfile.NamedTemporaryFile() as spool:
                    spool.writelines(chain(held, counted))
                    spool.flush()
                    return MappedFile(Path(spool.name))
        return b"".join(held)

    def _count(self, piece: bytes) -> bytes:
        self._used_bytes += len(piece)
        limits.require_within(self._used_bytes, self._most_bytes, "unpacked bytes", PLACE)
        return piece
