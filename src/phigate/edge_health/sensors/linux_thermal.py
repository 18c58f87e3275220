"""Linux thermal zones and processor temperatures, against the kernel's own thresholds."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from phigate.edge_health.sensors.interface import Heat, Thresholds, hottest
from phigate.edge_health.sensors.sysfs import SYS_CLASS, read_number, read_word
from phigate.model.errors import Unavailable

# Other chips belong to disks, radios and batteries, and reading them can wake the device.
_PROCESSOR_CHIPS = {"coretemp", "k10temp", "zenpower"}


class LinuxThermometer:
    name = "Linux temperatures"

    def __init__(self, root: Path = SYS_CLASS) -> None:
        found = [*_zones(root), *_processor_inputs(root)]
        self._inputs = {path: limits for path, limits in found if limits and read_number(path) is not None}
        if not self._inputs:
            raise Unavailable(
                "no thermal zone or processor states a temperature and its limits; "
                "they need Linux on real hardware, with the coretemp or a thermal-zone driver"
            )

    def read(self) -> Heat:
        readings = [(read_number(path), limits) for path, limits in self._inputs.items()]
        return hottest(Heat(None, None) if milli is None else limits.heat(milli / 1000) for milli, limits in readings)


def _zones(root: Path) -> Iterator[tuple[Path, Thresholds | None]]:
    for zone in root.glob("thermal/thermal_zone*"):
        trips = {
            path.with_name(path.name.replace("_type", "_temp")): read_word(path)
            for path in zone.glob("trip_point_*_type")
        }
        # An "active" trip only starts a fan.
        throttle = [path for path, kind in trips.items() if kind in {"passive", "hot"}]
        critical = [path for path, kind in trips.items() if kind == "critical"]
        yield zone / "temp", Thresholds.lowest(_degrees(throttle), _degrees(critical))


def _processor_inputs(root: Path) -> Iterator[tuple[Path, Thresholds | None]]:
    for chip in root.glob("hwmon/hwmon*"):
        name = read_word(chip / "name")
        for path in chip.glob("temp*_input") if name in _PROCESSOR_CHIPS else ():
            stem = path.name.removesuffix("input")
            # k10temp's "max" is a constant 70 °C in the driver, whatever the processor.
            throttle = [chip / f"{stem}max"] if name == "coretemp" else []
            yield path, Thresholds.lowest(_degrees(throttle), _degrees([chip / f"{stem}crit"]))


def _degrees(paths: Iterable[Path]) -> list[float]:
    return [milli / 1000 for milli in map(read_number, paths) if milli is not None]
