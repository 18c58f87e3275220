"""What a run must notice around a tool, and what must not disturb it."""

import json
import os
import shutil
import struct
import subprocess
import sys
from pathlib import Path

import pikepdf
import pytest
from support.control_runs import STRICT, Flawed, cases, export_folder, report_in, row
from support.tools import eventually, is_gone, script

from phigate import pool
from phigate.candidates import leftovers
from phigate.candidates.spec import CandidateSpec
from phigate.cli.options import new_run_folder
from phigate.model.errors import VisionGateError
from phigate.openphi_vision import load_vision_cases, run_openphi_vision
from phigate.openphi_vision.run_folder import RunFolder

SMALL = ("--suite", "controls", "--tracks", "image", "--cases-per-track", "2", "--jobs", "1")
TOOL = """
import os, tempfile
from pathlib import Path
from phigate.redactor.control import SyntheticVisionControl

class Tool(SyntheticVisionControl):
    def process(self, request):
        page, output, tmp = request.assets[0].payload, super().process(request), Path(tempfile.gettempdir())
        {}
        return output
"""
DS_STORE = b"\0\0\0\1Bud1" + struct.pack(">III", 2048, 2048, 2048).ljust(2044, b"\0")
DS_STORE += struct.pack(">IIII", 2, 0, 2048 | 11, 4096 | 11).ljust(4096, b"\0")


def run_tool(phigate, line, *options):
    Path("tool.py").write_text(TOOL.format(line))
    return phigate("run", "tool:Tool", *SMALL, "--out", "r", *options)


def codes(case_id, folder="r"):
    return {finding["code"] for finding in row(report_in(folder), case_id)["findings"]}


@pytest.fixture
def scored(phigate):
    """A corpus `c` with clean exports in `e`. Gives the first case."""
    phigate("corpus", "c", *SMALL)
    export_folder("c", "e")
    return load_vision_cases("c")[0]


@pytest.mark.parametrize("place", ["Path('debug.png')", "Path('old/deep/kept.bin')", "(tmp / 'cache')"])
def test_an_input_left_in_the_working_or_temporary_folder_is_a_leak(phigate, place):
    Path("old/deep").mkdir(parents=True)
    Path("old/deep/kept.bin").write_text("from before")
    assert run_tool(phigate, f"{place}.write_bytes(page)").status == 1
    assert codes("image-0001") == codes("image-0002") == {"left_behind"}
    assert phigate("verify", "r", "--jobs", 1).status == 0
    phigate("corpus", "c", *SMALL)
    assert phigate("score", "c", "r/exports", "--jobs", 1).status == 1


def test_harmless_leftovers_and_what_was_there_before_fail_nothing_and_are_not_copied(phigate, scored):
    shutil.copy("c/inputs/image-0001/page-1.png", "mine.png")
    line = "Path('preview.png').write_bytes(output.pages[0]); (tmp / 'log').write_text('done')"
    assert run_tool(phigate, line).status == 0
    assert not list(Path("r/exports").glob("*/left-behind"))


@pytest.mark.parametrize("inotify", [True, False])
def test_a_watch_tells_each_change_once_and_skips_other_runs(tmp_path, monkeypatch, inotify):
    (tmp_path / "a/b").mkdir(parents=True)
    (tmp_path / "a/b/log").write_text("1")
    if not inotify:
        monkeypatch.setattr(leftovers.sys, "platform", "darwin")
    watch = leftovers.FolderWatch(tmp_path, "here")
    (tmp_path / "a/b/log").write_text("12")
    (tmp_path / "new/empty").mkdir(parents=True)
    with RunFolder(tmp_path / "other").locked():
        (tmp_path / "other/export").write_text("x")
        assert [(c.name, c.is_new) for c in watch.changes()] == [("here/a/b/log", False), ("here/new/empty", True)]
        (tmp_path / "other/run.json").touch()
        (tmp_path / "other/journal.jsonl").touch()
    assert watch.changes() == []
    (tmp_path / "new/empty/late").touch()
    assert [change.name for change in watch.changes()] == ["here/new/empty/late"]
    watch.close()


