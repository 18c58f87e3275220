"""The forms in which one identifier counts as found."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date

from phigate.model.answers import Identifier
from phigate.oracle.text.dates import date_spellings
from phigate.oracle.text.folding import words

# From this length on, a value does not turn up inside other text by chance.
LONG = 8
_SHORTEST_NUMBER = 5
GAP = r"(?:[^\w\0]|_){0,3}"
_PEOPLE = {"name", "clinician"}
_PLACES = {"address", "institution"}
# On their own these name nobody: titles, particles, and the words that files are named with.
_NOT_A_NAME = {
    *("dr", "dra", "dre", "doctor", "docteur", "prof", "pr", "md", "rn", "phd", "jr", "sr", "sra", "ii", "iii"),
    *("mr", "mrs", "ms", "miss", "mme", "mlle", "de", "del", "la", "le", "du", "des", "van", "von", "da", "el"),
    *("page", "image", "frame", "label", "scan", "slide", "patient", "anonymous"),
}


@dataclass(frozen=True)
class Needle:
    """Words to find in folded text, whatever separates them."""

    words: tuple[str, ...]
    # A part is looked for only after whole values and clinical text have been struck out.
    whole: bool = True
    is_date: bool = False

    @property
    def squeezed(self) -> str:
        return "".join(self.words)

    def pattern(self) -> str:
        value = self.squeezed
        if len(value) >= LONG and self.whole:
            # A time may follow a date, but eight digits from the middle of a UID are no date.
            return (r"(?<!\d)" if self.is_date and value[0].isdigit() else "") + GAP.join(map(re.escape, value))
        body = GAP.join(map(re.escape, self.words))
        if value.isdigit() and len(value) < _SHORTEST_NUMBER:
            return rf"(?<![^\0]){GAP}{body}{GAP}(?![^\0])"
        # "garcia" is a word in "garcia01", but "ed" is none in "4ed2".
        neighbour = r"[^\W\d_]" if value.isalpha() and len(value) >= 5 else r"[^\W_]"
        return f"(?<!{neighbour}){body}(?!{neighbour})"


def needles_for(identifier: Identifier, certain: set[date]) -> set[Needle]:
    """`certain` has the case's dates whose order of day and month is known."""
    return {needle for needle in _forms(identifier.kind, identifier.text, certain) if len(needle.squeezed) >= 2}


def _forms(kind: str, text: str, certain: set[date]) -> Iterator[Needle]:
    parts = tuple(words(text))
    yield Needle(parts, is_date=kind == "date")
    if not text.isascii():  # a tool that can't encode an accent drops the letter or writes "?"
        damaged = Needle(tuple(words(text.encode("ascii", "replace").decode())))
        if len(damaged.squeezed) >= LONG:
            yield damaged
    if kind == "date":
        yield from (Needle((spelling,), is_date=True) for spelling in date_spellings(text, certain))
    elif kind in _PEOPLE:
        names = tuple(part for part in parts if part not in _NOT_A_NAME and len(part) > 1 and not part.isdigit())
        yield from (Needle(names[turn:] + names[:turn]) for turn in range(len(names)) if len(names) > 1)
        yield from (Needle((name,), whole=False) for name in names)
    elif kind in _PLACES:
        shortened = (Needle(parts[:end], whole=False) for end in range(max(2, len(parts) // 2 + 1), len(parts)))
        yield from (needle for needle in shortened if len(needle.squeezed) >= 12)
    elif kind != "uid":  # UIDs share their roots with every other file from the same maker
        yield from _number_forms(parts)


def _number_forms(parts: tuple[str, ...]) -> Iterator[Needle]:
    """A number without its letters or its country code, or with its last character cut off."""
    value = "".join(parts)
    digits = re.sub(r"\D", "", value)
    if len(digits) >= LONG:
        yield Needle((digits,))
        yield Needle((value[:-1],), whole=False)
    if len(digits) > 10 and len(parts) > 2:
        yield Needle((digits[-9:],))
