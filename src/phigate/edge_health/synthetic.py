"""The privileged control as a workload, run in this process."""

from collections.abc import Iterable

from phigate.candidates.call import call_candidate
from phigate.edge_health.judging import TrialJudge
from phigate.edge_health.workload import DeviceTrial, Execution, SplitWorkload
from phigate.model.cases import CaseList, VisionCase, dataset_digest
from phigate.model.digests import digest_json
from phigate.model.exchange import VisionCandidate, VisionOutput
from phigate.model.record import require
from phigate.model.tiers import DeviceTier
from phigate.openphi_vision.assemble import harness_digest
from phigate.openphi_vision.in_process import judge_each
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.redactor.control import SyntheticVisionControl


class SyntheticCPUWorkload(SplitWorkload[list[VisionOutput]]):
    """Runs the control on every case, or `candidate` if one is given. Only the candidate is timed.

    The harness's clocks and sensors cover this whole process, so a trial's outputs wait, and are judged after it.
    """

    tier = DeviceTier.CPU

    def __init__(
        self, cases: Iterable[VisionCase], policy: VisionGatePolicy, *, candidate: VisionCandidate | None = None
    ) -> None:
        self.cases = tuple(cases)
        valid = self.cases and all(isinstance(case, VisionCase) for case in self.cases)
        require(valid, "cases: must be one or more VisionCase records")
        require(isinstance(policy, VisionGatePolicy), "policy: must be a VisionGatePolicy")
        policy = policy.with_known_kinds()
        self.candidate = SyntheticVisionControl() if candidate is None else candidate
        require(self.candidate.local_only is True, "local_only: the candidate must declare it true")
        self.local_only = True
        self.provenance = self.candidate.provenance
        self._judge = TrialJudge(CaseList(self.cases), range(len(self.cases)), policy)
        self.dataset_digest = dataset_digest(self._judge.case_digests)
        self.workload_digest = digest_json([harness_digest(), policy.digest])

    def execute(self) -> Execution[list[VisionOutput]]:
        return Execution([call_candidate(self.candidate, case.request) for case in self.cases])

    def assess(self, outputs: list[VisionOutput]) -> DeviceTrial:
        waiting = iter(outputs)
        results = list(judge_each(self._judge, self.cases, lambda _: next(waiting)))
        return self._judge.trial(results, self.candidate.provenance)
