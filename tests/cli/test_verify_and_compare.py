import json
import shutil
from contextlib import chdir
from dataclasses import replace
from pathlib import Path

import pytest
from support.control_runs import export_folder, on_last_page, report_in, untouched

from phigate.cli.app import invoke
from phigate.openphi_vision import VisionOutput
from phigate.openphi_vision.assemble import rebuild_report
from phigate.openphi_vision.run_folder import RunFolder

FLAWS = {
    "clean": (None, ""),
    "leaky": (untouched, "image"),
    "damaged": (on_last_page(paint=((0, 0, 0), (100, 70, 101, 71))), "document-0001"),
    "abstaining": (lambda *_: VisionOutput(abstained=True), "image"),
}


@pytest.fixture(scope="module")
def originals(tmp_path_factory):
    with chdir(tmp_path_factory.mktemp("runs")):
        invoke(["corpus", "corpus", "--suite", "controls", "--tracks", "image,document", "--cases-per-track", "6"])
        for name, (flaw, only) in FLAWS.items():
            export_folder("corpus", f"{name}-exports", flaw, only)
            invoke(["score", "corpus", f"{name}-exports", "--out", name, "--jobs", "1"])
        return Path.cwd()


@pytest.fixture(autouse=True)
def runs(originals, phigate):
    shutil.copytree(originals, ".", dirs_exist_ok=True)


def forge(change):
    """Edit the leaky run's rows, then make every count and digest agree with the edit."""
    folder = RunFolder(Path("leaky"))
    rows = tuple(change(folder.report().cases))
    folder.write_report(rebuild_report(replace(folder.report(), cases=rows, expected_cases=len(rows))))
    folder.seal()


EDITS = {
    "verdict": lambda: Path("leaky/report.json").write_text(json.dumps(report_in("leaky") | {"passed": True})),
    "flag": lambda: Path("leaky/report.json").write_text(json.dumps(report_in("leaky") | {"requires_review": False})),
    "page": lambda: Path("leaky/report.html").write_text("PASSED"),
    "junit": lambda: Path("leaky/junit.xml").unlink(),
    "export": lambda: shutil.copy("clean/exports/image-0001/export-1.png", "leaky/exports/image-0001"),
    "added export": lambda: Path("leaky/exports/notes.txt").write_text("x"),
    "removed export": lambda: shutil.rmtree("leaky/exports/image-0001"),
    "renamed export": lambda: Path("leaky/exports/image-0001/export-1.png").rename("leaky/exports/image-0001/a.png"),
    "decision": lambda: Path("leaky/exports/image-0001/decision.json").write_text('{"hold": true}'),
    "forged verdicts": lambda: forge(
        lambda rows: [replace(row, critical_burned_in=False, document_any_phi=False, findings=()) for row in rows]
    ),
    "forged by omission": lambda: forge(lambda rows: [row for row in rows if not row.document_any_phi]),
    "corpus": lambda: shutil.copy("corpus/inputs/image-0002/page-1.png", "corpus/inputs/image-0001"),
}


@pytest.mark.parametrize("name", ["clean", "leaky", "abstaining"])
def test_an_intact_run_verifies_whatever_its_verdict(phigate, name):
    done = phigate("verify", name, "--jobs", 1)
    assert done.status == 0, done.text


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_verify_notices_an_edit(phigate, edit):
    edit()
    done = phigate("verify", "leaky", "--jobs", 1)
    assert done.status == 3
    assert "NOT VERIFIED" in done.text


def test_verify_needs_the_corpus_and_can_be_told_where_it_went(phigate):
    Path("corpus").rename("moved")
    assert "--corpus" in phigate("verify", "clean").text
    assert phigate("verify", "clean", "--corpus", "moved", "--jobs", 1).status == 0


@pytest.mark.parametrize(
    ("first", "second", "status", "words"),
    [
        ("clean", "clean", 0, "p = 1"),
        ("leaky", "clean", 0, "fixed: 6 cases"),
        ("leaky", "clean", 0, "p = 0.0312"),
        ("clean", "leaky", 1, "newly leaking: 6 cases"),
        ("clean", "damaged", 3, "newly damaged: 1 case"),
        ("leaky", "abstaining", 3, "no longer assessed: 6 cases"),
    ],
)
def test_compare_exits_non_zero_on_a_regression(phigate, first, second, status, words):
    done = phigate("compare", first, second, "--out", "side by side")
    assert done.status == status
    assert words in done.text
    assert words.lower() in Path("side by side/compare.html").read_text().lower()


def test_compare_refuses_another_corpus_and_an_edited_report(phigate):
    phigate("run", "control", "--suite", "controls", "--tracks", "image,document", "--out", "other", "--jobs", 1)
    done = phigate("compare", "clean", "other")
    assert done.status == 2
    assert "another corpus" in done.text
    EDITS["verdict"]()
    assert phigate("compare", "clean", "leaky").status == 2
