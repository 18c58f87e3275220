"""A calibration's rates on the terminal."""

from rich.table import Table

from phigate.calibration.run import Calibration
from phigate.stats import Rate
from phigate.views.console import TONES, console, printable, table
from phigate.views.numbers import counted, fraction, interval, percent

_INTERVAL = "95% interval"
_MOST_FAULTS_SHOWN = 20
_UNMEASURED = Rate.of(0, 0)


def show_calibration(calibration: Calibration) -> None:
    screen = console()
    caught, alarms = "Identifiers caught", "False alarms"
    for title, columns in (
        ("Leaky redactor", {"leaky": "Cases caught", "identifiers": caught}),
        ("Honest redactor", {"honest": alarms}),
        ("Identifier kind", {"kind": caught, "honest_kind": alarms}),
        ("Condition", {"condition": caught, "honest_condition": alarms}),
    ):
        if (rates := _rates(calibration, title, columns)).row_count:
            screen.print(rates)
            screen.print()
    for name, words in (
        ("leaky", "Leaky cases caught"),
        ("identifiers", "Leaking identifiers caught"),
        ("honest", "False alarms in honest cases"),
    ):
        if (total := calibration.total(name)).rate is not None:
            screen.print(f"{words}: {fraction(total)}, {percent(total.rate)} ({interval(total)})")
    for fault in list(calibration.rates("faults"))[:_MOST_FAULTS_SHOWN]:
        screen.print(printable(fault))
    if calibration.missed or calibration.false_alarms:
        missed, alarmed = counted(calibration.missed, "leaky case"), counted(calibration.false_alarms, "false alarm")
        screen.print(f"On this corpus the oracle missed {missed} and raised {alarmed}.", style=TONES["fail"])
    else:
        screen.print("On this corpus the oracle missed no leaky case and raised no false alarm.", style=TONES["pass"])


def _rates(calibration: Calibration, title: str, columns: dict[str, str]) -> Table:
    measured = {name: rates for name in columns if (rates := calibration.rates(name))}
    shown = table(title, *(header for name in measured for header in (columns[name], _INTERVAL)))
    for row in dict.fromkeys(row for rates in measured.values() for row in rates):
        cells = [by_row.get(row, _UNMEASURED) for by_row in measured.values()]
        shown.add_row(row, *(cell for rate in cells for cell in (fraction(rate), interval(rate))))
    return shown
