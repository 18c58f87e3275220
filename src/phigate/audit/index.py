"""The originals' keys on disk: each patient's own values, and the markers that every released file is searched for."""

import json
import os
import sqlite3
from collections.abc import Collection, Iterable, Iterator
from contextlib import closing, contextmanager
from functools import lru_cache
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from phigate.audit.originals import MEMBERS, OriginalFile
from phigate.corpus.file_key import HeaderValue, markers_of
from phigate.corpus.user_images import Unusable, read_file
from phigate.formats.contents import Contents
from phigate.formats.dicom.reader import read_header
from phigate.formats.read import Export, unpack
from phigate.model.folding import fold, squeeze
from phigate.oracle.matching.by_content import ContentMatcher, write_index
from phigate.oracle.matching.by_content_index import IndexWriter, open_finished

KEYS, _PICTURES = "keys.sqlite", "pictures.sqlite"
_TABLES = """
PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;
CREATE TABLE files (id INTEGER PRIMARY KEY, name BLOB);
CREATE TABLE originals (
    id INTEGER PRIMARY KEY, name BLOB, problem TEXT, patient BLOB, identifiers, head_scan, picture, plain_frames);
CREATE TABLE keys (id INTEGER PRIMARY KEY, json TEXT, header BLOB);
CREATE TABLE patient_values (patient, kind, text, place, tag, PRIMARY KEY (patient, kind, text)) WITHOUT ROWID;
CREATE TABLE markers (marker TEXT, original INTEGER, kind TEXT);
"""
# What belongs to one visit or one machine is searched for only in the exports of the files that hold it: a patient has
# so many dates that an honest shift would land on one.
_NOT_THE_PATIENTS_OWN = {"uid", "date", "institution", "device_id", "ip_address", "url", "other"}
_MOST_PATIENT_VALUES = 1000
_LOOKED_UP_AT_ONCE = 500
_FILES_IN_MEMORY = 4


class Marker(NamedTuple):
    text: str
    kind: str
    # A patient who has it.
    patient: bytes


def marker_form(kind: str, text: str) -> str:
    return text if kind == "uid" else squeeze(fold(_storable(text)))


def is_indexed(folder: Path) -> bool:
    return (folder / KEYS).exists()


class OriginalsWriter:
    def __init__(self, database: sqlite3.Connection, pictures: IndexWriter) -> None:
        self._database, self._pictures = database, pictures
        self._last: tuple[str, set[HeaderValue]] = "", set()

    def list_files(self, names: Iterable[str]) -> int:
        return store_names(self._database, "files", names)

    def names(self, start: int, count: int) -> list[tuple[int, str]]:
        return names_from(self._database, "files", start, count)

    def add(self, original: OriginalFile) -> None:
        run, patient, signature = self._database.execute, os.fsencode(original.patient), original.signature
        picture = signature.pictures[0].digest if signature and signature.pictures else None
        row = original.number, os.fsencode(original.name), original.problem, patient, len(original.values)
        more = original.head_scan, picture, original.plain_frames
        run("INSERT INTO originals VALUES (?, ?, ?, ?, ?, ?, ?, ?)", (*row, *more))
        run("INSERT INTO keys VALUES (?, ?, ?)", (original.number, json.dumps(original.values), original.header))
        if signature:
            self._pictures.add(original.number, signature)
        # The slices of a series share nearly all their values.
        known = self._last[1] if self._last[0] == original.patient else ()
        self._last = original.patient, set(original.values)
        for kind, text, place, tag in (value for value in original.values if value not in known):
            if kind not in _NOT_THE_PATIENTS_OWN:
                own = patient, kind, _storable(text), place, tag
                run("INSERT OR IGNORE INTO patient_values VALUES (?, ?, ?, ?, ?)", own)
            # A number that was only guessed at may be a counter or a setting, which others' files have too.
            for marker in markers_of(kind, text) if kind != "other" or not text.isdigit() else ():
                run("INSERT INTO markers VALUES (?, ?, ?)", (marker_form(kind, marker), original.number, kind))


