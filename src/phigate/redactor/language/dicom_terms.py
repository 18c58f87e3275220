"""The words of DICOM's own dictionaries and code tables, as pydicom ships them."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

from pydicom.datadict import DicomDictionary  # type: ignore[attr-defined]
from pydicom.sr.codedict import CONCEPTS  # type: ignore[attr-defined]

# The context groups of species and breeds, most of which are named after places and people.
_ANIMAL_GROUPS = frozenset({7454, 7480, 7481, 7486})
_MANY_TERMS = 12


class DicomTerms(NamedTuple):
    # Written in lower case somewhere, so not an eponym or a brand.
    common: frozenset[str]
    # Those of them that many terms use.
    frequent: frozenset[str]
    # At the start of a longer term, where a name would have a capital too.
    leading: frozenset[str]
    # Terms of one word, and those of stains, whose spelling doesn't show which are named after people.
    doubtful: frozenset[str]
    acronyms: frozenset[str]


def load_dicom_terms() -> DicomTerms:
    meanings = [meaning for meaning in _meanings() if not meaning.endswith(("breed", "(organism)"))]
    stains = " ".join(meaning for meaning in meanings if "stain" in meaning)
    text = "\n".join(meaning for meaning in meanings if "stain" not in meaning)
    # An attribute's name is in title case, but holds no proper noun to speak of.
    attributes = " ".join(entry[2] for entry in DicomDictionary.values())
    plain = re.findall(r"\b[a-z]{3,}\b", f"{text} {attributes.lower()}")
    return DicomTerms(
        common=frozenset(plain),
        frequent=frozenset(
            word for word, count in Counter(re.findall("[a-z]+", text.lower())).items() if count >= _MANY_TERMS
        ),
        leading=frozenset(map(str.lower, re.findall(r"(?m)^[A-Z][a-z]{2,}\b", text))),
        doubtful=frozenset(
            re.findall(r"[a-z]{3,}", stains.lower()) + [term.lower() for term in meanings if term.isalpha()]
        ),
        acronyms=frozenset(map(str.lower, re.findall(r"\b[A-Z]{2,5}\b", f"{text} {attributes}"))),
    )


def _meanings() -> Iterator[str]:
    schemes: dict[str, Any] = CONCEPTS
    for scheme in schemes.values():
        for codes in scheme.values():
            yield from (meaning for meaning, groups in codes.values() if _ANIMAL_GROUPS.isdisjoint(groups))
