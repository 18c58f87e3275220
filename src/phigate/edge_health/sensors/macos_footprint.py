"""The memory that macOS charges to a process, from `proc_pid_rusage` in libproc.h."""

import ctypes
import os
import sys
from functools import cache

from phigate.model.errors import Unavailable

NAME = "macOS footprint"
NEURAL_NAME = "Neural Engine footprint"

# sys/resource.h: a 16-byte UUID, then 64-bit fields. Each version extends the one before.
_UUID_WORDS, _V6_FIELDS = 2, 56
_PHYS_FOOTPRINT, _LIFETIME_MAX_PHYS_FOOTPRINT, _LIFETIME_MAX_NEURAL_FOOTPRINT = 7, 28, 45


def check() -> None:
    if sys.platform != "darwin" or footprint_bytes(os.getpid()) is None:
        raise Unavailable("it needs macOS")


def footprint_bytes(pid: int) -> tuple[int, int] | None:
    """The footprint now, and its lifetime peak. Unlike RSS, it counts compressed and Metal memory."""
    fields = _rusage(pid, version=4)
    return (fields[_PHYS_FOOTPRINT], fields[_LIFETIME_MAX_PHYS_FOOTPRINT]) if fields else None


def neural_peak_bytes() -> int | None:
    """This process's peak on the Neural Engine. It reads 0 before macOS 15, and if Core ML stayed on the CPU."""
    fields = _rusage(os.getpid(), version=6) if sys.platform == "darwin" else None
    return fields[_LIFETIME_MAX_NEURAL_FOOTPRINT] if fields else None


def _rusage(pid: int, *, version: int) -> list[int] | None:
    words = (ctypes.c_uint64 * (_UUID_WORDS + _V6_FIELDS))()
    return list(words)[_UUID_WORDS:] if _libproc().proc_pid_rusage(pid, version, words) == 0 else None


@cache
def _libproc() -> ctypes.CDLL:
    return ctypes.CDLL("/usr/lib/libproc.dylib")
