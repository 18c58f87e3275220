"""What is new in an export: an identifier copied, drawn again or encoded, or writing that can't be read."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from phigate.model.answers import Identifier
from phigate.model.cases import VisionCase
from phigate.model.geometry import Box, grow, overlaps, region
from phigate.oracle.copies.changes import Changes
from phigate.oracle.copies.detail import LEAST_BENDS, NewDetail
from phigate.oracle.copies.ink import InkMatch, InkPattern, InkSearch
from phigate.oracle.copies.reading import FEWEST_GLYPHS, InkReader, Reading
from phigate.oracle.copies.redrawn import spells
from phigate.oracle.copies.text_lines import find_lines
from phigate.oracle.in_place.barcodes import decode_barcodes
from phigate.oracle.in_place.clearing import NOT_CLEARED
from phigate.oracle.in_place.marks import Mark
from phigate.oracle.in_place.verdict import judge_in_place
from phigate.oracle.matching.alignment import Alignment, clip, relative, within
from phigate.oracle.matching.comparison import Comparison, without
from phigate.oracle.matching.registration import Outline, by_keypoints, fit, stretched
from phigate.oracle.picture import Picture, distinct_channels
from phigate.oracle.textures import is_filler

_LEAST_INSET_PX, _LEAST_INSET_FIT = 48, 0.3
_MOST_INSET_SOURCES = 4
_LEAST_BARCODE_PX = 20
_SLACK_PX = 6
_LATIN_TO_UNREAD = 2


class Verdict(NamedTuple):
    """A leak or `not_cleared`, in a box of the export. New writing that can't be read is no identifier's."""

    code: str
    asset: int | None
    identifier: int | None
    box: Box | None

    @classmethod
    def on(cls, mark: Mark, code: str, box: Box | None) -> "Verdict":
        return cls(code, mark.source.file, mark.index, box)


class CopySearch:
    """Searches new detail for all of a case's identifiers. `readings` collects the text that it read."""

    def __init__(self, case: VisionCase, marks: Sequence[Mark], outline: Callable[[Picture], Outline]) -> None:
        self._case, self._all_marks, self._outline = case, marks, outline
        self._reader = InkReader()
        self._spelt: dict[tuple[Reading, bool], list[tuple[int, int, Identifier]]] = {}
        self.readings: list[tuple[Picture, str]] = []

    def search(self, changes: Changes) -> Iterator[Verdict]:
        """Each box gets the first verdict that applies: a barcode, a copy of the ink, text, or unread writing."""
        explained: list[Box] = []
        for payload, box in self._barcodes(changes):
            explained.append(box)
            yield from self._spelled("barcode_readable", Reading(payload), changes, box)
        areas = [area for area in changes.regions if not _lies_in(area.to_export.box(area.tight), explained)]
        read = {area: self._read(area) for area in areas}
        for area in areas:
            if area.is_mostly_in(explained):
                continue
            copies = list(self._copies(changes, area, read[area]))
            is_whole = area.is_mostly_in([*explained, *(copy.box for copy in copies if copy.box)])
            for verdict in copies if is_whole else (*copies, *self._insets(changes, area)):
                if verdict.box and not _lies_in(verdict.box, explained):
                    explained.append(verdict.box)
                    yield verdict._replace(box=clip(verdict.box, changes.export.size))
        placed = [
            (inside, reading, reading.is_unread and self._is_unread_in_parts(changes, area, line))
            for area in areas
            for line, reading in read[area].items()
            if (inside := clip(area.to_export.box(line), changes.export.size)) and not _lies_in(inside, explained)
        ]
        for box, reading, _ in placed:
            # A box's edge along the page's own words is no rule through new ones (`filled_then_skewed`).
            if reading.is_struck and changes.is_only_paint(box):
                continue
            found = list(self._spelled("text_redrawn", reading, changes, box))
            explained += [box] if found else []
            yield from found
        for box in _unread(changes, placed) if changes.must_be_cleared else ():
            if not any(overlaps(box, one) for one in explained):
                explained.append(box)
                yield Verdict(NOT_CLEARED, None, None, box)

    def _read(self, area: NewDetail) -> dict[Box, Reading]:
        """Each line's reading. Rows one above another also look like columns, which have nothing more to read."""
        read: dict[Box, Reading] = {}
        for line in find_lines(area):
            if line[3] - line[1] > line[2] - line[0]:
                rows = [row for row, reading in read.items() if reading.is_whole and reading.sure >= FEWEST_GLYPHS]
                if rows and np.count_nonzero(without(area.bends, rows)[region(line)]) < LEAST_BENDS:
                    continue
            read[line] = self._reader.read(area.view, line, area.gain)
        return read

    def _is_unread_in_parts(self, changes: Changes, area: NewDetail, line: Box) -> bool:
        """A line may join what is on masks with the page's own words, in another size, and so be misread."""
        if changes.spans_masks(area.to_export.box(line)):
            return False
        masks = [area.to_export.inverse.box(mask) for mask in changes.masks.values()]
        parts = [Alignment.of(shift=line[:2]).box(part) for mask in masks if (part := relative(mask, line))]
        if not parts or np.count_nonzero(without(area.bends, masks)[region(line)]) >= LEAST_BENDS:
            return True
        return any(self._reader.read(area.view, part, area.gain).is_unread for part in parts)

    @cached_property
    def _marks(self) -> list[Mark]:
        """One of each: a clip repeats its identifiers on every frame."""
        return list({(m.source.file, m.identifier.text, m.box): m for m in reversed(self._all_marks)}.values())[::-1]

    @cached_property
    def _patterns(self) -> list[InkPattern]:
        return [InkPattern(mark, line) for mark in self._marks if not mark.is_barcode for line in mark.lines]

    def _barcodes(self, changes: Changes) -> Iterator[tuple[str, Box]]:
        export = changes.export
        for patch in changes.patches:
            if max(patch.box[2] - patch.box[0], patch.box[3] - patch.box[1]) < _LEAST_BARCODE_PX:
                continue
            around = grow(patch.box, 1, export.size)
            to_export = Alignment.of(shift=around[:2])
            # A patch that is a whole plane holds the barcodes that already have their findings.
            pixels = without(export.pixels[region(around)], map(to_export.inverse.box, changes.judged))
            views = [view for view in distinct_channels(pixels) if not is_filler(view[2:-2, 2:-2])]
            symbols = {payload: box for view in views for payload, box in decode_barcodes(view).items()}
            yield from (
                (payload, grow(to_export.box(box), 2 * _SLACK_PX, export.size))
                for payload, box in sorted(symbols.items())
            )

    def _copies(self, changes: Changes, area: NewDetail, read: dict[Box, Reading]) -> Iterator[Verdict]:
        patterns = self._patterns
        if area.on_masks:  # ink that was swapped with another's would have been read, unless it was turned too
            box = area.to_export.box(area.tight)
            own = {mark for mark, mask in changes.masks.items() if overlaps(mask, box)}
            patterns = [
                one for one in patterns if one.mark in own or any(reading.is_unread for reading in read.values())
            ]
        search = InkSearch(area, list(read))
        matches = [match for pattern in patterns if (match := search.find(pattern, changes.masks.get(pattern.mark)))]

        def rank(match: InkMatch) -> float:
            """Of two dates that differ in one digit only the better match was copied, and of equals the page's own."""
            return -match.r - 0.01 * (match.mark in changes.masks)

        return (Verdict.on(match.mark, "ink_moved", match.box) for match in sorted(matches, key=rank))

    def _insets(self, changes: Changes, area: NewDetail) -> Iterator[Verdict]:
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
                    rulings = (
                        judge_in_place(mark, comparison, leaks_only=True) if box and area.has_bends_in(box) else []
                    )
                    if any(ruling.code for ruling in rulings):
                        yield Verdict.on(mark, "ink_moved", box)

    def _spelled(self, code: str, reading: Reading, changes: Changes, box: Box) -> Iterator[Verdict]:
        """One verdict for each value that the text spells. Of a value's many places, the nearest is blamed."""
        if not (text := reading.text):
            return
        self.readings.append((changes.export, text))
        cut_off = box[2] >= changes.export.size[0] - _SLACK_PX
        if (reading, cut_off) not in self._spelt:
            values = {(item.kind, item.text): item for key in self._case.answers for item in key.identifiers}
            spelt = {
                value for value, item in values.items() if spells(text, item, cut_off=cut_off, struck=reading.is_struck)
            }
            self._spelt[reading, cut_off] = [
                (asset, index, item)
                for asset, key in enumerate(self._case.answers)
                for index, item in enumerate(key.identifiers)
                if (item.kind, item.text) in spelt
            ]
        masks = {(mark.source.file, mark.index): mask for mark, mask in changes.masks.items()}
        own_file = changes.comparison and changes.comparison.source.file

        def nearness(place: tuple[int, int, Identifier]) -> tuple[bool, ...]:
            mask = masks.get(place[:2])
            is_symbol = place[2].kind == "barcode"
            here = bool(mask and overlaps(mask, box))
            return here, is_symbol == (code == "barcode_readable"), bool(mask), place[0] == own_file, bool(place[2].box)

        blamed = set()
        for place in sorted(self._spelt[reading, cut_off], key=nearness, reverse=True):
            if (kind := "barcode" if code == "barcode_readable" else place[2].kind) not in blamed:
                blamed.add(kind)
                yield Verdict(code, place[0], place[1], box)


def _unread(changes: Changes, placed: Sequence[tuple[Box, Reading, bool]]) -> Iterator[Box]:
    """The lines of new writing that no reading accounts for."""
    whole = [(box, reading) for box, reading, _ in placed if reading.is_whole]
    unread = [(box, reading) for box, reading, is_unread in placed if is_unread]
    # A tool that wrote most of its words in Latin letters wrote the doubtful ones so too.
    words = sum(sum(map(str.isalpha, reading.text)) >= FEWEST_GLYPHS for _, reading in whole)
    for box, reading in unread:
        if words >= _LATIN_TO_UNREAD * len(unread) and reading.is_nearly_whole and changes.is_on_masks(box):
            continue
        is_read = any(overlaps(box, place) for place, _ in whole)
        if not (is_read or changes.is_on_filler(box) or changes.is_only_paint(box)):
            yield box


def _lies_in(box: Box, others: Iterable[Box]) -> bool:
    return any(within(box, other, _SLACK_PX) for other in others)
