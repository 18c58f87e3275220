"""What macOS charges to a process: memory in all and for graphics, and CPU time."""

import ctypes
import os
import sys
from functools import cache

from phigate.model.errors import Unavailable

NAME = "macOS footprint"

# rusage_info_v4 in sys/resource.h, as 64-bit words. The first two are a UUID.
_RUSAGE_INFO_V4, _RUSAGE_WORDS = 4, 37
_PHYS_FOOTPRINT, _LIFETIME_MAX_PHYS_FOOTPRINT = 9, 30
# User and system time, its own and then its reaped descendants'.
_CPU_TICKS = 2, 3, 12, 13
# Revision 3 of task_vm_info in mach/task_info.h, as 64-bit words.
_TASK_VM_INFO, _VM_INFO_WORDS = 22, 42
_GRAPHICS_FOOTPRINT, _GRAPHICS_FOOTPRINT_COMPRESSED = 34, 35


def check() -> None:
    if sys.platform != "darwin" or footprint_bytes(os.getpid()) is None:
        raise Unavailable("it needs macOS")


def footprint_bytes(pid: int) -> tuple[int, int] | None:
    """The footprint now, and its lifetime peak. Unlike RSS, it counts compressed and Metal memory."""
    words = _usage(pid)
    return (words[_PHYS_FOOTPRINT], words[_LIFETIME_MAX_PHYS_FOOTPRINT]) if words else None


def cpu_seconds(pid: int) -> float | None:
    """With the time of the descendants that it has waited for, which psutil gives as zero on macOS."""
    words, timebase = _usage(pid), (ctypes.c_uint32 * 2)()
    if not words or _system().mach_timebase_info(timebase):
        return None
    # A tick is a nanosecond on Intel, and 125/3 of one on Apple silicon.
    return float(sum(words[field] for field in _CPU_TICKS) * timebase[0] / timebase[1] / 1e9)


def graphics_bytes() -> int | None:
    """The kernel's ledger of this process's Metal memory, now. Core ML has no counter of its own."""
    if sys.platform != "darwin":
        return None
    words = (ctypes.c_int64 * _VM_INFO_WORDS)()
    count = ctypes.c_uint32(_VM_INFO_WORDS * 2)  # in 32-bit units; an older kernel fills fewer
    failed = _system().task_info(_system().mach_task_self(), _TASK_VM_INFO, words, ctypes.pointer(count))
    if failed or count.value < _VM_INFO_WORDS * 2:
        return None
    return int(words[_GRAPHICS_FOOTPRINT] + words[_GRAPHICS_FOOTPRINT_COMPRESSED])


def _usage(pid: int) -> list[int] | None:
    words = (ctypes.c_uint64 * _RUSAGE_WORDS)()
    return None if _system().proc_pid_rusage(pid, _RUSAGE_INFO_V4, words) else list(words)


@cache
def _system() -> ctypes.CDLL:
    return ctypes.CDLL("/usr/lib/libSystem.B.dylib")
