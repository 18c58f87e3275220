"""What is left of an identifier once its plainer words are masked: initials, particles, numbers and scraps."""

import re
from collections.abc import Sequence
from itertools import pairwise, takewhile

from phigate.redactor.language import terms
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind
from phigate.redactor.language.patterns import starts_with_measurement
from phigate.redactor.language.tokens import Token

_DIGIT_GROUP = re.compile(r"[\d.]*\d\.|\d+[-:]?")
_TIME = re.compile(r"\d\d?(?::\d\d){1,2}")
_END_OF_NUMBER = re.compile(r"[12][\d\W]{3}|\d{3}")
_PARTICIPLE = re.compile(r"...(?:ed|[ai]d[oa]|ion)$")
_START_OF_CODE = re.compile(r"[A-Z]{1,3}\d[A-Z\d]*")
_SHORT_LINE = 10
# In line heights.
_WIDEST_BREAK = 4
_CODE_LETTERS = re.compile("[A-Z]{1,2}")
_NEVER_IN_CODES = terms.LABELS | terms.ABBREVIATIONS | {"m", "f", "h", "l", "r"}


def mask_remnants(tokens: Sequence[Token]) -> None:
    _mask_beside_unread(tokens)
    _mask_among_misread(tokens)
    _mask_broken_ends(tokens)
    _mask_scraps_of_names(tokens)
    _mask_name_beside_number(tokens)
    _close_gaps(tokens)


def mask_rest_of_unread(cell: Cell) -> None:
    """Tissue or a wide space may part a name in another script, and its end may read as a few Latin letters."""
    last = cell.tokens[-1].word
    if last.confidence or not cell.right or any(token.core and len(token.key) > 2 for token in cell.right):
        return
    is_near = cell.right[0].word.box[0] - last.box[2] < _WIDEST_BREAK * (last.box[3] - last.box[1])
    for token in cell.right if is_near and any(not token.is_surely_read for token in cell.right) else ():
        token.masked = True


def _mask_name_beside_number(tokens: Sequence[Token]) -> None:
    """A word or two before a date or a number say what it is, or else whose it is."""
    words = list(takewhile(lambda token: token.capitalised and not token.has_digit, tokens))
    rest = tokens[len(words) :]
    if not (1 <= len(words) <= 2 and rest and all(token.masked for token in rest) and rest[0].has_digit):
        return
    if not any(
        token.ends_label or token.is_plainly_clinical or token.label in _NEVER_IN_CODES or _PARTICIPLE.search(token.key)
        for token in words
    ):
        for token in words:
            token.masked |= token.key not in terms.FUNCTION_WORDS


def _mask_among_misread(tokens: Sequence[Token]) -> None:
    """In a short line that was read badly, or whose label was, a number or a scrap is not taken at its face."""
    is_misread = any(token.masked for token in tokens) and any(
        token.is_doubtfully_read and len(token.text) > 2 and (token.masked or not token.is_word) for token in tokens
    )
    is_misread |= len(tokens) <= 4 and _is_masked_word(tokens[0]) and any(token.is_doubtfully_read for token in tokens)
    digits = sum(map(str.isdigit, _text(tokens)))
    unread = sum(len(token.text) for token in tokens if token.is_doubtfully_read and token.key)
    is_misread |= (unread >= 8 and 2 * unread > len(_text(tokens))) or (unread > 0 and digits >= 6)
    unknown_label = tokens[0].ends_label and tokens[0].guessed and digits >= 7
    if len(tokens) > _SHORT_LINE or not (is_misread or unknown_label):
        return
    for index, token in enumerate(tokens):
        if token.has_digit:
            token.masked |= not (starts_with_measurement(tokens[index:]) or _is_setting(tokens[: index + 1]))
        elif index and token.key in terms.UNITS and len(token.key) > 1 and not tokens[index - 1].masked:
            continue
        elif token.key and not (token.is_title or token.label in terms.LABELS or (token.ends_label and index == 0)):
            follows_name = index > 0 and _is_masked_word(tokens[index - 1]) and token.text.istitle()
            is_scrap = token.guessed or follows_name or (token.capitalised and token.kind is not Kind.CLINICAL)
            is_term = len(token.key) > 2 and (token.core or (token.is_plainly_clinical and len(token.key) > 6))
            is_scrap |= not token.is_surely_read and not is_term
            is_scrap |= len(token.key) == 1 and index > 0
            token.masked |= is_scrap and is_misread and token.text not in terms.SEXES


