"""Values that their label gives away, whether it stands before them, to their left or above them."""

from collections.abc import Iterator, Sequence
from itertools import takewhile
from typing import Literal, NamedTuple

from phigate.redactor.language import terms
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind
from phigate.redactor.language.patterns import starts_with_measurement
from phigate.redactor.language.tokens import Token, opens_field

Holds = Literal["name", "address", "number", "signature"]

_NUMBER_SIGNS = frozenset({"no", "nr", "num", "number", "numero", "n"})
_LONGEST_LABEL = 4
_LONGEST_NAME = 6


class Field(NamedTuple):
    label: Sequence[Token]
    holds: Holds
    value: Sequence[Token]


def mask_fields(cell: Cell) -> None:
    for field in find_fields(cell):
        for token in field.value:
            token.masked = True


def find_fields(cell: Cell) -> Iterator[Field]:
    tokens = cell.tokens
    for end in range(1, len(tokens) + 1):
        label = _label_ending(tokens[:end], closes_phrase=end == len(tokens))
        holds = _what_it_holds(label)
        if not holds:
            continue
        rest = [token for token in tokens[end:] if token.text not in {":", "#"}]
        places = [rest] if rest else [cell.right, cell.below]
        announced = (label[-1].ends_label or not rest) and label[-1].label not in terms.MAYBE_NUMBER_LABELS
        surely = holds == "name" and all(token.label in terms.LABELS for token in label if not token.joins_name)
        surely &= not terms.PERSON_LABELS.isdisjoint(token.label for token in label)
        values = (
            read_value(place, holds, announced=announced) or (surely and _any_name(place)) or () for place in places
        )
        yield Field(label, holds, next(filter(None, values), ()))


def read_value(tokens: Sequence[Token], holds: Holds, *, announced: bool) -> Sequence[Token]:
    """The value that the tokens start with. If a colon or a lone label announced it, it need not look like one."""
    tokens = before_next_label(tokens)
    if holds == "number":
        return _misread_number(tokens) if announced else _number(tokens)
    if holds == "address":
        starts_one = announced and any(token.capitalised and not token.is_plainly_clinical for token in tokens[:1])
        return tokens if starts_one or any(token.has_digit or _may_be_proper(token) for token in tokens) else ()
    if holds == "signature":
        is_prose = all(token.is_word and len(token.key) > 3 and not _may_be_proper(token) for token in tokens)
        is_name = all(token.text.istitle() and token.key not in terms.LABELS for token in tokens)
        return () if is_prose and not is_name else tokens
    return (announced and _misread_name(tokens)) or _name(tokens)


def before_next_label(tokens: Sequence[Token]) -> Sequence[Token]:
    ends = (index for index, token in enumerate(tokens) if token.text == "|" or (token.ends_label and token.is_word))
    end = next(ends, None)
    if end is None:
        return tokens
    while end and tokens[end - 1].label in terms.LABELS | terms.CONNECTORS and not tokens[end - 1].has_digit:
        end -= 1
    return tokens[:end]


def _label_ending(tokens: Sequence[Token], *, closes_phrase: bool) -> Sequence[Token]:
    """The label that these tokens end with, if they do."""
    last = tokens[-1]
    if last.has_digit or (last.masked and not last.ends_label):
        return ()
    start = len(tokens) - 1
    while start and len(tokens) - start < _LONGEST_LABEL and _continues_label(tokens[start - 1]):
        start -= 1
    label = tokens[start:]
    listed = last.label in terms.LABELS or last.text == "#"
    whole_phrase = (
        closes_phrase and start == 0 and (listed or label[0].label in terms.NUMBER_LABELS) and label[0].capitalised
    )
    numbers = terms.NUMBER_LABELS | _NUMBER_SIGNS | {""}
    bare_number_label = listed and last.label in numbers and not last.text.islower()
    return label if last.ends_label or whole_phrase or bare_number_label else ()


def _continues_label(token: Token) -> bool:
    is_word = token.kind <= Kind.ORDINARY or token.label in terms.LABELS
    return is_word and not (token.ends_label or token.has_digit or token.masked)


