"""One string of an export, ready to search, with what its attribute says it is for."""

import re
from bisect import bisect_left, bisect_right
from enum import Enum, auto
from functools import cached_property, lru_cache
from itertools import accumulate
from typing import NamedTuple

from phigate.model.folding import fold, squeeze
from phigate.model.tags import path_tags

_WORD = re.compile(r"([^\W_]+|\0)")
_CODE_VALUES = {0x00080100, 0x00080119}
# Code meanings, makers, models and versions, whose words come from a catalogue.
_CATALOGUE_TEXTS = {0x00080104, 0x00080070, 0x00081090, 0x00181020, 0x00020013}


class Role(Enum):
    TEXT = auto()
    PERSON = auto()
    TERM = auto()
    NUMBER = auto()
    DATE = auto()
    UID = auto()

    __hash__ = object.__hash__  # an enumeration's own is Python code, and roles are looked up for every string


_ROLE_BY_VR = {"PN": Role.PERSON, "CS": Role.TERM, "DA": Role.DATE, "DT": Role.DATE, "UI": Role.UID} | dict.fromkeys(
    ("DS", "IS", "TM", "FD", "FL", "OD", "OF", "OL", "OV", "OW", "SS", "US"), Role.NUMBER
)


class Spot(NamedTuple):
    """Where a string was found."""

    export: int | None
    place: str
    tag: str | None = None

    @property
    def role(self) -> Role:
        return _role(self.tag) if self.tag else Role.TEXT


class Match(NamedTuple):
    """A run of a passage's letters and digits, and what stands around it."""

    # The words that it touches, and what is left of the first and the last.
    words: list[str]
    before: str
    after: str
    # The nearest word on each side, or "", and what separates the earlier one.
    previous: str
    gap: str
    following: str


class Passage:
    def __init__(self, text: str, spot: Spot, *, decoded: bool = True) -> None:
        """`decoded` is false for bytes that only might be text."""
        self.text, self.spot, self.decoded = text, spot, decoded
        self.folded = fold(text)
        self.squeezed = squeeze(self.folded)

    @cached_property
    def words(self) -> list[str]:
        return self._pieces[1::2]

    @property
    def shortest_match(self) -> int:
        """Bytes that only might be text spell short words by chance, the more so the more there are."""
        return 0 if self.decoded else 4 if len(self.squeezed) < 200 else 7

    def starts(self, value: str) -> list[int]:
        """Where a value begins in the squeezed text."""
        found = []
        start = self.squeezed.find(value)
        while start >= 0:
            found.append(start)
            start = self.squeezed.find(value, start + 1)
        return found

    def match(self, start: int, end: int) -> Match:
        first, last = bisect_right(self._ends, start), bisect_left(self._ends, end)
        words = self.words
        return Match(
            words=words[first : last + 1],
            before=self.squeezed[self._ends[first] - len(words[first]) : start],
            after=self.squeezed[end : self._ends[last]],
            previous=words[first - 1] if first else "",
            gap=self._pieces[2 * first],
            following="".join(words[last + 1 : last + 2]),
        )

    @cached_property
    def _pieces(self) -> list[str]:
        return _WORD.split(self.folded)

    @cached_property
    def _ends(self) -> list[int]:
        return list(accumulate(map(len, self.words)))


@lru_cache(maxsize=8192)
def _role(path: str) -> Role:
    from phigate.formats.dicom.dictionary import standard_vr  # a job with no DICOM never loads pydicom

    tag = path_tags(path)[-1]
    if tag in _CODE_VALUES:
        return Role.NUMBER
    if tag in _CATALOGUE_TEXTS:
        return Role.TERM
    return _ROLE_BY_VR.get(standard_vr(tag) or "", Role.TEXT)
