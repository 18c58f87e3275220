"""`run` and `score` as a task: which cases to do, where their exports come from, and the report on them."""

import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from phigate.candidates.exports import read_exports, write_exports
from phigate.candidates.scratch import remove_folder
from phigate.candidates.spec import DEFAULT_TIMEOUT_S, CandidateSpec
from phigate.candidates.whole_corpus import Delivery, WholeCorpusTool
from phigate.corpus.source import CorpusSource
from phigate.formats.read import import_readers
from phigate.model.cases import Corpus
from phigate.model.digests import digest_json
from phigate.model.exchange import VisionOutput
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import require
from phigate.model.tiers import DeviceTier
from phigate.openphi_vision.assemble import build_report, harness_digest
from phigate.openphi_vision.job import CaseJob, CaseOutcome, FinishedCase, Order
from phigate.openphi_vision.judge import Judge
from phigate.openphi_vision.loop import Task
from phigate.openphi_vision.pairing import Inputs
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult, VisionReport
from phigate.openphi_vision.run_folder import Manifest, RunFolder, Setup
from phigate.openphi_vision.sorted_exports import SortedExports
from phigate.openphi_vision.sorting import Sorter
from phigate.pool import Lost, Pool, Progress, in_order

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
    # The candidate to run on each case, a tool to run on them all, or a folder of exports made elsewhere.
    origin: CandidateSpec | WholeCorpusTool | Path
    jobs: int | None = None
    scheduler: str | None = None
    show_output: bool = False
    name: str | None = None
    timeout_s: float = DEFAULT_TIMEOUT_S

    @property
    def needs_device(self) -> bool:
        return isinstance(self.origin, CandidateSpec) and self.origin.tier is not DeviceTier.CPU


