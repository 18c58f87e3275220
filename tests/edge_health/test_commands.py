"""`phigate pin` and `phigate profile`, with real worker processes."""

import json
import os
import re
import shlex
import shutil
import sys
import tomllib
from dataclasses import fields
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support import device_tool

from phigate.cli.app import invoke
from phigate.edge_health import DeviceProfile
from phigate.edge_health.worker_workload import WorkerWorkload
from phigate.model import digests
from phigate.openphi_vision import assemble

MIB = 2**20
FAULT = "provider_or_measurement_failure"
SMALL = ["--suite", "controls", "--tracks", "image", "--cases-per-track", "2"]
CLASS = "support.device_tool:Redactor"
COMMAND = f"{shlex.join([sys.executable, device_tool.__file__])} weights.bin {{input}} {{output}}"


@pytest.fixture(scope="module")
def pinned(tmp_path_factory):
    folder = tmp_path_factory.mktemp("pinned")
    (folder / "weights.bin").write_bytes(b"weights")
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder)
        assert invoke(["pin", CLASS, *SMALL, "--out", "class.toml"]) == 0
        assert invoke(["pin", "--command", COMMAND, "--corpus", "class.corpus", "--out", "command.toml"]) == 0
    return folder


@pytest.fixture(autouse=True)
def _in_a_copy(pinned, tmp_path, monkeypatch):
    """Every test also shows that a profile and its corpus can be moved."""
    monkeypatch.chdir(shutil.copytree(pinned, tmp_path / "café [copy]"))


def edit(name, **values):
    text = Path(name).read_text()
    for key, value in values.items():
        text, count = re.subn(rf"(?m)^(# )?{re.escape(key)} = .*$", f"{key} = {json.dumps(value)}", text)
        assert count == 1
    Path(name).write_text(text)


def profile(name="class.toml", *options, habit="", out="run"):
    Path("habit").write_text(habit)
    status = invoke(["profile", name, "--out", out, *options])
    return status, json.loads(Path(out, "report.json").read_text())


@pytest.mark.parametrize("name", ["class.toml", "command.toml"])
def test_as_pinned_it_passes_with_the_same_pixels_at_another_compression_level(name):
    status, report = profile(name, habit="uncompressed")
    assert (status, report["status"], report["measured_trials"]) == (0, "passed", 3)
    measured = report["measurements"]
    assert (measured["page_latency_ms"]["n"], measured["cold_start_ms"]["n"]) == (6, 1)
    assert measured["process_rss_bytes"]["scope"] == "process_tree_peak"
    assert measured["process_cpu_seconds_proxy"]["scope"] == "process_tree"
    assert f"{os.cpu_count()} cores" in report["raw"]["setting"]["device"]
    assert invoke(["verify", "run"]) == 0
    assert not any("weights.bin" in path.read_text() for path in Path("run").iterdir())


def test_sustain_cannot_shorten_a_pinned_duration(capsys):
    edit("class.toml", sustained_seconds=600)
    assert invoke(["profile", "class.toml", "--sustain", "1", "--out", "run"]) == 2
    assert "at least 600 s" in capsys.readouterr().err
    assert not Path("run").exists()


def test_a_profile_is_bound_to_the_judging_code_and_not_to_the_generator(tmp_path, monkeypatch):
    package = shutil.copytree(
        Path(digests.__file__).parents[1], tmp_path / "package", ignore=lambda *_: ["__pycache__"]
    )
    monkeypatch.setattr(digests, "_PACKAGE", package)
    monkeypatch.setattr(assemble, "digest_source", digests.digest_source.__wrapped__)
    pinned = assemble.harness_digest()
    for name, voids in (("corpus/suites/clinical.py", False), ("corpus/recipe.py", False), ("corpus/folder.py", True)):
        (package / name).write_text("# changed")
        assert (assemble.harness_digest() != pinned) == voids


def test_a_corpus_with_nothing_to_find_never_passes():
    key = json.loads(Path("class.corpus/answers.json").read_text())
    for asset in (asset for case in key["cases"] for asset in case["assets"]):
        asset["identifiers"] = []
    Path("class.corpus/answers.json").write_text(json.dumps(key))
    shutil.rmtree("class.corpus/inks")
    assert invoke(["pin", CLASS, "--corpus", "class.corpus", "--out", "empty.toml"]) == 3
    status, report = profile("empty.toml")
    assert (status, report["failures"]) == (3, ["unassessed_or_failed_units"])
    assert "0 identifiers" in report["failure_sentences"]["unassessed_or_failed_units"]


