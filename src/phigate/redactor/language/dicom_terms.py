"""The words of DICOM's own dictionaries and code tables, as pydicom ships them."""

import re
from collections.abc import Iterator
from importlib.machinery import SourceFileLoader
from importlib.util import find_spec
from pathlib import Path
from typing import Any, NamedTuple


class DicomTerms(NamedTuple):
    # Written in lower case somewhere, so not an eponym, a breed or a brand.
    common: frozenset[str]
    # Only ever at the start of a term, where a name would have a capital too.
    leading: frozenset[str]
    acronyms: frozenset[str]


def load_dicom_terms() -> DicomTerms:
    text = "\n".join(_meanings())
    # An attribute's name is in title case, but holds no proper noun to speak of.
    attributes = " ".join(entry[2] for entry in _table("_dicom_dict.py", "DicomDictionary").values())
    return DicomTerms(
        common=frozenset(re.findall(r"\b[a-z]{3,}\b", f"{text} {attributes.lower()}")),
        leading=frozenset(map(str.lower, re.findall(r"(?m)^[A-Z][a-z]{2,}\b", text))),
        acronyms=frozenset(map(str.lower, re.findall(r"\b[A-Z]{2,5}\b", f"{text} {attributes}"))),
    )


def _meanings() -> Iterator[str]:
    for scheme in _table("sr/_concepts_dict.py", "concepts").values():
        for codes in scheme.values():
            yield from (meaning for meaning, _ in codes.values())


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
