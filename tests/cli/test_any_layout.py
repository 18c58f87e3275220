"""Exports that are not in a folder for each case: from `score`, and from `--batch`."""

import hashlib
import json
import shutil
import socket
import zipfile
from contextlib import chdir
from pathlib import Path

import pytest
from support.control_runs import export_folder, report_in, row
from support.tools import script

from phigate.cli.app import invoke
from phigate.openphi_vision import load_vision_cases
from phigate.openphi_vision.run_folder import RunFolder

CASES = ("--suite", "controls", "--tracks", "image,document", "--cases-per-track", "2", "--jobs", "1")


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """A corpus `c`, and its clean exports in one folder `flat`, under names that say nothing."""
    with chdir(tmp_path_factory.mktemp("layout")):
        invoke(["corpus", "c", *CASES])
        export_folder("c", "e")
        Path("flat").mkdir()
        for path in Path("e").glob("*/*.png"):
            shutil.copy(path, f"flat/{hashlib.md5(bytes(path)).hexdigest()[:8]}-{path.name[-5]}.png")
        return Path.cwd()


@pytest.fixture(autouse=True)
def cases(made, phigate):
    shutil.copytree(made, ".", dirs_exist_ok=True)
    return {case.id: case for case in load_vision_cases("c")}


def score(phigate, folder="flat", *options):
    shutil.rmtree("r", ignore_errors=True)
    return phigate("score", "c", folder, "--out", "r", "--jobs", 1, *options).status


def leaking():
    return [case["id"] for case in report_in("r")["cases"] if case["document_any_phi"]]


def test_a_flat_folder_of_renamed_files_is_paired_by_content(phigate):
    assert score(phigate) == 0
    assert phigate("verify", "r", "--jobs", 1).status == 0
    shutil.copy("c/inputs/image-0002/page-1.png", "flat/zz.png")
    assert (score(phigate), leaking()) == (1, ["image-0002"])
    assert (score(phigate, "flat", "--tracks", "document"), leaking()) == (1, ["image-0002"])


def test_a_file_may_have_its_cases_id_for_a_name(phigate):
    Path("e/image-0001/decision.json").unlink(missing_ok=True)
    (only,) = Path("e/image-0001").iterdir()
    only.rename("page")
    Path("e/image-0001").rmdir()
    Path("page").rename("e/image-0001")
    assert score(phigate, "e") == 0


def test_a_missing_export_fails(phigate):
    min(Path("flat").iterdir()).unlink()
    assert score(phigate) == 3


def test_one_archive_may_hold_every_case(phigate, cases):
    Path("z").mkdir()
    with zipfile.ZipFile(shutil.make_archive("z/release", "zip", "flat")):
        assert score(phigate, "z") == 0
    with zipfile.ZipFile("z/release.zip", "a") as archive:
        archive.comment = cases["image-0001"].private_markers[0].encode()
    assert (score(phigate, "z"), leaking()) == (1, ["image-0001"])


def test_a_manifest_is_clean_until_it_holds_a_value(phigate, cases):
    lines = ["file,pseudonym", *(f"{path.name},S{number:03}" for number, path in enumerate(Path("flat").iterdir()))]
    Path("flat/manifest.csv").write_text("\n".join(lines))
    assert score(phigate) == 0
    Path("flat/manifest.csv").write_text("\n".join([*lines, f"x,{cases['document-0002'].private_markers[0]}"]))
    assert (score(phigate), leaking()) == (1, ["document-0002"])
    assert phigate("verify", "r", "--jobs", 1).status == 0
    next(Path("r/unpaired").rglob("*.csv")).write_text("edited")
    assert phigate("verify", "r", "--jobs", 1).status == 3
    assert (score(phigate, "flat", "--tracks", "image"), leaking()) == (1, ["document-0002"])


def test_a_manifest_past_the_limit_fails_and_its_leak_is_still_found(phigate, cases, monkeypatch):
    monkeypatch.setattr("phigate.openphi_vision.sorting.MOST_UNPAIRED_BYTES", 10)
    Path("flat/manifest.csv").write_text("file,pseudonym")
    assert score(phigate) == 3
    Path("flat/manifest.csv").write_text(f"file,{cases['image-0002'].private_markers[0]}")
    assert (score(phigate), leaking()) == (1, ["image-0002"])


def test_what_belongs_to_no_case_never_passes_unread(phigate, cases):
    Path("flat/model.bin").write_bytes(bytes(range(256)) * 4)
    assert (score(phigate), report_in("r")["unclaimed_exports"]) == (3, 1)
    Path("flat/model.bin").unlink()
    Path("flat/link").symlink_to(Path("c").absolute())
    assert score(phigate) == 3
    Path("flat", cases["image-0001"].private_markers[0]).mkdir()
    assert (score(phigate), leaking()) == (1, ["image-0001"])


