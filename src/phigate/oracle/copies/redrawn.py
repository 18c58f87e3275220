"""Reading new text-like ink, and telling whether it spells an identifier."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

import numpy as np

from phigate.model.answers import Identifier
from phigate.model.geometry import Box, grow, region
from phigate.oracle.picture import Array, stretch
from phigate.oracle.text.dates import date_spellings
from phigate.oracle.text.folding import words
from phigate.oracle.textures import is_text_like

_LEAST_HEIGHT_PX = 6
_LEAST_CONFIDENCE = 0.5
_SURE_CONFIDENCE = 0.9
_LEAST_LENGTH = 4
_STARRED = re.compile(r"[*xX#•]{2}[- ]?([0-9]+)")  # a number with all but its last digits starred out
_LOOK_ALIKES = str.maketrans("oilsbz", "011582")
# Words that are as likely to be in a placeholder or a caption.
_COMMON_WORDS = frozenset(
    words(
        "name patient anonymous unknown redacted test john jane smith example "
        "general hospital hôpital medical health center centre clinic clinique clínica main street avenue calle"
    )
)


class InkReader:
    """Remembers what it has read, since a tool stamps the same word many times."""

    def __init__(self) -> None:
        self._known: dict[tuple[tuple[int, ...], bytes], str] = {}

    def read(self, view: Array, box: Box) -> str:
        """The text in a line's box, or nothing if the ink there is not like text."""
        short = min(box[2] - box[0], box[3] - box[1])
        if short < _LEAST_HEIGHT_PX or not is_text_like(view[region(box)]):
            return ""
        key = view[region(box)].shape, view[region(box)].tobytes()
        if key not in self._known:
            self._known[key] = _read(view[region(grow(box, 1 + short // 8, (view.shape[1], view.shape[0])))])
        return self._known[key]


def spells(reading: str, identifier: Identifier) -> bool:
    """Whether the reading holds the identifier, give or take a misread character, or a telling part of it."""
    read, wanted = _plain(words(reading)), _plain(words(identifier.text))
    if len(wanted) < _LEAST_LENGTH:
        return len(wanted) > 1 and words(reading) == words(identifier.text)
    if wanted in read:
        return True
    if identifier.kind in {"date", "birth_date"}:
        # A date that was shifted to hide it differs from the true one by as little as a misreading does.
        squeezed = "".join(words(reading))
        return any(spelling in squeezed for spelling in date_spellings(identifier.text, set()))
    if any(len(digits) >= _LEAST_LENGTH and wanted.endswith(digits) for digits in _STARRED.findall(reading)):
        return True
    telling = {word for word in words(identifier.text) if len(word) >= _LEAST_LENGTH} - _COMMON_WORDS
    shares_a_word = not telling.isdisjoint(words(reading))
    if shares_a_word and identifier.kind in {"name", "clinician"}:
        return True
    if not any(wanted[at : at + 3] in read for at in range(len(wanted) - 2)):
        return False
    allowed = len(wanted) // (3 if shares_a_word and len(wanted) > 12 else 7)
    return any(misread <= allowed for misread in _differences(read, wanted))


def _plain(parts: Sequence[str]) -> str:
    return "".join(parts).translate(_LOOK_ALIKES)


def _differences(read: str, wanted: str) -> Iterator[int]:
    """For each place where the two share three characters, how many of `wanted` are not found around it."""
    for start, at, size in SequenceMatcher(None, read, wanted, autojunk=False).get_matching_blocks():
        if size >= 3:
            near = read[max(start - at - 1, 0) : start - at + len(wanted) + 1]
            blocks = SequenceMatcher(None, near, wanted, autojunk=False).get_matching_blocks()
            yield len(wanted) - sum(block.size for block in blocks)


def _read(crop: Array) -> str:
    from phigate.runtimes.reader import LineReader

    upright = np.rot90(crop) if crop.shape[0] > crop.shape[1] else crop
    best = 0.0, ""
    for attempt in (upright, upright[::-1, ::-1]):
        line = LineReader.default().read([stretch(attempt)], height_px=32)[0]
        best = max(best, (line.confidence, line.text))
        if line.confidence >= _SURE_CONFIDENCE and attempt.shape == crop.shape:
            break
    return best[1] if best[0] >= _LEAST_CONFIDENCE else ""
