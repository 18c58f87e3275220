"""A vision report put into words, once, for the terminal, HTML and Markdown to share."""

from collections import Counter, defaultdict
from dataclasses import dataclass
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from phigate.model.findings import MEANINGS, Effect, Finding
from phigate.model.places import describe_place
from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.report import CaseResult, GateResult, VisionReport
from phigate.openphi_vision.run_folder import Manifest
from phigate.stats import Rate, cases_needed
from phigate.views.numbers import counted, percent

RATE_TITLES = {
    "critical_burned_in": "Burned-in leaks",
    "document_any_phi": "Any-PHI leaks",
    "utility": "Utility",
    "quality": "Hold quality",
    "abstention": "Abstention",
}
_ISOLATION = {
    "enforced": "The candidate ran with no network (enforced).",
    "declared": "The candidate is declared local-only; that was not enforced.",
    "unknown": "The exports were made elsewhere, so nothing is known of the tool or its use of the network.",
}
_NAMED_AT_MOST = 4


class Cell(NamedTuple):
    rate: Rate
    tone: str  # pass, fail, or soft for a reading that is not gated
    limit: float | None


class Cause(NamedTuple):
    """Findings of one code in one place, across the run."""

    tone: str
    what: str
    particulars: str
    cases: list[str]
    advice: str


