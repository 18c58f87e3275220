"""A run's folder: its manifest and seal, its lock, the journal of finished cases, the exports and the report."""

import json
import shutil
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from datetime import datetime
from importlib import metadata
from pathlib import Path
from typing import Any, Literal, Protocol, TypeVar, overload

from filelock import FileLock, Timeout

from phigate.candidates.leftovers import RUN_LOCK
from phigate.corpus.source import CorpusSource
from phigate.model.errors import VisionGateError
from phigate.model.folders import replace_file
from phigate.model.litter import is_litter_file
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import Amount, Digest, Flag, PositiveAmount, Record, added_later, require
from phigate.model.user_files import read_json
from phigate.openphi_vision.report import Isolation, VisionReport
from phigate.openphi_vision.seal import MANIFEST, SEAL_KEYS, seal_problems, sealed

REPORT = "report.json"
_JOURNAL = "journal.jsonl"
# The processes of a run that was killed take a moment to end.
_LOCK_PATIENCE_S = 0.5


class BaseManifest(Record):
    """What the run.json of any kind of run says. Its name and time are sealed, and stay out of the report."""

    # The tool's name and version. These three are None in what 0.1.0 wrote.
    name: str | None = None
    phigate_version: str | None = None
    started: str | None = None
    synthetic: Flag
    # The seal, set when the run ends: digests of the folder's files, of the names under exports/, and of run.json.
    file_digests: Mapping[str, Digest] | None = None
    export_names_digest: Digest | None = None
    seal_digest: Digest | None = None

    def bindings(self) -> Mapping[str, object]:
        """What must not change before a resume, under the words that name it in an error."""
        return {}


class Setup(Record):
    """What must be the same for every case of a run, on every machine, before and after a resume."""

    provenance: ReleaseProvenance
    network_isolation: Isolation
    harness_digest: Digest


class Manifest(BaseManifest):
    """What `run` and `score` need beyond the report, which holds no path and no timing."""

    schema: Literal["phigate.run.v1"] = "phigate.run.v1"
    candidate: str
    setup: Setup
    policy_digest: Digest
    # Its paths are relative to the run folder.
    corpus: CorpusSource
    corpus_fingerprint: Digest
    timeout_s: PositiveAmount | None = added_later(None)
    seconds_per_page: Amount | None = None

    def bindings(self) -> Mapping[str, object]:
        return {
            "the version of phigate": self.setup.harness_digest,
            "the candidate, or the machine that runs it,": self.setup,
            "the corpus": self.corpus_fingerprint,
            "the policy": self.policy_digest,
        }


class Report(Protocol):
    @property
    def passed(self) -> bool: ...

    @property
    def leaked(self) -> bool: ...

    def json_pieces(self) -> Iterable[str]: ...


AnyManifest = TypeVar("AnyManifest", bound=BaseManifest)
AnyRecord = TypeVar("AnyRecord", bound=Record)


