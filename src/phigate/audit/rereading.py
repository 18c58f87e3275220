"""A second reading of small type, with its ground left in. It adds to the first, and replaces only a worse one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher

from phigate.formats.contents import Pixels
from phigate.model.folding import letters_and_digits
from phigate.model.geometry import Box, overlaps
from phigate.text_finder import Scan, TextFinder, TextLine, Word

# Tissue is seldom read as so many characters, so surely.
_LIKELY, _FEWEST_CHARACTERS = 0.6, 3
_CERTAIN = 0.9
# A first reading's box that is so much longer, with text that is so alike, has taken in the ground.
_OVERGROWN, _ALIKE = 1.3, 0.7
# Of a first reading's length. The rest may be a script that the reader passes over in silence.
_LEAST_COVERED = 0.75


def reread(scan: Scan, pixels: Pixels, boxes: Iterable[Box], *, expected: bool = False) -> Scan:
    """`boxes` are where level lines may be. Where text is `expected`, a poor reading stands, as marks not read."""
    lines, others = list(scan.lines), list(scan.other_readings)
    if not (doubtful := [box for box in boxes if not _is_settled(box, on_line(box, lines))]):
        return scan
    for box, line in zip(doubtful, TextFinder.default().read_unlifted(pixels, doubtful), strict=True):
        if line and _is_text(line):
            overgrown = [other for other in on_line(box, lines) if _has_outgrown(other, line, box)]
            rivals = [other for other in on_line(line.box, lines) if other not in overgrown]
            # No ink test may take such a box for the letters', but a person should still see it.
            lines = [_unread(other, "") if other in overgrown else other for other in lines]
            if _outdoes(line, rivals):
                lines = [*(other for other in lines if other not in rivals), line]
                others += rivals
            else:
                others.append(line)
        elif line and expected and len(letters_and_digits(line.text)) > _FEWEST_CHARACTERS:
            lines.append(_unread(line, line.text))
    return replace(scan, lines=lines, other_readings=others)


def without_echoes(lines: Sequence[TextLine]) -> list[TextLine]:
    """A line may have been read twice, once poorly and with much ground. That reading stays only as marks."""
    sure = [line for line in lines if line.confidence >= _CERTAIN and _is_text(line)]

    def is_echo(line: TextLine) -> bool:
        return any(overlaps(line.box, other.box) and _has_outgrown(line, other, other.box) for other in sure)

    return [_unread(line, "") if line.confidence < _LIKELY and is_echo(line) else line for line in lines]


def on_line(box: Box, lines: Sequence[TextLine]) -> list[TextLine]:
    """Those that reach the middle of the box's height."""
    left, top, right, bottom = box
    return [line for line in lines if overlaps((left, (top + bottom) // 2, right, (top + bottom) // 2 + 1), line.box)]


def _is_settled(box: Box, lines: Sequence[TextLine]) -> bool:
    fits = _LEAST_COVERED <= sum(_length(line.box) for line in lines) / _length(box) <= _OVERGROWN
    return fits and all(line.confidence >= _CERTAIN for line in lines)


def _is_text(line: TextLine) -> bool:
    likely = "".join(word.text for word in line.words if word.confidence >= _LIKELY)
    return len(letters_and_digits(likely)) >= _FEWEST_CHARACTERS


def _has_outgrown(first: TextLine, second: TextLine, box: Box) -> bool:
    before, after = letters_and_digits(first.text), letters_and_digits(second.text)
    # Lengths for each character, since the second may be only a part of the line.
    is_alike = SequenceMatcher(None, before, after).ratio() >= _ALIKE
    return is_alike and _length(first.box) / len(before) > _OVERGROWN * _length(box) / len(after)


def _outdoes(line: TextLine, rivals: Sequence[TextLine]) -> bool:
    ours, theirs = (sum(_length(word.box) for one in side for word in one.words) for side in ([line], rivals))
    is_whole = len(letters_and_digits(line.text)) >= sum(len(letters_and_digits(one.text)) for one in rivals)
    is_surer = all(one.confidence < _CERTAIN <= line.confidence for one in rivals)
    return is_whole and is_surer and ours >= _LEAST_COVERED * theirs


def _unread(line: TextLine, text: str) -> TextLine:
    return TextLine((Word(text, line.box, 0),))


def _length(box: Box) -> int:
    return box[2] - box[0]
