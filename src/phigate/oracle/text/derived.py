"""Values that tools make from an identifier, and that give it away. They are weighed over a whole case's text."""

import re
from collections import Counter, defaultdict
from collections.abc import Container, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import combinations, pairwise
from string import ascii_lowercase
from typing import NamedTuple

from phigate.model.folding import words
from phigate.oracle.text.chance import ShortNumbers
from phigate.oracle.text.hashes import Hashes, hash_like_tokens
from phigate.oracle.text.needles import is_abbreviation
from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.shifts import DateChanges
from phigate.oracle.text.targets import Value
from phigate.oracle.text.vocabulary import is_ordinary_word

# Letters beside a short number, on either side of it.
_CODE = re.compile(r"(?:([^\W\d_]+)[-_^ ]?)?(?<!\d)(\d{4}|\d{6})(?!\d)(?:[-_^ ]?([^\W\d_]+))?")
_MASKED_NUMBER = re.compile(r"[*x#•]{2}[-*x#• ]*(\d{4,})(?!\d)")
_DOTTED_INITIALS = re.compile(r"(?<![^\W_])([^\W\d_])[-.^_ ]{1,2}([^\W\d_])(?![^\W\d_])\.?")
_RANDOM_HEX = re.compile(r"[\da-f]{8}(?:-[\da-f]{4}){3}-[\da-f]{12}|[\da-f]{12,}")
_START_OF_AN_ID = re.compile(r"(?<![^\W_])[a-z]{2,}(?!19|20)\d{4,}(?!\d)")
_LETTERS, _SIX_DIGITS = re.compile(r"[^\W\d_]+"), re.compile(r"\d{6,}")
_NO_COUNTER = re.compile(r"(?<!\d)(?!00)\d{4,}")
_LONGEST_INITIALS, _SHORTEST_ABBREVIATION = 8, 6
_SHORTEST_USER_NAME, _SHORTEST_ROTATED = 3, 8
_PLACEHOLDERS = frozenset(words("anon case test none null demo dummy blank subj study scan user pat patient unknown"))
_ROTATIONS = [str.maketrans(ascii_lowercase, ascii_lowercase[step:] + ascii_lowercase[:step]) for step in range(1, 26)]
_PATIENT_NAME, _PATIENT_ID = "00100010", "00100020"
# Of the chance allowed for a case, what short numbers may use, and what each length of hash may.
_SHARE_FOR_NUMBERS = 0.8
_SHARE_FOR_HASHES = 0.06


class Derivation(NamedTuple):
    value: Value
    spot: Spot
    # How it was made, or None for the value itself inside another number.
    detail: str | None
    code: str = "text_derived"


