"""A device profile: what a workload is bound to, and the budgets that it must meet."""

import json
from typing import Annotated, Any, Literal

from pydantic import Field

from phigate.model.digests import digest_json
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import Amount, Count, Digest, Flag, PositiveAmount, PositiveCount, Record, Share, require
from phigate.model.tiers import DeviceTier

# 0 nominal, 1 warm, 2 throttling, 3 critical.
ThermalLevel = Annotated[int, Field(strict=True, ge=0, le=3)]
# What an output digest covers: decoded pixels and decisions, or only decisions and verdicts.
Parity = Literal["pixels", "decisions"]

ALLOCATOR_TIERS = frozenset({DeviceTier.MLX, DeviceTier.CORE_ML, DeviceTier.ACCELERATOR})
# The limits that a profile and a vision policy both have.
RATE_LIMITS = ("minimum_quality_rate", "minimum_utility_rate", "maximum_abstention_rate")


class DeviceProfile(Record):
    tier: DeviceTier
    provenance: ReleaseProvenance
    dataset_digest: Digest
    workload_digest: Digest
    reference_output_digest: Digest
    units_per_trial: PositiveCount
    trials: Annotated[int, Field(strict=True, ge=3)]
    warmups: Count
    maximum_latency_ms: PositiveAmount
    minimum_throughput: Amount
    maximum_rss_bytes: PositiveCount
    maximum_thermal_level: ThermalLevel
    require_thermal: Flag
    minimum_quality_rate: Share
    minimum_utility_rate: Share
    maximum_abstention_rate: Share
    maximum_device_memory_bytes: PositiveCount | None = None
    maximum_cold_start_ms: PositiveAmount | None = None
    maximum_page_latency_ms: PositiveAmount | None = None
    # Timed trials go on, past `trials`, until this long after the first began.
    sustained_seconds: PositiveAmount | None = None
    parity: Parity = "pixels"
    # One for each unit of the reference run. With them, a report says how many cases differ.
    reference_case_digests: tuple[Digest, ...] = Field(default=(), repr=False)

    def __post_init__(self) -> None:
        budgeted = self.maximum_device_memory_bytes is not None
        require(
            budgeted or self.tier not in ALLOCATOR_TIERS,
            f"maximum_device_memory_bytes: is required for the {self.tier} tier",
        )

    @property
    def digest(self) -> str:
        return digest_budgets(self.to_json())


def digest_budgets(value: Any) -> str:
    """Digest JSON in which a budget may be past 2**53. RFC 8785 takes every number as a double, and refuses those."""
    return digest_json(json.loads(json.dumps(value), parse_int=float))
