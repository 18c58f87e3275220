"""Working through cases in several processes, of which any may die without harming the rest.

The standard library's pools won't do: they hang, or fail every pending task, when one process dies.
"""

import faulthandler
import gc
import itertools
import multiprocessing
import os
import signal
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from enum import Enum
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
# A short --timeout is meant for the tool, and must not fail an ordinary export.
_LEAST_JUDGING_S = 10.0
_JUDGING_S_PER_FILE = 2.0
_JUDGING_S_PER_BYTE = 1e-6
_LONGEST_LIMIT_S = 1e6
_ITEMS_PER_FULL_COLLECTION = 200
_LARGEST_KEPT_BYTES = 16 * 2**20


class Lost(Enum):
    """Why a piece of work gave no result. The values are the codes of the findings."""

    DIED = "worker_died"
    TIMED_OUT = "judging_timeout"


class OutOfTime(BaseException):
    """No `Exception`, since the readers and the oracle catch those and go on."""


class Pool(Protocol[State_co]):
    def map(
        self, work: Callable[[State_co, Item], Result], items: Iterable[Item]
    ) -> Iterator[tuple[Item, Result | Lost]]:
        """Yield each item with `work(state, item)` as it finishes, or with how its process ended."""

    def each(self, work: Callable[[State_co], Result]) -> list[Result]:
        """Call `work(state)` once in every process, and give the results of those that lived."""


def default_jobs() -> int:
    """Every core that we may use, as far as the free memory goes."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    return max(1, min(cores, int(psutil.virtual_memory().available) // _BYTES_PER_JOB))


def judging_seconds(timeout_s: float, input_files: int, input_bytes: int) -> float:
    """The processor time that judging may take. It grows with the inputs, and never with what a tool wrote."""
    return max(timeout_s, _LEAST_JUDGING_S) + input_files * _JUDGING_S_PER_FILE + input_bytes * _JUDGING_S_PER_BYTE


@contextmanager
def time_limit(seconds: float) -> Iterator[None]:
    """In a pool's process, end the process after this much processor time. Nothing else stops a decoder's C code."""
    seconds = min(seconds, _LONGEST_LIMIT_S)
    if not multiprocessing.parent_process():
        yield
    elif sys.platform == "win32":
        faulthandler.dump_traceback_later(seconds, exit=True)
        try:
            yield
        finally:
            faulthandler.cancel_dump_traceback_later()
    else:
        signal.signal(signal.SIGPROF, signal.SIG_DFL)
        signal.setitimer(signal.ITIMER_PROF, seconds)
        try:
            yield
        finally:
            signal.setitimer(signal.ITIMER_PROF, 0)


@contextmanager
def raise_after(seconds: float) -> Iterator[None]:
    """For a process that must live on: raise `OutOfTime` after this much processor time, once C code has returned.

    It takes a signal, so there is no limit on Windows, off the main thread, or while a profiler has that signal.
    """
    on_main_thread = threading.current_thread() is threading.main_thread()
    if sys.platform == "win32" or not on_main_thread or signal.getsignal(signal.SIGPROF) != signal.SIG_DFL:
        yield
        return

    def interrupt(*_: object) -> None:
        raise OutOfTime

    signal.signal(signal.SIGPROF, interrupt)
    try:
        # Again every second: Python drops an exception that is raised inside a finalizer.
        signal.setitimer(signal.ITIMER_PROF, min(seconds, _LONGEST_LIMIT_S), 1)
        yield
    finally:
        signal.setitimer(signal.ITIMER_PROF, 0)
        signal.signal(signal.SIGPROF, signal.SIG_DFL)


def allow_more_time(seconds: float) -> None:
    """Push back the end of the `time_limit` that is running, if one is, for work that was not known when it began."""
    if sys.platform != "win32" and (left := signal.getitimer(signal.ITIMER_PROF)[0]):
        signal.setitimer(signal.ITIMER_PROF, min(left + seconds, _LONGEST_LIMIT_S))


def map_in_order(
    work: Callable[[State, int], Result], state: State, count: int, jobs: int, *, warm_up: bool = False
) -> Iterator[Result]:
    """Yield `work(state, index)` for each index up to `count`, for a job that can't go on without any of them.

    With `warm_up` the first is done here, so that each fork has what it loaded.
    """
    here = count if min(jobs, count - warm_up) < 2 else int(warm_up)
    yield from (work(state, index) for index in range(here))
    if here < count:
        with ProcessPool(state, min(jobs, count - here)) as pool:
            yield from in_order(pool, work, range(here, count))


def in_order(pool: Pool[State], work: Callable[[State, int], Result], indexes: Sequence[int]) -> Iterator[Result]:
    """The results in the order of `indexes`. A process that dies ends the job."""
    early: dict[int, Result] = {}
    following = 0
    for index, result in pool.map(work, indexes):
        if isinstance(result, Lost):
            raise VisionGateError("a worker process died; if memory is short, lower --jobs")
        early[index] = result
        while following < len(indexes) and indexes[following] in early:
            yield early.pop(indexes[following])
            following += 1


class ProcessPool(Generic[State]):
    """A `Pool` on this machine, as a context manager. Each process gets its own copy of `state`, once."""

    def __init__(self, state: State, jobs: int) -> None:
        self._members = [PoolProcess(state) for _ in range(jobs)]

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        for member in self._members:
            member.stop()

    def each(self, work: Callable[[State], Result]) -> list[Result]:
        for member in self._members:
            member.ask(work)
        return [result for member in self._members if not isinstance(result := member.answer(), Lost)]

    def map(self, work: Callable[[State, Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result | Lost]]:
        waiting = iter(items)
        running: dict[object, tuple[PoolProcess, Item]] = {}

        def hand_out(member: PoolProcess) -> None:
            for item in itertools.islice(waiting, 1):
                member.ask(work, item)
                running[member.pipe] = member, item

        for member in self._members:
            hand_out(member)
        while running:
            for pipe in wait([member.pipe for member, _ in running.values()]):
                member, item = running.pop(pipe)
                result = member.answer()
                hand_out(member)
                yield item, result


class PoolProcess:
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

    def answer(self) -> Any:
        """The result, or `Lost`. An exception that it raised is raised here."""
        try:
            result, error = self.pipe.recv()
        except (EOFError, OSError):
            self.stop()
            timed_out = sys.platform != "win32" and self._process.exitcode == -signal.SIGPROF
            return Lost.TIMED_OUT if timed_out else Lost.DIED
        if error:
            raise error
        return result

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
    # Once glibc has freed a block this large, it keeps smaller ones for reuse (see M_MMAP_THRESHOLD in mallopt(3)).
    bytes(_LARGEST_KEPT_BYTES)
    gc.freeze()  # a collection that walked a fork's inherited objects would copy every page that they lie on
    with suppress(EOFError, ConnectionError):
        for done in itertools.count(1):
            work, arguments = pipe.recv()
            answer: tuple[object, Exception | None]
            try:
                answer = work(state, *arguments), None
            except Exception as error:
                # A traceback doesn't survive the pipe.
                error.add_note("".join(traceback.format_tb(error.__traceback__)))
                answer = None, error
            pipe.send(answer)
            # A case's pictures are held by cycles, and would otherwise pile up. What a cache has let go of is older.
            gc.collect(1 if done % _ITEMS_PER_FULL_COLLECTION else 2)


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
