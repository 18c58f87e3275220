"""Read level lines from the picture as it is. Lifting the ink loses small type on grain, or where it crosses a rim."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean, median

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.runtimes.reader import LineReader, RecognisedLine
from phigate.text_finder.detector import Detector, Search
from phigate.text_finder.outlines import join_outlines
from phigate.text_finder.results import TextLine, Word
from phigate.text_finder.views import full_range
from phigate.text_finder.words import WORD_BREAK

_MOST_DEGREES = 4
# In thicknesses of an outline: its letters' height, and how far they go on past each end.
_HEIGHT, _OVERHANG = 2.4, 0.8
_LOWEST_PX, _TALLEST_PX = 7, 24
_MARGIN_PX = 2


def small_lines(pixels: Pixels, area: Box, scale: float, detector: Detector) -> Iterator[Box]:
    """What the detector takes for level lines of small type, in an enlarged part of a picture."""
    view = full_range(pixels[region(area)])
    for outline in join_outlines(detector.find([Search(view, [(0, 0, view.shape[1], len(view))], scale)])[0]):
        height = max(_HEIGHT * outline.thickness, _LOWEST_PX)
        if abs(outline.degrees) <= _MOST_DEGREES and height <= _TALLEST_PX and outline.length >= height:
            x, y, reach = area[0] + outline.x, area[1] + outline.y, outline.length / 2 + _OVERHANG * outline.thickness
            box = round(x - reach), round(y - height / 2), round(x + reach), round(y + height / 2)
            yield grow(box, 0, (pixels.shape[1], len(pixels)))


def read_unlifted(pixels: Pixels, boxes: Sequence[Box], reader: LineReader) -> Iterator[TextLine | None]:
    """The line in each box, if any. A word's confidence is the mean of its characters'."""
    crops = [grow(box, _MARGIN_PX, (pixels.shape[1], len(pixels))) for box in boxes]
    lines = reader.read([full_range(pixels[region(crop)]) for crop in crops])
    for box, crop, line in zip(boxes, crops, lines, strict=True):
        yield TextLine(tuple(_words(line, box, crop))) if len(line.text.strip()) > 1 else None


def _words(line: RecognisedLine, box: Box, crop: Box) -> Iterator[Word]:
    half = median(second - first for first, second in pairwise(line.columns)) / 2
    cuts = [0, *(found.end() for found in WORD_BREAK.finditer(line.text)), len(line.text)]
    for start, end in pairwise(cuts):
        if signs := [at for at in range(start, end) if line.text[at] != " "]:
            left = max(round(crop[0] + line.columns[signs[0]] - half), crop[0])
            right = min(round(crop[0] + line.columns[signs[-1]] + half), crop[2])
            text, confidence = "".join(line.text[at] for at in signs), fmean(line.probabilities[at] for at in signs)
            yield Word(text, (min(left, right - 1), box[1], right, box[3]), confidence)
