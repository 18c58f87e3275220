"""Names of people, places and institutions, found among the runs of capitalised words."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from phigate.redactor.language import terms
from phigate.redactor.language.lexicon import Kind
from phigate.redactor.language.patterns import has_postcode, starts_with_measurement
from phigate.redactor.language.tokens import Token

_LABELS = terms.NAME_LABELS | terms.NUMBER_LABELS | terms.ADDRESS_LABELS | terms.LABEL_FILLERS
# A longer run of capitals is a sentence, of which only the doubtful words are masked.
_LONGEST_NAME = 6


def mask_names(tokens: Sequence[Token], following: Sequence[Token]) -> None:
    """`following` is the next phrase in the row, which in a table holds this one's value."""
    for start, end in _runs(tokens):
        before, run, after = tokens[:start], tokens[start:end], [*tokens[end:], *following]
        if _is_name(before, run, after, alone=end == len(tokens)):
            _mask_run(run)
    _mask_address(tokens)


def joins_name(token: Token) -> bool:
    return token.text == "&" or (token.key in terms.CONNECTORS and not token.has_digit and not token.ends_label)


def _runs(tokens: Sequence[Token]) -> Iterator[tuple[int, int]]:
    start = end = 0
    for index, token in enumerate(tokens):
        inside = end > start
        if _may_be_in_name(tokens[index:], inside) and not (token.is_title and not inside):
            start, end = (start if inside else index), index + 1
            if not (token.ends_sentence or token.ends_label):
                continue
        elif inside and (joins_name(token) or token.key in terms.INSTITUTIONS) and not token.ends_label:
            continue
        if end > start:
            yield start, end
        start = end = 0
    if end > start:
        yield start, end


def _may_be_in_name(tokens: Sequence[Token], inside: bool) -> bool:
    token = tokens[0]
    if not token.capitalised or token.key in terms.GREETINGS:
        return False
    if token.ends_label:
        return token.kind >= Kind.NAME_OR_WORD and (inside or len(token.key) > 4)
    if token.key not in _LABELS or token.key in terms.INSTITUTIONS or token.key in terms.ALSO_NAMES:
        return True
    return inside and not _opens_field(tokens)


def _opens_field(tokens: Sequence[Token]) -> bool:
    """The first token is a label's word, and a colon or a number shows that it is used as one."""
    rest = next((token for token in tokens if token.key not in _LABELS | terms.CONNECTORS or token.ends_label), None)
    return (
        tokens[0].key in _LABELS
        and not tokens[0].text.endswith(",")
        and bool(rest and (rest.ends_label or rest.has_digit))
    )


def _is_name(before: Sequence[Token], run: Sequence[Token], after: Sequence[Token], *, alone: bool) -> bool:
    words = [token for token in run if len(token.key) > 1 and token.key not in terms.FUNCTION_WORDS]
    if not words:
        return False
    if _is_announced(before, words, after) or _is_institution(words):
        return True
    if _is_eponym(before, after) and len(words) == 1:
        return False
    kinds = [_kind_in_context(token, run, after) for token in words]
    if max(kinds) >= Kind.NAME:
        return True
    if Kind.NAME_OR_WORD not in kinds:
        return False
    if len(words) > 1 or len(words[0].parts) > 1 or any(len(token.key) == 1 and "." in token.text for token in run):
        return Kind.CLINICAL not in kinds or any(min(pair) == Kind.NAME_OR_WORD for pair in pairwise(kinds))
    return _stands_as_name(before, words[0], alone)


def _is_announced(before: Sequence[Token], words: Sequence[Token], after: Sequence[Token]) -> bool:
    """A title or greeting comes before it, or a credential after."""
    doubtful = any(token.kind > Kind.CLINICAL for token in words)
    previous = next((token for token in reversed(before) if not joins_name(token)), None)
    if previous and previous.is_title and not previous.text.endswith(","):
        # In capitals and without a full stop, MR and DR are a modality and a setting as often as they are titles.
        return (
            not previous.text.isupper()
            or previous.text.endswith(".")
            or any(token.kind >= Kind.NAME_OR_WORD for token in words)
        )
    signed = len(words) > 1 and words[-1].key in terms.CREDENTIALS and words[-2].text.endswith(",") and len(words) > 2
    return doubtful and (signed or any("^" in token.text for token in words))


def _is_institution(words: Sequence[Token]) -> bool:
    others = [token for token in words if token.key not in terms.INSTITUTIONS]
    named = any(token.kind >= Kind.NAME_OR_WORD for token in others)
    ends_as_one = words[-1].key in terms.INSTITUTION_HEADS or words[0].key in terms.INSTITUTION_HEADS_FIRST
    keywords = len(words) - len(others)
    return bool(keywords) and (
        named or (ends_as_one and (keywords > 1 or any(token.kind > Kind.CLINICAL for token in others)))
    )


