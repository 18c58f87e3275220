"""The identifying values of one case. Each is unlike the others, and is remembered for the answer key."""

from collections.abc import Iterator
from datetime import date, timedelta
from functools import cache
from random import Random

from phigate.corpus.dicom_file import make_uid
from phigate.corpus.names import word_names
from phigate.corpus.people import (
    Name,
    make_address,
    make_institution,
    make_name,
    make_phone,
    plain_letters,
    with_digits,
)

# All of a case's dates are a multiple of this prime apart, so that only a shift by such a multiple turns one into
# another.
DATE_STEP_DAYS = 211
_LATEST = date(2025, 12, 31)
# No letter that looks like a digit, is one in hex, or starts a record number.
_CODE_LETTERS = "GJLSYZ"
_NAME_LETTERS = range(5, 10)
_DOCUMENTATION_NETWORKS = ("198.51.100", "203.0.113")


class Values:
    def __init__(self, rng: Random, language: str) -> None:
        self.rng, self.language = rng, language
        # The kind of each value, by its text.
        self.kinds: dict[str, str] = {}
        # Every word of every name, in lower case and without accents.
        self.name_words: set[str] = set()
        # Set for a character set that has no accented Latin letters.
        self.ascii_only = False
        self._latest = _LATEST - timedelta(rng.randrange(4 * DATE_STEP_DAYS))
        self._days = self._days_before(0)

    def plant(self, kind: str, text: str) -> str:
        self.kinds.setdefault(text, kind)
        return text

    def person(self, kind: str = "clinician", *, accented: bool = False) -> Name:
        """Someone whose names are long enough not to turn up by chance, and are nobody else's."""
        while True:
            name = make_name(self.rng, self.language)
            words = {plain_letters(word) for word in (name.given, name.family)}
            plain = all(word.isalpha() and len(word) in _NAME_LETTERS for word in words) and len(words) == 2
            plain &= words.isdisjoint(_english_words())
            writable = self._can_write(name.full) and not (accented and name.full.isascii())
            if plain and writable and not any(new in old or old in new for new in words for old in self.name_words):
                return self.named(kind, name)

    def named(self, kind: str, name: Name) -> Name:
        self.name_words.update(plain_letters(name.full).split())
        self.plant(kind, name.dicom)
        self.plant(kind, name.full)
        return name

    def day(self) -> date:
        """A date before all that were given so far."""
        day = next(self._days)
        self.plant("date", f"{day:%Y%m%d}")
        return day

    def birthday(self, age: int) -> date:
        """The birth date of someone who has reached about this age by the case's latest date."""
        day = next(self._days_before(age * 366 // DATE_STEP_DAYS + 1))
        self.plant("birth_date", f"{day:%Y%m%d}")
        return day

    def time(self) -> str:
        rng = self.rng
        return f"{rng.randrange(7, 20):02}{rng.randrange(1, 60):02}{rng.randrange(1, 60):02}.{rng.randrange(10**6):06}"

    def uid(self) -> str:
        return self.plant("uid", make_uid(self.rng))

    def fresh(self, kind: str) -> str:
        """A new value of a kind, in 16 characters or fewer unless the kind needs more."""
        while True:
            text = self._draw(kind)
            if self._can_write(text) and not any(text in other or other in text for other in self.kinds):
                return self.plant(kind, text)

    def _can_write(self, text: str) -> bool:
        return max(text) <= ("~" if self.ascii_only else "ÿ")

    def _draw(self, kind: str) -> str:
        rng, language = self.rng, self.language
        match kind:
            case "phone" | "fax":
                return make_phone(rng, language).replace(" ", "")
            case "address":
                return make_address(rng, language)[0]
            case "institution":
                return make_institution(rng, language)
            case "email":
                return f"{self._code().lower()}@example.org"
            case "url":
                return f"https://pacs.example.org/{self._code()}"
            case "ip_address":
                return f"{rng.choice(_DOCUMENTATION_NETWORKS)}.{rng.randrange(100, 255)}"
            case "national_id":
                return with_digits(rng, f"{rng.randrange(101, 666)}-%#-%###")
        return self._code()

    def _code(self) -> str:
        # Fewer than eight digits, which alone might turn up in a UID.
        first, second, third = self.rng.choices(_CODE_LETTERS, k=3)
        return with_digits(self.rng, f"{first}{second}%###{third}###")

    def _days_before(self, steps: int) -> Iterator[date]:
        day = self._latest - timedelta(steps * DATE_STEP_DAYS)
        while True:
            # Tools round dates to the first of a month, and use such days as dummies.
            if day.day != 1 and f"{day:%Y%m%d}" not in self.kinds:
                yield day
            day -= timedelta(DATE_STEP_DAYS)


@cache
def _english_words() -> frozenset[str]:
    """A case has up to a hundred people, and tools write English of their own in headers."""
    return frozenset(name.lower() for names in word_names("en") for name in names)
