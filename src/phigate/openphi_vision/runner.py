"""`run` and `score` as a task: which cases to do, where their exports come from, and the report on them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from phigate.candidates.exports import read_exports, write_exports
from phigate.candidates.spec import DEFAULT_TIMEOUT_S, CandidateSpec
from phigate.model.cases import Corpus
from phigate.model.digests import digest_json
from phigate.model.exchange import VisionOutput
from phigate.model.litter import has_litter_name
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import require
from phigate.model.tiers import DeviceTier
from phigate.openphi_vision.assemble import build_report, harness_digest
from phigate.openphi_vision.job import Finished, Job, Order, Outcome, judge_lost
from phigate.openphi_vision.judge import Judge
from phigate.openphi_vision.loop import Task
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult, VisionReport
from phigate.openphi_vision.run_folder import Manifest, RunFolder, Setup
from phigate.openphi_vision.source import CorpusSource
from phigate.pool import Lost, Pool, Progress

_NOT_KNOWN = digest_json("exports made elsewhere")
# What two judgings of a case must agree on. Its findings may be worded or placed otherwise.
_VERDICTS = ("status", "critical_burned_in", "document_any_phi", "utility", "quality", "structural_hold", "track")


def same_verdicts(one: CaseResult, other: CaseResult) -> bool:
    return all(getattr(one, name) == getattr(other, name) for name in _VERDICTS)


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
    name: str | None = None
    timeout_s: float = DEFAULT_TIMEOUT_S

    @property
    def needs_device(self) -> bool:
        return isinstance(self.origin, CandidateSpec) and self.origin.tier is not DeviceTier.CPU


class Run(Task[Finished, VisionReport]):
    row_type = Finished

    def __init__(self, plan: Plan, folder: RunFolder) -> None:
        self.seconds_per_page: float | None = None
        self._plan = plan
        self._folder = folder
        self._judge = Judge(plan.corpus, plan.policy)
        self._fingerprint = plan.corpus.fingerprint
        exported: set[str] = set()
        if isinstance(plan.origin, Path):
            require(plan.origin.is_dir(), "the exports folder does not exist")
            exported = {name for name in os.listdir(plan.origin) if not has_litter_name(name)}  # noqa: PTH208
        entries = plan.corpus.entries
        # Exports that lie outside the scope are judged all the same: a leak there is still a leak.
        self._wanted = [i for i, entry in enumerate(entries) if plan.policy.requires(entry) or entry.id in exported]
        self._unclaimed = len(exported - {entry.id for entry in entries})
        self.most_jobs = max(1, len(self._wanted))

    def job(self, shared_disk: bool) -> Job:
        plan = self._plan
        origin: CandidateSpec | Setup
        if isinstance(plan.origin, Path):
            provenance = ReleaseProvenance(**dict.fromkeys(ReleaseProvenance.__annotations__, _NOT_KNOWN))
            origin = Setup(provenance=provenance, network_isolation="unknown", harness_digest=harness_digest())
        else:
            origin = plan.origin
        return Job(self._judge, origin, self._folder.exports if shared_disk else None, plan.timeout_s, plan.show_output)

    def inputs(self) -> Iterable[Path]:
        origin = self._plan.origin
        return [*self._plan.source.paths.values(), *([origin] if isinstance(origin, Path) else [])]

    def manifest(self, setup: Setup) -> Manifest:
        plan, self._setup = self._plan, setup
        spec = None if isinstance(plan.origin, Path) else plan.origin
        earlier = self._folder.manifest().name if self._folder.started else None
        return Manifest(
            candidate=spec.label if spec else "exports",
            name=plan.name or earlier or (spec.tool_name if spec else None),
            setup=setup,
            policy_digest=plan.policy.digest,
            corpus=plan.source.recorded(plan.corpus).with_paths(
                lambda path: Path(os.path.relpath(path.resolve(), self._folder.path))
            ),
            corpus_fingerprint=self._fingerprint,
            synthetic=plan.corpus.synthetic,
            timeout_s=plan.timeout_s,
        )

    def prepare(self, pool: Pool[Job], progress: Progress) -> Sequence[int]:
        self._folder.exports.mkdir(exist_ok=True)
        self._discard_unjudged(self._folder.rows(Finished))
        return self._wanted

    def item(self, index: int) -> Order:
        origin = self._plan.origin
        return Order(index, origin / self._plan.corpus.entries[index].id if isinstance(origin, Path) else None)

    def accept(self, index: int, result: Outcome | Lost) -> Finished:
        folder = self._folder.exports / self._plan.corpus.entries[index].id
        if not isinstance(result, Lost):
            require(result.setup == self._setup, "the candidate, or the machine that runs it, changed during the run")
            if result.output is not None:
                write_exports(folder, result.output)
            return result.finished
        case = self._plan.corpus.case(index)
        if result is Lost.DIED:  # perhaps while it wrote them
            self._folder.discard_exports(case.id)
            write_exports(folder, VisionOutput(failure="worker_died"))
        row = judge_lost(self._judge, case, read_exports(folder), result)
        return Finished(index=index, result=row, seconds=None, pages=0)

    def worth_repeating(self, earlier: Finished) -> bool:
        # A crash or a timeout may not come again, and fails the run in any event.
        return earlier.pages > 0 and not earlier.result.failure

    def repeated_item(self, index: int) -> Order:
        return self.item(index)._replace(store=False)

    def same_verdict(self, earlier: Finished, again: Outcome | Lost) -> bool:
        return not isinstance(again, Lost) and same_verdicts(earlier.result, again.finished.result)

    def report(self, rows: Iterator[Finished], *, interrupted: bool) -> VisionReport:
        finished = list(rows)
        self._discard_unjudged(finished)
        if timed := [(row.seconds, row.pages) for row in finished if row.seconds is not None]:
            self.seconds_per_page = sum(seconds for seconds, _ in timed) / sum(pages for _, pages in timed)
        return build_report(
            [row.result for row in finished],
            self._plan.corpus,
            self._plan.policy,
            self._setup.provenance,
            expected_cases=len(self._wanted),
            fingerprint=self._fingerprint,
            interrupted=interrupted,
            unclaimed_exports=self._unclaimed,
            network_isolation=self._setup.network_isolation,
        )

    def _discard_unjudged(self, finished: Iterable[Finished]) -> None:
        """Remove what unfinished cases left, so that every export in the folder has been judged."""
        entries = self._plan.corpus.entries
        for index in set(self._wanted) - {row.index for row in finished}:
            self._folder.discard_exports(entries[index].id)
