"""Listing what a tool left in a folder, without following a link or opening anything but ordinary files."""

import os
import re
import stat
from collections.abc import Container, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Self

from phigate.model.exchange import CandidateFailure
from phigate.model.payloads import MAP_ABOVE_BYTES, Payload, read_payload

# Limits for one case. Large files are mapped, so they count only towards the last.
MAXIMUM_ENTRIES = 20_000
MAXIMUM_DEPTH = 32
MAXIMUM_LOADED_BYTES = 4 * 2**30
MAXIMUM_BYTES = 64 * 2**30


@dataclass
class Listing:
    """A folder's files by relative name, the names that have no contents, and the first thing that was wrong."""

    files: dict[str, Payload] = field(default_factory=dict, repr=False)
    other_names: list[str] = field(default_factory=list, repr=False)
    failure: CandidateFailure | None = None

    @classmethod
    def of(cls, folder: Path) -> Self:
        listing = cls()
        if folder.is_symlink():
            listing.fail("linked_export")
        elif folder.is_dir():
            _FolderWalk(folder, listing).enter(folder, depth=0)
        elif folder.exists():
            listing.fail("unreadable_export")
        return listing

    def add(self, files: Mapping[str, Path]) -> None:
        """Add files of a folder that many cases share. Each path ends in its name."""
        walk = _FolderWalk(Path(), self, loaded_bytes=sum(len(payload) for payload in self.files.values()))
        for name, path in files.items():
            walk.root = path.parents[name.count("/")]
            walk.take(path, depth=0)

    def fail(self, failure: CandidateFailure) -> None:
        self.failure = self.failure or failure


def leaves(path: Path) -> Iterator[Path]:
    """All that lies at or under a path, but the folders that have something in them. No link is followed."""
    waiting = [path]
    while waiting:
        path = waiting.pop()
        inside = []
        with suppress(OSError):
            inside = list(path.iterdir()) if stat.S_ISDIR(path.lstat().st_mode) else []
        waiting += sorted(inside, key=lambda each: reading_order(each.name), reverse=True)
        if not inside:
            yield path


def unused_name(name: str, taken: Container[str]) -> str:
    return unused_name(f"_{name}", taken) if name in taken else name


def reading_order(name: str) -> tuple[list[list[str | tuple[int, str]]], str]:
    """A sort key that puts page-2 before page-10, and a file before its backup."""
    return [_with_numbers(part) for part in name.casefold().split("/")], name


def _with_numbers(part: str) -> list[str | tuple[int, str]]:
    pieces = re.split(r"0*([0-9]+)", part)
    return [(len(piece), piece) if index % 2 else piece for index, piece in enumerate(pieces)]


@dataclass
class _FolderWalk:
    root: Path
    listing: Listing
    entries: int = 0
    loaded_bytes: int = 0
    total_bytes: int = 0

    def enter(self, folder: Path, *, depth: int) -> None:
        names = self._names_in(folder) if depth <= MAXIMUM_DEPTH else self._refuse("over_limit")
        if not names and depth:
            self.listing.other_names.append(self._name(folder))
        for name in sorted(names, key=reading_order):
            self.take(folder / name, depth)

    def take(self, path: Path, depth: int) -> None:
        try:
            self._take(path, depth)
        except OSError:
            self._leave(path, "unreadable_export")

    def _names_in(self, folder: Path) -> list[str]:
        names = []
        try:
            with os.scandir(folder) as entries:
                for entry in entries:
                    self.entries += 1
                    if self.entries > MAXIMUM_ENTRIES:
                        return self._refuse("over_limit")
                    names.append(entry.name)
        except OSError:
            return self._refuse("unreadable_export")
        return names

    def _take(self, path: Path, depth: int) -> None:
        status = path.lstat()
        if stat.S_ISDIR(status.st_mode):
            self.enter(path, depth=depth + 1)
        elif stat.S_ISLNK(status.st_mode):
            # The target is a name that the tool wrote, so it is searched too.
            target = str(path.readlink()).removeprefix(str(self.root))
            self.listing.other_names.append(f"{self._name(path)}/{target.lstrip('/')}")
            self.listing.fail("linked_export")
        elif not stat.S_ISREG(status.st_mode):
            self._leave(path, "linked_export")
        elif self._fits(status.st_size):
            self.listing.files[unused_name(self._name(path), self.listing.files)] = read_payload(path)
        else:
            self._leave(path, "over_limit")

    def _fits(self, size: int) -> bool:
        loaded_bytes = self.loaded_bytes + (size if size <= MAP_ABOVE_BYTES else 0)
        if loaded_bytes > MAXIMUM_LOADED_BYTES or self.total_bytes + size > MAXIMUM_BYTES:
            return False
        self.loaded_bytes, self.total_bytes = loaded_bytes, self.total_bytes + size
        return True

    def _leave(self, path: Path, failure: CandidateFailure) -> None:
        self.listing.other_names.append(self._name(path))
        self.listing.fail(failure)

    def _refuse(self, failure: CandidateFailure) -> list[str]:
        self.listing.fail(failure)
        return []

    def _name(self, path: Path) -> str:
        return path.relative_to(self.root).as_posix()
