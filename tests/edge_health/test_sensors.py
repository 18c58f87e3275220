"""The sensors, on fake sysfs trees and fake libraries."""

import ctypes
import os
import sys
import threading
from contextlib import closing
from types import SimpleNamespace

import pynvml
import pytest

from phigate.candidates.spec import CandidateSpec
from phigate.edge_health import monitor
from phigate.edge_health.sensors import list_sensors, macos_footprint, mlx_allocator, torch_allocator
from phigate.edge_health.sensors.linux_thermal import LinuxThermometer
from phigate.edge_health.sensors.macos_thermal import MacThermometer
from phigate.edge_health.sensors.nvml import GpuEnergyMeter, GpuThermometer
from phigate.edge_health.sensors.process_memory import read_memory, reaped_peak_bytes
from phigate.edge_health.sensors.process_tree import ProcessTree
from phigate.edge_health.sensors.rapl import RaplMeter
from phigate.model.errors import Unavailable


def write(folder, **values):
    folder.mkdir(parents=True, exist_ok=True)
    for name, value in values.items():
        (folder / name).write_text(f"{value}\n")


def write_zone(root, index, celsius, measures="cpu-thermal", **trips):
    zone = root / "thermal" / f"thermal_zone{index}"
    write(zone, temp=celsius * 1000, type=measures)
    for trip, (kind, limit) in enumerate(trips.items()):
        write(zone, **{f"trip_point_{trip}_type": kind, f"trip_point_{trip}_temp": limit * 1000})
    return zone


@pytest.mark.parametrize(("celsius", "level"), [(-5, 0), (74, 0), (75, 1), (84, 1), (85, 2), (99, 2), (100, 3)])
def test_a_zone_is_mapped_by_its_own_trip_points(tmp_path, celsius, level):
    write_zone(tmp_path, 0, celsius, active=50, passive=85, critical=105)
    assert LinuxThermometer(tmp_path).read() == (level, celsius)


def test_the_worst_sensor_sets_the_level_and_other_chips_are_ignored(tmp_path):
    write_zone(tmp_path, 0, 95, "acpitz", passive=-274, critical=127)
    write(tmp_path / "hwmon/hwmon0", name="nvme", temp1_input=99000, temp1_crit=80000)
    write(tmp_path / "hwmon/hwmon1", name="coretemp", temp2_input=89000, temp2_max=80000, temp2_crit=100000)
    assert LinuxThermometer(tmp_path).read() == (1, 95)


@pytest.mark.parametrize(("celsius", "level"), [(82, 0), (88, 1), (97, 1), (98, 2), (100, 2), (105, 3)])
def test_an_intel_processor_throttles_at_its_junction_limit_and_not_at_max(tmp_path, celsius, level):
    write(tmp_path / "hwmon/hwmon0", name="coretemp", temp1_input=celsius * 1000, temp1_max=80000, temp1_crit=100000)
    assert LinuxThermometer(tmp_path).read() == (level, celsius)


@pytest.mark.parametrize("board", ["acpitz", "iwlwifi_1", ""])
def test_a_cool_board_does_not_stand_in_for_a_processor_that_cannot_be_graded(tmp_path, board):
    write_zone(tmp_path, 0, 30, board, critical=105)
    if board:
        with pytest.raises(Unavailable, match="no processor"):
            LinuxThermometer(tmp_path)
    write(tmp_path / "hwmon/hwmon0", name="k10temp", temp1_input=99000)
    with pytest.raises(Unavailable, match="limits"):
        LinuxThermometer(tmp_path)


def test_a_sensor_that_stops_answering_makes_the_level_unknown(tmp_path):
    write_zone(tmp_path, 0, 40, critical=100)
    zone = write_zone(tmp_path, 1, 40, critical=100)
    thermometer = LinuxThermometer(tmp_path)
    write(zone, temp="")
    assert thermometer.read().level is None


def test_no_level_is_guessed_without_thresholds(tmp_path):
    write_zone(tmp_path, 0, 60, active=50)
    write(tmp_path / "hwmon/hwmon0", name="k10temp", temp1_input=75000, temp1_max=70000)
    with pytest.raises(Unavailable, match="limits"):
        LinuxThermometer(tmp_path)


def test_rapl_adds_each_package_once_and_survives_a_wrap(tmp_path):
    zones = {"rapl:0": "package-0", "rapl:1": "package-1", "rapl:0:0": "core", "rapl:2": "psys"}
    folders = {tmp_path / "powercap" / f"intel-{key}": name for key, name in zones.items()}
    folders[tmp_path / "powercap/intel-rapl-mmio:0"] = "package-0"
    for folder, name in folders.items():
        write(folder, name=name, energy_uj=9_000_000, max_energy_range_uj=10_000_000)
    meter = RaplMeter(tmp_path)
    for folder in folders:
        write(folder, energy_uj=2_000_000)
    assert meter.read_joules() == 6
    (tmp_path / "powercap/intel-rapl:1/energy_uj").unlink()
    assert meter.read_joules() is None