def test_the_files_keys_are_the_profiles_fields():
    text = Path("class.toml").read_text()
    assert all(
        re.search(rf"(?m)^(# )?{item.name}[ .]", text) for item in fields(DeviceProfile) if "device" not in item.name
    )
    assert tomllib.loads(text)["corpus"] == "class.corpus"


def test_a_leak_only_in_the_warm_up_fails():
    status, report = profile(habit="leak once")
    assert status == 1
    assert [row["document_any_phi"]["events"] for row in report["quality_privacy_trials"]] == [1, 0, 0, 0]


@pytest.mark.parametrize("name", ["class.toml", "command.toml"])
def test_a_child_that_takes_400_mib_fails_a_150_mib_budget(name):
    edit(name, maximum_rss_bytes=150 * MIB)
    status, report = profile(name, habit="greedy child")
    assert (status, report["executed"], report["failures"][0]) == (3, True, "resource_budget")
    assert 400 * MIB < report["measurements"]["process_rss_bytes"]["maximum"] < 550 * MIB


def test_a_20_ms_spike_fails():
    calm = profile(out="calm")[1]["measurements"]["process_rss_bytes"]["maximum"]
    edit("class.toml", maximum_rss_bytes=int(calm) + 10 * MIB)
    status, report = profile(habit="spike")
    assert (status, report["executed"], report["failures"][0]) == (3, True, "resource_budget")


@pytest.mark.parametrize(
    ("name", "habit", "said"),
    [
        ("class.toml", "hang", "hung on case 1"),
        ("command.toml", "hang", "hung on case 1"),
        ("class.toml", "die", "died"),
    ],
)
def test_a_hang_or_a_death_ends_the_run_and_fails(name, habit, said):
    edit(name, timeout_s=1)
    status, report = profile(name, habit=habit)
    assert (status, report["measured_trials"], len(report["raw"]["runs"])) == (3, 0, 1)
    assert said in report["failure_sentences"][FAULT]
    assert "unassessed_or_failed_units" in report["failures"]


def test_a_crash_fails_and_its_text_is_shown_nowhere(capfd):
    status, report = profile(habit="crash")
    assert (status, report["failures"][0]) == (3, "unassessed_or_failed_units")
    assert "Rose" not in "".join([*capfd.readouterr(), *(path.read_text() for path in Path("run").iterdir())])


@pytest.mark.parametrize("name", ["class.toml", "command.toml"])
def test_a_changed_weight_file_fails_before_anything_runs(name):
    Path("weights.bin").write_bytes(b"others")
    status, report = profile(name)
    assert (status, report["executed"]) == (3, False)
    assert "model_digest" in report["failure_sentences"][FAULT]


def test_weights_that_change_under_a_command_fail():
    status, report = profile("command.toml", habit="retrain")
    assert (status, report["executed"], report["failures"][0]) == (3, True, FAULT)


@pytest.mark.parametrize("damage", ["input", "answer", "removed"])
def test_an_edited_corpus_fails_before_anything_runs(damage):
    page, key = next(Path("class.corpus/inputs").rglob("*.png")), Path("class.corpus/answers.json")
    if damage == "input":
        page.write_bytes(device_tool.redact(page.read_bytes()))
    elif damage == "answer":
        key.write_text(key.read_text().replace('"expected_hold": false', '"expected_hold": true', 1))
    else:
        page.unlink()
    status, report = profile()
    assert (status, report["executed"], report["failures"][0]) == (3, False, FAULT)


@pytest.mark.parametrize("change", [{"threads": 2}, {"parity": "decisions"}, {"provenance.hardware_digest": "0" * 64}])
def test_a_changed_setting_or_machine_fails_and_says_how_to_pin_again(change, capsys):
    edit("class.toml", **change)
    status, report = profile()
    assert (status, report["executed"]) == (3, False)
    assert "pin --reference" in capsys.readouterr().out


