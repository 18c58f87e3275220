"""Synthetic patients and clinicians, with the numbers, addresses and dates of their country."""

import unicodedata
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import cache
from importlib import import_module
from random import Random

from phigate.corpus.locales import LOCALES

_FIRST_VISIT = date(2012, 1, 1)
_VISIT_DAYS = 14 * 365
_WORD_NAME_SHARE = 0.15
_ACCENTED_SHARE = 0.25


@dataclass(frozen=True, repr=False)
class Name:
    given: str
    family: str
    female: bool

    @property
    def full(self) -> str:
        return f"{self.given} {self.family}"

    @property
    def dicom(self) -> str:
        return f"{self.family}^{self.given}"

    def on_paper(self, rng: Random) -> str:
        family, given = self.family, self.given
        return rng.choice((self.full, self.full, f"{family}, {given}", f"{family.upper()} {given}"))

    def on_screen(self, rng: Random) -> str:
        listed = f"{self.family}, {self.given}"
        return rng.choice((listed, listed.upper(), listed.upper(), self.dicom.upper(), self.full, self.full.upper()))

    def signed(self, rng: Random) -> str:
        return rng.choice((self.full, self.full, f"{self.given[0]}. {self.family}"))


@dataclass(frozen=True, kw_only=True)
class Patient:
    """One patient's visit, and everyone and everything named in its records."""

    language: str
    name: Name = field(repr=False)
    mrn: str = field(repr=False)
    born: date = field(repr=False)
    seen: date = field(repr=False)
    # How this institution spells a date: a format string, as in `Locale.date_formats`.
    date_format: str
    national_id: str = field(repr=False)
    phone: str = field(repr=False)
    email: str = field(repr=False)
    street: str = field(repr=False)
    town: str = field(repr=False)
    accession: str = field(repr=False)
    clinician: Name = field(repr=False)
    referrer: Name = field(repr=False)
    institution: str = field(repr=False)
    # The institution's address and telephone number.
    site: str = field(repr=False)
    site_phone: str = field(repr=False)

    @property
    def sex(self) -> str:
        return "F" if self.name.female else "M"

    def spell(self, day: date) -> str:
        return spell_date(day, self.date_format, self.language)


def make_patient(rng: Random, language: str, mrn: str) -> Patient:
    """A patient whose record number is `mrn`, which is usually the case's marker."""
    name = make_name(rng, language)
    seen = _FIRST_VISIT + timedelta(rng.randrange(_VISIT_DAYS))
    born = seen - timedelta(rng.randrange(19 * 365, 88 * 365))
    street, town = make_address(rng, language)
    mailbox = plain_letters(f"{name.given[0]}.{name.family.split()[0]}").replace("'", "")
    return Patient(
        language=language,
        name=name,
        mrn=mrn,
        born=born,
        seen=seen,
        date_format=rng.choice(LOCALES[language].date_formats),
        national_id=make_national_id(rng, language, born, name.female),
        phone=make_phone(rng, language),
        email=f"{mailbox}{rng.randrange(10, 100)}@example.{rng.choice(('com', 'org', 'net'))}",
        street=street,
        town=town,
        accession=with_digits(rng, rng.choice(("%#########", "%########", "A%#######", f"{seen:%y}-%######"))),
        clinician=make_name(rng, language),
        referrer=make_name(rng, language),
        institution=make_institution(rng, language),
        site=", ".join(make_address(rng, language)),
        site_phone=make_phone(rng, language),
    )


def make_name(rng: Random, language: str) -> Name:
    locale, female, draw = LOCALES[language], rng.random() < 0.5, rng.random()
    women, men, families = _common_names(language)
    if draw < _WORD_NAME_SHARE:
        women, men, families = locale.word_names
    elif draw < _WORD_NAME_SHARE + _ACCENTED_SHARE:
        women, men, families = _accented_names(rng.choice(("es", "fr")) if language == "en" else language)
    family = rng.choice(families)
    if rng.random() < locale.two_surnames_share:
        family += locale.surname_joiner + rng.choice(_common_names(language)[2])
    return Name(rng.choice(women if female else men), family, female)


def make_institution(rng: Random, language: str) -> str:
    locale = LOCALES[language]
    return rng.choice(locale.institution_formats).format(rng.choice(locale.institution_names))


def make_address(rng: Random, language: str) -> tuple[str, str]:
    """A street line and a town line."""
    locale = LOCALES[language]
    street = rng.choice(locale.street_formats).format(name=rng.choice(locale.streets), number=rng.randrange(2, 240))
    return street, with_digits(rng, rng.choice(locale.towns))


def make_phone(rng: Random, language: str) -> str:
    return with_digits(rng, rng.choice(LOCALES[language].phone_formats))


def make_national_id(rng: Random, language: str, born: date, female: bool) -> str:
    """A US Social Security number, a French NIR or a Spanish DNI, with a right check key where it has one."""
    if language == "fr":
        parts = with_digits(rng, f"{1 + female} {born:%y %m} {rng.randrange(21, 96)} %## %##")
        return f"{parts} {97 - int(parts.replace(' ', '')) % 97:02d}"
    if language == "es":
        number = rng.randrange(10_000_000, 80_000_000)
        return f"{number}{rng.choice(('', '-'))}{'TRWAGMYFPDXBNJZSQVHLCKE'[number % 23]}"
    return with_digits(rng, f"{rng.randrange(101, 666)}-%#-%###")


def spell_date(day: date, date_format: str, language: str) -> str:
    # Not strftime, whose month names follow the process's locale.
    locale = LOCALES[language]
    month, short = locale.months[day.month - 1], locale.short_months[day.month - 1]
    return date_format.format(d=day.day, m=day.month, y=day.year, month=month, mon=short, MON=short.upper().rstrip("."))


def with_digits(rng: Random, pattern: str) -> str:
    """Replace each # with a digit, and each % with a digit other than 0."""
    return "".join(str(rng.randrange(mark == "%", 10)) if mark in "#%" else mark for mark in pattern)


def plain_letters(text: str) -> str:
    """Lower case, without accents or anything else outside ASCII."""
    return unicodedata.normalize("NFKD", text).encode("ascii", "ignore").decode().lower()


@cache
def _common_names(language: str) -> tuple[tuple[str, ...], ...]:
    # Only the lists: building a `Faker` would load every provider.
    names = import_module(f"faker.providers.person.{LOCALES[language].faker_locale}").Provider
    return tuple(tuple(sorted(group)) for group in (names.first_names_female, names.first_names_male, names.last_names))


@cache
def _accented_names(language: str) -> tuple[tuple[str, ...], ...]:
    return tuple(tuple(name for name in group if not name.isascii()) for group in _common_names(language))
