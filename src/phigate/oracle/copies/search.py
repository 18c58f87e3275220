"""Identifiers anywhere but in their own place: copied, drawn again, or in a new barcode."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

from phigate.model.answers import Identifier
from phigate.model.cases import VisionCase
from phigate.model.geometry import Box, grow, overlaps, region
from phigate.oracle.copies.changes import Changes, NewDetail, unlike_channels
from phigate.oracle.copies.ink import InkMatch, InkPattern, InkSearch
from phigate.oracle.copies.redrawn import InkReader, spells
from phigate.oracle.copies.text_lines import find_lines
from phigate.oracle.in_place.barcodes import decode_barcodes
from phigate.oracle.in_place.marks import Mark
from phigate.oracle.in_place.verdict import judge_in_place
from phigate.oracle.matching.alignment import Alignment, clip, within
from phigate.oracle.matching.comparison import Comparison
from phigate.oracle.matching.registration import Outline, by_keypoints, fit, stretched
from phigate.oracle.picture import Picture
from phigate.oracle.textures import is_filler

_LEAST_INSET_PX = 48
_LEAST_INSET_FIT = 0.3
_MOST_INSET_SOURCES = 4
_LEAST_BARCODE_PX = 20


class Leak(NamedTuple):
    code: str
    asset: int
    identifier: int
    box: Box | None

    @classmethod
    def of(cls, code: str, mark: Mark, box: Box | None) -> "Leak":
        return cls(code, mark.source.file, mark.index, box)


class CopySearch:
    """Searches new detail for all of a case's identifiers. `readings` collects the text that it read."""

    def __init__(self, case: VisionCase, marks: Sequence[Mark], outline: Callable[[Picture], Outline]) -> None:
        self._case, self._all_marks, self._outline = case, marks, outline
        self._reader = InkReader()
        self._spelt: dict[str, list[tuple[int, int]]] = {}
        self.readings: list[tuple[Picture, str]] = []

    def search(self, changes: Changes) -> Iterator[Leak]:
        yield from self._barcodes(changes)
        found: list[Leak] = []
        areas = [(area, find_lines(area)) for area in changes.regions]
        for area, lines in areas:
            for leak in (*self._copies(area, lines), *self._insets(changes, area)):
                if not any(leak[1:3] == known[1:3] and _overlap(leak.box, known.box) for known in found):
                    found.append(leak)
        yield from (leak._replace(box=leak.box and clip(leak.box, changes.export.size)) for leak in found)
        for area, lines in areas:
            for line in lines:
                box = clip(area.to_export.box(line), changes.export.size)
                if box and not any(leak.box and within(box, leak.box, slack=6) for leak in found):
                    yield from self._spelled("text_redrawn", self._reader.read(area.view, line), changes.export, box)

    @cached_property
    def _marks(self) -> list[Mark]:
        """One of each: a clip repeats its identifiers on every frame."""
        return list({(m.source.file, m.identifier.text, m.box): m for m in reversed(self._all_marks)}.values())[::-1]

    @cached_property
    def _patterns(self) -> list[InkPattern]:
        return [InkPattern(mark, line) for mark in self._marks if not mark.is_barcode for line in mark.lines]

    @cached_property
    def _values(self) -> list[tuple[int, int, Identifier]]:
        found: dict[object, tuple[int, int, Identifier]] = {}
        for asset, key in enumerate(self._case.answers):
            for index, item in enumerate(key.identifiers):
                found.setdefault((asset, item.text, item.place, item.box), (asset, index, item))
        return list(found.values())

    def _barcodes(self, changes: Changes) -> Iterator[Leak]:
        export = changes.export
        for patch in changes.patches:
            left, top, right, bottom = patch.box
            if max(right - left, bottom - top) < _LEAST_BARCODE_PX:
                continue
            pixels = export.pixels[region(grow(patch.box, 1, export.size))].copy()
            for box in changes.leaking:  # a whole-plane patch holds them, and they have their findings
                if inside := clip(Alignment.of(shift=(1 - left, 1 - top)).box(box), pixels.shape[1::-1]):
                    pixels[region(inside)] = 0
            views = [view for view in unlike_channels(pixels) if not is_filler(view[2:-2, 2:-2])]
            for payload in sorted({payload for view in views for payload in decode_barcodes(view)}):
                yield from self._spelled("barcode_readable", payload, export, patch.box)

    def _copies(self, area: NewDetail, lines: Sequence[Box]) -> Iterator[Leak]:
        search = InkSearch(area, lines)
        matches = [match for pattern in self._patterns if (match := search.find(pattern))]
        for match in matches:
            if not any(_outdoes(other, match) for other in matches):
                yield Leak.of("ink_moved", match.mark, match.box)

    def _insets(self, changes: Changes, area: NewDetail) -> Iterator[Leak]:
        """A small copy of a whole page, or of much of one, whose text is too fine to be found line by line."""
        width, height = area.tight[2] - area.tight[0], area.tight[3] - area.tight[1]
        if area.on_masks or min(width, height) < _LEAST_INSET_PX:
            return
        inset, export = Outline(area.view[region(area.tight)]), changes.export
        corner = Alignment.of(shift=area.tight[:2]).then(area.to_export)
        for source in list(dict.fromkeys(mark.source for mark in self._marks))[:_MOST_INSET_SOURCES]:
            page = self._outline(source)
            guesses = (guess for method in (stretched, by_keypoints) for guess in method(page, inset))
            if alignment := next((guess for guess in guesses if fit(guess, page, inset) > _LEAST_INSET_FIT), None):
                comparison = Comparison(source, export, alignment.then(corner))
                for mark in (mark for mark in self._marks if mark.source is source):
                    box = clip(comparison.alignment.box(mark.box), export.size)
                    if box and area.has_bends_in(box) and judge_in_place(mark, comparison):
                        yield Leak.of("ink_moved", mark, box)

    def _spelled(self, code: str, text: str, export: Picture, box: Box) -> Iterator[Leak]:
        if text:
            self.readings.append((export, text))
            if text not in self._spelt:
                self._spelt[text] = [(asset, index) for asset, index, item in self._values if spells(text, item)]
            yield from (Leak(code, asset, index, box) for asset, index in self._spelt[text])


def _overlap(first: Box | None, second: Box | None) -> bool:
    return bool(first and second and overlaps(first, second))


def _outdoes(other: InkMatch, match: InkMatch) -> bool:
    """Of two dates that differ in one digit, only the better match was copied."""
    different = other.mark.identifier.text != match.mark.identifier.text
    return different and other.r > match.r + 0.01 and overlaps(other.box, match.box)
