"""`phigate pin`: a separate reference run, and the profile that follows from it."""

import math
import os
import shutil
from collections.abc import Callable
from contextlib import ExitStack, closing
from dataclasses import dataclass, fields, replace
from pathlib import Path
from typing import Any

from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker
from phigate.corpus.folder import write_corpus
from phigate.corpus.selection import without_other_formats
from phigate.corpus.source import CorpusSource
from phigate.edge_health.device_gate import DeviceGateResult
from phigate.edge_health.evidence import DeviceEvidence, MeasuredRun, Stop
from phigate.edge_health.gates import judge
from phigate.edge_health.judging import decision_digests
from phigate.edge_health.profile import RATE_LIMITS, Parity
from phigate.edge_health.profile_file import PROFILE_SCHEMA, ProfileFile
from phigate.edge_health.profile_text import write_profile
from phigate.edge_health.units import MIB, show
from phigate.edge_health.worker_workload import WorkerWorkload
from phigate.model.cases import Corpus
from phigate.model.digests import digest_json
from phigate.model.folders import create_folder, require_free, require_outside
from phigate.model.record import require
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult
from phigate.pool import Progress

# Other work on the machine can slow a run several times over, and stall a short one for a second.
_TIME_FACTOR, _TIME_SLACK_MS = 5, 2000
_MEMORY_FACTOR, _MEMORY_SLACK_BYTES = 1.5, 64 * MIB
_THROTTLING = 2
_BUDGETS = (
    "trials",
    "warmups",
    "sustained_seconds",
    *(item.name for item in fields(ProfileFile) if item.name.startswith(("maximum_", "minimum_", "require_"))),
)


@dataclass(frozen=True, kw_only=True)
class PinRequest:
    spec: CandidateSpec
    threads: int
    policy: VisionGatePolicy
    parity: Parity
    source: CorpusSource
    out: Path
    # A profile from another device or runtime, whose reference output this one must match.
    reference: ProfileFile | None = None

    def __post_init__(self) -> None:
        require(not os.path.lexists(self.out), "the profile already exists; choose a new name")
        require_outside(self.out, filter(None, [*self.source.paths.values(), self.spec.models]), role="the profile")
        if not self.source.folder:
            require(self.corpus_folder != self.out, "--out: name a file that ends in .toml")
            require_free(self.corpus_folder, role="the corpus folder beside the profile")
        if self.reference:
            kept = self.parity == "decisions" or self.reference.parity == "pixels"
            require(kept, "--parity: the reference profile kept only decisions and verdicts")

    @property
    def corpus_folder(self) -> Path:
        return self.source.folder or self.out.with_suffix(".corpus")


@dataclass(frozen=True)
class Pinned:
    """`profile` is None if the reference run was cut short, and so no profile was written."""

    profile: ProfileFile | None
    evidence: DeviceEvidence
    # What would fail the profile, going by the reference run.
    problems: tuple[DeviceGateResult, ...] = ()
    kept_budgets: bool = False

    @property
    def leaked(self) -> bool:
        return any(trial.any_phi_leaks for trial in self.evidence.trials)


def pin_profile(
    request: PinRequest, open_source: Callable[[CorpusSource], Corpus], *, show_output: bool, progress: Progress
) -> Pinned:
    """Do the reference run and write the profile. A corpus folder made for it is kept only with a profile."""
    request.out.parent.mkdir(parents=True, exist_ok=True)
    with ExitStack() as undo, Worker(request.spec, threads=request.threads, show_output=show_output) as worker:
        if not request.source.folder:
            drawn = without_other_formats(open_source(request.source))
            create_folder(request.corpus_folder, private=not drawn.synthetic, role="the corpus folder")
            undo.callback(shutil.rmtree, request.corpus_folder)
            write_corpus(drawn, request.corpus_folder)
        stored = CorpusSource(
            folder=request.corpus_folder, tracks=request.source.tracks, formats=request.source.formats
        )
        pinned = _pin(replace(request, source=stored), worker, stored.open(), progress)
        if pinned.profile:
            undo.pop_all()
    return pinned


def _pin(request: PinRequest, worker: Worker, corpus: Corpus, progress: Progress) -> Pinned:
    policy = request.policy.scoped(corpus.tracks, request.source.tracks, request.source.formats)
    request = replace(request, policy=policy)
    workload = WorkerWorkload(worker, corpus, request.policy, parity=request.parity, threads=request.threads)
    with closing(workload):
        same_cases = not request.reference or request.reference.dataset_digest == workload.dataset_digest
        require(same_cases, "--reference: it was pinned on other cases; carry its corpus folder unchanged")
        workload.show_progress(progress, runs=2)
        evidence, results = _reference_run(workload)
    if evidence.stop:
        return Pinned(None, evidence)
    budgets = _budgets(request, evidence, results, has_allocator=workload.monitor.allocator is not None)
    # Another device is held to the same budgets. Another runtime has other needs.
    carried = request.reference
    kept = bool(carried and (carried.tier, carried.webgpu) == (request.spec.tier, request.spec.webgpu))
    budgets |= {name: getattr(carried, name) for name in _BUDGETS if kept and name not in RATE_LIMITS}
    profile = ProfileFile(**_bindings(request, workload), **_reference_output(request, evidence, results), **budgets)
    write_profile(profile, request.out, notes=_notes(profile, evidence), examples=_examples(evidence))
    problems = [gate for gate in judge(profile, evidence) if gate.name not in {"trials", "sustained"}]
    return Pinned(profile, evidence, tuple(gate for gate in problems if gate.outcome != "passed"), kept)


