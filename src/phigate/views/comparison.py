"""Runs side by side, on the terminal and as a page."""

from collections.abc import Sequence
from pathlib import Path

from rich.text import Text

from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.compare import Change, ComparedRun
from phigate.views.console import TONES, console, printable, table
from phigate.views.html import write_page
from phigate.views.numbers import counted, fraction, interval, seconds
from phigate.views.terms import first_few


def show_comparison(runs: Sequence[ComparedRun]) -> None:
    screen = console()
    rows = table("Run", "Verdict", "Leaks", "95% interval", "Utility", "Failed", "Time per page")
    for run in runs:
        tally = run.report.overall
        rows.add_row(
            printable(f"{run.name} ({run.candidate})"),
            Text("passed", TONES["pass"]) if run.report.passed else Text("failed", TONES["fail"]),
            *(fraction(tally.document_any_phi), interval(tally.document_any_phi), fraction(tally.utility)),
            *(str(tally.failed), seconds(run.seconds_per_page)),
        )
    screen.print(rows, _scope(runs), sep="\n")
    for run in runs:
        if run.change:
            verdict = ("REGRESSION", TONES["fail"]) if run.change.regressed else ("no regression", TONES["pass"])
            screen.print(Text.assemble("\n", printable(f"{run.name} against {runs[0].name}: "), verdict))
            for what, cases in _changes(run.change).items():
                screen.print(printable(f"  {what}: {counted(len(cases), 'case')} ({first_few(list(cases))})"))
            screen.print(f"  {_test(run.change)}")


def write_comparison(runs: Sequence[ComparedRun], path: Path) -> None:
    slowest = max(run.seconds_per_page or 0 for run in runs)
    write_page(path, "compare.html", runs=runs, scope=_scope(runs), changes=_changes, test=_test, slowest=slowest)


def _scope(runs: Sequence[ComparedRun]) -> str:
    scopes = [", ".join(run.report.required_tracks) for run in runs]
    if len(set(scopes)) > 1:
        return "Scopes differ: " + "; ".join(f"run {number}: {scope}" for number, scope in enumerate(scopes, 1))
    return f"Scope: {'all seven tracks' if scopes[0] == ', '.join(VisionTrack) else f'only {scopes[0]}'}."


def _changes(change: Change) -> dict[str, tuple[str, ...]]:
    listed = {
        "fixed": change.fixed,
        "newly leaking": change.newly_leaking,
        "leaking further identifiers": change.leaking_more,
        "no longer assessed": change.newly_unassessed,
        "newly damaged": change.newly_damaged,
        "newly wrong about a hold": change.newly_wrong_hold,
    }
    return {what: cases for what, cases in listed.items() if cases}


def _test(change: Change) -> str:
    return f"Paired exact test on leaking cases (McNemar, two-sided): p = {change.p_value:.3g}"
