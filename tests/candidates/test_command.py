import json
import os
import shutil
import sys
import tempfile

import pytest
from support.tools import files_of, is_gone, request_of, run_command, script

from phigate.candidates.command import CommandCandidate
from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker
from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.model.observations import PageFacts
from phigate.model.payloads import MAP_ABOVE_BYTES

FILES = {"a.png": b"first", "b.png": b"second"}
REQUEST = request_of(FILES)
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")


def process(command, request=REQUEST):
    return CommandCandidate(command, timeout_s=60).process(request)


@pytest.mark.parametrize(
    "command",
    [
        "cp {input} {output}",
        "cp {input} {output_dir}",
        "cp -R {input_dir}/. {output_dir}",
        "dd if={input} of={output}",
        "mv {input} {output}",
        """sh -c 'cat "$1" > "$2"' sh {input} {output}""",
        "true {input}",
        "true {input_dir}",
    ],
)
def test_each_form_exports_each_file_once(command):
    output = process(command)
    assert (files_of(output), output.other_names, output.failure) == (FILES, (), None)


def test_file_names_stay_text():
    files = {"$(touch x); 'é' {output}.png": b"1", "--version": b"2", "sub folder/c.png": b"3"}
    assert files_of(process("cp {input} {output}", request_of(files))) == files


def test_assets_with_one_name_do_not_overwrite_each_other():
    request = VisionInput(assets=(VisionAsset(payload=b"1"), VisionAsset(payload=b"2")), track="image")
    assert process("cp {input} {output}", request).pages == (b"1", b"2")


def test_a_tool_that_writes_nothing_exports_nothing():
    output = process("true {input} {output}", request_of({"Rose Hill/a.png": b"1"}))
    assert (output.pages, output.other_names, output.failure) == ((), (), None)


def test_all_that_a_tool_writes_is_collected(tmp_path):
    body = """
        source, target = args
        target.with_name("renamed.png").write_text("clean")
        source.with_suffix(".bak").write_text("backup")
        source.write_text("edited")
        (target.parent.parent / "log.txt").write_text("log")
        sys.exit(3)
    """
    output = process(script(tmp_path, body), request_of({"a.png": b"first"}))
    assert output.failure == "candidate_crashed"
    assert files_of(output) == {
        "renamed.png": b"clean",
        "written-elsewhere/in/a.bak": b"backup",
        "written-elsewhere/in/a.png": b"edited",
        "written-elsewhere/log.txt": b"log",
    }


def test_an_in_place_backup_is_an_export():
    output = process("sed -i.bak s/first/clean/ {input}", request_of({"a.png": b"first\n"}))
    assert files_of(output) == {"a.png": b"clean\n", "a.png.bak": b"first\n"}


def test_a_crash_on_one_file_does_not_skip_the_next(tmp_path):
    output = process(script(tmp_path, "assert args[0].name != 'a.png'; args[1].write_text('x')"))
    assert (files_of(output), output.failure) == ({"b.png": b"x"}, "candidate_crashed")


def test_a_tool_may_refuse_a_note_that_lies_beside_an_image(tmp_path):
    command = script(tmp_path, "assert args[0].suffix == '.png'; args[1].write_text('x')")
    note = VisionAsset(name="note.txt", payload=b"note", kind="other")
    output = process(command, VisionInput(assets=(note, REQUEST.assets[0]), track="image"))
    assert (files_of(output), output.failure) == ({"a.png": b"x"}, None)
    assert process(command, VisionInput(assets=(note,), track="image")).failure == "candidate_crashed"


def test_an_in_place_tool_that_gives_up_has_exported_nothing(tmp_path):
    crashed = process("false {input}")
    assert (crashed.pages, crashed.failure) == ((), "candidate_crashed")
    declined = process(
        script(tmp_path, """(args[0] / "decision.json").write_text('{"abstain": true}')""", "{input_dir}")
    )
    assert (declined.abstained, declined.failure) == (True, None)


def test_a_tool_reads_the_request_and_holds(tmp_path):
    body = """
        (args[1] / "seen").write_text(args[2].read_text())
        (args[1] / "decision.json").write_text('{"hold": true}')
    """
    request = request_of(FILES, languages=("fr",), observations=(PageFacts(page=0, number=1, total=3),))
    output = process(script(tmp_path, body, "{input_dir} {output_dir} {request}"), request)
    [seen] = map(json.loads, output.pages)
    assert (seen["files"], seen["languages"], seen["observations"][0]["total"]) == (list(FILES), ["fr"], 3)
    assert output.structural_hold
    assert output.decides_holds


def test_relative_paths_are_the_users(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "blank").write_text("blank")
    (tmp_path / "tool").write_text('#!/bin/sh\ncp blank "$2"\n')
    (tmp_path / "tool").chmod(0o755)
    assert run_command("./tool {input} {output}", REQUEST).pages == (b"blank", b"blank")


