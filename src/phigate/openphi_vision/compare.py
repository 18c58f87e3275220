"""Runs on one corpus, set against the first of them, case by case."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import count
from pathlib import Path

from phigate.model.record import require
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult, VisionReport, digest_report
from phigate.openphi_vision.run_folder import Manifest, RunFolder
from phigate.stats import paired_exact_p


@dataclass(frozen=True)
class RunDifference:
    """How a run differs from the first, as case ids."""

    # Leaked in the first run, and is assessed clean in this one.
    fixed: tuple[str, ...]
    # Leaks in both, and no longer gives away some identifier.
    leaking_less: tuple[str, ...]
    newly_assessed: tuple[str, ...]
    no_longer_damaged: tuple[str, ...]
    newly_right_hold: tuple[str, ...]
    newly_leaking: tuple[str, ...]
    # Leaks in both, and now gives away an identifier that the first run removed.
    leaking_more: tuple[str, ...]
    newly_unassessed: tuple[str, ...]
    newly_damaged: tuple[str, ...]
    newly_wrong_hold: tuple[str, ...]
    # McNemar's exact test, on the cases that both runs assessed.
    p_value: float
    stopped_passing: bool

    @property
    def leaks_more(self) -> bool:
        return bool(self.newly_leaking or self.leaking_more)

    @property
    def regressed(self) -> bool:
        others = self.newly_unassessed or self.newly_damaged or self.newly_wrong_hold or self.stopped_passing
        return self.leaks_more or bool(others)


@dataclass(frozen=True)
class ComparedRun:
    # As much of the folder's path as tells it from the other runs.
    name: str
    path: Path
    manifest: Manifest
    report: VisionReport
    # None for the first run.
    change: RunDifference | None


def compare_runs(folders: Sequence[RunFolder]) -> list[ComparedRun]:
    require(len(folders) >= 2, "give at least two runs to compare")
    reports = [_intact_report(folder, number) for number, folder in enumerate(folders, 1)]
    first = reports[0]
    for number, report in enumerate(reports, 1):
        require(not report.interrupted, f"run {number} is incomplete; finish it with --resume")
        same_cases = report.provenance.dataset_digest == first.provenance.dataset_digest
        require(same_cases, f"run {number} used another corpus, or other tracks of it, than run 1")
        same_leaks = _what_may_stay(report.policy) == _what_may_stay(first.policy)
        require(same_leaks, f"run {number} exempts other kinds of identifier than run 1")
    names = _distinct_names([folder.path for folder in folders])
    return [
        ComparedRun(
            name=name,
            path=folder.path,
            manifest=folder.manifest(),
            report=report,
            change=None if report is first else _change(first, report),
        )
        for folder, name, report in zip(folders, names, reports, strict=True)
    ]


def _what_may_stay(policy: VisionGatePolicy) -> tuple[object, ...]:
    return set(policy.exempt_kinds), policy.dates == "kept", set(policy.profile_options or ())


def _distinct_names(paths: Sequence[Path]) -> list[str]:
    def ends(length: int) -> list[str]:
        return [Path(*path.parts[-length:]).as_posix() for path in paths]

    return next(names for names in map(ends, count(1)) if len(set(names)) == len(set(paths)))


def _intact_report(folder: RunFolder, number: int) -> VisionReport:
    require(folder.started, f"run {number} is not a folder written by `phigate run` or `phigate score`")
    written = folder.report_json()
    report = VisionReport.from_json(written, source=f"run {number}'s report")
    require(digest_report(written) == report.report_digest, f"run {number}'s report was edited; see `phigate verify`")
    return report


def _change(first: VisionReport, later: VisionReport) -> RunDifference:
    pairs = list(zip(first.cases, later.cases, strict=True))

    def where(changed: Callable[[CaseResult, CaseResult], object]) -> tuple[str, ...]:
        return tuple(before.id for before, after in pairs if changed(before, after))

    fixed = where(lambda before, after: before.document_any_phi and after.document_any_phi is False)
    broken = where(lambda before, after: before.document_any_phi is False and after.document_any_phi)
    return RunDifference(
        fixed=fixed,
        leaking_less=where(lambda before, after: after.document_any_phi and _leaked(before) > _leaked(after)),
        newly_assessed=where(lambda before, after: before.status != "assessed" and after.document_any_phi is False),
        no_longer_damaged=where(lambda before, after: before.utility is False and after.utility),
        newly_right_hold=where(lambda before, after: first.quality_gated and before.quality is False and after.quality),
        newly_leaking=where(lambda before, after: after.document_any_phi and not before.document_any_phi),
        leaking_more=where(lambda before, after: before.document_any_phi and _leaked(after) - _leaked(before)),
        newly_unassessed=where(lambda before, after: before.status == "assessed" != after.status),
        newly_damaged=where(lambda before, after: before.utility and after.utility is False),
        newly_wrong_hold=where(lambda before, after: first.quality_gated and before.quality and after.quality is False),
        p_value=paired_exact_p(len(fixed), len(broken)),
        stopped_passing=first.passed and not later.passed,
    )


def _leaked(row: CaseResult) -> set[tuple[object, ...]]:
    return {(f.source_case, f.asset, f.identifier) for f in row.findings if f.leaks and f.identifier is not None}
