"""Match a line's reading to its ink, to give each word the box that holds it."""

import re
from bisect import bisect
from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import median

from phigate.runtimes.reader import RecognisedLine
from phigate.text_finder.results import TextLine, Word
from phigate.text_finder.strips import Gap, Strip
from phigate.text_finder.views import quantile

# In line heights: a gap that parts words even if the reader saw no space, and one that parts lines.
_WORD_GAP = 0.7
_LINE_GAP = 1.35
_NARROWEST_SPACE = 0.14
_SKIPPED, _SKIPPED_NEAR_UNREAD = 2, 1.2
_READ_SOMEHOW, _POORLY_READ = 0.01, 0.8
WORD_BREAK = re.compile(
    r"""(?<=\S)\ +(?=[^ :;,.)])                             # a space, unless closing punctuation follows
    | (?:(?<=[^\W\d][:=,])|(?<=[^\W\d][. ][:,]))(?=/?\w)    # a label or a comma that runs into the next word
    | (?<=\d)(?=[A-Z][a-z]{3})                             # a house number that runs into its street
    | (?:(?<=\bd[eu])|(?<=\bl[ae])|(?<=\bdel)|(?<=\bof))(?=[A-Z][a-z]{2})  # a particle that runs into a name
    | (?<=\d,)(?=\d{4})                                     # a comma that is no part of a number
    | (?<=[A-Z]\.)(?=[A-Z][^\W\d]{2})                      # an initial that does
    | (?<=[a-z]\.)(?=[A-Z]|\d\d)                              # a title or a sentence that does
    """,
    re.VERBOSE,
)
# A typewriter leaves wide gaps around its narrow signs.
_CLINGS = re.compile(r". ?[:;,.)']|[(']")


def split_line(strip: Strip, line: RecognisedLine) -> list[TextLine]:
    # One space of a typewriter is as wide as two or three of any other type.
    pitch = median(second - first for first, second in pairwise(line.columns)) if len(line.columns) > 3 else 0
    widest_space = max(_LINE_GAP * strip.height, 2 * pitch)
    if line.confidence < _POORLY_READ:  # its gaps may be ink that was lost
        widest_space *= 2
    groups: list[list[Word]] = []
    last_right = None
    columns = [column + strip.crop_left for column in line.columns]
    spans = list(_spans(strip, line))
    # The first glyphs of another script may have gone to the word before them.
    skipped = (
        _SKIPPED_NEAR_UNREAD if any(strip.outruns(text, left, right) for left, right, text, _ in spans) else _SKIPPED
    )
    for left, right, text, confidence in spans:
        if last_right is None or strip.open_width(last_right, left) > widest_space:
            groups.append([])
        unread = strip.outruns(text, left, right) or _skips_ink(strip, columns, left, right, skipped)
        groups[-1].append(
            Word(
                _restore_capital(text, strip, left, right),
                strip.locate(left, right),
                0.0 if unread else max(confidence, _READ_SOMEHOW),
                strip.is_cut(left, right),
            )
        )
        last_right = right
    return [TextLine(tuple(words)) for words in groups]


def _skips_ink(strip: Strip, columns: Sequence[float], left: int, right: int, heights: float) -> bool:
    """Is there a stretch of glyphs, this many line heights long, from which nothing was read?"""
    stops = [left, *(round(column) for column in columns if left < column < right), right]
    stretches = ((start, end) for start, end in pairwise(stops) if end - start > heights * strip.height)
    return any(strip.strokes(start, end) >= 2.5 * heights for start, end in stretches)


def _spans(strip: Strip, line: RecognisedLine) -> Iterator[tuple[int, int, str, float]]:
    """Each word's first and last column of ink, its text and its confidence. All of the ink goes to some word."""
    cuts = dict(_read_cuts(strip, line))
    for gap in [gap for gap in strip.gaps if gap[1] - gap[0] > _WORD_GAP * strip.height and gap not in cuts]:
        index = bisect(line.columns, sum(gap) / 2 - strip.crop_left)
        if gap[1] - gap[0] > _LINE_GAP * strip.height or not _CLINGS.match(line.text, max(index - 1, 0)):
            cuts[gap] = index
    (left, _, right, _), start = strip.extent, 0
    for gap, index in sorted(cuts.items()):
        if left < gap[0] and gap[1] < right and line.text[start:index].strip() and line.text[index:].strip():
            yield left, gap[0], *_piece(line, start, index)
            left, start = gap[1], index
    yield left, right, *_piece(line, start, len(line.text))


def _read_cuts(strip: Strip, line: RecognisedLine) -> Iterator[tuple[Gap, int]]:
    """The breaks in the reading that the ink bears out, each with the index of the character after it."""
    breaks = list(WORD_BREAK.finditer(line.text))
    gaps = [strip.gap_between(line.columns[found.start() - 1], line.columns[found.end()]) for found in breaks]
    narrowest = _NARROWEST_SPACE * strip.height
    if len(gaps) >= 3:  # italics lean over their spaces
        narrowest = min(narrowest, median(right - left for left, right in gaps) / 2)
    for found, gap in zip(breaks, gaps, strict=True):
        before, after = line.text[found.start() - 1], line.text[found.end()]
        overhangs = before == "f" or after in "jJ" or (after.isupper() and not before.isupper())
        if not found[0] or overhangs or gap[1] - gap[0] >= narrowest:
            yield gap, found.end()


def _piece(line: RecognisedLine, start: int, end: int) -> tuple[str, float]:
    scores = [line.probabilities[index] for index in range(start, end) if line.text[index].isalnum()]
    return line.text[start:end].replace(" ", ""), min(scores or line.probabilities[start:end], default=0.0)


def _restore_capital(text: str, strip: Strip, left: int, right: int) -> str:
    """Some capitals differ from their small letters only in height, which the reader often misjudges."""
    if len(text) < 3 or text[0] not in "cosuvwxz":
        return text
    ink = strip.ink[:, left:right]
    tops = ink.argmax(axis=0)[ink.any(axis=0)]
    first = max(strip.height // 3, 2)
    if len(tops) < 2 * first:
        return text
    # A word such as Clinic has few letters that are low.
    low = 0.7 if text[0] == "c" and 2 * sum(letter in "bdfhiklt" for letter in text) >= len(text) else 0.4
    stands_taller = quantile(tops[first:], low) - quantile(tops[:first], 0.4) > max(0.13 * strip.height, 1.5)
    return text[0].upper() + text[1:] if stands_taller else text
