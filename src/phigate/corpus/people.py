"""Synthetic patients and clinicians, with the numbers, addresses and dates of their country."""

from dataclasses import dataclass, field
from datetime import date, timedelta
from random import Random

from phigate.corpus.locales import LOCALES
from phigate.corpus.names import Name as Name
from phigate.corpus.names import Origin
from phigate.corpus.names import make_name as make_name
from phigate.model.folding import in_ascii

_FIRST_VISIT = date(2012, 1, 1)
_VISIT_DAYS = 14 * 365
_USUAL_AGES, _AGES_OVER_89 = (19, 88), (91, 104)


@dataclass(frozen=True, kw_only=True)
class Patient:
    """One patient's visit, and everyone and everything named in its records."""

    language: str
    # Where the names of the patient and the clinicians come from.
    origin: Origin = "local"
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

    @property
    def age(self) -> int:
        return self.seen.year - self.born.year - ((self.seen.month, self.seen.day) < (self.born.month, self.born.day))

    def spell(self, day: date) -> str:
        return spell_date(day, self.date_format, self.language)


def make_patient(rng: Random, language: str, mrn: str, origin: Origin = "local", *, over_89: bool = False) -> Patient:
    """A patient whose record number is `mrn`, which is usually the case's marker."""
    name = make_name(rng, language, origin)
    seen = telling_day(_FIRST_VISIT + timedelta(rng.randrange(_VISIT_DAYS)))
    youngest, oldest = _AGES_OVER_89 if over_89 else _USUAL_AGES
    born = telling_day(seen - timedelta(rng.randrange(youngest * 365, oldest * 365)))
    street, town = make_address(rng, language)
    mailbox = plain_letters(f"{name.given[0]}.{name.family.split()[0]}").replace("'", "").strip(".") or "home"
    return Patient(
        language=language,
        origin=origin,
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
        clinician=make_name(rng, language, origin),
        referrer=make_name(rng, language, origin),
        institution=make_institution(rng, language),
        site=", ".join(make_address(rng, language)),
        site_phone=make_phone(rng, language),
    )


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


def telling_day(day: date) -> date:
    """Any day but 1 January, which a tool that keeps only the year would write by chance."""
    return day.replace(day=2) if (day.month, day.day) == (1, 1) else day


def spell_date(day: date, date_format: str, language: str) -> str:
    # Not strftime, whose month names follow the process's locale.
    locale = LOCALES[language]
    month, short = locale.months[day.month - 1], locale.short_months[day.month - 1]
    names = {"month": month, "mon": short, "MON": short.upper().rstrip(".")}
    return date_format.format(d=day.day, m=day.month, y=day.year, yy=day.year % 100, **names)


def with_digits(rng: Random, pattern: str) -> str:
    """Replace each # with a digit, and each % with a digit other than 0."""
    return "".join(str(rng.randrange(mark == "%", 10)) if mark in "#%" else mark for mark in pattern)


def plain_letters(text: str) -> str:
    """Lower case, without accents or anything else outside ASCII."""
    return in_ascii(text).lower()