def test_litter_fails_nothing_in_the_exports_or_in_a_sealed_run(phigate, scored):
    litter = {".DS_Store": DS_STORE, "._a.png": b"\0\5\x16\7" + bytes(78), "desktop.ini": b"[.ShellClassInfo]\r\n"}
    for folder in ("e", "e/image-0001"):
        for name, data in litter.items():
            Path(folder, name).write_bytes(data)
    assert phigate("score", "c", "e", "--out", "r").status == 0
    for folder in ("r", "r/exports", "r/exports/image-0002"):
        Path(folder, ".DS_Store").write_bytes(DS_STORE)
    assert phigate("verify", "r", "--jobs", 1).status == 0


@pytest.mark.parametrize("folder", ["e", "e/image-0001"])
def test_litter_is_no_hiding_place(phigate, scored, folder):
    page, name = scored.request.assets[0].payload, scored.private_markers[0].encode("utf-16-be")
    thumbs = b"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1".ljust(512, b"\0") + page + bytes(-len(page) % 512)
    hidden = [
        (".DS_Store", DS_STORE[:100] + name + DS_STORE[100 + len(name) :], 1),
        (".DS_Store", page, 1),
        (".DS_Store", DS_STORE + os.urandom(5000), 3),
        ("Thumbs.db", thumbs, 1),
    ]
    for name, data, status in hidden:
        Path(folder, name).write_bytes(data)
        assert phigate("score", "c", "e", "--jobs", 1).status == status, name
        Path(folder, name).unlink()


def test_an_export_cannot_pass_as_a_leftover(phigate, scored):
    Path("e/image-0001/left-behind").mkdir()
    Path("e/image-0001/left-behind/blob").write_bytes(os.urandom(500))
    assert phigate("score", "c", "e").status == 3


def test_a_run_in_progress_cannot_be_resumed(phigate):
    assert run_tool(phigate, "pass").status == 0
    with RunFolder(Path("r")).locked():
        done = run_tool(phigate, "pass", "--resume")
    assert done.status == 2
    assert "still going" in done.text
    assert phigate("verify", "r", "--jobs", 1).status == 0


def test_resume_refuses_a_tool_that_now_does_otherwise_and_leaves_the_run_intact(phigate):
    line = "output = type(output)(pages=(page,)) if os.path.exists('broken') else output"
    assert run_tool(phigate, line).status == 0
    Path("broken").touch()
    done = run_tool(phigate, line, "--resume")
    assert done.status == 2
    assert "another verdict" in done.text
    assert phigate("verify", "r", "--jobs", 1).status == 0


def test_runs_that_start_together_get_a_folder_each():
    assert len({new_run_folder() for _ in range(20)}) == 20


def test_a_closed_pipe_leaves_the_verdict_as_the_status(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "phigate", "run", "control", *SMALL, "--out", "r"]
    assert subprocess.run(command, cwd=tmp_path, stdout=writer, stderr=writer).returncode == 0
    assert subprocess.run([*command[:3], "--help"], stdout=writer, stderr=writer).returncode != 1
    os.close(writer)
    assert list(RunFolder(tmp_path / "r").seal_problems()) == []


