"""Why a file, or a part of one, can't be read."""

from typing import Literal, NamedTuple


class Problem(NamedTuple):
    """Why a file can't be called clean."""

    code: Literal["unreadable_export", "stray_file", "unexplained_bytes", "unknown_metadata", "over_limit"]
    place: str
    # Our own words, never the file's. For unknown metadata, the name by which a policy allows it.
    detail: str
    tag: str | None = None


class Unreadable(Exception):
    """Pixels that were left to be decoded on demand could not be."""

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem)
        self.problem = problem
