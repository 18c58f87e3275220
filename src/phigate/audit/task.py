"""An audit as a task for the loop over cases. A case is a batch of released files, or one test of eyesight."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from math import ceil
from pathlib import Path
from random import Random
from typing import Any

from phigate.audit.check import Checked
from phigate.audit.conclusion import conclude
from phigate.audit.decisions import Decision
from phigate.audit.in_step import Files
from phigate.audit.index import is_indexed, write_originals
from phigate.audit.job import AuditJob, FileBatch, Trial
from phigate.audit.listing import digest_listing, walk
from phigate.audit.originals import MEMBERS, OriginalFile
from phigate.audit.report import AuditManifest, AuditReport
from phigate.audit.results import Results, digest_batch
from phigate.audit.tally import build_report
from phigate.model.digests import digest_json
from phigate.model.findings import MEANINGS, Finding
from phigate.model.record import Count, Digest, Record, require
from phigate.openphi_vision.loop import Task
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.run_folder import RunFolder
from phigate.pool import Lost, Pool, ProcessPool, Progress

# Large enough that handing out a batch costs little, and small enough that a small release keeps every process busy.
_LARGEST_BATCH, _FEWEST_BATCHES = 32, 64
_FILES_PER_TRIAL, _FEWEST_TRIALS, _MOST_TRIALS = 500, 3, 50
_FILES_TO_CHOOSE_FROM = 12


class FinishedBatch(Record):
    """One line of the journal. What was found is in the results under private/."""

    index: Count
    digest: Digest


@dataclass
class Audit(Task[FinishedBatch, AuditReport]):
    originals: Path
    release: Path
    folder: RunFolder
    policy: VisionGatePolicy
    decisions: Mapping[str, Decision]
    timeout_s: float
    name: str | None = None

    row_type = FinishedBatch

    def __post_init__(self) -> None:
        require(self.originals.is_dir(), "the folder of originals does not exist or is not a folder")
        require(self.release.is_dir(), "the release does not exist or is not a folder")
        apart = not (self.originals.is_relative_to(self.release) or self.release.is_relative_to(self.originals))
        require(apart, "the originals and the release must be two folders, with neither inside the other")
        self.results: Results | None = None
        self._files = 0

    def close_results(self) -> None:
        if self.results:
            self.results.close()

    def job(self, shared_disk: bool) -> AuditJob:
        return AuditJob(self.originals, self.release, self.folder.path / "private", self.policy, self.timeout_s)

    def inputs(self) -> Iterable[Path]:
        return self.originals, self.release

    def manifest(self, setup: str) -> AuditManifest:
        return AuditManifest(
            name=self.name,
            synthetic=False,
            harness_digest=setup,
            policy_digest=self.policy.digest,
            originals_listing=digest_listing(self.originals, follow_links=True),
            release_listing=digest_listing(self.release),
        )

    def prepare(self, pool: Pool[Any], progress: Progress) -> Sequence[int]:
        if not is_indexed(self.folder.private):
            self._index_originals(pool, progress)
        self.results = Results(self.folder.private)
        self.results.attach_originals()
        self._files = self.results.list_release(walk(self.release))
        trials = min(max(self._files // _FILES_PER_TRIAL, _FEWEST_TRIALS), _MOST_TRIALS) if self._files else 0
        return range(self._batches + trials)

    def item(self, index: int) -> FileBatch | Trial:
        assert self.results
        if index < self._batches:
            size = _batch_size(self._files)
            return FileBatch(self.results.names(index * size, size), self._files)
        chosen = Random(index).sample(range(self._files), min(_FILES_TO_CHOOSE_FROM, self._files))
        return Trial(index, [file for start in chosen for file in self.results.names(start, 1)])

    def accept(self, index: int, result: Any) -> FinishedBatch:
        assert self.results
        if index >= self._batches:
            outcomes = [] if isinstance(result, Lost) else result
            self.results.add_trial(index, sum(outcomes), len(outcomes))
            return FinishedBatch(index=index, digest=digest_json(outcomes))
        if isinstance(result, Lost):
            result = list(self._check_singly(self.item(index).files, result))
        self.results.add(result)
        return FinishedBatch(index=index, digest=digest_batch(result))

    def worth_repeating(self, earlier: FinishedBatch) -> bool:
        """An audit runs no tool, and its manifest covers all that it reads."""
        return False

    def report(self, rows: Iterator[FinishedBatch], *, interrupted: bool) -> AuditReport:
        if self.results:
            conclude(self.results, self.policy, self.decisions)
        return build_report(self.results, self.policy, interrupted=interrupted)

    @property
    def _batches(self) -> int:
        return ceil(self._files / _batch_size(self._files))

    def _index_originals(self, pool: Pool[Any], progress: Progress) -> None:
        with write_originals(self.folder.private) as index:
            total = index.list_files(walk(self.originals, follow_links=True))
            size, done = _batch_size(total), 0
            # In order, so that the index is the same however many processes made it.
            early: dict[int, list[OriginalFile]] = {}
            batches = (index.names(start, size) for start in range(0, total, size))
            for files, result in pool.map(AuditJob.read_originals, batches):
                early[files[0][0]] = list(self._read_singly(files, result)) if isinstance(result, Lost) else result
                while done in early:
                    for original in early.pop(done):
                        index.add(original)
                    done += size
                progress(min(done, total), total)

    def _read_singly(self, files: Files, lost: Lost) -> Iterator[OriginalFile]:
        """One file has ended the process that had its batch, and the others need not suffer for it."""
        with ProcessPool(self.job(True), 1) as pool:
            alone = pool.map(AuditJob.read_originals, ([file] for file in files)) if len(files) > 1 else [(files, lost)]
            for ((file, name),), result in alone:
                if isinstance(result, Lost):
                    yield OriginalFile(file * MEMBERS, name, f"cannot be read ({MEANINGS[result.value].summary})")
                else:
                    yield from result

    def _check_singly(self, files: Files, lost: Lost) -> Iterator[Checked]:
        with ProcessPool(self.job(True), 1) as pool:
            batches = [FileBatch([file], self._files) for file in files]
            for batch, result in pool.map(AuditJob.do_case, batches) if len(files) > 1 else [(batches[0], lost)]:
                if isinstance(result, Lost):
                    yield Checked(batch.files[0][0], findings=[Finding(code=result.value, channel="case")])
                else:
                    yield from (item for item in result if isinstance(item, Checked))


def _batch_size(files: int) -> int:
    return min(max(files // _FEWEST_BATCHES, 1), _LARGEST_BATCH)
