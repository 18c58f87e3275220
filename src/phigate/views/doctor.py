"""What works on this machine, and what to install for the rest."""

from collections.abc import Iterable

from rich.table import Table
from rich.text import Text

from phigate.candidates.registry import CandidateStatus
from phigate.edge_health.sensors import SensorStatus
from phigate.runtimes.availability import TierStatus
from phigate.views.console import console, printable

_NAME_WIDTH = 24


def show_doctor(
    candidates: Iterable[CandidateStatus],
    tiers: Iterable[TierStatus],
    sensors: Iterable[SensorStatus],
    isolation_obstacle: str | None,
) -> None:
    isolation = f"declared only: {isolation_obstacle}" if isolation_obstacle else "enforced by a network namespace"
    sections: dict[str, Iterable[tuple[str, bool, str]]] = {
        "Candidates": [(entry.name, entry.available, entry.remedy) for entry in candidates],
        "Tiers": tiers,
        "Sensors": sensors,
        "Local-only": [("network isolation", not isolation_obstacle, isolation)],
    }
    screen = console()
    for position, (title, rows) in enumerate(sections.items()):
        screen.print(f"\n{title}" if position else title, style="bold")
        screen.print(_grid(rows))


def _grid(rows: Iterable[tuple[str, bool, str]]) -> Table:
    grid = Table.grid(padding=(0, 0, 0, 2), pad_edge=True)
    grid.add_column(min_width=_NAME_WIDTH, overflow="fold")
    grid.add_column(min_width=len("yes"), no_wrap=True)
    grid.add_column(overflow="fold")  # a command to copy must not be cut short
    for name, works, detail in rows:
        grid.add_row(printable(name), Text("yes", "green") if works else Text("no", "yellow"), printable(detail))
    return grid