@dataclass(frozen=True)
class RunView:
    report: VisionReport
    manifest: Manifest
    seconds_per_page: float | None

    @property
    def headline(self) -> str:
        report = self.report
        narrow = len(report.required_tracks) < len(VisionTrack)
        scope = f" (scope: {len(report.required_tracks)} of {len(VisionTrack)} tracks)" if narrow else ""
        if report.leaked:
            leaks = report.overall.document_any_phi
            return f"FAILED{scope}: identifiers leaked in {leaks.events:,} of {counted(leaks.n, 'assessed case')}"
        if report.passed:
            holds = "" if report.quality_gated else "; hold decisions not gated"
            return f"PASSED{scope}: no leak found in {counted(report.overall.assessed, 'case')}{holds}"
        if report.interrupted:
            return f"INCOMPLETE{scope}: {report.executed_cases:,} of {counted(report.expected_cases, 'case')} ran"
        names = dict.fromkeys(gate.name.replace("_", " ") for gate in self.failed_gates)
        return f"FAILED{scope}: gates not met: {', '.join(names)}"

    @property
    def subject(self) -> str:
        source = self.manifest.corpus
        if source.folder:
            corpus = "a corpus folder" if self.manifest.synthetic else "a corpus folder that may hold real PHI"
        elif source.images:
            corpus = "your labelled images"
        else:
            corpus = f"the {source.suite} suite, seed {source.seed}" + (
                ", on your backgrounds" * bool(source.backgrounds)
            )
        return f"{self.manifest.candidate} on {corpus}"

    @property
    def scope(self) -> list[str]:
        report, policy = self.report, self.report.policy
        left_out = [track for track in VisionTrack if track not in report.required_tracks]
        tracks = (
            f"only {', '.join(report.required_tracks)}; not {', '.join(left_out)}" if left_out else "all seven tracks"
        )
        sentences = {
            f"Scope: {tracks}.": True,
            "The tool makes no hold decisions, so hold quality is reported and not gated.": not report.quality_gated,
            f"Exempt, so listed and not counted: {', '.join(policy.exempt_kinds)}.": policy.exempt_kinds,
            f"Metadata allowed by the policy: {', '.join(policy.allowed_metadata)}.": policy.allowed_metadata,
            f"Clinical content may differ by {policy.utility_tolerance:g} grey levels.": policy.utility_tolerance,
            _ISOLATION[report.network_isolation]: True,
        }
        return [sentence for sentence, applies in sentences.items() if applies]

    @property
    def strength(self) -> str:
        """How little or much this many cases show."""
        leaks = self.report.overall.document_any_phi
        if not leaks.confidence_interval_95:
            return "No case was assessed, so nothing is known of the leak rate."
        low, high = leaks.confidence_interval_95
        if leaks.events:
            return f"The leak rate per case is between {percent(low)} and {percent(high)} (95% interval)."
        sentence = (
            f"With {counted(leaks.n, 'case')}, the leak rate could still be as high as {percent(high)} (95% bound)."
        )
        if self.report.policy.maximum_leak_upper_bound is None and high > 0.01:
            sentence += f" A bound of 1% takes {cases_needed(0.01)} clean cases."
        return sentence

    @property
    def next_step(self) -> str | None:
        return "Repeat the command with the same --out and --resume to go on." if self.report.interrupted else None

    @property
    def failed_gates(self) -> list[GateResult]:
        return [gate for gate in self.report.gates if gate.gated and not gate.passed]

    @property
    def unexplained_gates(self) -> list[GateResult]:
        """The failed gates that no finding accounts for."""
        explained = {"critical_burned_in", "document_any_phi", "assessment", "utility"}
        return [gate for gate in self.failed_gates if gate.name not in explained]

    @property
    def tracks(self) -> dict[VisionTrack, list[Cell]]:
        """For each track in scope or with cases, a cell for each of `RATE_TITLES`."""
        policy = self.report.policy
        limits = {
            "utility": policy.minimum_utility_rate,
            "quality": policy.minimum_quality_rate,
            "abstention": policy.maximum_abstention_rate,
        }
        tones = {(g.track, g.name): "pass" if g.passed else "fail" for g in self.report.gates if g.gated}
        return {
            track: [
                Cell(getattr(row, name), tones.get((track, name), "soft"), limits.get(name)) for name in RATE_TITLES
            ]
            for track, row in self.report.tracks.items()
            if row.required or row.n
        }

    @property
    def changed_away(self) -> float | None:
        shares = [share for row in self.report.cases for share in row.changed_away if share is not None]
        return fmean(shares) if shares else None

    @cached_property
    def causes(self) -> list[Cause]:
        groups: dict[tuple[bool, str, str], list[tuple[str, Finding]]] = defaultdict(list)
        for row in self.report.cases:
            for finding in row.findings:
                groups[finding.exempt, finding.code, finding.channel].append((row.id, finding))
        effects = list(Effect)
        order = sorted(groups, key=lambda key: (key[0], effects.index(MEANINGS[key[1]].effect), -len(groups[key])))
        return [_cause(groups[key]) for key in order]

    @property
    def troubled_cases(self) -> list[CaseResult]:
        """Cases with something to say, leaks first."""
        gated = self.report.quality_gated
        rows = [r for r in self.report.cases if r.findings or r.status != "assessed" or (gated and not r.quality)]
        return sorted(rows, key=lambda row: (not row.document_any_phi, row.status == "assessed"))

    def trouble(self, row: CaseResult) -> list[str]:
        counts = Counter(describe_finding(finding) for finding in row.findings)
        lines = [what if count == 1 else f"{what} (×{count})" for what, count in counts.items()]
        if row.status == "abstained":
            lines.append("the tool abstained")
        if row.quality is False and self.report.quality_gated:
            lines.append("should have been held" if row.expected_hold else "was held without cause")
        return lines


def describe_finding(finding: Finding) -> str:
    placed = finding.channel not in {"case", "pixels"} and finding.code != "false_clean_claim"
    place = f" ({describe_place(finding.channel)})" if placed else ""
    return ("exempt: " if finding.exempt else "") + finding.meaning.summary + place


def first_few(items: list[str]) -> str:
    more = len(items) - _NAMED_AT_MOST
    return ", ".join(items[:_NAMED_AT_MOST]) + (f" and {more:,} more" if more > 0 else "")


def _cause(members: list[tuple[str, Finding]]) -> Cause:
    first = members[0][1]
    labels = Counter(
        f"another case's {finding.kind}" if finding.source_case else finding.kind or finding.detail
        for _, finding in members
    )
    particulars = [f"{label} ×{count:,}" for label, count in labels.most_common() if label]
    what = describe_finding(first)
    return Cause(
        tone="soft" if first.exempt else "fail" if first.leaks else "open",
        what=what[0].upper() + what[1:],
        particulars=first_few(particulars),
        cases=list(dict.fromkeys(case_id for case_id, _ in members)),
        advice="" if first.exempt else first.meaning.advice,
    )
