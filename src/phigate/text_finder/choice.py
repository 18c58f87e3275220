"""Which readings are of text, and which one stands where several cover the same marks."""

from collections.abc import Sequence
from dataclasses import replace

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.model.geometry import Box, grow, region
from phigate.text_finder.look import ORGAN_SIZED_PX, Look
from phigate.text_finder.reading import StripReading
from phigate.text_finder.results import TextLine, enclose
from phigate.text_finder.strips import CLEAR, Strip
from phigate.text_finder.trails import with_trails
from phigate.text_finder.views import quantile
from phigate.text_finder.words import split_line

# The level that most of a page is lighter than.
_PAPER = 170


def is_text(reading: StripReading, look: Look) -> bool:
    """An unread line is masked, but a mask on tissue does harm, and one or two glyphs identify nobody."""
    strip, line = reading
    if not reading.legible and _is_scrawl(strip, look):
        return True
    if strip.height > look.organ_px and not _is_long(strip):
        return reading.legible and len(line.text) >= 3 and min(line.probabilities) > 0.8
    if reading.legible:
        # A glyph or two that are far taller than their outline would hide the lines that they lie across.
        return len(line.text) >= 3 or not strip.is_overgrown
    if strip.has_glyphs and _is_in_block(strip, look):
        return True
    characters = sum(score for sign, score in zip(line.text, line.probabilities, strict=True) if sign not in ".…·")
    if _is_drawing(reading, characters):
        return False
    # In small or blurred type the strokes run together.
    if characters >= 6 and line.confidence > 0.6:
        return True
    if not strip.has_glyphs:
        return _is_short_label(reading)
    return not _is_tissue(reading, characters) and (characters >= 4 or _may_be_script(strip, characters, look))


def _is_scrawl(strip: Strip, look: Look) -> bool:
    """Large, sparse strokes on paper: a signature may be too tall for its length to pass for a line."""
    left, _, right, _ = strip.extent
    is_large = strip.height > ORGAN_SIZED_PX / 2 and right - left > 1.5 * strip.height
    if not (is_large and strip.clarity > 4 * CLEAR and strip.outline.score > 0.8 and strip.strokes(left, right) >= 6):
        return False
    return bool(strip.ink[region(strip.extent)].mean() < 0.2) and quantile(look.grey[::8, ::8], 0.2) > _PAPER


def _is_long(strip: Strip) -> bool:
    return strip.extent[2] - strip.extent[0] >= 4 * strip.height


def _is_drawing(reading: StripReading, characters: float) -> bool:
    """Calipers and the dots between them, a rule, or a Doppler spectrum."""
    strip, line = reading
    if "+" in line.text and set(line.text) <= set("+.…·- "):
        return True
    is_spectrum = strip.height > ORGAN_SIZED_PX / 2 and line.confidence < 0.6 and strip.is_like_tissue
    # The dark specks in a bright mass, with a darker ground all around it.
    is_spectrum |= len(line.text) <= 5 and strip.hiding.mean() > 0.3
    return is_spectrum or ((characters < 3 or line.confidence < 0.5) and strip.is_dotted)


def _is_tissue(reading: StripReading, characters: float) -> bool:
    strip, line = reading
    along, across = map(abs, strip.outline.direction)
    is_slanted = min(along, across) > 0.09
    is_contour = strip.is_overgrown and along < 0.8 and line.confidence < 0.6
    is_contour |= (strip.is_overgrown or is_slanted) and line.confidence < 0.5 and strip.outline.score < 0.8
    # The steps along the edge of a CT's field of view. Type so small does not survive being turned.
    is_rim = is_slanted and (strip.outline.thickness < 4 or (strip.is_overgrown and not line.text))
    is_grain = line.confidence < 0.5 and strip.clarity < CLEAR / 2
    is_trace = strip.is_unbroken and (characters < 2 or line.confidence < 0.45)
    return is_contour or is_rim or is_grain or is_trace or (characters < 2 and strip.is_like_tissue)


