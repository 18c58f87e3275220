"""Scan pictures for text and barcodes: a coarse look at everything, then a close one at what that left unexplained."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.redactor.page import Phrase
from phigate.redactor.sight.barcodes import find_barcodes
from phigate.redactor.sight.detector import Detector, Outline, Search
from phigate.redactor.sight.reading import Reading, StripReader
from phigate.redactor.sight.views import View, busy_regions, edge_strength, make_views
from phigate.redactor.sight.words import split_phrases

# The coarse look shrinks a picture toward this many pixels, between these scales.
_COARSE_PIXELS = 200_000
_LEAST_SCALE, _GREATEST_SCALE = 0.4, 1.5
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
    illegible: list[Reading] = field(default_factory=list)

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
            (look, outline)
            for look, outlines in zip(looks, found, strict=True)
            for outline in outlines
            if not look.explains(_middle(outline))
        ]
        readings = reader.read([(look.pixels, outline) for look, outline in targets])
        for (look, _), reading in zip(targets, readings, strict=True):
            if reading and reading.legible:
                _record(look, reading)
            elif reading and _looks_like_text(reading):
                look.illegible.append(reading)
    for look in looks:
        for reading in reversed(look.illegible):  # the close look's come first
            _record(look, reading)
    return scans


def _start_looks(pixels: Pixels, scan: Scan) -> list[_Look]:
    explained = np.zeros(pixels.shape[:2], bool)
    looks = [_Look(pixels, view, edge_strength(view), scan, explained) for view in make_views(pixels)]
    for look in looks:
        for box in find_barcodes(look.view, look.edges > _CLEAR_EDGE):
            scan.barcodes.append(box)
            look.explain(box)
    return looks


def _coarse_search(look: _Look) -> Search:
    grain = float(np.median(look.edges[::8, ::8]))
    marks = look.edges > int(np.clip(2.5 * grain, _FAINT_EDGE, _CLEAR_EDGE))
    return Search(look.view, busy_regions(marks & ~look.explained), look.coarse_scale)


def _close_search(look: _Look) -> Search:
    if look.coarse_scale >= 1:
        return Search(look.view, [], 1)
    return Search(look.view, busy_regions((look.edges > _SHARP_EDGE) & ~look.explained), 1)


def _middle(outline: Outline) -> Box:
    along = outline.length / 2 * np.abs([np.cos(np.radians(outline.degrees)), np.sin(np.radians(outline.degrees))])
    return (
        int(outline.x - along[0]),
        int(outline.y - along[1]),
        int(outline.x + along[0]) + 1,
        int(outline.y + along[1]) + 1,
    )


def _looks_like_text(reading: Reading) -> bool:
    """An unread line is masked, but a mask on tissue does harm, and one or two glyphs identify nobody."""
    strip = reading.strip
    long_enough = strip.extent[2] - strip.extent[0] > 1.8 * strip.height
    return long_enough and (strip.outline.score > 0.7 or len(reading.line.text) >= 4)


def _record(look: _Look, reading: Reading) -> None:
    new = [phrase for phrase in split_phrases(*reading) if not all(look.explains(word.box) for word in phrase.words)]
    look.scan.phrases += new
    for word in (word for phrase in new for word in phrase.words):
        look.explain(word.box)