class DerivedValues:
    def __init__(self, values: Sequence[Value]) -> None:
        self._values = values

    def find(
        self, passages: Sequence[Passage], dates: DateChanges, chance: float, known: Container[object]
    ) -> Iterator[Derivation]:
        """`known` has each spot and value that was found outright. What else can be made of it there is left out."""
        return (one for one in self._find(passages, dates, chance, known) if (one.spot, one.value) not in known)

    def _find(
        self, passages: Sequence[Passage], dates: DateChanges, chance: float, known: Container[object]
    ) -> Iterator[Derivation]:
        for form, spot in self._numbers.find(passages, chance * _SHARE_FOR_NUMBERS):
            yield Derivation(form.value, spot, form.detail, "text_derived" if form.detail else "text_found")
        if tokens := hash_like_tokens(passages):
            found = self._hashes.find(tokens, chance * _SHARE_FOR_HASHES)
            yield from (Derivation(value, spot, "an unsalted hash") for value, spot in found)
        for passage in passages:
            if passage.decoded and passage.spot.role in {Role.TEXT, Role.PERSON}:
                yield from self._initials_with_a_birth_date(passage)
                yield from self._parts_of_numbers(passage)
        # A study has the same pseudonym in every file.
        pseudonyms = defaultdict(list)
        for passage in passages:
            if passage.decoded and (
                passage.spot.tag in {_PATIENT_NAME, _PATIENT_ID} or passage.spot.place == "file_name"
            ):
                pseudonyms[passage.folded].append(passage.spot)
        yield from self._shortened_names(pseudonyms, known)
        yield from self._user_names(pseudonyms)
        yield from self._rotated_names(pseudonyms)
        yield from self._made_alike(pseudonyms)
        yield from (Derivation(*kept) for kept in dates.kept_parts())
        yield from (Derivation(value, spot, "the file states its date shift") for value, spot in dates.stated())
        for value, spot, on_purpose in dates.kept_birthdays():
            kept = Derivation(value, spot, "the birthday was kept")
            yield kept if on_purpose else Derivation(value, spot, None, "birthday_repeated")

    def _initials_with_a_birth_date(self, passage: Passage) -> Iterator[Derivation]:
        for before, digits, after in _CODE.findall(_DOTTED_INITIALS.sub(r"\1\2", _RANDOM_HEX.sub(" ", passage.folded))):
            for birth in self._births.get(digits, ()):
                # Six digits say so much that the initials may follow a prefix, as in ANONJS850314.
                beside = {before, after, *((before[-2:], before[-3:]) if len(digits) == 6 else ())}
                initials = [letters for letters in beside if 2 <= len(letters) <= _LONGEST_INITIALS]
                people = (value for value in self._values if value.is_main and value.kind != "clinician")
                if any(is_abbreviation(letters, list(person.names)) for person in people for letters in initials):
                    yield Derivation(birth, passage.spot, "initials with the birth date")

    def _parts_of_numbers(self, passage: Passage) -> Iterator[Derivation]:
        """Six digits are enough in the number's own attribute, and four after its own letters or after stars."""
        for digits in _SIX_DIGITS.findall(passage.folded) if passage.spot.tag else ():
            for value in self._values:
                in_its_place = value.is_main and passage.spot.tag in value.tags and not value.days
                if in_its_place and digits in value.text and len(set(digits)) > 2 and digits[:2] not in {"19", "20"}:
                    yield Derivation(value, passage.spot, "part of the number")
        for start in _START_OF_AN_ID.findall(_RANDOM_HEX.sub(" ", passage.folded)):
            for value in self._values:
                if value.is_main and value.text.lower().startswith(start) and len(set(start[-4:])) > 2:
                    yield Derivation(value, passage.spot, "part of the number")
        for digits in _MASKED_NUMBER.findall(passage.folded):
            for value in self._values:
                if value.is_main and not value.days and re.sub(r"\D", "", value.text).endswith(digits):
                    yield Derivation(value, passage.spot, "part of the number")

    def _shortened_names(self, pseudonyms: Mapping[str, list[Spot]], known: Container[object]) -> Iterator[Derivation]:
        """The first letters of each name, as in SMIJOH."""
        patients = [value for value in self._values if value.kind == "name" and value.is_main]
        for text, spots in pseudonyms.items():
            runs = _LETTERS.findall(text)
            # Telling an ordinary word loads large tables, so it is not asked where the name itself was found.
            hidden = [value for value in patients if any((spot, value) not in known for spot in spots)]
            for letters in {*runs, *map("".join, pairwise(runs))}:
                for value in hidden if len(letters) >= _SHORTEST_ABBREVIATION else ():
                    one_name = any(name.startswith(letters) for name in value.names)
                    if is_abbreviation(letters, list(value.names)) and not (one_name or is_ordinary_word(letters)):
                        yield from (Derivation(value, spot, "the start of each name") for spot in spots)

    def _user_names(self, pseudonyms: Mapping[str, list[Spot]]) -> Iterator[Derivation]:
        """A name or ID whose letters are all a name and initials, however short or like a word: Pat Ray's `pray`."""
        for text, spots in pseudonyms.items():
            letters = "".join(_LETTERS.findall(text))
            if len(letters) < _SHORTEST_USER_NAME or letters in _PLACEHOLDERS or _is_random_code(text):
                continue
            for value in self._values:
                if value.kind == "name" and value.is_main and _is_name_and_initials(letters, value.text):
                    yield from (Derivation(value, spot, "a name with initials") for spot in spots if spot.tag)

    def _rotated_names(self, pseudonyms: Mapping[str, list[Spot]]) -> Iterator[Derivation]:
        """ROT13, or any other number of steps along the alphabet."""
        for text, spots in pseudonyms.items():
            letters = "".join(_LETTERS.findall(text))
            for start in range(len(letters) - _SHORTEST_ROTATED + 1):
                for value in self._rotated.get(letters[start : start + _SHORTEST_ROTATED], ()):
                    yield from (Derivation(value, spot, "its letters were rotated") for spot in spots)

    def _made_alike(self, pseudonyms: Mapping[str, list[Spot]]) -> Iterator[Derivation]:
        """Four digits or two initials fit one patient by chance, but not two patients of a case."""
        endings, initials = [], []
        for text, spots in pseudonyms.items():
            in_header = [spot for spot in spots if spot.tag]
            numbers, letters = _NO_COUNTER.findall(text), "".join(_LETTERS.findall(text))
            for value in self._values if in_header else ():
                if _PATIENT_ID in value.tags and any(map(value.text.endswith, numbers)):
                    endings.append((value, text, in_header))
                elif _PATIENT_NAME in value.tags and not re.search(r"\d", text) and _are_initials(letters, value.names):
                    initials.append((value, text, in_header))
        for matches, detail in ((endings, "part of the number"), (initials, "the initials")):
            if len({value.names or value for value, _, _ in matches}) > 1 and len({text for _, text, _ in matches}) > 1:
                yield from (Derivation(value, spot, detail) for value, _, spots in matches for spot in spots)

    @cached_property
    def _births(self) -> dict[str, list[Value]]:
        births: dict[str, list[Value]] = {}
        for value in self._values:
            for day in value.days if value.may_be_a_birth_date else ():
                for order in ("%y%m%d", "%d%m%y", "%m%d%y", "%Y%m", "%m%Y", "%Y", "%m%d", "%d%m", "%y%m", "%m%y"):
                    births.setdefault(f"{day:{order}}", []).append(value)
        return births

    @cached_property
    def _rotated(self) -> dict[str, list[Value]]:
        """The patients' names by how they start, from any of their words on, under each rotation."""
        starts = defaultdict(list)
        for value in (value for value in self._values if value.is_main and value.kind == "name"):
            for table in _ROTATIONS:
                parts = [part for part in words(value.text.lower().translate(table)) if part.isalpha()]
                for turn in range(len(parts)):
                    starts["".join(parts[turn:] + parts[:turn])[:_SHORTEST_ROTATED]].append(value)
        return starts

    @cached_property
    def _numbers(self) -> ShortNumbers:
        return ShortNumbers(self._values)

    @cached_property
    def _hashes(self) -> Hashes:
        return Hashes(self._values)


def _is_random_code(text: str) -> bool:
    """Letters scattered among digits, or those of hex, spell a short name by chance."""
    return len(re.findall(r"\d+", text)) > 1 or bool(_RANDOM_HEX.search(text))


def _is_name_and_initials(letters: str, name: str) -> bool:
    """`name` is taken as it is written, since a particle or a title may be somebody's name too."""
    parts = words(name)
    for start, end in combinations(range(len(parts) + 1), 2):
        whole, others = "".join(parts[start:end]), [part[0] for part in parts[:start] + parts[end:]]
        for rest in {letters.removeprefix(whole), letters.removesuffix(whole)} - {letters, ""}:
            if len(whole) > 1 and not Counter(rest) - Counter(others):
                return True
    return False


def _are_initials(letters: str, names: Sequence[str]) -> bool:
    return len(names) > 1 and sorted(letters) == sorted(name[0] for name in names)
