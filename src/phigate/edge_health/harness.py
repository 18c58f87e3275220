"""Running a workload's warm-ups and trials against a profile, and keeping what was measured."""

import math
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, fields, replace
from functools import partial
from typing import Any

from phigate.edge_health.evidence import DeviceEvidence, MeasuredRun, Setting, Stop, describe_device
from phigate.edge_health.gates import is_safe
from phigate.edge_health.profile import DeviceProfile
from phigate.edge_health.report import build_report
from phigate.edge_health.resources import STALE_AFTER_S, Clock, Observer, ResourceSample, observe_cpu_resources
from phigate.edge_health.workload import DeviceTrial, DeviceWorkload, Execution, MeasurementError, SplitWorkload
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import require

_WORKLOAD_DIGEST_COVERS = " The workload digest covers its settings, its policy and the code that judges it."
CANCELLED = Stop(cause="cancelled", sentence="The run was cancelled before it ended.")


def run_device_profile(
    profile: DeviceProfile,
    workload: DeviceWorkload | None,
    *,
    observe: Observer = observe_cpu_resources,
    clock: Clock = time.perf_counter,
    cpu_clock: Clock = time.process_time,
    cancelled: Callable[[], bool] = lambda: False,
) -> dict[str, Any]:
    """Measure `workload` against `profile`, and return the report as JSON-ready values.

    `observe` stamps its samples by `clock`. A plain `run()` is timed whole, a `SplitWorkload` without its judging.
    A fault in the workload, an observer or a clock fails the profile; it is not raised.
    """
    require(isinstance(profile, DeviceProfile), "profile: must be a DeviceProfile")
    if workload is None:
        evidence = DeviceEvidence(
            stop=Stop(cause="not_run", sentence=f"No workload was given for the {profile.tier} tier.")
        )
    else:
        observe = partial(observe_cpu_resources, clock) if observe is observe_cpu_resources else observe
        evidence = Harness(profile, workload, observe, clock, cpu_clock, cancelled).measure()
    return build_report(profile, evidence).to_json()


def changed_bindings(profile: DeviceProfile, workload: DeviceWorkload | DeviceProfile) -> tuple[str, ...]:
    """The names of what the workload does not share with the profile."""
    pairs: list[tuple[object, object, str]]
    pairs = [(profile, workload, name) for name in ("tier", "dataset_digest", "workload_digest")]
    pairs += [(profile.provenance, workload.provenance, item.name) for item in fields(ReleaseProvenance)]
    return tuple(name for pinned, actual, name in pairs if getattr(pinned, name) != getattr(actual, name))


