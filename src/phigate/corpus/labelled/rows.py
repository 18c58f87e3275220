"""The labels file: a table of boxes, as a person or a spreadsheet saves it."""

import csv
import io
import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from phigate.model.errors import VisionGateError
from phigate.model.geometry import Box
from phigate.model.kinds import OTHER, known_kind
from phigate.model.places import PLACES
from phigate.model.user_files import read_text

KEEP = "keep"

_BOX_COLUMNS = ("left", "top", "width", "height")
_NEEDED_COLUMNS = ("file", "text", *_BOX_COLUMNS)
_COLUMNS = (*_NEEDED_COLUMNS, "kind", "frame", "place")
_OTHER_HEADINGS = {"filename": "file", "filepath": "file", "x": "left", "y": "top", "w": "width", "h": "height"}
_SEPARATORS = ",;\t|"
_NUMBER = re.compile(r"[-+]?\d{1,9}([.,]\d*)?(e[-+]?\d\d?)?")
_THOUSANDS_OR_DECIMAL = re.compile(r"[1-9][.,](?!000)\d{3}")

Rows = list[tuple[int, list[str]]]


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
    return VisionGateError(f"the labels file, line {line}: {cause}")


def read_labels(path: Path) -> list[Label]:
    headings, rows = _find_table(read_text(path, role="the labels file"))
    labels = [_label(line, headings, cells) for line, cells in rows if _headings(cells) != headings]
    if not labels:
        raise VisionGateError("the labels file has no rows under its header")
    return list(dict.fromkeys(labels))


def _find_table(text: str) -> tuple[list[str], Rows]:
    """The header is the first row that has the needed columns, under whichever separator shows them."""
    fewest_missing = list(_NEEDED_COLUMNS)
    for separator in _SEPARATORS:
        rows = _rows(text, separator)
        for line, cells in rows:
            headings = _headings(cells)
            missing = [name for name in _NEEDED_COLUMNS if name not in headings]
            if repeated := [name for name in _COLUMNS if not missing and headings.count(name) > 1]:
                raise row_error(line, f"two columns stand for {repeated[0]}; remove one")
            if not missing:
                return headings, list(rows)
            fewest_missing = min(fewest_missing, missing, key=len)
    raise VisionGateError(
        f"the labels file has no column for {', '.join(fewest_missing)}; its header must be {','.join(_NEEDED_COLUMNS)}"
    )


def _rows(text: str, separator: str) -> Iterator[tuple[int, list[str]]]:
    reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = reader.line_num + 1
    except csv.Error:
        raise row_error(line, "is not CSV; look for a quote that is never closed") from None


def _headings(cells: list[str]) -> list[str]:
    plain = (re.sub(r"\(.*\)|[\W_]", "", cell.casefold()) for cell in cells)
    return [_OTHER_HEADINGS.get(name, name) for name in plain]


def _label(line: int, headings: list[str], cells: list[str]) -> Label:
    if any(map(_swallows_a_row, cells)):
        raise row_error(line, "has a quote that is not closed on its line, and takes in the next row; close it")
    if any(cells[len(headings) :]):
        raise row_error(line, "has more cells than the header; put quotes around a text that holds the separator")
    if len(cells) <= max(map(headings.index, _NEEDED_COLUMNS)):
        raise row_error(line, "has fewer cells than the header; remove it if it is a note, or look for an open quote")
    row = dict.fromkeys(_COLUMNS, "") | dict(zip(headings, cells, strict=False))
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


def _swallows_a_row(cell: str) -> bool:
    """A cell may run over lines, as an address does, but not with as many separators as a row has."""
    return "\n" in cell and max(map(cell.count, _SEPARATORS)) >= len(_NEEDED_COLUMNS) - 1
