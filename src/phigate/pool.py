"""Working through cases in several processes, of which any may die without harming the rest.

The standard library's pools won't do: they hang, or fail every pending task, when one process dies.
"""

import itertools
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from typing import Any, Generic, Protocol, Self, TypeVar

import psutil

from phigate.model.errors import VisionGateError

# Takes how much is done, and of how much.
Progress = Callable[[int, int], None]
State = TypeVar("State")
State_co = TypeVar("State_co", covariant=True)
Item = TypeVar("Item")
Result = TypeVar("Result")

# Room for the judge and for a candidate with an OCR model.
_BYTES_PER_JOB = 2**30


class Pool(Protocol[State_co]):
    def map(
        self, work: Callable[[State_co, Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result | None]]:
        """Yield each item with `work(state, item)` as it finishes, or with None if its process died."""

    def each(self, work: Callable[[State_co], Result]) -> list[Result]:
        """Call `work(state)` once in every process, and give the results of those that lived."""


def default_jobs() -> int:
    """Every core that we may use, as far as the free memory goes."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, int(psutil.virtual_memory().available) // _BYTES_PER_JOB))


def map_in_order(work: Callable[[State, int], Result], state: State, count: int, jobs: int) -> Iterator[Result]:
    """Yield `work(state, index)` for each index up to `count`, for a job that can't go on without any of them."""
    if min(jobs, count) < 2:
        yield from (work(state, index) for index in range(count))
        return
    early: dict[int, Result] = {}
    following = 0
    with ProcessPool(state, min(jobs, count)) as pool:
        for index, result in pool.map(work, range(count)):
            if result is None:
                raise VisionGateError("a worker process died; if memory is short, lower --jobs")
            early[index] = result
            while following in early:
                yield early.pop(following)
                following += 1


class ProcessPool(Generic[State]):
    """A `Pool` on this machine, as a context manager. Each process gets its own copy of `state`, once."""

    def __init__(self, state: State, jobs: int) -> None:
        self._members = [_Member(state) for _ in range(jobs)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for member in self._members:
            member.stop()

    def each(self, work: Callable[[State], Result]) -> list[Result]:
        for member in self._members:
            member.ask(work)
        return [result for lived, result in (member.answer() for member in self._members) if lived]

    def map(self, work: Callable[[State, Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result | None]]:
        waiting = iter(items)
        running: dict[object, tuple[_Member, Item]] = {}

        def hand_out(member: _Member) -> None:
            for item in itertools.islice(waiting, 1):
                member.ask(work, item)
                running[member.pipe] = member, item

        for member in self._members:
            hand_out(member)
        while running:
            for pipe in wait([member.pipe for member, _ in running.values()]):
                member, item = running.pop(pipe)
                _, result = member.answer()
                hand_out(member)
                yield item, result


class _Member:
    """One process, which is started again when it is needed after its death."""

    def __init__(self, state: object) -> None:
        self._state = state
        self._start()

    def ask(self, work: Callable[..., object], *arguments: object) -> None:
        if not self._process.is_alive():
            self.stop()
            self._start()
        with suppress(ConnectionError):  # `answer` reports the death
            self.pipe.send((work, arguments))

    def answer(self) -> tuple[bool, Any]:
        """Whether the process lived, and its result. An exception that it raised is raised here."""
        try:
            result, error = self.pipe.recv()
        except (EOFError, OSError):
            self.stop()
            return False, None
        if error:
            raise error
        return True, result

    def stop(self) -> None:
        self._process.kill()
        self._process.join()
        self.pipe.close()

    def _start(self) -> None:
        # A fork has our imports ready, which saves most of a small run's time. It is safe only with one thread.
        can_fork = sys.platform == "linux" and psutil.Process().num_threads() == 1
        context = multiprocessing.get_context("fork") if can_fork else multiprocessing.get_context("spawn")
        self.pipe, theirs = context.Pipe()
        self._process = context.Process(target=_serve, args=(self._state, theirs))
        self._process.start()
        theirs.close()


def _serve(state: object, pipe: Connection) -> None:
    for stop in (signal.SIGINT, signal.SIGTERM):  # the parent decides what these mean
        signal.signal(stop, lambda *_: None)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    with suppress(EOFError, ConnectionError):
        while True:
            work, arguments = pipe.recv()
            answer: tuple[object, Exception | None]
            try:
                answer = work(state, *arguments), None
            except Exception as error:
                # A traceback doesn't survive the pipe.
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                answer = None, error
            pipe.send(answer)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
