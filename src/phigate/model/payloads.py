"""The bytes of a file: in memory when small, mapped from disk when it is as large as a slide."""

import mmap
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Self

MAP_ABOVE_BYTES = 64 * 2**20
_CHUNK_BYTES = 8 * 2**20


class MappedFile(mmap.mmap):
    """A read-only file that slices like `bytes`, and travels to another process as its path."""

    path: Path

    def __new__(cls, path: Path) -> Self:
        with path.open("rb") as stream:
            mapped = super().__new__(cls, stream.fileno(), 0, access=mmap.ACCESS_READ)
        mapped.path = path.absolute()
        return mapped

    def __reduce__(self) -> tuple[Any, ...]:
        return MappedFile, (self.path,)

    def release(self) -> None:
        """Let go of the pages read so far, which would otherwise count as resident memory."""
        if hasattr(mmap, "MADV_DONTNEED"):
            self.madvise(mmap.MADV_DONTNEED)


Payload = bytes | MappedFile


def read_payload(path: Path) -> Payload:
    return MappedFile(path) if path.stat().st_size > MAP_ABOVE_BYTES else path.read_bytes()


def write_payload(path: Path, payload: Payload) -> None:
    """Write a new file, making its folders. An existing file is an error."""
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("xb") as stream:
        stream.writelines(chunks(payload))


def chunks(payload: Payload, *, overlap: int = 0) -> Iterator[bytes]:
    """Yield the payload in bounded pieces, each running `overlap` bytes into the next."""
    for start in range(0, len(payload), _CHUNK_BYTES):
        yield payload[start : start + _CHUNK_BYTES + overlap]
        if isinstance(payload, MappedFile):
            payload.release()
