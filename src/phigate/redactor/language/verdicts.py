"""Go through a case's pages and mask every word that is not recognised as clinical or ordinary language."""

import re
from collections.abc import Sequence
from itertools import pairwise

from phigate.model.folding import fold_each
from phigate.redactor.language import terms
from phigate.redactor.language.addresses import mask_addresses, mask_start_of_address
from phigate.redactor.language.fields import mask_fields
from phigate.redactor.language.known import KnownValues
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind, Lexicon
from phigate.redactor.language.names import mask_names
from phigate.redactor.language.patterns import mask_patterns
from phigate.redactor.language.remnants import mask_remnants, mask_rest_of_unread
from phigate.redactor.language.tokens import Token, letter_runs
from phigate.redactor.language.wrapping import mask_wrapped

_RANGE = re.compile(r"\d{1,3}(?:[.,]\d+)?[-–]+\d{1,3}(?:[.,]\d+)?")
# A slash and a 1 are alike, above all in handwriting.
_DATE_WITH_ONES = re.compile(r"(?=.*/)\d\d?[1/]\d\d?[1/]\d\d(?:\d\d)?")
_GREEK = re.compile("(?!μ)[\u0386-\u03ce]")


def mask_identifiers(cells: Sequence[Cell], known: KnownValues) -> None:
    """Set `masked` on the tokens of all the pages of a case."""
    for cell in cells:
        mask_patterns(cell.tokens)
    for cell in cells:
        mask_fields(cell)
        mask_names(cell.tokens, cell.right)
        mask_addresses(cell.tokens)
    _mask_known_values(cells, known)
    _mask_repeated_names(cells)
    mask_wrapped(cells)
    for cell in cells:
        mask_names(cell.tokens, cell.right)  # again, for the words beside the names just learned
        for token in cell.tokens:
            token.masked |= _is_unrecognised(token) or (len(cell.tokens) == 1 and _is_doubtful_term(token))
        mask_remnants(cell.tokens)
    for cell in reversed(cells):
        mask_start_of_address(cell)
        mask_rest_of_unread(cell)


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


def _is_unrecognised(token: Token) -> bool:
    confidence, length = token.word.confidence, len(token.text)
    # What shows of a number or a name may look like a short number or a word.
    cut = token.word.cut and length > 1 and not token.ends_label and not (token.is_word and token.kind <= Kind.ORDINARY)
    cut = cut and not _RANGE.fullmatch(token.text)
    greek = len(_GREEK.findall(token.text)) > (token.core or length < 3)
    if not token.is_surely_read and _DATE_WITH_ONES.fullmatch(token.text):
        return True
    return greek or not confidence or token.is_garbled or cut or (token.kind is Kind.UNKNOWN and not token.capitalised)


def _is_doubtful_term(token: Token) -> bool:
    """It passes for a medical word by its shape alone, which a misread name may have too."""
    return token.capitalised and token.unlisted and token.is_doubtfully_read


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
            may_be_misread = (doubtful and not token.known) or (token.text.istitle() and token.kind > Kind.CLINICAL)
            misread = may_be_misread and any(map(known.resembles_name, token.parts))
            named = misread or (listed and _may_be_name(cell.tokens, index))
            if named and token.kind is Kind.CLINICAL:
                named = sum(not known.names.isdisjoint(other.parts) for other in cell.tokens) > 1
            if named:
                token.kind = Kind.NAME
            token.masked |= index in quoted or named or known.resembles_number(token.text)


def _mask_repeated_names(cells: Sequence[Cell]) -> None:
    """Two words that were a name in one place are one wherever they stand together, whatever they mean."""
    pairs = [pair for cell in cells for pair in pairwise(cell.tokens) if all(map(_is_proper, pair))]
    names = {frozenset((first.key, second.key)) for first, second in pairs if first.masked and second.masked}
    for first, second in pairs:
        if frozenset((first.key, second.key)) in names:
            first.masked = second.masked = True


def _is_proper(token: Token) -> bool:
    return token.capitalised and len(token.key) > 2 and not (token.has_digit or token.key in terms.LABELS)


def _may_be_name(tokens: Sequence[Token], index: int) -> bool:
    """Mr White may well have a White cell count."""
    token, after = tokens[index], tokens[index + 1 : index + 2]
    if token.kind >= Kind.NAME:
        return True
    return token.capitalised and not any(
        other.kind is Kind.CLINICAL and len(other.key) > 2 and not other.ends_label for other in after
    )
