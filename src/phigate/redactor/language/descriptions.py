"""Clean the free text of a header. It has no layout to go by, so only words that are known to be safe stay."""

import re
from collections.abc import Iterable, Sequence

from phigate.redactor.language import terms
from phigate.redactor.language.known import KnownValues
from phigate.redactor.language.layout import Cell
from phigate.redactor.language.lexicon import Kind, load_lexicon
from phigate.redactor.language.tokens import Token, tokenise
from phigate.redactor.language.verdicts import mask_identifiers
from phigate.text_finder.results import TextLine, Word

_WORD = re.compile(r"[^\s_]*?[^\W\d_][:=]|[^\s_]+")
_SHORT_NUMBER = re.compile(r"\D*\d{1,3}(?:[.,]\d+)?\D*(?:\d{1,2}\D*)?")
_GREAT_AGE = re.compile(r"\D*(?:9\d|1[01]\d)\W*(?:[ya].*)?", re.IGNORECASE)


class DescriptionCleaner:
    def __init__(self, known_values: Iterable[str]) -> None:
        self._known = KnownValues(known_values)
        self._cleaned: dict[str, str] = {}

    def quotes_identifier(self, text: str) -> bool:
        return "^" in text or any(self._known.holds(word) for word in _WORD.findall(text))

    def clean(self, text: str) -> str:
        if text not in self._cleaned:
            self._cleaned[text] = "\r\n".join(filter(None, map(self._clean_line, text.splitlines())))
        return self._cleaned[text]

    def _clean_line(self, line: str) -> str:
        words = _WORD.findall(line)
        tokens = tokenise(TextLine(tuple(Word(word, (0, 0, 1, 1)) for word in words)), load_lexicon())
        if tokens:
            mask_identifiers([Cell(tokens)], self._known)
        unsafe = [token.masked or not self._is_safe(tokens, index) for index, token in enumerate(tokens)]
        # The other half of a name may be a clinical word.
        named = [token.capitalised and token.kind >= Kind.NAME and not token.has_digit for token in tokens]
        doubted = [
            dropped and token.text.istitle() and not token.is_title
            for token, dropped in zip(tokens, unsafe, strict=True)
        ]
        for index, token in enumerate(tokens):
            unsafe[index] |= token.text.istitle() and any(named[max(index - 1, 0) : index + 2])
            # French and Spanish give a capital to a heading's first word only, and any long word passes for a term.
            is_foreign = token.text.istitle() and not token.english and len(token.key) >= 9
            unsafe[index] |= is_foreign and any(doubted[max(index - 1, 0) : index + 2])
        kept = [word for word, dropped in zip(words, unsafe, strict=True) if not dropped]
        return " ".join(kept) if any(unsafe) else line

    def _is_safe(self, tokens: Sequence[Token], index: int) -> bool:
        token = tokens[index]
        if self.quotes_identifier(token.text) or (not token.text.isascii() and not token.known):
            return False
        if token.has_digit:
            measured = any(after.key in terms.UNITS - terms.YEARS for after in tokens[index + 1 : index + 2])
            is_age = _GREAT_AGE.fullmatch(token.text) and not measured
            return token.kind is Kind.CLINICAL and bool(_SHORT_NUMBER.fullmatch(token.text)) and not is_age
        if token.key in terms.FUNCTION_WORDS or not token.capitalised:
            return token.kind <= Kind.ORDINARY
        before, after = tokens[:index][-1:], tokens[index + 1 : index + 2]
        if token.core:
            # "For Long" names a person, and "Kidney Long" a view.
            return not (token.may_be_name and any(other.key in terms.FUNCTION_WORDS for other in before))
        opens_sentence = all(other.ends_sentence for other in before) and any(other.text.islower() for other in after)
        return opens_sentence and token.kind <= Kind.ORDINARY and not token.may_be_name
