"""The signatures of any number of originals, in an SQLite file. A look-up costs the same however many there are."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from functools import cached_property
from itertools import repeat
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np

from phigate.oracle.matching.by_content_signatures import THUMBNAIL_PX, Landmarks, Signature, thumbnail_keys
from phigate.oracle.picture import Array

_TABLES = """
CREATE TABLE files (id INTEGER PRIMARY KEY, format TEXT, pictures INTEGER, words BLOB);
CREATE TABLE pictures (id INTEGER PRIMARY KEY, file INTEGER, plane INTEGER, width, height, digest, thumbnail BLOB);
CREATE TABLE landmarks (key INTEGER, place INTEGER);
CREATE TABLE words (word INTEGER, file INTEGER);
"""
_INDEXES = """
CREATE INDEX by_digest ON pictures (digest);
CREATE INDEX by_file ON pictures (file);
CREATE INDEX by_key ON landmarks (key, place);
CREATE INDEX by_word ON words (word, file);
"""
_PICTURE = "SELECT file, plane, width, height FROM pictures"
# A key or a word that more originals share than this says little, and reading them all would be slow.
_MOST_SHARING = 32
_ALL_THUMBNAILS_UP_TO = 4096
_UNSURE_BITS = 3
_FULL_STEP = 3  # 8-bit levels
_POSITION_BITS = 16
_POSITIONS = 2**_POSITION_BITS


class OriginalPlane(NamedTuple):
    """A plane of an original."""

    file: int
    plane: int
    width: int
    height: int


class _Thumbnails(NamedTuple):
    """A row for each. A CT's padding or a window changes the tones, but not which way each step goes."""

    ids: list[int]
    tones: Array
    steps: Array

    @classmethod
    def of(cls, rows: Sequence[tuple[int, bytes]]) -> Self:
        side = THUMBNAIL_PX
        cells = np.frombuffer(b"".join(row[1] for row in rows), np.uint8).reshape(-1, side, side).astype(np.float32)
        steps = np.hstack([np.diff(cells, axis=axis).reshape(-1, side * (side - 1)) for axis in (1, 2)])
        tones = _standardised(cells.reshape(-1, side**2))
        return cls([row[0] for row in rows], tones, _standardised(steps.clip(-_FULL_STEP, _FULL_STEP)))


class IndexWriter:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        self._last_words: frozenset[int] = frozenset()

    def add(self, number: int, signature: Signature) -> None:
        run = self._database.execute
        packed = np.fromiter(signature.words, np.uint32).tobytes()
        run("INSERT INTO files VALUES (?, ?, ?, ?)", (number, signature.format, len(signature.pictures), packed))
        # Words only break a picture's ties, so what it shares with the slice before it is of no use.
        words = signature.words - self._last_words if signature.pictures else signature.words
        self._last_words = signature.words
        self._database.executemany("INSERT INTO words VALUES (?, ?)", zip(words, repeat(number)))
        for plane, size, digest, thumbnail, (keys, columns, rows) in signature.pictures:
            row = number, plane, *size, digest, thumbnail
            picture = run("INSERT INTO pictures VALUES (NULL, ?, ?, ?, ?, ?, ?)", row).lastrowid or 0
            start = picture << 2 * _POSITION_BITS
            places = start + (rows % _POSITIONS << _POSITION_BITS) + columns % _POSITIONS
            found = [*zip(keys.tolist(), places.tolist(), strict=True), *zip(thumbnail_keys(thumbnail), repeat(start))]
            self._database.executemany("INSERT INTO landmarks VALUES (?, ?)", found)


@contextmanager
def write_index(path: Path) -> Iterator[IndexWriter]:
    """Replaces any file at `path`. The index can be read once this has ended."""
    path.unlink(missing_ok=True)
    with closing(sqlite3.connect(path)) as database:
        database.executescript(f"PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; {_TABLES}")
        yield IndexWriter(database)
        database.executescript(_INDEXES)