def test_rapl_says_whether_it_is_absent_or_forbidden(tmp_path):
    with pytest.raises(Unavailable, match="no RAPL counter"):
        RaplMeter(tmp_path)
    write(tmp_path / "powercap/intel-rapl:0", name="package-0", max_energy_range_uj=10)
    with pytest.raises(Unavailable, match="root"):
        RaplMeter(tmp_path)


def unsupported(*_):
    raise pynvml.NVMLError(pynvml.NVML_ERROR_NOT_SUPPORTED)


@pytest.fixture
def gpu(monkeypatch):
    """Stands in for the driver. Setting a name that the real binding lacks is an error."""
    state = SimpleNamespace(celsius=40, millijoules=1500)
    limits = {
        pynvml.NVML_TEMPERATURE_THRESHOLD_GPU_MAX: 87,
        pynvml.NVML_TEMPERATURE_THRESHOLD_SLOWDOWN: 95,
        pynvml.NVML_TEMPERATURE_THRESHOLD_SHUTDOWN: 98,
    }
    calls = {
        "nvmlInit": lambda: None,
        "nvmlDeviceGetName": lambda _: "NVIDIA H100",
        "nvmlDeviceGetHandleByUUID": lambda uuid: state if uuid == "GPU-ours" else unsupported(),
        "nvmlDeviceGetTemperatureV": unsupported,
        "nvmlDeviceGetTemperature": lambda handle, _: handle.celsius,
        "nvmlDeviceGetTemperatureThreshold": lambda _, kind: limits[kind],
        "nvmlDeviceGetTotalEnergyConsumption": lambda handle: handle.millijoules,
    }
    for name, call in calls.items():
        monkeypatch.setattr(pynvml, name, call)
    return state


@pytest.mark.parametrize(("celsius", "level"), [(76, 0), (77, 1), (87, 2), (93, 3)])
def test_a_gpu_is_mapped_by_its_own_thresholds(gpu, celsius, level):
    gpu.celsius = celsius
    assert GpuThermometer("GPU-ours").read() == (level, celsius)


def test_gpu_energy_is_read_from_the_counter_or_not_at_all(gpu, monkeypatch):
    assert GpuEnergyMeter("GPU-ours").read_joules() == gpu.millijoules / 1000
    with pytest.raises(Unavailable, match="no GPU"):
        GpuEnergyMeter("GPU-another")
    monkeypatch.setattr(pynvml, "nvmlDeviceGetTotalEnergyConsumption", unsupported)
    with pytest.raises(Unavailable, match="no energy counter"):
        GpuEnergyMeter("GPU-ours")


def test_a_monitor_keeps_the_heat_between_samples_and_reads_the_workers_own_gpu(gpu, tmp_path, monkeypatch):
    write_zone(tmp_path, 0, 50, critical=100)
    monkeypatch.setattr(monitor, "LinuxThermometer", lambda: LinuxThermometer(tmp_path))
    monkeypatch.setattr(monitor, "_POLLS_PER_SLOW_READING", 1)
    answers = {torch_allocator.device_uuid: "GPU-ours", torch_allocator.peak_bytes: 4096, reaped_peak_bytes: 0}
    worker = SimpleNamespace(pid=os.getpid(), spec=CandidateSpec(tier="optional_accelerator"), call=answers.get)
    with closing(monitor.Monitor(worker)) as watcher:
        was_read = threading.Event()

        def hot_once(*_):
            first = not was_read.is_set()
            was_read.set()
            return 88 if first else 40

        monkeypatch.setattr(pynvml, "nvmlDeviceGetTemperature", hot_once)
        assert was_read.wait(10)
        hot, cooled = watcher.sample(has_run=True), watcher.sample(has_run=True)
    assert (hot.thermal_level, hot.temperature_celsius, hot.device_memory_bytes) == (2, 88, 4096)
    assert (cooled.thermal_level, cooled.temperature_celsius) == (0, 50)
    assert {counter.scope: counter.joules for counter in hot.energy}["whole_gpu"] == gpu.millijoules / 1000


