"""Values that their label gives away, whether it stands before them, to their left or above them."""

from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

from phigate.redactor.language import terms
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind
from phigate.redactor.language.tokens import Token, opens_field

Holds = Literal["name", "address", "number"]

_NUMBER_SIGNS = frozenset({"no", "nr", "num", "number", "numero", "n"})
_LONGEST_LABEL = 4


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
        yield Field(label, holds, next((value for place in places if (value := _value(place, holds))), ()))


def _label_ending(tokens: Sequence[Token], *, closes_phrase: bool) -> Sequence[Token]:
    """The label that these tokens end with, if they do."""
    last = tokens[-1]
    if last.has_digit or last.masked:
        return ()
    start = len(tokens) - 1
    while start and len(tokens) - start < _LONGEST_LABEL and _continues_label(tokens[start - 1]):
        start -= 1
    label = tokens[start:]
    listed = last.key in terms.LABELS or last.text == "#"
    whole_phrase = (
        closes_phrase and start == 0 and (listed or label[0].key in terms.NUMBER_LABELS) and label[0].capitalised
    )
    bare_number_label = listed and last.key in terms.NUMBER_LABELS | _NUMBER_SIGNS | {""} and not last.text.islower()
    return label if last.ends_label or whole_phrase or bare_number_label else ()


def _continues_label(token: Token) -> bool:
    return not (token.ends_label or token.has_digit or token.masked) and token.kind <= Kind.ORDINARY


def _what_it_holds(label: Sequence[Token]) -> Holds | None:
    keys = [token.key for token in label if token.key and token.key not in terms.CONNECTORS]
    if not keys:
        return None
    # The head of a label is its last word in English, and its first in French and Spanish.
    linked = any(token.key in terms.CONNECTORS for token in label)
    heads = {keys[-1], keys[0]} if linked or not label[0].english else {keys[-1]}
    if heads & terms.ADDRESS_LABELS:
        return "address"
    numbered = {keys[0], keys[-1]} & _NUMBER_SIGNS or label[-1].text.startswith("#")
    if heads & terms.NUMBER_LABELS or (numbered and set(keys) & (terms.NAME_LABELS | terms.NUMBER_LABELS)):
        return "number"
    return "name" if heads & terms.NAME_LABELS else None


def _value(tokens: Sequence[Token], holds: Holds) -> Sequence[Token]:
    tokens = _before_next_label(tokens)
    if holds == "number":
        return _number(tokens)
    if holds == "address":
        return tokens if any(token.has_digit or token.kind > Kind.CLINICAL for token in tokens) else ()
    return _name(tokens)


def _before_next_label(tokens: Sequence[Token]) -> Sequence[Token]:
    end = next((index for index, token in enumerate(tokens) if token.ends_label or token.text == "|"), None)
    if end is None:
        return tokens
    while end and tokens[end - 1].key in terms.LABELS | terms.CONNECTORS and not tokens[end - 1].has_digit:
        end -= 1
    return tokens[:end]


def _number(tokens: Sequence[Token]) -> Sequence[Token]:
    value: list[Token] = []
    for token in tokens:
        is_prefix = token.text.isupper() and len(token.key) <= 3 and token.key not in terms.LABELS and not value
        ends_in_unit = bool(value) and token.key in terms.UNITS | terms.ABBREVIATIONS
        if not (token.has_digit or is_prefix) or ends_in_unit:
            break
        value.append(token)
    return value if sum(sign.isdigit() for token in value for sign in token.text) >= 3 else ()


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
    while value and (value[-1].joins_name or value[-1].text in {"M", "F", "H"}):
        value.pop()
    words = [token for token in value if token.kind > Kind.CLINICAL and token.key not in terms.FUNCTION_WORDS]
    # One ordinary word with a capital, followed by more in lower case, starts a sentence.
    starts_sentence = len(value) == 1 < len(tokens) and value[0].kind is Kind.ORDINARY
    return value if words and not starts_sentence else ()