def _may_be_script(strip: Strip, characters: float, look: Look) -> bool:
    """What reads as nothing may be another script, or else the upright edge of an organ."""
    tallest = look.organ_px if characters >= 2 and not strip.is_overgrown else look.organ_px * 2 // 3
    is_long = _is_long(strip)
    is_crisp = strip.outline.score > (0.7 if is_long else 0.8) and strip.clarity > (1 if is_long else 2) * CLEAR
    return is_crisp and strip.height <= tallest and (characters >= 2 or abs(strip.outline.direction[0]) > 0.8)


def _is_short_label(reading: StripReading) -> bool:
    """Such as Op or ID, which identifies nobody but says what stands beside it."""
    strip, line = reading
    is_plain = strip.clarity > 4 * CLEAR and not (strip.outline.degrees or strip.is_overgrown)
    return is_plain and len(line.text) >= 2 and line.confidence > 0.7


def _is_in_block(strip: Strip, look: Look) -> bool:
    """It starts where a legible line does, just above or below that, and is about as tall."""
    left, top, _, bottom = enclose(*strip.boxes())
    lines = (other for other in look.readings.values() if sum(other.line.probabilities) >= (2 if other.legible else 6))
    others = (enclose(*other.strip.boxes()) for other in lines)
    is_level = abs(strip.outline.direction[0]) > 0.8
    return (
        is_level
        and strip.outline.score > 0.75
        and any(
            abs(left - box[0]) < (height := box[3] - box[1])
            and bottom - top < 1.8 * height
            and 0.8 * height < abs(top + bottom - box[1] - box[3]) / 2 < 2.2 * max(height, bottom - top)
            for box in others
        )
    )


def best_lines(looks: Sequence[Look]) -> list[TextLine]:
    covered = np.zeros_like(looks[0].explained)
    for code in looks[0].scan.barcodes:
        covered[region(code.box)] = True
    # A box may take in a line above or below, but two readings of one line share its middle.
    middles = np.zeros(covered.shape, np.uint8)
    readings = [(look, reading) for look in looks for reading in look.readings.values()]
    lines = []
    for look, reading in sorted(readings, key=lambda pair: _rank(pair[1])):
        outline = reading.strip.outline
        start, end = np.rint(outline.ends).astype(int)
        columns, rows = np.linspace(start, end, 20).astype(int).clip(0, np.subtract(look.size, 1)).T
        apart = reading.legible and len(reading.line.text) > 3 and middles[rows, columns].mean() < 0.2
        for line in split_line(*reading):
            uncovered = tuple(word for word in line.words if apart or _is_uncovered(word.box, covered, look))
            if uncovered:
                # What is illegible here may have been read well as part of another line.
                first, last = (line.words.index(word) for word in (uncovered[0], uncovered[-1]))
                words = line.words[first : last + 1] if reading.legible else uncovered
                lines.append((look, [replace(word, box=grow(word.box, 0, look.size)) for word in words]))
                cv2.line(middles, tuple(start.tolist()), tuple(end.tolist()), 1, round(outline.thickness))
                for word in line.words:
                    covered[region(grow(word.box, 1 if reading.strip.height < 10 else 2, look.size))] = True
    return [TextLine(with_trails(words, look, covered)) for look, words in lines]


def _rank(reading: StripReading) -> tuple[int, float]:
    """The legible first, with the most read. Of the rest, the longest, since its mask must take in all the ink."""
    strip, line = reading
    if reading.legible:
        return 0, -sum(line.probabilities)
    # A scrap of a reading is kept from masking by its shortness, so it must not stand in for a fuller one.
    size = sum(line.probabilities) if strip.is_overgrown else strip.extent[2] - strip.extent[0]
    return 1 + strip.is_overgrown + 2 * (len(line.text) < 4), -size


def _is_uncovered(box: Box, covered: NDArray[np.bool_], look: Look) -> bool:
    place = region(grow(box, 0, look.size))
    marks = covered[place][look.edges[place] > look.edges[place].max(initial=0) // 2]
    return bool(marks.size and marks.mean() < 0.6)