@contextmanager
def write_originals(folder: Path) -> Iterator[OriginalsWriter]:
    """The keys get their name last of all, so that an index which was cut short is made again."""
    unfinished = folder / f"{KEYS}.partial"
    unfinished.unlink(missing_ok=True)
    with closing(sqlite3.connect(unfinished)) as database, write_index(folder / _PICTURES) as pictures:
        database.executescript(_TABLES)
        yield OriginalsWriter(database, pictures)
        database.executescript("CREATE INDEX by_marker ON markers (marker, original)")
    unfinished.rename(folder / KEYS)


def store_names(database: sqlite3.Connection, table: str, names: Iterable[str]) -> int:
    """Number the names from 0 in their order, which keeps a series together, and give their count."""
    database.execute("CREATE TABLE unsorted (name BLOB)")
    database.executemany("INSERT INTO unsorted VALUES (?)", ((os.fsencode(name),) for name in names))
    numbered = "SELECT row_number() OVER (ORDER BY name) - 1, name FROM unsorted"
    count = database.execute(f"INSERT INTO {table} (id, name) {numbered}").rowcount
    database.execute("DROP TABLE unsorted")
    return count


def names_from(database: sqlite3.Connection, table: str, start: int, count: int) -> list[tuple[int, str]]:
    rows = database.execute(f"SELECT id, name FROM {table} WHERE id >= ? ORDER BY id LIMIT ?", (start, count))
    return [(number, os.fsdecode(name)) for number, name in rows]


class Originals:
    """The finished index, and the files behind it."""

    def __init__(self, root: Path, folder: Path) -> None:
        self._root = root
        self._database = open_finished(folder / KEYS)
        self._unpacked = lru_cache(_FILES_IN_MEMORY)(self._unpack)
        self.values_of = lru_cache(64)(self._values_of)
        self.matcher = ContentMatcher(folder / _PICTURES, self.contents)

    def close(self) -> None:
        self.matcher.close()
        self._database.close()

    def contents(self, number: int) -> Contents:
        """Raises `Unusable` if the file has gone since it was indexed."""
        file, position = divmod(number, MEMBERS)
        parts = self._unpacked(file)
        if position >= len(parts):
            raise Unusable("has changed")
        return parts[position].contents

    def header_alone(self, number: int, frames: int, *, private: bool) -> Contents | None:
        """Contents with no more than the header, which is far quicker, of a DICOM with just so many frames.

        Without `private`, it may lack the private attributes.
        """
        query = "SELECT name, header FROM originals JOIN keys USING (id) WHERE id = ? AND plain_frames = ?"
        if not (row := self._database.execute(query, (number, frames)).fetchone()):
            return None
        payload = read_file(self._root / os.fsdecode(row[0])) if private or not row[1] else row[1]
        return Contents("dicom", header=read_header(payload))

    def key(self, number: int) -> list[HeaderValue]:
        (packed,) = self._database.execute("SELECT json FROM keys WHERE id = ?", (number,)).fetchone()
        return list(map(HeaderValue._make, json.loads(packed)))

    def patient(self, number: int) -> bytes:
        return bytes(self._database.execute("SELECT patient FROM originals WHERE id = ?", (number,)).fetchone()[0])

    def markers_among(self, texts: Collection[str]) -> Iterator[Marker]:
        """The texts are in `marker_form`."""
        waiting = iter(texts)
        while some := list(islice(waiting, _LOOKED_UP_AT_ONCE)):
            places = ",".join("?" * len(some))
            found = self._database.execute(f"SELECT DISTINCT marker FROM markers WHERE marker IN ({places})", some)
            holder = "SELECT kind, patient FROM markers JOIN originals ON original = id WHERE marker = ? LIMIT 1"
            yield from (Marker(text, *self._database.execute(holder, (text,)).fetchone()) for (text,) in list(found))

    def _values_of(self, patient: bytes) -> tuple[HeaderValue, ...]:
        query = f"SELECT kind, text, place, tag FROM patient_values WHERE patient = ? LIMIT {_MOST_PATIENT_VALUES}"
        return tuple(HeaderValue(*row) for row in self._database.execute(query, (patient,)))

    def _unpack(self, file: int) -> list[Export]:
        ((_, name),) = names_from(self._database, "files", file, 1)
        return list(unpack(name, read_file(self._root / name)))


def _storable(text: str) -> str:
    """Without the lone surrogates of a file name that isn't UTF-8."""
    return text if text.isascii() else text.encode(errors="replace").decode()
