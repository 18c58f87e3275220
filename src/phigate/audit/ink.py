"""The ink that an original's pictures had, and what an export that changed them has left of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache, cached_property

import cv2
import numpy as np

from phigate.audit.known_text import FoundText, KnownText
from phigate.audit.own_values import case_of
from phigate.audit.picture_text import SortedText, sort_text
from phigate.audit.rereading import on_line, reread
from phigate.audit.scanning import PictureReader
from phigate.audit.strokes import around_strokes
from phigate.corpus.file_key import HeaderValue, distinct
from phigate.corpus.labelled.boxes import cells_to_keep
from phigate.formats.contents import Contents, Plane
from phigate.model.answers import AssetKey, Identifier, Keep
from phigate.model.findings import Finding
from phigate.model.geometry import Box, grow, region
from phigate.model.places import PIXELS
from phigate.oracle.matching.alignment import IDENTITY
from phigate.oracle.matching.by_content_fits import step_likeness
from phigate.oracle.matching.comparison import Comparison
from phigate.oracle.picture import Picture, bounding_box, correlation, decode, grey, is_flat
from phigate.oracle.rules import OracleRules
from phigate.text_finder.results import Scan, TextLine, Word

_MOST_OF_A_BOX = 0.7
_LEAST_LIKENESS_IF_UNMOVED = 0.3
# Between the steps in a word's box in the two pictures. A window or compression leaves more, and a blur less.
_LEAST_CORRELATION_IF_KEPT = 0.9
_FRAMES_EITHER_SIDE = 4
_STRIP_HEIGHTS_PX, _WIDEST_SPACE_PX, _MOST_STRIPS = range(6, 25), 7, 16
_HEIGHTS_BESIDE_A_STRIP = 4
# In heights of the word.
_SHORTEST_END, _USUAL_CHARACTER, _WIDEST_CHARACTER = 1.2, 0.6, 1.3


@dataclass
class Drawn:
    """What the originals' pictures showed."""

    keys: list[AssetKey] = field(default_factory=list)
    # For the identifiers of the keys that are only text, by original and position: the lines that they were read as.
    other_text: dict[tuple[int | None, int | None], TextLine] = field(default_factory=dict)
    # What the export still has in the same place, which its own reading may miss or, for want of a label, mistake.
    kept: dict[Plane, SortedText] = field(default_factory=dict)
    # The folded words of the names, and of what may be a name and was masked.
    names: set[str] = field(default_factory=set)
    # Whatever became of them.
    identifiers: list[FoundText] = field(default_factory=list)

    @property
    def values(self) -> list[HeaderValue]:
        """The barcodes and long numbers, which the release's names and headers must not have either."""
        numbers = (item for item in self.identifiers if item.kind in {"barcode", "mrn", "other"})
        long = (item for item in numbers if sum(map(str.isdigit, item.text)) > 5)
        return distinct(HeaderValue(item.kind, item.text, "metadata") for item in long)


def has_the_same_planes(export: Contents, sources: Sequence[Contents]) -> bool:
    """Then there is no ink to test: whatever can be read was read in the export."""
    theirs = [plane for source in sources for plane in source.planes]
    if export.pyramid or [(one.place, one.size) for one in theirs] != [(one.place, one.size) for one in export.planes]:
        return False
    return all(np.array_equal(old.pixels(), new.pixels()) for old, new in zip(theirs, export.planes, strict=True))


def around_frame(clip: Contents, frame: int, *, exact: bool) -> Contents:
    """For a clip that was split into files, each of which would otherwise be compared with every frame."""
    reach = 0 if exact else _FRAMES_EITHER_SIDE
    if len(clip.planes) <= 2 * reach + 1 or any(plane.place != PIXELS for plane in clip.planes):
        return clip
    near = clip.planes[max(frame - reach, 0) : frame + reach + 1]
    return replace(clip, planes=tuple(replace(plane, frame=number) for number, plane in enumerate(near)))


