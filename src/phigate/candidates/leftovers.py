"""Finding the files that a tool leaves in its working folder and in its $TMPDIR."""

import ctypes
import os
import re
import stat
import struct
import sys
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from phigate.model.exchange import SideFile
from phigate.model.payloads import read_payload

RUN_LOCK = ".phigate-lock"
# Of what is there before the tool starts. Nearer folders come first, and new ones are always followed.
MOST_ENTRIES = 100_000
# Other runs and corpora may be written beside the tool meanwhile, and they hold identifiers by right.
_OUR_FOLDERS = ({RUN_LOCK}, {"run.json", "journal.jsonl"}, {"inputs", "requests"})
_SKIPPED_NAME = re.compile(r"phigate-\w{8}|.*\.cpython-\d+\.pyc")
# IN_MODIFY, IN_CLOSE_WRITE, IN_MOVED_TO and IN_CREATE.
_WRITES = 0x2 | 0x8 | 0x80 | 0x100
_EVENT = struct.Struct("iIII")


class Leftover(NamedTuple):
    name: str
    path: Path
    # False for a file that was there before, and has changed.
    is_new: bool

    def read(self) -> SideFile | None:
        """None if it has gone. Only an ordinary file is opened: of anything else, the name is searched."""
        with suppress(OSError):
            payload = read_payload(self.path) if stat.S_ISREG(self.path.lstat().st_mode) else b""
            return SideFile(origin="left_behind", name=self.name, payload=payload)
        return None


class FolderWatch:
    """Tells what was added to a folder, or changed in it, at any depth. `label` starts each name."""

    def __init__(self, root: Path, label: str, *, ignored: Iterable[Path] = (), from_empty: bool = False) -> None:
        self.root = root
        self._label = label
        self._ignored = set(ignored)
        self._hints = _Hints()
        self._stamps: dict[Path, dict[str, tuple[int, ...]]] = {}
        self._device = root.stat().st_dev
        if not from_empty:
            deque(self._scan([root], MOST_ENTRIES), maxlen=0)

    def changes(self) -> list[Leftover]:
        """What is new since the last call."""
        folders = self._hints.may_have_changed(self._stamps) if self._stamps else [self.root]
        return sorted(self._scan(folders, sys.maxsize))

    def close(self) -> None:
        self._hints.close()

    def _scan(self, folders: Iterable[Path], most_entries: int) -> Iterator[Leftover]:
        waiting = deque(folders)
        while waiting and most_entries > 0:
            folder = waiting.popleft()
            self._hints.watch(folder)
            entries = self._entries(folder)
            most_entries -= len(entries)
            before = self._stamps.get(folder, {})
            now = self._stamps[folder] = {name: _stamp(status) for name, status in entries.items()}
            for name in (name for name in now if now[name] != before.get(name)):
                path = folder / name
                if stat.S_ISDIR(entries[name].st_mode):
                    waiting.append(path)
                    if not _is_empty(path):
                        continue
                yield Leftover(f"{self._label}/{path.relative_to(self.root).as_posix()}", path, name not in before)

    def _entries(self, folder: Path) -> dict[str, os.stat_result]:
        found = {}
        with suppress(OSError), os.scandir(folder) as entries:
            for entry in entries:
                with suppress(OSError):
                    status = entry.stat(follow_symlinks=False)
                    # A mounted folder may be a whole archive's, or the kernel's.
                    elsewhere = entry.is_dir() and (status.st_dev != self._device or Path(entry) in self._ignored)
                    if not elsewhere and not _SKIPPED_NAME.fullmatch(entry.name):
                        found[entry.name] = status
        return {} if folder != self.root and any(names <= found.keys() for names in _OUR_FOLDERS) else found


def _stamp(status: os.stat_result) -> tuple[int, ...]:
    # A folder's contents have stamps of their own.
    return (status.st_ino,) if stat.S_ISDIR(status.st_mode) else (status.st_ino, status.st_ctime_ns, status.st_size)


def _is_empty(folder: Path) -> bool:
    with suppress(OSError), os.scandir(folder) as entries:
        return next(entries, None) is None
    return True


class _Hints:
    """Linux's inotify says which folders were written to. Without it, every folder is looked at after every case."""

    def __init__(self) -> None:
        self._libc = ctypes.CDLL(None)
        self._events = self._libc.inotify_init1(os.O_NONBLOCK | os.O_CLOEXEC) if sys.platform == "linux" else -1
        self._folders: dict[int, Path] = {}
        self._unwatched: set[Path] = set()

    def watch(self, folder: Path) -> None:
        number = self._libc.inotify_add_watch(self._events, bytes(folder), _WRITES) if self._events >= 0 else -1
        if number < 0:
            self._unwatched.add(folder)
        else:
            self._folders[number] = folder

    def may_have_changed(self, known: Iterable[Path]) -> list[Path]:
        numbers = set()
        with suppress(BlockingIOError):
            while self._events >= 0 and (events := os.read(self._events, 2**16)):
                place = 0
                while place < len(events):
                    number, _, _, name_bytes = _EVENT.unpack_from(events, place)
                    numbers.add(number)
                    place += _EVENT.size + name_bytes
        if -1 in numbers:  # the queue overflowed
            return list(known)
        return [*self._unwatched, *(self._folders[number] for number in numbers)]

    def close(self) -> None:
        if self._events >= 0:
            os.close(self._events)
            self._events = -1


class Leftovers:
    """The watch on the current folder, which starts now, and on the $TMPDIR of whichever worker is running."""

    def __init__(self, ignored: Iterable[Path] = ()) -> None:
        self._working = FolderWatch(Path.cwd(), "working-folder", ignored=ignored)
        self._temporary: FolderWatch | None = None

    def changes(self, temporary: Path) -> list[Leftover]:
        if self._temporary and self._temporary.root != temporary:
            self._temporary.close()
            self._temporary = None
        if not self._temporary and temporary.is_dir():
            self._temporary = FolderWatch(temporary, "temporary-folder", from_empty=True)
        return [*self._working.changes(), *(self._temporary.changes() if self._temporary else ())]

    def close(self) -> None:
        for watch in filter(None, (self._working, self._temporary)):
            watch.close()
