"""A table in a CSV file, as a person or a spreadsheet saves it."""

import csv
import io
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from phigate.model.errors import VisionGateError
from phigate.model.user_files import read_text

_SEPARATORS = ",;\t|"

_Rows = Iterator[tuple[int, list[str]]]


@dataclass(frozen=True)
class Table:
    """Title rows, empty rows, other columns and any order of columns are fine."""

    # Names the file in an error, since its path may be private.
    role: str
    needed: tuple[str, ...]
    optional: tuple[str, ...] = ()
    other_headings: Mapping[str, str] = field(default_factory=dict)

    def read(self, path: Path) -> Iterator[tuple[int, dict[str, str]]]:
        """Each row's line number, and its cells by column."""
        headings, rows = self._find_header(read_text(path, role=self.role))
        for line, cells in rows:
            if self._headings(cells) != headings:
                self._check(line, headings, cells)
                yield line, dict.fromkeys(self.optional, "") | dict(zip(headings, cells, strict=False))

    def error(self, line: int, cause: str) -> VisionGateError:
        return VisionGateError(f"{self.role}, line {line}: {cause}")

    def _find_header(self, text: str) -> tuple[list[str], _Rows]:
        """The header is the first row that has the needed columns, under whichever separator shows them."""
        fewest_missing = list(self.needed)
        for separator in _SEPARATORS:
            rows = self._rows(text, separator)
            for line, cells in rows:
                headings = self._headings(cells)
                if not (missing := [name for name in self.needed if name not in headings]):
                    if repeated := [name for name in (*self.needed, *self.optional) if headings.count(name) > 1]:
                        raise self.error(line, f"two columns stand for {repeated[0]}; remove one")
                    return headings, rows
                fewest_missing = min(fewest_missing, missing, key=len)
        raise VisionGateError(
            f"{self.role} has no column for {', '.join(fewest_missing)}; its header must be {','.join(self.needed)}"
        )

    def _rows(self, text: str, separator: str) -> _Rows:
        reader = csv.reader(io.StringIO(text), delimiter=separator, skipinitialspace=True)
        line = 1
        try:
            for cells in reader:
                if any(cell.strip() for cell in cells):
                    yield line, [cell.strip() for cell in cells]
                line = reader.line_num + 1
        except csv.Error:
            raise self.error(line, "is not CSV; look for a quote that is never closed") from None

    def _headings(self, cells: list[str]) -> list[str]:
        plain = (re.sub(r"\(.*\)|[\W_]", "", cell.casefold()) for cell in cells)
        return [self.other_headings.get(name, name) for name in plain]

    def _check(self, line: int, headings: list[str], cells: list[str]) -> None:
        # A cell may run over lines, as an address does, but not with as many separators as a row has.
        fewest = max(len(self.needed) - 1, 3)
        if any("\n" in cell and max(map(cell.count, _SEPARATORS)) >= fewest for cell in cells):
            raise self.error(line, "has a quote that is not closed on its line, and takes in the next row; close it")
        if any(cells[len(headings) :]):
            raise self.error(line, "has more cells than the header; put quotes around a text that holds the separator")
        if len(cells) <= max(map(headings.index, self.needed)):
            raise self.error(line, "has fewer cells than the header; remove it if it is a note, or look for a quote")
