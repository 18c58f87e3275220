"""Checking that the report of `run` or `score` follows from its exports and its corpus."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from phigate.candidates.exports import read_exports
from phigate.candidates.found import read_unpaired
from phigate.candidates.spec import DEFAULT_TIMEOUT_S
from phigate.corpus.source import CorpusSource
from phigate.model.cases import Corpus
from phigate.model.digests import digest_bytes
from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionOutput
from phigate.openphi_vision.assemble import harness_digest, rebuild_report
from phigate.openphi_vision.gates import NOT_PRIVACY_GATES
from phigate.openphi_vision.job import FinishedCase
from phigate.openphi_vision.judge import Judge, judging_limit
from phigate.openphi_vision.report import CaseResult, VisionReport
from phigate.openphi_vision.run_folder import RunFolder
from phigate.openphi_vision.runner import same_verdicts
from phigate.openphi_vision.seal import MANIFEST
from phigate.openphi_vision.verification import Verification, verify_folder
from phigate.pool import Lost, ProcessPool, default_jobs, time_limit

# The gates of 0.1.0, which every report has. Their rules stay as they are: a new rule gets a gate of its own.
_FIRST_GATES = {
    *("complete", "distinct_cases", "claimed_exports", "leak_upper_bound", "case_count", "critical_burned_in"),
    *("document_any_phi", "assessment", "utility", "quality", "abstention"),
}
# What depends on the gates that a version has.
_FROM_GATES = {"gates": True, "passed": True, "privacy_passed": True, "tracks": {"__all__": {"quality_passed"}}}


def verify_run(folder: RunFolder, *, corpus: Path | None = None, jobs: int | None = None) -> Verification:
    """`corpus` says where the corpus folder is, if it has moved."""
    return verify_folder(folder, VisionReport, partial(_check_run, folder, corpus, jobs))


def _check_run(
    folder: RunFolder,
    corpus: Path | None,
    jobs: int | None,
    found: Verification,
    report: VisionReport,
    written: Mapping[str, Any],
) -> None:
    _check_report(found, report, written)
    found.problems += _manifest_problems(report, folder)
    source = CorpusSource(folder=corpus) if corpus else folder.corpus_source()
    try:
        cases = source.open()
    except VisionGateError as error:
        if _is_ours(report) or not all(path.exists() for path in source.paths.values()) or source.folder:
            found.problems.append(f"the verdicts can't be checked without the corpus ({error}); give it with --corpus")
        else:
            found.not_repeated["this version refuses the corpus"] = [row.id for row in report.cases]
        found.problems += filter(
            None, (_export_problem(row, read_exports(folder.exports / row.id)) for row in report.cases)
        )
        return
    # A corpus folder gives every version the same cases. Any other corpus is made anew by each.
    found.add(_check_cases(report, cases, folder, jobs, same_cases=_is_ours(report) or bool(source.folder)))


def _is_ours(report: VisionReport) -> bool:
    return report.provenance.harness_digest == harness_digest()


def _check_report(found: Verification, report: VisionReport, written: Mapping[str, Any]) -> None:
    rebuilt = rebuild_report(report)
    left_out: dict[str, Any] = {"cases": True, "report_digest": True, "gates": {"__all__": {"sentence"}}}
    if not _is_ours(report):
        left_out |= _FROM_GATES | {"coverage": True}
        found.add(_check_gates(report, rebuilt))
    stated, derived = report.to_json(exclude=left_out), rebuilt.to_json(exclude=left_out)
    keys = stated.keys() | derived.keys() if _is_ours(report) else stated.keys() & written.keys()
    found.compare(stated, derived, sorted(keys), "the report's cases")
    found.problems += [
        f"case {row.id}: its verdicts do not follow from its findings" for row in report.cases if not _follows(row)
    ]


def _check_gates(report: VisionReport, rebuilt: VisionReport) -> Verification:
    """Another version's report need not have today's gates, but those that it has must follow from its cases."""
    stated, derived = ({(g.name, g.track): (g.passed, g.gated) for g in each.gates} for each in (report, rebuilt))
    failed = {gate.name for gate in report.gates if gate.gated and not gate.passed}
    holds = {
        "gates": all(stated.get(key) == derived[key] for key in derived if key in stated or key[0] in _FIRST_GATES),
        "passed": report.passed == (not failed),
        "privacy_passed": report.privacy_passed == (rebuilt.privacy_passed or not failed - NOT_PRIVACY_GATES),
        "tracks": all(
            report.tracks[track].quality_passed == passed
            for (name, track), (passed, _) in stated.items()
            if name == "quality" and track and track in report.tracks
        ),
    }
    new = [gate for gate in rebuilt.gates if gate.gated and not gate.passed and (gate.name, gate.track) not in stated]
    return Verification(
        problems=[f"`{key}` does not follow from the report's cases" for key, right in holds.items() if not right],
        changes=[f"{gate.track or 'run'}: the new gate {gate.name} fails: {gate.sentence}" for gate in new],
    )


def _follows(row: CaseResult) -> bool:
    leaks = any(finding.leaks for finding in row.findings)
    return bool(row.document_any_phi) == leaks and (row.document_any_phi is None) == (row.status != "assessed")


def _manifest_problems(report: VisionReport, folder: RunFolder) -> Iterator[str]:
    manifest = folder.manifest()
    bound = manifest.setup.provenance.to_json() | {
        "harness_digest": manifest.setup.harness_digest,
        "policy_digest": manifest.policy_digest,
    }
    same_isolation = manifest.setup.network_isolation == report.network_isolation
    if not (same_isolation and bound.items() <= report.provenance.to_json().items()):
        yield f"the report's provenance is not that in {MANIFEST}"
    # Whatever the version, and whether or not the cases can be made again.
    if [row.result for row in folder.rows(FinishedCase)] != list(report.cases):
        yield "the report's cases are not those of the journal"


def _export_problem(row: CaseResult, output: VisionOutput) -> str | None:
    litter = {digest_bytes(file.payload) for file in output.side_files}  # to 0.1.0 it was an export like any other
    now, was = (
        [each for each in digests if each not in litter]
        for digests in (map(digest_bytes, output.pages), row.export_digests)
    )
    same = now == was and (output.structural_hold, output.failure) == (row.structural_hold, row.failure)
    return None if same else f"case {row.id}: its exports were changed"


@dataclass(frozen=True)
class _Recheck:
    judge: Judge
    folder: RunFolder
    timeout_s: float
    same_harness: bool
    same_cases: bool

    def check(self, item: tuple[int | None, CaseResult]) -> Verification:
        index, row = item
        output = read_exports(self.folder.exports / row.id)
        if problem := _export_problem(row, output):
            return Verification([problem])
        if any(finding.code == Lost.TIMED_OUT.value for finding in row.findings):
            return Verification(not_repeated={"judging took too long": [row.id]})
        case = None if index is None else self.judge.corpus.case(index)
        if self.same_cases and not (case and case.digest == row.case_digest):
            return Verification([f"case {row.id}: the corpus no longer gives this case"])
        if not case or case.request.digest != row.input_digest:
            return Verification(not_repeated={"this version makes other inputs for them": [row.id]})
        with time_limit(judging_limit(case, self.timeout_s)):
            side_files = *output.side_files, *read_unpaired(self.folder.unpaired)
            again = self.judge.judge(case, replace(output, side_files=side_files))
        if self.same_harness:
            return Verification([] if again == row else [f"case {row.id}: its row is not what its exports give"])
        if same_verdicts(again, row):
            return Verification()
        new_leak = bool(again.document_any_phi and not row.document_any_phi)
        return Verification(changes=[f"case {row.id}: {_verdict(row)} -> {_verdict(again)}"], new_leak=new_leak)


def _verdict(row: CaseResult) -> str:
    if row.status != "assessed":
        return "abstained" if row.status == "abstained" else "could not be assessed"
    leak = "leak in a picture" if row.critical_burned_in else "leak" if row.document_any_phi else "no leak"
    return (
        leak
        + (", damaged" if row.utility is False else "")
        + (", wrong hold" if row.expected_hold != row.structural_hold else "")
    )


def _check_cases(
    report: VisionReport, corpus: Corpus, folder: RunFolder, jobs: int | None, *, same_cases: bool
) -> Verification:
    found = Verification()
    indexes = {entry.id: index for index, entry in enumerate(corpus.entries)}
    required = {entry.id for entry in corpus.entries if report.policy.requires(entry)}
    if same_cases and not (report.interrupted or required <= {row.id for row in report.cases}):
        found.problems.append("the report's cases are not those of the corpus")
    timeout_s = folder.manifest().timeout_s or DEFAULT_TIMEOUT_S
    recheck = _Recheck(Judge(corpus, report.policy), folder, timeout_s, _is_ours(report), same_cases)
    with ProcessPool(recheck, max(1, min(jobs or default_jobs(), len(report.cases)))) as pool:
        items = ((indexes.get(row.id), row) for row in report.cases)
        results = {row.id: result for (_, row), result in pool.map(_Recheck.check, items)}
    for name, result in sorted(results.items()):
        if result is Lost.DIED or (result is Lost.TIMED_OUT and _is_ours(report)):
            found.problems.append(f"case {name}: the process that checked it died or ran out of time")
        else:
            found.add(
                Verification(not_repeated={"judging took too long": [name]}) if isinstance(result, Lost) else result
            )
    return found