def _reference_run(workload: WorkerWorkload) -> tuple[DeviceEvidence, list[CaseResult]]:
    """Twice over, to learn both the warm speed and whether the output repeats."""
    runs, stop = [], None
    for warmup in (True, False):
        before = workload.observe()
        execution = workload.execute()
        runs.append(
            MeasuredRun(
                warmup=warmup,
                before=before,
                executed=True,
                latency_ms=execution.elapsed_s and execution.elapsed_s * 1000,
                page_latencies_ms=execution.page_latencies_ms,
                after=workload.observe(),
                trial=workload.assess(execution.outputs),
            )
        )
        if execution.fault:
            stop = Stop(cause="fault", sentence=execution.fault)
            break
    cold_start_ms = workload.cold_start_s and workload.cold_start_s * 1000
    evidence = DeviceEvidence(runs=tuple(runs), cold_start_ms=cold_start_ms, stop=stop, setting=workload.setting)
    return evidence, execution.outputs


def _bindings(request: PinRequest, workload: WorkerWorkload) -> dict[str, Any]:
    spec = request.spec
    return {
        "schema": PROFILE_SCHEMA,
        "tier": spec.tier,
        "candidate": None if spec.command else spec.name or spec.label,
        "command": spec.command,
        "models": spec.models,
        "webgpu": spec.webgpu,
        "timeout_s": spec.timeout_s,
        "threads": request.threads,
        "corpus": request.corpus_folder,
        "parity": request.parity,
        "policy": request.policy.to_json(exclude=set(RATE_LIMITS), exclude_defaults=True)
        | {"quality_gate": request.policy.quality_gate},
        "provenance": workload.provenance,
        "dataset_digest": workload.dataset_digest,
        "workload_digest": workload.workload_digest,
    }


def _reference_output(request: PinRequest, evidence: DeviceEvidence, results: list[CaseResult]) -> dict[str, Any]:
    carried, trial = request.reference, evidence.trials[-1]
    if carried is None:
        output, cases, decisions = trial.output_digest, trial.case_digests, decision_digests(results)
    elif carried.parity == request.parity:
        output, cases = carried.reference_output_digest, carried.reference_case_digests
        decisions = carried.reference_decision_digests
    else:
        cases = decisions = carried.reference_decision_digests
        output = digest_json(decisions)
    return {
        "units_per_trial": trial.units,
        "reference_output_digest": output,
        "reference_case_digests": cases,
        "reference_decision_digests": decisions,
    }


def _budgets(
    request: PinRequest, evidence: DeviceEvidence, results: list[CaseResult], *, has_allocator: bool
) -> dict[str, Any]:
    latency_ms = _loose_ms(evidence.latencies_ms[0])
    device_bytes = max(evidence.highest("device_memory_bytes"), default=0)
    rates = {name: getattr(request.policy, name) for name in RATE_LIMITS}
    if request.policy.quality_gate == "if_decided" and not any(row.decides_holds for row in results):
        rates["minimum_quality_rate"] = 0.0
    return rates | {
        "trials": 3,
        "warmups": 1,
        "maximum_latency_ms": latency_ms,
        "minimum_throughput": _two_figures(len(results) * 1000 / latency_ms, math.floor),
        "maximum_rss_bytes": _loose_bytes(max(evidence.highest("rss_bytes"), default=0)),
        "maximum_device_memory_bytes": _loose_bytes(device_bytes) if has_allocator else None,
        "maximum_thermal_level": max([_THROTTLING, *evidence.highest("thermal_level")]),
        "require_thermal": all(sample.thermal_level is not None for sample in evidence.samples),
    }


def _notes(profile: ProfileFile, evidence: DeviceEvidence) -> dict[str, str]:
    readings = {
        "maximum_latency_ms": show(evidence.latencies_ms[0], "ms"),
        "minimum_throughput": show(evidence.throughputs(profile)[0], "per_second"),
        "maximum_page_latency_ms": show(max(evidence.page_latencies_ms), "ms"),
        "maximum_cold_start_ms": show(evidence.cold_start_ms, "ms"),
        "maximum_rss_bytes": show(max(evidence.highest("rss_bytes"), default=None), "bytes"),
        "maximum_device_memory_bytes": show(max(evidence.highest("device_memory_bytes"), default=None), "bytes"),
        "maximum_thermal_level": show(max(evidence.highest("thermal_level"), default=None), "level"),
    }
    notes = {key: f"In the reference run: {reading}." for key, reading in readings.items()}
    if not profile.minimum_quality_rate:
        notes["minimum_quality_rate"] = "At 0 they are reported and not gated, as for a tool that makes none."
    return notes


def _examples(evidence: DeviceEvidence) -> dict[str, float]:
    return {
        "maximum_page_latency_ms": _loose_ms(max(evidence.page_latencies_ms)),
        "maximum_cold_start_ms": _loose_ms(evidence.cold_start_ms or 0),
        "sustained_seconds": 600,
    }


def _loose_ms(reading_ms: float) -> float:
    return _two_figures(reading_ms * _TIME_FACTOR + _TIME_SLACK_MS, math.ceil)


def _loose_bytes(reading_bytes: float) -> int:
    return math.ceil((reading_bytes * _MEMORY_FACTOR + _MEMORY_SLACK_BYTES) / MIB) * MIB


def _two_figures(value: float, to_whole: Callable[[float], int]) -> float:
    step = 10.0 ** (math.floor(math.log10(value)) - 1)
    return float(f"{to_whole(value / step) * step:.2g}")
