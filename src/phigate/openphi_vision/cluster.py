"""A `Pool` on a Dask cluster. Work and results travel through the scheduler, so no disk is shared."""

import itertools
import logging
from collections.abc import Callable, Iterable, Iterator
from typing import Any, Generic, Self

from phigate.model.errors import Unavailable, VisionGateError, install_hint
from phigate.pool import Item, Result, State

try:
    import distributed
except ImportError:
    raise Unavailable(f"--scheduler needs Dask; {install_hint('dask')}") from None

_PATIENCE_S = 30
# Enough queued work to keep every thread busy, and little enough to keep memory flat.
_TASKS_PER_THREAD = 2


class ClusterPool(Generic[State]):
    def __init__(self, state: State, address: str) -> None:
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = distributed.Client(address, timeout=_PATIENCE_S, set_as_default=False)
            self._client.wait_for_workers(1, timeout=_PATIENCE_S)
        except (OSError, ValueError, distributed.exceptions.WorkerStartTimeoutError):
            raise VisionGateError("--scheduler: no Dask scheduler with a worker answers at that address") from None
        # A task's result, unlike scattered data, is made again if the worker that holds it dies.
        self._remote_state = self._client.submit(lambda: state, pure=False)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._client.close()

    def each(self, work: Callable[[State], Result]) -> list[Result]:
        workers = self._client.nthreads()
        return [*self._client.gather([self._submit(work, workers=[w], allow_other_workers=True) for w in workers])]

    def map(self, work: Callable[[State, Item], Result], items: Iterable[Item]) -> Iterator[tuple[Item, Result | None]]:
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
                result = None
            yield running.pop(future), result
            top_up()

    def _submit(self, work: Callable[..., object], *arguments: object, **placement: object) -> Any:
        return self._client.submit(work, self._remote_state, *arguments, pure=False, **placement)
