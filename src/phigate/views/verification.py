"""What `phigate verify` found."""

from collections.abc import Mapping, Sequence
from typing import Any

from phigate.views.console import TONES, console, printable

_PROBLEMS_SHOWN = 30


def show_verification(problems: Sequence[str], report: Mapping[str, Any]) -> None:
    screen = console()
    for problem in problems[:_PROBLEMS_SHOWN]:
        screen.print(printable(problem))
    if len(problems) > _PROBLEMS_SHOWN:
        screen.print(f"and {len(problems) - _PROBLEMS_SHOWN:,} more")
    if problems:
        screen.print("NOT VERIFIED", style=f"bold {TONES['fail']}")
        return
    verdict = "passed" if report["passed"] else "did not pass"
    screen.print(f"VERIFIED: the report follows from the run's files. The run {verdict}.", style="bold")
    screen.print(f"report_digest {report['report_digest']}")
