"""A vision run on the terminal: what leaked, where, what to do next, and last of all the verdict."""

from collections.abc import Iterator

from rich.console import RenderableType
from rich.text import Text

from phigate.openphi_vision.run_folder import RunFolder
from phigate.views.console import TONES, console, printable, shown_path, table
from phigate.views.numbers import counted, fraction, percent
from phigate.views.run_view import RATE_TITLES, RunView, first_few

_CAUSES_SHOWN = 12
_MARKS = {"pass": " ok", "fail": " FAIL", "soft": ""}


def show_run(view: RunView, folder: RunFolder) -> None:
    screen = console()
    screen.print(printable(view.subject), "", _track_table(view), "", sep="\n")
    for block in (list(_causes(view)), list(_weak_spots(view)), list(_gates(view))):
        if block:
            screen.print(*block, "", sep="\n")
    screen.print(view.headline, style=f"bold {TONES['pass' if view.report.passed else 'fail']}")
    for sentence in filter(None, (*view.scope, view.strength, view.next_step)):
        screen.print(printable(sentence))
    screen.print(f"Report: {shown_path(folder.path / 'report.html')}", soft_wrap=True)


def _track_table(view: RunView) -> RenderableType:
    rows = table("Track", "Failed", *(title.split()[0] for title in RATE_TITLES.values()))
    for track, cells in view.tracks.items():
        failed = view.report.tracks[track].failed
        rows.add_row(
            track,
            Text(str(failed), TONES["fail"] if failed else ""),
            *(Text(fraction(cell.rate) + _MARKS[cell.tone], TONES[cell.tone]) for cell in cells),
        )
    return rows


def _causes(view: RunView) -> Iterator[Text]:
    for cause in view.causes[:_CAUSES_SHOWN]:
        yield Text.assemble((cause.what, TONES[cause.tone]), f": {cause.particulars}" if cause.particulars else "")
        yield Text(printable(f"  in {counted(len(cause.cases), 'case')}: {first_few(cause.cases)}"))
        if cause.advice:
            yield Text(f"  {cause.advice}")
    if len(view.causes) > _CAUSES_SHOWN:
        yield Text(f"The report lists {len(view.causes) - _CAUSES_SHOWN} more causes.")


def _weak_spots(view: RunView) -> Iterator[Text]:
    for facet, rates in view.report.breakdowns.items():
        leaking = sorted(((rate.rate, term) for term, rate in rates.items() if rate.rate), reverse=True)
        if leaking and len(rates) > 1:
            shares = ", ".join(f"{term} {percent(share)}" for share, term in leaking)
            yield Text(f"Identifiers leaked, by {facet}: {shares}")


def _gates(view: RunView) -> Iterator[Text]:
    for gate in view.unexplained_gates:
        yield Text.assemble((f"{gate.track or 'run'}, {gate.name}", TONES["fail"]), f": {gate.sentence}")
