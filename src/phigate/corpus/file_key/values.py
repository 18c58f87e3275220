"""A value read from a real file, and whether it says enough to accuse an export that holds it."""

import re
from collections.abc import Iterable
from functools import lru_cache
from typing import NamedTuple

from phigate.model.answers import Identifier

# What scanners and earlier de-identification write in place of a value. A redactor may well write the same.
_PLACEHOLDER_WORD = re.compile(
    r"anon(ym(e|ous|i[sz]ed)?|imo)?|de|(de|un)?identified|redacted|removed|blank|default|dummy|empty|test"
    r"|n|a|na|no|none|not|null|provided|connected|(un)?specified|unavailable|undefined|unknown|untitled|x+|0+"
    r"|(first|last)(name)?|name|id|dr|md|patient|subject|physician|operator|user|admin(istrator)?|self|referred"
    r"|referring|performing|reading|doctor|tech(nologist|nician)?|staff|service|system|emergency|external|outside"
    r"|clinic|hospital|institution|station|radiology|imaging|department|dept|medical|cent(er|re)|pacs|local(host)?"
)
_PLACEHOLDER_DATES = re.compile(r"(0\d{3}|1[0-8]\d\d|1900|9999)\d{4}|(1901|1970|2000)0101|19691231|11111111")
_STAND_INS = {("john", "doe"), ("jane", "doe"), ("doe", "john"), ("doe", "jane")}
# Anything shorter turns up by chance in sizes, counts and codes.
_FEWEST_CHARACTERS = {"name": 2, "clinician": 3, "age": 3, "uid": 12}
_FEWEST_CHARACTERS_OTHERWISE = 4
_FEWEST_DIGITS_ALONE = 5
_WORD = re.compile(r"[^\W_]+")


class HeaderValue(NamedTuple):
    kind: str
    text: str
    place: str
    tag: str | None = None

    def __repr__(self) -> str:
        return f"HeaderValue({self.kind}, {self.place})"

    def identifier(self) -> Identifier:
        return Identifier(kind=self.kind, text=self.text, place=self.place, tag=self.tag)


def distinct(values: Iterable[HeaderValue]) -> list[HeaderValue]:
    """Those that identify, each at the first place where it was found."""
    found: dict[tuple[bool, str], HeaderValue] = {}
    for value in values:
        if identifies(value.kind, value.text):
            # A policy that keeps dates does not keep the birth date, even for a newborn.
            found.setdefault((value.kind == "birth_date", value.text.casefold()), value)
    return list(found.values())


@lru_cache(maxsize=4096)
def identifies(kind: str, text: str) -> bool:
    words = _WORD.findall(text.casefold())
    characters = "".join(words)
    if all(map(_PLACEHOLDER_WORD.fullmatch, words)) or len(set(characters)) < 2 or tuple(words) in _STAND_INS:
        return False
    stand_ins = [word for word in words if len(word) > 1 or not word.isascii()]
    if kind in {"name", "clinician"} and stand_ins and all(map(_PLACEHOLDER_WORD.fullmatch, stand_ins)):
        return False  # "Test^S R" is nobody's initials
    if kind in {"date", "birth_date"} and len(words[0]) >= 4 and _PLACEHOLDER_DATES.match(characters):
        return False
    if kind != "mrn" and characters.isdigit() and len(characters.strip("0")) < _FEWEST_DIGITS_ALONE:
        return False
    return len(characters) >= _FEWEST_CHARACTERS.get(kind, _FEWEST_CHARACTERS_OTHERWISE)
