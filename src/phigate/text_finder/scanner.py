"""Scan pictures for text and barcodes: each search's outlines are read before the next search is made."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import islice

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.text_finder.choice import best_lines, is_text
from phigate.text_finder.detector import Detector
from phigate.text_finder.look import ORGAN_SIZED_PX, Look, start_looks
from phigate.text_finder.outlines import LineOutline, join_outlines
from phigate.text_finder.reading import StripReader, StripReading
from phigate.text_finder.results import Scan
from phigate.text_finder.rows import plain_outlines
from phigate.text_finder.searches import detect
from phigate.text_finder.strips import cut_strips
from phigate.text_finder.trails import continuations, next_lines

_PICTURES_AT_ONCE = 4
_SURELY_A_LINE = 0.7


def scan_pictures(pictures: Iterable[Pixels], detector: Detector, reader: StripReader) -> Iterator[Scan]:
    """A few pictures go through each step together, which fills a GPU's batches. Each starts from an earlier one."""
    remaining = iter(pictures)
    earlier: list[Look] = []
    while group := list(islice(remaining, _PICTURES_AT_ONCE if earlier else 1)):
        started = [start_looks(pixels, Scan(), earlier) for pixels in group]
        unsettled = [look for looks in started for look in looks if not look.settled.all()]
        _read_plain_lines(unsettled, reader)
        for searched, found in detect(unsettled, detector):
            _read_lines(searched, found, reader)
        _read_on(unsettled, reader)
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
                look.explain_text(box)
                boxes.append(grow(box, 0, look.size))
    return boxes


def _read_plain_lines(looks: Sequence[Look], reader: StripReader) -> None:
    """Lines that stand alone on a plain ground need no detector, if they read without any doubt."""
    targets = [(look, line) for look in looks for line in join_outlines(plain_outlines(look.strokes, look.done))]
    readings = reader.read_plain([(look.pixels, outline) for look, outline in targets])
    for (look, outline), reading in zip(targets, readings, strict=True):
        if reading and is_text(reading, look):
            look.note_reading(outline, reading)
            look.tried.append(outline)


def _read_lines(looks: Sequence[Look], found: Sequence[Sequence[LineOutline]], reader: StripReader) -> None:
    pairs = list(zip(looks, found, strict=True))
    _read([(look, line) for look, outlines in pairs for line in _new_lines(look, outlines)], reader)
    _read([(look, part) for look, outlines in pairs for part in _unread_parts(look, outlines)], reader)


def _read_on(looks: Sequence[Look], reader: StripReader) -> None:
    """From the lines that have been read to those beside them, and on to the ends of all."""
    while targets := [(look, line) for look in looks for line in _untried(look, next_lines(look))]:
        _read(targets, reader, only=lambda reading: reading.legible and len(reading.line.text) > 2)
    targets = [(look, line) for look in looks for line in _untried(look, continuations(look))]
    _read(targets, reader, only=lambda reading: reading.legible or not reading.strip.is_overgrown)


def _read(
    targets: Sequence[tuple[Look, LineOutline]],
    reader: StripReader,
    only: Callable[[StripReading], bool] = lambda _: True,
) -> None:
    """`only` asks more of an outline that the detector has not vouched for."""
    readings = reader.read([(look.pixels, outline) for look, outline in targets])
    inked = [(look, outline, reading) for (look, outline), reading in zip(targets, readings, strict=True) if reading]
    # The legible first, since they vouch for their neighbours.
    for look, outline, reading in sorted(inked, key=lambda each: not each[2].legible):
        if only(reading) and is_text(reading, look):
            look.note_reading(outline, reading)


def _unread_parts(look: Look, outlines: Sequence[LineOutline]) -> list[LineOutline]:
    """A strip is lifted at one contrast, so it may leave out a part of its line that is dimmer or in another ink."""
    sure = [outline for outline in outlines if outline.score > _SURELY_A_LINE and not _is_organ_shaped(outline)]
    if not sure:
        return []
    inked = look.explained.copy()
    for reading in look.readings.values():
        for box in reading.strip.inked_boxes():
            inked[region(grow(box, 1, look.size))] = True
    parts = (part for outline in sure for part in outline.parts_outside(inked))
    return _untried(look, parts)


def _new_lines(look: Look, outlines: Sequence[LineOutline]) -> list[LineOutline]:
    """The lines to read. One that continues a line already read is read again with it."""
    fresh = [outline for outline in outlines if not (look.explains(outline) or _is_organ_shaped(outline))]
    legible = [outline for outline, reading in look.readings.items() if reading.legible]
    return _untried(look, join_outlines(fresh + legible) if fresh else [])


def _untried(look: Look, outlines: Iterable[LineOutline]) -> list[LineOutline]:
    new = [
        outline for outline in outlines if not (_is_large_and_lone(outline) or any(map(outline.repeats, look.tried)))
    ]
    look.tried += new
    return new


def _is_organ_shaped(outline: LineOutline) -> bool:
    """The detector takes a whole sector or slice for one giant character."""
    return outline.thickness > ORGAN_SIZED_PX and outline.is_short


def _is_large_and_lone(outline: LineOutline) -> bool:
    """A marker of one or two glyphs, which identifies nobody, or more often a vessel or a gland."""
    return outline.thickness > ORGAN_SIZED_PX / 4 and outline.length < 2.2 * outline.thickness
