"""A word with what the rules ask of it, worked out once."""

import re
from dataclasses import dataclass, field

from phigate.redactor.language import terms
from phigate.redactor.language.lexicon import Kind, Lexicon, fold
from phigate.redactor.page import Phrase, Word

_LETTERS = re.compile(r"[^\W\d_ºª]+")
_ELISION = re.compile(r"^\W*(?:[cdjlmnst]|qu|jusqu|lorsqu)['’](?=\w)|['’]s\b", re.IGNORECASE)
_INNER_CAPITAL = re.compile(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})")


@dataclass(eq=False)
class Token:
    word: Word
    # Its runs of letters, folded: "Jean-Luc's" has two.
    parts: tuple[str, ...] = field(repr=False)
    kind: Kind
    capitalised: bool
    masked: bool = False

    @property
    def text(self) -> str:
        return self.word.text

    @property
    def key(self) -> str:
        return "".join(self.parts)

    @property
    def has_digit(self) -> bool:
        return any(sign.isdigit() for sign in self.text)

    @property
    def is_title(self) -> bool:
        # In capitals, MR and DR are a modality and a setting as often as they are titles.
        return self.key in terms.TITLES and not self.has_digit and not self.text.endswith(":")

    @property
    def ends_label(self) -> bool:
        return self.text.endswith((":", "="))

    @property
    def ends_sentence(self) -> bool:
        shortened = len(self.key) <= 2 or self.is_title or self.key in terms.STREETS | terms.ADDRESS_PARTS | {"ste"}
        return self.text.endswith((";", "?", "!")) or (self.text.endswith(".") and (self.has_digit or not shortened))


def tokenise(phrase: Phrase, lexicon: Lexicon) -> list[Token]:
    return [_token(word, lexicon) for word in phrase.words]


def letter_runs(text: str) -> list[str]:
    return _LETTERS.findall(_ELISION.sub("", text).replace("œ", "oe").replace("Œ", "Oe"))


def _token(word: Word, lexicon: Lexicon) -> Token:
    runs = letter_runs(word.text)
    coded = any(sign.isdigit() for sign in word.text)
    kind = max((_run_kind(run, coded, lexicon) for run in runs), default=Kind.CLINICAL)
    capitalised = any(run[0].isupper() for run in runs) and (not coded or kind >= Kind.NAME_OR_WORD)
    return Token(word, tuple(map(fold, runs)), kind, capitalised)


def _run_kind(run: str, coded: bool, lexicon: Lexicon) -> Kind:
    folded = fold(run)
    kind = lexicon.kind(folded)
    if kind <= Kind.ORDINARY:
        return kind
    if (coded and len(run) <= 3) or (len(run) <= 3 and not run.istitle() and folded not in terms.ALSO_NAMES):
        return Kind.ORDINARY if run.isupper() and not coded and not lexicon.is_abbreviation(folded) else Kind.CLINICAL
    if len(run) == 1 or (folded not in terms.ALSO_NAMES and lexicon.is_abbreviation(folded)):
        return Kind.CLINICAL
    if run.islower() and kind is Kind.UNKNOWN and lexicon.is_near_word(folded):
        return Kind.ORDINARY
    pieces = _INNER_CAPITAL.split(run)
    if len(pieces) > 1 and kind is Kind.UNKNOWN:
        return max(_run_kind(piece, True, lexicon) for piece in pieces)
    return kind