@pytest.mark.parametrize(
    ("spec", "graded_processor", "levels"),
    [
        (CandidateSpec(), True, (0, None)),
        (CandidateSpec(tier="browser", webgpu=True), True, (None, 0)),
        (CandidateSpec(tier="mlx"), True, (None, 0)),
        (CandidateSpec(tier="optional_accelerator"), False, (None, 3)),
    ],
)
def test_a_level_needs_every_part_that_works(gpu, tmp_path, monkeypatch, spec, graded_processor, levels):
    gpu.celsius = 96
    write_zone(tmp_path, 0, 50, **{"critical": 100} if graded_processor else {})
    monkeypatch.setattr(monitor, "LinuxThermometer", lambda: LinuxThermometer(tmp_path))
    answers = {torch_allocator.device_uuid: "GPU-ours", reaped_peak_bytes: 0}
    with closing(monitor.Monitor(SimpleNamespace(pid=os.getpid(), spec=spec, call=answers.get))) as watcher:
        sample = watcher.sample(has_run=True)
    assert (sample.thermal_level, sample.partial_thermal_level) == levels
    assert watcher.gpu_model == (None if graded_processor else "NVIDIA H100")


def test_macos_cpu_time_has_that_of_ended_children(monkeypatch):
    def proc_pid_rusage(_pid, _, words):
        words[2], words[3], words[12], words[13] = (seconds * 24_000_000 for seconds in (1, 2, 30, 40))

    def mach_timebase_info(timebase):
        timebase[:] = 125, 3

    tree = ProcessTree(os.getpid())
    monkeypatch.setattr(tree, "_update_members", lambda: None)
    monkeypatch.setattr(sys, "platform", "darwin")
    system = SimpleNamespace(proc_pid_rusage=proc_pid_rusage, mach_timebase_info=mach_timebase_info)
    monkeypatch.setattr(macos_footprint, "_system", lambda: system)
    assert tree.cpu_seconds() == pytest.approx(73)


def test_allocators_are_read_only_if_the_workload_loaded_them(monkeypatch):
    for name in ("torch", "mlx.core"):
        monkeypatch.delitem(sys.modules, name, raising=False)
    assert (torch_allocator.peak_bytes(), torch_allocator.device_uuid(), mlx_allocator.peak_bytes()) == (None,) * 3
    cuda = SimpleNamespace(
        is_available=lambda: True,
        device_count=lambda: 2,
        current_device=lambda: 1,
        max_memory_reserved=lambda device: [0, 4096][device],
        get_device_properties=lambda device: SimpleNamespace(uuid=["first", "ours"][device]),
    )
    monkeypatch.setitem(sys.modules, "torch", SimpleNamespace(cuda=cuda))
    monkeypatch.setitem(sys.modules, "mlx.core", SimpleNamespace(get_peak_memory=lambda: 512))
    assert (torch_allocator.peak_bytes(), torch_allocator.device_uuid()) == (4096, "GPU-ours")
    assert mlx_allocator.peak_bytes() == 512


def test_macos_memory_is_taken_from_the_right_fields(monkeypatch):
    def proc_pid_rusage(pid, _, words):
        words[2:] = [1000 + field for field in range(35)]
        return 0 if pid else -1

    def task_info(_task, _flavor, words, count):
        words[272 // 8], words[280 // 8], count.contents.value = 500, 20, filled
        return 0

    system = SimpleNamespace(proc_pid_rusage=proc_pid_rusage, task_info=task_info, mach_task_self=lambda: 1)
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(macos_footprint, "_system", lambda: system)
    assert read_memory(1)[:2] == (1007, 1028)
    assert read_memory(0) is None
    filled = 84
    assert macos_footprint.graphics_bytes() == 520
    filled = 42
    assert macos_footprint.graphics_bytes() is None


@pytest.mark.parametrize(("state", "level"), [(0, 0), (3, 3), (4, None)])
def test_macos_thermal_state_is_the_level(monkeypatch, state, level):
    answers = {(b"NSProcessInfo", b"processInfo"): 7, (7, b"thermalState"): state}
    objc = SimpleNamespace(
        objc_getClass=lambda name: name,
        sel_registerName=lambda name: name,
        objc_msgSend=lambda receiver, selector: answers[receiver, selector],
    )
    monkeypatch.setattr(sys, "platform", "darwin")
    monkeypatch.setattr(ctypes, "CDLL", lambda _: objc)
    assert MacThermometer().read() == (level, None)


def test_every_sensor_that_does_not_work_has_a_remedy(monkeypatch):
    for name in ("torch", "mlx", "mlx.core"):
        monkeypatch.setitem(sys.modules, name, None)
    statuses = {status.name: status for status in list_sensors()}
    assert statuses["process memory"].works
    assert ".[cuda]" in statuses["PyTorch allocator"].remedy
    assert all(status.works != bool(status.remedy) for status in statuses.values())
