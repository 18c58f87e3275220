"""A case's identifiers, each unlike all the others, so that a finding points to one place."""

import io
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from itertools import count

from phigate.corpus.canvas import Canvas, Span
from phigate.corpus.people import make_name, make_phone, plain_letters, with_digits
from phigate.corpus.recipe import CaseRecipe
from phigate.formats.signatures import container_of
from phigate.model.answers import AssetKey, Identifier
from phigate.model.exchange import AssetKind, VisionAsset
from phigate.model.tags import tag_path

File = tuple[VisionAsset, AssetKey]

# Four legible characters are a leak, so no two values have four in a row in common.
_RUN = 4
# Long enough not to turn up by chance, short enough for an overlay, and in the letters that every format can hold.
_PLAIN_NAME = re.compile("[A-Za-zÀ-ÿ]{5,9} [A-Za-zÀ-ÿ]{5,9}")
_MOST_DRAWS = 100
_PICTURE_TAGS = {"icon": "00880200/7FE00010", "overlay": "60003000"}
# Surnames that are also words of the formats themselves, or of our own captions.
_FORMAT_WORDS = "black white green brown roman helvetica courier adobe marks fields pages parent normal little blank"


class Secrets:
    def __init__(self, recipe: CaseRecipe) -> None:
        self.rng = recipe.rng("secrets")
        self.marker = recipe.marker
        self._language = recipe.language
        self._taken = _runs(recipe.marker) | _runs(_FORMAT_WORDS)
        self._hidden: list[Identifier] = []

    def name(self, pattern: str = "{given} {family}") -> str:
        names = (make_name(self.rng, self._language) for _ in count())
        plain = (name for name in names if _PLAIN_NAME.fullmatch(name.full))
        return self._fresh(lambda: pattern.format_map(vars(next(plain))))

    def number(self) -> str:
        # Its letter is no hex digit and starts no record number, so it is in no UID, digest or other case.
        return self._fresh(lambda: self.rng.choice("GJLSYZ") + with_digits(self.rng, "%#######"))

    def phone(self) -> str:
        return self._fresh(lambda: make_phone(self.rng, self._language))

    def day(self, from_year: int, to_year: int) -> str:
        """A date as DICOM spells it."""
        days = 365 * (to_year - from_year)
        return self._fresh(lambda: f"{date(from_year, 1, 2) + timedelta(self.rng.randrange(days)):%Y%m%d}")

    def hide(self, place: str, kind: str, text: str, *conditions: str) -> str:
        """Record a value that the file being made holds as text, and give it back."""
        self._hidden.append(Identifier(kind=kind, text=text, place=place, conditions=conditions))
        return text

    def hide_name(self, place: str, *conditions: str) -> str:
        return self.hide(place, "name", self.name(), *conditions)

    def hide_number(self, place: str, *conditions: str) -> str:
        return self.hide(place, "accession", self.number(), *conditions)

    def name_span(self, *conditions: str) -> Span:
        return Span(self.name(), "name", conditions)

    def number_span(self, *conditions: str) -> Span:
        return Span(self.number(), "accession", conditions)

    def telling_path(self, suffix: str) -> str:
        """A path whose folder and file are each named for an identifier."""
        folder = self.hide("file_name", "name", self.name("{family}_{given}"), "folder")
        return f"{folder}/{self.hide_number('file_name', 'file')}{suffix}"

    def file(self, name: str, payload: bytes, kind: AssetKind, drawn: Sequence[Canvas] = ()) -> File:
        """Finish a file. Its key has what was drawn in it, and all that was hidden since the last file."""
        identifiers = (*(item for canvas in drawn for item in canvas.identifiers), *self._hidden)
        self._hidden = []
        if container_of(payload) == "dicom":
            identifiers = _with_tags(identifiers, payload)
        key = AssetKey(file=name, identifiers=identifiers, keep=tuple(k for canvas in drawn for k in canvas.keeps))
        return VisionAsset(payload=payload, kind=kind, name=name), key

    def stray_file(self) -> File:
        note = f"Transfer log\nsent 1 of 1 for {self.hide_name('text_file')}\n"
        return self.file("transfer.txt", note.encode(), "other")

    def _fresh(self, draw: Callable[[], str]) -> str:
        # The draws can run out only for a phone number, whose fictional prefix may be in the record number by chance.
        for _ in range(_MOST_DRAWS):
            text = draw()
            if self._taken.isdisjoint(_runs(text)):
                break
        self._taken |= _runs(text)
        return text


def _with_tags(identifiers: Sequence[Identifier], payload: bytes) -> tuple[Identifier, ...]:
    """Name the attribute that holds each identifier of a DICOM file, where one does."""
    import pydicom

    from phigate.corpus.dicom_file import attribute_texts

    texts = [(tag_path(tags), text) for tags, _, text in attribute_texts(pydicom.dcmread(io.BytesIO(payload)))]

    def tag_of(item: Identifier) -> str | None:
        if item.box:
            return _PICTURE_TAGS.get(item.place)
        return next((tag for tag, text in texts if item.text in text), None)

    return tuple(replace(item, tag=tag_of(item)) for item in identifiers)


def _runs(text: str) -> set[str]:
    plain = re.sub(r"[\W_]", "", plain_letters(text))
    return {plain[start : start + _RUN] for start in range(len(plain) - _RUN + 1)}
