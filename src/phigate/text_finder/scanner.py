"""Scan pictures for text and barcodes: a coarse look at everything, then closer ones at what is left unexplained."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import zip_longest

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.text_finder.barcodes import decode_barcodes, find_barcode_shapes
from phigate.text_finder.detector import Detector, Search
from phigate.text_finder.inks import ink_views
from phigate.text_finder.outlines import Outline, join_outlines
from phigate.text_finder.reading import Reading, StripReader
from phigate.text_finder.regions import (
    edged_regions,
    faint_regions,
    glyph_regions,
    sharp_regions,
    stray_outlines,
    stroke_strength,
)
from phigate.text_finder.results import Barcode, Scan, TextLine
from phigate.text_finder.strips import CLEAR, cut_strips
from phigate.text_finder.views import View, edge_strength, make_views, raise_marks, spread_levels, to_grey
from phigate.text_finder.words import split_line

# The coarse look shrinks a picture toward this many pixels, between these scales.
_COARSE_PIXELS = 200_000
_LEAST_SCALE, _GREATEST_SCALE = 0.4, 1.5
_FINE_ENOUGH = 1
_INK_SCALE = 2
_RESOLVED_PX = 3
_FAINT_SCALE = 0.7
_SMALLEST_FAINT_CODE_PX = 40
_ORGAN_SIZED_PX = 64


@dataclass
class _Look:
    """One view of a picture, as it is being explained."""

    pixels: Pixels
    view: View
    edges: View
    scan: Scan
    # Shared by the picture's views: True where a barcode or a legible line accounts for the pixels.
    explained: NDArray[np.bool_]
    # The part of that which is text. The decoder may have outlined less than the whole of a barcode.
    text: NDArray[np.bool_]
    readings: dict[Outline, Reading] = field(default_factory=dict)
    tried: list[Outline] = field(default_factory=list)

    @cached_property
    def grey(self) -> View:
        return to_grey(self.view)

    @cached_property
    def strokes(self) -> View:
        return stroke_strength(self.grey)

    @property
    def size(self) -> tuple[int, int]:
        return self.view.shape[1], self.view.shape[0]

    @property
    def coarse_scale(self) -> float:
        return float(np.clip(round((_COARSE_PIXELS / self.edges.size) ** 0.5, 2), _LEAST_SCALE, _GREATEST_SCALE))

    @property
    def organ_px(self) -> int:
        """A row of marks that is taller than this is likelier to be organs than glyphs."""
        return int(np.clip(max(self.size) // 8, _ORGAN_SIZED_PX // 2, _ORGAN_SIZED_PX))

    def resolves(self, outline: Outline) -> bool:
        return self.coarse_scale >= _FINE_ENOUGH or outline.thickness * self.coarse_scale > _RESOLVED_PX

    def explain(self, box: Box) -> None:
        # A wide margin around small type would take in the next line.
        margin = int(np.clip(min(box[2] - box[0], box[3] - box[1]) // 5, 1, 3))
        self.explained[region(grow(box, margin, self.size))] = True

    def note_barcodes(self, codes: Sequence[Barcode], left: int = 0, top: int = 0) -> None:
        for code in codes:
            box = (code.box[0] + left, code.box[1] + top, code.box[2] + left, code.box[3] + top)
            self.scan.barcodes.append(Barcode(box, code.text))
            self.explain(box)

    def note_reading(self, outline: Outline, reading: Reading) -> None:
        self.readings[outline] = reading
        # The bars and corner marks of a barcode can be read as these.
        is_text = reading.legible and not set(reading.line.text) <= set("Il1i|O0oD ")
        for box in reading.strip.boxes() if is_text else ():
            self.explain(box)
            self.text[region(grow(box, 2, self.size))] = True

    def explains(self, box: Box) -> bool:
        part = self.explained[region(grow(box, 0, self.size))]
        return not part.size or bool(part.mean() > 0.8)


def scan_pictures(pictures: Sequence[Pixels], detector: Detector, reader: StripReader) -> list[Scan]:
    """The pictures go through each step together, which fills a GPU's batches."""
    scans = [Scan() for _ in pictures]
    looks = [look for pixels, scan in zip(pictures, scans, strict=True) for look in _start_looks(pixels, scan)]
    for searched, found in _detect(looks, detector):
        _read_lines(searched, found, reader)
    # The detector now and then passes over a plain line, so whatever has the shape of one is read too.
    _read_lines(looks, [stray_outlines(look.strokes, look.explained) for look in looks], reader)
    for scan in scans:
        own = [look for look in looks if look.scan is scan]
        scan.lines = _best_lines(own)
    return scans


def locate_lines(pixels: Pixels, detector: Detector) -> list[Box]:
    """The ink of whatever the detector outlines, unread."""
    looks = _start_looks(pixels, Scan())
    boxes: list[Box] = []
    for searched, found in _detect(looks, detector):
        for look, outlines in zip(searched, found, strict=True):
            for strip in filter(
                None, (next(cut_strips(pixels, outline), None) for outline in _new_lines(look, outlines))
            ):
                for box in strip.boxes():
                    look.explain(box)
                    boxes.append(grow(box, 0, look.size))
    return boxes


def _detect(looks: Sequence[_Look], detector: Detector) -> Iterator[tuple[Sequence[_Look], list[list[Outline]]]]:
    """Step by step, the outlines in each look. A step passes over whatever has been explained by then."""
    coarse = detector.find([_coarse_search(look) for look in looks])
    # Type that the coarse look barely resolved is outlined better from close by.
    yield looks, [[each for each in found if look.resolves(each)] for look, found in zip(looks, coarse, strict=True)]
    yield looks, detector.find([_close_search(look) for look in looks])
    firsts = list({id(look.scan): look for look in reversed(looks)}.values())
    for inks in zip_longest(*(ink_views(look.pixels) for look in firsts)):
        pairs = [(look, ink) for look, ink in zip(firsts, inks, strict=True) if ink is not None]
        found = detector.find([Search(ink, glyph_regions(ink, look.explained), _INK_SCALE) for look, ink in pairs])
        yield [look for look, _ in pairs], [list(map(_levelled, outlines)) for outlines in found]
    yield looks, coarse
    yield looks, detector.find([_faint_search(look) for look in looks])


