"""The gates of a device profile, as data. Each stands alone, and one without a reading does not pass."""

from collections.abc import Callable, Sequence

from phigate.edge_health.device_gate import LEAK, DeviceGate, DeviceGateResult, FailureCode, Readings
from phigate.edge_health.evidence import DeviceEvidence, MeasuredRun
from phigate.edge_health.profile import DeviceProfile
from phigate.edge_health.workload import DeviceTrial


def cases_differing(ours: Sequence[str], theirs: Sequence[str]) -> int | None:
    """How many cases' digests differ, if both sides kept them."""
    if not ours or len(ours) != len(theirs):
        return None
    return sum(one != other for one, other in zip(ours, theirs, strict=True))


def _each_trial(read: Callable[[DeviceTrial], float]) -> Readings:
    return lambda _, evidence: [read(trial) for trial in evidence.trials]


def _leak_gate(name: str, what: str, read: Callable[[DeviceTrial], float]) -> DeviceGate:
    return DeviceGate(
        name,
        LEAK,
        f"Cases with {what} in the worst run",
        lambda _, evidence: [read(trial) for trial in evidence.trials if trial.assessed],
        unmeasured_code="unassessed_or_failed_units",
    )


def _unlike(evidence: DeviceEvidence, digest: str) -> list[float]:
    return [sum(trial.output_digest != digest for trial in evidence.trials)] if evidence.trials else []


def _most_differing(evidence: DeviceEvidence, digests: Sequence[str]) -> list[str]:
    most = max(cases_differing(trial.case_digests, digests) or 0 for trial in evidence.trials)
    return [f"Up to {most} of {len(digests)} cases differ."] if most else []


def _stop_gate(name: str, code: FailureCode, what: str, cause: str) -> DeviceGate:
    def readings(_: DeviceProfile, evidence: DeviceEvidence) -> list[float]:
        stopped_by = evidence.stop.cause if evidence.stop else None
        return [] if stopped_by == "not_run" else [int(stopped_by == cause)]

    return DeviceGate(
        name, code, what, readings, causes=lambda _, e: [e.stop.sentence] if e.stop else [], causes_suffice=True
    )


def _evidence_gate(name: str, what: str, field: str, required: Callable[[DeviceProfile], object]) -> DeviceGate:
    def readings(_: DeviceProfile, evidence: DeviceEvidence) -> list[float]:
        return [sum(getattr(sample, field) is None for sample in evidence.samples)] if evidence.samples else []

    what = f"Samples without {what}"
    return DeviceGate(name, "missing_resource_evidence", what, readings, lambda p: 0 if required(p) else None)


def _vision_gate(kind: str, code: FailureCode) -> DeviceGate:
    def failures(trial: DeviceTrial) -> list[str]:
        return [failure.sentence for failure in trial.vision_failures if failure.kind == kind]

    return DeviceGate(
        f"vision_{kind}",
        code,
        f"OpenPHI-Vision {kind} gates failed in a run",
        # A workload that counts for itself has no such gates, so they are listed only when they fail.
        lambda _, e: [len(found) for trial in e.trials if (found := failures(trial))],
        optional=lambda _: True,
        causes=lambda _, e: max(map(failures, e.trials), key=len),
        causes_suffice=True,
    )


_RESOURCE_GATES = (
    _evidence_gate("memory_evidence", "process memory", "rss_bytes", lambda _: True),
    _evidence_gate(
        "device_memory_evidence", "allocator memory", "device_memory_bytes", lambda p: p.maximum_device_memory_bytes
    ),
    _evidence_gate("thermal_evidence", "a thermal level", "thermal_level", lambda p: p.require_thermal),
    DeviceGate(
        "memory",
        "resource_budget",
        "Highest process memory",
        lambda _, e: e.highest("rss_bytes"),
        lambda p: p.maximum_rss_bytes,
        "bytes",
    ),
    DeviceGate(
        "device_memory",
        "resource_budget",
        "Highest allocator memory",
        lambda _, e: e.highest("device_memory_bytes"),
        lambda p: p.maximum_device_memory_bytes,
        "bytes",
    ),
    DeviceGate(
        "thermal",
        "resource_budget",
        "Highest thermal level",
        # A part that is over the limit fails the gate alone, but cool parts can't pass it for the whole.
        lambda p, e: (
            e.highest("thermal_level")
            + [level for level in e.highest("partial_thermal_level") if level > p.maximum_thermal_level]
        ),
        lambda p: p.maximum_thermal_level,
        "level",
        optional=lambda p: not p.require_thermal,
    ),
)

