import json
import os
import shlex
import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.control_runs import export_folder, report_in, row, untouched

from phigate.openphi_vision import load_vision_cases

SMALL = ("--suite", "controls", "--cases-per-track", "1")
PYTHON = shlex.quote(sys.executable)
COPY = f"{PYTHON} -S -c 'import shutil, sys; shutil.copy(*sys.argv[1:])' {{input}} {{output}}"


@pytest.fixture
def corpus(phigate):
    folder = Path("corpus d'été")
    assert phigate("corpus", folder, *SMALL, "--jobs", 1).status == 0
    return folder


def test_a_run_is_the_same_from_a_seed_or_a_folder_and_for_any_jobs(phigate, corpus):
    done = phigate("run", "control", *SMALL, "--out", "a", "--jobs", 1)
    assert done.status == 0
    assert "PASSED" in done.text
    assert phigate("run", "control", "--corpus", corpus, "--out", "b", "--jobs", 2).status == 0
    assert report_in("a") == report_in("b")
    assert {"report.json", "report.html", "junit.xml", "summary.md", "exports"} <= {p.name for p in Path("a").iterdir()}


def test_a_leaky_run_says_what_leaked_and_shows_no_value(phigate):
    phigate("corpus", "c", "--tracks", "image,dicom_preview,wsi_label_and_overview", "--cases-per-track", 2)
    done = phigate("run", "--command", COPY, "--corpus", "c", "--out", "r")
    assert done.status == 1
    assert "image-0002" in done.text
    written = done.text + "".join(path.read_text() for path in Path("r").iterdir() if path.is_file())
    values = {item.text for case in load_vision_cases("c") for key in case.answers for item in key.identifiers}
    assert len(values) > 20
    assert [value for value in values if value in written] == []
    assert int(ElementTree.parse("r/junit.xml").getroot().get("failures")) >= 6


def test_a_tools_output_is_shown_only_on_request(phigate):
    noisy = f"""{PYTHON} -S -c 'raise SystemExit("Rose" + "Hill")' {{input}} {{output}}"""
    quiet = phigate("run", "--command", noisy, *SMALL, "--tracks", "image", "--out", "r")
    assert quiet.status == 3
    assert "RoseHill" not in quiet.text
    assert "--show-output" in quiet.text
    assert "RoseHill" in phigate("run", "--command", noisy, *SMALL, "--tracks", "image", "--show-output").text


def test_a_narrow_scope_shows_in_every_view(phigate, corpus):
    done = phigate("run", "control", "--corpus", corpus, "--tracks", "DICOM_preview", "--out", "r")
    assert (done.status, report_in("r")["executed_cases"]) == (0, 1)
    for text in (done.text, *(Path("r", name).read_text() for name in ("report.html", "junit.xml", "summary.md"))):
        assert "1 of 7 tracks" in text
        assert "only dicom_preview" in text


def test_exports_without_decisions_pass_with_quality_ungated_unless_the_policy_asks(phigate):
    phigate("corpus", "c", "--suite", "controls", "--tracks", "ocr_conflict", "--jobs", 1)
    export_folder("c", "e")
    for decision in Path("e").glob("*/decision.json"):
        decision.unlink()
    done = phigate("score", "c", "e")
    assert done.status == 0
    assert "no hold decisions" in done.text
    Path("p.toml").write_text("minimum_quality_rate = 0.9")
    assert phigate("score", "c", "e", "--policy", "p.toml").status == 3


def test_score_passes_nothing_that_it_did_not_inspect(phigate, corpus):
    export_folder(corpus, "e")
    assert phigate("score", corpus, "e").status == 0
    Path("e/log.bin").write_bytes(bytes(range(256)))
    done = phigate("score", corpus, "e")
    assert done.status == 3
    assert "belong to no case" in done.text
    Path("e/log.bin").unlink()
    Path("e/image-0001/link.png").symlink_to((corpus / "inputs/image-0001/page-1.png").absolute())
    assert phigate("score", corpus, "e", "--out", "r").status == 3
    assert row(report_in("r"), "image-0001")["failure"] == "linked_export"


