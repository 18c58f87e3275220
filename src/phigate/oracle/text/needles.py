"""The forms in which an identifier is looked for, and when a match with one counts."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from phigate.model.folding import words
from phigate.oracle.text.decoding import legacy_bytes
from phigate.oracle.text.passages import Match, Passage, Role
from phigate.oracle.text.vocabulary import FILE_WORDS, PARTICLES, PLACE_WORDS, TITLES, is_ordinary_word, technical_words

# From these lengths on, a value does not turn up inside other text by chance.
LONG = 8
LONG_NUMBER = 12
_SHORTEST_NUMBER = 5
_UNIQUE_DIGITS = 18
_SHORTEST_GLUED_NAME = 5
_LONGEST_GLUED_WORD = 32
_PEOPLE = {"name", "clinician"}
_PLACES = {"address", "institution"}
# Their words, if they have any, may be a person's.
_MAY_HOLD_A_NAME = {*_PEOPLE, "other", "marker"}
_NOT_A_NAME = TITLES | PARTICLES | FILE_WORDS
_LETTERS = re.compile(r"[^\W\d_]*")
_LETTERS_AND_A_NUMBER = re.compile(r"\d*[^\W\d_]+\d*")


class Needle(NamedTuple):
    """Words to find in folded text, whatever separates them."""

    words: tuple[str, ...]
    # A part doesn't count inside a whole value or inside clinical text.
    whole: bool = True
    # All the parts of the name that it comes from.
    names: tuple[str, ...] = ()

    @property
    def squeezed(self) -> str:
        return "".join(self.words)

    def counts(self, match: Match, passage: Passage, *, planted_here: bool) -> bool:
        """`planted_here` says that the input had the value in this very attribute."""
        value = self.squeezed
        if value.isdigit():
            return self._counts_as_number(match, passage, planted_here)
        if value.isalpha() and len(self.words) == 1:
            return self._counts_as_word(match, passage, planted_here)
        if len(value) >= LONG and self.whole:
            return len(value) >= LONG_NUMBER or not (value.isalpha() and match.before and match.after)
        return not (match.before or match.after)

    def _counts_as_number(self, match: Match, passage: Passage, planted_here: bool) -> bool:
        """Only a number that stands by itself. Digits inside another number are weighed against chance later."""
        value, role = self.squeezed, passage.spot.role
        if len(value) >= LONG_NUMBER and (role is not Role.NUMBER or len(match.words) <= len(self.words)):
            return True
        if match.before.rstrip("0")[-1:].isdigit() or match.after[:1].isdigit():
            return False
        if planted_here or len(value) < _SHORTEST_NUMBER or role is Role.NUMBER:
            alone = passage.squeezed == value
            return (alone or len(value) >= _SHORTEST_NUMBER) if planted_here else alone and self._fits(role)
        if role in {Role.DATE, Role.UID} or (match.gap == "." and match.previous.isdigit()):
            return tuple(match.words) == self.words and len(self.words) > 1
        as_planted = len(match.words) == 1 or tuple(match.words) == self.words
        return as_planted or (len(value) >= LONG and sum(map(str.isdigit, passage.squeezed)) < 4 * len(value))

    def _fits(self, role: Role) -> bool:
        """A measurement or a time of day is any short number by chance."""
        return role is not Role.NUMBER or len(self.squeezed) >= LONG

    def _counts_as_word(self, match: Match, passage: Passage, planted_here: bool) -> bool:
        value = self.squeezed
        before, after = _leading_letters(match.before[::-1])[::-1], _leading_letters(match.after)
        if len(match.words) > 1:
            return len(value) >= LONG and not (before or after) and value not in technical_words()
        if before or after:
            return self._counts_when_glued(before, after, passage)
        # "lee" is a word in "lee01", but "ed" is none in "4ed2".
        numbered = len(value) > 2 and _LETTERS_AND_A_NUMBER.fullmatch(match.words[0]) and value.strip("abcdef")
        if (match.before or match.after) and not (numbered or len(value) >= _SHORTEST_GLUED_NAME):
            return False
        role = passage.spot.role
        if planted_here or role is Role.PERSON:
            return True
        if len(value) > 2 and role is not Role.TERM and value not in technical_words():
            return True
        return self._is_used_as_a_name(match, passage)

    def _is_used_as_a_name(self, match: Match, passage: Passage) -> bool:
        """Mrs Long and Long_01.png name her, and "Retain Long. Modified Dates" doesn't."""
        others = [name for name in self.names if name != self.squeezed]
        companions = {*others, *(name[0] for name in others)}
        if companions & {match.previous, match.following} or (match.previous in TITLES and match.gap.strip(" .") == ""):
            return passage.spot.role is not Role.TERM or bool({match.previous, match.following} & set(others))
        if passage.spot.role is Role.TERM or passage.spot.place == "free_text":
            return False
        steps = passage.folded.split("/") if passage.spot.place == "file_name" else [passage.folded]
        return any(set(re.findall(r"[^\W\d_]+", step)) - _NOT_A_NAME == {self.squeezed} for step in steps)

    def _counts_when_glued(self, before: str, after: str, passage: Passage) -> bool:
        value = self.squeezed
        word = before + value + after
        if len(value) >= LONG_NUMBER:
            return True
        if not passage.decoded:
            return len(value) >= LONG
        if len(value) < 3 or len(word) > _LONGEST_GLUED_WORD or word in technical_words():
            return False
        others = [name for name in self.names if name != value]
        if all(not rest or rest in _NOT_A_NAME or is_abbreviation(rest, others) for rest in (before, after)):
            alone = passage.squeezed.strip("0123456789") == word
            if len(word) < _SHORTEST_GLUED_NAME:
                return alone and not is_ordinary_word(word)
            # "allow" is no A. L. Low, but a pseudonym that is just "award" is A. Ward.
            return (alone and passage.spot.role is not Role.TERM) or not is_ordinary_word(word, common=True)
        telling = len(value) >= _SHORTEST_GLUED_NAME and value not in technical_words()
        return telling and passage.spot.role is not Role.TERM and not is_ordinary_word(word)