@pytest.mark.parametrize(
    ("command", "cause"),
    [
        ("secret-tool {input}", "not found"),
        (f"{os.devnull}/secret {{input}}", "not found"),
        (f"{__file__} {{input}}", "can't be run"),
        ("SECRET=1 cp {input} {output}", "env NAME=VALUE"),
        ("cp secret", "needs {input}"),
        ("cp {input_dir} {output}", "use {output_dir}"),
        ("cp {input} {secret}", "unknown placeholder"),
        ("cp {input} {Output-Dir}/x", "unknown placeholder"),
        ("cp 'secret {input}", "quotes"),
        ("cat {input} > {output}", "no shell"),
        ("cat {input} | tee {output}", "no shell"),
    ],
)
def test_a_command_that_cannot_work_is_refused_at_once(command, cause):
    with pytest.raises(VisionGateError) as refusal:
        CommandCandidate(command, timeout_s=1)
    assert cause in str(refusal.value)
    assert "secret" not in str(refusal.value).lower()


@pytest.mark.parametrize("argument", ["'>'", r"\;", """'{"a":1}'""", "'print(f\"{out} {inp}\")'", "{}", "x" * 5000])
def test_braces_and_quoted_operators_are_ordinary_arguments(argument):
    assert process(f"true {{input}} {argument}").failure is None


@linux_only
@pytest.mark.parametrize(("ending", "failure"), [("pass", None), ("time.sleep(600)", "candidate_timeout")])
def test_no_process_outlives_its_case(tmp_path, ending, failure):
    body = f"""
        plain = subprocess.Popen(["sleep", "600"])
        orphan = subprocess.run("sleep 600 >&- & echo $!", shell=True, start_new_session=True, stdout=subprocess.PIPE)
        args[1].write_text(f"{{plain.pid}} {{int(orphan.stdout)}}")
        {ending}
    """
    with Worker(CandidateSpec(command=script(tmp_path, body), timeout_s=3)) as worker:
        output = worker.process(request_of({"a.png": b"1"}))
        assert output.failure == failure
        assert [is_gone(int(pid)) for pid in output.pages[0].split()] == [True, True]


def test_copies_are_private_and_removed(tmp_path, monkeypatch):
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    body = """
        args[1].write_text(oct(args[0].parents[1].stat().st_mode & 0o777))
        Path(os.environ["TMPDIR"], "forgotten").write_text("x")
        args[0].parent.chmod(0o500)
    """
    with Worker(CandidateSpec(command=script(tmp_path, body))) as worker:
        assert worker.process(REQUEST).pages == (b"0o700", b"0o700")
        assert [path.name for path in scratch.glob("*/*")] == ["forgotten"]
    assert not list(scratch.iterdir())


def test_a_slide_sized_export_can_be_read_after_its_folder_is_gone(tmp_path):
    command = script(tmp_path, f"args[1].write_text('start'); os.truncate(args[1], {MAP_ABOVE_BYTES + 1})")
    [page] = run_command(command, request_of({"a.svs": b"1"})).pages
    assert (len(page), page[:5]) == (MAP_ABOVE_BYTES + 1, b"start")


def test_the_tool_does_not_get_our_python_path(tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONPATH", raising=False)
    command = script(tmp_path, "args[1].write_text(str('PYTHONPATH' in os.environ))")
    assert run_command(command, REQUEST).pages == (b"False", b"False")


def test_provenance_binds_arguments_and_contents_but_not_places(tmp_path, monkeypatch):
    def digest(command):
        return CommandCandidate(f"{command} {{input}}", timeout_s=1).provenance.digest

    monkeypatch.chdir(tmp_path)
    commands = ["true weights", "true --model=weights", "true 'python weights \"$1\"'", "true -m tool"]
    for name in ("weights", "tool.py", "calls.log"):
        (tmp_path / name).write_text("one")
    before = [digest(command) for command in commands]
    logged = digest("true calls.log")
    assert digest(f"true {shutil.copy('weights', 'copy')}") == before[0]
    assert len({*before, digest("true weights --fast"), digest("cat weights")}) == len(commands) + 2
    for name in ("weights", "tool.py", "calls.log"):
        (tmp_path / name).write_text("two")
    assert not {digest(command) for command in commands} & set(before)
    assert digest("true calls.log") == logged


def test_a_command_that_names_only_its_output_runs_for_each_file(tmp_path):
    command = script(tmp_path, "args[0].write_text('made')", "{output}")
    output = run_command(command, request_of({"a.png": b"1", "b.png": b"2"}))
    assert files_of(output) == {"a.png": b"made", "b.png": b"made"}
