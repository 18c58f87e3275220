"""Scan pictures for text and barcodes: a coarse look at everything, then a close one at what that left unexplained."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.redactor.page import Phrase
from phigate.redactor.sight.barcodes import find_barcodes
from phigate.redactor.sight.detector import Detector, Search
from phigate.redactor.sight.outlines import Outline, join_outlines
from phigate.redactor.sight.reading import Reading, StripReader
from phigate.redactor.sight.views import View, busy_regions, edge_strength, make_views, quantile, thin_marks
from phigate.redactor.sight.words import split_phrases

# The coarse look shrinks a picture toward this many pixels, between these scales.
_COARSE_PIXELS = 200_000
_LEAST_SCALE, _GREATEST_SCALE = 0.4, 1.5
_FINE_ENOUGH = 0.8
_FAINT_EDGE, _CLEAR_EDGE, _SHARP_EDGE = 14, 40, 64


@dataclass
class Scan:
    phrases: list[Phrase] = field(default_factory=list)
    barcodes: list[Box] = field(default_factory=list)


@dataclass
class _Look:
    """One view of a picture, as it is being explained."""

    pixels: Pixels
    view: View
    edges: View
    scan: Scan
    # Shared by the picture's views: True where a barcode or a legible line accounts for the pixels.
    explained: NDArray[np.bool_]
    readings: dict[Outline, Reading] = field(default_factory=dict)

    @property
    def size(self) -> tuple[int, int]:
        return self.view.shape[1], self.view.shape[0]

    @property
    def coarse_scale(self) -> float:
        return float(np.clip(round((_COARSE_PIXELS / self.edges.size) ** 0.5, 2), _LEAST_SCALE, _GREATEST_SCALE))

    def explain(self, box: Box) -> None:
        self.explained[region(grow(box, 3, self.size))] = True

    def explains(self, box: Box) -> bool:
        part = self.explained[region(grow(box, 0, self.size))]
        return not part.size or bool(part.mean() > 0.8)


def scan_pictures(pictures: Sequence[Pixels], detector: Detector, reader: StripReader) -> list[Scan]:
    """The pictures go through each step together, which fills a GPU's batches."""
    scans = [Scan() for _ in pictures]
    looks = [look for pixels, scan in zip(pictures, scans, strict=True) for look in _start_looks(pixels, scan)]
    for plan in (_coarse_search, _close_search):
        found = detector.find([plan(look) for look in looks])
        targets = [
            (look, line) for look, outlines in zip(looks, found, strict=True) for line in _new_lines(look, outlines)
        ]
        readings = reader.read([(look.pixels, outline) for look, outline in targets])
        for (look, outline), reading in zip(targets, readings, strict=True):
            if reading and _is_text(reading):
                look.readings[outline] = reading
                if reading.legible:
                    for box in reading.strip.boxes():
                        look.explain(box)
    for scan in scans:
        own = [look for look in looks if look.scan is scan]
        scan.phrases = _best_phrases(own)
    return scans


def _start_looks(pixels: Pixels, scan: Scan) -> list[_Look]:
    explained = np.zeros(pixels.shape[:2], bool)
    looks = [_Look(pixels, view, edge_strength(view), scan, explained) for view in make_views(pixels)]
    for look in looks:
        for box in find_barcodes(look.view):
            scan.barcodes.append(box)
            look.explain(box)
    return looks


def _coarse_search(look: _Look) -> Search:
    grain = quantile(look.edges[::8, ::8], 0.5)
    marks = look.edges > int(np.clip(2.5 * grain, _FAINT_EDGE, _CLEAR_EDGE))
    return Search(look.view, busy_regions(marks & ~look.explained), look.coarse_scale)


def _close_search(look: _Look) -> Search:
    if look.coarse_scale >= _FINE_ENOUGH:
        return Search(look.view, [], 1)
    return Search(look.view, busy_regions(thin_marks(look.view, _SHARP_EDGE) & ~look.explained), 1)


def _new_lines(look: _Look, outlines: Sequence[Outline]) -> list[Outline]:
    """The lines to read. One that continues a line already read is read again with it."""
    fresh = [outline for outline in outlines if not look.explains(outline.spine)]
    legible = [outline for outline, reading in look.readings.items() if reading.legible]
    return [outline for outline in join_outlines(fresh + legible) if outline not in look.readings] if fresh else []


def _is_text(reading: Reading) -> bool:
    """An unread line is masked, but a mask on tissue does harm, and one or two glyphs identify nobody."""
    strip = reading.strip
    left, _, right, _ = strip.extent
    has_glyphs = right - left > 1.8 * strip.height and strip.strokes(left, right) >= max(
        4, (right - left) / strip.height
    )
    return reading.legible or (has_glyphs and (strip.outline.score > 0.7 or len(reading.line.text) >= 4))


def _best_phrases(looks: Sequence[_Look]) -> list[Phrase]:
    """Where two readings of a picture cover the same marks, the legible one stands, and then the longer."""
    covered = np.zeros_like(looks[0].explained)
    readings = [(look, reading) for look in looks for reading in look.readings.values()]
    phrases = []
    for look, reading in sorted(readings, key=lambda pair: (not pair[1].legible, -sum(pair[1].line.probabilities))):
        for phrase in split_phrases(*reading):
            places = [region(grow(word.box, 0, look.size)) for word in phrase.words]
            seen = [covered[place][look.edges[place] > look.edges[place].max(initial=0) // 2] for place in places]
            if any(marks.size and marks.mean() < 0.6 for marks in seen):
                phrases.append(phrase)
                for word in phrase.words:
                    covered[region(grow(word.box, 2, look.size))] = True
    return phrases
