"""A gate: a reading and its limit. Runs, audits and device profiles all pass or fail by this one rule."""

from typing import Literal, NamedTuple

Bound = Literal["at most", "at least"]
GateOutcome = Literal["passed", "failed", "unmeasured"]


class Gate(NamedTuple):
    # None where nothing was measured, which never passes.
    reading: float | None
    bound: Bound
    limit: float
    # The reading and the limit, in words.
    sentence: str = ""

    @property
    def passed(self) -> bool:
        if self.reading is None:
            return False
        return self.reading <= self.limit if self.bound == "at most" else self.reading >= self.limit

    @property
    def outcome(self) -> GateOutcome:
        return "unmeasured" if self.reading is None else "passed" if self.passed else "failed"


def none_of(count: int | None, sentence: str) -> Gate:
    return Gate(count, "at most", 0, sentence)


def some_of(count: int, sentence: str) -> Gate:
    return Gate(count, "at least", 1, sentence)
