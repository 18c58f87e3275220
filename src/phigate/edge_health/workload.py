"""What the harness runs, and what one run gives back."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from typing import Generic, Literal, Protocol, TypeVar

from pydantic import Field

from phigate.model.errors import VisionGateError
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import Count, Digest, PositiveCount, Record, require
from phigate.model.tiers import DeviceTier

Outputs = TypeVar("Outputs")


class MeasurementError(VisionGateError):
    """Why measuring can't go on, in phigate's own words. The only exception whose text enters a report."""


class VisionFailure(Record):
    """An OpenPHI-Vision gate that a trial failed. Totals can hide it: one track's utility, say."""

    kind: Literal["coverage", "quality", "utility", "abstention"]
    sentence: str


class DeviceTrial(Record):
    """Counts from one execution of the whole corpus. A unit is a case."""

    provenance_digest: Digest
    dataset_digest: Digest
    output_digest: Digest
    units: PositiveCount
    assessed: Count
    critical_leaks: Count
    any_phi_leaks: Count
    quality_correct: Count
    utility_correct: Count
    abstentions: Count
    failed: Count = 0
    vision_failures: tuple[VisionFailure, ...] = ()
    case_digests: tuple[Digest, ...] = Field(default=(), repr=False)

    def __post_init__(self) -> None:
        require(
            self.assessed + self.abstentions + self.failed == self.units,
            "units: must equal assessed + abstentions + failed",
        )
        require(self.any_phi_leaks <= self.assessed, "any_phi_leaks: must be at most assessed")
        require(self.critical_leaks <= self.any_phi_leaks, "critical_leaks: must be at most any_phi_leaks")
        require(self.quality_correct <= self.units, "quality_correct: must be at most units")
        require(
            self.utility_correct <= self.units - self.abstentions,
            "utility_correct: must be at most units - abstentions",
        )
        require(len(self.case_digests) in {0, self.units}, "case_digests: give none, or one for each unit")


class DeviceWorkload(Protocol):
    @property
    def tier(self) -> DeviceTier: ...

    @property
    def local_only(self) -> bool: ...

    @property
    def provenance(self) -> ReleaseProvenance: ...

    @property
    def dataset_digest(self) -> str: ...

    @property
    def workload_digest(self) -> str: ...

    def run(self) -> DeviceTrial: ...


@dataclass(frozen=True)
class Execution(Generic[Outputs]):
    """What a candidate made in one run, not yet judged."""

    outputs: Outputs
    # The candidate's own time, where it was measured closer to it than the harness can get.
    elapsed_s: float | None = None
    # For each case, its time divided by its pages.
    page_latencies_ms: tuple[float, ...] = ()
    # Why it was cut short. Its outputs are judged, its time is left out, and the profile fails.
    fault: str | None = None


class SplitWorkload(ABC, Generic[Outputs]):
    """A workload whose judging stays off the clock: the harness times `execute`, then calls `assess`."""

    cold_start_s: float | None = None

    @abstractmethod
    def execute(self) -> Execution[Outputs]: ...

    @abstractmethod
    def assess(self, outputs: Outputs) -> DeviceTrial: ...

    def run(self) -> DeviceTrial:
        return self.assess(self.execute().outputs)
