"""Runs side by side, on the terminal and as a page."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from urllib.parse import quote

from rich.text import Text

from phigate.openphi_vision.compare import ComparedRun, RunDifference
from phigate.views.case_list import REPORT_PAGE, anchor
from phigate.views.console import TONES, console, printable, table
from phigate.views.html import write_page
from phigate.views.numbers import counted, fraction, interval, seconds
from phigate.views.run_view import RunView, tool_name
from phigate.views.terms import NOT_ASSESSED, RATE_TITLES, first_few

_UNLIKELY_BY_CHANCE = 0.05


def show_comparison(runs: Sequence[ComparedRun]) -> None:
    screen = console()
    leaks, utility = RATE_TITLES["document_any_phi"], RATE_TITLES["utility"]
    rows = table("Run", "Verdict", leaks, "95% interval", utility, NOT_ASSESSED, "Time per file")
    for run in runs:
        tally = run.report.overall
        rows.add_row(
            printable(f"{run.name} ({tool_name(run.manifest)})"),
            Text("passed", TONES["pass"]) if run.report.passed else Text("failed", TONES["fail"]),
            *(fraction(tally.document_any_phi), interval(tally.document_any_phi), fraction(tally.utility)),
            *(str(tally.failed), seconds(run.manifest.seconds_per_page)),
        )
    screen.print(rows, *map(printable, _scope(runs)), sep="\n")
    for run in runs:
        if run.change:
            tone, verdict = _verdict(run.change)
            screen.print(Text.assemble("\n", printable(f"{run.name} against {runs[0].name}: "), (verdict, TONES[tone])))
            for what, (_, cases) in _changes(run.change).items():
                screen.print(printable(f"  {what}: {counted(len(cases), 'case')} ({first_few(cases)})"))
            screen.print(f"  {_test(run.change)}")


def write_comparison(runs: Sequence[ComparedRun], path: Path) -> None:
    def report_of(run: ComparedRun) -> str:
        # The dot keeps a colon in a folder's name from being read as a scheme.
        return "./" + quote(os.fsencode(os.path.relpath(run.path / REPORT_PAGE, path.parent.resolve())))

    def case_in(run: ComparedRun) -> Callable[[str], str]:
        return lambda case_id: report_of(run) + anchor(case_id)

    write_page(
        path,
        "compare.html",
        runs=runs,
        run_name=" against ".join(run.name for run in reversed(runs)),
        scope=_scope(runs),
        slowest=max(run.manifest.seconds_per_page or 0 for run in runs),
        **{"changes": _changes, "test": _test, "verdict_of": _verdict, "tool_name": tool_name},
        **{"report_of": report_of, "case_in": case_in},
    )


def _scope(runs: Sequence[ComparedRun]) -> list[str]:
    """What all the runs' verdicts say of their scope, then what only some say."""
    views = [RunView(run.report, run.manifest, None) for run in runs]
    scopes = [view.scope for view in views]
    shared = [sentence for sentence in scopes[0] if all(sentence in scope for scope in scopes)]
    own = [
        f"{run.name}: {line}" for run, scope in zip(runs, scopes, strict=True) for line in scope if line not in shared
    ]
    return [f"{len(runs)} runs on the same {views[0].data}.", *shared, *own]


def _verdict(change: RunDifference) -> tuple[str, str]:
    if change.regressed:
        return "fail", "REGRESSION"
    return "pass", "improved, with no regression" if _changes(change) else "no regression"


def _changes(change: RunDifference) -> dict[str, tuple[str, tuple[str, ...]]]:
    """What got worse and what improved, each with its tone and its cases."""
    worse = {
        "newly leaking": change.newly_leaking,
        "leaking further identifiers": change.leaking_more,
        "no longer assessed": change.newly_unassessed,
        "newly damaged": change.newly_damaged,
        "newly wrong about a hold": change.newly_wrong_hold,
    }
    better = {
        "fixed": change.fixed,
        "leaking fewer identifiers": change.leaking_less,
        "now assessed, and clean": change.newly_assessed,
        "no longer damaged": change.no_longer_damaged,
        "now right about a hold": change.newly_right_hold,
    }
    listed = (("fail", worse), ("pass", better))
    return {what: (tone, cases) for tone, changes in listed for what, cases in changes.items() if cases}


def _test(change: RunDifference) -> str:
    if not (change.fixed or change.newly_leaking):
        meaning = "The same cases leak in both runs"
    elif change.p_value < _UNLIKELY_BY_CHANCE:
        meaning = "The change in how many cases leak is unlikely to be chance"
    else:
        meaning = "So small a change in how many cases leak could be chance; more cases would tell"
    return f"{meaning} (McNemar's exact test, two-sided: p = {change.p_value:.3g})."
