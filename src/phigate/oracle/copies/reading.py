"""Reading a line of new ink, and counting its glyphs so that what the reader passes over is noticed."""

import math
import re
from typing import NamedTuple

import cv2
import numpy as np

from phigate.model.geometry import Box, grow, region
from phigate.oracle.matching.alignment import relative
from phigate.oracle.picture import Array, correlation, stretch
from phigate.oracle.textures import is_patchwork, is_pattern, is_text_like

_LEAST_HEIGHT_PX, _LEAST_COUNTED_PX = 6, 7
_LEAST_CONFIDENCE, _SURE_CONFIDENCE, _FULL_CONFIDENCE = 0.5, 0.9, 0.98
_PLAIN_PX = 11  # smaller `made_up_text` is read, but not surely
FEWEST_GLYPHS = 4
_LEAST_READ_SHARE = 0.5  # of the glyphs: `made_up_text` is read better, and `redrawn_in_cyrillic` worse
_NEARLY_READ_SHARE = 0.65  # the same, however unsurely
_LEAST_CONTRAST = 40  # 8-bit levels; the streaks of `inpainted_telea` are fainter
_LEAST_STEM_R = 0.2  # between one row and the next; grain and dithering have less
_RIM_PX = 2  # of a line's box, which may be the page round a fill
_LEAST_FILLED = 0.7
_RULE_LENGTH = 2  # times the height of a line of text
_MARK = 0.4  # of the line's contrast
# A mark fills this share of the ellipse with its moments if it is a bar, a box or a dot (`hatched_fill_then_resized`).
_SOLID = 0.8
_GREEK_OR_SPACE = re.compile(r"[\u0370-\u03ff\s]")  # the reader has Greek letters, but drops half of them
_FILLER = re.compile(r"( *[xX]{2}|.*[*#•]{2})[*xX#•A -]*")  # the reader can't count a row of these


class Reading(NamedTuple):
    text: str = ""
    # How many separate glyphs the ink seems to have, if it is like writing at all.
    glyphs: int = 0
    # Whether a rule ran along it, which leaves many letters misread.
    is_struck: bool = False
    # How many of its characters the reader was sure of.
    sure: int = 0

    @property
    def is_whole(self) -> bool:
        return bool(_FILLER.fullmatch(self.text)) or self.sure >= max(_LEAST_READ_SHARE * self.glyphs, 1)

    @property
    def is_nearly_whole(self) -> bool:
        """Made-up words are read letter for letter, but less surely than real ones."""
        return len(_GREEK_OR_SPACE.sub("", self.text)) >= _NEARLY_READ_SHARE * self.glyphs

    @property
    def is_unread(self) -> bool:
        """The reader passes over a script that it does not know, and mirrored or mangled writing."""
        return self.glyphs >= FEWEST_GLYPHS and not self.is_whole


