"""Scan pictures for text and barcodes: each search's outlines are read before the next search is made."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow
from phigate.text_finder.choice import best_lines, is_text
from phigate.text_finder.detector import Detector
from phigate.text_finder.look import ORGAN_SIZED_PX, Look, start_looks
from phigate.text_finder.outlines import LineOutline, join_outlines
from phigate.text_finder.reading import StripReader
from phigate.text_finder.results import Scan
from phigate.text_finder.searches import detect
from phigate.text_finder.strips import cut_strips

_PICTURES_AT_ONCE = 4


def scan_pictures(pictures: Iterable[Pixels], detector: Detector, reader: StripReader) -> Iterator[Scan]:
    """A few pictures go through each step together, which fills a GPU's batches. Each starts from an earlier one."""
    remaining = iter(pictures)
    earlier: list[Look] = []
    while group := list(islice(remaining, _PICTURES_AT_ONCE if earlier else 1)):
        started = [start_looks(pixels, Scan(), earlier) for pixels in group]
        unsettled = [look for looks in started for look in looks if not look.settled.all()]
        for searched, found in detect(unsettled, detector):
            _read_lines(searched, found, reader)
        for looks in started:
            looks[0].scan.lines = best_lines(looks)
            yield looks[0].scan
        earlier = started[-1]


def locate_lines(pixels: Pixels, detector: Detector) -> list[Box]:
    """The ink of whatever the detector outlines, unread."""
    boxes: list[Box] = []
    for searched, found in detect(start_looks(pixels, Scan()), detector):
        for look, outlines in zip(searched, found, strict=True):
            strips = (next(cut_strips(look.pixels, outline), None) for outline in _new_lines(look, outlines))
            for box in [box for strip in strips if strip for box in strip.boxes()]:
                look.explain(box)
                boxes.append(grow(box, 0, look.size))
    return boxes


def _read_lines(looks: Sequence[Look], found: Sequence[Sequence[LineOutline]], reader: StripReader) -> None:
    targets = [(look, line) for look, outlines in zip(looks, found, strict=True) for line in _new_lines(look, outlines)]
    readings = reader.read([(look.pixels, outline) for look, outline in targets])
    inked = [(look, outline, reading) for (look, outline), reading in zip(targets, readings, strict=True) if reading]
    # The legible first, since they vouch for their neighbours.
    for look, outline, reading in sorted(inked, key=lambda each: not each[2].legible):
        if is_text(reading, look):
            look.note_reading(outline, reading)


def _new_lines(look: Look, outlines: Sequence[LineOutline]) -> list[LineOutline]:
    """The lines to read. One that continues a line already read is read again with it."""
    fresh = [outline for outline in outlines if not (look.explains(outline.spine) or _is_organ_shaped(outline))]
    legible = [outline for outline, reading in look.readings.items() if reading.legible]
    joined = join_outlines(fresh + legible) if fresh else []
    new = [outline for outline in joined if not any(map(outline.repeats, look.tried))]
    look.tried += new
    return new


def _is_organ_shaped(outline: LineOutline) -> bool:
    """The detector takes a whole sector or slice for one giant character."""
    return outline.thickness > ORGAN_SIZED_PX and outline.length < 5 * outline.thickness
