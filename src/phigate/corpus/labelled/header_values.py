"""The values in a file's header and name that join its answer key by themselves."""

import re
from collections.abc import Iterator, Sequence
from pathlib import PurePosixPath

from phigate.corpus.labelled.other_headers import HeaderValue, image_values, pdf_values, tiff_values
from phigate.formats.contents import Format
from phigate.model.answers import Identifier
from phigate.model.payloads import Payload

# What scanners and earlier de-identification write in place of a value. A redactor may well write the same.
_PLACEHOLDER_WORD = re.compile(
    r"anon(ym(e|ous|i[sz]ed)?|imo)?|de|(de|un)?identified|redacted|removed|blank|default|dummy|empty|test"
    r"|n|a|na|no|none|not|null|provided|(un)?specified|unavailable|undefined|unknown|untitled"
    r"|(first|last)(name)?|name|id|dr|patient|subject|physician|operator|user|admin(istrator)?"
    r"|clinic|hospital|institution|station"
)
_PLACEHOLDER_DATES = re.compile(r"(0\d{3}|1[0-8]\d\d|1900|9999)\d{4}|(1901|1970|2000)0101")
# Anything shorter turns up by chance in sizes, counts and codes.
_FEWEST_CHARACTERS = {"name": 2, "clinician": 3, "uid": 8, "free_text": 8}
_FEWEST_CHARACTERS_OTHERWISE = 4
_FEWEST_DIGITS_ALONE = 5
# A record number or a date. Leading zeros are a counter's padding.
_LONG_NUMBER = re.compile(r"(?:19|20)\d\d-\d\d-\d\d|[1-9]\d*(?:\.\d+){4,}|[1-9]\d{5,}")
_WORD = re.compile(r"[^\W\d_]+")


def header_identifiers(payload: Payload, file_format: Format) -> list[Identifier]:
    found: dict[str, Identifier] = {}
    for kind, text, place in _values(payload, file_format):
        if _identifies(kind, text):
            found.setdefault(text.casefold(), Identifier(kind=kind, text=text, place=place))
    return list(found.values())


def name_identifiers(name: str, labelled: Sequence[Identifier]) -> list[Identifier]:
    """The long numbers in a path, and the words that it shares with a label, which may be one part of a name."""
    path = PurePosixPath(name)
    stem = name if path.suffix[1:].isdigit() else name.removesuffix(path.suffix)
    known = {word.casefold() for item in labelled for word in _WORD.findall(item.text)}
    texts = _LONG_NUMBER.findall(stem) + [word for word in _WORD.findall(stem) if word.casefold() in known]
    telling = [text for text in dict.fromkeys(texts) if _identifies("other", text)]
    return [Identifier(kind="other", text=text, place="file_name") for text in telling]


def _values(payload: Payload, file_format: Format) -> Iterator[HeaderValue]:
    if file_format == "dicom":
        from phigate.corpus.labelled.dicom_header import dicom_values

        return dicom_values(payload)
    return {"pdf": pdf_values, "tiff": tiff_values, "slide": tiff_values}.get(file_format, image_values)(payload)


def _identifies(kind: str, text: str) -> bool:
    words = re.findall(r"[^\W_]+", text.casefold())
    characters = "".join(words)
    if all(map(_PLACEHOLDER_WORD.fullmatch, words)) or len(set(characters)) < 2:
        return False
    if kind == "date" and _PLACEHOLDER_DATES.match(characters):
        return False
    if kind != "mrn" and characters.isdigit() and len(characters) < _FEWEST_DIGITS_ALONE:
        return False
    if kind == "free_text" and characters.isalpha() and len(words) == 1:
        return False
    return len(characters) >= _FEWEST_CHARACTERS.get(kind, _FEWEST_CHARACTERS_OTHERWISE)
