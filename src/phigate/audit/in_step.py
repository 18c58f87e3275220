"""Working on a few small files side by side.

A slice's pixels push the interpreter's code and tables out of the processor's cache. Taking each step for several files
before the next step takes a fifth less time.
"""

from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import TypeVar

from phigate.formats.quiet import quietly
from phigate.pool import judging_seconds, time_limit

Result = TypeVar("Result")
# Files by number and name.
Files = Sequence[tuple[int, str]]
# Results, and None wherever another file may have its turn.
Steps = Iterator[Result | None]

_MOST_FILES, _MOST_BYTES = 8, 5 * 2**20


def in_step(work: Callable[[int, str], Steps[Result]], root: Path, files: Files, timeout_s: float) -> Iterator[Result]:
    """The results in the files' order. A group has no more time than one file, since those lost are tried singly."""
    for group in _groups(root, files):
        results: dict[Steps[Result], list[Result]] = {work(file, name): [] for file, name, _ in group}
        running = deque(results)
        with time_limit(judging_seconds(timeout_s, 1, sum(size for _, _, size in group))), quietly():
            while running:
                with suppress(StopIteration):
                    steps = running.popleft()
                    while (result := next(steps)) is not None:
                        results[steps].append(result)
                    running.append(steps)
        yield from chain.from_iterable(results.values())


def _groups(root: Path, files: Files) -> Iterator[list[tuple[int, str, int]]]:
    group: list[tuple[int, str, int]] = []
    for file, name in files:
        size = size_of(root / name)
        if len(group) == _MOST_FILES or sum(other for _, _, other in group) + size > _MOST_BYTES:
            yield group
            group = []
        group.append((file, name, size))
    yield group


def size_of(path: Path) -> int:
    with suppress(OSError):
        return path.stat().st_size
    return 0