def _is_setting(tokens: Sequence[Token]) -> bool:
    """The last is a time, or a short number that has or follows a clinical word."""
    last = tokens[-1]
    named = any(
        token.key and token.is_plainly_clinical and token.key not in terms.LABELS and not token.is_doubtfully_read
        for token in tokens[-2:]
    )
    return bool(_TIME.fullmatch(last.text)) or (
        named and not any(token.masked or token.guessed for token in tokens[-2:])
    )


def _text(tokens: Sequence[Token]) -> str:
    return " ".join(token.text for token in tokens)


def _mask_scraps_of_names(tokens: Sequence[Token]) -> None:
    """A word that lost a letter or broke in two, an initial, or the particles that start a line."""
    for name, after in pairwise(tokens):
        if _is_masked_word(name) and name.capitalised and not name.ends_sentence:
            after.masked |= after.guessed and after.text.rstrip(".,").islower() and not after.has_digit
    if len(tokens) == 2 and _is_masked_word(tokens[1]) and tokens[0].is_title and len(tokens[0].key) > 3:
        tokens[0].masked = True  # Dame and Sister are given names too
    for index in reversed(range(1, len(tokens))):
        before, name = tokens[index - 1], tokens[index]
        if _is_masked_word(name) and not (before.ends_label or before.is_title or before.has_digit):
            is_head = before.capitalised and name.text[0].islower() and (len(before.key) < 3 or before.guessed)
            starts_line = all(token.joins_name for token in tokens[:index]) and tokens[-1].masked and len(tokens) <= 5
            starts_value = index == 2 and tokens[0].ends_label and tokens[0].guessed and name.capitalised
            is_head |= (
                len(tokens) == 2 and len(before.key) < 4 and before.key not in _NEVER_IN_CODES and before.text.islower()
            )
            is_part = before.is_initial or before.key in terms.PARTICLES or (starts_value and before.may_be_name)
            before.masked |= is_part or is_head or starts_line


def _is_masked_word(token: Token) -> bool:
    return token.masked and bool(token.key) and not (token.has_digit or token.ends_label)


def _mask_beside_unread(tokens: Sequence[Token]) -> None:
    """Another script reads here and there as a few Latin letters."""
    if any(not token.word.confidence or (token.masked and token.is_garbled) for token in tokens):
        for token in tokens:
            token.masked |= token.is_doubtfully_read or not token.known
        tokens[-1].masked |= len(tokens[-1].text) <= 2 and any(token.masked for token in tokens[-2:])


def _mask_broken_ends(tokens: Sequence[Token]) -> None:
    """The other groups of a long number, and the last word of a name if its capital was lost."""
    pairs = list(pairwise(tokens))
    for known, other in (*pairs, *(pair[::-1] for pair in reversed(pairs))):
        if known.masked and _is_digit_group(known) and _is_digit_group(other):
            other.masked |= not starts_with_measurement(tokens[tokens.index(other) :])
    for start, rest in pairs:
        start.masked |= rest.masked and rest.text.isdigit() and bool(_START_OF_CODE.fullmatch(start.text))
    if len(tokens) >= 2 and tokens[-2].masked and tokens[-2].has_digit and _END_OF_NUMBER.fullmatch(tokens[-1].text):
        tokens[-1].masked = True
    if 2 <= len(tokens) <= 5 and tokens[-2].masked and tokens[-2].capitalised and not tokens[-2].has_digit:
        last = tokens[-1]
        last.masked |= last.text.isalpha() and last.text.islower() and (tokens[-2].text.endswith(",") or not last.core)


def _is_digit_group(token: Token) -> bool:
    is_misread = token.has_digit and len(token.key) == 1 and token.text.isalnum() and not token.is_surely_read
    return is_misread or bool(_DIGIT_GROUP.fullmatch(token.text))


def _close_gaps(tokens: Sequence[Token]) -> None:
    """An initial, prefix or check letter belongs to the identifier beside it."""
    for index, token in enumerate(tokens):
        if token.masked or token.ends_label or len(token.text) > 3:
            continue
        beside = [other for other in tokens[max(index - 1, 0) : index + 2] if other.masked]
        enclosed = len(beside) == 2 and (
            len(token.key) < 2 or (token.capitalised and token.key not in terms.LABELS) or token.text.isupper()
        )
        enclosed |= len(beside) == 2 and (token.is_doubtfully_read or (token.has_digit and bool(token.key)))
        tagged = bool(beside) and token.text.startswith("[")
        in_code = _CODE_LETTERS.fullmatch(token.text) and token.key not in _NEVER_IN_CODES
        given_name = token.is_title and token.may_be_name and bool(beside) and len(tokens) <= 4
        token.masked = (
            given_name or enclosed or tagged or bool(in_code and any(other.text.isdigit() for other in beside))
        )