class InkReader:
    """Remembers what it has read, since a tool stamps the same word many times."""

    def __init__(self) -> None:
        self._known: dict[tuple[tuple[int, ...], bytes, bool], Reading] = {}

    def read(self, view: Array, box: Box, gain: float) -> Reading:
        """The text in a line's box, or nothing if the ink there is not like text."""
        short, crop = min(box[2] - box[0], box[3] - box[1]), view[region(box)]
        is_strong = bool(gain * np.ptp(crop) >= _LEAST_CONTRAST)
        key = crop.shape, crop.tobytes(), is_strong
        if short >= _LEAST_HEIGHT_PX and key not in self._known:
            around = grow(box, 1 + short // 8, (view.shape[1], view.shape[0]))
            line, inside = view[region(around)], relative(box, around) or box
            is_turned = len(crop) > crop.shape[1]
            if is_turned:
                line, inside = (
                    np.rot90(line),
                    (inside[1], line.shape[1] - inside[2], inside[3], line.shape[1] - inside[0]),
                )
            self._known[key] = _reading(line, region(inside), counted=is_strong, is_turned=is_turned)
        return self._known.get(key, Reading())


def _reading(line: Array, inside: tuple[slice, slice], *, counted: bool, is_turned: bool) -> Reading:
    """`line` lies along x, and has a margin round what is `inside`."""
    crop = line[inside]
    if is_patchwork(crop[_RIM_PX:-_RIM_PX, _RIM_PX:-_RIM_PX], 0):
        return Reading()
    # The margin may be the page round a banner, and bold capitals with a rule may outweigh the ground in the middle.
    ground = int(np.median(np.concatenate([crop, crop[: len(crop) // 4], crop[-len(crop) // 4 :]])))
    is_dark = ground - int(crop.min()) > int(crop.max()) - ground
    bright, ground = (255 - line, 255 - ground) if is_dark else (np.ascontiguousarray(line), ground)
    bright, rules = _without_rules(_without_frame(bright, ground), ground)
    crop = bright[inside]
    if not is_text_like(crop) or correlation(crop[1:], crop[:-1]) < _LEAST_STEM_R:
        return Reading()
    # With its margin, in which the pieces of a scribble join up.
    marks = bright > ground + _MARK * (int(crop.max()) - ground)
    if _is_one_stroke(marks) or _is_one_stroke(marks[inside][1:-1]):  # the margin may hold the tips of the next one
        return Reading()
    # A mask may be far taller than what is written on it.
    rows = np.flatnonzero(marks[inside].any(1)) + inside[0].start
    height = int(np.ptp(rows)) + 1 if rows.size else 0
    if 0 < height < _LEAST_FILLED * len(crop):
        bright = bright[max(rows[0] - _RIM_PX, 0) : rows[-1] + 1 + _RIM_PX]
    else:
        height = len(crop)
    confidence, text, sure = _read(255 - bright if is_dark else bright, height, either_way=is_turned)
    is_writing = counted and height >= _LEAST_COUNTED_PX and (sure >= FEWEST_GLYPHS or not _is_hatched(crop))
    glyphs = _count_glyphs(marks, height) if is_writing else 0
    return Reading(
        text,
        glyphs,
        bool(rules[inside].any()) and (confidence < _FULL_CONFIDENCE or not any(map(str.isdigit, text))),
        sure,
    )


def _without_frame(bright: Array, ground: int) -> Array:
    """A line on a box or banner, without the page that shows round it."""
    height = len(bright)
    lit = (bright > ground + (_MARK / 2) * (int(bright.max()) - ground)).view(np.uint8)
    # The page is a bar that runs along an edge, for longer than any stroke does.
    frame = np.zeros(bright.shape, bool)
    along = cv2.morphologyEx(lit, cv2.MORPH_OPEN, np.ones((1, _RULE_LENGTH * height + 1), np.uint8)) > 0
    for bars, seen in ((along, frame), (np.broadcast_to(lit.all(0), frame.shape).T, frame.T)):
        seen |= np.logical_and.accumulate(bars) | np.logical_and.accumulate(bars[::-1])[::-1]
    return np.where(frame, np.uint8(ground), bright)


def _without_rules(bright: Array, ground: int) -> tuple[Array, Array]:
    """A line without thin rules, such as the side of a rectangle, and where they were."""
    height, width = bright.shape
    long = cv2.morphologyEx(bright, cv2.MORPH_OPEN, np.ones((1, _RULE_LENGTH * height + 1), np.uint8))
    across = np.ones((max(height // 4, 4) | 1, 1), np.uint8)
    rules = cv2.morphologyEx(long, cv2.MORPH_TOPHAT, across) > _MARK * np.ptp(bright)
    if width < _RULE_LENGTH * height or not rules.any():
        return bright, np.zeros_like(rules)
    crossing = cv2.morphologyEx(np.where(rules, np.uint8(ground), bright), cv2.MORPH_CLOSE, across)
    return np.where(rules, crossing, bright), rules


def _is_hatched(crop: Array) -> bool:
    """In close-set lines, one mask's hatching may cover the top or bottom of another's."""
    return any(is_pattern(part, np.ones(part.shape, bool)) for part in (crop, *np.array_split(crop, 2)))


def _is_one_stroke(marks: Array) -> bool:
    """Whether a pen went along once and never back, as in a zigzag. Any script has strokes one above another."""
    starts = np.count_nonzero(marks[1:] & ~marks[:-1], axis=0) + marks[0]
    return bool(np.mean(starts == 1) > 0.45 and np.mean(starts > 1) < 0.02)


def _count_glyphs(marks: Array, height: int) -> int:
    """How many separate marks are of about a letter's size, if they are as varied and as open as letters are."""
    thick = cv2.morphologyEx(marks.view(np.uint8), cv2.MORPH_OPEN, np.ones((height // 3 + 1,) * 2, np.uint8))
    if thick.sum() > marks.sum() / 4:
        return 0
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marks.view(np.uint8))
    areas, open_ones, joined = [], 0, 0
    for label, (left, top, width, tall, area) in enumerate(stats.tolist()):
        if label and tall >= 0.45 * height and width <= 3 * height:
            moments = cv2.moments((labels[top : top + tall, left : left + width] == label).view(np.uint8))
            xx, yy, xy = moments["mu20"] / area + 1 / 12, moments["mu02"] / area + 1 / 12, moments["mu11"] / area
            areas.append(area)
            joined += max(width // height - 1, 0)  # as Arabic's letters are
            open_ones += area < _SOLID * 4 * math.pi * math.sqrt(xx * yy - xy * xy)
    is_varied = bool(areas) and np.std(areas) >= 0.08 * np.mean(areas)  # and not a row of stars or crosses
    return len(areas) + joined * (len(areas) > 2) if is_varied and open_ones > len(areas) / 2 else 0


def _read(line: Array, height: int, *, either_way: bool) -> tuple[float, str, int]:
    """The best reading's confidence and text, and the most characters that any reading was sure of."""
    from phigate.runtimes.reader import LineReader

    def attempt(view: Array, height_px: int, least_confidence: float = 0) -> tuple[float, str, int]:
        read = LineReader.default().read([stretch(view)], height_px=height_px)[0]
        least = _SURE_CONFIDENCE if height >= _PLAIN_PX else _LEAST_CONFIDENCE
        letters = zip(read.text, read.probabilities, strict=True)
        sure = sum(chance >= least and not _GREEK_OR_SPACE.match(letter) for letter, chance in letters)
        return read.confidence, read.text, sure if read.confidence >= least_confidence else 0

    tried = [attempt(line, 32)]
    if tried[0][0] < _SURE_CONFIDENCE or either_way:
        # Upside down, Hebrew and Armenian look much like Latin.
        tried.append(attempt(line[::-1, ::-1], 32, 0 if either_way else _FULL_CONFIDENCE))
    if _LEAST_CONFIDENCE <= max(tried)[0] < _SURE_CONFIDENCE and 2 * tried[0][2] < len(tried[0][1]):
        tried.append(attempt(line, 48, _SURE_CONFIDENCE))  # thin letters in a row run together at the quicker height
    confidence, text, _ = max(tried)
    if confidence < _LEAST_CONFIDENCE and not _FILLER.fullmatch(text):
        return 0, "", 0
    return confidence, text, max(sure for _, _, sure in tried)
