"""Sorting the text in a picture into known values, text with an identifier's form, and the rest."""

import re
from collections.abc import Container, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise

from phigate.audit.known_text import FoundText, KnownText, without_label
from phigate.audit.other_patients import OtherPatients
from phigate.corpus.file_key import values_inside
from phigate.corpus.file_key.names import full_names_in, is_listed_name, is_lone_name, is_working_word
from phigate.corpus.file_key.values import identifies
from phigate.formats.contents import Text
from phigate.model.folding import fold, squeeze
from phigate.model.geometry import overlaps
from phigate.model.places import PIXELS
from phigate.text_finder import Scan, TextLine, Word

# The forms that are an identifier's and nothing else's. Postcodes and short codes are like probes and presets.
_KIND_BY_FORM = {
    "date": "date",
    "contact": "email",
    "age": "age",
    "labelled_name": "name",
    "titled_name": "name",
    "labelled_address": "address",
    "labelled_number": "mrn",
    "institution": "institution",
    "number": "other",
    "code": "other",
}
_FEWEST_DIGITS = {"labelled_number": 4, "date": 3, "labelled_address": 1}
_LONG_NUMBER = re.compile(
    r"(?<![\d.,])\d{7,}(?![.,]\d)|\d{3}[-.) ]{1,2}\d{2,3}[-. ]\d{4}|[A-Z](?:-?\d){6,}"
    r"|(?=(?:-?\d){8})\d{2,}(?:-\d{2,}){2}"
)
_NAME_PART = re.compile(r"(?<![^\W_])[^\W\d_]{2,}(?![^\W_])")
_INSTITUTION = re.compile(r"hos?pita(?:l|lier)|(?:poli|poly)?[ck]lini(?:c|ca|que|k|kum)|infirmary|institut[eo]?")
# A French hospital's, before its town. On an echocardiogram, CH is a chamber.
_HOSPITAL_INITIALS = {"CH", "CHR", "CHU", "CHRU"}
_TITLES = {"dr", "dra", "mrs", "mme", "prof"}
# Tissue is now and then read as a few doubtful characters.
_LEAST_CONFIDENCE = 0.3


@dataclass
class SortedText:
    known: list[FoundText] = field(default_factory=list)
    # A decision can clear these, as for a scanner's part number.
    by_form: list[tuple[TextLine, list[FoundText]]] = field(default_factory=list)
    rest: list[TextLine] = field(default_factory=list)


def sort_text(
    scan: Scan, known: KnownText, others: OtherPatients | None = None, stand_ins: Container[str] = ()
) -> SortedText:
    """`stand_ins` has the squeezed pseudonyms of the new header, which a tool may have drawn."""
    found = SortedText()
    symbols = [TextLine((Word(code.text or "", code.box, float(bool(code.text))),)) for code in scan.barcodes]
    # A date is a long number too, and a policy that keeps dates must see it as a date.
    by_box = {item.box: item for item in sorted(_forms(scan.lines, stand_ins), key=lambda item: item.kind != "other")}
    forms = list(by_box.values())
    for line in (*scan.lines, *symbols):
        sightings = known.find(line)
        if others and not sightings:
            markers = others.in_text(Text(PIXELS, line.text))
            sightings = [FoundText(marker.kind, line.text, line.box, "another file's value") for marker in markers]
        if line in symbols:
            sightings = [FoundText("barcode", line.text, line.box, "a known value")] if sightings else []
            is_new = not line.text or squeeze(fold(line.text)) in stand_ins
            shaped = [] if sightings or is_new else [FoundText("barcode", line.text, line.box, "a barcode")]
        else:
            on_line = (item for item in forms if any(_lies_in(item, word) for word in line.words))
            shaped = [item for item in on_line if not any(overlaps(item.box, other.box) for other in sightings)]
        found.known += sightings
        if shaped:
            found.by_form.append((line, shaped))
        # A policy may excuse a date, and not the name beside it.
        taken = sightings + shaped
        if rest := tuple(word for word in line.words if not any(_lies_in(item, word) for item in taken)):
            found.rest.append(TextLine(rest))
    return found


def _lies_in(item: FoundText, word: Word) -> bool:
    left, top, right, bottom = word.box
    inside = left <= (item.box[0] + item.box[2]) / 2 < right and top <= (item.box[1] + item.box[3]) / 2 < bottom
    return inside or (item.box[0] <= left and item.box[1] <= top and right <= item.box[2] and bottom <= item.box[3])


def _forms(lines: Sequence[TextLine], stand_ins: Container[str]) -> Iterator[FoundText]:
    # Every form takes a few characters, and its word lists a second to load.
    if not any(len(line.text) > 3 for line in lines):
        return
    from phigate.redactor.language.forms import find_identifier_forms

    for form, found in (*find_identifier_forms(lines), *(named for line in lines for named in _proper_names(line))):
        kind, text = _KIND_BY_FORM.get(form), " ".join(word.text for word in found)
        if kind and _is_sure(form, found, text) and identifies(kind, text) and squeeze(fold(text)) not in stand_ins:
            yield from without_label(kind, found, "an identifier's form")


def _proper_names(line: TextLine) -> Iterator[tuple[str, Sequence[Word]]]:
    """A listed name beside another word that can only be a name, or after a title, and a hospital's name."""
    from phigate.redactor.language.lexicon import Kind, load_lexicon

    parts = [(word, part) for word in line.words for part in _NAME_PART.findall(word.text)]
    for at in (at for at, (_, part) in enumerate(parts) if _INSTITUTION.fullmatch(fold(part))):
        for word, part in parts[max(at - 2, 0) : at] + parts[at + 1 : at + 3]:
            if len(part) > 3 and part[0].isupper() and load_lexicon().kind(fold(part)) >= Kind.NAME:
                yield "institution", (word,)
    for (one, first), (other, second) in pairwise(parts):
        plain = [fold(part) for part in (first, second)]
        if plain[0] in _TITLES and second.istitle() and not is_working_word(second):
            yield "titled_name", (other,)
        elif first in _HOSPITAL_INITIALS and not re.search(r"\d\W?CH", line.text):
            if len(second) > 4 and second[0].isupper() and load_lexicon().kind(plain[1]) is Kind.NAME:
                yield "institution", (other,)
        elif all(part[0].isupper() and not is_working_word(part) for part in (first, second)):
            kinds = [load_lexicon().kind(part) for part in plain]
            is_rare = min(kinds) >= Kind.NAME and any(map(is_listed_name, plain)) and min(map(len, plain)) > 3
            if is_rare or (min(kinds) >= Kind.NAME_OR_WORD and any(full_names_in(f"{first} {second}"))):
                yield "labelled_name", tuple(dict.fromkeys((one, other)))


def _is_sure(form: str, found: Sequence[Word], text: str) -> bool:
    if max(word.confidence for word in found) < _LEAST_CONFIDENCE:
        return False
    if form in {"number", "code"}:
        return bool(_LONG_NUMBER.search(text) or values_inside(text, PIXELS))
    if form == "labelled_name":
        from phigate.redactor.language.lexicon import Kind, load_lexicon

        # Once the name is masked, its label stands before whatever came next.
        names = (name for name in re.findall(r"[^\W\d_]{3,}", fold(text)) if not load_lexicon().is_abbreviation(name))
        kinds = [load_lexicon().kind(name) for name in names]
        return Kind.NAME in kinds or kinds.count(Kind.UNKNOWN) > 1 or is_lone_name(text.title())
    return sum(map(str.isdigit, text)) >= _FEWEST_DIGITS.get(form, 0)