def open_finished(path: Path) -> sqlite3.Connection:
    """A database that nothing writes to any more. It takes no locks, which a network disk may lack."""
    return sqlite3.connect(f"{path.absolute().as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


class IndexReader:
    def __init__(self, path: Path) -> None:
        self._database = open_finished(path)
        self._run = self._database.execute

    def close(self) -> None:
        self._database.close()

    def file(self, number: int) -> tuple[str, int, frozenset[int]]:
        """Its format, how many pictures it has, and its words."""
        kind, pictures, words = self._run(
            "SELECT format, pictures, words FROM files WHERE id = ?", (number,)
        ).fetchone()
        return kind, pictures, frozenset(np.frombuffer(words, np.uint32).tolist())

    def pictures_of(self, number: int) -> list[OriginalPlane]:
        return [OriginalPlane(*row) for row in self._run(f"{_PICTURE} WHERE file = ?", (number,))]

    def identical(self, digest: int, within: int | None = None) -> list[OriginalPlane]:
        if within is not None:
            rows = self._run(f"{_PICTURE} INDEXED BY by_file WHERE file = ? AND digest = ?", (within, digest))
        else:
            rows = self._run(f"{_PICTURE} WHERE digest = ? LIMIT {_MOST_SHARING}", (digest,))
        return [OriginalPlane(*row) for row in rows]

    def by_landmarks(self, landmarks: Landmarks, most: int) -> list[tuple[OriginalPlane, tuple[int, int]]]:
        """The pictures that share most landmarks, each with where the picture's corner lies in it."""
        votes: Counter[tuple[int, int, int]] = Counter()
        for key, column, row in zip(*(values.tolist() for values in landmarks), strict=True):
            for place in self._places(key):
                picture, position = divmod(place, _POSITIONS**2)
                votes[picture, position % _POSITIONS - column, position // _POSITIONS - row] += 1
        best = votes.most_common(most)
        return [(self._picture(id_), (left, top)) for (id_, left, top), count in best if 4 * count >= best[0][1]]

    def by_thumbnail(self, thumbnail: bytes, most: int) -> list[tuple[OriginalPlane, float]]:
        """The pictures whose thumbnails have the most alike steps, each with a correlation."""
        if self._all_thumbnails:
            ids, tones, steps = self._all_thumbnails
        else:
            keys = thumbnail_keys(thumbnail, _UNSURE_BITS)
            sharing = {place // _POSITIONS**2 for key in keys for place in self._places(key)}
            query = "SELECT id, thumbnail FROM pictures WHERE id = ?"
            ids, tones, steps = _Thumbnails.of([self._run(query, (id_,)).fetchone() for id_ in sorted(sharing)])
        own = _Thumbnails.of([(0, thumbnail)])
        scores = np.abs(steps @ own.steps[0])
        return [
            (self._picture(ids[row]), float(max(scores[row], abs(tones[row] @ own.tones[0]))))
            for row in np.argsort(-scores, kind="stable")[:most]
        ]

    def beside(self, original: OriginalPlane, most: int) -> list[OriginalPlane]:
        """The pictures of its size that were added nearest to it, as the rest of its series usually is."""
        (own,) = self._run("SELECT id FROM pictures WHERE file = ? AND plane = ?", original[:2]).fetchone()
        query = f"{_PICTURE} WHERE id BETWEEN ? AND ? AND width = ? AND height = ? ORDER BY abs(id - ?)"
        rows = self._run(query, (own - most // 2, own + most // 2, original.width, original.height, own))
        return [OriginalPlane(*row) for row in rows]

    def by_words(self, words: Iterable[int], most: int) -> list[int]:
        """The files that share the rarest words."""
        weights: dict[int, float] = {}
        for word in sorted(words):
            files = self._run(f"SELECT file FROM words WHERE word = ? LIMIT {_MOST_SHARING}", (word,)).fetchall()
            for (file,) in files:
                weights[file] = weights.get(file, 0) + 1 / len(files)
        return sorted(weights, key=lambda file: (-weights[file], file))[:most]

    def _places(self, key: int) -> list[int]:
        return [row[0] for row in self._run(f"SELECT place FROM landmarks WHERE key = ? LIMIT {_MOST_SHARING}", (key,))]

    def _picture(self, id_: int) -> OriginalPlane:
        return OriginalPlane(*self._run(f"{_PICTURE} WHERE id = ?", (id_,)).fetchone())

    @cached_property
    def _all_thumbnails(self) -> _Thumbnails | None:
        if (self._run("SELECT max(id) FROM pictures").fetchone()[0] or 0) > _ALL_THUMBNAILS_UP_TO:
            return None
        return _Thumbnails.of(self._run("SELECT id, thumbnail FROM pictures ORDER BY file, plane").fetchall())


def _standardised(table: Array) -> Array:
    table = table - table.mean(1, keepdims=True)
    return np.asarray(table / (np.linalg.norm(table, axis=1, keepdims=True) + 1e-6))
