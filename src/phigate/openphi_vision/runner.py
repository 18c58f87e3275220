"""A run: cases stream through a pool into a run folder, where each is journalled as it finishes."""

import os
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass
from pathlib import Path

from phigate.candidates.exports import write_exports
from phigate.candidates.spec import CandidateSpec
from phigate.model.cases import Corpus
from phigate.model.exchange import VisionOutput
from phigate.model.folders import require_free, require_outside
from phigate.model.record import require
from phigate.model.tiers import DeviceTier
from phigate.openphi_vision.assemble import build_report
from phigate.openphi_vision.job import Finished, Job, Outcome, Setup
from phigate.openphi_vision.judge import Judge
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import VisionReport
from phigate.openphi_vision.run_folder import Manifest, RunFolder
from phigate.openphi_vision.source import CorpusSource
from phigate.pool import Pool, ProcessPool, Progress, default_jobs


@dataclass(frozen=True)
class Plan:
    source: CorpusSource
    corpus: Corpus
    # With its required tracks spelled out.
    policy: VisionGatePolicy
    # The candidate to run, or a folder of exports made elsewhere.
    origin: CandidateSpec | Path
    jobs: int | None = None
    scheduler: str | None = None
    show_output: bool = False

    @property
    def needs_device(self) -> bool:
        return isinstance(self.origin, CandidateSpec) and self.origin.tier is not DeviceTier.CPU


@dataclass(frozen=True)
class Ending:
    report: VisionReport
    seconds_per_page: float | None
    # What stopped the run early: Ctrl-C, a full disk, or an input that can't be read.
    stopped_by: BaseException | None


def execute(plan: Plan, folder: RunFolder, *, resume: bool = False, progress: Progress) -> Ending:
    """Run the cases that the folder's journal lacks, and write the report however the run ends."""
    resuming = resume and folder.started
    _check_folders(plan, folder, resuming)
    run = _Run(plan, folder)
    try:
        with run.open_pool() as pool:
            setups = pool.each(Job.setup)
            require(setups, "the processes that run the cases died as they started; is memory short?")
            require(len(set(setups)) == 1, "the cluster's workers differ in hardware, libraries or phigate version")
            run.begin(setups[0], resuming)
            run.work_through(pool, progress)
            pool.each(Job.close)
    except (KeyboardInterrupt, Exception) as error:
        if run.setup is None:
            raise
        return run.end(run.setup, error)
    return run.end(setups[0], None)


def _check_folders(plan: Plan, folder: RunFolder, resuming: bool) -> None:
    inputs = list(plan.source.paths.values())
    if isinstance(plan.origin, Path):
        require(plan.origin.is_dir(), "the exports folder does not exist")
        inputs.append(plan.origin)
    require_outside(folder.path, inputs, role="the run folder")
    if not resuming:
        require(not folder.started, "the run folder holds an earlier run; choose a new one, or add --resume to `run`")
        require_free(folder.path, role="the run folder")


