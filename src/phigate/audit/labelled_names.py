"""What follows a person's label in an original is a name, even in everyday words or a script that can't be read."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from difflib import get_close_matches
from itertools import takewhile

from phigate.audit.proper_names import is_a_name, may_be_a_name
from phigate.model.folding import fold
from phigate.model.geometry import overlaps
from phigate.redactor.language import terms
from phigate.redactor.language.lexicon import Kind, load_lexicon
from phigate.text_finder.results import TextLine, Word

_PERSON = (
    r"(?:(?:patient'?s?|pt|first|last|given|family|full) ?)name|surname|forename|patiente?|paciente|physician|attending"
    r"|sonographer|operator|radiologist|pathologist|surgeon|(?:referred|reported|signed|read) ?by|next ?of ?kin"
    r"|nom du patient|nom|prenom|medecin|prescripteur|operateur|nombre|apellidos?|medico|solicitante|operador"
    r"|ref|op|presc|solic|familiar|emergency contact|personne a prevenir|persona de contacto"
)
# A title needs no colon, and "Protocol name" is no person's.
_BEFORE_A_NAME = re.compile(rf"(?:(?:^| )(?:{_PERSON})|^name) ?:$|^nom du patient$")
_LONG_LABELS, _ALIKE = ("attending", "physician", "sonographer", "referred by", "patient name"), 0.87
_TITLE = re.compile(r"(?:Dra?|Mme|Mrs)\.?")
_ALONE = re.compile(rf"(?:{_PERSON}|name|signature|firma) ?:?")
# A banner has the name on the line above these.
_AFTER_A_NAME = re.compile(r"(?:(?:patient|pat|pt)\.? ?)?id\b|(?:mrn|pid|nhc|ipp|dob)\b")
_MOST_WORDS, _FEWEST_DIGITS = 4, 5
_LEAST_CONFIDENCE_IF_READ = 0.5
# In heights of the label: the space before a value on its line, and in a form's next column.
_WIDEST_SPACE, _WIDEST_COLUMN = 2, 25


def labelled_names(lines: Sequence[TextLine]) -> Iterator[Sequence[Word]]:
    for line in map(_with_unread_end, lines):
        if (below := _below(line, lines, 0.8, sides=(0, 2))) and _heads_a_banner(line, below):
            yield from filter(None, [_name_in(line.words, below.words[0])])
        for end, last in enumerate(line.words, 1):
            label, rest = fold(TextLine(line.words[:end]).text), line.words[end:]
            if rest and (_BEFORE_A_NAME.search(label) or _is_misread_label(label) or _TITLE.fullmatch(last.text)):
                value = tuple(takewhile(_is_of_a_name, rest))
                if value and value[0].box[0] - last.box[2] <= _WIDEST_SPACE * _height(last):
                    yield from _names(value, last, _below(line, lines, 0.8) if value == rest else None)
            elif not rest and _ALONE.fullmatch(label):
                fields = filter(None, (_beside(line, lines), _below(line, lines, 1.5)))
                if field := next((one for one in fields if all(map(_is_of_a_name, one.words))), None):
                    yield from _names(field.words, last, _below(field, lines, 0.8))


def _is_misread_label(label: str) -> bool:
    return label.endswith(":") and bool(get_close_matches(label[:-1], _LONG_LABELS, 1, _ALIKE))


def _with_unread_end(line: TextLine) -> TextLine:
    """The reader passes over Cyrillic in silence, and its ink then goes to the label's last word."""
    *first, last = line.words
    (left, top, right, bottom), (start, colon, rest) = last.box, last.text.partition(":")
    end = left + len(start + colon) * _height(last)
    if last.confidence or not colon or len(rest) > 2 or end >= right:
        return line
    return TextLine((*first, Word(start + colon, (left, top, end, bottom)), Word("", (end, top, right, bottom), 0)))


def _heads_a_banner(line: TextLine, below: TextLine) -> bool:
    """Its form is a name's as scanners write it, or it can't be read. A title of two words has neither."""
    is_unread = max(word.confidence for word in line.words) < _LEAST_CONFIDENCE_IF_READ
    is_greek = re.fullmatch(r"(?=.*[Α-Ω])[^\W\da-z]{10,}", line.text)  # whose ^ the reader drops
    has_the_form = is_unread or is_greek or re.fullmatch(r"[^\W\d]+(?:, ?|\^)[^\W\d]+", line.text)
    is_numbered = _AFTER_A_NAME.match(fold(below.text)) and sum(map(str.isdigit, below.text)) >= _FEWEST_DIGITS
    return bool(has_the_form and is_numbered) and all(map(_is_of_a_name, line.words))


def _beside(label: TextLine, lines: Sequence[TextLine]) -> TextLine | None:
    _, top, right, bottom = label.box
    reach = (right, (top + bottom) // 2, right + _WIDEST_COLUMN * (bottom - top), (top + bottom) // 2 + 1)
    row = (one for one in lines if one.box[0] >= right and overlaps(one.box, reach))
    return min(row, key=lambda one: one.box, default=None)


def _below(line: TextLine, lines: Sequence[TextLine], heights: float, sides: Sequence[int] = (0,)) -> TextLine | None:
    """The next line, within so many of this one's heights, that is flush with it on one of its box's `sides`."""
    _, top, _, bottom = line.box
    reach, middle = heights * (bottom - top), (top + bottom) / 2
    near = (one for one in lines if middle < one.box[1] <= bottom + reach)
    column = (one for one in near if any(abs(one.box[side] - line.box[side]) <= reach for side in sides))
    return min(column, key=lambda one: one.box[1], default=None)


def _names(value: Sequence[Word], label: Word, next_line: TextLine | None) -> Iterator[Sequence[Word]]:
    """A name of which the line has one word may end on the next."""
    if name := _name_in(value, label):
        yield name
        is_wrapped = len(name) == 1 and next_line and len(next_line.words) == 1 and _is_of_a_name(next_line.words[0])
        if next_line and is_wrapped and not _is_a_heading(next_line) and (more := _name_in(next_line.words, label)):
            yield more


def _is_a_heading(line: TextLine) -> bool:
    return line.text.istitle() and load_lexicon().kind(fold(line.text)) <= Kind.ORDINARY and not is_a_name(line)


def _name_in(value: Sequence[Word], label: Word) -> Sequence[Word]:
    line, height = TextLine(tuple(value)), max(map(_height, value))
    if len(value) > _MOST_WORDS or height > 3 * _height(label):
        return ()
    if max(word.confidence for word in value) < _LEAST_CONFIDENCE_IF_READ:
        is_long = line.box[2] - line.box[0] > 3 * height
        return [replace(word, text=word.text or "?") for word in value] if is_long else ()
    # A letter or two may be the patient's sex, or the start of something else.
    keys = ((word, fold(word.text).strip(".,")) for word in value)
    own = [word for word, key in keys if len(key) > 2 and key not in terms.TITLES | terms.CREDENTIALS]
    return own if may_be_a_name(line) else ()


def _is_of_a_name(word: Word) -> bool:
    key = fold(word.text).strip(".,:")
    if len(key) > 1 and key in terms.LABELS:
        return False
    is_prose = word.text.islower() and key in terms.FUNCTION_WORDS
    return not is_prose and (word.confidence < _LEAST_CONFIDENCE_IF_READ or not re.search(r"[\d(|:]", word.text))


def _height(word: Word) -> int:
    return word.box[3] - word.box[1]