@dataclass
class Harness:
    profile: DeviceProfile
    workload: DeviceWorkload
    observe: Observer
    clock: Clock
    cpu_clock: Clock
    cancelled: Callable[[], bool] = lambda: False
    setting: Setting = field(default_factory=lambda: Setting(device=describe_device()))
    runs: list[MeasuredRun] = field(default_factory=list, init=False)
    stop: Stop | None = field(default=None, init=False)

    def __post_init__(self) -> None:
        self._pinned = {
            "provenance_digest": self.profile.provenance.digest,
            "dataset_digest": self.profile.dataset_digest,
            "units": self.profile.units_per_trial,
        }

    def measure(self) -> DeviceEvidence:
        with self._noting_faults("checking the workload"):
            while self._may_go_on() and not self._is_complete():
                self._run_once(warmup=len(self.runs) < self.profile.warmups)
        return self.evidence()

    def evidence(self) -> DeviceEvidence:
        """All that has been measured so far."""
        cold_start_s = self.workload.cold_start_s if isinstance(self.workload, SplitWorkload) else None
        cold_start_ms = None if cold_start_s is None else cold_start_s * 1000
        return DeviceEvidence(runs=tuple(self.runs), cold_start_ms=cold_start_ms, stop=self.stop, setting=self.setting)

    def _may_go_on(self) -> bool:
        """Asked before the first run and after every one."""
        if self.stop:
            return False
        if self.cancelled():
            self.stop = CANCELLED
            return False
        _expect(self.workload.local_only is True, "The workload does not declare itself local_only.")
        if changed := changed_bindings(self.profile, self.workload):
            sentence = f"The workload is not the one that was pinned: it differs in {', '.join(changed)}."
            sentence += _WORKLOAD_DIGEST_COVERS if "workload_digest" in changed else ""
            self.stop = Stop(cause="fault", sentence=sentence, changed_bindings=changed)
            return False
        return not self.runs or is_safe(self.profile, self.runs[-1])

    def _is_complete(self) -> bool:
        if len(self.runs) < self.profile.warmups + self.profile.trials:
            return False
        span_s = self.runs[-1].samples[-1].observed_at - self.runs[self.profile.warmups].before.observed_at
        return self.profile.sustained_seconds is None or span_s >= self.profile.sustained_seconds

    def _run_once(self, *, warmup: bool) -> None:
        with self._noting_faults("reading the sensors"):
            self.runs.append(MeasuredRun(warmup=warmup, before=self._sample()))
        if self.stop or not is_safe(self.profile, self.runs[-1]):
            return
        execute, assess = _steps(self.workload)
        with self._noting_faults("running the workload"):
            cpu_started, started = self.cpu_clock(), self.clock()
            try:
                execution = execute()
                ended, cpu_ended = self.clock(), self.cpu_clock()
            finally:
                self._note(executed=True)
            # Whatever goes wrong with the readings, the output is judged: a leak in it stays a leak.
            with self._noting_faults("reading the sensors"):
                self._note(after=self._sample())
            self._note_trial(assess(execution.outputs))
            self._note_times(execution, ended - started, cpu_ended - cpu_started)

    def _sample(self) -> ResourceSample:
        sample = self.observe()
        _expect(isinstance(sample, ResourceSample), "The observer did not return a ResourceSample.")
        age_s = self.clock() - sample.observed_at
        _expect(
            0 <= age_s <= STALE_AFTER_S,
            f"A sample was {age_s:.3g} s old by the harness's clock; it must be 0 to {STALE_AFTER_S} s old.",
        )
        first = self.runs[0].before if self.runs else sample
        changed = [name for name in ("source_digest", "rss_scope") if getattr(sample, name) != getattr(first, name)]
        if sample.device_memory_bytes is not None and sample.device_memory_scope != first.device_memory_scope:
            changed.append("device_memory_scope")
        _expect(not changed, f"The sensor changed during the run: its {' and '.join(changed)} must stay the same.")
        return sample

    def _note_trial(self, trial: DeviceTrial) -> None:
        _expect(isinstance(trial, DeviceTrial), "The workload did not return a DeviceTrial.")
        self._note(trial=trial)
        changed = [name for name, value in self._pinned.items() if getattr(trial, name) != value]
        _expect(not changed, f"A trial is not of the pinned workload: it differs in {', '.join(changed)}.")

    def _note_times(self, execution: Execution[Any], wall_s: float, cpu_s: float) -> None:
        _expect(execution.fault is None, str(execution.fault))
        elapsed_s = wall_s if execution.elapsed_s is None else execution.elapsed_s
        _expect(0 < elapsed_s < math.inf, f"The clock gave a run {elapsed_s:.3g} s; it must move forward.")
        _expect(0 <= cpu_s < math.inf, f"The CPU clock gave a run {cpu_s:.3g} s; it must not go back.")
        self._note(latency_ms=elapsed_s * 1000, cpu_seconds=cpu_s, page_latencies_ms=execution.page_latencies_ms)

    def _note(self, **measured: Any) -> None:
        self.runs[-1] = replace(self.runs[-1], **measured)

    @contextmanager
    def _noting_faults(self, step: str) -> Iterator[None]:
        """Keep the first fault, without the text of any exception but our own: it may hold a private value."""
        try:
            yield
        except MeasurementError as error:
            self.stop = self.stop or Stop(cause="fault", sentence=str(error))
        except (Exception, SystemExit):
            self.stop = self.stop or Stop(cause="fault", sentence=f"An error was raised while {step}.")


def _steps(workload: DeviceWorkload) -> tuple[Callable[[], Execution[Any]], Callable[[Any], DeviceTrial]]:
    """What to time, and what to do afterwards. A `run` that was overridden is never bypassed."""
    if isinstance(workload, SplitWorkload) and getattr(workload.run, "__func__", None) is SplitWorkload.run:
        return workload.execute, workload.assess
    return lambda: Execution(workload.run()), lambda trial: trial


def _expect(holds: bool, sentence: str) -> None:
    if not holds:
        raise MeasurementError(sentence)
