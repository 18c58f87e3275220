"""Grouping the text that needs a decision by its wording and its scanner's layout."""

import hashlib
import re
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple

import cv2
import numpy as np

from phigate.corpus.file_key.names import possible_names_in
from phigate.formats.contents import Contents, Pixels, Plane
from phigate.formats.display import window
from phigate.model.folding import fold
from phigate.model.geometry import grow, region
from phigate.model.places import PIXELS, describe_place
from phigate.oracle.text.passages import Role, Spot
from phigate.text_finder import TextLine

_MAKER, _MODEL, _MODALITY = 0x00080070, 0x00081090, 0x00080060
# Measurements, settings and times of day change from frame to frame. A longer number may be somebody's.
_AMOUNT = re.compile(r"(?<!\d)\d{1,3}(?:[.,]\d{1,3})?(?!\d)")
_THREE_PARTS = re.compile(r"\d([-/.])\d\d?\1\d")
_SPACED_DATE = re.compile(r"(?<![\d.:])[0-3]?\d([-/.,]? )[0-3]?\d\1\d\d(?![\d.:])")
_MOST_AMOUNTS = 3
_PROSE = {"free_text", "report_item", "sequence"}
_NOTES = {"text_file", "annotation", "form_field", "outline", "hidden_text"}
_IN_HEADERS = "Descriptions and reports"
_CONTEXT_PX, _WIDEST_CROP_PX = 6, 900


class TextGroup(NamedTuple):
    """Lines that one decision covers. It may hold private text."""

    # The same in every audit. It begins with a letter, so that no spreadsheet takes it for a number.
    id: str
    layout: str
    wording: str
    # One of the lines, as a PNG. Text from a header has none.
    crop: bytes


def layout_of(contents: Contents, plane: Plane) -> str:
    """`contents` is the original's where there is one, since a tool may drop the scanner's name."""
    header = contents.header
    scanner = " ".join(filter(None, map(header.text, (_MAKER, _MODEL, _MODALITY)))) if header else contents.format
    place = "" if plane.place == PIXELS else f", {describe_place(plane.place)}"
    return f"{scanner or 'DICOM'}, {plane.size[0]}×{plane.size[1]}{place}"


def group_of(line: TextLine, plane: Plane, pixels: Pixels, layout: str, *, exact: bool = False) -> TextGroup:
    """With `exact`, its numbers count too."""
    wording = line.text if exact else _generalised(line.text)
    key = "".join(sign for sign in fold(wording) if sign.isalnum() or sign == "#")
    left, top, right, bottom = line.box
    # What could not be read may be another name each time, so only the same marks make a group.
    long_side, short_side = sorted((right - left, bottom - top), reverse=True)
    if any(not word.text for word in line.words) or long_side > 1.5 * short_side * (len(line.text) + 1):
        marks = _view(plane, pixels[region(line.box)])[..., 0]
        key += hashlib.sha256(np.packbits(marks > (int(marks.min()) + int(marks.max())) / 2).tobytes()).hexdigest()
        wording = f"{wording} (not all read)".strip()
    around = grow(line.box, _CONTEXT_PX, plane.size)
    view = _view(plane, pixels[region(around)])[..., ::-1]
    # Dim the neighbouring lines, so that it is plain which one is meant.
    crop = (view // 3 + np.uint8(np.median(view) * 2 / 3)).astype(np.uint8)
    own = region(grow((left - around[0], top - around[1], right - around[0], bottom - around[1]), 1, plane.size))
    crop[own] = view[own]
    if (scale := _WIDEST_CROP_PX / max(crop.shape)) < 1:
        size = max(round(crop.shape[1] * scale), 1), max(round(crop.shape[0] * scale), 1)
        crop = np.asarray(cv2.resize(crop, size, interpolation=cv2.INTER_AREA), np.uint8)
    return TextGroup(_id(f"{layout}\0{exact}\0{key}"), layout, wording, cv2.imencode(".png", crop)[1].tobytes())


def doubtful_names(contents: Contents) -> Iterator[TextGroup]:
    """Words in a description, a report or a note that may be somebody's name, and are not known to be."""
    for text in contents.texts:
        is_attribute = text.place in _PROSE and text.tag and Spot(None, text.place, text.tag).role is Role.TEXT
        if is_attribute or text.place in _NOTES:
            for name in chain.from_iterable(map(possible_names_in, text.value.splitlines())):
                yield TextGroup(_id(f"{_IN_HEADERS}\0{fold(name)}"), _IN_HEADERS, name, b"")


def _id(key: str) -> str:
    return f"t{hashlib.sha256(key.encode(errors='replace')).hexdigest()[:16]}"


def _generalised(text: str) -> str:
    """Many short numbers in a row may be one long one, as a telephone number is, and three may be a date."""
    if _SPACED_DATE.search(text):
        return text
    generalised = " ".join(word if _may_identify(word) else _AMOUNT.sub("#", word) for word in text.split())
    return text if re.search(rf"(?:#[\W_]*?){{{_MOST_AMOUNTS + 1}}}", generalised) else generalised


def _may_identify(word: str) -> bool:
    """A date or a code that was not recognised as one."""
    word = re.sub(r"^\D*", "", word)  # a label's colon or stop is no time's or decimal's
    digits = sum(map(str.isdigit, word))
    return (digits >= 4 and bool(_THREE_PARTS.search(word))) or (digits >= 6 and ":" not in word and "." not in word)


def _view(plane: Plane, crop: Pixels) -> Pixels:
    return window(np.ascontiguousarray(crop[..., : 3 if crop.shape[2] >= 3 else 1]), plane.value_range)