def read_drawn(sources: Sequence[Contents], export: Contents, reader: PictureReader, known: KnownText) -> Drawn:
    """The text in each original's pictures, and the middle of each, away from any text, to be kept."""
    drawn = Drawn()
    exported = {(plane.place, plane.frame, plane.size): plane for plane in export.planes}
    one_frame = _frames(export) == 1
    earlier_frames = 0
    for asset, source in enumerate(sources):
        identifiers: dict[Identifier, TextLine | None] = {}
        keeps = []
        for plane, scan in reader.scan(source.planes, [source]):
            is_first = bool(scan) and not plane.frame
            scan = scan or Scan()
            if (is_first or scan.lines or scan.barcodes) and not (plane.shown or plane.place == "palette"):
                frame = plane.frame if plane.place != PIXELS else 0 if one_frame else earlier_frames + plane.frame
                change = _Change(plane, exported.get((plane.place, frame, plane.size)))
                if is_first:
                    scan = reread(scan, plane.pixels(), change.painted_lines(scan.lines), expected=True)
                for item, line in change.to_test(sort_text(scan, known, unmasked=True), drawn):
                    one = Identifier(kind=item.kind, text=item.text, place=plane.place, frame=plane.frame, box=item.box)
                    identifiers.setdefault(one, line)
            if plane.place == PIXELS:
                boxes = [*(line.box for line in scan.lines), *(code.box for code in scan.barcodes)]
                keeps += [Keep(frame=plane.frame, box=box) for box in cells_to_keep(plane.pixels(), plane.size, boxes)]
        earlier_frames += _frames(source)
        drawn.keys.append(AssetKey(file="original", identifiers=tuple(identifiers), keep=tuple(keeps)))
        drawn.other_text |= {(asset, position): line for position, line in enumerate(identifiers.values()) if line}
    return drawn


