"""Checking a run folder against itself and its corpus. A digest shows an edit; it is not a signature."""

from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from phigate.candidates.exports import read_exports
from phigate.model.cases import Corpus
from phigate.model.digests import digest_bytes
from phigate.model.errors import VisionGateError
from phigate.openphi_vision.assemble import harness_digest, rebuild_report
from phigate.openphi_vision.judge import Judge
from phigate.openphi_vision.report import CaseResult, VisionReport, digest_report
from phigate.openphi_vision.run_folder import MANIFEST, REPORT, RunFolder
from phigate.openphi_vision.source import CorpusSource
from phigate.pool import ProcessPool, default_jobs

# What another version of phigate must agree on. Its findings may be worded or placed otherwise.
_VERDICTS = ("status", "critical_burned_in", "document_any_phi", "utility", "quality", "structural_hold", "track")


def verify_run(folder: RunFolder, *, corpus: Path | None = None, jobs: int | None = None) -> list[str]:
    """What doesn't add up, a sentence each. `corpus` says where the corpus folder is, if it has moved."""
    written = folder.report_json()
    problems = list(_seal_problems(folder))
    try:
        report = VisionReport.from_json(written, source=REPORT)
    except VisionGateError as error:
        return [*problems, str(error)]
    problems += _report_problems(written, report, folder)
    try:
        cases = (CorpusSource(folder=corpus) if corpus else folder.corpus_source()).open()
    except VisionGateError as error:
        return [*problems, f"the verdicts can't be checked without the corpus ({error}); give it with --corpus"]
    return [*problems, *_case_problems(report, cases, folder, jobs)]


def _seal_problems(folder: RunFolder) -> Iterator[str]:
    manifest = folder.manifest()
    if manifest.file_digests is None:
        yield "the run did not end; finish it with --resume"
        return
    now = folder.file_digests()
    yield from (f"{name} was changed or removed" for name, was in manifest.file_digests.items() if now.get(name) != was)
    if folder.export_names_digest() != manifest.export_names_digest:
        yield "files under exports/ were added, removed or renamed"


def _report_problems(written: dict[str, Any], report: VisionReport, folder: RunFolder) -> Iterator[str]:
    if digest_report(written) != report.report_digest:
        yield "report_digest does not match the report's contents"
    stated, derived = _without_wording(report), _without_wording(rebuild_report(report))
    yield from (f"`{key}` does not follow from the report's cases" for key in derived if derived[key] != stated[key])
    manifest = folder.manifest()
    bound = manifest.setup.provenance.to_json() | {
        "harness_digest": manifest.setup.harness_digest,
        "policy_digest": manifest.policy_digest,
    }
    same_isolation = manifest.setup.network_isolation == report.network_isolation
    if not (same_isolation and bound.items() <= report.provenance.to_json().items()):
        yield f"the report's provenance is not that in {MANIFEST}"


def _without_wording(report: VisionReport) -> dict[str, Any]:
    return report.to_json(exclude={"cases": True, "report_digest": True, "gates": {"__all__": {"sentence"}}})


@dataclass(frozen=True)
class _Recheck:
    judge: Judge
    exports: Path
    same_harness: bool

    def problem(self, item: tuple[int, CaseResult]) -> str:
        index, row = item
        output = read_exports(self.exports / row.id)
        if tuple(map(digest_bytes, output.pages)) != row.export_digests:
            return "its exports were changed"
        case = self.judge.corpus.case(index)
        if case.digest != row.case_digest:
            return "the corpus no longer gives this case, so its verdict can't be checked"
        again = self.judge.judge(case, output)
        if self.same_harness:
            return "" if again == row else "its row is not what its exports give"
        agrees = all(getattr(again, name) == getattr(row, name) for name in _VERDICTS)
        return "" if agrees else "this version of phigate reaches another verdict"


def _case_problems(report: VisionReport, corpus: Corpus, folder: RunFolder, jobs: int | None) -> Iterator[str]:
    indexes = {entry.id: index for index, entry in enumerate(corpus.entries)}
    reported = {row.id for row in report.cases}
    required = {entry.id for entry in corpus.entries if report.policy.requires(entry)}
    if not reported <= indexes.keys() or not (report.interrupted or required <= reported):
        yield "the report's cases are not those of the corpus"
    recheck = _Recheck(
        Judge(corpus, report.policy), folder.exports, report.provenance.harness_digest == harness_digest()
    )
    items = [(indexes[row.id], row) for row in report.cases if row.id in indexes]
    with ProcessPool(recheck, jobs or default_jobs()) as pool:
        found = {item[1].id: problem for item, problem in pool.map(_Recheck.problem, items) if problem != ""}
    yield from (f"case {name}: {found[name] or 'the process that checked it died'}" for name in sorted(found))
