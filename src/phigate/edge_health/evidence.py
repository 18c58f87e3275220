"""The raw samples of a device run. Every figure and verdict in a report is worked out from these."""

from functools import cached_property
from typing import Literal

from phigate.edge_health.profile import DeviceProfile
from phigate.edge_health.resources import ResourceSample
from phigate.edge_health.workload import DeviceTrial
from phigate.model.provenance import host_manifest
from phigate.model.record import Amount, Flag, PositiveAmount, Record, added_later


class MeasuredRun(Record):
    """A warm-up or a timed trial, as far as it got."""

    warmup: Flag
    before: ResourceSample
    executed: Flag = False
    latency_ms: PositiveAmount | None = None
    cpu_seconds: Amount | None = None
    page_latencies_ms: tuple[Amount, ...] = ()
    after: ResourceSample | None = None
    trial: DeviceTrial | None = None

    @property
    def samples(self) -> tuple[ResourceSample, ...]:
        return (self.before, self.after) if self.after else (self.before,)

    def highest(self, field: str) -> float | None:
        """The higher of the readings of one of `ResourceSample`'s fields."""
        values = [getattr(sample, field) for sample in self.samples]
        return max((value for value in values if value is not None), default=None)


class Stop(Record):
    """Why a run ended early, or never began."""

    cause: Literal["not_run", "cancelled", "fault"]
    sentence: str
    changed_bindings: tuple[str, ...] = ()


class Setting(Record):
    """How the workload was run. The defaults describe a call from Python."""

    candidate: str | None = None
    network: Literal["enforced", "declared"] = "declared"
    cpu_scope: Literal["process", "process_tree"] = "process"
    sensors: tuple[str, ...] = ()
    # The tracks that the vision gate requires, if the harness was told.
    tracks: tuple[str, ...] = ()
    # Its processor, memory and system, and the GPU in use if that is known. Never the host's name.
    device: str | None = added_later(None)


def describe_device(gpu: str | None = None) -> str:
    host = host_manifest()
    parts = (
        host["processor"] or host["machine"],
        f"{host['cores']} cores",
        f"{host['memory_gib']} GiB",
        gpu,
        host["system"],
    )
    return ", ".join(filter(None, parts))


class DeviceEvidence(Record):
    runs: tuple[MeasuredRun, ...] = ()
    cold_start_ms: Amount | None = None
    stop: Stop | None = None
    setting: Setting = Setting()

    @cached_property
    def samples(self) -> list[ResourceSample]:
        return [sample for run in self.runs for sample in run.samples]

    @cached_property
    def trials(self) -> list[DeviceTrial]:
        """Every judged run, warm-ups too."""
        return [run.trial for run in self.runs if run.trial]

    @cached_property
    def timed(self) -> list[MeasuredRun]:
        """The runs that count for timing: not warm-ups, and measured and judged in full."""
        return [run for run in self.runs if not run.warmup and run.latency_ms and run.after and run.trial]

    @property
    def latencies_ms(self) -> list[float]:
        return [run.latency_ms for run in self.timed if run.latency_ms]

    @property
    def page_latencies_ms(self) -> list[float]:
        return [latency for run in self.timed for latency in run.page_latencies_ms]

    @property
    def timed_span_s(self) -> float:
        return self.timed[-1].samples[-1].observed_at - self.timed[0].before.observed_at if self.timed else 0.0

    def throughputs(self, profile: DeviceProfile) -> list[float]:
        return [profile.units_per_trial * 1000 / latency for latency in self.latencies_ms]

    def highest(self, field: str) -> list[float]:
        """One reading for each run that has any, warm-ups too."""
        return [value for run in self.runs if (value := run.highest(field)) is not None]
