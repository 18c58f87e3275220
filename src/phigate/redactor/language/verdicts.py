"""Go through a case's pages and mask every word that is not recognised as clinical or ordinary language."""

from collections.abc import Iterable, Sequence

from phigate.redactor.language import terms
from phigate.redactor.language.fields import mask_fields
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind, Lexicon, fold
from phigate.redactor.language.names import mask_names
from phigate.redactor.language.patterns import mask_patterns
from phigate.redactor.language.tokens import Token, letter_runs

_LEGIBLE = 0.45


def mask_identifiers(cells: Sequence[Cell], hints: Iterable[str]) -> None:
    """Set `masked` on the tokens of all the pages of a case. `hints` are identifying values from its headers."""
    for cell in cells:
        mask_patterns(cell.tokens)
    for cell in cells:
        mask_fields(cell)
        mask_names(cell.tokens, cell.right)
    _mask_known_values(cells, list(hints))
    for cell in cells:
        for token in cell.tokens:
            token.masked |= _is_unrecognised(token)
        _close_gaps(cell.tokens)


def is_plausible(text: str, lexicon: Lexicon) -> bool:
    """False for a word that is more likely misread than real."""
    return all(
        len(run) < 3 or lexicon.frequency(fold(run)) > 2.5 or lexicon.kind(fold(run)) is Kind.CLINICAL
        for run in letter_runs(text)
    )


def _is_unrecognised(token: Token) -> bool:
    if not token.word.confidence:
        return True
    if (
        token.word.confidence < _LEGIBLE
        and len(token.text) >= 3
        and (token.kind > Kind.ORDINARY or (token.has_digit and len(token.text) > 4))
    ):
        return True
    return token.kind is Kind.UNKNOWN and not token.capitalised


def _mask_known_values(cells: Sequence[Cell], hints: Sequence[str]) -> None:
    """A name found in one place, or in a header, is a name wherever it has its capital."""
    tokens = [token for cell in cells for token in cell.tokens]
    names = {part for token in tokens if token.masked and token.kind >= Kind.NAME_OR_WORD for part in token.parts}
    names |= {fold(run) for hint in hints for run in letter_runs(hint)}
    names = {name for name in names if len(name) > 2} - terms.FUNCTION_WORDS - terms.ABBREVIATIONS
    values = {_bare(hint) for hint in hints} - {""}
    for cell in cells:
        whole = _bare("".join(token.text for token in cell.tokens)) in values
        for index, token in enumerate(cell.tokens):
            named = (
                token.kind >= Kind.NAME_OR_WORD
                and not names.isdisjoint(token.parts)
                and _may_be_name(cell.tokens, index)
            )
            token.masked |= whole or named or (token.has_digit and len(token.text) > 3 and _bare(token.text) in values)


def _may_be_name(tokens: Sequence[Token], index: int) -> bool:
    """Mr White may well have a White cell count."""
    token, after = tokens[index], tokens[index + 1 : index + 2]
    if token.kind >= Kind.NAME:
        return True
    return token.capitalised and not any(
        other.kind is Kind.CLINICAL and len(other.key) > 2 and not other.ends_label for other in after
    )


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, fold(text)))


def _close_gaps(tokens: Sequence[Token]) -> None:
    """A particle, initial or check letter belongs to the identifier around or before it."""
    for index, token in enumerate(tokens[1:], start=1):
        previous, after = tokens[index - 1], tokens[index + 1 : index + 2]
        enclosed = (
            any(other.masked for other in after)
            and len(token.text) <= 3
            and not token.ends_label
            and (token.kind > Kind.CLINICAL or len(token.key) < 2)
        )
        tagged = token.text[:1] == "[" and len(token.key) == 1
        token.masked |= previous.masked and (enclosed or tagged)
        # The initials O and I are often read as digits.
        previous.masked |= token.masked and token.capitalised and previous.text in {"0.", "1.", "l."}
