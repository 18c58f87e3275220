"""An NVIDIA GPU's temperature and energy counter. Both cover the whole GPU, whoever is using it."""

from contextlib import suppress
from typing import Any

from phigate.edge_health.sensors.interface import EnergyScope, Heat, Thresholds
from phigate.model.errors import Unavailable, install_hint


class _Gpu:
    def __init__(self, uuid: str | None) -> None:
        """CUDA and NVML number GPUs differently, so the one in use is named by its UUID. None takes the first."""
        try:
            import pynvml
        except ImportError:
            raise Unavailable(f"nvidia-ml-py is not installed; {install_hint('cuda')}") from None

        self.nvml: Any = pynvml
        try:
            pynvml.nvmlInit()
            self._handle = pynvml.nvmlDeviceGetHandleByUUID(uuid) if uuid else pynvml.nvmlDeviceGetHandleByIndex(0)
        except pynvml.NVMLError:
            raise Unavailable("NVML finds no GPU; it needs an NVIDIA GPU and its driver") from None

    def ask(self, function: str, *arguments: int) -> int | None:
        """None if this GPU, driver or binding doesn't support the call."""
        try:
            return int(getattr(self.nvml, function)(self._handle, *arguments))
        except (self.nvml.NVMLError, AttributeError):
            return None

    def model(self) -> str | None:
        try:
            return str(self.nvml.nvmlDeviceGetName(self._handle))
        except self.nvml.NVMLError:
            return None

    def thresholds_c(self, *names: str) -> list[int]:
        kinds = [getattr(self.nvml, f"NVML_TEMPERATURE_THRESHOLD_{name}") for name in names]
        return [value for kind in kinds if (value := self.ask("nvmlDeviceGetTemperatureThreshold", kind))]


def gpu_model(uuid: str) -> str | None:
    with suppress(Unavailable):
        return _Gpu(uuid).model()
    return None


class GpuThermometer:
    name = "NVML temperature"

    def __init__(self, uuid: str | None = None) -> None:
        self._gpu = _Gpu(uuid)
        limits = Thresholds.lowest(self._gpu.thresholds_c("GPU_MAX", "SLOWDOWN"), self._gpu.thresholds_c("SHUTDOWN"))
        if limits is None or self._celsius() is None:
            raise Unavailable("this GPU does not state its temperature and limits")
        self._limits = limits

    def read(self) -> Heat:
        celsius = self._celsius()
        return Heat(None, None) if celsius is None else self._limits.heat(celsius)

    def _celsius(self) -> int | None:
        # Old drivers lack the first call, and the second is deprecated.
        die = self._gpu.nvml.NVML_TEMPERATURE_GPU
        return self._gpu.ask("nvmlDeviceGetTemperatureV", die) or self._gpu.ask("nvmlDeviceGetTemperature", die)


class GpuEnergyMeter:
    name = "NVML energy"
    scope: EnergyScope = "whole_gpu"
    # The counter steps every 100 ms, which is 2% of this.
    minimum_window_s = 5.0

    def __init__(self, uuid: str | None = None) -> None:
        self._gpu = _Gpu(uuid)
        if self.read_joules() is None:
            raise Unavailable("this GPU has no energy counter; it needs the Volta generation or later")

    def read_joules(self) -> float | None:
        millijoules = self._gpu.ask("nvmlDeviceGetTotalEnergyConsumption")
        return None if millijoules is None else millijoules / 1000
