"""Go through a case's pages and mask every word that is not recognised as clinical or ordinary language."""

import re
from collections.abc import Sequence
from itertools import pairwise

from phigate.model.folding import fold_each
from phigate.redactor.language import terms
from phigate.redactor.language.addresses import mask_addresses
from phigate.redactor.language.fields import mask_fields
from phigate.redactor.language.known import KnownValues
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind, Lexicon
from phigate.redactor.language.names import mask_names
from phigate.redactor.language.patterns import mask_patterns, starts_with_measurement
from phigate.redactor.language.tokens import Token, letter_runs
from phigate.redactor.language.wrapping import mask_wrapped

_LEGIBLE_NUMBER, _LEGIBLE_ABBREVIATION = 0.45, 0.6
_RANGE = re.compile(r"\d{1,3}(?:[.,]\d+)?[-–]+\d{1,3}(?:[.,]\d+)?")
_DIGIT_GROUP = re.compile(r"[\d.]*\d\.|\d+[-:]?")
_GREEK = re.compile("(?!μ)[\u0386-\u03ce]")
_CODE_LETTERS = re.compile("[A-Z]{1,2}")
_NEVER_IN_CODES = terms.LABELS | terms.ABBREVIATIONS | {"m", "f", "h", "l", "r"}


def mask_identifiers(cells: Sequence[Cell], known: KnownValues) -> None:
    """Set `masked` on the tokens of all the pages of a case."""
    for cell in cells:
        mask_patterns(cell.tokens)
    for cell in cells:
        mask_fields(cell)
        mask_names(cell.tokens, cell.right)
        mask_addresses(cell.tokens)
    _mask_known_values(cells, known)
    mask_wrapped(cells)
    for cell in cells:
        mask_names(cell.tokens, cell.right)  # again, for the words beside the names just learned
        for token in cell.tokens:
            token.masked |= _is_unrecognised(token) or (len(cell.tokens) == 1 and _is_doubtful_term(token))
        _mask_beside_unread(cell.tokens)
        _mask_broken_ends(cell.tokens)
        _close_gaps(cell.tokens)


def is_plausible(text: str, lexicon: Lexicon) -> bool:
    """False for a word that may well be misread: a rare one, one of mixed case, or a name with no capital."""
    # A date that has lost a stroke looks like a ratio.
    if re.fullmatch(r"\d{3,4}/\d+|\d+/\d{3,4}", text):
        return False
    return all(len(run) < 4 or _is_plausible_run(run, lexicon) for run in letter_runs(text))


def _is_plausible_run(run: str, lexicon: Lexicon) -> bool:
    kind = lexicon.kind(fold_each(run))
    if not (run.isupper() or run.istitle() or (run.islower() and kind < Kind.NAME)):
        return False
    return kind is Kind.CLINICAL or lexicon.frequency(fold_each(run)) > 2


def _is_garbled(token: Token) -> bool:
    confidence, length = token.word.confidence, len(token.text)
    return (length > 4 and token.has_digit and confidence < _LEGIBLE_NUMBER) or (
        length > 3 and not token.known and confidence < _LEGIBLE_ABBREVIATION
    )


def _is_unrecognised(token: Token) -> bool:
    confidence, length = token.word.confidence, len(token.text)
    # What shows of a number or a name may look like a short number or a word.
    cut = token.word.cut and length > 1 and not token.ends_label and not (token.is_word and token.kind <= Kind.ORDINARY)
    cut = cut and not _RANGE.fullmatch(token.text)
    greek = len(_GREEK.findall(token.text)) > (token.core or length < 3)
    return (
        greek or not confidence or _is_garbled(token) or cut or (token.kind is Kind.UNKNOWN and not token.capitalised)
    )


def _is_doubtful_term(token: Token) -> bool:
    """It passes for a medical word by its shape alone, which a misread name may have too."""
    return token.capitalised and token.unlisted and token.word.confidence < _LEGIBLE_ABBREVIATION


def _mask_known_values(cells: Sequence[Cell], known: KnownValues) -> None:
    """A name found in one place, or in a header, is a name wherever it has its capital."""
    tokens = [token for cell in cells for token in cell.tokens]
    names = {part for token in tokens if token.masked and token.kind >= Kind.NAME_OR_WORD for part in token.parts}
    names = {name for name in names | known.names if len(name) > 2} - terms.FUNCTION_WORDS - terms.ABBREVIATIONS
    for cell in cells:
        quoted = known.find_in([token.text for token in cell.tokens])
        for index, token in enumerate(cell.tokens):
            doubtful = token.kind >= Kind.NAME_OR_WORD
            # A header's name is one even if it is an ordinary word, and a word that is none may be a misreading of it.
            listed = not (names if doubtful else names & known.names).isdisjoint(token.parts)
            misread = doubtful and not token.known and any(map(known.resembles_name, token.parts))
            named = misread or (listed and _may_be_name(cell.tokens, index))
            if named and token.kind is Kind.CLINICAL:
                named = sum(not known.names.isdisjoint(other.parts) for other in cell.tokens) > 1
            if named:
                token.kind = Kind.NAME
            token.masked |= index in quoted or named or known.resembles_number(token.text)


def _may_be_name(tokens: Sequence[Token], index: int) -> bool:
    """Mr White may well have a White cell count."""
    token, after = tokens[index], tokens[index + 1 : index + 2]
    if token.kind >= Kind.NAME:
        return True
    return token.capitalised and not any(
        other.kind is Kind.CLINICAL and len(other.key) > 2 and not other.ends_label for other in after
    )


def _mask_beside_unread(tokens: Sequence[Token]) -> None:
    """Another script reads here and there as a few Latin letters."""
    if any(not token.word.confidence or (token.masked and _is_garbled(token)) for token in tokens):
        for token in tokens:
            token.masked |= token.word.confidence < _LEGIBLE_ABBREVIATION or not token.known
        tokens[-1].masked |= len(tokens[-1].text) <= 2 and any(token.masked for token in tokens[-2:])


def _mask_broken_ends(tokens: Sequence[Token]) -> None:
    """The other groups of a long number, and the last word of a name if its capital was lost."""
    pairs = list(pairwise(tokens))
    for known, other in (*pairs, *(pair[::-1] for pair in reversed(pairs))):
        if known.masked and _DIGIT_GROUP.fullmatch(known.text) and _DIGIT_GROUP.fullmatch(other.text):
            other.masked |= not starts_with_measurement(tokens[tokens.index(other) :])
    if 2 <= len(tokens) <= 5 and tokens[-2].masked and tokens[-2].capitalised and not tokens[-2].has_digit:
        last = tokens[-1]
        last.masked |= last.text.isalpha() and last.text.islower() and (tokens[-2].text.endswith(",") or not last.core)


def _close_gaps(tokens: Sequence[Token]) -> None:
    """An initial, prefix or check letter belongs to the identifier beside it."""
    for index, token in enumerate(tokens):
        if token.masked or token.ends_label or len(token.text) > 3:
            continue
        beside = [other for other in tokens[max(index - 1, 0) : index + 2] if other.masked]
        enclosed = len(beside) == 2 and (len(token.key) < 2 or token.text.isupper())
        tagged = bool(beside) and token.text.startswith("[")
        in_code = _CODE_LETTERS.fullmatch(token.text) and token.key not in _NEVER_IN_CODES
        given_name = token.is_title and token.may_be_name and bool(beside) and len(tokens) <= 4
        token.masked = (
            given_name or enclosed or tagged or bool(in_code and any(other.text.isdigit() for other in beside))
        )