def is_abbreviation(letters: str, names: list[str]) -> bool:
    """Whether the letters are the beginnings of some of the names, one after another: "js" or "smijo"."""
    return any(
        length == len(letters) or is_abbreviation(letters[length:], [other for other in names if other != name])
        for name in names
        for length in range(1, len(letters) + 1)
        if name.startswith(letters[:length])
    )


def name_parts(kind: str, text: str) -> tuple[str, ...]:
    """The words of a person's name, if the text may hold one, whatever its label says."""
    parts = words(text.partition("@")[0] if kind == "email" else text)
    names = tuple(part for part in parts if part.isalpha() and len(part) > 1 and part not in _NOT_A_NAME)
    if kind in _PEOPLE:
        return names
    if kind == "other" and _is_a_sentence(text, parts):
        capitalised = words(" ".join(word for word in text.split()[1:] if word.istitle()))
        telling = (name for name in names if len(name) > 2 and name not in technical_words())
        return tuple(name for name in telling if name in capitalised or not is_ordinary_word(name))
    if kind in _MAY_HOLD_A_NAME or kind == "email":
        return (
            tuple(name for name in names if len(name) > 3 and name not in technical_words())
            if len(names) < len(parts)
            else names
        )
    may_be_a_name = 2 <= len(names) == len(parts) <= 3 and technical_words().isdisjoint(names)
    return tuple(name for name in names if name not in PLACE_WORDS) if may_be_a_name else ()


def _is_a_sentence(text: str, parts: Sequence[str]) -> bool:
    """A comment's everyday words are in the descriptions of clean files too."""
    has_many_words = len(parts) > 3 or (len(parts) == 3 and not technical_words().isdisjoint(parts))
    return has_many_words and " " in text and not text.istitle()


def needles_for(kind: str, text: str) -> set[Needle]:
    return {needle for needle in _forms(kind, text) if len(needle.squeezed) >= 2}


def _forms(kind: str, text: str) -> Iterator[Needle]:
    parts, names = tuple(words(text)), name_parts(kind, text)
    yield Needle(parts, names=names)
    if kind == "uid" and not names:
        yield from _uid_parts(parts)
        return
    if not text.isascii():  # a tool that can't encode an accent drops the letter or writes "?"
        stored = {text.encode("ascii", "replace"), *legacy_bytes(text)}
        damaged = (Needle(tuple(words(data.decode("latin-1")))) for data in stored)
        yield from (needle for needle in damaged if len(needle.squeezed) >= LONG)
    if len(names) > 1 and len(backwards := "".join(names)[::-1]) >= LONG:
        yield Needle((backwards[: len(names[-1])], backwards[len(names[-1]) :]))
    yield from (Needle(names[turn:] + names[:turn]) for turn in range(len(names)) if len(names) > 1)
    yield from (Needle((name,), whole=False, names=names) for name in names)
    if kind in _PLACES or len(parts) > 3:
        shortened = (Needle(parts[:end], whole=False) for end in range(max(2, len(parts) // 2 + 1), len(parts)))
        yield from (needle for needle in shortened if len(needle.squeezed) >= 12 and not needle.squeezed.isdigit())
    yield from _number_forms(parts)


def _uid_parts(parts: tuple[str, ...]) -> Iterator[Needle]:
    """What is left when a tool changes only the root or the end. A root is shared by all of a maker's files."""
    digits = "".join(parts)
    pieces = [part[:_UNIQUE_DIGITS] for part in parts[:3] if parts[:2] == ("2", "25")]
    if len(digits) >= 2 * _UNIQUE_DIGITS and len(parts[-1]) >= _UNIQUE_DIGITS:
        pieces.append(digits[-_UNIQUE_DIGITS:])
    yield from (
        Needle((piece,), whole=False) for piece in pieces if len(piece) == _UNIQUE_DIGITS and len(set(piece)) > 4
    )


def _number_forms(parts: tuple[str, ...]) -> Iterator[Needle]:
    """A number without its letters, its leading zeros or its country code, and each number in a longer label."""
    value = "".join(parts)
    digits = re.sub(r"\D", "", value)
    if len(digits) >= LONG:
        yield Needle((digits,))
        if not value.isdigit():
            yield Needle((value[:-1],), whole=False)
    if len(digits) > 10 and len(parts) > 2:
        yield Needle((digits[-9:],))
    numbers = (part.lstrip("0") for part in parts if not part.isalpha())
    yield from (
        Needle((number,), whole=False) for number in numbers if len(number) > _SHORTEST_NUMBER and number != value
    )


def _leading_letters(text: str) -> str:
    return "".join(_LETTERS.findall(text)[:1])
