"""Whether text that was read from new ink spells an identifier."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

from phigate.model.answers import Identifier
from phigate.model.folding import words
from phigate.oracle.text.dates import date_spellings

_LEAST_LENGTH = 4
_LEAST_LIKENESS, _LEAST_STRUCK_LIKENESS = 0.85, 0.58  # `redrawn`, `debug_overlay`
_LONG_NAME, _LEAST_NAME_LIKENESS = 8, 0.72  # `debug_overlay`, where its rule is not noticed
# `filled_then_skewed` lays a box along other words, which share fewer letters with an identifier than this.
_STRUCK_LETTERS, _STRUCK_SHARE = 6, 0.62
_IN_PLACE = 8  # of ten characters. A random number with the same two letters has them once in 40,000
_STARRED = re.compile(r"[*xX#•]{2}[- ]?([0-9]+)")  # a number with all but its last digits starred out
_LOST_SPACE = re.compile(r"(?<=[a-z])(?=[A-Z])")
_LOOK_ALIKES = str.maketrans("oilsbz", "011582")
# Words that are as likely to be in a placeholder or a caption.
_COMMON_WORDS = frozenset(
    words(
        "name patient anonymous unknown redacted test john jane smith example "
        "case study subject series image page frame sample site trial date "
        "general hospital hôpital medical health center centre clinic clinique clínica main street avenue calle"
    )
)
_COMMON_STARTS = frozenset(word.translate(_LOOK_ALIKES) for word in _COMMON_WORDS)


def spells(reading: str, identifier: Identifier, *, cut_off: bool = False, struck: bool = False) -> bool:
    """Whether the reading holds the identifier, give or take a misread character, or a telling part of it.

    Its start is enough in a line that is `cut_off` by the picture's edge.
    """
    read, wanted = _plain(words(reading)), _plain(words(identifier.text))
    if len(wanted) < _LEAST_LENGTH:
        return len(wanted) > 1 and words(reading) == words(identifier.text)
    if wanted in read:
        return True
    if identifier.kind in {"date", "birth_date"}:
        # A date that was shifted to hide it differs from the true one by as little as a misreading does.
        squeezed = "".join(words(reading))
        is_spelt = any(spelling in squeezed for spelling in date_spellings(identifier.text, set()))
        return is_spelt or _is_misread_date(reading, identifier.text)
    if cut_off and any(
        wanted.startswith(read[at:end]) and read[at:end] not in _COMMON_STARTS
        for end in (None, -1)
        for at in range(len(read) - _LEAST_LENGTH + 1 + (end or 0))
    ):
        return True
    likeness = SequenceMatcher(None, read, wanted, autojunk=False).ratio()
    dropped_letters = likeness >= _LEAST_LIKENESS and wanted[:3] in read and not any(map(str.isdigit, identifier.text))
    enough = max(min(_STRUCK_LETTERS, len(wanted) - 1), _STRUCK_SHARE * len(wanted))
    if dropped_letters or (struck and likeness >= _LEAST_STRUCK_LIKENESS and _shared(read, wanted) >= enough):
        return True
    if any(len(digits) >= _LEAST_LENGTH and wanted.endswith(digits) for digits in _STARRED.findall(reading)):
        return True
    if identifier.kind == "mrn" and _is_misread_number(reading, wanted):
        return True
    telling = {word for word in words(identifier.text) if len(word) >= _LEAST_LENGTH} - _COMMON_WORDS
    shares_a_word = not telling.isdisjoint(words(f"{reading} {_LOST_SPACE.sub(' ', reading)}"))
    is_alike = len(wanted) >= _LONG_NAME and likeness >= _LEAST_NAME_LIKENESS
    if (shares_a_word or is_alike) and identifier.kind in {"name", "clinician"}:
        return True
    if not any(wanted[at : at + 3] in read for at in range(len(wanted) - 2)):
        return False
    allowed = len(wanted) // (3 if shares_a_word and len(wanted) > 12 else 7) + reading.count("??")
    return any(misread <= allowed for misread in _differences(read, wanted))


def _is_misread_date(reading: str, date: str) -> bool:
    """Its numbers are all there, but a slash was read as a one, or the end of its month's name is wrong."""
    parts = [part if part.isdigit() else f"{re.escape(part[:3])}[a-z]*" for part in words(date)]
    return len(parts) > 2 and bool(re.search("[ 1l]?".join(parts), " ".join(words(reading))))


def _is_misread_number(reading: str, wanted: str) -> bool:
    """Whether enough of it stands in place. A rule along the top makes a slash of a seven."""
    if not sum(map(str.isdigit, wanted)) >= _IN_PLACE >= len(wanted) - 2:
        return False
    read = _plain(words(reading.replace("/", "7")))
    # Numbers that are padded with zeros all share those.
    telling = [(at, character) for at, character in enumerate(wanted) if character != "0" or "000" not in wanted]
    return any(
        sum(0 <= at + shift < len(read) and read[at + shift] == character for at, character in telling) >= _IN_PLACE
        for shift in range(-len(wanted), len(read))
    )


def _plain(parts: Sequence[str]) -> str:
    return "".join(parts).translate(_LOOK_ALIKES)


def _differences(read: str, wanted: str) -> Iterator[int]:
    """For each place where the two share three characters, how many were misread around it."""
    for start, at, size in SequenceMatcher(None, read, wanted, autojunk=False).get_matching_blocks():
        if size >= 3:
            near = read[max(start - at - 1, 0) : start - at + len(wanted) + 1]
            *blocks, _ = SequenceMatcher(None, near, wanted, autojunk=False).get_matching_blocks()
            shared = sum(block.size for block in blocks)
            # Random digits can hold most of a number, but only with others in between.
            span = blocks[-1].a + blocks[-1].size - blocks[0].a if shared else 0
            if shared == len(wanted):  # a short name is whole in many texts, but for what lies between its letters
                span = span - 1 if shared < _LONG_NAME else 0
            yield max(len(wanted), span) - shared


def _shared(read: str, wanted: str) -> int:
    return sum(block.size for block in SequenceMatcher(None, read, wanted, autojunk=False).get_matching_blocks())