class RunTask(Task[FinishedCase, VisionReport]):
    row_type = FinishedCase

    def __init__(self, plan: Plan, folder: RunFolder) -> None:
        require(not isinstance(plan.origin, Path) or plan.origin.is_dir(), "the exports folder does not exist")
        self.seconds_per_page: float | None = None
        self._plan = plan
        self._folder = folder
        self._judge = Judge(plan.corpus, plan.policy)
        self._fingerprint = plan.corpus.fingerprint
        self._wanted = [index for index, entry in enumerate(plan.corpus.entries) if plan.policy.requires(entry)]
        self._tool = None if isinstance(plan.origin, CandidateSpec | Path) else plan.origin
        # Copies of the inputs, and what a tool made of them all, until that has been judged.
        self._scratch = folder.path / "scratch"
        self._sorted: SortedExports | None = None
        self.most_jobs = max(1, len(self._wanted))

    def job(self, shared_disk: bool) -> CaseJob:
        plan = self._plan
        import_readers({name for index in self._wanted for name in plan.corpus.entries[index].formats})
        origin = plan.origin if isinstance(plan.origin, CandidateSpec) else self._setup_of_exports()
        return CaseJob(self._judge, origin, self._folder if shared_disk else None, plan.timeout_s, plan.show_output)

    def inputs(self) -> Iterable[Path]:
        origin = self._plan.origin
        return [*self._plan.source.paths.values(), *([origin] if isinstance(origin, Path) else [])]

    def manifest(self, setup: Setup) -> Manifest:
        plan, self._setup = self._plan, setup
        tool = None if isinstance(plan.origin, Path) else plan.origin
        earlier = self._folder.manifest().name if self._folder.started else None
        return Manifest(
            candidate=tool.label if tool else "exports",
            name=plan.name or earlier or (tool.tool_name if tool else None),
            setup=setup,
            policy_digest=plan.policy.digest,
            corpus=plan.source.recorded(plan.corpus).with_paths(
                lambda path: Path(os.path.relpath(path.resolve(), self._folder.path))
            ),
            corpus_fingerprint=self._fingerprint,
            synthetic=plan.corpus.synthetic,
            timeout_s=plan.timeout_s,
        )

    def prepare(self, pool: Pool[CaseJob], progress: Progress) -> Sequence[int]:
        if self._tool and SortedExports.are_saved_in(self._scratch):
            self._sorted = SortedExports.load(self._scratch)
        elif not isinstance(self._plan.origin, CandidateSpec):
            # The exports of one call can't be continued by another's.
            self._folder.start_over()
            self._sorted = self._sort_exports(pool, progress)
        if self._sorted:
            self._wanted = list(self._sorted.cases)
        self._folder.exports.mkdir(exist_ok=True)
        self._discard_unjudged(self._folder.rows(FinishedCase))
        return self._wanted

    def item(self, index: int) -> Order:
        return Order(index, self._sorted.found(index) if self._sorted else None)

    def accept(self, index: int, result: CaseOutcome | Lost) -> FinishedCase:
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
        row = self._judge.lost(case, read_exports(folder), result)
        return FinishedCase(index=index, result=row, seconds=None, pages=0)

    def worth_repeating(self, earlier: FinishedCase) -> bool:
        # A crash or a timeout may not come again, and fails the run in any event. Saved exports can't have changed.
        return not self._tool and earlier.pages > 0 and not earlier.result.failure

    def repeated_item(self, index: int) -> Order:
        return Order(index, store=False)

    def same_verdict(self, earlier: FinishedCase, again: CaseOutcome | Lost) -> bool:
        return not isinstance(again, Lost) and same_verdicts(earlier.result, again.finished.result)

    def report(self, rows: Iterator[FinishedCase], *, interrupted: bool) -> VisionReport:
        finished = list(rows)
        self._discard_unjudged(finished)
        if not interrupted:
            remove_folder(self._scratch)
        if timed := [(row.seconds, row.pages) for row in finished if row.seconds is not None]:
            self.seconds_per_page = sum(seconds for seconds, _ in timed) / sum(pages for _, pages in timed)
        elif self._sorted and self._sorted.seconds and not interrupted:
            self.seconds_per_page = self._sorted.seconds / max(sum(row.pages for row in finished), 1)
        return build_report(
            [row.result for row in finished],
            self._plan.corpus,
            self._plan.policy,
            self._setup.provenance,
            expected_cases=len(self._wanted),
            fingerprint=self._fingerprint,
            interrupted=interrupted,
            unclaimed_exports=self._sorted.uncleared if self._sorted else 0,
            network_isolation=self._setup.network_isolation,
        )

    def close(self) -> None:
        if self._tool:
            self._tool.close()
        if not SortedExports.are_saved_in(self._scratch):
            remove_folder(self._scratch)

    def _setup_of_exports(self) -> Setup:
        unknown = ReleaseProvenance(**dict.fromkeys(ReleaseProvenance.__annotations__, _NOT_KNOWN))
        provenance, isolation = self._tool.start() if self._tool else (unknown, "unknown")
        return Setup(provenance=provenance, network_isolation=isolation, harness_digest=harness_digest())

    def _sort_exports(self, pool: Pool[CaseJob], progress: Progress) -> SortedExports:
        remove_folder(self._scratch)
        self._scratch.mkdir(mode=0o700)
        origin, entries, inputs = self._plan.origin, self._plan.corpus.entries, Inputs(self._scratch / "inputs")
        if self._tool:
            for done, _ in enumerate(in_order(pool, inputs.lay_out, self._wanted), start=1):
                progress(done, len(self._wanted))
            (self._scratch / "tool").mkdir()
            cases = {entries[index].id: inputs.case_folder(index) for index in self._wanted}
            delivery = self._tool.deliver(cases, self._scratch / "tool", progress)
        else:
            assert isinstance(origin, Path)
            delivery = Delivery(origin)
        sorter = Sorter(entries, delivery, inputs, given=self._wanted if self._tool else range(len(entries)))
        exports = sorter.sort(self._wanted, pool, progress, self._folder.unpaired)
        if self._tool:
            exports.save(self._scratch)
        return exports

    def _discard_unjudged(self, finished: Iterable[FinishedCase]) -> None:
        """Remove what unfinished cases left, so that every export in the folder has been judged."""
        entries = self._plan.corpus.entries
        for index in set(self._wanted) - {row.index for row in finished}:
            self._folder.discard_exports(entries[index].id)
