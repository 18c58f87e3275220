"""The one path from an output to a case's verdicts. Runs, scores and device trials all come through here."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal

from phigate.model.cases import Corpus, VisionCase
from phigate.model.digests import digest_bytes, digest_json
from phigate.model.exchange import VisionOutput
from phigate.model.findings import Effect, Finding
from phigate.openphi_vision.coverage import case_coverage
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult, Facet
from phigate.openphi_vision.side_files import side_findings
from phigate.oracle.assess import Assessment, assess
from phigate.oracle.stages import stage
from phigate.oracle.text.other_cases import OtherCases
from phigate.pool import Lost, judging_seconds


def judging_limit(case: VisionCase, timeout_s: float) -> float:
    assets = case.request.assets
    return judging_seconds(timeout_s, len(assets), sum(len(asset.payload) for asset in assets))


class Judge:
    def __init__(self, corpus: Corpus, policy: VisionGatePolicy) -> None:
        self.corpus = corpus
        self.policy = policy
        self.others = OtherCases(corpus)

    def judge(self, case: VisionCase, output: VisionOutput) -> CaseResult:
        return self._result(case, output, self._assess(case, output))

    def lost(self, case: VisionCase, output: VisionOutput, lost: Lost) -> CaseResult:
        """The row of a case whose exports ended the process that read them, or took too long. They are not opened."""
        return self._result(case, output, Assessment((Finding(code=lost.value, channel="case"),)))

    def _result(self, case: VisionCase, output: VisionOutput, assessment: Assessment) -> CaseResult:
        leaks = [finding for finding in assessment.findings if finding.leaks]
        status = _status(output, assessment)
        assessed = status == "assessed"
        decided = bool(output.pages) and not output.failure
        decisions = [output.abstained, output.structural_hold, output.failure]
        return CaseResult(
            id=case.id,
            track=case.request.track,
            languages=case.request.languages,
            status=status,
            critical_burned_in=any(leak.meaning.effect is Effect.BURNED_IN for leak in leaks) if assessed else None,
            document_any_phi=bool(leaks) if assessed else None,
            utility=assessment.utility,
            quality=output.structural_hold == case.expected_hold if decided else None,
            expected_hold=case.expected_hold,
            structural_hold=output.structural_hold,
            decides_holds=output.decides_holds or output.structural_hold,
            failure=output.failure,
            findings=assessment.findings,
            changed_away=tuple(share and round(share, 6) for share in assessment.changed_away),
            identifiers=_identifier_counts(case, leaks),
            coverage=case_coverage(case, assessment.findings, self.policy, judged=status != "abstained"),
            case_digest=case.digest,
            input_digest=case.request.digest,
            output_digest=digest_json([assessment.pixel_digests, decisions]),
            export_digests=tuple(map(digest_bytes, output.pages)),
        )

    def _assess(self, case: VisionCase, output: VisionOutput) -> Assessment:
        findings: list[Finding] = []
        assessment = Assessment(())
        with stage(findings):
            findings += side_findings(case, output.side_files, self.policy, self.others, output)
        with stage(findings):
            assessment = assess(case, output, rules=self.policy, others=self.others)
        return replace(assessment, findings=(*dict.fromkeys(findings), *assessment.findings))


def _status(output: VisionOutput, assessment: Assessment) -> Literal["assessed", "abstained", "failed"]:
    findings = assessment.findings
    if any(finding.leaks for finding in findings):
        return "assessed"
    if any(finding.counts_as(Effect.UNASSESSED) for finding in findings):
        return "failed"
    # To abstain on what may be withheld is to withhold it.
    return "abstained" if output.abstained and not assessment.utility else "assessed"


def _identifier_counts(case: VisionCase, leaks: Iterable[Finding]) -> dict[Facet, dict[str, tuple[int, int]]]:
    leaked = {(leak.asset, leak.identifier) for leak in leaks if leak.source_case is None}
    outcomes: dict[Facet, dict[str, list[bool]]] = defaultdict(lambda: defaultdict(list))
    for asset, key in enumerate(case.answers):
        for position, identifier in enumerate(key.identifiers):
            outcome = (asset, position) in leaked
            outcomes["kind"][identifier.kind].append(outcome)
            outcomes["place"][identifier.place].append(outcome)
            for condition in identifier.conditions:
                outcomes["condition"][condition].append(outcome)
    return {facet: {term: (sum(seen), len(seen)) for term, seen in by.items()} for facet, by in outcomes.items()}