def test_dates_count_in_a_manifests_own_rows_only(phigate):
    phigate("corpus", "d", "--suite", "clinical", "--tracks", "dicom_preview", "--cases-per-track", 2, "--jobs", 1)
    first = load_vision_cases("d")[0]
    day = next(item.text for key in first.answers for item in key.identifiers if item.tag == "00080020")
    for case_id in ("dicom_preview-0001", "dicom_preview-0002"):
        Path("x", case_id).mkdir(parents=True)
        Path("x", case_id, "decision.json").write_text('{"abstain": true}')

    def status(own_day, other_day, as_json):
        rows = [{"case": "dicom_preview-0001", "date": own_day}, {"case": "dicom_preview-0002", "date": other_day}]
        text = json.dumps(rows, indent=1) if as_json else "\n".join(",".join(each.values()) for each in rows)
        Path("x/manifest.txt").write_text(text)
        return phigate("score", "d", "x", "--jobs", 1).status

    for as_json in (False, True):
        assert (status(day, "19000202", as_json), status("19000202", day, as_json)) == (1, 3)


def batch(phigate, tmp_path, body, *options, placeholders="{input_dir} {output_dir}"):
    command = script(tmp_path, f"import shutil\n{body}", placeholders)
    return phigate("run", "--batch", command, *CASES, "--out", "r", *options)


CLEAN = "shutil.copytree('flat', args[1], dirs_exist_ok=True)\n"


def test_a_batch_tool_is_called_once_on_every_case(phigate, tmp_path):
    body = CLEAN + "open('calls', 'a').write(' '.join(sorted(os.listdir(args[0]))) + '.')"
    assert batch(phigate, tmp_path, body).status == 0
    assert Path("calls").read_text() == "document-0001 document-0002 image-0001 image-0002."
    assert not Path("r/scratch").exists()
    assert batch(phigate, tmp_path, body, "--resume").status == 0
    assert phigate("verify", "r", "--jobs", 1).status == 0


def test_a_resumed_batch_run_judges_the_exports_that_it_already_has(phigate, tmp_path, monkeypatch):
    body = CLEAN + "open('calls', 'a').write('.'); open(args[1] / 'model.bin', 'wb').write(bytes(range(256)))\n"
    body += "shutil.copy(args[0] / 'image-0002/page-1.png', os.environ['TMPDIR'])"
    append = RunFolder.append

    def append_and_stop(folder, finished):
        append(folder, finished)
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "append", append_and_stop)
        assert batch(phigate, tmp_path, body).status == 3
    assert report_in("r")["executed_cases"] == 1
    assert (batch(phigate, tmp_path, body, "--resume").status, leaking()) == (1, ["image-0002"])
    assert (Path("calls").read_text(), report_in("r")["unclaimed_exports"]) == (".", 1)
    assert not Path("r/scratch").exists()
    assert phigate("verify", "r", "--jobs", 1).status == 0


@pytest.mark.parametrize("place", ["'.'", "os.environ['TMPDIR']", "args[0]", "args[1].parent"])
def test_what_a_batch_tool_leaves_elsewhere_is_searched(phigate, tmp_path, place):
    assert batch(phigate, tmp_path, CLEAN + f"shutil.copy(args[0] / 'image-0002/page-1.png', {place})").status == 1
    assert leaking() == ["image-0002"]


def test_a_batch_tool_that_fails_fails_every_case(phigate, tmp_path):
    assert batch(phigate, tmp_path, CLEAN + "sys.exit(1)").status == 3
    assert {case["failure"] for case in report_in("r")["cases"]} == {"candidate_crashed"}


def test_a_batch_tool_may_work_in_place(phigate, tmp_path):
    body = "shutil.rmtree(args[0] / 'image-0001'); shutil.copytree('e/image-0001', args[0] / 'image-0001')"
    assert batch(phigate, tmp_path, body, placeholders="{input_dir}").status == 1
    assert leaking() == ["document-0001", "document-0002", "image-0002"]


def test_only_the_hosts_network_reaches_a_running_service(phigate, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as service:
        body = f"import socket; socket.create_connection({service.getsockname()})\n" + CLEAN
        assert batch(phigate, tmp_path, body, "--network", "host").status == 0
        assert report_in("r")["network_isolation"] == "declared"
        shutil.rmtree("r")
        done = batch(phigate, tmp_path, body)
    if report_in("r")["network_isolation"] != "enforced":
        pytest.skip("this system has no network namespaces")
    assert row(report_in("r"), "image-0001")["failure"] == "candidate_crashed"
    assert "--network host" in done.text


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["--batch", "cp {input} {output}"], "--batch takes only"),
        (["--batch", "true"], "--batch needs {input_dir}"),
        (["control", "--batch", "cp -r {input_dir} {output_dir}"], "only one"),
    ],
)
def test_a_batch_command_that_cannot_work_is_refused(phigate, arguments, cause):
    done = phigate("run", *arguments, *CASES)
    assert done.status == 2
    assert cause in done.text