class RunFolder:
    def __init__(self, path: Path) -> None:
        self.path = path.resolve()
        self.exports = self.path / "exports"
        # Exported files that belong to no case.
        self.unpaired = self.path / "unpaired"

    @property
    def started(self) -> bool:
        return (self.path / MANIFEST).exists()

    @property
    def private(self) -> Path:
        """A folder for what may hold PHI, which only its owner can read."""
        (self.path / "private").mkdir(mode=0o700, exist_ok=True)
        return self.path / "private"

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Keep every other run out of the folder, which must be new, empty or a run's. It is made if need be."""
        made = [folder for folder in (self.path, *self.path.parents) if not folder.exists()]
        free = made or self.started or (self.path.is_dir() and self._is_empty())
        require(free, "the run folder already exists and is not empty; choose a new one")
        self.path.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self.path / RUN_LOCK)
        try:
            lock.acquire(timeout=_LOCK_PATIENCE_S)
        except Timeout:
            raise VisionGateError("the run folder is in use by a run that is still going; let it end first") from None
        try:
            yield
        finally:
            lock.release()
            if not self.started:
                with suppress(OSError):
                    (self.path / RUN_LOCK).unlink(missing_ok=True)
                    for folder in made:
                        folder.rmdir()

    def create(self, manifest: BaseManifest) -> None:
        """Begin a run in the locked folder, stamped with the time and phigate's version."""
        require(not self.started, "the run folder holds an earlier run; choose a new one")
        if not manifest.synthetic:
            self.path.chmod(0o700)
        started = datetime.now().astimezone().isoformat(timespec="seconds")
        self._write_manifest(manifest.to_json() | {"phigate_version": metadata.version("phigate"), "started": started})

    @overload
    def manifest(self) -> Manifest: ...
    @overload
    def manifest(self, kind: type[AnyManifest]) -> AnyManifest: ...
    def manifest(self, kind: type[BaseManifest] = Manifest) -> BaseManifest:
        return kind.from_json(self.manifest_json(), source=MANIFEST)

    def manifest_json(self) -> dict[str, Any]:
        require(self.started, f"not a vision run: the folder has no {MANIFEST}")
        written: dict[str, Any] = read_json(self.path / MANIFEST, role=MANIFEST)
        require(isinstance(written, dict), f"{MANIFEST} is not a run's manifest")
        return written

    def amend(self, **fields: object) -> None:
        """Change fields of run.json. That breaks the seal, until the run ends and is sealed again."""
        self._write_manifest(self.manifest_json() | fields | dict.fromkeys(SEAL_KEYS))

    def corpus_source(self) -> CorpusSource:
        return self.manifest().corpus.with_paths(lambda path: (self.path / path).resolve())

    def report_json(self) -> Any:
        return read_json(self.path / REPORT, role=REPORT)

    def report(self) -> VisionReport:
        return VisionReport.from_json(self.report_json(), source=REPORT)

    def write_report(self, report: Report) -> None:
        replace_file(self.path / REPORT, report.json_pieces())

    def append(self, row: Record) -> None:
        with (self.path / _JOURNAL).open("a", encoding="utf-8") as journal:
            journal.write(json.dumps(row.to_json()) + "\n")

    def rows(self, kind: type[AnyRecord]) -> Iterator[AnyRecord]:
        """The journal's rows in the order of their `index`, read one at a time."""
        places = {_parsed(line).get("index"): place for place, line in self._lines()}
        require(all(isinstance(index, int) for index in places), f"{_JOURNAL} has a line that is not a case's")
        if places:
            with (self.path / _JOURNAL).open("rb") as journal:
                for index in sorted(places, key=int):  # type: ignore[arg-type]
                    journal.seek(places[index])
                    yield kind.from_json(_parsed(journal.readline()), source=_JOURNAL)

    def mend_journal(self) -> None:
        """Drop a last line that a kill or a full disk cut short."""
        with (self.path / _JOURNAL).open("ab") as journal:
            journal.truncate(sum(len(line) for _, line in self._lines()))

    def start_over(self) -> None:
        (self.path / _JOURNAL).unlink(missing_ok=True)
        for folder in (self.exports, self.unpaired):
            shutil.rmtree(folder, ignore_errors=True)

    def discard_exports(self, case_id: str) -> None:
        if (self.exports / case_id).exists():
            shutil.rmtree(self.exports / case_id)

    def seal(self) -> None:
        """Record the files as they now are, and run.json's own fields, so that an edit to any of them shows."""
        self._write_manifest(sealed(self.path, self.manifest_json()))

    def seal_problems(self) -> Iterator[str]:
        return seal_problems(self.path, self.manifest_json())

    def _is_empty(self) -> bool:
        return all(path.name == RUN_LOCK or is_litter_file(path) for path in self.path.iterdir())

    def _lines(self) -> Iterator[tuple[int, bytes]]:
        """The journal's whole lines, each with where it starts."""
        with suppress(FileNotFoundError), (self.path / _JOURNAL).open("rb") as journal:
            yield from ((journal.tell() - len(line), line) for line in journal if line.endswith(b"\n"))

    def _write_manifest(self, fields: Mapping[str, Any]) -> None:
        replace_file(self.path / MANIFEST, [json.dumps(fields, indent=1), "\n"])


def _parsed(line: bytes) -> dict[str, Any]:
    with suppress(ValueError):
        if isinstance(value := json.loads(line), dict):
            return value
    return {}