def _is_eponym(before: Sequence[Token], after: Sequence[Token]) -> bool:
    heads = [token.key for token in after[:1] if not token.capitalised]
    heads += [head.key for head, link in pairwise(before[-2:]) if link.key == "de"]
    return any(head in terms.EPONYM_HEADS for head in heads)


def _kind_in_context(token: Token, run: Sequence[Token], after: Sequence[Token]) -> Kind:
    """The word before a dose or a result is a drug or an analyte."""
    rest = [*run[run.index(token) + 1 :], *after]
    measured = starts_with_measurement(rest) and not token.text.endswith((",", "."))
    return Kind.CLINICAL if measured or (rest and rest[0].key in terms.EPONYM_HEADS and len(run) == 2) else token.kind


def _stands_as_name(before: Sequence[Token], token: Token, alone: bool) -> bool:
    """One capitalised word that may be a name or not. Is there any other reason for its capital?"""
    if token.key in terms.ABBREVIATIONS or token.ends_label:
        return False
    if before and not before[-1].ends_sentence and not before[-1].ends_label and before[-1].parts:
        return not before[-1].capitalised or before[-1].key in terms.GREETINGS | terms.NAME_LABELS
    return alone and not before and token.key in terms.ALSO_NAMES


def _mask_run(run: Sequence[Token]) -> None:
    whole = len(run) <= _LONGEST_NAME or any(token.key in terms.INSTITUTIONS | terms.STREETS for token in run)
    last = len(run)
    # A sex, a view or a modality may follow a name.
    while (
        last > 1
        and run[last - 1].kind is Kind.CLINICAL
        and run[last - 1].text.isalpha()
        and len(run[last - 1].key) <= 2
    ):
        last -= 1
    for token in run[:last]:
        token.masked |= whole or token.kind >= Kind.NAME_OR_WORD


def _mask_address(tokens: Sequence[Token]) -> None:
    """An address spreads from its street or postcode over the numbers and capitalised words around."""
    for index, token in enumerate(tokens):
        if _anchors_address(tokens, index):
            _spread(tokens, index, 1)
            _spread(tokens, index, -1)


def _anchors_address(tokens: Sequence[Token], index: int) -> bool:
    token, before, after = tokens[index], tokens[max(index - 4, 0) : index], tokens[index + 1 : index + 5]
    if token.masked and has_postcode([token, *after[:1]]) and token.has_digit:
        return any(
            other.capitalised and other.key not in _LABELS and (other.masked or len(other.key) > 2)
            for other in (*before[-2:], *after[:1])
        )
    if token.masked and token.capitalised and any(other.masked and has_postcode([other]) for other in before[-1:]):
        return True
    if token.masked and token.capitalised:
        return (
            bool(before)
            and _is_house_number(before[-1])
            and (index == 1 or token.key in terms.STREETS)
            or (token.key in terms.STREETS and any(map(_is_house_number, (*before, *after))))
        )
    if token.key not in terms.STREETS or token.has_digit or token.key in terms.ABBREVIATIONS:
        return False
    named_after = next((other for other in after if not joins_name(other)), None)
    if token.key in terms.STREETS_FIRST and named_after and named_after.capitalised:
        return named_after.kind > Kind.CLINICAL and (
            named_after.masked or any(map(_is_house_number, (*before[-2:], *after)))
        )
    numbered = [position for position, other in enumerate(before[:-1]) if _is_house_number(other)]
    return (
        token.capitalised
        and bool(numbered)
        and all(other.capitalised and other.key not in terms.UNITS for other in before[numbered[-1] + 1 :])
    )


def _is_house_number(token: Token) -> bool:
    number = token.text.rstrip(",")
    return number[:-1].isdigit() and number[-1].isalnum() or number.isdigit()


def _spread(tokens: Sequence[Token], start: int, step: int) -> None:
    """Mask onward or backward for as long as the words can be part of an address."""
    reached = start
    for index in range(start + step, len(tokens) if step > 0 else -1, step):
        token = tokens[index]
        is_label = token.ends_label or (_opens_field(tokens[index:]) and len(token.key) > 1)
        if is_label or tokens[min(index, index - step)].ends_sentence:
            break
        if token.capitalised or token.has_digit or token.key in terms.STREETS | terms.ADDRESS_PARTS:
            reached = index
        elif token.parts and not (joins_name(token) or token.key == "n"):
            break
    for token in tokens[min(start, reached) : max(start, reached) + 1]:
        token.masked = True
