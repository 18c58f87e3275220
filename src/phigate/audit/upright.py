"""Turning a picture's words upright, so that a label's value is beside or below it on a sideways page too."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import replace

from phigate.oracle.matching.alignment import Alignment
from phigate.text_finder.results import TextLine, Word


def to_upright(lines: Sequence[TextLine]) -> Alignment:
    """The turn after which most of the lines run from left to right."""
    votes = Counter(_direction(line) for line in lines if len(line.words) > 1)
    quarters = next((one for one, count in votes.items() if count > max(votes.total() / 2, 1)), 0)
    side = max(max(line.box) for line in lines)
    square, turn = (0, 0, side, side), Alignment.turn(-quarters * math.pi / 2)
    return Alignment.between(square, square, turn.matrix[:2, :2].round())


def moved(words: Iterable[Word], alignment: Alignment) -> tuple[Word, ...]:
    return tuple(replace(word, box=alignment.box(word.box)) for word in words)


def _direction(line: TextLine) -> int:
    """In quarter turns with the clock from the usual one."""
    first, last = line.words[0].box, line.words[-1].box
    across, down = (last[axis] + last[axis + 2] - first[axis] - first[axis + 2] for axis in (0, 1))
    reaches = across, down, -across, -down
    return reaches.index(max(reaches))
