"""People's names, from Faker's lists for many countries."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from itertools import chain
from random import Random
from typing import Literal, NamedTuple

from phigate.corpus.locales import LOCALES, Words, listed
from phigate.model.word_lists import frequency_bands

Origin = Literal["local", "word", "world", "cyrillic", "greek", "held_out"]

_WORD_NAME_SHARE = 0.15
_ACCENTED_SHARE = 0.25
_PLURAL_SHARE = 0.1
_COUNTRIES: dict[Origin, Words] = {
    "world": listed(
        """cs_CZ|da_DK|de_DE|en_IE|en_IN|en_KE|fr_DZ|hu_HU|id_ID|it_IT|nl_NL|pt_BR|ro_RO|sl_SI|sv_SE|tr_TR|uz_UZ
        yo_NG|ja_JP|zh_CN"""
    ),
    "cyrillic": listed("ru_RU|uk_UA|bg_BG"),
    "greek": ("el_GR",),
    # Nobody who works on the reference redactor may use these lists, or study its misses on them.
    "held_out": listed("et_EE|fi_FI|hr_HR|lv_LV|sk_SK|tw_GH|zu_ZA"),
}
_SPOKEN_IN = {
    "en": listed("en|en_US|en_GB|en_IE|en_IN|en_KE|en_NZ"),
    "es": listed("es_ES|es_AR|es_CL|es_CO|es_MX"),
    "fr": listed("fr_FR|fr_BE|fr_CA|fr_CH"),
}
_ONE_WORD = re.compile(r"[^\W\d_]{3,14}")
# Any export may hold these for its own reasons, so finding one would not show that a name leaked.
_WORDS_OF_FILES = frozenset(
    listed(
        """add|author|body|brain|case|chest|color|date|doctor|else|fair|foot|general|hand|head|image|key|label|link
        male|media|name|none|page|real|red|roman|too|true|type|unique|parent|pace|press|read|more|less|low|math
        edit|line|roll|square|mask|root|plane|series|flash|version|table|size|sex|gay|nazi|killer|stack|kidney|reader|block"""
    )
)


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
        sorted_ = f"{self.family}, {self.given}"
        return rng.choice((sorted_, sorted_.upper(), sorted_.upper(), self.dicom.upper(), self.full, self.full.upper()))

    def signed(self, rng: Random) -> str:
        return rng.choice((self.full, self.full, f"{self.given[0]}. {self.family}"))


class _Names(NamedTuple):
    women: Words
    men: Words
    # In many languages a woman's family name has its own ending.
    families_of_women: Words
    families_of_men: Words


def make_name(rng: Random, language: str, origin: Origin = "local") -> Name:
    """A `local` name is one of the language's own country, and now and then a `word` or an accented one."""
    locale, female, draw = LOCALES[language], rng.random() < 0.5, rng.random()
    names = local = _names_of(locale.faker_locale)
    if origin in _COUNTRIES:
        names = _names_of(rng.choice(_COUNTRIES[origin]))
    elif origin == "word" or draw < _WORD_NAME_SHARE:
        names = word_names(language)
    elif draw < _WORD_NAME_SHARE + _ACCENTED_SHARE:
        names = _accented_names(rng.choice(("es", "fr")) if language == "en" else language)
    family = rng.choice(names.families_of_women if female else names.families_of_men)
    if origin == "local" and rng.random() < locale.two_surnames_share:
        family += locale.surname_joiner + rng.choice(local.families_of_men)
    return Name(rng.choice(names.women if female else names.men), family, female)


@cache
def word_names(language: str) -> _Names:
    """The names, of every country that speaks a language, that are ordinary words in it too."""
    countries = [_names_of(country) for country in _SPOKEN_IN[language]]
    everywhere = map(_names_of, chain(*_SPOKEN_IN.values()))
    names = {name.lower() for country in everywhere for group in country for name in group}
    uses = {word: 10 ** (-n / 100) for n, band in enumerate(frequency_bands(language, "small")) for word in band}
    lorem = import_module(f"faker.providers.lorem.{LOCALES[language].faker_locale}").Provider
    words = set().union(*lorem.parts_of_speech.values())
    # A word has a plural that is much used, and is not itself a name, as Williams is.
    for name in names.intersection(uses):
        if any(uses.get(plural, 0) > uses[name] * _PLURAL_SHARE for plural in {f"{name}s", f"{name}es"} - names):
            words.add(name)
    words -= _WORDS_OF_FILES
    groups = zip(*countries, strict=True)
    return _Names(*(_sorted(name for names in group for name in names if name.lower() in words) for group in groups))


@cache
def _names_of(country: str) -> _Names:
    # Only the lists: building a `Faker` would load every provider.
    lists = import_module(f"faker.providers.person.{country}").Provider

    def first_of(*attributes: str) -> Words:
        names = next(getattr(lists, attribute) for attribute in attributes if hasattr(lists, attribute))
        return _sorted(name for name in names if _ONE_WORD.fullmatch(name))

    return _Names(
        first_of("first_romanized_names_female", "first_romanized_names", "first_names_female"),
        first_of("first_romanized_names_male", "first_romanized_names", "first_names_male"),
        first_of("last_romanized_names", "last_names_female", "last_names"),
        first_of("last_romanized_names", "last_names_male", "last_names"),
    )


@cache
def _accented_names(language: str) -> _Names:
    groups = _names_of(LOCALES[language].faker_locale)
    return _Names(*(_sorted(name for name in group if not name.isascii()) for group in groups))


def _sorted(names: Iterable[str]) -> Words:
    return tuple(sorted(set(names)))
