"""Readings in words."""

from typing import Literal

Unit = Literal["count", "ms", "s", "bytes", "share", "per_second", "level", "celsius", "joules"]

_SUFFIXES = {"ms": " ms", "s": " s", "per_second": " cases/s", "celsius": " °C", "joules": " J"}
MIB = 2**20


def show(value: float | None, unit: Unit) -> str:
    if value is None:
        return "not measured"
    if unit == "bytes":
        return f"{value / MIB:,.1f} MiB" if abs(value) >= MIB else f"{value:,.0f} bytes"
    if unit == "share":
        return f"{value * 100:.4g}%"
    return (f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.4g}") + _SUFFIXES.get(unit, "")
