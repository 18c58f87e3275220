"""The terminal. Markup is off, so that a name with brackets in it stays text."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from rich import box
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TimeRemainingColumn
from rich.table import Table

TONES = {"pass": "green", "fail": "red", "open": "yellow", "soft": "dim"}
_UNPRINTABLE = re.compile("[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class _Screen(Console):
    def on_broken_pipe(self) -> None:
        """The reader has gone, as after `| head`. Rich would exit with 1, which means a leak."""
        self.quiet = True
        os.dup2(os.open(os.devnull, os.O_WRONLY), self.file.fileno())


def console(*, stderr: bool = False) -> Console:
    screen = _Screen(stderr=stderr, markup=False, highlight=False, emoji=False)
    if not screen.is_terminal:  # a log has no edge to wrap at
        screen.width = 160
    return screen


def printable(text: object) -> str:
    """A user's text without the control characters that a terminal would obey."""
    return _UNPRINTABLE.sub("?", str(text))


def shown_path(path: Path) -> str:
    return printable(path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path)


def note(text: str) -> None:
    console(stderr=True).print(printable(text), soft_wrap=True)


def table(*headers: str) -> Table:
    return Table(*headers, box=box.SIMPLE_HEAD, pad_edge=False, show_edge=False)


@contextmanager
def progress_bar(doing: str) -> Iterator[Callable[[int, int], None]]:
    """Yield a function that takes how much is done, and of how much. Nothing is drawn unless on a terminal."""
    screen = console(stderr=True)
    columns = (doing, BarColumn(), MofNCompleteColumn(), TimeRemainingColumn())
    # With no refresh thread and no redirection, the process can still fork.
    plain: dict[str, Any] = {"auto_refresh": False, "redirect_stdout": False, "redirect_stderr": False}
    with Progress(*columns, console=screen, transient=True, disable=not screen.is_terminal, **plain) as bar:
        task = bar.add_task(doing, total=None)
        yield lambda done, total: bar.update(task, completed=done, total=total, refresh=True)
