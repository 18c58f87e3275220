"""The identifying values of a case's headers, and how to know them again when they are misread or cut short."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

from phigate.model.folding import fold_each
from phigate.redactor.language import terms
from phigate.redactor.language.lexicon import Kind, load_lexicon
from phigate.redactor.language.tokens import letter_runs

_SHORTEST_NUMBER, _SHORTEST_MISREAD, _SHORTEST_WHOLE = 4, 5, 7
_MOST_WORDS = 6
# The share of characters that a misreading keeps.
_ALIKE = 0.8
_LOOK_ALIKES = str.maketrans("oilsbz", "011582")


class KnownValues:
    def __init__(self, values: Iterable[str]) -> None:
        values = list(values)
        lexicon = load_lexicon()
        # DICOM has the family name first, and a screen may have it either way.
        orders = (parts for value in values for parts in (value.split("^"), value.split("^")[1::-1]))
        self._whole = sorted({bare for parts in orders if len(bare := _bare("".join(parts))) >= _SHORTEST_WHOLE})
        pieces = {piece for value in values for piece in (_bare(value), *map(_bare, value.split()))}
        self._numbers = sorted(
            piece.translate(_LOOK_ALIKES) for piece in pieces if sum(map(str.isdigit, piece)) >= _SHORTEST_NUMBER
        )
        # A person may be called Head or Long. In any other value, such a word is only a word.
        words = {
            word
            for value in values
            for word in map(fold_each, letter_runs(value))
            if "^" in value or lexicon.kind(word) >= Kind.NAME_OR_WORD
        }
        self.names = {word for word in words if len(word) > 1} - terms.FUNCTION_WORDS - terms.TITLES

    def find_in(self, words: Sequence[str]) -> set[int]:
        """The indexes of the words that spell a whole value, however it was broken up or misread."""
        bare, found = [_bare(word) for word in words], set[int]()
        for start in range(len(words) if self._whole else 0):
            runs = (bare[start:end] for end in range(start + 1, min(start + _MOST_WORDS, len(words)) + 1))
            for run in runs:
                text = "".join(run)
                near = [value for value in self._whole if abs(len(value) - len(text)) <= 1]
                if len(text) >= _SHORTEST_WHOLE and get_close_matches(text, near, 1, _ALIKE):
                    found.update(range(start, start + len(run)))
                    break
        return found

    def holds(self, word: str) -> bool:
        """A known number or name is in this word, which was typed and not read from a picture."""
        bare = _bare(word).translate(_LOOK_ALIKES)
        runs = (run for run in map(fold_each, letter_runs(word)) if len(run) > 2)
        return any(number in bare for number in self._numbers) or not self.names.isdisjoint(runs)

    def resembles_number(self, word: str) -> bool:
        bare = _bare(word).translate(_LOOK_ALIKES)
        if len(re.findall(r"\d", word)) < _SHORTEST_NUMBER - 1 or len(bare) < _SHORTEST_NUMBER:
            return False
        misread = len(bare) >= _SHORTEST_MISREAD and get_close_matches(bare, self._numbers, 1, _ALIKE)
        return bare in self._numbers or bool(misread)

    def resembles_name(self, word: str) -> bool:
        """The word is folded, and all letters."""
        return len(word) >= _SHORTEST_MISREAD and bool(get_close_matches(word, self.names, 1, _ALIKE))


def _bare(text: str) -> str:
    return "".join(filter(str.isalnum, fold_each(text)))
