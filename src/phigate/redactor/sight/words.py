"""Match a line's reading to its ink, to give each word the box that holds it."""

import re
from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from phigate.redactor.page import Phrase, Word
from phigate.redactor.sight.strips import Strip
from phigate.runtimes.reader import Line

# In line heights: a gap that parts words even if the reader saw no space, and one that parts phrases.
_WORD_GAP = 0.7
_PHRASE_GAP = 1.35
# In line heights. Wider ink than this for each character holds glyphs that were not read.
_WIDEST_GLYPH = 1.25
_LABEL_END = re.compile(r"[^\W\d]\.?[:=]$")


def split_phrases(strip: Strip, line: Line) -> list[Phrase]:
    groups: list[list[Word]] = []
    last_right = None
    for left, right, text, confidence in _spans(strip, line):
        if last_right is None or left - last_right > _PHRASE_GAP * strip.height:
            groups.append([])
        explained = right - left <= (len(text) + 0.6) * _WIDEST_GLYPH * strip.height
        groups[-1].append(Word(text, strip.locate(left, right), confidence if explained else 0.0))
        last_right = right
    return [Phrase(tuple(words)) for words in groups]


def _spans(strip: Strip, line: Line) -> Iterator[tuple[int, int, str, float]]:
    """Each word's first and last column of ink, its text and its confidence. All of the ink goes to some word."""
    read = [index for index, character in enumerate(line.text) if not character.isspace()]
    inked = np.flatnonzero(strip.ink.any(axis=0))
    steps = np.flatnonzero(np.diff(inked) > 1)
    gaps = list(zip((inked[steps] + 1).tolist(), inked[steps + 1].tolist(), strict=True))
    left, start = int(inked[0]), 0
    for before, after in pairwise(read):
        between = line.columns[before] + strip.crop_left, line.columns[after] + strip.crop_left
        parted = after > before + 1 or bool(_LABEL_END.search(line.text, max(before - 2, 0), before + 1))
        if not parted and between[1] - between[0] < _WORD_GAP * strip.height:
            continue
        gap = _widest_gap(gaps, left, *between)
        if (parted or gap[1] - gap[0] > _WORD_GAP * strip.height) and left < gap[0] and gap[1] <= inked[-1]:
            yield left, gap[0], *_piece(line, start, before + 1)
            left, start = gap[1], after
    yield left, int(inked[-1]) + 1, *_piece(line, start, len(line.text))


def _widest_gap(gaps: list[tuple[int, int]], word_left: int, first: float, second: float) -> tuple[int, int]:
    """The gap between two characters. The reader's columns are right only to about half a glyph."""
    slack = min((second - first) / 4, 4)
    near = [gap for gap in gaps if gap[0] > word_left and gap[1] > first - slack and gap[0] < second + slack]
    middle = round((first + second) / 2)
    return max(near, key=lambda gap: (gap[1] - gap[0], -abs(sum(gap) / 2 - middle)), default=(middle, middle))


def _piece(line: Line, start: int, end: int) -> tuple[str, float]:
    scores = [line.probabilities[index] for index in range(start, end) if line.text[index].isalnum()]
    return line.text[start:end].replace(" ", ""), min(scores or line.probabilities[start:end], default=0.0)
