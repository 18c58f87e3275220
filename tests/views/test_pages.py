"""The pages in real Chromium."""

import json
import shutil
from pathlib import Path

import pypdfium2
import pytest

from phigate.cli.app import invoke
from phigate.views import case_list

HOSTILE = '<img src=x onerror=alert(1)>&[red]|*"#%'
CONTROLS = ["--suite", "controls", "--cases-per-track", 1, "--jobs", 1]
COPY = ["--command", "cp {input} {output}"]


@pytest.fixture(scope="module")
def page():
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        yield browser.new_context(offline=True).new_page()


@pytest.fixture(scope="module")
def leak(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pages")
    tracks = ["--tracks", "image,dicom_preview"]
    invoke(["corpus", f"{folder}/c", "--suite", "clinical", "--cases-per-track", "2", "--jobs", "1", *tracks])
    assert invoke(["score", f"{folder}/c", f"{folder}/c/inputs", "--out", f"{folder}/leak", "--name", "Acme 2.1"]) == 1
    return folder / "leak"


def visit(page, path, width=1200, colours="light"):
    page.set_viewport_size({"width": width, "height": 800})
    page.emulate_media(color_scheme=colours)
    page.goto(Path(path).absolute().as_uri())


def printed(page, path):
    """The text of each printed sheet."""
    visit(page, path)
    with pypdfium2.PdfDocument(page.pdf(format="A4")) as document:
        return [" ".join(sheet.get_textpage().get_text_range().split()) for sheet in document]


def test_the_first_printed_page_stands_alone_and_the_lists_print_open(page, leak):
    sheets = printed(page, leak / "report.html")
    first = sheets[0]
    assert "FAILED (scope: 2 of 7 tracks): identifiers leaked in 4 of 4" in first
    for words in ("Acme 2.1", "synthetic data", "phigate 0.", "Names leaked", "Faces not tested", "video", "Signature"):
        assert words in first
    assert "What to fix" not in first
    assert all(f"Page {number} of {len(sheets)}" in text for number, text in enumerate(sheets, 1))
    assert all("leak · Acme 2.1" in text for text in sheets)
    rest = " ".join(sheets[1:])
    for words in (
        "dicom_preview-0002 leaked",
        "(0010,0030) Patient's Birth Date",
        "PS3.15: empty it (Z)",
        "(300E,0008)",
    ):
        assert words in rest


def test_a_cause_leads_to_its_case_and_each_finding_has_a_row(page, leak):
    visit(page, leak / "report.html")
    page.click("nav >> text=Attributes")
    page.locator("tr", has_text="(0010,0010) Patient's Name").first.locator("a").last.click()
    assert page.get_attribute(":target", "id") == "dicom_preview-0002"
    rows = page.locator(":target tbody tr").all_inner_texts()
    assert any(row.endswith("name\t1\t\t(0010,0010) Patient's Name") for row in rows)
    assert any(row.endswith("name\t1\t1\t") for row in rows)
    dangling = "[...document.querySelectorAll('a[href^=\"#\"]')].filter(a => !document.getElementById(a.hash.slice(1)))"
    assert page.evaluate(f"{dangling}.length") == 0
    assert "Right holds" not in page.inner_text("main")


def test_the_pictures_show_the_whole_page_and_can_be_filtered(page, leak):
    visit(page, leak / "report.html")
    assert page.evaluate("document.images.length > 6 && [...document.images].every(image => image.naturalWidth > 0)")
    assert page.locator("figure .whole").count() == page.locator("figure").count()
    page.select_option("[name=track]", "image")
    page.select_option("[name=finding]", "the identifier was left as it was")
    shown = page.locator("figure:visible")
    assert 0 < shown.count() < page.locator("figure").count()
    assert {figure.get_attribute("data-track") for figure in shown.all()} == {"image"}


def test_a_phone_in_dark_mode_shows_every_gate_and_whole_ids(page, leak):
    visit(page, leak / "report.html", width=390, colours="dark")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    assert (
        page.evaluate("Math.max(...[...document.querySelectorAll('td')].map(e => e.getBoundingClientRect().right))")
        <= 390
    )
    assert page.evaluate("[...document.querySelectorAll('.id')].every(id => id.offsetHeight < 30)")
    assert page.evaluate("getComputedStyle(document.body).backgroundColor") == "rgb(18, 24, 30)"


def test_every_case_of_a_large_run_can_be_reached(phigate, page, monkeypatch):
    monkeypatch.setattr(case_list, "_ROWS_PER_PAGE", 8)
    phigate("run", *CONTROLS, *COPY, "--out", "r")
    assert Path("r/cases-3.html").exists()
    for case in json.loads(Path("r/report.json").read_text())["cases"]:
        visit(page, "r/report.html")
        assert page.locator(f"[id='{case['id']}']").count() == 1
        page.locator(".links a", has_text=case["id"]).filter(has_not_text=f"_{case['id']}").first.click()
        assert page.locator(":target tbody tr").count() > 0
    assert phigate("verify", "r").status == 0


def test_a_tool_that_always_crashes_is_headed_as_that(phigate, page):
    phigate("run", *CONTROLS, "--command", "false {input} {output}", "--out", "r")
    first = printed(page, "r/report.html")[0]
    assert "FAILED: the tool crashed or exited with an error on every case" in first
    assert "Tool false" in first
    assert "tested, clean" not in first.partition("Where they were put")[0]
    assert "none" not in page.inner_text("table:has(.rate)")


def test_a_comparison_tells_runs_apart_says_what_improved_and_links_to_cases(phigate, page):
    phigate("run", *CONTROLS, *COPY, "--out", "old/run")
    phigate("run", "control", *CONTROLS, "--out", "new/run")
    assert phigate("compare", "old/run", "new/run", "--out", "both").status == 0
    visit(page, "both/compare.html", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    text = page.inner_text("main")
    for words in ("No regression from old/run", "new/run: improved", "Fixed: 7 cases", "unlikely to be chance"):
        assert words in text
    page.click("text=image-0001")
    assert page.url.endswith("old/run/report.html#image-0001")
    assert page.inner_text(":target").startswith("image-0001 leaked")


def test_users_names_stay_text_and_their_pictures_show_only_on_request(phigate, page):
    phigate("corpus", "c", "--suite", "controls", "--tracks", "image", "--cases-per-track", 1)
    case = json.loads(Path("c/answers.json").read_text())["cases"][0]
    Path("mine/inputs").mkdir(parents=True)
    Path("c/inputs", case["id"]).rename(Path("mine/inputs", HOSTILE))
    by_hand = {key: case[key] for key in ("track", "languages", "expected_hold", "assets")} | {"id": HOSTILE}
    Path("mine/answers.json").write_text(json.dumps({"schema": "phigate.answers.v1", "cases": [by_hand]}))

    name = '"}</style><img src=x>'
    assert HOSTILE in phigate("score", "mine", "mine/inputs", "--out", HOSTILE, "--name", name).text
    assert "<img" not in Path(HOSTILE, "summary.md").read_text().replace("\\<", "")
    phigate("compare", HOSTILE, HOSTILE, "--out", "both")
    for path in ("both/compare.html", f"{HOSTILE}/report.html"):
        visit(page, path)
        assert HOSTILE in page.inner_text("main")
        assert page.locator("img").count() == 0
    assert "not synthetic" in page.inner_text(".facts")
    page.locator(".links a").first.click()
    assert page.get_attribute(":target", "id") == HOSTILE
    assert name in printed(page, f"{HOSTILE}/report.html")[-1]

    phigate("score", "mine", "mine/inputs", "--out", "shown", "--show-pictures")
    visit(page, "shown/report.html")
    assert page.inner_text("main").startswith("SENSITIVE")
    assert page.locator("img").count() > 0
