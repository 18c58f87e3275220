"""Postal addresses. One spreads from its street or postcode over the numbers and capitalised words around."""

import re
from collections.abc import Sequence

from phigate.redactor.language import terms
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind
from phigate.redactor.language.patterns import starts_with_postcode
from phigate.redactor.language.tokens import Token, opens_field

_HOUSE_NUMBER = re.compile(r"\d{1,5}[A-Za-z]?,?")
_PLACE_NUMBER = re.compile(r"\d{1,5}(?:/\d{1,4})?,?")
_NEAR_WORDS = 4


def mask_addresses(tokens: Sequence[Token]) -> None:
    anchors = [index for index in range(len(tokens)) if _anchors(tokens, index)]
    for index in anchors:
        _spread(tokens, index, 1)
        _spread(tokens, index, -1)
    words = (token for token in tokens if token.text.islower() and token.key not in terms.ADDRESS_PARTS)
    prose = [token for token in words if not (token.masked or token.joins_name)]
    is_whole_line = len(prose) <= 1 + tokens[0].text[:1].isdigit()
    if anchors and is_whole_line and not any(token.ends_label for token in tokens):
        for token in tokens:
            token.masked |= token.key not in terms.LABELS


def mask_start_of_address(cell: Cell) -> None:
    """A flat or a box over the rest of its address, and bare numbers among the words of a place."""
    tokens = cell.tokens[max((at + 1 for at, token in enumerate(cell.tokens) if token.ends_label), default=0) :]
    left = [token for token in tokens if not token.masked]
    words = [
        token for token in left if not (_PLACE_NUMBER.fullmatch(token.text) or token.joins_name or token.text == ",")
    ]
    if len(words) == len(left) or not all(token.key in terms.ADDRESS_PARTS | terms.STREETS for token in words):
        return
    is_place = any(token.masked and token.text.istitle() and not token.has_digit for token in tokens)
    goes_on = any(token.masked and token.capitalised for token in cell.next_line[:1])
    # An age may follow a name.
    may_be_age = len(left) == 1 and left[0] is tokens[-1] and len(left[0].text) <= 2 and not goes_on
    if (is_place and not may_be_age) or (goes_on and any(token.key in terms.ADDRESS_PARTS for token in words)):
        for token in left:
            token.masked = True


def _anchors(tokens: Sequence[Token], index: int) -> bool:
    token = tokens[index]
    before, after = tokens[max(index - _NEAR_WORDS, 0) : index], tokens[index + 1 : index + 1 + _NEAR_WORDS]
    if token.has_digit:
        towns = (other for other in (*before[-2:], *after[:2]) if other.capitalised and other.key not in terms.LABELS)
        return (
            token.masked
            and starts_with_postcode(tokens[index:])
            and any(town.masked or len(town.key) > 2 for town in towns)
        )
    if token.masked and token.capitalised and index == 1 and _is_house_number(tokens[0]):
        return True
    if token.key in terms.ADDRESS_PARTS and token.capitalised and after and after[0].has_digit:
        return any(other.masked and other.capitalised for other in (*before, *after))
    if token.text.upper() == "C/":  # calle
        return any(other.text.istitle() for other in after[:3]) and any(map(_is_house_number, after))
    return token.key in terms.STREETS and (_opens_street(before, token, after) or _closes_street(before, token))


def _opens_street(before: Sequence[Token], token: Token, after: Sequence[Token]) -> bool:
    """As in 12 rue des Lilas, or Calle Mayor 5."""
    name = next((other for other in after if not other.joins_name), None)
    if token.key not in terms.STREETS_FIRST or not name or not name.capitalised:
        return False
    numbered = any(_HOUSE_NUMBER.match(other.text) for other in (*before[-2:], *after))
    return name.masked or (
        numbered
        and token.key not in terms.ABBREVIATIONS
        and not name.has_digit
        and (name.kind > Kind.CLINICAL or name is not after[0] or any(other.masked for other in after))
    )


def _closes_street(before: Sequence[Token], token: Token) -> bool:
    """As in 12 Station Road."""
    for distance, other in enumerate(reversed(before)):
        if _is_house_number(other):
            return (
                token.capitalised and distance > 0 and (len(token.key) > 2 or token.text.istitle() or before[-1].masked)
            )
        if not other.capitalised or (other.key in terms.UNITS and len(other.key) > 1):
            break
    return False


def _is_house_number(token: Token) -> bool:
    return bool(_HOUSE_NUMBER.fullmatch(token.text))


def _spread(tokens: Sequence[Token], start: int, step: int) -> None:
    """Mask onward or backward for as long as the words can be part of an address."""
    reached = start
    for index in range(start + step, len(tokens) if step > 0 else -1, step):
        token = tokens[index]
        is_label = token.ends_label or (opens_field(tokens[index:]) and len(token.key) > 1)
        if is_label or tokens[min(index, index - step)].ends_sentence:
            break
        if token.capitalised or token.has_digit or token.key in terms.STREETS | terms.ADDRESS_PARTS:
            reached = index
        elif len(token.key) > 1 and not token.joins_name:
            break
    for token in tokens[min(start, reached) : max(start, reached) + 1]:
        token.masked = True
