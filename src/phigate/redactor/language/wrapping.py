"""Values that run on to the next line."""

from collections.abc import Sequence

from phigate.redactor.language import terms
from phigate.redactor.language.fields import Holds, before_next_label, find_fields, read_value
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind
from phigate.redactor.language.patterns import match_patterns, starts_with_measurement
from phigate.redactor.language.tokens import Token

_LONGEST_LABEL, _LONGEST_REST_OF_NAME = 4, 3
_PLACE_WORDS = terms.INSTITUTIONS | terms.STREETS | terms.ADDRESS_PARTS | terms.CONNECTORS


def mask_wrapped(cells: Sequence[Cell]) -> None:
    """The cells are in order from the top of each page, so a value is followed over any number of lines."""
    carried: dict[Token, Holds] = {}
    for cell in cells:
        following = cell.next_line
        if not following or any(token.ends_label and not _is_scrap(token) for token in following[:_LONGEST_LABEL]):
            continue
        holds = _open_field(cell) or carried.get(cell.tokens[-1])
        rest = _rest_of_value(cell.tokens, following, holds) if holds else _rest_of_name(cell.tokens, following)
        rest = rest or _rest_of_unread(cell.tokens[-1], following, holds)
        for token in (*rest, *_wrapped_date(cell.tokens, following)):
            token.masked = True
        if holds and rest:
            carried[rest[-1]] = holds


def _is_scrap(token: Token) -> bool:
    return token.is_doubtfully_read and token.label not in terms.LABELS and not token.core


def _open_field(cell: Cell) -> Holds | None:
    """What the last field of a line holds, if nothing but a title or a part of its value follows its label."""
    for field in find_fields(cell):
        after = cell.tokens[cell.tokens.index(field.label[-1]) + 1 :]
        runs_to_end = not after or after[-1] in field.value or after[-1].is_title or after[-1].masked
        if field.label[-1].ends_label and runs_to_end and len(before_next_label(after)) == len(after):
            return field.holds
    return None


def _rest_of_value(line: Sequence[Token], following: Sequence[Token], holds: Holds) -> Sequence[Token]:
    tokens = before_next_label(following)
    if not tokens or starts_with_measurement(tokens):
        return ()
    if holds == "number":
        value = read_value(tokens, holds, announced=True)
        is_whole = line[-1].has_digit and (len(line[-1].text) >= 6 or line[-1].text[:-2] in {"19", "20"})
        is_setting = any(token.key and (token.known or sum(map(str.isdigit, token.text)) < 3) for token in value)
        return value if len(value) == len(tokens) and not (is_whole and is_setting) else ()
    clinical = [token for token in tokens if token.is_plainly_clinical and token.key not in _PLACE_WORDS and token.key]
    if holds == "address":
        # A state or a postcode may spell an abbreviation.
        words = [token for token in clinical if len(token.key) > 3 and not token.has_digit]
        goes_on = len(clinical) < len(tokens) or _is_postcode(tokens)
        return tokens if line[-1].text.endswith(",") or (goes_on and 3 * len(words) <= len(tokens)) else ()
    if _completes_name(line, tokens):
        return tokens
    is_setting = any(sum(map(str.isdigit, token.text)) > 1 for token in tokens)
    return () if clinical or is_setting or len(tokens) > _LONGEST_REST_OF_NAME else tokens


def _completes_name(line: Sequence[Token], following: Sequence[Token]) -> bool:
    """A name has two words, so one that stands alone under the first is the other, whatever it means."""
    is_lone = not any(token.masked and not token.is_title and token.key not in terms.LABELS for token in line[-2:-1])
    word = following[0] if len(following) == 1 else None
    if not (
        is_lone and word and (word.text.isalpha() or _is_scrap(word)) and len(word.key) > 2 and line[-1].capitalised
    ):
        return False
    return word.text.istitle() or (word.text.isupper() == line[-1].text.isupper() and line[-1].masked)


def _rest_of_unread(last: Token, following: Sequence[Token], holds: Holds | None) -> Sequence[Token]:
    """A name in another script may read as a few digits or letters, but seldom with confidence."""
    is_open = holds == "name" or not last.word.confidence or (last.is_garbled and not last.has_digit)
    is_clinical = any(token.core and len(token.key) > 1 for token in following)
    is_unsure = any(not token.is_surely_read for token in following)
    return following if is_open and is_unsure and not is_clinical and len(following) <= _LONGEST_LABEL else ()


def _is_postcode(tokens: Sequence[Token]) -> bool:
    return len(tokens) <= 2 and tokens[-1].has_digit and len(tokens[-1].text) in {3, 4, 5}


def _rest_of_name(line: Sequence[Token], following: Sequence[Token]) -> Sequence[Token]:
    """With no label to go by: a name after a title, or the last words of a name or an institution."""
    last, first = line[-1], following[0]
    if last.is_title and last.text.istitle():
        return following[:1] if first.capitalised else ()
    if not (last.masked and last.capitalised) or last.has_digit or last.ends_sentence:
        return ()
    lost_its_colon = len(line) == 2 and line[0].key in terms.NAME_LABELS and first.key not in terms.LABELS
    if all(token.key in terms.INSTITUTIONS for token in following) or (
        lost_its_colon and _completes_name(line, following)
    ):
        return following
    if last.text.endswith(",") and len(following) == 1 and first.capitalised and not (first.core or first.has_digit):
        return following
    in_prose = any(token.text.islower() and not token.masked for token in line)
    return following[:1] if in_prose and first.capitalised and first.kind >= Kind.NAME_OR_WORD else ()


def _wrapped_date(line: Sequence[Token], following: Sequence[Token]) -> list[Token]:
    if starts_with_measurement(line[-1:]):  # as in a column of results
        return []
    joined = [*line[-4:], *following[:4]]
    dates = (tokens for form, tokens in match_patterns(joined) if form == "date")
    return [token for tokens in dates if line[-1] in tokens and following[0] in tokens for token in tokens]