def _what_it_holds(label: Sequence[Token]) -> Holds | None:
    keys = [token.label for token in label if token.key and token.key not in terms.CONNECTORS]
    if not keys:
        return None
    # The head of a label is its last word in English, and its first in French and Spanish.
    linked = any(token.key in terms.CONNECTORS for token in label)
    heads = {keys[-1], keys[0]} if linked or not label[0].english else {keys[-1]}
    if heads & terms.ADDRESS_LABELS or (label[-1].ends_label and terms.PLACE_LABELS.intersection(keys[-2:])):
        return "address"
    if heads & terms.SIGNATURE_LABELS:
        return "signature"
    numbered = {keys[0], keys[-1]} & _NUMBER_SIGNS or label[-1].text.startswith("#")
    owned = set(keys) & (terms.NAME_LABELS | terms.NUMBER_LABELS | terms.MAYBE_NUMBER_LABELS)
    if heads & terms.NUMBER_LABELS or (numbered and owned) or keys[-1] in terms.MAYBE_NUMBER_LABELS:
        return "number"
    return "name" if heads & terms.NAME_LABELS or (keys[-1] in terms.TITLES and label[-1].ends_label) else None


def _number(tokens: Sequence[Token]) -> Sequence[Token]:
    value: list[Token] = []
    for token in tokens:
        is_prefix = token.text.isupper() and len(token.key) <= 3 and token.key not in terms.LABELS and not value
        ends_in_unit = bool(value) and token.key in terms.UNITS | terms.ABBREVIATIONS
        if not (token.has_digit or is_prefix) or ends_in_unit:
            break
        value.append(token)
    return value if sum(sign.isdigit() for token in value for sign in token.text) >= 3 else ()


def _misread_number(tokens: Sequence[Token]) -> Sequence[Token]:
    """All up to the first real word, measurement or aside."""
    value: list[Token] = []
    for index, token in enumerate(tokens):
        is_word = token.is_word and len(token.key) > 3 and token.kind < Kind.NAME and token.key not in terms.MONTHS
        follows = token.text.startswith("(") or starts_with_measurement(tokens[index:]) or token.text in terms.SEXES
        follows &= not (len(value) >= 3 and token is tokens[-1] and not token.key)  # a speck between two groups
        if is_word or (value and (follows or opens_field(tokens[index:]))):
            break
        value.append(token)
    return value if any(token.has_digit or token.key in terms.MONTHS or not token.known for token in value) else ()


def _misread_name(tokens: Sequence[Token]) -> Sequence[Token]:
    """A few words that are not all ordinary are the name, whatever their capitals."""
    words = list(takewhile(lambda token: sum(map(str.isdigit, token.text)) < 2 and token.text[:1] != "(", tokens))
    # A sex may follow the name, and so may a setting from the next block of text.
    while words and (
        words[-1].text in terms.SEXES or (words[-1].text.isupper() and words[-1].key in terms.ABBREVIATIONS)
    ):
        words.pop()
    words = [token for token in words if not token.is_title]
    in_prose = any(token.text.islower() and token.is_plainly_clinical and len(token.key) > 4 for token in words)
    doubtful = any(_may_be_proper(token) or token.is_initial for token in words) or (
        all(token.capitalised for token in words)
        and not all(token.core or token.key in terms.LABELS for token in words)
    )
    doubtful |= sum(token.text.istitle() and token.key not in terms.LABELS for token in words) >= 2 and not all(
        token.is_plainly_clinical and token.english and token.key not in terms.ABBREVIATIONS for token in words
    )
    return words if doubtful and not in_prose and len(words) <= _LONGEST_NAME else ()


def _any_name(tokens: Sequence[Token]) -> Sequence[Token]:
    words = before_next_label(tokens)
    return words if len(words) <= 3 and not any(token.has_digit or token.key in terms.LABELS for token in words) else ()


def _may_be_proper(token: Token) -> bool:
    return not token.known or token.kind > Kind.ORDINARY or token.may_be_name or token.key in terms.INSTITUTIONS


def _name(tokens: Sequence[Token]) -> Sequence[Token]:
    value: list[Token] = []
    tokens = [token for token in tokens if not token.is_title]
    for index, token in enumerate(tokens):
        typed_in_lower_case = token.kind >= Kind.NAME_OR_WORD and len(tokens) <= 3
        if not (token.capitalised or token.joins_name or typed_in_lower_case) or opens_field(tokens[index:]):
            break
        value.append(token)
        if token.ends_sentence:
            break
    while value and (value[-1].joins_name or value[-1].text in terms.SEXES):
        value.pop()
    words = [token for token in value if token.kind > Kind.CLINICAL and token.key not in terms.FUNCTION_WORDS]
    # One ordinary word with a capital, followed by more in lower case, starts a sentence.
    starts_sentence = len(value) == 1 < len(tokens) and value[0].kind is Kind.ORDINARY
    return value if words and not starts_sentence else ()
