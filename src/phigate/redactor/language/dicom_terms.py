"""The words of DICOM's own dictionaries and code tables, as pydicom ships them."""

import re
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple

# The context groups of species and breeds, most of which are named after places and people.
_ANIMAL_GROUPS = frozenset({7454, 7480, 7481, 7486})


class DicomTerms(NamedTuple):
    # Written in lower case somewhere, so not an eponym or a brand.
    common: frozenset[str]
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
    attributes = " ".join(entry[2] for entry in _table("_dicom_dict.py", "DicomDictionary").values())
    plain = re.findall(r"\b[a-z]{3,}\b", f"{text} {attributes.lower()}")
    return DicomTerms(
        common=frozenset(plain),
        leading=frozenset(map(str.lower, re.findall(r"(?m)^[A-Z][a-z]{2,}\b", text))),
        doubtful=frozenset(
            re.findall(r"[a-z]{3,}", stains.lower()) + [term.lower() for term in meanings if term.isalpha()]
        ),
        acronyms=frozenset(map(str.lower, re.findall(r"\b[A-Z]{2,5}\b", f"{text} {attributes}"))),
    )


def _meanings() -> Iterator[str]:
    for scheme in _table("sr/_concepts_dict.py", "concepts").values():
        for codes in scheme.values():
            yield from (meaning for meaning, groups in codes.values() if _ANIMAL_GROUPS.isdisjoint(groups))


def _table(file: str, name: str) -> Any:
    """Run one of pydicom's data files on its own: importing the package would add half a second to a PNG job."""
    package = find_spec("pydicom")
    assert package
    assert package.origin
    code = SourceFileLoader(name, str(Path(package.origin).parent / file)).get_code(name)
    assert code
    values: dict[str, Any] = {}
    exec(code, values)
    return values[name]
