"""Any candidate or command as a workload: it runs in a worker process, and is judged in this one."""

import math
from collections.abc import Callable
from itertools import count

from phigate.candidates.command import CommandCandidate
from phigate.candidates.serve import current_provenance
from phigate.candidates.worker import Worker
from phigate.edge_health.evidence import Setting, describe_device
from phigate.edge_health.judging import TrialJudge
from phigate.edge_health.monitor import Monitor
from phigate.edge_health.profile import RATE_LIMITS, Parity
from phigate.edge_health.resources import ResourceSample
from phigate.edge_health.workload import DeviceTrial, Execution, SplitWorkload
from phigate.model.cases import Corpus, VisionCase, dataset_digest
from phigate.model.digests import digest_json
from phigate.model.exchange import VisionOutput
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import require
from phigate.openphi_vision.assemble import harness_digest
from phigate.openphi_vision.in_process import judge_each
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult
from phigate.pool import Progress


class WorkerWorkload(SplitWorkload[list[CaseResult]]):
    """The clock runs inside the worker, so each case is judged as it arrives and no output has to be kept."""

    local_only = True

    def __init__(self, worker: Worker, corpus: Corpus, policy: VisionGatePolicy, *, parity: Parity, threads: int):
        self._worker, self._corpus = worker, corpus
        tracks = policy.required_tracks or corpus.tracks
        in_scope = policy.scoped(tracks).requires
        self._indexes = [index for index, entry in enumerate(corpus.entries) if in_scope(entry)]
        require(self._indexes, "the corpus has no case in the required tracks")
        self._judge = TrialJudge(corpus, self._indexes, policy, parity)
        self._pid, self._has_run = worker.pid, False
        self._on_case: Callable[[], None] = lambda: None
        self.tier = worker.spec.tier
        self.provenance = worker.provenance
        self.cold_start_s = worker.cold_start_s
        self.dataset_digest = dataset_digest(self._judge.case_digests)
        # The rates are budgets, which may be edited. The profile's own digest binds them.
        rules = policy.to_json(exclude=set(RATE_LIMITS))
        self.workload_digest = digest_json([harness_digest(), rules, parity, threads, worker.spec.webgpu])
        self.monitor = Monitor(worker)
        self.setting = Setting(
            candidate=worker.spec.label,
            network=worker.network,
            cpu_scope="process_tree",
            sensors=self.monitor.sensors,
            tracks=tracks,
            device=describe_device(self.monitor.gpu_model),
        )

    def show_progress(self, progress: Progress, *, runs: int) -> None:
        """Tell `progress` of each case. A sustained run goes past `runs`, and its total grows with it."""
        done, size = count(1), len(self._indexes)
        self._on_case = lambda: progress(number := next(done), max(runs, math.ceil(number / size)) * size)

    def execute(self) -> Execution[list[CaseResult]]:
        self._has_run = True
        results, seconds, page_latencies_ms = [], [], []

        def output_for(case: VisionCase) -> VisionOutput:
            output = self._worker.process(case.request)
            seconds.append(self._worker.last_elapsed_s)
            page_latencies_ms.append(seconds[-1] * 1000 / len(case.request.assets))
            return output

        cases = map(self._corpus.case, self._indexes)
        for result in judge_each(self._judge, cases, output_for, self._worker.spec.timeout_s):
            results.append(result)
            self._on_case()
            if fault := self._fault(result.failure, len(results)):
                return Execution(results, fault=fault)
        return Execution(results, elapsed_s=sum(seconds), page_latencies_ms=tuple(page_latencies_ms))

    def assess(self, outputs: list[CaseResult]) -> DeviceTrial:
        self.provenance = self._provenance_now() if self._worker.pid == self._pid else self.provenance
        return self._judge.trial(outputs, self.provenance)

    def observe(self) -> ResourceSample:
        return self.monitor.sample(has_run=self._has_run)

    def close(self) -> None:
        self.monitor.close()

    def _fault(self, failure: str | None, number: int) -> str | None:
        """After either of these the process that was being measured is gone, or would only hang again."""
        if failure == "candidate_timeout":
            return f"The candidate hung on case {number} and was ended; the limit is {self._worker.spec.timeout_s:g} s."
        died = failure == "worker_died" or self._worker.pid != self._pid
        return f"The candidate's process died on case {number}." if died else None

    def _provenance_now(self) -> ReleaseProvenance:
        spec = self._worker.spec
        if spec.command is None:
            return self._worker.call(current_provenance)
        # A command reads its files afresh for every case, so they are hashed afresh too.
        return CommandCandidate(spec.command, timeout_s=spec.timeout_s, models=spec.models).provenance
