"""Telling people's names from the words that descriptions and folders are made of."""

import re
from collections.abc import Iterable, Iterator
from functools import cache, lru_cache
from importlib import import_module
from itertools import pairwise

from phigate.model.folding import fold

_LOCALES = (
    "en_US en_GB en_IE en_IN en_NG en_PK fr_FR es_ES es_MX de_DE it_IT nl_NL pl_PL pt_BR sv_SE tr_TR ro_RO sk_SK sl_SI"
)
# Their names are too often words or codes in a header or a folder's name.
_MORE_LOCALES = """az_AZ cs_CZ da_DK de_AT de_CH en_KE en_NZ es_AR es_CA es_CL es_CO et_EE fi_FI fr_BE fr_CA fr_CH fr_DZ
    ga_IE ha_NG hr_HR hu_HU id_ID ig_NG is_IS lt_LT lv_LV nl_BE no_NO pt_PT sw tw_GH uz_UZ vi_VN yo_NG zu_ZA"""
# Words of imaging and of filing that DICOM's attribute names lack. Many are also somebody's name.
_WORKING_WORDS = """
abd abdo abdomen abdominal adult all ankle anon anterior aorta april arm arterial august awake axial baby back batch
bilateral biopsy black bladder blue bone brain breast brown canon cardiac carotid case cases cervical chest child
colon colour copy cor coronal coronary cranial decubitus del der des dicom diffusion distal doppler early echo elbow
erect exam export eye face fast fasting female femur fetal final fine finger flair foot free fuji general gray green
grey hand hard head heart hip hitachi images import incoming inferior input iris june kidney knee kodak large late
lateral leg leica liver localizer long lower lumbar lung male mammo mammogram march max may medical mental min misc
mri neck neuro new old olympus orbit orig originals other outpatient packard pain patients pelvic pelvis pet philips
photo pic portal post posterior pre prone prostate raw red release renal report rest roche routine sag sagittal
samples scanned scans scout screenshot sedated sharp short shoulder siemens sinus sitting skull slides small soft
spine standing sternum stress stroke studies superior supine temp test thoracic thorax thyroid tmp toshiba train
trauma tumor tumour ultrasound upper val van venous von white whole wrist xray young zeiss
"""
_WORD = re.compile(r"[^\W\d_]+(?:['’][^\W\d_]+)?")
_FAMILY_ENDING = re.compile(r".{3}(?:[oe]va?|sk[iya]|enko|sson|wicz|[ev]ich|poulos|escu)$")
_BETWEEN_NAMES = re.compile(r"[ _^.-]|, ?| [A-Z]\.? ")


def is_working_word(word: str) -> bool:
    plain = _plain(word)
    return len(plain) < 3 or plain in _working_words() or plain.removesuffix("s") in _working_words()


def is_listed_name(word: str) -> bool:
    return any(_plain(word) in names for names in names_of())


def is_name_somewhere(word: str) -> bool:
    """By the lists of more countries, or by its ending."""
    plain = _plain(word)
    return any(plain in names for names in (*names_of(), *names_of(_MORE_LOCALES))) or bool(
        _FAMILY_ENDING.search(plain)
    )


def is_lone_name(text: str) -> bool:
    """Two or three capitalised words and no more: all listed names, or one that is and no working word."""
    words = re.split(r"[ ^]|, ", text)
    is_shaped = 2 <= len(words) <= 3 and all(word.istitle() and _WORD.fullmatch(word) for word in words)
    if not is_shaped:
        return False
    listed = list(map(is_listed_name, words))
    return all(listed) or (any(listed) and not any(map(is_working_word, words)))


def full_names_in(text: str) -> Iterator[str]:
    """A listed given name beside a listed family name, in either order, each with a capital."""
    for both, one, other in _capitalised_pairs(text):
        given, family = names_of()
        if any(a in given and (b in family or _FAMILY_ENDING.search(b)) for a, b in ((one, other), (other, one))):
            yield both


@lru_cache(maxsize=1024)
def possible_names_in(text: str) -> tuple[str, ...]:
    """Pairs of which only one word is like a name. It takes a person to tell Pierre Mouton from Baker Cyst."""
    pairs = _capitalised_pairs(text)
    return tuple(both for both, *words in pairs if any(is_listed_name(w) or _FAMILY_ENDING.search(w) for w in words))


def _capitalised_pairs(text: str) -> Iterator[tuple[str, str, str]]:
    """Each with its two words in plain letters."""
    for first, second in pairwise(_WORD.finditer(text)):
        adjacent = _BETWEEN_NAMES.fullmatch(text, first.end(), second.start())
        if adjacent and all(word[0].isupper() and not is_working_word(word) for word in (first[0], second[0])):
            yield text[first.start() : second.end()], _plain(first[0]), _plain(second[0])


def _plain(word: str) -> str:
    return "".join(filter(str.isalpha, fold(word)))


@cache
def _working_words() -> frozenset[str]:
    from pydicom.datadict import DicomDictionary  # type: ignore[attr-defined]

    names = " ".join(entry[2] for entry in DicomDictionary.values())
    return frozenset(re.findall("[a-z]+", names.lower() + _WORKING_WORDS))


@cache
def names_of(locales: str = _LOCALES) -> tuple[frozenset[str], frozenset[str]]:
    """Given names, and family names, folded."""
    lists = [import_module(f"faker.providers.person.{locale}").Provider for locale in locales.split()]
    return _listed(lists, "first_names"), _listed(lists, "last_names")


def _listed(providers: Iterable[type], field: str) -> frozenset[str]:
    """Some countries have a list for each sex."""
    lists = (getattr(provider, name) for provider in providers for name in dir(provider) if name.startswith(field))
    return frozenset(map(_plain, {name for names in lists if isinstance(names, Iterable) for name in names}))
