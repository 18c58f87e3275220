"""A vision run on the terminal: what leaked, where, what to do next, and last of all the verdict."""

from collections.abc import Iterator, Sequence
from itertools import groupby, islice
from operator import attrgetter

from rich.console import RenderableType
from rich.text import Text

from phigate.openphi_vision.run_folder import RunFolder
from phigate.views.causes import Cause
from phigate.views.console import TONES, console, printable, shown_path, table
from phigate.views.numbers import counted, fraction, percent
from phigate.views.run_view import RunView
from phigate.views.terms import NOT_ASSESSED, first_few, gate_title, term_title

_CAUSES_SHOWN = {"fail": 6, "open": 5, "soft": 3}
_ATTRIBUTES_SHOWN = 8
_WEAK_SPOTS_SHOWN = 6
_MARKS = {"pass": " ok", "fail": " FAIL", "soft": ""}


def show_run(view: RunView, folder: RunFolder) -> None:
    screen = console()
    screen.print(printable(f"Tool: {view.tool}"), f"Tested on {view.data}.", "", _track_table(view), "", sep="\n")
    for block in map(
        list, (cause_lines(view.causes), attribute_lines(view.attributes), _weak_spots(view), _gates(view))
    ):
        if block:
            screen.print(*block, "", sep="\n")
    screen.print(view.headline, style=f"bold {TONES['pass' if view.report.passed else 'fail']}")
    for sentence in filter(None, (*view.scope, view.strength, view.next_step)):
        screen.print(printable(sentence))
    screen.print(f"Report: {shown_path(folder.path / 'report.html')}", soft_wrap=True)


def cause_lines(causes: Sequence[Cause]) -> Iterator[Text]:
    shown = [
        cause for tone, alike in groupby(causes, attrgetter("tone")) for cause in islice(alike, _CAUSES_SHOWN[tone])
    ]
    for cause in shown:
        yield Text.assemble((cause.what, TONES[cause.tone]), f": {cause.particulars}" if cause.particulars else "")
        totals = f"{counted(cause.findings, 'finding')} in {counted(len(cause.cases), 'case')}"
        yield Text(printable(f"  {totals}: {first_few(cause.cases)}"))
        if cause.advice:
            yield Text(f"  {cause.advice}")
    if len(causes) > len(shown):
        yield Text(f"The report lists {counted(len(causes) - len(shown), 'more cause')}.")


def attribute_lines(attributes: Sequence[Cause]) -> Iterator[Text]:
    if attributes:
        yield Text(f"The worst of {counted(len(attributes), 'attribute')} with findings:")
    for cause in attributes[:_ATTRIBUTES_SHOWN]:
        yield Text.assemble("  ", (cause.what, TONES[cause.tone]), f" ×{cause.findings:,}. {cause.advice}")


def _track_table(view: RunView) -> RenderableType:
    rows = table("Track", NOT_ASSESSED, *view.titles.values())
    rows.columns[0].no_wrap = True
    for track, cells in view.tracks.items():
        failed = view.report.tracks[track].failed
        rows.add_row(
            track,
            Text(str(failed), TONES["fail"] if failed else ""),
            *(Text(fraction(cell.rate) + _MARKS[cell.tone] * bool(cell.rate.n), TONES[cell.tone]) for cell in cells),
        )
    return rows


def _weak_spots(view: RunView) -> Iterator[Text]:
    for facet, rates in view.report.breakdowns.items():
        leaking = sorted(((rate.rate, term) for term, rate in rates.items() if rate.rate), reverse=True)
        if leaking and len(rates) > 1:
            shares = [f"{term_title(f'{facet}s', term)} {percent(share)}" for share, term in leaking]
            yield Text(f"Identifiers leaked, by {facet}: {first_few(shares, _WEAK_SPOTS_SHOWN)}")


def _gates(view: RunView) -> Iterator[Text]:
    for gate in view.unexplained_gates:
        name = gate_title(gate.name) + (f", {gate.track}" if gate.track else "")
        yield Text.assemble((name, TONES["fail"]), f": {gate.sentence}")
