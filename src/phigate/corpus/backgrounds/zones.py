"""Planting where the scanner printed: identifiers where it had the patient's details, and captions for settings.

Nothing leaves the place of the line that it replaces, so a mask that is right for the scanner is right for the case.
"""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from random import Random

from phigate.corpus.backgrounds.existing_text import Printed
from phigate.corpus.backgrounds.like_type import SMALLEST_PX, like_pens, sized
from phigate.corpus.backgrounds.planting import CLEAR_OF_BLOCKS_PX, Placed
from phigate.corpus.canvas import KEEP, Span, enclosing, shifted
from phigate.corpus.lettering import MissingLetter, Pen
from phigate.corpus.scenes.hospital.blocks import Block, mask_of
from phigate.corpus.scenes.textures import Size
from phigate.model.geometry import Box, grow, overlaps

# What a line that identifies looks like, by the kind to plant in its place.
_FORMS = {
    "name": r"[^\W\d]{2} ?[,^] ?[^\W\d]{2}|\b(name|patient|nom|nombre)\b",
    "mrn": r"\d{5}|\b(id|pid|mrn|acc)\b",
    "birth_date": r"\b(dob|birth|born|ddn)\b",
    "date": r"\d\d?([-/.])\w{1,3}\1\d\d|\d\d? ?[a-z]{3,9}\.? ?(19|20)\d\d",
    "institution": r"\b(h[oô]s?pital|hosp|clini\w+|klinik\w*|cent(er|re|ro)|ctr|medical|health\w*)\b",
}
_SETTING = re.compile(
    r"\d ?(cm|mm|m?hz|db|kvp?|mas?|ms|bpm|fps|%)|\b(mi|ti[sbc]|gain|gn|dr|fr|tr|te|w[wl]?|l|fov|zoom|depth)[ :=<]*\d",
    re.I,
)
# Shorter lines are marks and labels, and have no room for an identifier.
_FEWEST_LETTERS = 5
# Type may shrink by this much to fit a line's place.
_LEAST_SCALE = 0.8


def fill_zones(
    printed: Sequence[Printed],
    size: Size,
    spans: Sequence[Span],
    captions: Sequence[str],
    rng: Random,
    restyle: Callable[[Pen], Pen] = lambda pen: pen,
) -> list[Placed]:
    """As many of the spans as fit. With none, the scanner has no place for a patient's details."""
    lines = [line for line in printed if _is_a_row(line)]
    pens, zones = like_pens(lines), _identifying(lines, size)
    placed: list[Placed] = []
    unused = sorted(spans, key=lambda span: span.kind != "name")
    for line in zones:
        pen = restyle(pens[line])
        row: list[Span] = []
        for span in sorted(unused, key=lambda span: span.kind not in _kinds(line.text)):
            fits = (form for form in _forms(span, line) if _fit([*row, form], pen, line, size, placed))
            if len(row) < _field_count(line.text) and (form := next(fits, None)) is not None:
                row.append(form.under("scanner_zone"))
                unused.remove(span)
        placed += _fit(row, pen, line, size, placed) if row else []
    if not placed:
        return []
    # A mask across a banner, or around a corner's block, takes whatever else is printed there.
    apart = [line for line in lines if not any(_are_near(line.box, zone.box, size) for zone in zones)]
    for text in rng.sample(captions, len(captions)):
        settings = (
            line for line in apart if _SETTING.search(line.text) and all(line is not each.like for each in placed)
        )
        placed += next(
            filter(None, (_fit([Span(text, KEEP)], pens[line], line, size, placed) for line in settings)), []
        )
    return placed


def _is_a_row(line: Printed) -> bool:
    left, top, right, bottom = line.box
    return len(line.text) > 1 and right - left > bottom - top


def _identifying(lines: Sequence[Printed], size: Size) -> list[Printed]:
    """The lines that plainly identify, then the other words beside them, such as a name with no comma."""
    certain = [line for line in lines if _kinds(line.text)]
    words = [
        line
        for line in lines
        if line not in certain and len(line.text) >= _FEWEST_LETTERS and not _SETTING.search(line.text)
    ]
    # With no such line, the highest words are the likeliest to be the patient's details.
    first = certain or sorted(words, key=lambda line: line.box[1])[:1]
    beside = [line for line in words if any(_are_near(line.box, other.box, size) for other in first)]
    return certain + beside


def _kinds(text: str) -> list[str]:
    return [kind for kind, form in _FORMS.items() if re.search(form, text, re.I)]


def _field_count(text: str) -> int:
    """A long line has room for one value more than it plainly holds."""
    return max(1, len(_kinds(text))) + (len(text) > 20)


def _are_near(first: Box, second: Box, size: Size) -> bool:
    """Whether two lines share a row of the screen, or one is next to the other in a block."""
    reach = max(CLEAR_OF_BLOCKS_PX, first[3] - first[1])
    return overlaps((0, first[1], size[0], first[3]), second) or overlaps(grow(first, reach, size), second)


def _forms(span: Span, line: Printed) -> Iterator[Span]:
    """In the line's own case. A name may lose all but its longest word."""
    text = span.text.upper() if line.text.isupper() else span.text
    yield span._replace(text=text)
    if span.kind in ("name", "clinician") and len(longest := max(re.split(r"[ ,^]", text), key=len)) >= 4:
        yield span._replace(text=longest)


def _fit(spans: Sequence[Span], pen: Pen, line: Printed, size: Size, placed: Sequence[Placed]) -> list[Placed]:
    left, top, right, bottom = grow(line.box, 1, size)
    for size_px in range(pen.size_px, max(SMALLEST_PX, round(pen.size_px * _LEAST_SCALE)) - 1, -1):
        with suppress(MissingLetter):
            block = Block.set([spans], sized(pen, size_px))
            width, height = block.size
            at = (left, (top + bottom - height) // 2)
            # Tails and accents may reach into the margin that was covered.
            inside = enclosing([block.box_at(at), line.covered]) == line.covered and width <= right - left
            if inside and not any(overlaps(block.box_at(at), other.box) for other in placed):
                return [Placed(mark.span, mask_of(mark), shifted(mark.box, at)[:2], like=line) for mark in block.marks]
    return []
