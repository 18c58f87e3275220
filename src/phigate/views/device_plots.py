"""Each run's reading against its budget, as the numbers that the page draws."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

from phigate.edge_health.evidence import MeasuredRun
from phigate.edge_health.report import DeviceReport
from phigate.edge_health.units import Unit, show

# A sustained run has thousands of trials. Then a bar stands for the worst of several.
_MOST_BARS = 100


class Bar(NamedTuple):
    label: str
    reading: str
    # Of the plot's height, in percent.
    height: float
    tone: str


class Plot(NamedTuple):
    title: str
    budget: str
    budget_height: float | None
    bars: list[Bar]
    runs_per_bar: int


class _Series(NamedTuple):
    title: str
    gate: str
    unit: Unit
    read: Callable[[MeasuredRun], float | None]
    warmups_count: bool


def plots(report: DeviceReport) -> Iterator[Plot]:
    units = report.profile.units_per_trial
    every_series = (
        _Series("Latency", "latency", "ms", lambda run: run.latency_ms, False),
        _Series(
            "Throughput", "throughput", "per_second", lambda r: r.latency_ms and units * 1000 / r.latency_ms, False
        ),
        _Series("Slowest page", "page_latency", "ms", lambda run: max(run.page_latencies_ms, default=None), False),
        _Series("Process memory", "memory", "bytes", lambda run: run.highest("rss_bytes"), True),
        _Series("Allocator memory", "device_memory", "bytes", lambda run: run.highest("device_memory_bytes"), True),
        _Series("Thermal level", "thermal", "level", lambda run: run.highest("thermal_level"), True),
        _Series("Temperature", "", "celsius", lambda run: run.highest("temperature_celsius"), True),
    )
    return filter(None, (_plot(report, series) for series in every_series))


def run_label(report: DeviceReport, index: int) -> str:
    warmups = report.profile.warmups
    return f"Warm-up {index + 1}" if index < warmups else f"Trial {index + 1 - warmups}"


def _plot(report: DeviceReport, series: _Series) -> Plot | None:
    gate = next((gate for gate in report.gates if gate.name == series.gate), None)
    points = [(value, index) for index, run in enumerate(report.raw.runs) if (value := series.read(run)) is not None]
    if not points:
        return None
    worst = min if gate and gate.bound == "at least" else max
    size = math.ceil(len(points) / _MOST_BARS)
    warm = [point for point in points if point[1] >= report.profile.warmups]
    # A slow warm-up is cut off at the top, or it would flatten the trials.
    scaled = points if series.warmups_count or not warm else warm
    top = max(max(scaled)[0], gate.limit if gate else 0) or 1
    groups = [[point] for point in points[: len(points) - len(warm)]]
    groups += [warm[start : start + size] for start in range(0, len(warm), size)]
    bars = []
    for value, index in map(worst, groups):
        counts = series.warmups_count or index >= report.profile.warmups
        over = gate is not None and worst(value, gate.limit) != gate.limit
        tone = "uncounted" if not counts else "over" if over else "within"
        bars.append(Bar(run_label(report, index), show(value, series.unit), min(max(value, 0) / top, 1) * 100, tone))
    if gate is None:
        return Plot(series.title, "no budget", None, bars, size)
    return Plot(series.title, f"{gate.bound} {show(gate.limit, series.unit)}", gate.limit / top * 100, bars, size)
