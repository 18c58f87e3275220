"""Text that is an identifier on the face of it, with no guess from capitals or vocabulary."""

from collections.abc import Sequence
from typing import NamedTuple

from phigate.redactor.language.fields import find_fields
from phigate.redactor.language.layout import lay_out
from phigate.redactor.language.lexicon import load_lexicon
from phigate.redactor.language.patterns import match_patterns
from phigate.text_finder.results import TextLine, Word


class IdentifierForm(NamedTuple):
    # date, contact, postcode, age, number or code; or labelled_ and one of name, address, number and signature.
    form: str
    # Copies of the words that were given, with the same boxes, and a 0 or O mended.
    words: tuple[Word, ...]


def find_identifier_forms(lines: Sequence[TextLine]) -> list[IdentifierForm]:
    """The lines are those of one picture, since a label may stand beside or above its value."""
    found: list[IdentifierForm] = []
    for cell in lay_out(lines, load_lexicon()):
        labelled = ((f"labelled_{field.holds}", field.value) for field in find_fields(cell))
        for form, tokens in (*match_patterns(cell.tokens), *labelled):
            if tokens:
                found.append(IdentifierForm(form, tuple(token.word for token in tokens)))
    return found
