"""Watches a worker's process tree and its device while trials run, and turns what it saw into samples."""

import threading
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from typing import NamedTuple, TypeVar

from phigate.candidates.worker import Worker, WorkerLost
from phigate.edge_health.resources import DeviceMemoryScope, EnergyCounter, ResourceSample, sensor_digest
from phigate.edge_health.sensors import macos_footprint, mlx_allocator, torch_allocator
from phigate.edge_health.sensors.interface import EnergyMeter, Heat, Thermometer, hottest
from phigate.edge_health.sensors.linux_thermal import LinuxThermometer
from phigate.edge_health.sensors.macos_thermal import MacThermometer
from phigate.edge_health.sensors.nvml import GpuEnergyMeter, GpuThermometer, gpu_model
from phigate.edge_health.sensors.process_memory import reaped_peak_bytes
from phigate.edge_health.sensors.process_tree import ProcessTree
from phigate.edge_health.sensors.rapl import RaplMeter
from phigate.model.errors import Unavailable
from phigate.model.tiers import DeviceTier
from phigate.runtimes.browser.gpu_buffers import peak_gpu_buffer_bytes

Sensor = TypeVar("Sensor")

_POLL_S = 0.02
# Heat moves slowly, and an energy counter only has to be read before it wraps.
_POLLS_PER_SLOW_READING = 50


class Allocator(NamedTuple):
    name: str
    scope: DeviceMemoryScope
    # Runs inside the worker.
    read_bytes: Callable[[], int | None]


_ALLOCATORS = {
    DeviceTier.ACCELERATOR: Allocator(torch_allocator.NAME, "allocator_peak", torch_allocator.peak_bytes),
    DeviceTier.MLX: Allocator(mlx_allocator.NAME, "allocator_peak", mlx_allocator.peak_bytes),
    DeviceTier.CORE_ML: Allocator("macOS graphics ledger", "allocator_current", macos_footprint.graphics_bytes),
}
_WEBGPU = Allocator("WebGPU buffers", "allocator_peak", peak_gpu_buffer_bytes)


class Monitor:
    """Each sample holds the highest memory and heat since the one before."""

    def __init__(self, worker: Worker) -> None:
        self._worker = worker
        if worker.pid is None:
            raise WorkerLost("worker_died")
        self._tree = ProcessTree(worker.pid)
        self.allocator = _WEBGPU if worker.spec.webgpu else _ALLOCATORS.get(worker.spec.tier)
        uuid = worker.call(torch_allocator.device_uuid) if worker.spec.tier == DeviceTier.ACCELERATOR else None
        self.gpu_model = uuid and gpu_model(uuid)
        self._thermometers, self._grades_all = _find_thermometers(uuid, uses_gpu=self.allocator is not None)
        self._meters: list[EnergyMeter] = _working([RaplMeter, *([lambda: GpuEnergyMeter(uuid)] if uuid else [])])
        found: list[Thermometer | EnergyMeter | Allocator]
        found = [*self._thermometers, *self._meters, *([self.allocator] if self.allocator else [])]
        self.sensors = ("process tree", *(sensor.name for sensor in found))
        self._source_digest = sensor_digest(*self.sensors)
        self._heats: list[Heat] = []
        self._lock = threading.Lock()
        self._closing = threading.Event()
        self._thread = threading.Thread(target=self._watch, name="phigate-monitor", daemon=True)
        self._thread.start()

    def sample(self, *, has_run: bool) -> ResourceSample:
        # Asking a worker that has ended would start another, so then only the outside is read.
        worker_alive = self._worker.pid == self._tree.root
        reaped = self._worker.call(reaped_peak_bytes) if worker_alive else 0
        device_bytes = self._worker.call(self.allocator.read_bytes) if self.allocator and worker_alive else None
        with self._lock:
            # Without the thread, processes may have come and gone unseen.
            rss_bytes = self._tree.take_peak_bytes(reaped) if self._thread.is_alive() else None
            energy = self._read_slow_sensors()
            heats, self._heats = self._heats, []
        heat = hottest(heats if self._grades_all else [*heats, Heat(None, None)])
        known = max((each.level for each in heats if each.level is not None), default=None)
        return ResourceSample(
            observed_at=time.perf_counter(),
            rss_bytes=rss_bytes,
            rss_scope="process_tree_peak",
            thermal_level=heat.level,
            partial_thermal_level=known if heat.level is None else None,
            temperature_celsius=heat.celsius,
            # An allocator that is still empty after a run is no evidence that the device did the work.
            device_memory_bytes=(device_bytes or None) if has_run else device_bytes,
            device_memory_scope=self.allocator.scope if self.allocator else None,
            energy=energy,
            source_digest=self._source_digest,
        )

    def cpu_seconds(self) -> float:
        with self._lock:
            return self._tree.cpu_seconds()

    def close(self) -> None:
        self._closing.set()
        self._thread.join()

    def _watch(self) -> None:
        polls = 0
        while not self._closing.wait(_POLL_S):
            polls += 1
            with self._lock:
                self._tree.poll()
                if polls % _POLLS_PER_SLOW_READING == 0:
                    self._read_slow_sensors()

    def _read_slow_sensors(self) -> tuple[EnergyCounter, ...]:
        self._heats += [thermometer.read() for thermometer in self._thermometers]
        return tuple(
            EnergyCounter(scope=meter.scope, joules=joules, minimum_window_s=meter.minimum_window_s)
            for meter in self._meters
            if (joules := meter.read_joules()) is not None
        )


def _find_thermometers(uuid: str | None, *, uses_gpu: bool) -> tuple[list[Thermometer], bool]:
    """Those that work, and whether they grade the processor and any GPU in use. Neither speaks for the other."""
    whole_mac: list[Thermometer] = _working([MacThermometer])
    if whole_mac:
        return whole_mac, True
    processor: list[Thermometer] = _working([LinuxThermometer])
    gpu: list[Thermometer] = _working([lambda: GpuThermometer(uuid)] if uuid else [])
    return processor + gpu, bool(processor and (gpu or not uses_gpu))


def _working(openers: Iterable[Callable[[], Sensor]]) -> list[Sensor]:
    sensors = []
    for open_sensor in openers:
        with suppress(Unavailable):
            sensors.append(open_sensor())
    return sensors