class _Change:
    """A picture of an original, and the export's in its place if that lies exactly over it."""

    def __init__(self, before: Plane, after: Plane | None) -> None:
        self._pixels = decode(before)
        is_over = after and step_likeness(decode(after), self._pixels) >= _LEAST_LIKENESS_IF_UNMOVED
        self._before, self._after = before, after if is_over else None

    def painted_lines(self, read: Sequence[TextLine]) -> Iterator[Box]:
        """Where a tool changed a strip in which nothing was read, and on to either side: it may have seen more."""
        if not self._after or self._comparison.is_lossy:
            return
        changed = cv2.morphologyEx(self._comparison.changed, cv2.MORPH_CLOSE, np.ones((1, _WIDEST_SPACE_PX), np.uint8))
        parts = cv2.connectedComponentsWithStats(changed)[2][1:].tolist()
        for left, top, width, height, _ in sorted(parts, key=lambda part: -part[4])[:_MOST_STRIPS]:
            box = left, top, left + width, top + height
            if height in _STRIP_HEIGHTS_PX and width >= height and not on_line(box, read):
                reach = _HEIGHTS_BESIDE_A_STRIP * height
                yield grow((left - reach, top, box[2] + reach, box[3]), 0, self._before.size)

    def to_test(self, text: SortedText, drawn: Drawn) -> Iterator[tuple[FoundText, TextLine | None]]:
        """What the ink tests must judge, with its line if it is only text. The rest is noted in `drawn`.

        A box from reading may take in a label, a neighbouring line or some tissue, which an honest tool leaves. So a
        known value's box is drawn in to a fill that covers most of it, and other text is tested only where it was
        changed by something other than a fill.
        """
        shaped = [item for _, items in text.by_form for item in items]
        rest = [line for line in text.rest if len(line.text) > 2]
        drawn.identifiers += (*text.known, *shaped)
        self._note_names(shaped, rest, drawn)
        if self._after:
            by_form = ((line, [item for item in items if self._is_kept(item.box)]) for line, items in text.by_form)
            words = (tuple(word for word in line.words if self._is_kept(word.box)) for line in text.rest)
            kept = SortedText([], [each for each in by_form if each[1]], list(map(TextLine, filter(None, words))))
            marks = (*(item.box for item in shaped), *(word.box for line in rest for word in line.words))
            kept.rest += (TextLine((Word("", part, 0),)) for box in marks for part in self._beside_a_fill(box))
            drawn.kept[self._after] = kept
        for item in text.known:
            if item.kind == "barcode":
                yield item, None
                continue
            _, top, _, bottom = box = self._strokes(item.box)
            yield item._replace(box=(letters := self._within_a_fill(box, len(item.text)))), None
            # The rest of its length is tissue or faint letters, which it takes a person to tell apart.
            if letters[2] - letters[0] < _MOST_OF_A_BOX * (item.box[2] - item.box[0]):
                whole = item._replace(kind="other", box=(item.box[0], top, item.box[2], bottom))
                yield whole, TextLine((Word(item.text, whole.box),))
        others = [(FoundText("other", line.text, line.box, ""), line) for line in rest]
        for item, line in (*((item, None) for item in shaped), *others):
            box = item.box if item.kind == "barcode" else self._strokes(item.box)
            if item.kind == "barcode" or not self._after:
                yield item._replace(box=box), line
            elif not self._is_kept(item.box) and (part := self._changed_in(box)) and not self._is_filled(part):
                yield item._replace(box=part), line

    def _strokes(self, box: Box) -> Box:
        return around_strokes(self._pixels, box)

    def _note_names(self, shaped: Sequence[FoundText], rest: Sequence[TextLine], drawn: Drawn) -> None:
        masked = [tuple(word for word in line.words if self._is_gone(word.box)) for line in rest]
        names = [item.text for item in shaped if item.kind == "name"]
        if names or any(masked):
            from phigate.audit.proper_names import name_words

            drawn.names.update(*(name_words(name, sure=True) for name in names))
            drawn.names.update(*(name_words(TextLine(words).text, sure=False) for words in masked if words))

    @cached_property
    def _comparison(self) -> Comparison:
        assert self._after
        load = cache(decode)
        return Comparison(Picture(0, 0, self._before, load), Picture(0, 0, self._after, load), IDENTITY)

    def _is_kept(self, box: Box) -> bool:
        before, after = (one.pixels[region(box)] for one in (self._comparison.source, self._comparison.export))
        if np.array_equal(before, after):
            return True
        steps = (np.diff(grey(one).astype(np.float32)) for one in (before, after))
        return before.shape[1] > 1 and abs(correlation(*steps)) >= _LEAST_CORRELATION_IF_KEPT

    def _is_gone(self, box: Box) -> bool:
        return bool(self._after) and is_flat(self._comparison.export.pixels[region(self._strokes(box))])

    def _changed_in(self, box: Box) -> Box | None:
        part = bounding_box(self._comparison.changed[region(box)] > 0)
        return part and (box[0] + part[0], box[1] + part[1], box[0] + part[2], box[1] + part[3])

    def _is_filled(self, part: Box) -> bool:
        changed = self._comparison.changed[region(part)] > 0
        return is_flat(self._comparison.export.pixels[region(part)][changed][None])

    def _beside_a_fill(self, box: Box) -> list[Box]:
        """The ends of a word, of a few letters or more, that a fill stops short of."""
        if not ((part := self._changed_in(box)) and self._is_filled(part)):
            return []
        left, top, right, bottom = box
        ends = (left, top, part[0], bottom), (part[2], top, right, bottom)
        return [end for end in ends if end[2] - end[0] >= _SHORTEST_END * (bottom - top)]

    def _within_a_fill(self, box: Box, characters: int) -> Box:
        if not (self._after and (part := self._changed_in(box)) and self._is_filled(part)):
            return box
        length, height = box[2] - box[0], box[3] - box[1]
        if length > _WIDEST_CHARACTER * characters * height:  # it has run on into the ground
            length = round(_USUAL_CHARACTER * characters * height)
        covered = min((part[2] - part[0]) / length, (part[3] - part[1]) / height)
        return part if covered >= _MOST_OF_A_BOX else box


def judge_ink(export: Contents, sources: Sequence[Contents], drawn: Drawn, rules: OracleRules) -> list[Finding]:
    from phigate.oracle.damage.containers import check_containers
    from phigate.oracle.inspection import inspect_pictures

    case = case_of(drawn.keys)
    verdict = inspect_pictures(case, sources, [export], (), rules=rules)
    findings = [*verdict.findings, *check_containers(case, sources, [export], verdict.pairs)]
    # Nobody said what must be kept, so only a change to most of it is damage. Frames may have gone to other files.
    changed = {(item.asset, item.keep) for item in findings if item.code == "keep_changed"}
    kept_frames, all_frames = _frames(export), sum(map(_frames, sources))
    keeps = sum(len(key.keep) for key in drawn.keys) * min(kept_frames / max(all_frames, 1), 1)
    ignored = {"missing_export", "text_lost"}
    if len(changed) <= keeps / 2:
        ignored.add("keep_changed")
    if kept_frames == 1 or any(source.format != export.format for source in sources):
        ignored.add("frames_changed")
    return [item for item in findings if item.code not in ignored]


def _frames(contents: Contents) -> int:
    return sum(plane.place == PIXELS for plane in contents.planes)
