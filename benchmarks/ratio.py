"""A speed, stated as a ratio to a floor or a peer that was timed in the same run."""

import time
from collections.abc import Callable
from typing import NamedTuple

import psutil


class Ratio(NamedTuple):
    what: str
    ours: float
    against: str
    theirs: float
    # The highest `ours / theirs` that we aim for, if there is an aim.
    target: float | None = None
    unit: str = "s"

    @property
    def value(self) -> float:
        return self.ours / self.theirs


def cpu_seconds(work: Callable[[], object], *, repeats: int = 3) -> float:
    """The least CPU time that `work` took, with that of the child processes that it waited for."""
    return _least(work, _cpu_clock, repeats)


def wall_seconds(work: Callable[[], object], *, repeats: int = 3) -> float:
    return _least(work, time.perf_counter, repeats)


def _cpu_clock() -> float:
    times = psutil.Process().cpu_times()
    return time.process_time() + times.children_user + times.children_system


def _least(work: Callable[[], object], clock: Callable[[], float], repeats: int) -> float:
    readings = []
    for _ in range(repeats):
        started = clock()
        work()
        readings.append(clock() - started)
    return min(readings)
