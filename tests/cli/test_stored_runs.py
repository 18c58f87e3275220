"""`verify` on runs that another version wrote."""

import json
import shutil
from dataclasses import replace
from pathlib import Path

import pytest
from support.control_runs import export_folder, report_in, untouched

from phigate.openphi_vision.assemble import rebuild_report
from phigate.openphi_vision.job import FinishedCase
from phigate.openphi_vision.report import digest_report
from phigate.openphi_vision.run_folder import RunFolder

# Written by 0.1.0 on its `clinical` suite, with a tool that exports black pages.
GENERATED = Path(__file__).parent / "stored" / "generated-run-0.1.0"


@pytest.fixture
def old(phigate):
    return RunFolder(Path(shutil.copytree(GENERATED, "old")))


def test_a_run_on_an_earlier_generator_is_intact_and_its_verdicts_are_not_repeated(phigate, old):
    done = phigate("verify", "old", "--jobs", 1)
    assert done.status == 0
    assert "intact" in done.text
    assert "could not be repeated" in done.text
    assert "document-0001, image-0001" in done.text


def pass_the_gates(report):
    report.update(passed=True, privacy_passed=True, gates=[gate | {"passed": True} for gate in report["gates"]])


EDITS = {
    "verdict": lambda report: report.update(passed=True),
    "gates": pass_the_gates,
    "dropped gates": lambda report: report.update(passed=True, gates=[g for g in report["gates"] if g["passed"]]),
    "count": lambda report: report["overall"].update(emitted=1),
    "row": lambda report: report["cases"][0].update(findings=[]),
}


@pytest.mark.parametrize("edit", EDITS.values(), ids=EDITS)
def test_an_edit_to_an_old_report_shows_even_under_new_digests(phigate, old, edit):
    report = report_in("old")
    edit(report)
    Path("old/report.json").write_text(json.dumps(report | {"report_digest": digest_report(report)}))
    old.seal()
    done = phigate("verify", "old", "--jobs", 1)
    assert done.status == 3
    assert "NOT VERIFIED" in done.text


def test_an_edited_export_shows_though_its_case_cannot_be_made_again(phigate, old):
    next(Path("old/exports/image-0001").iterdir()).write_bytes(b"other")
    assert "image-0001: its exports were changed" in phigate("verify", "old", "--jobs", 1).text


@pytest.mark.parametrize(("leaks", "status"), [(True, 1), (False, 0)])
def test_a_verdict_that_an_earlier_oracle_got_wrong_is_told_apart(phigate, leaks, status):
    phigate("corpus", "c", "--suite", "controls", "--tracks", "image", "--jobs", 1)
    export_folder("c", "e", untouched if leaks else None, "image-0002")
    phigate("score", "c", "e", "--out", "r", "--jobs", 1)
    folder, earlier = RunFolder(Path("r")), "0" * 64
    report = folder.report()
    wrong = {"critical_burned_in": False, "document_any_phi": False, "findings": (), "utility": leaks}
    rows = tuple(replace(row, **wrong) if row.id == "image-0002" else row for row in report.cases)
    folder.write_report(
        rebuild_report(replace(report, cases=rows, provenance=replace(report.provenance, harness_digest=earlier)))
    )
    Path("r/journal.jsonl").unlink()
    for index, row in enumerate(rows):
        folder.append(FinishedCase(index=index, result=row, seconds=None, pages=1))
    folder.amend(setup=folder.manifest_json()["setup"] | {"harness_digest": earlier})
    folder.seal()
    done = phigate("verify", "r", "--jobs", 1)
    assert done.status == status, done.text
    assert "the folder is intact" in done.text
    assert "would change: 1" in done.text
    assert "case image-0002: no leak" in done.text
