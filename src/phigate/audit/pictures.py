"""What can be read in the pictures of a released file, and what is left there of its originals' text."""

from collections.abc import Container, Iterable, Sequence
from dataclasses import dataclass, field, replace

from phigate.audit.groups import TextGroup, group_of, layout_of
from phigate.audit.ink import Drawn
from phigate.audit.known_text import FoundText, KnownText
from phigate.audit.other_patients import OtherPatients
from phigate.audit.picture_text import SortedText, lies_in, sort_text
from phigate.audit.scanning import PictureReader, pixels_to_read
from phigate.audit.windows import window_of
from phigate.formats.contents import Contents, Unreadable
from phigate.model.findings import Finding
from phigate.model.geometry import Box, overlaps
from phigate.model.places import PIXELS
from phigate.text_finder.results import Scan, TextLine, Word

_FEW_LETTERS = 4
_SURE = 0.9


@dataclass
class PictureText:
    """What was found in the pictures of a released file."""

    export: Contents
    sources: Sequence[Contents]
    findings: list[Finding] = field(default_factory=list)
    # Each with the finding that stands unless the text is decided on, if it has an identifier's form.
    groups: list[tuple[TextGroup, Finding | None]] = field(default_factory=list)
    # The boxes of the text in each picture that was read, by its index.
    boxes: dict[int, list[Box]] = field(default_factory=dict)

    def read(
        self, reader: PictureReader, known: KnownText, others: OtherPatients, stand_ins: Container[str], drawn: Drawn
    ) -> None:
        window = window_of(self.export, self.sources)
        planes = () if window and window.is_blank() else self.export.planes
        indexes = {plane: index for index, plane in enumerate(planes)}
        shown: dict[int, list[Box]] = {}
        try:
            for plane, scan in reader.scan(planes, self.sources or [self.export]):
                if scan is None and plane not in drawn.kept:
                    continue
                scan = window.without_anatomy(scan) if window and scan else scan or Scan()
                self.boxes[indexes[plane]] = boxes = [line.box for line in scan.lines]
                if plane.place == PIXELS:
                    shown[plane.frame] = boxes
                elif plane.place == "palette":  # whose indexes show all that the picture does
                    scan = Scan([line for line in scan.lines if _is_clear(line.box, shown.get(plane.frame, ()))])
                text = sort_text(scan, known, others, stand_ins, drawn.names)
                self._add(indexes[plane], _with_kept(text, drawn.kept.get(plane, SortedText()), scan.lines))
        except Unreadable as error:
            code, place, detail, _ = error.problem
            self.findings.append(Finding(code=code, channel=place, export=0, detail=detail))

    def add_ink(self, findings: Iterable[Finding], drawn: Drawn) -> None:
        """What is left of text that is no identifier goes to review, unless it was read as it is now."""
        read = {(item.channel, item.kind) for item in self.findings if item.code == "text_read"}
        for item in findings:
            if not (line := drawn.other_text.get((item.asset, item.identifier)) or self._if_misplaced(item, drawn)):
                if item.code != "ink_untouched" or (item.channel, item.kind) not in read:
                    self.findings.append(replace(item, identifier=None))  # its index is not one of the header's key
            elif item.plane is not None and item.box and _is_clear(item.box, self.boxes.get(item.plane, ())):
                self._add(item.plane, SortedText(rest=[TextLine((Word(line.text, item.box),))]))

    def _if_misplaced(self, item: Finding, drawn: Drawn) -> TextLine | None:
        """Where a few letters of a word lie is a guess. If nothing is read there now, it may be tissue."""
        if item.code != "ink_untouched" or item.asset is None or item.identifier is None or item.plane is None:
            return None
        text = drawn.keys[item.asset].identifiers[item.identifier].text
        if item.box and len(text) <= _FEW_LETTERS and _is_clear(item.box, self.boxes.get(item.plane, ())):
            return TextLine((Word(text, item.box),))
        return None

    def _add(self, index: int, text: SortedText) -> None:
        plane = self.export.planes[index]
        layout, pixels = layout_of((*self.sources, self.export)[0], plane), pixels_to_read(plane)
        leak = Finding(code="text_read", channel=plane.place, export=0, plane=index)
        for item in text.known:
            code = "barcode_readable" if item.kind == "barcode" else leak.code
            self.findings.append(replace(leak, code=code, kind=item.kind, box=item.box, detail=item.how))
        for line, items in text.by_form:
            group = group_of(line, plane, pixels, layout, exact=True)
            self.groups += [(group, replace(leak, kind=i.kind, box=i.box, detail=i.how)) for i in items]
        self.groups += [(group_of(line, plane, pixels, layout), None) for line in text.rest]


def _with_kept(text: SortedText, kept: SortedText, lines: Sequence[TextLine]) -> SortedText:
    """Add what only the original's reading shows. `lines` are the export's."""
    # With its value masked, a label may read as one for the first time.
    labels = [word for line in lines for word in line.words if word.text.endswith(":") and word.confidence >= _SURE]
    found = [item.box for item in (*text.known, *(item for _, items in text.by_form for item in items))]
    for _, items in kept.by_form:
        if missed := [item for item in items if _is_clear(item.box, found) and not _is_among(item, labels)]:
            # The rest of its line may have been masked.
            text.by_form.append((TextLine(tuple(Word(item.text, item.box) for item in missed)), missed))
            text.rest = [line for line in text.rest if not all(_is_in(word, missed) for word in line.words)]
    text.rest += [line for line in kept.rest if _is_clear(line.box, (own.box for own in lines))]
    return text


def _is_among(item: FoundText, words: Iterable[Word]) -> bool:
    return any(lies_in(item, word) and len(word.text) > len(item.text) for word in words)


def _is_in(word: Word, items: Iterable[FoundText]) -> bool:
    return any(lies_in(item, word) for item in items)


def _is_clear(box: Box, others: Iterable[Box]) -> bool:
    """None of the others reaches the middle of its height. Those of neighbouring lines often touch."""
    left, top, right, bottom = box
    margin = (bottom - top) // 3
    return not any(overlaps((left, top + margin, right, bottom - margin), other) for other in others)
