"""A run's folder: its manifest, the journal of finished cases, the exports and the report."""

import json
import os
import shutil
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

from phigate.model.digests import digest_bytes, digest_file
from phigate.model.folders import create_folder, replace_file
from phigate.model.record import Amount, Digest, Flag, Record, require
from phigate.model.user_files import read_json
from phigate.openphi_vision.job import Finished, Setup
from phigate.openphi_vision.report import VisionReport
from phigate.openphi_vision.source import CorpusSource

MANIFEST = "run.json"
REPORT = "report.json"
_JOURNAL = "journal.jsonl"


class Manifest(Record):
    """What a run needs beyond its report, which holds no path and no timing."""

    schema: Literal["phigate.run.v1"] = "phigate.run.v1"
    candidate: str
    setup: Setup
    policy_digest: Digest
    # Its paths are relative to the run folder.
    corpus: CorpusSource
    corpus_fingerprint: Digest
    synthetic: Flag
    seconds_per_page: Amount | None = None
    # Set when the run ends: the digests of the folder's own files, and of the names under exports/.
    file_digests: Mapping[str, Digest] | None = None
    export_names_digest: Digest | None = None


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.exports = self.path / "exports"

    @property
    def started(self) -> bool:
        return (self.path / MANIFEST).exists()

    def create(self, manifest: Manifest) -> None:
        create_folder(self.path, private=not manifest.synthetic, role="the run folder")
        self._write_manifest(manifest)
        self.exports.mkdir()

    def manifest(self) -> Manifest:
        require(self.started, f"not a vision run: the folder has no {MANIFEST}")
        return Manifest.from_json(read_json(self.path / MANIFEST, role=MANIFEST), source=MANIFEST)

    def corpus_source(self) -> CorpusSource:
        return self.manifest().corpus.with_paths(lambda path: (self.path / path).resolve())

    def report_json(self) -> Any:
        return read_json(self.path / REPORT, role=REPORT)

    def report(self) -> VisionReport:
        return VisionReport.from_json(self.report_json(), source=REPORT)

    def write_report(self, report: VisionReport) -> None:
        replace_file(self.path / REPORT, report.json_pieces())

    def append(self, finished: Finished) -> None:
        with (self.path / _JOURNAL).open("a", encoding="utf-8") as journal:
            journal.write(json.dumps(finished.to_json()) + "\n")

    def recover(self) -> Iterator[Finished]:
        """The journalled cases. A last line that a kill or a full disk cut short is dropped."""
        with (self.path / _JOURNAL).open("ab+") as journal:
            journal.seek(0)
            for number, line in enumerate(journal, 1):
                if not line.endswith(b"\n"):
                    journal.truncate(journal.tell() - len(line))
                    break
                try:
                    value = json.loads(line)
                except ValueError:
                    value = None
                yield Finished.from_json(value, source=f"{_JOURNAL}, line {number}")

    def discard_exports(self, case_id: str) -> None:
        if (self.exports / case_id).exists():
            shutil.rmtree(self.exports / case_id)

    def seal(self, seconds_per_page: float | None) -> None:
        """Record the files as they now are, so that an edit to any of them shows."""
        sealed = replace(
            self.manifest(),
            seconds_per_page=seconds_per_page,
            file_digests=self.file_digests(),
            export_names_digest=self.export_names_digest(),
        )
        self._write_manifest(sealed)

    def file_digests(self) -> dict[str, str]:
        files = (path for path in sorted(self.path.iterdir()) if path.is_file() and path.name != MANIFEST)
        return {path.name: digest_file(path) for path in files}

    def export_names_digest(self) -> str:
        names = sorted(path.relative_to(self.exports).as_posix() for path in self.exports.rglob("*"))
        return digest_bytes(b"\0".join(map(os.fsencode, names)))

    def _write_manifest(self, manifest: Manifest) -> None:
        replace_file(self.path / MANIFEST, [json.dumps(manifest.to_json(), indent=1), "\n"])