def test_another_device_is_pinned_against_the_carried_output_and_budgets(capsys):
    edit("class.toml", **{"provenance.hardware_digest": "0" * 64, "maximum_latency_ms": 98765})
    Path("habit").write_text("other fill")
    assert invoke(["pin", "--reference", "class.toml", "--out", "pixels.toml"]) == 3
    assert "hardware_digest" in capsys.readouterr().out
    status, report = profile("pixels.toml", habit="other fill")
    assert (status, report["failures"], report["profile"]["maximum_latency_ms"]) == (3, ["reference_parity"], 98765)
    assert report["quality_privacy_trials"][0]["cases_unlike_reference"] == 2

    assert invoke(["pin", "--reference", "class.toml", "--parity", "decisions", "--out", "decisions.toml"]) == 0
    status, report = profile("decisions.toml", habit="other fill", out="by-decisions")
    assert (status, report["parity"]) == (0, "decisions")


def test_a_reference_run_that_leaks_says_so(capsys):
    Path("habit").write_text("leak once")
    assert invoke(["pin", CLASS, "--corpus", "class.corpus", "--out", "leaky.toml"]) == 1
    assert "LEAKED" in capsys.readouterr().out


def test_a_reference_run_that_dies_leaves_nothing():
    Path("habit").write_text("die")
    assert invoke(["pin", CLASS, *SMALL, "--out", "dead.toml"]) == 3
    assert not list(Path().glob("dead*"))


def test_an_allocator_is_read_inside_the_worker_and_an_absent_device_is_not_run():
    Path("allocator").write_text(str(30 * MIB))
    assert invoke(["pin", "--reference", "class.toml", "--tier", "mlx", "--out", "mlx.toml"]) == 0
    status, report = profile("mlx.toml")
    assert (status, report["measurements"]["device_allocator_bytes"]["maximum"]) == (0, 30 * MIB)

    Path("allocator").write_text("0")
    assert profile("mlx.toml", out="unused")[1]["failures"][0] == "missing_resource_evidence"

    Path("unplugged").touch()
    status, report = profile("mlx.toml", out="absent")
    assert (status, report["status"], report["not_run_reason"]) == (4, "not_run", "the mlx device is unplugged")
    assert ElementTree.parse("absent/junit.xml").getroot().get("failures") == "1"
    assert invoke(["verify", "absent"]) == 0


def test_a_command_on_another_tier_is_not_pinned():
    assert invoke(["pin", "--command", COMMAND, "--tier", "core_ml", "--out", "apple.toml"]) == 4
    assert not list(Path().glob("apple*"))


def test_a_sustained_run_goes_on_for_its_time():
    status, report = profile("class.toml", "--sustain", "0.5")
    assert status == 0
    assert report["drift"]["span_s"] >= 0.5


def test_ctrl_c_leaves_a_cancelled_report(monkeypatch):
    def interrupted(*_):
        raise KeyboardInterrupt

    monkeypatch.setattr(WorkerWorkload, "assess", interrupted)
    status, report = profile()
    assert (status, report["executed"], report["failures"][0]) == (3, True, "cancelled")


def test_nothing_is_overwritten():
    before = Path("class.toml").read_text()
    assert invoke(["pin", CLASS, "--corpus", "class.corpus", "--out", "class.toml"]) == 2
    assert invoke(["pin", CLASS, "--out", "class.other"]) == 2
    assert invoke(["profile", "class.toml", "--out", "."]) == 2
    assert invoke(["profile", "class.toml", "--out", "class.corpus/run"]) == 2
    assert Path("class.toml").read_text() == before


@pytest.mark.parametrize(
    ("old", "new", "said"),
    [
        ("trials = 3", "trials = 2", "trials"),
        ("\nmaximum_rss_bytes =", "\nmaximum_rss_byte =", "did you mean maximum_rss_bytes"),
        ("profile.v1", "profile.v9", "schema"),
        ("warmups = 1", "warmups = 1\npolicy.minimum_utility_rate = 0", "three rates"),
        ("warmups = 1", "warmups = one", "not valid TOML"),
        ("class.corpus", "elsewhere", "--corpus"),
        ('tier = "cpu"', 'tier = "mlx"', "maximum_device_memory_bytes"),
    ],
)
def test_a_bad_profile_gets_one_line_and_no_run(old, new, said, capsys):
    Path("class.toml").write_text(Path("class.toml").read_text().replace(old, new))
    assert invoke(["profile", "class.toml", "--out", "run"]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert said in line
    assert not Path("run").exists()
