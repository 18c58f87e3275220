"""A device report as a page, a JUnit file and a Markdown summary."""

from itertools import groupby
from pathlib import Path

from phigate.edge_health.report import DeviceReport, TrialResult
from phigate.edge_health.run_folder import HTML, JUNIT, SUMMARY
from phigate.edge_health.units import show
from phigate.model.folders import replace_file
from phigate.views.device_plots import plots
from phigate.views.device_view import DeviceView
from phigate.views.html import write_page
from phigate.views.junit import Check, junit_xml
from phigate.views.terms import first_few, rate_titles

_MOST_RUN_ROWS = 50


def write_device_views(report: DeviceReport, folder: Path) -> None:
    context = {"report": report, "view": DeviceView(report), "show": show, "run_name": folder.resolve().name}
    limits = {
        "utility": report.profile.minimum_utility_rate,
        "quality": report.profile.minimum_quality_rate,
        "abstention": report.profile.maximum_abstention_rate,
    }
    context |= {"limits": limits, "titles": rate_titles(with_holds=bool(limits["quality"]))}
    write_page(folder / HTML, "device.html", **context, plots=list(plots(report)), runs=_run_rows(report))
    write_page(folder / SUMMARY, "device.md", **context)
    properties = {"status": report.status, "tier": report.tier.value, "report_digest": report.report_digest}
    replace_file(folder / JUNIT, [junit_xml("phigate.edge_health", _checks(report), properties)])


def _checks(report: DeviceReport) -> list[Check]:
    """A tier that did not run is a failed test, since a CI system shows a skipped one as green."""
    group = f"edge_health.{report.tier}"
    ran = report.not_run_reason is None
    gates = [Check(group, gate.name, gate.outcome == "passed", gate.sentence, skipped=not ran) for gate in report.gates]
    return [Check(group, "tier_available", ran, report.not_run_reason or "The tier was not refused."), *gates]


def _run_rows(report: DeviceReport) -> list[tuple[str, TrialResult]]:
    """Runs with the same results share a row. If there are too many rows, those that leaked come first."""
    alike: dict[TrialResult, list[int]] = {}
    for index, result in enumerate(report.quality_privacy_trials):
        alike.setdefault(result, []).append(index)
    rows = [(_runs_label(report, indexes), result) for result, indexes in alike.items()]
    if len(rows) > _MOST_RUN_ROWS:
        rows.sort(key=lambda row: (-row[1].document_any_phi.events, -row[1].failed_units))
    return rows[:_MOST_RUN_ROWS]


def _runs_label(report: DeviceReport, indexes: list[int]) -> str:
    """Such as "Warm-up 1; Trials 1–3, 5"."""
    warmups = report.profile.warmups
    numbers = {
        "Warm-up": [index + 1 for index in indexes if index < warmups],
        "Trial": [index + 1 - warmups for index in indexes if index >= warmups],
    }
    return "; ".join(f"{noun}{'s' * (len(some) > 1)} {_ranges(some)}" for noun, some in numbers.items() if some)


def _ranges(numbers: list[int]) -> str:
    runs = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    return first_few([f"{run[0]}–{run[-1]}" if run[1:] else f"{run[0]}" for run in runs])
