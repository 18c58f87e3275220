"""Working through cases in several processes, of which any may die without harming the rest."""

import itertools
import multiprocessing
import os
import signal
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from typing import Any, Generic, Protocol, Self, TypeVar

import psutil

State = TypeVar("State")
State_co = TypeVar("State_co", covariant=True)
Item = TypeVar("Item")
Result = TypeVar("Result")

# Room for the judge and for a candidate with an OCR model.
_BYTES_PER_JOB = 2**30
_state: Any = None


class Pool(Protocol[State_co]):
    def map(
        self, work: Callable[[State_co, Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result | None]]:
        """Yield each item with `work(state, item)` as it finishes, or with None if its process died."""

    def each(self, work: Callable[[State_co], Result]) -> list[Result]:
        """Call `work(state)` once in every process."""


def default_jobs() -> int:
    """Every core that we may use, as far as the free memory goes."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, int(psutil.virtual_memory().available) // _BYTES_PER_JOB))


class ProcessPool(Generic[State]):
    """A `Pool` on this machine, as a context manager. Each process gets its own copy of `state`, once."""

    def __init__(self, state: State, jobs: int) -> None:
        self._state = state
        # One executor for each process: a shared one fails every pending task when any process dies.
        self._slots = [self._start() for _ in range(jobs)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, error: object, *_: object) -> None:
        for slot in self._slots:
            if error:
                for process in list(slot._processes.values()):  # the executor has `kill_workers` from Python 3.14
                    process.kill()
            slot.shutdown(wait=True, cancel_futures=True)

    def each(self, work: Callable[[State], Result]) -> list[Result]:
        futures = [self._submit(slot, work) for slot in range(len(self._slots))]
        return [future.result() for future in futures]

    def map(self, work: Callable[[State, Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result | None]]:
        waiting = iter(items)
        first = zip(range(len(self._slots)), waiting, strict=False)
        running = {self._submit(slot, work, item): (slot, item) for slot, item in first}
        while running:
            for future in wait(running, return_when=FIRST_COMPLETED).done:
                slot, item = running.pop(future)
                result = None
                with suppress(BrokenProcessPool):
                    result = future.result()
                for following in itertools.islice(waiting, 1):
                    running[self._submit(slot, work, following)] = slot, following
                yield item, result

    def _submit(self, slot: int, work: Callable[..., Result], *arguments: object) -> Future[Result]:
        try:
            return self._slots[slot].submit(_call, work, *arguments)
        except BrokenProcessPool:
            self._slots[slot].shutdown()
            self._slots[slot] = self._start()
            return self._slots[slot].submit(_call, work, *arguments)

    def _start(self) -> ProcessPoolExecutor:
        return ProcessPoolExecutor(1, multiprocessing.get_context("spawn"), _adopt, (self._state,))


def _adopt(state: object) -> None:
    global _state
    _state = state
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent decides what Ctrl-C means
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _call(work: Callable[..., Result], *arguments: object) -> Result:
    return work(_state, *arguments)
