"""Match a line's reading to its ink, to give each word the box that holds it."""

import re
from bisect import bisect
from collections.abc import Iterator

import numpy as np

from phigate.redactor.page import Phrase, Word
from phigate.redactor.sight.strips import Strip
from phigate.runtimes.reader import Line

# In line heights: a gap that parts words even if the reader saw no space, and one that parts phrases.
_WORD_GAP = 0.7
_PHRASE_GAP = 1.35
# In line heights. Wider ink than this for each character holds glyphs that were not read.
_WIDEST_GLYPH = 1.25
_NARROWEST_SPACE = 0.14
_READ_SOMEHOW = 0.01
# A space, unless closing punctuation follows it, or the end of a label that runs into its value.
_BREAK = re.compile(r"(?<=\S) +(?=[^ :;,.)])|(?<=[^\W\d][:=])(?=\w)|(?<=[^\W\d][. ]:)(?=\w)")
# A typewriter leaves wide gaps around its narrow signs.
_CLINGS = re.compile(r". ?[:;,.)']|[(']|[.,:/-]\d")

Gap = tuple[int, int]


def split_phrases(strip: Strip, line: Line) -> list[Phrase]:
    # One space of a typewriter is as wide as two or three of any other type.
    pitch = float(np.median(np.diff(line.columns))) if len(line.columns) > 3 else 0
    widest_space = max(_PHRASE_GAP * strip.height, 2 * pitch)
    groups: list[list[Word]] = []
    last_right = None
    for left, right, text, confidence in _spans(strip, line):
        if last_right is None or left - last_right > widest_space:
            groups.append([])
        unread = (
            right - left > (len(text) + 0.6) * _WIDEST_GLYPH * strip.height
            and strip.strokes(left, right) > 2 * len(text) + 3
        )
        groups[-1].append(Word(text, strip.locate(left, right), 0.0 if unread else max(confidence, _READ_SOMEHOW)))
        last_right = right
    return [Phrase(tuple(words)) for words in groups]


def _spans(strip: Strip, line: Line) -> Iterator[tuple[int, int, str, float]]:
    """Each word's first and last column of ink, its text and its confidence. All of the ink goes to some word."""
    inked = np.flatnonzero(strip.ink.any(axis=0))
    steps = np.flatnonzero(np.diff(inked) > 1)
    gaps = list(zip((inked[steps] + 1).tolist(), inked[steps + 1].tolist(), strict=True))
    columns = [column + strip.crop_left for column in line.columns]
    cuts = dict(_read_cuts(line.text, columns, gaps, strip.height))
    wide = (gap for gap in gaps if gap[1] - gap[0] > _WORD_GAP * strip.height and gap not in cuts)
    for gap in list(wide):
        index = bisect(columns, sum(gap) / 2)
        if gap[1] - gap[0] > _PHRASE_GAP * strip.height or not _CLINGS.match(line.text, max(index - 1, 0)):
            cuts[gap] = index
    left, start = int(inked[0]), 0
    for gap, index in sorted(cuts.items()):
        if left < gap[0] and gap[1] <= inked[-1] and line.text[start:index].strip() and line.text[index:].strip():
            yield left, gap[0], *_piece(line, start, index)
            left, start = gap[1], index
    yield left, int(inked[-1]) + 1, *_piece(line, start, len(line.text))


def _read_cuts(text: str, columns: list[float], gaps: list[Gap], height: int) -> Iterator[tuple[Gap, int]]:
    """For each break in the reading, its gap in the ink. The reader's columns are right only to about half a glyph."""
    claimed = -1
    for found in _BREAK.finditer(text):
        first, second = columns[found.start() - 1], columns[found.end()]
        middle, slack = round((first + second) / 2), 0.4 * height
        near = [gap for gap in gaps if claimed < gap[0] < second + slack and gap[1] > first - slack]
        gap = max(
            near,
            key=lambda gap: gap[1] - gap[0] - 0.5 * max(gap[0] - middle, middle - gap[1], 0),
            default=(middle, middle),
        )
        letters = text[found.start() - 1] + text[found.end()]
        imagined = (
            gap[1] - gap[0] < _NARROWEST_SPACE * height
            and letters.isalpha()
            and (letters.islower() or letters.isupper())
        )
        if not imagined:
            claimed = gap[0]
            yield gap, found.end()


def _piece(line: Line, start: int, end: int) -> tuple[str, float]:
    scores = [line.probabilities[index] for index in range(start, end) if line.text[index].isalnum()]
    return line.text[start:end].replace(" ", ""), min(scores or line.probabilities[start:end], default=0.0)
