"""From a run's outputs to a `DeviceTrial`, through the same oracle and gates as any other run."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import fields
from typing import Literal

from phigate.edge_health.profile import Parity
from phigate.edge_health.workload import DeviceTrial, VisionFailure
from phigate.model.cases import Corpus, VisionCase, dataset_digest
from phigate.model.digests import digest_bytes, digest_json
from phigate.model.exchange import VisionOutput
from phigate.model.provenance import ReleaseProvenance
from phigate.openphi_vision.assemble import build_report
from phigate.openphi_vision.judge import Judge
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult, VisionReport

_DECISIONS = {"id", "status", "failure", "structural_hold", "critical_burned_in", "document_any_phi", "utility"}
# A trial carries these as counts, which have their own gates.
_LEAK_GATES = {"critical_burned_in", "document_any_phi"}
_RATE_GATES: dict[str, Literal["quality", "utility", "abstention"]] = {
    "quality": "quality",
    "utility": "utility",
    "abstention": "abstention",
}


class TrialJudge(Judge):
    """A trial is the corpus's cases at `indexes`."""

    def __init__(
        self, corpus: Corpus, indexes: Iterable[int], policy: VisionGatePolicy, parity: Parity = "pixels"
    ) -> None:
        super().__init__(corpus, policy)
        self._parity = parity
        self._last: dict[str, tuple[object, CaseResult]] = {}
        self.case_digests = [corpus.case(index).digest for index in indexes]

    def judge(self, case: VisionCase, output: VisionOutput) -> CaseResult:
        """The same bytes get the verdict that they got last time, so a device is not left to cool between trials."""
        seen = {item.name: getattr(output, item.name) for item in fields(output)}
        seen["pages"] = [digest_bytes(page) for page in output.pages]
        if case.digest not in self._last or self._last[case.digest][0] != seen:
            self._last[case.digest] = seen, super().judge(case, output)
        return self._last[case.digest][1]

    def trial(self, results: Sequence[CaseResult], provenance: ReleaseProvenance) -> DeviceTrial:
        """Cases that were not reached count as failed."""
        report = build_report(results, self.corpus, self.policy, provenance, expected_cases=len(self.case_digests))
        total = report.overall
        by_decisions = self._parity == "decisions"
        digests = decision_digests(results) if by_decisions else tuple(row.output_digest for row in results)
        return DeviceTrial(
            provenance_digest=provenance.digest,
            dataset_digest=dataset_digest([*(row.case_digest for row in results), *self.case_digests[len(results) :]]),
            output_digest=digest_json(digests) if by_decisions else report.output_digest,
            units=report.expected_cases,
            assessed=total.assessed,
            critical_leaks=total.critical_burned_in.events,
            any_phi_leaks=total.document_any_phi.events,
            quality_correct=total.quality.events,
            utility_correct=total.utility.events,
            abstentions=total.abstention.events,
            failed=total.failed + report.expected_cases - len(results),
            vision_failures=tuple(_vision_failures(report)),
            case_digests=digests if len(results) == report.expected_cases else (),
        )


def decision_digests(results: Sequence[CaseResult]) -> tuple[str, ...]:
    """For each case, what the candidate decided and what the oracle made of it, without the pixels."""
    return tuple(digest_json(row.to_json(include=_DECISIONS)) for row in results)


def _vision_failures(report: VisionReport) -> Iterator[VisionFailure]:
    for gate in report.gates:
        # An empty track fails every gate; its count says why.
        empty = gate.track is not None and report.tracks[gate.track].n == 0 and gate.name != "case_count"
        if gate.gated and not gate.passed and gate.name not in _LEAK_GATES and not empty:
            place = f"In {gate.track}" if gate.track else "In all"
            yield VisionFailure(kind=_RATE_GATES.get(gate.name, "coverage"), sentence=f"{place}, {gate.sentence}.")
