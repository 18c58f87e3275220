"""Turning a picture's words upright, so that a label's value is beside or below it on a sideways page too."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple, Self

from phigate.text_finder.results import TextLine, Word


class Turn(NamedTuple):
    """So many quarter turns, against the clock, of a square with that side."""

    quarters: int
    side: int

    @classmethod
    def to_upright(cls, lines: Sequence[TextLine]) -> Self:
        """After it, most of the lines run from left to right."""
        votes = Counter(_direction(line) for line in lines if len(line.words) > 1)
        quarters = next((one for one, count in votes.items() if count > max(votes.total() / 2, 1)), 0)
        return cls(quarters, max((max(line.box) for line in lines), default=0))

    @property
    def back(self) -> Self:
        return self._replace(quarters=-self.quarters % 4)

    def words(self, words: Iterable[Word]) -> tuple[Word, ...]:
        turned = tuple(words)
        for _ in range(self.quarters):
            turned = tuple(map(self._quarter, turned))
        return turned

    def _quarter(self, word: Word) -> Word:
        left, top, right, bottom = word.box
        return replace(word, box=(top, self.side - right, bottom, self.side - left))


def _direction(line: TextLine) -> int:
    """In quarter turns with the clock from the usual one."""
    first, last = line.words[0].box, line.words[-1].box
    across, down = (last[axis] + last[axis + 2] - first[axis] - first[axis + 2] for axis in (0, 1))
    reaches = across, down, -across, -down
    return reaches.index(max(reaches))
