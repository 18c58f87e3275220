"""What `phigate verify` found."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from phigate.openphi_vision.verification import Verification
from phigate.views.console import TONES, console, printable

_LINES_SHOWN = 30


def show_verification(found: Verification, report: Mapping[str, Any]) -> None:
    screen = console()
    if found.problems:
        screen.print(*_first(found.problems), sep="\n")
        screen.print("NOT VERIFIED", style=f"bold {TONES['fail']}")
    else:
        verdict = "passed" if report["passed"] else "did not pass"
        follows = "" if found.not_repeated or found.changes else ", and its report follows from its files"
        screen.print(f"VERIFIED: the folder is intact{follows}. The run {verdict}.", style="bold")
        screen.print(f"report_digest {report['report_digest']}")
    for reason, cases in found.not_repeated.items():
        screen.print(f"\nVerdicts that could not be repeated, because {reason}: {len(cases):,}", style=TONES["open"])
        screen.print(", ".join(_first(cases)))
    if found.changes:
        screen.print(f"\nVerdicts that this version would change: {len(found.changes):,}", style=TONES["open"])
        screen.print(*_first(found.changes), sep="\n")
    if found.new_leak:
        screen.print("LEAK: this version finds a leak that the report does not have.", style=f"bold {TONES['fail']}")


def _first(lines: Sequence[str]) -> Iterator[str]:
    yield from map(printable, lines[:_LINES_SHOWN])
    if len(lines) > _LINES_SHOWN:
        yield f"and {len(lines) - _LINES_SHOWN:,} more"
