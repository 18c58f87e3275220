"""The labels file: a table of boxes, as a person or a spreadsheet saves it."""

import math
import re
from dataclasses import dataclass, field
from pathlib import Path

from phigate.corpus.tables import Table
from phigate.model.errors import VisionGateError
from phigate.model.geometry import Box
from phigate.model.kinds import OTHER, known_kind
from phigate.model.places import PLACES

KEEP = "keep"

_ROLE = "the labels file"
_BOX_COLUMNS = ("left", "top", "width", "height")
_OPTIONAL = ("kind", "frame", "place")
_OTHER_HEADINGS = {"filename": "file", "filepath": "file", "x": "left", "y": "top", "w": "width", "h": "height"}
_NUMBER = re.compile(r"[-+]?\d{1,9}([.,]\d*)?(e[-+]?\d\d?)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9][.,](?!000)\d{3}")


@dataclass(frozen=True)
class Label:
    """One row. With no box, it says that the file's picture shows no identifier."""

    line: int = field(compare=False)
    file: str = field(repr=False)
    text: str = field(repr=False)
    box: Box | None
    kind: str | None
    frame: int | None
    place: str | None


def row_error(line: int, cause: str) -> VisionGateError:
    return VisionGateError(f"{_ROLE}, line {line}: {cause}")


def read_labels(path: Path) -> list[Label]:
    table = Table(_ROLE, needed=("file", "text", *_BOX_COLUMNS), optional=_OPTIONAL, other_headings=_OTHER_HEADINGS)
    labels = [_label(line, row) for line, row in table.read(path)]
    if not labels:
        raise VisionGateError("the labels file has no rows under its header")
    return list(dict.fromkeys(labels))


def _label(line: int, row: dict[str, str]) -> Label:
    if not row["file"]:
        raise row_error(line, "file is empty; give the image's name on every row")
    kind = _kind(row["kind"])
    box = _box(line, row) if any(row[name] for name in ("text", *_BOX_COLUMNS)) else None
    if box and not row["text"] and kind != KEEP:
        raise row_error(line, "text is empty; give what the box shows")
    return Label(line, row["file"], row["text"], box, kind, _frame(line, row), _place(line, row["place"]))


def _box(line: int, row: dict[str, str]) -> Box:
    left, top, width, height = (_number(line, name, row[name]) for name in _BOX_COLUMNS)
    if width <= 1 or height <= 1:
        raise row_error(line, "width and height must be more than 1; give them in pixels")
    return math.floor(left), math.floor(top), math.ceil(left + width), math.ceil(top + height)


def _frame(line: int, row: dict[str, str]) -> int | None:
    if not row["frame"]:
        return None
    frame = _number(line, "frame", row["frame"])
    if frame < 0 or not frame.is_integer():
        raise row_error(line, "frame must be a whole number, counted from 0")
    return int(frame)


def _number(line: int, column: str, cell: str) -> float:
    digits = "".join(cell.casefold().removesuffix("px").split()).replace("−", "-")
    if _THOUSANDS_OR_DECIMAL.fullmatch(digits):
        raise row_error(line, f"{column} may hold a thousands separator or decimals; write a plain whole number")
    if not _NUMBER.fullmatch(digits):
        raise row_error(line, f"{column} is {'not a number' if cell else 'empty'}")
    return float(digits.replace(",", "."))


def _kind(cell: str) -> str | None:
    """Reports show the kind, so whatever is not in their vocabulary is `other`."""
    return None if not cell else KEEP if cell.casefold() == KEEP else known_kind(cell) or OTHER


def _place(line: int, cell: str) -> str | None:
    place = re.sub(r"[\s-]+", "_", cell.casefold())
    if place and place not in PLACES:
        raise row_error(line, "place is not known; give a side picture such as icon, label or macro")
    return place or None
