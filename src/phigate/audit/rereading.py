"""A second reading of small type, with its ground left in. It adds to the first, and replaces only a worse one."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from phigate.formats.contents import Pixels
from phigate.model.folding import letters_and_digits
from phigate.model.geometry import Box, overlaps
from phigate.text_finder import Scan, TextFinder, TextLine, Word

# Tissue is seldom read as so many characters, so surely.
_LIKELY, _FEWEST_CHARACTERS = 0.6, 3
_CERTAIN = 0.9
# A first reading's box that is so much longer has taken in the ground.
OVERGROWN = 1.3
# Of a first reading's length. The rest may be a script that the reader passes over in silence.
_LEAST_COVERED = 0.75


def reread(scan: Scan, pixels: Pixels, boxes: Iterable[Box], *, expected: bool = False) -> Scan:
    """`boxes` are where level lines may be. Where text is `expected`, a poor reading stands, as marks not read."""
    lines, others = list(scan.lines), list(scan.other_readings)
    doubtful = [box for box in boxes if not _is_settled(box, on_line(box, lines))]
    for line in TextFinder.default().read_unlifted(pixels, doubtful) if doubtful else ():
        if not _is_text(line):
            if expected and len(letters_and_digits(line.text)) > _FEWEST_CHARACTERS:
                lines.append(TextLine((Word(line.text, line.box, 0),)))
        elif _outdoes(line, rivals := on_line(line.box, lines)):
            lines = [*(other for other in lines if other not in rivals), line]
            others += rivals
        else:
            others.append(line)
    return replace(scan, lines=lines, other_readings=others)


def on_line(box: Box, lines: Sequence[TextLine]) -> list[TextLine]:
    """Those that reach the middle of the box's height."""
    left, top, right, bottom = box
    return [line for line in lines if overlaps((left, (top + bottom) // 2, right, (top + bottom) // 2 + 1), line.box)]


def _is_settled(box: Box, lines: Sequence[TextLine]) -> bool:
    fits = _LEAST_COVERED <= sum(_length(line.box) for line in lines) / _length(box) <= OVERGROWN
    return fits and all(line.confidence >= _CERTAIN for line in lines)


def _is_text(line: TextLine) -> bool:
    return (
        sum(len(letters_and_digits(word.text)) for word in line.words if word.confidence >= _LIKELY)
        >= _FEWEST_CHARACTERS
    )


def _outdoes(line: TextLine, rivals: Sequence[TextLine]) -> bool:
    ours, theirs = (sum(_length(word.box) for one in side for word in one.words) for side in ([line], rivals))
    is_whole = len(letters_and_digits(line.text)) >= sum(len(letters_and_digits(one.text)) for one in rivals)
    is_surer = all(one.confidence < _CERTAIN <= line.confidence for one in rivals)
    return is_whole and is_surer and ours >= _LEAST_COVERED * theirs


def _length(box: Box) -> int:
    return box[2] - box[0]