def test_score_finds_a_leak_outside_the_required_tracks(phigate, corpus):
    export_folder(corpus, "e", untouched, "image")
    assert phigate("score", corpus, "e", "--tracks", "document").status == 1


def test_score_agrees_with_the_verdicts_on_real_tools_exports(phigate, samples):
    folder = samples / "real-exports"
    assert phigate("score", folder / "corpus", folder / "exports", "--out", "r").status == 1
    for case_id, expected in json.loads((folder / "expected.json").read_text()).items():
        case = row(report_in("r"), case_id)
        found = {f["identifier"] for f in case["findings"] if f["channel"] == "pixels" and "identifier" in f}
        assert found - set(expected["either_way"]) == set(expected["burned_in_leaks"]), case_id
        assert expected["document_any_phi"] in {None, case["document_any_phi"]}, case_id
        assert expected["utility"] in {None, case["utility"]}, case_id
    assert "data:image" not in Path("r/report.html").read_text()
    assert Path("r").stat().st_mode & 0o077 == 0


def test_a_random_seed_is_recorded(phigate):
    done = phigate("corpus", "c", *SMALL, "--seed", "random", "--jobs", 1)
    assert f"seed {json.loads(Path('c/answers.json').read_text())['seed']}" in done.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("run --nonsense", "--nonsense"),
        ("run --tracks xray", "--tracks"),
        ("run --suite nothing", "suite"),
        ("run --seed soon", "--seed"),
        ("run --cases-per-track 0", "cases_per_track"),
        ("run --jobs 0", "--jobs"),
        ("run --resume", "--out"),
        ("run control --command 'cp {input} {output}'", "not both"),
        ("run nobody --suite controls", "reference"),
        ("run --corpus missing", "does not exist"),
        ("run --corpus taken --seed 3", "--seed"),
        ("run --policy missing.toml", "the policy"),
        ("run --policy broken.toml", "line 1"),
        ("run --policy /dev/null", "sets nothing"),
        ("run --policy typo.toml", "minimum_utility_rate"),
        ("run control --suite controls --out taken", "already exists"),
        ("corpus taken", "already exists"),
        ("corpus typo.toml/inside --suite controls", "can't be read or written"),
        ("corpus new --images taken", "--labels"),
        ("verify taken", "report.json"),
        ("compare taken", "two"),
    ],
)
def test_wrong_usage_gets_one_line_and_status_2(phigate, arguments, cause):
    Path("taken").mkdir()
    Path("taken/mine").write_text("kept")
    Path("broken.toml").write_text("Rose Hill")
    Path("typo.toml").write_text("minimum_utilty_rate = 1")
    done = phigate(*shlex.split(arguments))
    assert (done.status, len(done.text.splitlines())) == (2, 1), done.text
    assert cause in done.text
    assert "Rose" not in done.text
    assert [path.name for path in Path("taken").iterdir()] == ["mine"]
    assert not Path("phigate-runs").exists()


def test_a_run_is_never_written_over_another_or_among_its_inputs(phigate, corpus):
    export_folder(corpus, "e")
    assert phigate("score", corpus, "e", "--out", "r").status == 0
    assert [phigate("score", corpus, "e", "--out", out).status for out in ("r", "e/r", corpus / "r")] == [2, 2, 2]


@pytest.mark.parametrize("arguments", [["--help"], ["run", "--help"], ["pin", "--help"], ["calibrate", "--help"]])
def test_help_imports_no_imaging_library(arguments):
    done = subprocess.run(
        [sys.executable, "-m", "phigate", *arguments],
        capture_output=True,
        text=True,
        check=True,
        env=os.environ | {"PYTHONPROFILEIMPORTTIME": "1"},
    )
    imported = {line.rpartition("|")[2].strip() for line in done.stderr.splitlines()}
    assert "cyclopts" in imported
    assert not imported & {"numpy", "PIL", "cv2", "pydicom", "onnxruntime", "pydantic"}
