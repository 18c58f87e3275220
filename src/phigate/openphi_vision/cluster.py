"""A `Pool` on a Dask cluster. Work and results travel through the scheduler, so no disk is shared."""

import itertools
import logging
import multiprocessing
import threading
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import Any, Generic, Self

from phigate.model.errors import Unavailable, VisionGateError, install_hint
from phigate.pool import Item, Lost, PoolProcess, Result, State

try:
    import distributed
except ImportError:
    raise Unavailable(f"--scheduler needs Dask; {install_hint('dask')}") from None

_PATIENCE_S = 30
# Enough queued work to keep every thread busy, and little enough to keep memory flat.
_TASKS_PER_THREAD = 2
# On a worker: the process that does the work of each pool and thread.
_processes: dict[tuple[str, int], PoolProcess] = {}


class ClusterPool(Generic[State]):
    def __init__(self, state: State, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=_PATIENCE_S, set_as_default=False)
            self._client.wait_for_workers(1, timeout=_PATIENCE_S)
        except (OSError, ValueError, distributed.exceptions.WorkerStartTimeoutError):
            raise VisionGateError("--scheduler: no Dask scheduler with a worker answers at that address") from None
        self._token = uuid.uuid4().hex
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        self._remote_state = self._client.submit(lambda: state, pure=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        with suppress(OSError):
            self._client.run(_stop_processes, self._token, on_error="ignore")
        self._client.close()

    def each(self, work: Callable[[State], Result]) -> list[Result]:
        workers = self._client.nthreads()
        results = self._client.gather([self._submit(work, workers=[w], allow_other_workers=True) for w in workers])
        return [result for result in results if not isinstance(result, Lost)]

    def map(self, work: Callable[[State, Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result | Lost]]:
        waiting = iter(items)
        running: dict[Any, Item] = {}
        finishing = distributed.as_completed(loop=self._client.loop)

        def top_up() -> None:
            room = _TASKS_PER_THREAD * max(sum(self._client.nthreads().values()), 1) - len(running)
            for item in itertools.islice(waiting, max(room, 0)):
                future = self._submit(work, item)
                running[future] = item
                finishing.add(future)

        top_up()
        for future in finishing:
            try:
                result = future.result()
            except distributed.KilledWorker:  # Dask has already tried it on other workers
                result = Lost.DIED
            yield running.pop(future), result
            top_up()

    def _submit(self, work: Callable[..., object], *arguments: object, **placement: object) -> Any:
        return self._client.submit(
            _delegate, self._token, self._remote_state, work, *arguments, pure=False, **placement
        )


def _delegate(token: str, state: object, work: Callable[..., object], *arguments: object) -> Any:
    """Work in a process below Dask's worker, so that a crash or the time limit ends only that."""
    key = token, threading.get_ident()
    if key not in _processes:
        multiprocessing.current_process().daemon = False  # a daemon may start none; ours end with their parent
        _processes[key] = PoolProcess(state)
    _processes[key].ask(work, *arguments)
    return _processes[key].answer()


def _stop_processes(token: str) -> None:
    for key in [key for key in _processes if key[0] == token]:
        _processes.pop(key).stop()
