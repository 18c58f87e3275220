"""The report. It holds counts, codes, indexes and digests, and has nowhere to put a private value."""

import hashlib
import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, Literal

import rfc8785
from pydantic import Field, PlainSerializer

from phigate.model.digests import digest_json
from phigate.model.exchange import CandidateFailure
from phigate.model.findings import Finding
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import Count, Digest, Flag, Record, Share, Term, added_later
from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.coverage import Aspect, AspectCoverage, CaseCoverage
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.stats import Rate

Facet = Literal["kind", "place", "condition"]
Isolation = Literal["enforced", "declared", "unknown"]
_BriefFinding = Annotated[Finding, PlainSerializer(lambda finding: finding.to_json(exclude_defaults=True))]


class CaseResult(Record):
    """One case's verdicts. A verdict that could not be reached is None, and never counts as good."""

    id: str
    track: VisionTrack
    languages: tuple[Term, ...]
    status: Literal["assessed", "abstained", "failed"]
    critical_burned_in: Flag | None
    document_any_phi: Flag | None
    utility: Flag | None
    quality: Flag | None
    expected_hold: Flag
    structural_hold: Flag
    decides_holds: Flag
    failure: CandidateFailure | None
    findings: tuple[_BriefFinding, ...]
    changed_away: tuple[Share | None, ...]
    # Identifiers as (leaked, planted), by kind, hiding place and condition.
    identifiers: Mapping[Facet, Mapping[Term, tuple[Count, Count]]]
    coverage: CaseCoverage | None = added_later(None)
    case_digest: Digest
    input_digest: Digest
    # Over decoded pixels and decisions; the files' own hashes stand beside it.
    output_digest: Digest
    export_digests: tuple[Digest, ...]


class Rates(Record):
    """The privacy rates are over assessed cases, and the other three over executed cases."""

    n: Count
    critical_burned_in: Rate
    document_any_phi: Rate
    utility: Rate
    quality: Rate
    abstention: Rate


class Tally(Rates):
    emitted: Count
    assessed: Count
    failed: Count


class TrackReport(Tally):
    required: Flag
    privacy_passed: Flag
    utility_passed: Flag
    quality_passed: Flag
    abstention_passed: Flag


class GateResult(Record):
    name: Term
    # None for a gate on the whole run.
    track: VisionTrack | None
    passed: Flag
    # False for a reading that is reported and doesn't count toward the verdict.
    gated: Flag
    # The limit and the reading.
    sentence: str


class ReportProvenance(ReleaseProvenance):
    harness_digest: Digest
    dataset_digest: Digest
    policy_digest: Digest


class VisionReport(Record):
    schema: Literal["phigate.openphi_vision.v1"] = "phigate.openphi_vision.v1"
    passed: Flag
    privacy_passed: Flag
    interrupted: Flag
    expected_cases: Count
    executed_cases: Count
    duplicate_cases: Count
    # Files and folders among the exports that belong to no case, and so were not inspected.
    unclaimed_exports: Count
    required_tracks: tuple[VisionTrack, ...]
    quality_gated: Flag
    # How the candidate was kept off the network. For exports made elsewhere it is unknown.
    network_isolation: Isolation
    # Under a ceiling on the leak rate's upper bound: how many more clean cases it takes to meet it.
    additional_cases_needed: Count | None
    requires_review: Literal[True] = True
    clinical_readiness: Literal[False] = False
    independent_validation: Literal[False] = False
    provenance: ReportProvenance
    policy: VisionGatePolicy
    gates: tuple[GateResult, ...]
    overall: Tally
    tracks: Mapping[VisionTrack, TrackReport]
    # The slices overlap: a case counts under each of its languages.
    language_slices: Mapping[Term, Rates]
    # The share of identifiers that leaked, in assessed cases.
    breakdowns: Mapping[Facet, Mapping[Term, Rate]]
    # What was planted and what was not. A report of 0.1.0 has none.
    coverage: Mapping[Aspect, AspectCoverage] | None = added_later(None)
    # The user's files that could not be made into cases.
    skipped_files: Count = added_later(0)
    cases: tuple[CaseResult, ...] = Field(repr=False)
    binding_digest: Digest
    output_digest: Digest
    report_digest: Digest

    @property
    def leaked(self) -> bool:
        return self.overall.document_any_phi.events > 0

    def json_pieces(self) -> Iterator[str]:
        """The report's text, with a line for each case. A large run's is never in memory all at once."""
        before, after = json.dumps(self._without_cases(), indent=1).split('"cases": []')
        yield f'{before}"cases": ['
        yield from (("," if number else "") + "\n" + json.dumps(row.to_json()) for number, row in enumerate(self.cases))
        yield f"\n ]{after}\n"

    def computed_digest(self) -> str:
        """What `digest_report` gives for the report's JSON, found a case at a time."""
        outline = self._without_cases()
        del outline["report_digest"]
        before, after = rfc8785.dumps(outline).split(b'"cases":[]')
        state = hashlib.sha256(before + b'"cases":[')
        for number, row in enumerate(self.cases):
            state.update((b"," if number else b"") + rfc8785.dumps(row.to_json()))
        state.update(b"]" + after)
        return state.hexdigest()

    def _without_cases(self) -> dict[str, Any]:
        return self.to_json(exclude={"cases": {"__all__"}})


def digest_report(report: Mapping[str, Any]) -> str:
    """The digest of a report's JSON, over every key but `report_digest`."""
    return digest_json({key: value for key, value in report.items() if key != "report_digest"})
