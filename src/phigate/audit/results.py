"""What an audit has found so far, in an SQLite file under private/. It holds names, wording and crops."""

import hashlib
import os
import pickle
import sqlite3
from collections.abc import Iterable
from pathlib import Path

from phigate.audit.check import Checked
from phigate.audit.index import KEYS, names_from, store_names
from phigate.model.findings import Effect, Finding

RESULTS = "results.sqlite"
# SQLite joins by an index only if the two columns have one type, and otherwise takes quadratic time.
_TABLES = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS release (
    id INTEGER PRIMARY KEY, name BLOB, digest, patient BLOB, pictures, pictures_read, drawn, verdict TEXT);
CREATE TABLE IF NOT EXISTS pairs (file INTEGER, original INTEGER, PRIMARY KEY (file, original)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS findings (
    file INTEGER, concluded, code, channel, kind, tag, detail, exempt, verdict, plane,
    PRIMARY KEY (file, code, channel, kind, tag, detail, exempt)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS groups (id TEXT PRIMARY KEY, layout, wording, crop BLOB);
CREATE TABLE IF NOT EXISTS lines (
    group_id TEXT, file INTEGER, kind, channel, PRIMARY KEY (group_id, file, kind)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS decisions (id TEXT PRIMARY KEY, choice, wording, layout);
CREATE TABLE IF NOT EXISTS summaries (patient BLOB, file, part, summary BLOB, PRIMARY KEY (patient, file, part));
CREATE TABLE IF NOT EXISTS eyesight (trial INTEGER PRIMARY KEY, found, planted);
"""
# A file's verdict is the first of these that applies.
VERDICTS = ("leak", "failed", "review", "damaged", "clean")
_VERDICT_BY_EFFECT = {
    Effect.BURNED_IN: "leak",
    Effect.DISCLOSED: "leak",
    Effect.UNASSESSED: "failed",
    Effect.DAMAGE: "damaged",
    Effect.NOTED: "clean",
}


def verdict_of(finding: Finding) -> str:
    if finding.exempt:
        return "clean"
    return "review" if finding.code == "undecided_text" else _VERDICT_BY_EFFECT[finding.meaning.effect]


class Results:
    """Adding a file again changes nothing, so a batch that was cut short can simply be repeated."""

    def __init__(self, folder: Path, *, read_only: bool = False) -> None:
        self._folder = folder
        mode = "ro&immutable=1" if read_only else "rwc"
        self.database = sqlite3.connect(f"{(folder / RESULTS).absolute().as_uri()}?mode={mode}", uri=True)
        if not read_only:
            self.database.executescript(_TABLES)

    def close(self) -> None:
        self.database.close()

    def attach_originals(self) -> None:
        """Let queries name the table `originals`."""
        keys = f"{(self._folder / KEYS).absolute().as_uri()}?mode=ro&immutable=1"
        self.database.execute("ATTACH ? AS keys", (keys,))

    def count(self, query: str, *values: object) -> int:
        return int(self.database.execute(query, values).fetchone()[0] or 0)

    def list_release(self, names: Iterable[str]) -> int:
        with self.database:
            return self.count("SELECT count(*) FROM release") or store_names(self.database, "release", names)

    def names(self, start: int, count: int) -> list[tuple[int, str]]:
        return names_from(self.database, "release", start, count)

    def add(self, batch: Iterable[Checked]) -> None:
        with self.database:
            for checked in batch:
                self._add(checked)

    def add_trial(self, trial: int, found: int, planted: int) -> None:
        with self.database:
            self.database.execute("INSERT OR REPLACE INTO eyesight VALUES (?, ?, ?)", (trial, found, planted))

    def add_findings(self, file: int, findings: Iterable[Finding], *, concluded: bool = False) -> None:
        """`concluded` marks those that are worked out again each time the audit ends."""
        rows = ((file, concluded, *_identity(item), VERDICTS.index(verdict_of(item)), item.plane) for item in findings)
        self.database.executemany("INSERT OR IGNORE INTO findings VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", rows)

    def _add(self, checked: Checked) -> None:
        run, file = self.database.execute, checked.file
        facts = checked.digest, checked.patient, checked.pictures, checked.pictures_read, checked.drawn, file
        run(
            "UPDATE release SET digest = ?, patient = ?, pictures = ?, pictures_read = ?, drawn = ? WHERE id = ?", facts
        )
        self.database.executemany("INSERT OR IGNORE INTO pairs VALUES (?, ?)", ((file, n) for n in checked.originals))
        self.add_findings(file, checked.findings)
        for group, leak in checked.groups:
            run("INSERT OR IGNORE INTO groups VALUES (?, ?, ?, ?)", group)
            suspicion = (leak.kind, leak.channel) if leak else ("", "pixels" if group.crop else "free_text")
            run("INSERT OR IGNORE INTO lines VALUES (?, ?, ?, ?)", (group.id, file, *suspicion))
        for part, summary in enumerate(checked.summaries):
            patient = os.fsencode(summary.patient) or checked.patient
            run("INSERT OR IGNORE INTO summaries VALUES (?, ?, ?, ?)", (patient, file, part, pickle.dumps(summary)))


def digest_batch(batch: Iterable[Checked]) -> str:
    """Of the files and their findings, and of no value."""
    facts = [(item.file, item.digest, sorted(set(map(_identity, item.findings)))) for item in batch]
    return hashlib.sha256(repr(facts).encode()).hexdigest()


def _identity(finding: Finding) -> tuple[str, str, str, str, str, bool]:
    return finding.code, finding.channel, finding.kind or "", finding.tag or "", finding.detail or "", finding.exempt
