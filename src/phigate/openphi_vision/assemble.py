"""From cases' verdicts to a report: the counts, the gates and the digests."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any, get_args

from phigate.model.cases import Corpus, dataset_digest
from phigate.model.digests import digest_json, digest_source
from phigate.model.provenance import ReleaseProvenance
from phigate.model.tracks import LANGUAGES, VisionTrack
from phigate.openphi_vision.coverage import run_coverage
from phigate.openphi_vision.gates import (
    NOT_PRIVACY_GATES,
    PRIVACY_GATES,
    RunFacts,
    additional_cases_needed,
    evidence_gates,
    run_gates,
    track_gates,
)
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import (
    CaseResult,
    Facet,
    GateResult,
    Isolation,
    Rates,
    ReportProvenance,
    Tally,
    TrackReport,
    VisionReport,
)
from phigate.stats import Rate

_UNSEALED = "0" * 64


def harness_digest() -> str:
    """A digest of all the code that a verdict depends on."""
    # The generator is left out: what it draws is bound by the dataset's digest.
    reading = ("folder", "key_file", "key_index", "ink_file", "markers", "known_kinds", "selection", "source")
    judging = ("model", "stats.py", "pool.py", "formats", "runtimes", "oracle", "candidates", "openphi_vision")
    return digest_source(*judging, *(f"corpus/{name}.py" for name in reading))


def build_report(
    results: Sequence[CaseResult],
    corpus: Corpus,
    policy: VisionGatePolicy,
    provenance: ReleaseProvenance,
    *,
    expected_cases: int | None = None,
    fingerprint: str | None = None,
    interrupted: bool = False,
    unclaimed_exports: int = 0,
    network_isolation: Isolation = "declared",
) -> VisionReport:
    """Report on `results`, given in the corpus's order. Unless told otherwise, every case is expected.

    An incomplete run is bound to the corpus's fingerprint. Give it if it is known, since it is slow to find.
    """
    policy = policy.scoped(corpus.tracks)
    expected = len(corpus.entries) if expected_cases is None else expected_cases
    complete = len(results) == expected
    case_digests = (row.case_digest for row in results)
    bound = ReportProvenance(
        **provenance.to_json(),
        harness_digest=harness_digest(),
        dataset_digest=dataset_digest(case_digests) if complete else fingerprint or corpus.fingerprint,
        policy_digest=policy.digest,
    )
    facts = RunFacts(expected, len(results), interrupted or not complete, _duplicates(results), unclaimed_exports)
    return _derive(results, policy, bound, facts, network_isolation, corpus.skipped_files)


def rebuild_report(report: VisionReport) -> VisionReport:
    """Derive a report's counts, gates and digests again from its rows."""
    rows = report.cases
    bound = replace(report.provenance, policy_digest=report.policy.digest)
    if len(rows) == report.expected_cases:
        bound = replace(bound, dataset_digest=dataset_digest(row.case_digest for row in rows))
    facts = RunFacts(report.expected_cases, len(rows), report.interrupted, _duplicates(rows), report.unclaimed_exports)
    return _derive(rows, report.policy, bound, facts, report.network_isolation, report.skipped_files)


def _derive(
    rows: Sequence[CaseResult],
    policy: VisionGatePolicy,
    bound: ReportProvenance,
    facts: RunFacts,
    isolation: Isolation,
    skipped_files: int,
) -> VisionReport:
    required = policy.required_tracks or tuple(VisionTrack)
    quality_gated = policy.quality_gate == "always" or any(row.decides_holds for row in rows)
    overall = _tally(rows)
    gates = [*run_gates(facts, overall, policy), *evidence_gates(rows, policy, quality_gated=quality_gated)]
    tracks = {}
    for track in VisionTrack:
        tally = _tally([row for row in rows if row.track == track])
        results = list(track_gates(track, tally, policy, required=track in required, quality_gated=quality_gated))
        tracks[track] = _track_report(tally, results, required=track in required)
        gates += [gate for gate in results if gate.gated or track in required]
    failed = {gate.name for gate in gates if gate.gated and not gate.passed}
    covered = [row.coverage for row in rows if row.coverage is not None]
    ceiling = policy.maximum_leak_upper_bound
    report = VisionReport(
        passed=not failed,
        privacy_passed=failed <= NOT_PRIVACY_GATES,
        interrupted=facts.interrupted,
        expected_cases=facts.expected,
        executed_cases=facts.executed,
        duplicate_cases=facts.duplicates,
        unclaimed_exports=facts.unclaimed,
        required_tracks=required,
        quality_gated=quality_gated,
        network_isolation=isolation,
        additional_cases_needed=None if ceiling is None else additional_cases_needed(overall.document_any_phi, ceiling),
        provenance=bound,
        policy=policy,
        gates=tuple(gates),
        overall=overall,
        tracks=tracks,
        language_slices={code: Rates(**_rates([row for row in rows if code in row.languages])) for code in LANGUAGES},
        breakdowns={facet: _breakdown(rows, facet) for facet in get_args(Facet)},
        coverage=run_coverage(covered) if covered else None,
        skipped_files=skipped_files,
        cases=tuple(rows),
        binding_digest=bound.digest,
        output_digest=digest_json([[row.id, row.output_digest] for row in rows]),
        report_digest=_UNSEALED,
    )
    return replace(report, report_digest=report.computed_digest())


def _rates(rows: Sequence[CaseResult]) -> dict[str, Any]:
    assessed = sum(row.status == "assessed" for row in rows)
    return {
        "n": len(rows),
        "critical_burned_in": Rate.of(sum(bool(row.critical_burned_in) for row in rows), assessed),
        "document_any_phi": Rate.of(sum(bool(row.document_any_phi) for row in rows), assessed),
        "utility": Rate.of(sum(bool(row.utility) for row in rows), len(rows)),
        "quality": Rate.of(sum(bool(row.quality) for row in rows), len(rows)),
        "abstention": Rate.of(sum(row.status == "abstained" for row in rows), len(rows)),
    }


def _tally(rows: Sequence[CaseResult]) -> Tally:
    return Tally(
        **_rates(rows),
        emitted=sum(bool(row.export_digests) for row in rows),
        assessed=sum(row.status == "assessed" for row in rows),
        failed=sum(row.status == "failed" for row in rows),
    )


def _track_report(tally: Tally, gates: Iterable[GateResult], *, required: bool) -> TrackReport:
    passed = {gate.name: gate.passed for gate in gates}
    return TrackReport(
        **tally.to_json(),
        required=required,
        privacy_passed=passed["case_count"] and all(passed[name] for name in PRIVACY_GATES),
        utility_passed=passed["utility"],
        quality_passed=passed["quality"],
        abstention_passed=passed["abstention"],
    )


def _breakdown(rows: Iterable[CaseResult], facet: Facet) -> dict[str, Rate]:
    leaked: dict[str, int] = defaultdict(int)
    planted: dict[str, int] = defaultdict(int)
    for row in rows:
        if row.status == "assessed":
            for term, (events, n) in row.identifiers.get(facet, {}).items():
                leaked[term] += events
                planted[term] += n
    return {term: Rate.of(leaked[term], planted[term]) for term in sorted(planted)}


def _duplicates(rows: Sequence[CaseResult]) -> int:
    return len(rows) - min(len({row.id for row in rows}), len({row.input_digest for row in rows}))