class _Run:
    def __init__(self, plan: Plan, folder: RunFolder) -> None:
        self.setup: Setup | None = None
        self._plan = plan
        self._folder = folder
        self._judge = Judge(plan.corpus, plan.policy)
        self._fingerprint = plan.corpus.fingerprint
        self._finished: dict[int, Finished] = {}
        exported = set(os.listdir(plan.origin)) if isinstance(plan.origin, Path) else set()  # noqa: PTH208
        entries = plan.corpus.entries
        # Exports that lie outside the scope are judged all the same: a leak there is still a leak.
        self._wanted = [i for i, entry in enumerate(entries) if plan.policy.requires(entry) or entry.id in exported]
        self._unclaimed = len(exported - {entry.id for entry in entries})

    def open_pool(self) -> AbstractContextManager[Pool[Job]]:
        plan = self._plan
        if plan.scheduler:
            from phigate.openphi_vision.cluster import ClusterPool  # Dask is an extra

            return ClusterPool(Job(self._judge, plan.origin, None, plan.show_output), plan.scheduler)
        jobs = max(1, min(plan.jobs or default_jobs(), len(self._wanted)))
        return ProcessPool(Job(self._judge, plan.origin, self._folder.exports, plan.show_output), jobs)

    def begin(self, setup: Setup, resuming: bool) -> None:
        manifest = self._manifest(setup)
        if resuming:
            _require_unchanged(self._folder.manifest(), manifest)
            self._finished = {finished.index: finished for finished in self._folder.recover()}
        else:
            self._folder.create(manifest)
            # A run that is killed outright still leaves a report, which says that it is incomplete.
            self._folder.write_report(self._report(setup, interrupted=True))
        self.setup = setup

    def work_through(self, pool: Pool[Job], progress: Progress) -> None:
        remaining = [index for index in self._wanted if index not in self._finished]
        self._discard(remaining)
        progress(len(self._finished), len(self._wanted))
        for index, outcome in pool.map(Job.do_case, remaining):
            finished = self._accept(outcome) if outcome else self._died(index)
            self._folder.append(finished)
            self._finished[index] = finished
            progress(len(self._finished), len(self._wanted))

    def end(self, setup: Setup, stopped_by: BaseException | None) -> Ending:
        self._discard([index for index in self._wanted if index not in self._finished])
        report = self._report(setup, interrupted=stopped_by is not None)
        self._folder.write_report(report)
        timed = [(item.seconds, item.pages) for item in self._finished.values() if item.seconds is not None]
        speed = sum(seconds for seconds, _ in timed) / sum(pages for _, pages in timed) if timed else None
        return Ending(report, speed, stopped_by)

    def _accept(self, outcome: Outcome) -> Finished:
        require(outcome.setup == self.setup, "the candidate, or the machine that runs it, changed during the run")
        if outcome.output is not None:
            write_exports(self._folder.exports / outcome.finished.result.id, outcome.output)
        return outcome.finished

    def _died(self, index: int) -> Finished:
        case, output = self._plan.corpus.case(index), VisionOutput(failure="worker_died")
        self._folder.discard_exports(case.id)
        write_exports(self._folder.exports / case.id, output)
        return Finished(index=index, result=self._judge.judge(case, output), seconds=None, pages=0)

    def _discard(self, indexes: Sequence[int]) -> None:
        """Remove what unfinished cases left, so that every export in the folder has been judged."""
        entries = self._plan.corpus.entries
        for index in indexes:
            self._folder.discard_exports(entries[index].id)

    def _manifest(self, setup: Setup) -> Manifest:
        plan = self._plan
        return Manifest(
            candidate="exports" if isinstance(plan.origin, Path) else plan.origin.label,
            setup=setup,
            policy_digest=plan.policy.digest,
            corpus=plan.source.with_paths(lambda path: Path(os.path.relpath(path.resolve(), self._folder.path))),
            corpus_fingerprint=self._fingerprint,
            synthetic=plan.corpus.synthetic,
        )

    def _report(self, setup: Setup, *, interrupted: bool) -> VisionReport:
        return build_report(
            [self._finished[index].result for index in sorted(self._finished)],
            self._plan.corpus,
            self._plan.policy,
            setup.provenance,
            expected_cases=len(self._wanted),
            fingerprint=self._fingerprint,
            interrupted=interrupted,
            unclaimed_exports=self._unclaimed,
            network_isolation=setup.network_isolation,
        )


def _require_unchanged(earlier: Manifest, now: Manifest) -> None:
    same = {
        "the version of phigate": earlier.setup.harness_digest == now.setup.harness_digest,
        "the candidate, or the machine that runs it,": earlier.setup == now.setup,
        "the corpus": earlier.corpus_fingerprint == now.corpus_fingerprint,
        "the policy": earlier.policy_digest == now.policy_digest,
    }
    for what, unchanged in same.items():
        require(unchanged, f"--resume: {what} has changed since the run began; start a new run")
