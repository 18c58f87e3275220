"""The device report: a pure function of a profile and raw samples."""

from dataclasses import replace
from typing import Literal, Self

from phigate.edge_health.device_gate import LEAK, DeviceGateResult, FailureCode
from phigate.edge_health.evidence import DeviceEvidence
from phigate.edge_health.gates import cases_differing, judge
from phigate.edge_health.profile import DeviceProfile, Parity, digest_budgets
from phigate.edge_health.summaries import Drift, Energy, Measurements, drift_of, energy_of
from phigate.edge_health.workload import DeviceTrial
from phigate.model.digests import digest_source
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import Count, Digest, Flag, Record
from phigate.model.tiers import DeviceTier
from phigate.stats import Rate


class DeviceProvenance(ReleaseProvenance):
    profile_digest: Digest
    harness_digest: Digest
    dataset_digest: Digest
    workload_digest: Digest
    # Of the observer, if any sample was taken.
    sensor_digest: Digest | None


class TrialResult(Record):
    """One run's rates. Repeats of a corpus are not independent samples, so they are never pooled."""

    warmup: Flag
    output_digest: Digest
    critical_burned_in: Rate
    document_any_phi: Rate
    utility: Rate
    quality: Rate
    abstention: Rate
    failed_units: Count
    repeat_parity: Flag
    reference_parity: Flag
    cases_unlike_first: Count | None
    cases_unlike_reference: Count | None

    @classmethod
    def of(cls, trial: DeviceTrial, *, warmup: bool, first: DeviceTrial, profile: DeviceProfile) -> Self:
        return cls(
            warmup=warmup,
            output_digest=trial.output_digest,
            critical_burned_in=Rate.of(trial.critical_leaks, trial.assessed),
            document_any_phi=Rate.of(trial.any_phi_leaks, trial.assessed),
            utility=Rate.of(trial.utility_correct, trial.units),
            quality=Rate.of(trial.quality_correct, trial.units),
            abstention=Rate.of(trial.abstentions, trial.units),
            failed_units=trial.failed,
            repeat_parity=trial.output_digest == first.output_digest,
            reference_parity=trial.output_digest == profile.reference_output_digest,
            cases_unlike_first=cases_differing(trial.case_digests, first.case_digests),
            cases_unlike_reference=cases_differing(trial.case_digests, profile.reference_case_digests),
        )


class DeviceReport(Record):
    schema: Literal["phigate.edge_health.v1"] = "phigate.edge_health.v1"
    tier: DeviceTier
    status: Literal["not_run", "passed", "failed"]
    passed: Flag
    failures: tuple[FailureCode, ...]
    # For each failure, the limit and the reading.
    failure_sentences: dict[FailureCode, str]
    not_run_reason: str | None
    executed: Flag
    measured_trials: Count
    thermal_measured: Flag
    device_memory_measured: Flag
    energy_measured: Flag
    requires_review: Literal[True] = True
    clinical_readiness: Literal[False] = False
    independent_validation: Literal[False] = False
    parity: Parity
    gates: tuple[DeviceGateResult, ...]
    measurements: Measurements
    energy: tuple[Energy, ...]
    drift: Drift | None
    quality_privacy_trials: tuple[TrialResult, ...]
    provenance: DeviceProvenance
    profile: DeviceProfile
    raw: DeviceEvidence
    binding_digest: Digest
    report_digest: Digest

    @property
    def leaked(self) -> bool:
        return LEAK in self.failures


def build_report(
    profile: DeviceProfile, evidence: DeviceEvidence, *, harness_digest: str | None = None
) -> DeviceReport:
    """Judge the samples. `harness_digest` is that of the code that took them, if it was not this code."""
    reason = evidence.stop.sentence if evidence.stop and evidence.stop.cause == "not_run" else None
    gates = judge(profile, evidence)
    sentences = {} if reason else _failure_sentences(gates)
    passed = reason is None and all(gate.outcome == "passed" for gate in gates)
    energy = energy_of(profile, evidence)
    provenance = DeviceProvenance(
        **profile.provenance.to_json(),
        profile_digest=profile.digest,
        harness_digest=harness_digest or digest_source("edge_health", "model", "stats.py"),
        dataset_digest=profile.dataset_digest,
        workload_digest=profile.workload_digest,
        sensor_digest=evidence.samples[0].source_digest if evidence.samples else None,
    )
    unsealed = DeviceReport(
        tier=profile.tier,
        status="not_run" if reason else "passed" if passed else "failed",
        passed=passed,
        failures=tuple(sentences),
        failure_sentences=sentences,
        not_run_reason=reason,
        executed=any(run.executed for run in evidence.runs),
        measured_trials=len(evidence.timed),
        thermal_measured=_always_read(evidence, "thermal_level"),
        device_memory_measured=_always_read(evidence, "device_memory_bytes"),
        energy_measured=any(entry.joules is not None for entry in energy),
        parity=profile.parity,
        gates=gates,
        measurements=Measurements.of(profile, evidence),
        energy=energy,
        drift=drift_of(profile, evidence),
        quality_privacy_trials=tuple(
            TrialResult.of(run.trial, warmup=run.warmup, first=evidence.trials[0], profile=profile)
            for run in evidence.runs
            if run.trial
        ),
        provenance=provenance,
        profile=profile,
        raw=evidence,
        binding_digest=provenance.digest,
        report_digest="0" * 64,
    )
    return replace(unsealed, report_digest=digest_budgets(unsealed.to_json(exclude={"report_digest"})))


def _failure_sentences(gates: tuple[DeviceGateResult, ...]) -> dict[FailureCode, str]:
    """A gate without a reading is named only if no failure explains why."""
    failed = [gate for gate in gates if gate.outcome == "failed"]
    explained = any(gate.code == "incomplete_measurements" for gate in failed)
    named = failed if explained else [gate for gate in gates if gate.outcome != "passed"]
    codes = dict.fromkeys(gate.code for gate in named)
    return {code: " ".join(gate.sentence for gate in named if gate.code == code) for code in codes}


def _always_read(evidence: DeviceEvidence, field: str) -> bool:
    return bool(evidence.samples) and all(getattr(sample, field) is not None for sample in evidence.samples)
