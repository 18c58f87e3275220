"""One gate of a device profile: how it is read and judged, and what the report says of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Literal

from phigate.edge_health.evidence import DeviceEvidence
from phigate.edge_health.profile import DeviceProfile
from phigate.edge_health.units import Unit, show
from phigate.model.gate import Bound, Gate, GateOutcome
from phigate.model.record import Record

FailureCode = Literal[
    "cancelled",
    "provider_or_measurement_failure",
    "missing_resource_evidence",
    "resource_budget",
    "unassessed_or_failed_units",
    "critical_or_document_phi_leakage",
    "quality",
    "utility",
    "abstention",
    "repeat_parity",
    "reference_parity",
    "incomplete_measurements",
    "latency",
    "throughput",
]
LEAK: FailureCode = "critical_or_document_phi_leakage"
Readings = Callable[[DeviceProfile, DeviceEvidence], Sequence[float]]


class DeviceGateResult(Record):
    name: str
    # The failure that it stands for when it does not pass.
    code: FailureCode
    outcome: GateOutcome
    what: str
    unit: Unit
    bound: Bound
    limit: float
    reading: float | None
    sentence: str


@dataclass(frozen=True)
class DeviceGate:
    """The worst of `readings` must be within `limit`. A profile that sets no limit leaves the gate out."""

    name: str
    code: FailureCode
    what: str
    readings: Readings
    limit: Callable[[DeviceProfile], float | None] = lambda _: 0
    unit: Unit = "count"
    bound: Bound = "at most"
    # Whether the gate is left out when nothing was read.
    optional: Callable[[DeviceProfile], bool] = lambda _: False
    # More to say when it fails.
    causes: Callable[[DeviceProfile, DeviceEvidence], Sequence[str]] = lambda _, __: ()
    # True where the reading only counts the causes, which give their own limits and readings.
    causes_suffice: bool = False
    unmeasured_code: FailureCode = "incomplete_measurements"

    def read(self, profile: DeviceProfile, evidence: DeviceEvidence) -> Gate | None:
        limit, readings = self.limit(profile), self.readings(profile, evidence)
        if limit is None or (not readings and self.optional(profile)):
            return None
        worst = max if self.bound == "at most" else min
        return Gate(worst(readings, default=None), self.bound, limit)

    def check(self, profile: DeviceProfile, evidence: DeviceEvidence) -> DeviceGateResult | None:
        if (gate := self.read(profile, evidence)) is None:
            return None
        outcome, reading, limit = gate.outcome, gate.reading, gate.limit
        sentence = f"{self.what}: {show(reading, self.unit)}; the limit is {self.bound} {show(limit, self.unit)}."
        if outcome == "failed":
            sentence = " ".join([*([] if self.causes_suffice else [sentence]), *self.causes(profile, evidence)])
        return DeviceGateResult(
            name=self.name,
            code=self.unmeasured_code if reading is None else self.code,
            outcome=outcome,
            what=self.what,
            unit=self.unit,
            bound=self.bound,
            limit=limit,
            reading=reading,
            sentence=sentence,
        )
