"""One observation of a device, and the default observer."""

import os
import sys
import time
from collections.abc import Callable
from functools import cache
from typing import Annotated, Literal

from pydantic import Field

from phigate.edge_health.profile import ThermalLevel
from phigate.edge_health.sensors.interface import EnergyScope
from phigate.edge_health.sensors.process_memory import read_memory
from phigate.model.digests import digest_json, digest_source
from phigate.model.record import Amount, Count, Digest, PositiveAmount, Record, added_later, require

STALE_AFTER_S = 0.5

Clock = Callable[[], float]
Number = Annotated[float, Field(strict=True)]
# A process-tree peak is the highest total since the sample before.
RssScope = Literal["process_current", "process_lifetime_highwater", "process_tree_peak"]
DeviceMemoryScope = Literal["allocator_current", "allocator_peak"]


class EnergyCounter(Record):
    """A hardware counter's running total. It counts all that its scope did, not only the workload."""

    scope: EnergyScope
    joules: Amount
    # Over less time than this, the counter's steps are too coarse to report.
    minimum_window_s: PositiveAmount


class ResourceSample(Record):
    """None is a value that was not measured. It never counts as being within a budget."""

    observed_at: Number
    rss_bytes: Count | None
    thermal_level: ThermalLevel | None
    source_digest: Digest
    rss_scope: RssScope = "process_lifetime_highwater"
    device_memory_bytes: Count | None = None
    device_memory_scope: DeviceMemoryScope | None = None
    temperature_celsius: Number | None = None
    energy: tuple[EnergyCounter, ...] = ()
    # Where `thermal_level` is unknown because some part can't be graded: the highest level of those that can.
    partial_thermal_level: ThermalLevel | None = added_later(None)

    def __post_init__(self) -> None:
        require(
            self.device_memory_bytes is None or self.device_memory_scope,
            "device_memory_scope: is needed with device_memory_bytes",
        )


Observer = Callable[[], ResourceSample]


@cache
def sensor_digest(*configuration: str) -> str:
    """Identify phigate's sensor code, and which of it is in use."""
    return digest_json([digest_source("edge_health/sensors"), sys.platform, configuration])


def observe_cpu_resources(clock: Clock = time.perf_counter) -> ResourceSample:
    """This process's lifetime RSS high water. It resets nothing, and reads no other sensor on any machine."""
    source = sensor_digest("process_memory")
    memory = read_memory(os.getpid())
    rss_bytes = memory.peak_bytes if memory else None
    return ResourceSample(observed_at=clock(), rss_bytes=rss_bytes, thermal_level=None, source_digest=source)
