"""Libraries quote the file in their warnings, log lines and exceptions. None of that may get out."""

import logging
import threading
import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TypeVar

from phigate.formats.problems import Problem, Unreadable

_Result = TypeVar("_Result")
# The warning filters and the log level belong to the process, and PDFium is not thread-safe.
_ONE_READER = threading.RLock()


@contextmanager
def quietly() -> Iterator[None]:
    with _ONE_READER, warnings.catch_warnings(action="ignore"):
        if (disabled := logging.root.manager.disable) >= logging.CRITICAL:
            yield  # each change of the level visits every logger
            return
        logging.disable(logging.CRITICAL)
        try:
            yield
        finally:
            logging.disable(disabled)


def malformed(place: str, detail: str) -> Unreadable:
    return Unreadable(Problem("unreadable_export", place, detail))


def decode_quietly(decode: Callable[[], _Result], place: str) -> _Result:
    """Run a decoder on demand. Whatever goes wrong is an `Unreadable` in our own words."""
    try:
        with quietly():
            return decode()
    except Unreadable as error:
        failure = Unreadable(error.problem)
    except Exception:
        failure = malformed(place, "the pixels can't be decoded")
    # Raised out here because "from None" would leave the library's exception on __context__.
    raise failure