def test_an_export_that_is_slow_to_judge_fails_its_case_alone(phigate, scored, monkeypatch):
    document = pikepdf.new()
    page = document.add_blank_page(page_size=(612, 792))
    page.Resources = pikepdf.Dictionary(ExtGState={"/G": {"/ca": 0.5, "/BM": pikepdf.Name.Multiply}})
    page.Contents = document.make_stream(b"/G gs 1 g " + b"0 0 612 792 re f " * 50000)
    document.save("e/image-0001/slow.pdf")
    Path("quick/sitecustomize.py").parent.mkdir()
    Path("quick/sitecustomize.py").write_text("import phigate.pool; phigate.pool._LEAST_JUDGING_S = 0")
    monkeypatch.setenv("PYTHONPATH", str(Path("quick").absolute()))  # for a pool that can't fork
    monkeypatch.setattr(pool, "_LEAST_JUDGING_S", 0)
    assert phigate("score", "c", "e", "--out", "r", "--timeout", 1, "--jobs", 1).status == 3
    assert (codes("image-0001"), codes("image-0002")) == ({"judging_timeout"}, set())
    done = phigate("verify", "r", "--jobs", 1)
    assert done.status == 0
    assert "judging took too long" in done.text


def test_the_name_and_time_are_sealed_and_stay_out_of_the_report(phigate, scored):
    for folder, name in (("a", "Scrubber 2.1"), ("b", "Scrubber 2.2")):
        assert phigate("score", "c", "e", "--out", folder, "--name", name).status == 0
    assert report_in("a") == report_in("b")
    written = json.loads(Path("a/run.json").read_text())
    assert written["name"] == "Scrubber 2.1"
    assert (written["corpus"]["suite"], written["corpus"]["cases_per_track"]) == ("controls", 2)
    Path("a/run.json.sig").write_text("made later")
    assert phigate("verify", "a", "--jobs", 1).status == 0
    for key in ("name", "started", "phigate_version"):
        Path("a/run.json").write_text(json.dumps(written | {key: "2001"}))
        assert "run.json was changed" in phigate("verify", "a", "--jobs", 1).text


@pytest.mark.parametrize(
    ("command", "name"),
    [
        ("/opt/bin/gdcmanon -i {input}", "gdcmanon"),
        ("env KEY=secret ~/env/bin/python3.12 -S tools/scrub.py {input}", "scrub.py"),
        ("java -cp a.jar com.example.Scrub {input}", "com.example.Scrub"),
        ("sh -c 'scrub $1' sh {input}", "command"),
    ],
)
def test_a_command_is_named_for_its_program(command, name):
    assert CandidateSpec(command=command).tool_name == name


@pytest.mark.parametrize(
    "arguments",
    ["Rose_Hill.png", "corpus c Rose_Hill.png", "run --jobs Rose_Hill.png", "run -Rose_Hill.png", "run --network Rose"],
)
def test_a_usage_error_quotes_no_argument(phigate, arguments):
    done = phigate(*arguments.split())
    assert done.status == 2
    assert "Rose" not in done.text


@pytest.mark.parametrize("attribute", ["local_only", "provenance"])
def test_the_library_refuses_a_candidate_that_changes_for_one_case(attribute):
    class Fickle(Flawed):
        calls = 0

        def __getattribute__(self, name):
            return None if name == attribute and self.calls == 2 else super().__getattribute__(name)

        def process(self, request):
            self.calls += 1
            return super().process(request)

    with pytest.raises(VisionGateError, match=attribute):
        run_openphi_vision(Fickle(lambda output, _: output), cases(), STRICT)


def test_ctrl_c_ends_a_command_where_orphans_cannot_be_adopted(tmp_path):
    (tmp_path / "sitecustomize.py").write_text(
        "import phigate.candidates.process_tree as t; t._prctl = lambda *_: None"
    )
    body = "Path('pid').write_text(str(subprocess.Popen(['sleep', '100']).pid) + ' %d' % os.getpid()); time.sleep(100)"
    command = [sys.executable, "-m", "phigate", "run", *SMALL, "--command", script(tmp_path, body)]
    run = subprocess.Popen(command, cwd=tmp_path, env=os.environ | {"PYTHONPATH": str(tmp_path)})
    assert eventually(lambda: (tmp_path / "pid").exists() and (tmp_path / "pid").read_text(), 120)
    run.terminate()
    assert run.wait() == 3
    assert eventually(lambda: all(is_gone(int(pid)) for pid in (tmp_path / "pid").read_text().split()))
