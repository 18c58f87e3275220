"""A vision report put into words, once, for the terminal, HTML and Markdown to share."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property
from statistics import fmean
from typing import NamedTuple

from phigate.model.file_formats import INPUT_FORMATS
from phigate.model.findings import MEANINGS, Finding
from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.report import GateResult, VisionReport
from phigate.openphi_vision.run_folder import BaseManifest, Manifest
from phigate.stats import Rate, cases_needed
from phigate.views.causes import Cause, by_attribute, by_cause
from phigate.views.coverage_view import CoverageView
from phigate.views.numbers import counted, percent
from phigate.views.policy_view import loosened
from phigate.views.terms import gate_title, rate_titles

_ISOLATION = {
    "enforced": "The tool ran with no network (enforced).",
    "declared": "The tool is declared local-only; that was not enforced.",
    "unknown": "The exports were made elsewhere, so nothing is known of the tool's use of the network.",
}
_SUITES = {
    "full": "whole studies, screens, paper and slides",
    "clinical": "drawn screens, paper and slide labels",
    "hard": "drawn screens, paper and slide labels, made hard to read",
    "containers": "files with identifiers in their hiding places",
    "controls": "plain test cards that check only the wiring",
}


class RateCell(NamedTuple):
    rate: Rate
    tone: str  # pass, fail, or soft for a reading that is not gated
    limit: float | None


@dataclass(frozen=True)
class RunView:
    report: VisionReport
    manifest: Manifest
    seconds_per_page: float | None

    @property
    def headline(self) -> str:
        report, tally = self.report, self.report.overall
        word = "PASSED" if report.passed else "INCOMPLETE" if report.interrupted and not report.leaked else "FAILED"
        limits = {
            f"{len(report.required_tracks)} of {len(VisionTrack)} tracks": self._tracks_left_out,
            f"only {', '.join(self._formats)}": self._formats,
        }
        narrowed = ", ".join(limit for limit, applies in limits.items() if applies)
        opening = f"{word} (scope: {narrowed})" if narrowed else word
        if report.leaked:
            leaks = tally.document_any_phi
            return f"{opening}: identifiers leaked in {leaks.events:,} of {counted(leaks.n, 'assessed case')}"
        if report.passed:
            found = f"the policy excused {counted(self.excused, 'finding')}; no other" if self.excused else "no"
            return f"{opening}: {found} leak found in {counted(tally.assessed, 'case')}"
        if report.interrupted:
            return f"{opening}: {report.executed_cases:,} of {counted(report.expected_cases, 'case')} ran"
        return f"{opening}: {self._why_it_failed}"

    @property
    def tool(self) -> str:
        return tool_name(self.manifest)

    @property
    def data(self) -> str:
        """What the tool was tested on, and whether any of it is real."""
        source, cases = self.manifest.corpus, counted(self.report.executed_cases, "case")
        recipe = f"suite {source.suite}, seed {source.seed}" if source.suite in _SUITES else ""
        if self.manifest.synthetic:
            drawn = f": {_SUITES[source.suite or '']} ({recipe})" if recipe else ", from a corpus folder"
            return f"{cases} of synthetic data, with no real patient{drawn}"
        if source.backgrounds:
            return f"{cases} with synthetic identifiers on your own images, which may be of real patients ({recipe})"
        kept_in = "your own labelled images" if source.images else "a corpus folder"
        return f"{cases} from {kept_in}. The data is not synthetic, and may be of real patients"

    @property
    def facts(self) -> dict[str, str]:
        """Who, what and when."""
        return {"Tool": self.tool, "Tested on": f"{self.data}.", **run_facts(self.manifest)}

    @property
    def scope(self) -> list[str]:
        """What the verdict rests on and leaves out, the loosest first."""
        report = self.report
        untested = [gate.track for gate in report.gates if gate.name == "hold_tested" and not gate.passed]
        abstained = report.overall.abstention.events
        withheld = sum(finding.code == "withheld" for _, finding in self._findings)
        tracks = f"{', '.join(report.required_tracks)}; not {', '.join(self._tracks_left_out)}"
        sentences = {
            f"{self.loosened}": self.loosened,
            f"Scope: only {tracks}.": self._tracks_left_out,
            f"Formats: only {', '.join(self._formats)}.": self._formats,
            f"{self.coverage and self.coverage.left_out}": self.coverage,
            f"{counted(report.skipped_files, 'file')} of yours went untested.": report.skipped_files,
            f"{counted(report.overall.failed, 'case')} could not be assessed.": report.leaked and report.overall.failed,
            f"The tool abstained on {counted(abstained, 'case')}, which went untested.": abstained,
            f"The tool withheld {counted(withheld, 'object')}, as it may.": withheld,
            "The tool makes no hold decisions, so none were tested.": not report.quality_gated,
            f"No hold was tested on {', '.join(map(str, untested))}.": untested,
            _ISOLATION[report.network_isolation]: True,
        }
        return [sentence for sentence, applies in sentences.items() if applies]

    @cached_property
    def excused(self) -> int:
        return sum(finding.exempt for _, finding in self._findings)

    @property
    def loosened(self) -> str | None:
        return loosened(self.report.policy, self.excused)

    @property
    def coverage(self) -> CoverageView | None:
        return CoverageView(self.report.coverage) if self.report.coverage else None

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
        unassessed = {track for track, row in self.report.tracks.items() if row.failed}
        return [
            gate
            for gate in self.failed_gates
            if gate.name not in explained and not (gate.name == "quality" and gate.track in unassessed)
        ]

    @property
    def titles(self) -> dict[str, str]:
        return rate_titles(with_holds=self.report.quality_gated)

    @property
    def tracks(self) -> dict[VisionTrack, list[RateCell]]:
        """For each track in scope or with cases, a cell for each of `titles`."""
        policy = self.report.policy
        limits = {
            "utility": policy.minimum_utility_rate,
            "quality": policy.minimum_quality_rate,
            "abstention": policy.maximum_abstention_rate,
        }
        tones = {(g.track, g.name): "pass" if g.passed else "fail" for g in self.report.gates if g.gated}
        return {
            track: [
                RateCell(getattr(row, name), tones.get((track, name), "soft"), limits.get(name)) for name in self.titles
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
        return by_cause(self._findings)

    @cached_property
    def attributes(self) -> list[Cause]:
        return by_attribute(self._findings)

    @property
    def _findings(self) -> Iterator[tuple[str, Finding]]:
        return ((row.id, finding) for row in self.report.cases for finding in row.findings)

    @property
    def _tracks_left_out(self) -> list[VisionTrack]:
        return [track for track in VisionTrack if track not in self.report.required_tracks]

    @property
    def _formats(self) -> tuple[str, ...]:
        """The formats that the run was narrowed to, if it was."""
        formats = self.report.policy.required_formats or self.manifest.corpus.formats or ()
        return formats if len(formats) < len(INPUT_FORMATS) else ()

    @property
    def _why_it_failed(self) -> str:
        tally = self.report.overall
        failures = Counter(row.failure for row in self.report.cases)
        if tally.n and None not in failures:
            [(failure, _)] = failures.most_common(1)
            what = MEANINGS[failure or ""].summary if len(failures) == 1 else "the tool failed"
            return f"{what} on every case, so nothing could be assessed"
        if tally.failed:
            return f"{tally.failed:,} of {counted(tally.n, 'case')} could not be assessed"
        names = dict.fromkeys(gate_title(gate.name).lower() for gate in self.failed_gates)
        return f"gates not met: {', '.join(names)}"


def tool_name(manifest: Manifest) -> str:
    named = manifest.name or manifest.candidate
    return "not named (the exports were made elsewhere)" if named == "exports" else named


def run_facts(manifest: BaseManifest) -> dict[str, str]:
    """When a run began, and under which version. Runs of 0.1.0 don't say."""
    started = manifest.started
    when = f"{datetime.fromisoformat(started):%Y-%m-%d %H:%M %z}" if started else "not recorded"
    return {"When": when, "Checked by": f"phigate {manifest.phigate_version or '0.1.0'}"}
