"""A device run's files: what they show, and that an edit to any of them is noticed."""

import json
import shutil
from dataclasses import replace
from xml.etree import ElementTree

import pytest
from support.fake_device import FakeDevice, make_profile

from phigate.edge_health.evidence import Setting
from phigate.edge_health.profile import digest_budgets
from phigate.edge_health.report import DeviceReport, build_report
from phigate.edge_health.run_folder import SEALED_FILES, start, write_report
from phigate.edge_health.verify import verify_device_run
from phigate.openphi_vision.run_folder import RunFolder
from phigate.views.device_files import write_device_views
from phigate.views.device_plots import plots

NAME = "<img src=x>|[a](b)"


@pytest.fixture
def slow_run(tmp_path):
    measured = DeviceReport.from_json(FakeDevice(seconds={0: 4.0, 2: 2.0}).report())
    report = build_report(measured.profile, replace(measured.raw, setting=Setting(candidate=NAME)))
    start(RunFolder(tmp_path))
    write_report(tmp_path, report)
    write_device_views(report, tmp_path)
    RunFolder(tmp_path).seal()
    return report


def test_junit_has_a_test_for_each_gate(slow_run, tmp_path):
    tests = ElementTree.parse(tmp_path / "junit.xml").findall(".//testcase")
    assert {test.get("name") for test in tests} > {gate.name for gate in slow_run.gates}
    assert [test.get("name") for test in tests if test.find("failure") is not None] == ["latency"]


@pytest.mark.usefixtures("slow_run")
def test_the_summary_gives_the_failure_and_keeps_a_name_as_text(tmp_path):
    summary = (tmp_path / "summary.md").read_text()
    assert "Slowest trial: 2,000 ms; the limit is at most 1,000 ms." in summary
    assert "Too few trials for a p95" in summary
    assert r"\<img src=x\>\|\[a\](b)" in summary


def test_a_long_run_is_plotted_in_few_bars_that_keep_its_worst_trial():
    report = DeviceReport.from_json(FakeDevice(seconds={333: 2.0}).report(make_profile(trials=500)))
    latency = next(plots(report))
    assert len(latency.bars) <= 101
    assert [bar.label for bar in latency.bars if bar.tone == "over"] == ["Trial 333"]


@pytest.mark.usefixtures("slow_run")
def test_the_page_draws_the_slow_trial_above_its_budget_in_chromium(tmp_path):
    api = pytest.importorskip("playwright.sync_api")
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with api.sync_playwright() as playwright, playwright.chromium.launch(executable_path=chromium) as browser:
        page = browser.new_page(viewport={"width": 375, "height": 800})
        page.goto((tmp_path / "report.html").as_uri())
        assert NAME in page.inner_text(".verdict")
        assert page.evaluate("document.documentElement.scrollWidth") <= 375
        plot = page.locator(".plot").first
        budget_y = plot.locator(".budget").bounding_box()["y"]
        assert plot.locator(".over").bounding_box()["y"] < budget_y < plot.locator(".within").first.bounding_box()["y"]


@pytest.mark.usefixtures("slow_run")
@pytest.mark.parametrize("name", [*SEALED_FILES, "run.json"])
def test_an_edited_or_missing_file_is_noticed(tmp_path, name):
    assert verify_device_run(tmp_path).problems == []
    (tmp_path / name).write_text((tmp_path / name).read_text() + "x")
    assert name in verify_device_run(tmp_path).problems[0]
    (tmp_path / name).unlink()
    assert name in verify_device_run(tmp_path).problems[0]


@pytest.mark.parametrize(
    ("forge", "key"),
    [
        (lambda report: report.update(passed=True, status="passed", failures=[]), "passed"),
        (lambda report: report["measurements"]["latency_ms"].update(maximum=900), "measurements"),
        (lambda report: report["profile"].update(maximum_latency_ms=5000), "provenance"),
        (lambda report: report["raw"]["runs"].pop(), "measured_trials"),
    ],
)
def test_a_forged_report_with_fresh_digests_does_not_follow_from_its_samples(slow_run, tmp_path, forge, key):
    forged = slow_run.to_json(exclude={"report_digest"})
    forge(forged)
    (tmp_path / "report.json").write_text(json.dumps(forged | {"report_digest": digest_budgets(forged)}))
    RunFolder(tmp_path).seal()
    assert f"`{key}` does not follow from the raw samples" in verify_device_run(tmp_path).problems
