"""What `pin` and `profile` print."""

import shlex
from pathlib import Path

from phigate.edge_health.harness import changed_bindings
from phigate.edge_health.pinning import Pinned
from phigate.edge_health.profile_file import ProfileFile
from phigate.edge_health.report import DeviceReport
from phigate.edge_health.run_folder import HTML
from phigate.edge_health.units import show
from phigate.views.console import console, printable, table
from phigate.views.device_view import DeviceView, advice_for
from phigate.views.numbers import counted, percent

_STYLES = {"pass": "bold green", "fail": "bold red", "open": "bold yellow"}


def show_device_run(report: DeviceReport, folder: Path) -> None:
    view, screen = DeviceView(report), console()
    screen.print(view.headline.upper(), style=_STYLES[view.tone])
    _say(
        f"Device: {view.device}",
        *(f"{item.what}: {percent(item.share)} of its budget ({item.words})" for item in view.shares),
    )
    _say(view.scope, *(f"  {code}: {sentence}" for code, sentence in view.reasons))
    if report.executed:
        measured = table("", "n", "mean", "p95", "worst", "scope")
        for row in view.rows:
            measured.add_row(row.name, row.n, row.mean, row.p95, row.worst, row.scope)
        screen.print("", measured, view.footnote, sep="\n")
    _say(*view.drift, *view.energy, *view.caveats, *(f"Next: {step}" for step in view.advice))
    _say(f"Report: {folder / HTML}")


def show_pinned(pinned: Pinned, out: Path, reference: ProfileFile | None) -> None:
    screen, profile, evidence = console(), pinned.profile, pinned.evidence
    if pinned.leaked:
        screen.print("THE REFERENCE RUN LEAKED IDENTIFIERS", style=_STYLES["fail"])
    if profile is None:
        screen.print("NOT PINNED", style=_STYLES["fail"])
        _say(evidence.stop.sentence if evidence.stop else "", "--show-output shows what the candidate printed.")
        return
    _say(
        f"Pinned {evidence.setting.candidate} on the {profile.tier} tier: {counted(profile.units_per_trial, 'case')} "
        f"in {show(evidence.latencies_ms[0], 'ms')}, with a memory peak of "
        f"{show(max(evidence.highest('rss_bytes'), default=None), 'bytes')}.",
        f"Profile: {out}",
        f"Corpus: {profile.corpus}",
    )
    if reference:
        changed = ", ".join(changed_bindings(reference, profile))
        _say(
            f"The reference output is the carried one, and the budgets are {'too' if pinned.kept_budgets else 'new'}.",
            f"Bindings that differ from the carried profile: {changed or 'none'}.",
        )
    if not pinned.problems:
        _say(f"Next: edit its budgets, then run: phigate profile {shlex.quote(str(out))}")
        return
    screen.print("As it stands, this profile will fail:", style=_STYLES["fail"])
    _say(*(f"  {gate.code}: {gate.sentence}" for gate in pinned.problems))
    _say(*(f"Next: {step}" for step in advice_for(gate.code for gate in pinned.problems)))


def _say(*lines: str) -> None:
    for line in lines:
        console().print(printable(line), soft_wrap=True)
