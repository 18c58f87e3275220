"""Exports that were sorted into cases. A batch's or a gateway's are saved, so that a resumed run need not call it."""

import json
from dataclasses import dataclass, replace
from functools import cache
from itertools import count
from pathlib import Path
from typing import Any, Self

from phigate.candidates.found import Found
from phigate.candidates.leftovers import Leftover
from phigate.model.folders import replace_file
from phigate.model.payloads import write_payload
from phigate.model.user_files import read_json

_SAVED = "sorted.json"


@dataclass(frozen=True)
class SortedExports:
    # By index, each case that is in scope or that something in the folder speaks of.
    cases: dict[int, Found]
    # What the tool left behind that every case searches.
    shared_leftovers: list[Leftover]
    # Files of no case that can't be called clean, whatever the search finds.
    uncleared: int
    # The tool's own time on all the inputs.
    seconds: float | None

    def found(self, index: int) -> Found:
        found = self.cases[index]
        return replace(found, leftovers=[*found.leftovers, *self.shared_leftovers])

    def save(self, folder: Path) -> None:
        """The exports lie in `folder` already. Leftovers are copied there, since some go with the tool's worker."""

        def inside(path: Path) -> str:
            return path.relative_to(folder).as_posix()

        numbers = count()

        @cache
        def copied(leftover: Leftover) -> tuple[str, str, bool]:
            path = folder / "leftovers" / str(next(numbers))
            if file := leftover.read():
                write_payload(path, file.payload)
            return leftover.name, inside(path), leftover.is_new

        cases = {
            index: vars(found)
            | {"root": inside(found.root), "leftovers": list(map(copied, found.leftovers))}
            | {"files": {name: inside(path) for name, path in found.files.items()}}
            for index, found in self.cases.items()
        }
        fields = vars(self) | {"cases": cases, "shared_leftovers": list(map(copied, self.shared_leftovers))}
        replace_file(folder / _SAVED, [json.dumps(fields)])

    @classmethod
    def load(cls, folder: Path) -> Self:
        def leftovers(listed: list[Any]) -> list[Leftover]:
            return [Leftover(name, folder / path, is_new) for name, path, is_new in listed]

        def found(fields: dict[str, Any]) -> Found:
            files = {name: folder / path for name, path in fields["files"].items()}
            paths = {"root": folder / fields["root"], "files": files, "leftovers": leftovers(fields["leftovers"])}
            return Found(**fields | paths)

        saved = read_json(folder / _SAVED, role=f"the run's {_SAVED}")
        cases = {int(index): found(fields) for index, fields in saved["cases"].items()}
        return cls(cases, leftovers(saved["shared_leftovers"]), saved["uncleared"], saved["seconds"])

    @staticmethod
    def are_saved_in(folder: Path) -> bool:
        return (folder / _SAVED).is_file()
