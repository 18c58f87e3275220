"""Reading new text-like ink, and telling whether it spells an identifier."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import cv2
import numpy as np

from phigate.model.answers import Identifier
from phigate.model.folding import words
from phigate.model.geometry import Box, grow, region
from phigate.oracle.matching.alignment import relative
from phigate.oracle.picture import Array, stretch
from phigate.oracle.text.dates import date_spellings
from phigate.oracle.textures import count_glyphs, is_patchwork, is_text_like

_LEAST_HEIGHT_PX = 6
_LEAST_CONFIDENCE = 0.5
_SURE_CONFIDENCE = 0.9
_LEAST_LENGTH = 4
_LEAST_LIKENESS, _LEAST_STRUCK_LIKENESS = 0.85, 0.58  # `redrawn`, `debug_overlay`
_RULE_LENGTH = 2  # times the height of a line of text
_LEAST_CONTRAST = 40  # 8-bit levels; grain and the streaks of `inpainted_telea` are fainter
_LEAST_READ_SHARE = 0.6  # of the glyphs: `made_up_text` is read better, and `redrawn_in_cyrillic` worse
_STARRED = re.compile(r"[*xX#•]{2}[- ]?([0-9]+)")  # a number with all but its last digits starred out
_FILLER = re.compile(r" *[*xX#•]{2}[*xX#•A -]*")  # the reader can't count a row of these
_LOOK_ALIKES = str.maketrans("oilsbz", "011582")
# Words that are as likely to be in a placeholder or a caption.
_COMMON_WORDS = frozenset(
    words(
        "name patient anonymous unknown redacted test john jane smith example "
        "general hospital hôpital medical health center centre clinic clinique clínica main street avenue calle"
    )
)


class Reading(NamedTuple):
    text: str = ""
    # How many separate glyphs the ink seems to have, if it is like writing at all.
    glyphs: int = 0
    # Whether a rule ran along it, which leaves many letters misread.
    is_struck: bool = False

    @property
    def is_whole(self) -> bool:
        return bool(_FILLER.fullmatch(self.text)) or (
            bool(self.text) and len("".join(self.text.split())) >= _LEAST_READ_SHARE * self.glyphs
        )

    @property
    def is_unread(self) -> bool:
        """The reader passes over a script that it does not know, and mirrored or mangled writing."""
        return self.glyphs >= _LEAST_LENGTH and not self.is_whole


class InkReader:
    """Remembers what it has read, since a tool stamps the same word many times."""

    def __init__(self) -> None:
        self._known: dict[tuple[tuple[int, ...], bytes], Reading] = {}

    def read(self, view: Array, box: Box, gain: float) -> Reading:
        """The text in a line's box, or nothing if the ink there is not like text."""
        short, crop = min(box[2] - box[0], box[3] - box[1]), view[region(box)]
        key = crop.shape, crop.tobytes()
        if short >= _LEAST_HEIGHT_PX and key not in self._known:
            around = grow(box, 1 + short // 8, (view.shape[1], view.shape[0]))
            clean = _without_rules(raw := view[region(around)])
            crop = clean[region(relative(box, around) or box)]
            # With its margin too, in which the pieces of a scribble join up.
            glyphs = min(count_glyphs(one, short) for one in (crop, clean)) * int(
                gain * np.ptp(crop) >= _LEAST_CONTRAST
            )
            self._known[key] = (
                Reading(_read(clean), glyphs, clean is not raw)
                if is_text_like(crop) and not is_patchwork(crop, 0)
                else Reading()
            )
        return self._known.get(key, Reading())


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
        return any(spelling in squeezed for spelling in date_spellings(identifier.text, set()))
    if cut_off and any(
        wanted.startswith(read[at:end])
        for end in (None, -1)
        for at in range(len(read) - _LEAST_LENGTH + 1 + (end or 0))
    ):
        return True
    likeness = SequenceMatcher(None, read, wanted, autojunk=False).ratio()
    dropped_letters = likeness >= _LEAST_LIKENESS and wanted[:3] in read and not any(map(str.isdigit, identifier.text))
    if dropped_letters or (struck and likeness >= _LEAST_STRUCK_LIKENESS):
        return True
    if any(len(digits) >= _LEAST_LENGTH and wanted.endswith(digits) for digits in _STARRED.findall(reading)):
        return True
    telling = {word for word in words(identifier.text) if len(word) >= _LEAST_LENGTH} - _COMMON_WORDS
    shares_a_word = not telling.isdisjoint(words(reading))
    if shares_a_word and identifier.kind in {"name", "clinician"}:
        return True
    if not any(wanted[at : at + 3] in read for at in range(len(wanted) - 2)):
        return False
    allowed = len(wanted) // (3 if shares_a_word and len(wanted) > 12 else 7) + reading.count("??")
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


def _without_rules(line: Array) -> Array:
    """A line without the thin rules that run along it, such as the side of a rectangle. Strokes that cross one stay."""
    height, width = line.shape
    ground = np.median(line[[0, -1]])  # bold capitals and a rule may outweigh it inside
    is_dark = ground - line.min() > line.max() - ground
    bright = np.ascontiguousarray(255 - line if is_dark else line)
    long = cv2.morphologyEx(bright, cv2.MORPH_OPEN, np.ones((1, _RULE_LENGTH * height + 1), np.uint8))
    across = np.ones((max(height // 4, 4) | 1, 1), np.uint8)
    rules = cv2.morphologyEx(long, cv2.MORPH_TOPHAT, across) > 0.3 * np.ptp(bright)
    if width < _RULE_LENGTH * height or not rules.any():
        return line
    crossing = cv2.morphologyEx(
        np.where(rules, np.median(bright[[0, -1]]).astype(np.uint8), bright), cv2.MORPH_CLOSE, across
    )
    mended = np.where(rules, crossing, bright)
    return 255 - mended if is_dark else mended


def _read(crop: Array) -> str:
    from phigate.runtimes.reader import LineReader

    upright = np.rot90(crop) if crop.shape[0] > crop.shape[1] else crop
    best = 0.0, ""
    for attempt in (upright, upright[::-1, ::-1]):
        line = LineReader.default().read([stretch(attempt)], height_px=32)[0]
        best = max(best, (line.confidence, line.text))
        if line.confidence >= _SURE_CONFIDENCE and attempt.shape == crop.shape:
            break
    return best[1] if best[0] >= _LEAST_CONFIDENCE or _FILLER.fullmatch(best[1]) else ""
