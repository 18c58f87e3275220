"""The energy counters of Intel and AMD processor packages, through Linux's powercap files."""

from pathlib import Path

from phigate.edge_health.sensors.interface import EnergyScope
from phigate.edge_health.sensors.sysfs import SYS_CLASS, read_number, read_word
from phigate.model.errors import Unavailable


class RaplMeter:
    """Each counter wraps after some minutes at full power, so it must be read more often than that."""

    name = "RAPL energy"
    scope: EnergyScope = "cpu_packages"
    minimum_window_s = 1.0

    def __init__(self, root: Path = SYS_CLASS) -> None:
        # Cores lie inside a package, psys lies around it, and intel-rapl-mmio repeats it.
        zones = [zone for zone in root.glob("powercap/intel-rapl:*") if read_word(zone / "name").startswith("package")]
        if not zones:
            raise Unavailable("no RAPL counter was found; it needs Linux on an Intel or AMD machine that isn't virtual")
        self._last_uj: dict[Path, int] = {}
        self._range_uj: dict[Path, int] = {}
        self._total_uj = 0
        for zone in zones:
            now_uj, range_uj = read_number(zone / "energy_uj"), read_number(zone / "max_energy_range_uj")
            if now_uj is None or not range_uj:
                raise Unavailable("only root may read RAPL; ask for read access to /sys/class/powercap/*/energy_uj")
            self._last_uj[zone], self._range_uj[zone] = now_uj, range_uj

    def read_joules(self) -> float | None:
        for zone, last_uj in self._last_uj.items():
            now_uj = read_number(zone / "energy_uj")
            if now_uj is None:
                return None
            self._total_uj += (now_uj - last_uj) % self._range_uj[zone]
            self._last_uj[zone] = now_uj
        return self._total_uj / 1e6
