"""The memory that macOS charges to a process: in all, and for graphics."""

import ctypes
import os
import sys
from functools import cache

from phigate.model.errors import Unavailable

NAME = "macOS footprint"

# rusage_info_v4 in sys/resource.h, as 64-bit words. The first two are a UUID.
_RUSAGE_INFO_V4, _RUSAGE_WORDS = 4, 37
_PHYS_FOOTPRINT, _LIFETIME_MAX_PHYS_FOOTPRINT = 9, 30
# Revision 3 of task_vm_info in mach/task_info.h, as 64-bit words.
_TASK_VM_INFO, _VM_INFO_WORDS = 22, 42
_GRAPHICS_FOOTPRINT, _GRAPHICS_FOOTPRINT_COMPRESSED = 34, 35


def check() -> None:
    if sys.platform != "darwin" or footprint_bytes(os.getpid()) is None:
        raise Unavailable("it needs macOS")


def footprint_bytes(pid: int) -> tuple[int, int] | None:
    """The footprint now, and its lifetime peak. Unlike RSS, it counts compressed and Metal memory."""
    words = (ctypes.c_uint64 * _RUSAGE_WORDS)()
    failed = _system().proc_pid_rusage(pid, _RUSAGE_INFO_V4, words)
    return None if failed else (words[_PHYS_FOOTPRINT], words[_LIFETIME_MAX_PHYS_FOOTPRINT])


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


@cache
def _system() -> ctypes.CDLL:
    return ctypes.CDLL("/usr/lib/libSystem.B.dylib")
