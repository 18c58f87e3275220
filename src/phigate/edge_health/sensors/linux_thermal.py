"""Linux thermal zones and processor temperatures, against the kernel's own thresholds."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import NamedTuple

from phigate.edge_health.sensors.interface import THROTTLE_BELOW_CRITICAL_C, Heat, Thresholds, hottest
from phigate.edge_health.sensors.sysfs import SYS_CLASS, read_number, read_word
from phigate.model.errors import Unavailable

# Other chips belong to disks, radios and batteries, and reading them can wake the device.
_PROCESSOR_CHIPS = {"coretemp", "k10temp", "zenpower"}
# As in x86_pkg_temp, TCPU, cpu-thermal, soc-thermal and bigcore0-thermal. ACPI's acpitz may be anywhere on the board.
_PROCESSOR_ZONE = re.compile("x86_pkg|cpu|soc|core|cluster|package", re.IGNORECASE)
# A processor that is throttling is held just under its limit, and is read in whole degrees.
_HELD_BELOW_LIMIT_C = 2


class _Input(NamedTuple):
    path: Path
    limits: Thresholds | None
    # None if it does not say what it measures.
    on_processor: bool | None


class LinuxThermometer:
    """A cool board says nothing of the processor, so it works only where the processor's own heat can be graded."""

    name = "Linux temperatures"

    def __init__(self, root: Path = SYS_CLASS) -> None:
        found = [each for each in (*_zones(root), *_processor_inputs(root)) if read_number(each.path) is not None]
        processor = [each for each in found if each.on_processor] or [e for e in found if e.on_processor is None]
        if not processor:
            raise Unavailable("no processor temperature was found; it needs Linux on real hardware, and its driver")
        if not any(each.limits for each in processor):
            raise Unavailable("the processor's driver states no limits to grade its temperature by, as on AMD Zen")
        self._inputs = {each.path: each.limits for each in found if each.limits}

    def read(self) -> Heat:
        readings = [(read_number(path), limits) for path, limits in self._inputs.items()]
        return hottest(Heat(None, None) if milli is None else limits.heat(milli / 1000) for milli, limits in readings)


def _zones(root: Path) -> Iterator[_Input]:
    for zone in root.glob("thermal/thermal_zone*"):
        trips = {
            path.with_name(path.name.replace("_type", "_temp")): read_word(path)
            for path in zone.glob("trip_point_*_type")
        }
        # An "active" trip only starts a fan.
        throttle = [path for path, kind in trips.items() if kind in {"passive", "hot"}]
        critical = [path for path, kind in trips.items() if kind == "critical"]
        measured = read_word(zone / "type")
        on_processor = bool(_PROCESSOR_ZONE.search(measured)) if measured else None
        yield _Input(zone / "temp", Thresholds.lowest(_degrees(throttle), _degrees(critical)), on_processor)


def _processor_inputs(root: Path) -> Iterator[_Input]:
    """These drivers' `crit` is where the processor throttles. Their `max` is where fans run in full, or a constant."""
    for chip in root.glob("hwmon/hwmon*"):
        for path in chip.glob("temp*_input") if read_word(chip / "name") in _PROCESSOR_CHIPS else ():
            stated = _degrees([path.with_name(path.name.replace("input", "crit"))])
            throttle = [limit - _HELD_BELOW_LIMIT_C for limit in stated]
            yield _Input(path, Thresholds.lowest(throttle, [c + THROTTLE_BELOW_CRITICAL_C for c in stated]), True)


def _degrees(paths: Iterable[Path]) -> list[float]:
    return [milli / 1000 for milli in map(read_number, paths) if milli is not None]
