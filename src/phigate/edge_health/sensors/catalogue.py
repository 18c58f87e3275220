"""Which sensors work on this machine."""

import os
from collections.abc import Callable
from typing import NamedTuple

from phigate.edge_health.sensors import macos_footprint, mlx_allocator, torch_allocator
from phigate.edge_health.sensors.linux_thermal import LinuxThermometer
from phigate.edge_health.sensors.macos_thermal import MacThermometer
from phigate.edge_health.sensors.nvml import GpuEnergyMeter, GpuThermometer
from phigate.edge_health.sensors.process_memory import read_memory
from phigate.edge_health.sensors.rapl import RaplMeter
from phigate.model.errors import Unavailable


class SensorStatus(NamedTuple):
    name: str
    works: bool
    # What is missing and what to do about it. Empty if the sensor works.
    remedy: str


# Each raises Unavailable where its sensor can't work.
_CHECKS: dict[str, Callable[[], object]] = {
    "process memory": lambda: read_memory(os.getpid()),
    LinuxThermometer.name: LinuxThermometer,
    RaplMeter.name: RaplMeter,
    GpuThermometer.name: GpuThermometer,
    GpuEnergyMeter.name: GpuEnergyMeter,
    torch_allocator.NAME: torch_allocator.check,
    mlx_allocator.NAME: mlx_allocator.check,
    MacThermometer.name: MacThermometer,
    macos_footprint.NAME: macos_footprint.check,
}


def list_sensors() -> list[SensorStatus]:
    return [_status(name, check) for name, check in _CHECKS.items()]


def _status(name: str, check: Callable[[], object]) -> SensorStatus:
    try:
        check()
    except Unavailable as error:
        return SensorStatus(name, False, str(error))
    return SensorStatus(name, True, "")
