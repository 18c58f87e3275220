"""Values that tools make from an identifier, and that give it away. They are weighed over a whole case's text."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from phigate.oracle.text.chance import ShortNumbers
from phigate.oracle.text.hashes import Hashes, hash_like_tokens
from phigate.oracle.text.needles import is_abbreviation
from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.shifts import DateChanges
from phigate.oracle.text.targets import Value

# Letters beside a short number, on either side of it.
_CODE = re.compile(r"(?:([^\W\d_]+)[-_^ ]?)?(?<!\d)(\d{4}|\d{6})(?!\d)(?:[-_^ ]?([^\W\d_]+))?")
_MASKED_NUMBER = re.compile(r"[*x#•]{2}[-*x#• ]*(\d{4,})(?!\d)")
_LONGEST_INITIALS = 8
# Of the chance allowed for a case, what short numbers may use, and what each length of hash may.
_SHARE_FOR_NUMBERS = 0.8
_SHARE_FOR_HASHES = 0.1


class Derivation(NamedTuple):
    value: Value
    spot: Spot
    # How it was made, or None for the value itself inside another number.
    detail: str | None
    code: str = "text_derived"


class DerivedValues:
    def __init__(self, values: Sequence[Value]) -> None:
        self._values = values

    def find(self, passages: Sequence[Passage], dates: DateChanges, chance: float) -> Iterator[Derivation]:
        for form, spot in self._numbers.find(passages, chance * _SHARE_FOR_NUMBERS):
            yield Derivation(form.value, spot, form.detail, "text_derived" if form.detail else "text_found")
        if tokens := hash_like_tokens(passages):
            found = self._hashes.find(tokens, chance * _SHARE_FOR_HASHES)
            yield from (Derivation(value, spot, "an unsalted hash") for value, spot in found)
        for passage in passages:
            if passage.decoded and passage.spot.role in {Role.TEXT, Role.PERSON}:
                yield from self._initials_with_a_birth_date(passage)
                yield from self._masked_numbers(passage)
        yield from (Derivation(value, spot, "the file states its date shift") for value, spot in dates.stated())
        for value, spot, on_purpose in dates.kept_birthdays():
            kept = Derivation(value, spot, "the birthday was kept")
            yield kept if on_purpose else Derivation(value, spot, None, "birthday_repeated")

    def _initials_with_a_birth_date(self, passage: Passage) -> Iterator[Derivation]:
        for before, digits, after in _CODE.findall(passage.folded):
            for birth in self._births.get(digits, ()):
                # Six digits say so much that the initials may follow a prefix, as in ANONJS850314.
                beside = {before, after, *((before[-2:], before[-3:]) if len(digits) == 6 else ())}
                initials = [letters for letters in beside if 2 <= len(letters) <= _LONGEST_INITIALS]
                people = (value for value in self._values if value.is_main and value.kind != "clinician")
                if any(is_abbreviation(letters, list(person.names)) for person in people for letters in initials):
                    yield Derivation(birth, passage.spot, "initials with the birth date")

    def _masked_numbers(self, passage: Passage) -> Iterator[Derivation]:
        """Stars before four digits say that they are the end of the number."""
        for digits in _MASKED_NUMBER.findall(passage.folded):
            for value in self._values:
                if value.is_main and not value.days and re.sub(r"\D", "", value.text).endswith(digits):
                    yield Derivation(value, passage.spot, "part of the number")

    @cached_property
    def _births(self) -> dict[str, list[Value]]:
        births: dict[str, list[Value]] = {}
        for value in self._values:
            for day in value.days if value.may_be_a_birth_date else ():
                for order in ("%y%m%d", "%d%m%y", "%m%d%y", "%Y%m", "%m%Y", "%Y", "%m%d", "%d%m"):
                    births.setdefault(f"{day:{order}}", []).append(value)
        return births

    @cached_property
    def _numbers(self) -> ShortNumbers:
        return ShortNumbers(self._values)

    @cached_property
    def _hashes(self) -> Hashes:
        return Hashes(self._values)
