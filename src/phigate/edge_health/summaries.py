"""Statistics over a run's raw samples. They describe; the gates decide."""

from collections.abc import Callable, Sequence
from statistics import fmean, median
from typing import Self

from phigate.edge_health.evidence import DeviceEvidence, MeasuredRun
from phigate.edge_health.profile import DeviceProfile
from phigate.edge_health.sensors.interface import EnergyScope
from phigate.model.record import Count, Flag, Record
from phigate.stats import bootstrap_mean_interval, nearest_rank

# With fewer samples, the nearest-rank p95 is just the maximum.
SAMPLES_FOR_P95 = 20


class Summary(Record):
    n: Count
    mean: float | None = None
    p95: float | None = None
    maximum: float | None = None
    mean_ci95: tuple[float, float] | None = None
    p95_meaningful: Flag = False
    # What the readings cover, where that can vary.
    scope: str | None = None

    @classmethod
    def of(cls, values: Sequence[float], scope: str | None = None) -> Self:
        if not values:
            return cls(n=0)
        return cls(
            n=len(values),
            mean=fmean(values),
            p95=nearest_rank(values, 95),
            maximum=max(values),
            mean_ci95=bootstrap_mean_interval(values) if len(set(values)) > 1 else (values[0], values[0]),
            p95_meaningful=len(values) >= SAMPLES_FOR_P95,
            scope=scope,
        )


class Measurements(Record):
    """Times cover the timed trials. Memory and heat have one reading a run, warm-ups too."""

    latency_ms: Summary
    throughput_units_per_second: Summary
    process_rss_bytes: Summary
    device_allocator_bytes: Summary
    process_cpu_seconds_proxy: Summary
    observed_thermal_level: Summary
    page_latency_ms: Summary
    cold_start_ms: Summary
    temperature_celsius: Summary

    @classmethod
    def of(cls, profile: DeviceProfile, evidence: DeviceEvidence) -> Self:
        first = next(iter(evidence.samples), None)
        cpu_seconds = [run.cpu_seconds for run in evidence.timed if run.cpu_seconds is not None]
        return cls(
            latency_ms=Summary.of(evidence.latencies_ms),
            throughput_units_per_second=Summary.of(evidence.throughputs(profile)),
            process_rss_bytes=Summary.of(evidence.highest("rss_bytes"), first.rss_scope if first else None),
            device_allocator_bytes=Summary.of(
                evidence.highest("device_memory_bytes"), first.device_memory_scope if first else None
            ),
            process_cpu_seconds_proxy=Summary.of(cpu_seconds, evidence.setting.cpu_scope),
            observed_thermal_level=Summary.of(evidence.highest("thermal_level")),
            page_latency_ms=Summary.of(evidence.page_latencies_ms),
            cold_start_ms=Summary.of([] if evidence.cold_start_ms is None else [evidence.cold_start_ms]),
            temperature_celsius=Summary.of(evidence.highest("temperature_celsius")),
        )


class Trend(Record):
    """The medians of the first and the last third of the timed trials."""

    early: float
    late: float


class Drift(Record):
    span_s: float
    # How much of the span the candidate was working. The rest went to judging and to moving files.
    busy_share: float
    latency_ms: Trend | None
    rss_bytes: Trend | None
    temperature_celsius: Trend | None
    thermal_level: Trend | None


class Energy(Record):
    """What a counter rose by from the start of the first timed trial to the end of the last."""

    scope: EnergyScope
    window_s: float
    minimum_window_s: float
    # None if the window was too short for this counter.
    joules: float | None
    joules_per_unit: float | None


def drift_of(profile: DeviceProfile, evidence: DeviceEvidence) -> Drift | None:
    if profile.sustained_seconds is None or len(evidence.timed) < 3 or evidence.timed_span_s <= 0:
        return None

    def change(read: Callable[[MeasuredRun], float | None]) -> Trend | None:
        values = [value for run in evidence.timed if (value := read(run)) is not None]
        third = len(values) // 3
        whole = len(values) == len(evidence.timed)
        return Trend(early=median(values[:third]), late=median(values[-third:])) if whole else None

    return Drift(
        span_s=evidence.timed_span_s,
        busy_share=sum(evidence.latencies_ms) / 1000 / evidence.timed_span_s,
        latency_ms=change(lambda run: run.latency_ms),
        rss_bytes=change(lambda run: run.highest("rss_bytes")),
        temperature_celsius=change(lambda run: run.highest("temperature_celsius")),
        thermal_level=change(lambda run: run.highest("thermal_level")),
    )


def energy_of(profile: DeviceProfile, evidence: DeviceEvidence) -> tuple[Energy, ...]:
    """One entry for each counter that every timed sample read, and that went only forward."""
    samples = [sample for run in evidence.timed for sample in run.samples]
    found = []
    for first in samples[0].energy if samples else ():
        totals = [counter.joules for sample in samples for counter in sample.energy if counter.scope == first.scope]
        if len(totals) != len(samples) or totals != sorted(totals):
            continue
        # A counter that stood still is not counting, as under some hypervisors.
        joules = (totals[-1] - totals[0] or None) if evidence.timed_span_s >= first.minimum_window_s else None
        found.append(
            Energy(
                scope=first.scope,
                window_s=evidence.timed_span_s,
                minimum_window_s=first.minimum_window_s,
                joules=joules,
                joules_per_unit=joules and joules / (len(evidence.timed) * profile.units_per_trial),
            )
        )
    return tuple(found)