def _levelled(outline: Outline) -> Outline:
    """A machine writes level or upright, and the least turn would smooth its ink."""
    square = 90 * round(outline.degrees / 90)
    return replace(outline, degrees=square) if abs(outline.degrees - square) < 3 else outline


def _read_lines(looks: Sequence[_Look], found: Sequence[Sequence[Outline]], reader: StripReader) -> None:
    targets = [(look, line) for look, outlines in zip(looks, found, strict=True) for line in _new_lines(look, outlines)]
    readings = reader.read([(look.pixels, outline) for look, outline in targets])
    for (look, outline), reading in zip(targets, readings, strict=True):
        if reading and _is_text(reading, look.organ_px):
            look.note_reading(outline, reading)


def _start_looks(pixels: Pixels, scan: Scan) -> list[_Look]:
    explained, text = np.zeros((2, *pixels.shape[:2]), bool)
    looks = [_Look(pixels, view, edge_strength(view), scan, explained, text) for view in make_views(pixels)]
    for look in looks:
        look.note_barcodes(decode_barcodes(look.grey))
    return looks


def _coarse_search(look: _Look) -> Search:
    return Search(look.view, edged_regions(look.edges, look.explained), look.coarse_scale)


def _close_search(look: _Look) -> Search:
    look.note_barcodes(find_barcode_shapes(look.grey, look.text))
    needed = look.coarse_scale < _FINE_ENOUGH
    return Search(look.view, sharp_regions(look.strokes, look.explained) if needed else [], 1)


def _faint_search(look: _Look) -> Search:
    boxes = faint_regions(look.edges, look.explained)
    boosted = look.grey.copy()
    for box in boxes:
        patch = look.grey[region(box)]
        boosted[region(box)] = raise_marks(patch)
        if min(patch.shape) >= _SMALLEST_FAINT_CODE_PX:
            patch = spread_levels(patch)
            look.note_barcodes(decode_barcodes(patch) or find_barcode_shapes(patch, look.text[region(box)]), *box[:2])
    return Search(boosted, boxes, min(1.5 * look.coarse_scale, max(look.coarse_scale, _FAINT_SCALE)))


def _new_lines(look: _Look, outlines: Sequence[Outline]) -> list[Outline]:
    """The lines to read. One that continues a line already read is read again with it."""
    fresh = [outline for outline in outlines if not (look.explains(outline.spine) or _is_organ_shaped(outline))]
    legible = [outline for outline, reading in look.readings.items() if reading.legible]
    joined = join_outlines(fresh + legible) if fresh else []
    new = [outline for outline in joined if not any(map(outline.repeats, look.tried))]
    look.tried += new
    return new


def _is_text(reading: Reading, organ_px: int) -> bool:
    """An unread line is masked, but a mask on tissue does harm, and one or two glyphs identify nobody."""
    strip, line = reading
    is_long = strip.extent[2] - strip.extent[0] >= 4 * strip.height
    if strip.height > organ_px and not is_long:
        return reading.legible and len(line.text) >= 3 and min(line.probabilities) > 0.8
    is_crisp = strip.outline.score > (0.7 if is_long else 0.8) and strip.clarity > (1 if is_long else 2) * CLEAR
    is_crisp = is_crisp and strip.height <= organ_px
    if sum(line.probabilities) < 2:
        # What reads as nothing may be another script, or else a trace or the upright edge of an organ.
        is_level = abs(strip.outline.direction[0]) > 0.8
        is_crisp = is_crisp and is_level and not strip.is_unbroken
    return reading.legible or (strip.has_glyphs and (is_crisp or sum(line.probabilities) >= 4))


def _is_organ_shaped(outline: Outline) -> bool:
    """The detector takes a whole sector or slice for one giant character."""
    return outline.thickness > _ORGAN_SIZED_PX and outline.length < 5 * outline.thickness


def _best_lines(looks: Sequence[_Look]) -> list[TextLine]:
    """Where two readings of a picture cover the same marks, the legible one stands, and then the longer."""
    covered = np.zeros_like(looks[0].explained)
    for code in looks[0].scan.barcodes:
        covered[region(code.box)] = True
    # A box may take in a line above or below, but two readings of one line share its middle.
    middles = covered.astype(np.uint8)
    readings = [(look, reading) for look in looks for reading in look.readings.values()]
    lines = []
    for look, reading in sorted(readings, key=lambda pair: (not pair[1].legible, -sum(pair[1].line.probabilities))):
        outline = reading.strip.outline
        start, end = np.rint(outline.ends).astype(int)
        apart = (
            reading.legible
            and len(reading.line.text) > 3
            and not middles[region(grow(outline.spine, 1, look.size))].any()
        )
        for line in split_line(*reading):
            places = [region(grow(word.box, 0, look.size)) for word in line.words]
            seen = [covered[place][look.edges[place] > look.edges[place].max(initial=0) // 2] for place in places]
            if apart or any(marks.size and marks.mean() < 0.6 for marks in seen):
                lines.append(line)
                cv2.line(middles, tuple(start.tolist()), tuple(end.tolist()), 1, round(outline.thickness))
                for word in line.words:
                    covered[region(grow(word.box, 2, look.size))] = True
    return lines
