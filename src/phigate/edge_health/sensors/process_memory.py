"""One process's memory, with the peak that the kernel itself keeps: sampling would miss a short spike."""

import re
import sys
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from phigate.edge_health.sensors.macos_footprint import footprint_bytes

_STATUS_FIELD = re.compile(rb"\n(VmSize|VmHWM|VmRSS|RssFile):\s+(\d+)")


class Memory(NamedTuple):
    current_bytes: int
    peak_bytes: int
    # Equal for a parent and a child between vfork and exec, when both report the one address space.
    layout: tuple[int, int] | None = None


def read_memory(pid: int) -> Memory | None:
    """None if the process has ended. Not `ru_maxrss`, which a process inherits from the one that started it."""
    try:
        if sys.platform == "linux":
            return _read_status(pid)
        if sys.platform == "darwin":
            footprint = footprint_bytes(pid)
            return Memory(*footprint) if footprint else None
        info = psutil.Process(pid).memory_info()
    except (OSError, psutil.Error):
        return None
    return Memory(info.rss, info.peak_wset) if hasattr(info, "peak_wset") else None


def restart_peak(pid: int) -> None:
    """Bring the peak down to the memory in use now. Where that can't be done, it stays a lifetime peak."""
    if sys.platform == "linux":
        with suppress(OSError):
            Path(f"/proc/{pid}/clear_refs").write_bytes(b"5")


def shared_bytes(pid: int) -> int:
    """How much of the RSS is other processes' part of shared pages: RSS less PSS. It walks every page."""
    with suppress(OSError):
        sizes = re.findall(rb"\n(?:Rss|Pss):\s+(\d+)", Path(f"/proc/{pid}/smaps_rollup").read_bytes())
        if len(sizes) == 2:
            return (int(sizes[0]) - int(sizes[1])) * 1024
    return 0


def reaped_peak_bytes() -> int:
    """The highest peak among this process's finished descendants, each no lower than what it inherited."""
    if sys.platform == "win32":
        return 0
    import resource

    return resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


def _read_status(pid: int) -> Memory | None:
    size = {name: int(kib) * 1024 for name, kib in _STATUS_FIELD.findall(Path(f"/proc/{pid}/status").read_bytes())}
    if b"VmRSS" not in size:  # a zombie
        return None
    layout = (size[b"VmSize"], size[b"RssFile"]) if b"RssFile" in size else None
    return Memory(size[b"VmRSS"], size[b"VmHWM"], layout) if b"VmHWM" in size else None
