"""The pages in real Chromium."""

import json
import os
import shutil
from pathlib import Path

import pytest

HOSTILE = "<img src=x onerror=alert(1)>&[red]|*"


@pytest.fixture(scope="module")
def page():
    chromium = shutil.which("chromium")
    if not chromium and not os.environ.get("CI"):
        pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_context(offline=True).new_page()


def visit(page, path, width=1200):
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(Path(path).absolute().as_uri())


def test_the_gallery_shows_and_filters_failures_and_fits_a_phone(phigate, page):
    phigate("corpus", "c", "--tracks", "image,dicom_preview", "--cases-per-track", 2)
    assert phigate("score", "c", "c/inputs", "--out", "r").status == 1
    visit(page, "r/report.html")
    assert page.inner_text("h1").startswith("FAILED (scope: 2 of 7 tracks)")
    assert page.evaluate("document.images.length > 6 && [...document.images].every(image => image.naturalWidth > 0)")
    page.select_option("#track", "image")
    shown = page.locator("figure:visible")
    assert 0 < shown.count() < page.locator("figure").count()
    assert {figure.get_attribute("data-track") for figure in shown.all()} == {"image"}
    visit(page, "r/report.html", width=375)
    assert page.evaluate("document.documentElement.scrollWidth") <= 375


def test_users_names_stay_text_and_their_pictures_show_only_on_request(phigate, page):
    phigate("corpus", "c", "--suite", "controls", "--tracks", "image", "--cases-per-track", 1)
    case = json.loads(Path("c/answers.json").read_text())["cases"][0]
    Path("mine/inputs").mkdir(parents=True)
    Path("c/inputs", case["id"]).rename(Path("mine/inputs", HOSTILE))
    by_hand = {key: case[key] for key in ("track", "languages", "expected_hold", "assets")} | {"id": HOSTILE}
    Path("mine/answers.json").write_text(json.dumps({"schema": "phigate.answers.v1", "cases": [by_hand]}))

    assert HOSTILE in phigate("score", "mine", "mine/inputs", "--out", HOSTILE).text
    assert "<img" not in Path(HOSTILE, "summary.md").read_text().replace("\\<", "")
    phigate("compare", HOSTILE, HOSTILE, "--out", "both")
    for path in (f"{HOSTILE}/report.html", "both/compare.html"):
        visit(page, path)
        assert HOSTILE in page.inner_text("main")
        assert page.locator("img").count() == 0

    phigate("score", "mine", "mine/inputs", "--out", "shown", "--show-pictures")
    visit(page, "shown/report.html")
    assert page.inner_text("main").startswith("SENSITIVE")
    assert page.locator("img").count() > 0
