"""What thermometers and energy meters provide. Building one raises `Unavailable` where it can't work."""

from collections.abc import Iterable
from typing import Literal, NamedTuple, Protocol

EnergyScope = Literal["cpu_packages", "whole_gpu"]

WARM_BELOW_THROTTLE_C = 10
THROTTLE_BELOW_CRITICAL_C = 10
DANGER_BELOW_CRITICAL_C = 5


class Heat(NamedTuple):
    level: int | None
    celsius: float | None


class Thermometer(Protocol):
    name: str

    def read(self) -> Heat:
        """A level of None means that the reading failed."""


class EnergyMeter(Protocol):
    name: str
    scope: EnergyScope
    minimum_window_s: float

    def read_joules(self) -> float | None:
        """A running total, or None if the reading failed."""


class Thresholds(NamedTuple):
    """The temperatures at which the hardware says that it slows down, and that it shuts down."""

    throttle_c: float
    critical_c: float

    @classmethod
    def lowest(cls, throttle_c: Iterable[float], critical_c: Iterable[float]) -> "Thresholds | None":
        """From those that a device states, if any. Drivers fill unused ones with 0, -274 or 65261."""
        critical = min(filter(_plausible, critical_c), default=float("inf"))
        throttle = min([*filter(_plausible, throttle_c), critical - THROTTLE_BELOW_CRITICAL_C])
        return cls(throttle, critical) if _plausible(throttle) else None

    def heat(self, celsius: float) -> Heat:
        steps = (self.throttle_c - WARM_BELOW_THROTTLE_C, self.throttle_c, self.critical_c - DANGER_BELOW_CRITICAL_C)
        return Heat(sum(celsius >= step for step in steps), celsius)


def hottest(readings: Iterable[Heat]) -> Heat:
    """The highest level and temperature. One failed reading makes the level unknown: it may be the hot one."""
    heats = list(readings)
    levels = [heat.level for heat in heats if heat.level is not None]
    celsius = max((heat.celsius for heat in heats if heat.celsius is not None), default=None)
    return Heat(max(levels) if heats and len(levels) == len(heats) else None, celsius)


def _plausible(celsius: float) -> bool:
    return 20 < celsius < 200
