"""What every view of a device report says, in words. The verdict is the report's own."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple

from phigate.edge_health.report import DeviceReport
from phigate.edge_health.summaries import SAMPLES_FOR_P95, Summary
from phigate.edge_health.units import Unit, show
from phigate.model.tracks import VisionTrack
from phigate.views.numbers import counted, percent

_THROUGHPUT = "throughput_units_per_second"
_MEASUREMENTS: dict[str, tuple[str, Unit]] = {
    "latency_ms": ("Latency per trial", "ms"),
    "page_latency_ms": ("Latency per page", "ms"),
    "cold_start_ms": ("Cold start", "ms"),
    _THROUGHPUT: ("Throughput", "per_second"),
    "process_rss_bytes": ("Process memory", "bytes"),
    "device_allocator_bytes": ("Allocator memory", "bytes"),
    "process_cpu_seconds_proxy": ("CPU time per trial", "s"),
    "observed_thermal_level": ("Thermal level", "level"),
    "temperature_celsius": ("Temperature", "celsius"),
}
_DRIFTS: dict[str, tuple[str, Unit]] = {
    "latency_ms": ("Latency", "ms"),
    "rss_bytes": ("Memory", "bytes"),
    "temperature_celsius": ("Temperature", "celsius"),
    "thermal_level": ("Thermal level", "level"),
}
_PARITY = {"pixels": "decoded pixels and decisions", "decisions": "decisions and verdicts, not pixels"}
_SEE_CASES = "To see which cases and why, use `phigate run` with the same candidate and --corpus."
_ADVICE = {
    "critical_or_document_phi_leakage": _SEE_CASES,
    "unassessed_or_failed_units": _SEE_CASES,
    "quality": _SEE_CASES,
    "utility": _SEE_CASES,
    "abstention": _SEE_CASES,
    "reference_parity": "Across runtimes, pin with --reference and --parity decisions.",
    "missing_resource_evidence": "To list the sensors that work here, use `phigate doctor`.",
}
_PIN_AGAIN = "If that change is meant, or this is another device, run `phigate pin --reference PROFILE --out NEW`."


class Row(NamedTuple):
    name: str
    n: str
    mean: str
    interval: str
    p95: str
    worst: str
    scope: str


class Share(NamedTuple):
    """A reading against its budget."""

    what: str
    share: float
    words: str
    tone: str


@dataclass(frozen=True)
class DeviceView:
    report: DeviceReport

    @property
    def headline(self) -> str:
        if self.report.status == "not_run":
            return "Not run"
        return "Passed" if self.report.passed else "Failed: identifiers leaked" if self.report.leaked else "Failed"

    @property
    def tone(self) -> str:
        return {"passed": "pass", "failed": "fail", "not_run": "open"}[self.report.status]

    @property
    def scope(self) -> str:
        report, setting = self.report, self.report.raw.setting
        narrowed = 0 < len(setting.tracks) < len(VisionTrack)
        tracks = f" (only {', '.join(setting.tracks)})" if narrowed else ""
        subject = f"Tool {setting.candidate or 'from Python'} on the {report.tier} tier"
        if not report.executed:
            return f"{subject}. Nothing was executed."
        warmups = sum(run.warmup and run.executed for run in report.raw.runs)
        return (
            f"{subject}: {counted(report.measured_trials, 'timed trial')} of "
            f"{counted(report.profile.units_per_trial, 'case')}{tracks}, after {counted(warmups, 'warm-up')}. "
            f"Parity is over {_PARITY[report.parity]}. Network isolation: {setting.network}."
        )

    @property
    def device(self) -> str:
        return self.report.raw.setting.device or "not recorded"

    @property
    def shares(self) -> list[Share]:
        """Latency and memory at their worst, as shares of their budgets."""
        return [
            Share(
                gate.what,
                gate.reading / gate.limit,
                f"{show(gate.reading, gate.unit)} of {show(gate.limit, gate.unit)}",
                "pass" if gate.outcome == "passed" else "fail",
            )
            for gate in self.report.gates
            if gate.name in {"latency", "page_latency", "memory", "device_memory"} and gate.reading and gate.limit
        ]

    @property
    def reasons(self) -> list[tuple[str, str]]:
        """Each failure's code and sentence, or why nothing ran."""
        reason = self.report.not_run_reason
        return [("not_run", reason)] if reason else list(self.report.failure_sentences.items())

    @property
    def advice(self) -> list[str]:
        stop = self.report.raw.stop
        return [*([_PIN_AGAIN] if stop and stop.changed_bindings else []), *advice_for(self.report.failures)]

    @property
    def caveats(self) -> list[str]:
        """What the run does not show."""
        report = self.report
        missing = {"heat": report.thermal_measured, "energy": report.energy_measured}
        unmeasured = " and ".join(name for name, measured in missing.items() if not measured)
        sentences = {
            f"Too few trials for a p95 to mean anything; it takes {SAMPLES_FOR_P95}.": (
                not report.measurements.latency_ms.p95_meaningful
            ),
            f"Not measured: {unmeasured}.": unmeasured,
            "Short trials do not show sustained performance; --sustain does.": report.drift is None,
            "Hold decisions are not gated.": not report.profile.minimum_quality_rate,
            "Repeats of one corpus add no evidence about the leak rate.": True,
        }
        return [sentence for sentence, holds in sentences.items() if holds and report.executed]

    @property
    def rows(self) -> list[Row]:
        """The measurements that were taken."""
        summaries = {key: getattr(self.report.measurements, key) for key in _MEASUREMENTS}
        summaries[_THROUGHPUT] = self._slow_end(summaries[_THROUGHPUT])
        return [_row(*_MEASUREMENTS[key], summary) for key, summary in summaries.items() if summary.n]

    def _slow_end(self, throughput: Summary) -> Summary:
        """Throughput's tail is its slowest trials, which are those with the highest latency."""
        latency, units = self.report.measurements.latency_ms, self.report.profile.units_per_trial
        p95, worst = (ms and units * 1000 / ms for ms in (latency.p95, latency.maximum))
        return replace(throughput, p95=p95, maximum=worst)

    @property
    def footnote(self) -> str:
        starred = any(row.p95.endswith("*") for row in self.rows)
        tail = "For throughput, p95 and worst are its slow end."
        return f"{tail} * With so few samples, p95 is just the worst." if starred else tail

    @property
    def energy(self) -> list[str]:
        return [
            f"Energy ({entry.scope.replace('_', ' ')}, other programs included): "
            + (
                f"{show(entry.joules, 'joules')} in {show(entry.window_s, 's')}, "
                f"{show(entry.joules_per_unit, 'joules')} a case."
                if entry.joules
                else f"not measured; the counter must rise over at least {show(entry.minimum_window_s, 's')} of trials."
            )
            for entry in self.report.energy
        ]

    @property
    def drift(self) -> list[str]:
        drift = self.report.drift
        if drift is None:
            return []
        changes = [
            f"{name}: {show(change.early, unit)} in the first third, {show(change.late, unit)} in the last."
            for key, (name, unit) in _DRIFTS.items()
            if (change := getattr(drift, key))
        ]
        busy = percent(min(drift.busy_share, 1))
        return [f"Sustained for {show(drift.span_s, 's')}, with the candidate busy for {busy} of it.", *changes]


def advice_for(codes: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(_ADVICE[code] for code in codes if code in _ADVICE))


def _row(name: str, unit: Unit, summary: Summary) -> Row:
    ends = [show(end, unit) for end in summary.mean_ci95 or ()]
    return Row(
        name=name,
        n=f"{summary.n:,}",
        mean=show(summary.mean, unit),
        interval=" to ".join(ends) if summary.n > 1 else "",
        p95=show(summary.p95, unit) + ("" if summary.p95_meaningful else "*") if summary.n > 1 else "",
        worst=show(summary.maximum, unit),
        scope=(summary.scope or "").replace("_", " "),
    )
