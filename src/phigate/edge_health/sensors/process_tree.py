"""Memory and CPU time of a process and all that it starts, watched from outside."""

import sys
import time
from contextlib import suppress
from dataclasses import dataclass

import psutil

from phigate.edge_health.sensors import macos_footprint
from phigate.edge_health.sensors.process_memory import Memory, read_memory, restart_peak, shared_bytes

# Walking a process's pages is slow and stalls it, so its share of shared pages is kept for this long.
_SHARING_LIFETIME_S = 1.0


@dataclass
class _Member:
    process: psutil.Process
    parent: int
    shared_bytes: int = 0
    rss_when_shared: int = 0
    shared_at: float = 0.0


class ProcessTree:
    """Call `poll` often, from one thread at a time.

    The kernel keeps each process's peak, so polling only has to find the processes. The peaks of those that are alive
    together are added up. The root counts in full, and the others by their share of the pages that they share.
    """

    def __init__(self, root: int) -> None:
        self.root = root
        self._members = {root: _Member(psutil.Process(root), parent=0)}
        self._seen: set[int] = set()
        self._peak_bytes = 0
        self._root_memory = Memory(0, 0)
        # The peak of the largest descendant seen so far, and how much of that was shared.
        self._largest = (0, 0)
        self._reaped_peak_bytes = 0
        self._cpu_s = 0.0

    def poll(self) -> None:
        self._update_members()
        memories = {pid: memory for pid in self._members if (memory := read_memory(pid))}
        total = 0
        for pid, memory in memories.items():
            member = self._members[pid]
            parent = memories.get(member.parent)
            if pid == self.root:
                self._root_memory = memory
                total += memory.peak_bytes
            elif not (parent and memory.layout and memory.layout == parent.layout):
                shared = _shared_bytes(member, memory)
                self._largest = max(self._largest, (memory.peak_bytes, shared))
                total += memory.peak_bytes - shared
        self._peak_bytes = max(self._peak_bytes, total)

    def take_peak_bytes(self, reaped_peak_bytes: int = 0) -> int | None:
        """The highest total since the last call, or None if no process could be read. Call it while the tree is idle.

        `reaped_peak_bytes` is the root's own account of its finished descendants, which covers any that peaked
        after the last poll that saw them, or that no poll saw.
        """
        self.poll()
        # A child inherits the root's peak, so only a clearly higher one is surely its own.
        if reaped_peak_bytes > max(self._reaped_peak_bytes, self._root_memory.peak_bytes * 1.1):
            unseen_total = self._root_memory.current_bytes + reaped_peak_bytes - self._largest[1]
            self._peak_bytes = max(self._peak_bytes, unseen_total)
        self._reaped_peak_bytes = max(self._reaped_peak_bytes, reaped_peak_bytes)
        for pid in self._members:
            restart_peak(pid)
        peak_bytes, self._peak_bytes = self._peak_bytes, 0
        return peak_bytes or None

    def cpu_seconds(self) -> float:
        """A running total. A process that has ended is counted by the one that waited for it."""
        self._update_members()
        self._cpu_s = max(self._cpu_s, sum(_cpu_seconds(member.process) for member in self._members.values()))
        return self._cpu_s

    def _update_members(self) -> None:
        """Only new processes are asked for their parent, which keeps a poll cheap on a busy machine."""
        alive = set(psutil.pids())
        self._members = {pid: member for pid, member in self._members.items() if pid in alive}
        newcomers = dict(filter(None, map(_meet, sorted(alive - self._seen - self._members.keys()))))
        self._seen = alive
        while joining := [pid for pid, member in newcomers.items() if member.parent in self._members]:
            self._members.update((pid, newcomers.pop(pid)) for pid in joining)


def _meet(pid: int) -> tuple[int, _Member] | None:
    with suppress(psutil.Error):
        process = psutil.Process(pid)
        return pid, _Member(process, process.ppid())
    return None


def _cpu_seconds(process: psutil.Process) -> float:
    if sys.platform == "darwin":
        return macos_footprint.cpu_seconds(process.pid) or 0.0
    with suppress(psutil.Error):
        times = process.cpu_times()
        return times.user + times.system + times.children_user + times.children_system
    return 0.0


def _shared_bytes(member: _Member, memory: Memory) -> int:
    now = time.monotonic()
    # After an exec or a large free, the pages that were shared may be gone.
    shrank = memory.current_bytes < member.rss_when_shared * 0.9
    if shrank or now - member.shared_at > _SHARING_LIFETIME_S:
        member.shared_bytes = shared_bytes(member.process.pid)
        member.rss_when_shared, member.shared_at = memory.current_bytes, now
    return min(member.shared_bytes, memory.current_bytes)