_OUTPUT_GATES = (
    _leak_gate("critical_burned_in", "a burned-in leak", lambda t: t.critical_leaks),
    _leak_gate("document_any_phi", "any leak", lambda t: t.any_phi_leaks),
    DeviceGate(
        "failed_units", "unassessed_or_failed_units", "Failed cases in the worst run", _each_trial(lambda t: t.failed)
    ),
    DeviceGate(
        "assessed_units",
        "unassessed_or_failed_units",
        "Assessed cases in the worst run",
        _each_trial(lambda t: t.assessed),
        lambda _: 1,
        bound="at least",
    ),
    DeviceGate(
        "quality",
        "quality",
        "Lowest quality rate",
        _each_trial(lambda t: t.quality_correct / t.units),
        lambda p: p.minimum_quality_rate,
        "share",
        "at least",
    ),
    DeviceGate(
        "utility",
        "utility",
        "Lowest utility rate",
        _each_trial(lambda t: t.utility_correct / t.units),
        lambda p: p.minimum_utility_rate,
        "share",
        "at least",
    ),
    DeviceGate(
        "abstention",
        "abstention",
        "Highest abstention rate",
        _each_trial(lambda t: t.abstentions / t.units),
        lambda p: p.maximum_abstention_rate,
        "share",
    ),
    _vision_gate("coverage", "unassessed_or_failed_units"),
    _vision_gate("quality", "quality"),
    _vision_gate("utility", "utility"),
    _vision_gate("abstention", "abstention"),
    DeviceGate(
        "repeat_parity",
        "repeat_parity",
        "Runs whose output is unlike the first run's",
        lambda _, e: _unlike(e, e.trials[0].output_digest) if len(e.trials) > 1 else [],
        causes=lambda _, e: _most_differing(e, e.trials[0].case_digests),
    ),
    DeviceGate(
        "reference_parity",
        "reference_parity",
        "Runs whose output is unlike the reference",
        lambda p, e: _unlike(e, p.reference_output_digest),
        causes=lambda p, e: _most_differing(e, p.reference_case_digests),
    ),
)

_TIMING_GATES = (
    DeviceGate(
        "trials",
        "incomplete_measurements",
        "Timed trials",
        lambda _, e: [len(e.timed)],
        lambda p: p.trials,
        bound="at least",
    ),
    DeviceGate(
        "sustained",
        "incomplete_measurements",
        "Length of the sustained run",
        lambda _, e: [e.timed_span_s],
        lambda p: p.sustained_seconds,
        "s",
        "at least",
    ),
    DeviceGate(
        "latency", "latency", "Slowest trial", lambda _, e: e.latencies_ms, lambda p: p.maximum_latency_ms, "ms"
    ),
    DeviceGate(
        "page_latency",
        "latency",
        "Slowest page",
        lambda _, e: e.page_latencies_ms,
        lambda p: p.maximum_page_latency_ms,
        "ms",
    ),
    DeviceGate(
        "cold_start",
        "latency",
        "Cold start",
        lambda _, e: [] if e.cold_start_ms is None else [e.cold_start_ms],
        lambda p: p.maximum_cold_start_ms,
        "ms",
    ),
    DeviceGate(
        "throughput",
        "throughput",
        "Lowest throughput",
        lambda p, e: e.throughputs(p),
        lambda p: p.minimum_throughput,
        "per_second",
        "at least",
    ),
)

GATES = (
    _stop_gate("not_cancelled", "cancelled", "Cancellations", "cancelled"),
    _stop_gate("measurement", "provider_or_measurement_failure", "Faults in bindings, workload or sensors", "fault"),
    *_OUTPUT_GATES,
    *_RESOURCE_GATES,
    *_TIMING_GATES,
)


def judge(profile: DeviceProfile, evidence: DeviceEvidence) -> tuple[DeviceGateResult, ...]:
    return tuple(result for gate in GATES if (result := gate.check(profile, evidence)))


def is_safe(profile: DeviceProfile, run: MeasuredRun) -> bool:
    """Whether a run's samples hold all the evidence that the profile needs, within its budgets."""
    alone = DeviceEvidence(runs=(run,))
    return all(found.passed for gate in _RESOURCE_GATES if (found := gate.read(profile, alone)))
