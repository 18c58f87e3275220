"""Sorting the text in a picture into known values, text with an identifier's form, and the rest."""

from collections.abc import Collection, Container, Iterator, Sequence
from dataclasses import dataclass, field

from phigate.audit.known_text import FoundText, KnownText, without_label
from phigate.audit.other_patients import OtherPatients
from phigate.audit.upright import moved, to_upright
from phigate.formats.contents import Text
from phigate.model.folding import letters_and_digits
from phigate.model.geometry import overlaps
from phigate.model.places import PIXELS
from phigate.text_finder import Scan, TextLine, Word

BY_FORM = "an identifier's form"


@dataclass
class SortedText:
    known: list[FoundText] = field(default_factory=list)
    # A decision can clear these, as for a scanner's part number.
    by_form: list[tuple[TextLine, list[FoundText]]] = field(default_factory=list)
    rest: list[TextLine] = field(default_factory=list)


def sort_text(
    scan: Scan,
    known: KnownText,
    others: OtherPatients | None = None,
    stand_ins: Container[str] = (),
    seen: Collection[str] = (),
    *,
    unmasked: bool = False,
) -> SortedText:
    """`stand_ins` has the squeezed pseudonyms of the new header, which a tool may have drawn.

    `seen` has the folded words of the names that the original's pictures showed. Only in an `unmasked` picture is
    a label sure to stand before its own value.
    """
    found = SortedText()
    symbols = [TextLine((Word(code.text or "", code.box, float(bool(code.text))),)) for code in scan.barcodes]
    in_order = sorted(_forms(scan.lines, stand_ins, seen, unmasked), key=lambda item: item.kind != "other")
    forms = list({item.box: item for item in in_order}.values())
    reread = [item for line in scan.other_readings for item in known.find(line)]
    for line in (*scan.lines, *symbols):
        sightings = known.find(line)
        seen_first = [Word(item.text, item.box) for item in sightings]
        on_it = (item for item in reread if overlaps(item.box, line.box))
        sightings += [item for item in on_it if not any(lies_in(item, word) for word in seen_first)]
        if others and not sightings:
            markers = (marker for marker, _ in others.in_texts([Text(PIXELS, line.text)]))
            sightings = [FoundText(marker.kind, line.text, line.box, "another file's value") for marker in markers]
        if line in symbols:
            sightings = [FoundText("barcode", line.text, line.box, "a known value")] if sightings else []
            is_new = not line.text or letters_and_digits(line.text) in stand_ins
            shaped = [] if sightings or is_new else [FoundText("barcode", line.text, line.box, "a barcode")]
        else:
            on_line = (item for item in forms if any(lies_in(item, word) for word in line.words))
            shaped = [item for item in on_line if not any(overlaps(item.box, other.box) for other in sightings)]
        found.known += sightings
        if shaped:
            found.by_form.append((line, shaped))
        # A policy may excuse a date, and not the name beside it.
        taken = sightings + shaped
        if rest := tuple(word for word in line.words if not any(lies_in(item, word) for item in taken)):
            found.rest.append(TextLine(rest))
    return found


def lies_in(item: FoundText, word: Word) -> bool:
    left, top, right, bottom = word.box
    inside = left <= (item.box[0] + item.box[2]) / 2 < right and top <= (item.box[1] + item.box[3]) / 2 < bottom
    return inside or (item.box[0] <= left and item.box[1] <= top and right <= item.box[2] and bottom <= item.box[3])


def _forms(
    lines: Sequence[TextLine], stand_ins: Container[str], seen: Collection[str], unmasked: bool
) -> Iterator[FoundText]:
    # Every form takes a few characters, and its word lists a second to load.
    if not any(len(line.text) > 2 for line in lines):
        return
    from phigate.audit.forms import find_forms
    from phigate.audit.labelled_names import labelled_names

    turn = to_upright(lines)
    lines = [TextLine(moved(line.words, turn)) for line in lines]
    labelled = (("name", words) for words in labelled_names(lines if unmasked else ()))
    for kind, words in (*labelled, *find_forms(lines, seen)):
        found = moved(words, turn.inverse)
        if letters_and_digits(" ".join(word.text for word in found)) not in stand_ins:
            # The rule that a name is written on may be read as its last word again.
            thickness = [min(right - left, bottom - top) for left, top, right, bottom in (word.box for word in found)]
            letters = (word for word, own in zip(found, thickness, strict=True) if 3 * own >= max(thickness))
            yield from without_label(kind, letters if kind == "name" else found, BY_FORM)
