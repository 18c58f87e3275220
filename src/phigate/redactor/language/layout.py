"""Which phrase lies beside or under which: a form parts its labels from their values."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from phigate.model.geometry import Box
from phigate.redactor.language.lexicon import Lexicon
from phigate.redactor.language.tokens import Token, tokenise
from phigate.text_finder.results import TextLine, Word

# In line heights.
_FURTHEST_RIGHT = 45
_FURTHEST_BELOW = 2.8
_RAGGED_LEFT = 1.5
_SPACE = 0.8
_LEADING = 1.4


class Cell(NamedTuple):
    """A phrase's tokens, and those of its nearest neighbours."""

    tokens: Sequence[Token]
    right: Sequence[Token] = ()
    below: Sequence[Token] = ()
    # The line that it would run on to, in the same block of text.
    next_line: Sequence[Token] = ()


def lay_out(phrases: Sequence[TextLine], lexicon: Lexicon) -> list[Cell]:
    """A cell for each phrase, from the top of the page."""
    phrases = sorted(_rejoined(phrases), key=lambda phrase: (phrase.box[1], phrase.box[0]))
    tokens = [tokenise(phrase, lexicon) for phrase in phrases]
    lefts, tops, _, bottoms = np.array([phrase.box for phrase in phrases]).reshape(-1, 4).T

    def nearest(distances: np.ndarray, fits: np.ndarray) -> Sequence[Token]:
        return tokens[int(np.where(fits, distances, np.inf).argmin())] if fits.any() else ()

    cells = []
    for phrase, own in zip(phrases, tokens, strict=True):
        _, top, right, bottom = phrase.words[-1].box
        height = max(min(word.box[3] - word.box[1], word.box[2] - word.box[0]) for word in phrase.words)
        across, down = lefts - right, tops - bottom
        in_row = np.minimum(bottoms, bottom) - np.maximum(tops, top) > 0.4 * (bottom - top)
        # A hand starts its answer anywhere under the label.
        in_column = (lefts > phrase.box[0] - _RAGGED_LEFT * height) & (lefts < right + _RAGGED_LEFT * height)
        beside = nearest(across, in_row & (across > -2) & (across < _FURTHEST_RIGHT * height))
        below = nearest(down, in_column & (down > -2) & (down < _FURTHEST_BELOW * height))
        # A wrapped value starts under its label, or under its own first word.
        starts = np.array([phrase.box[0], *(after.word.box[0] for label, after in pairwise(own) if label.ends_label)])
        aligned = (np.abs(lefts[:, None] - starts) < _RAGGED_LEFT * height).any(axis=1)
        follows = aligned & (tops > top + 0.6 * (bottom - top)) & (tops - phrase.box[3] < _LEADING * height)
        cells.append(Cell(own, beside, below, nearest(down, follows)))
    return cells


def _rejoined(phrases: Sequence[TextLine]) -> list[TextLine]:
    """The detector may break a line in the middle of a name."""
    joined: list[TextLine] = []
    for phrase in sorted(phrases, key=lambda phrase: phrase.box):
        index = next(
            (index for index, other in enumerate(joined) if _follows(other.words[-1].box, phrase.words[0])), None
        )
        if index is None:
            joined.append(phrase)
        else:
            joined[index] = TextLine(joined[index].words + phrase.words)
    return joined


def _follows(first: Box, word: Word) -> bool:
    second = word.box
    # A word with no capital may have lost it, and the gap be that much wider.
    space = 2 * _SPACE if word.text.isalpha() and word.text.islower() else _SPACE
    if first[3] <= second[1] or second[3] <= first[1]:
        return False
    low, high = sorted((first[3] - first[1], second[3] - second[1]))
    level = min(first[3], second[3]) - max(first[1], second[1]) > 0.7 * low and high < 2 * low
    return level and first[2] < second[2] and second[0] - first[2] < space * high and high < 2 * (second[2] - second[0])
