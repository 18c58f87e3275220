"""`phigate audit` on a small release with one fault in each file."""

import hashlib
import io
import json
import os
import shutil
import zipfile
from collections import Counter
from contextlib import closing
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import pypdfium2
import pytest
from PIL import Image, ImageDraw
from support.audits import audit, files_of, table, write
from support.series import anonymised, ct_dataset, ct_slice, encoded_dataset, uid, windowed
from support.tiff_redactor import encoded

from phigate.audit import check, task
from phigate.audit.conclusion import conclude
from phigate.audit.decisions import read_decisions
from phigate.audit.groups import TextGroup
from phigate.audit.index import write_originals
from phigate.audit.originals import OriginalFile
from phigate.audit.results import Results
from phigate.audit.tally import build_report
from phigate.cli.app import invoke
from phigate.model.findings import Finding
from phigate.openphi_vision.policy import load_policy
from phigate.openphi_vision.run_folder import RunFolder
from phigate.views.audit_private import write_private_files

BANNER = np.s_[:36, :140]
PRIVATE = ("marchetti", "okonkwo", "lindqvist", "4829173", "brannock", "quillfeather", "data:image")


def with_text(pixels, patient):
    ink = Image.new("L", pixels.shape[::-1])
    draw = ImageDraw.Draw(ink)
    draw.text((4, 4), str(ct_dataset(patient, 0).PatientName), fill=255, font_size=12)
    draw.text((4, 20), f"04/12/19{40 + patient}", fill=255, font_size=12)
    draw.text((100, 176), f"Pitch 1.{patient}", fill=255, font_size=12)
    cover = np.array(ink) / 255
    return (pixels * (1 - cover) + 2000 * cover).astype(np.uint16)


def report_of(run):
    return json.loads((run / "report.json").read_text())


def digests(folder):
    return {path: hashlib.sha256(path.read_bytes()).digest() for path in folder.rglob("*") if path.is_file()}


@pytest.fixture(scope="module")
def faulty(tmp_path_factory):
    folder = tmp_path_factory.mktemp("audit")
    slices = {
        (p, n): ct_dataset(p, n, BodyPartExamined=("CHEST", "HEAD", "SKULL")[p]) for p in range(3) for n in range(6)
    }
    drawn = [with_text(ct_slice(patient, 9, 192), patient) for patient in range(3)]
    screens = [ct_dataset(patient, 9, pixels) for patient, pixels in enumerate(drawn)]
    originals = {f"Quillfeather Zanthe {p}/{n}.dcm": data for (p, n), data in slices.items()}
    write(folder / "originals", originals | {f"screens/{n}.dcm": data for n, data in enumerate(screens)})
    masked, blurred = drawn[0].copy(), drawn[1].copy()
    masked[BANNER], blurred[BANNER] = 0, cv2.GaussianBlur(blurred[BANNER], (0, 0), 2.5)
    no_intercept, private, archive = anonymised(slices[1, 1]), anonymised(slices[1, 3]), io.BytesIO()
    del no_intercept.RescaleIntercept
    private.private_block(0x0009, "ACME", create=True).add_new(1, "OB", "Okonkwo".encode("utf-16-le"))
    with zipfile.ZipFile(archive, "w", zipfile.ZIP_DEFLATED) as packed:
        packed.writestr("a.dcm", encoded_dataset(anonymised(slices[2, 0], PatientBirthDate="19420412")))
    release = {
        "clean.dcm": anonymised(slices[0, 0]),
        "=clean.png": encoded(windowed(ct_slice(0, 1)), "PNG"),
        "=clean.json": b'{"SliceThickness": 5}',
        "own_name.dcm": anonymised(slices[0, 2], SeriesDescription="Abdomen O. Marchetti"),
        "own_uid.dcm": anonymised(slices[0, 3], ImageComments=f"from {uid(0, 3)}"),
        "Quillfeather/folder.dcm": anonymised(slices[0, 4]),
        "others_id.dcm": anonymised(slices[1, 0], ImageComments="see HX-4829173"),
        "others_name.dcm": anonymised(slices[1, 2], ImageComments="Greta Lindqvist"),
        "doubtful.dcm": anonymised(slices[1, 4], SeriesDescription="Abdomen Pierre Mouton"),
        "private.dcm": private,
        "no_intercept.dcm": no_intercept,
        "merged.dcm": anonymised(slices[2, 1], SeriesInstanceUID=anonymised(slices[1, 0]).SeriesInstanceUID),
        "archive.zip": archive.getvalue(),
        "masked.dcm": anonymised(screens[0], masked),
        "blurred.dcm": anonymised(screens[1], blurred),
        "burned_in.dcm": anonymised(screens[2]),
        "stranger.png": encoded(np.random.default_rng(0).integers(0, 255, (6, 40), np.uint8), "PNG"),
        "manifest.csv": b"subject,mrn\nS1,HX4829173\n",
        "cut.dcm": encoded_dataset(anonymised(slices[2, 2]))[:-999],
        "unknown.bin": bytes(range(256)),
    }
    write(folder / "release", release)
    (folder / "release" / "Odile Marchetti").mkdir()
    before = digests(folder)
    assert audit(folder, "--name", "Scrub 2.1") == 1
    assert before.items() <= digests(folder).items()
    return folder / "run"


@pytest.mark.parametrize(
    ("file", "verdict", "code"),
    [
        ("clean.dcm", "clean", ""),
        ("./=clean.png", "clean", ""),
        ("./=clean.json", "clean", ""),
        ("own_name.dcm", "leak", "text_found"),
        ("own_uid.dcm", "leak", "text_found"),
        ("Quillfeather/folder.dcm", "leak", "text_found"),
        ("Odile Marchetti/", "leak", "text_found"),
        ("others_id.dcm", "leak", "text_found"),
        ("others_name.dcm", "leak", "text_found"),
        ("private.dcm", "leak", "text_found"),
        ("archive.zip", "leak", "text_found"),
        ("manifest.csv", "leak", "text_found"),
        ("burned_in.dcm", "leak", "text_read"),
        ("blurred.dcm", "leak", "ink_"),
        ("masked.dcm", "review", "undecided_text"),
        ("doubtful.dcm", "review", "undecided_text"),
        ("stranger.png", "failed", "no_original"),
        ("cut.dcm", "failed", "unreadable_export"),
        ("unknown.bin", "failed", "stray_file"),
        ("no_intercept.dcm", "damaged", "property_lost"),
    ],
)
def test_each_file_gets_its_verdict(faulty, file, verdict, code):
    row = files_of(faulty)[file]
    assert row["verdict"] == verdict
    assert code in row["codes"]


def test_files_are_paired_and_series_merged_between_patients_are_found(faulty):
    rows = files_of(faulty)
    assert rows["./=clean.png"]["original"] == "Quillfeather Zanthe 0/1.dcm"
    assert rows["masked.dcm"]["original"] == "screens/0.dcm"
    assert "hierarchy_changed" in rows["merged.dcm"]["codes"] + rows["others_id.dcm"]["codes"]


def test_the_report_counts_patients_what_was_withheld_head_scans_and_its_eyesight(faulty):
    report = report_of(faulty)
    assert (report["patients"]["document_any_phi"]["n"], report["patients"]["critical_burned_in"]["events"]) == (3, 2)
    assert (report["originals"]["withheld"], report["release"]["head_scans"]) == (5, 2)
    assert len(table(faulty / "private" / "originals.csv")) == 5
    assert report["eyesight"]["n"] >= 10
    assert report["eyesight"]["rate"] > 0.5


def test_only_the_private_folder_has_values_names_or_pictures(faulty):
    for path in (path for path in faulty.iterdir() if path.is_file()):
        assert not [word for word in (*PRIVATE, ".dcm", "originals/") if word in path.read_text().lower()], path.name
    assert "Scrub 2.1" in (faulty / "report.html").read_text()
    if os.name == "posix":
        assert {path.stat().st_mode & 0o077 for path in (faulty / "private", *(faulty / "private").iterdir())} == {0}


def test_the_pages_fit_a_phone_and_the_review_page_saves_decisions(faulty, tmp_path):
    chromium = shutil.which("chromium") or pytest.skip("Chromium is not installed")
    with pytest.importorskip("playwright.sync_api").sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_context(offline=True, viewport={"width": 390, "height": 800}).new_page()
        page.goto((faulty / "report.html").as_uri())
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        with pypdfium2.PdfDocument(page.pdf(format="A4")) as sheets:
            first = " ".join(sheets[0].get_textpage().get_text_range().split())
        assert all(words in first for words in ("LEAK", "Scrub 2.1", "Faces are not checked", "Signature", "Page 1 of"))
        page.get_by_role("link", name="private/review.html").click()
        assert page.evaluate("document.documentElement.scrollWidth") == 390
        page.get_by_role("button", name="Keep the rest").first.click()
        with page.expect_download() as saving:
            page.get_by_role("button", name="Save").click()
        saving.value.save_as(tmp_path / "saved.csv")
    assert [decision[:2] for decision in read_decisions(tmp_path / "saved.csv").values()] == [("keep", "Pitch #")]


def test_verify_sees_an_edit(faulty, phigate):
    assert phigate("verify", faulty).status == 0
    listing = faulty / "private" / "originals.csv"
    whole = listing.read_bytes()
    listing.write_bytes(b"")
    assert phigate("verify", faulty).status == 3
    listing.write_bytes(whole)


def test_text_is_decided_once_and_the_decision_carries_over(tmp_path, no_eyesight, capfd):
    def release_of(folder, patients):
        for patient in patients:
            pixels = with_text(ct_slice(patient, 0, 192), patient)
            pixels[BANNER] = 0
            write(folder / "originals", {f"{patient}.dcm": (data := ct_dataset(patient, 0, pixels))})
            write(folder / "release", {f"{patient}.dcm": anonymised(data)})

    first, second, decisions = tmp_path / "first", tmp_path / "second", tmp_path / "decisions.csv"
    release_of(first, (0, 1))
    assert audit(first) == 3
    (group,) = table(first / "run" / "private" / "decisions.csv")
    assert (group["decision"], group["wording"]) == ("", "Pitch #")
    decisions.write_text(f"Decision;ID\npull;{group['id']}\n")
    assert audit(first, "--resume", "--decisions", decisions) == 1
    decisions.write_text(f"\ufeffid,decision\r\n{group['id'].upper()}, Keep \r\n", encoding="utf-8")
    assert audit(first, "--resume", "--decisions", decisions) == 0
    release_of(second, (2,))
    assert audit(second, "--decisions", first / "run" / "private" / "decisions.csv") == 0
    assert not [word for word in (*PRIVATE, "pitch") if word in "".join(capfd.readouterr()).lower()]


@pytest.fixture
def small(tmp_path, no_eyesight):
    originals = {f"{number}.dcm": ct_dataset(0, number) for number in range(4)}
    write(tmp_path / "originals", originals)
    write(tmp_path / "release", {name: anonymised(data, StudyDate="20190304") for name, data in originals.items()})
    (tmp_path / "policy.toml").write_text('dates = "kept"\n')
    return tmp_path, ("--policy", tmp_path / "policy.toml")


def test_a_policy_excuses_and_says_so_and_jobs_change_nothing(small):
    folder, policy = small
    assert (audit(folder), audit(folder, *policy, out="kept")) == (1, 0)
    assert "excused 4 findings" in (folder / "kept" / "summary.md").read_text()
    paths = [folder / "originals", folder / "release", "--out", folder / "two", *policy]
    assert invoke(["audit", *map(str, paths), "--jobs", "2"]) == 0
    assert report_of(folder / "two") == report_of(folder / "kept")


def test_a_stopped_audit_does_not_pass_and_resumes_to_the_same_report(small, monkeypatch):
    folder, policy = small
    audit(folder, *policy, out="whole")
    accept = task.Audit.accept

    def stopping(self, index, result):
        if index == 2:
            raise KeyboardInterrupt
        return accept(self, index, result)

    with monkeypatch.context() as patch:
        patch.setattr(task.Audit, "accept", stopping)
        assert audit(folder, *policy) == 3
    assert [row["verdict"] for row in files_of(folder / "run").values()] == ["clean", "clean", "failed", "failed"]
    assert audit(folder, *policy, "--resume") == 0
    assert report_of(folder / "run") == report_of(folder / "whole")
    (folder / "release" / "3.dcm").write_bytes(b"changed")
    assert audit(folder, *policy, "--resume") == 2


def test_a_file_that_kills_its_process_fails_alone(small, monkeypatch):
    folder, policy = small
    checked = check.Checker.check
    monkeypatch.setattr(task, "_FEWEST_BATCHES", 1)
    monkeypatch.setattr(check.Checker, "check", lambda *given: os._exit(9) if given[1] == 1 else checked(*given))
    monkeypatch.setattr("psutil.Process.num_threads", lambda _: 1)  # so that the pool forks, with the patch
    assert audit(folder, *policy) == 3
    assert [row["codes"] for row in files_of(folder / "run").values()] == ["", "worker_died", "", ""]


def test_nothing_released_nothing_to_find_and_an_unread_original_do_not_pass(small):
    folder, policy = small
    write(folder / "originals", {"cut.dcm": encoded_dataset(ct_dataset(1, 0))[:-999]})
    assert audit(folder, *policy) == 3
    assert [gate["name"] for gate in report_of(folder / "run")["gates"] if not gate["passed"]] == ["originals_read"]
    plain = {"a.png": encoded(np.tile(np.arange(6, dtype=np.uint8), (6, 1)), "PNG")}
    for name, release, gate in (("same", plain, "something_to_find"), ("empty", {}, "complete")):
        write(folder / name / "originals", plain)
        (folder / name / "release").mkdir()
        write(folder / name / "release", release)
        assert audit(folder / name) == 3
        assert gate in {gate["name"] for gate in report_of(folder / name / "run")["gates"] if not gate["passed"]}


def test_a_gate_that_measured_nothing_fails_and_an_empty_folder_is_no_unread_original(small):
    folder, _ = small
    shutil.rmtree(folder / "release")
    for side in ("originals", "release"):
        (folder / side / "empty").mkdir(parents=True)
    assert audit(folder) == 3
    failed = {gate["name"] for gate in report_of(folder / "run")["gates"] if not gate["passed"]}
    assert failed == {"critical_burned_in", "document_any_phi", "utility", "files_intact"}


def test_the_report_and_the_review_page_count_the_same_groups(faulty):
    cards = (faulty / "private" / "review.html").read_text().count('<figure class="group"')
    assert report_of(faulty)["review"]["undecided"] == cards == len(table(faulty / "private" / "decisions.csv"))


def test_headers_are_checked_when_an_original_is_there_twice(tmp_path, no_eyesight):
    originals = [ct_dataset(0, number, PatientAge="093Y") for number in range(3)]
    write(tmp_path / "originals", {f"{copy}/{n}.dcm": data for n, data in enumerate(originals) for copy in "ab"})
    release = {"clean": anonymised(originals[0], PatientAge=""), "aged": anonymised(originals[1], PatientAge="092Y")}
    write(tmp_path / "release", release | {"moved": anonymised(originals[2], PatientAge="", RescaleSlope=2)})
    audit(tmp_path)
    verdicts = {name: row["verdict"] for name, row in files_of(tmp_path / "run").items()}
    assert verdicts == {"clean": "clean", "aged": "leak", "moved": "damaged"}


def test_what_only_the_originals_picture_shows_is_not_lost(tmp_path, no_eyesight):
    def page(number, *lines):
        picture = Image.fromarray(windowed(ct_slice(number, 0, 192)) // 3)
        for row, line in enumerate(lines):
            ImageDraw.Draw(picture).text((6, 4 + 18 * row), line, fill=255, font_size=13)
        return np.array(picture)

    pages = [page(0, "Zzyrkwa"), page(1, "Name: Zzyrkwa"), page(2, "48291736")]
    write(tmp_path / "originals", {f"{number}.png": encoded(pixels, "PNG") for number, pixels in enumerate(pages)})
    pages[0][:24, :80] = cv2.GaussianBlur(pages[0][:24, :80], (0, 0), 3)
    pages[1][:24, :46] = pages[2][:24, :80] = 0
    names = "blurred.png", "unlabelled.png", "48291736.png"
    write(tmp_path / "release", {name: encoded(pixels, "PNG") for name, pixels in zip(names, pages, strict=True)})
    audit(tmp_path)
    assert [files_of(tmp_path / "run")[name]["verdict"] for name in names] == ["review", "leak", "leak"]


def test_a_clip_that_was_split_is_judged_frame_by_frame(tmp_path, no_eyesight):
    frames = np.array([windowed(ct_slice(0, number)) for number in range(14)])
    write(tmp_path / "originals", {"clip.dcm": ct_dataset(0, 0, frames)})
    frames[12, :20] = 0
    write(tmp_path / "release", {f"{number}.png": encoded(frames[number], "PNG") for number in (1, 12)})
    assert audit(tmp_path) == 0


def test_what_may_be_a_name_in_a_text_file_goes_to_review(tmp_path, no_eyesight):
    logs = {"a.txt": b"Transfer log\nsent 1 of 1 for Johann Vigneron\n", "b.txt": b"Export Settings\nno loss\n"}
    for side in ("originals", "release"):
        write(tmp_path / side, logs)
    audit(tmp_path)
    assert [files_of(tmp_path / "run")[name]["verdict"] for name in logs] == ["review", "clean"]


def test_folders_that_overlap_are_refused(small, phigate):
    folder, _ = small
    assert phigate("audit", folder, folder / "release").status == 2
    assert phigate("audit", folder / "originals", folder / "release", "--out", folder / "release" / "run").status == 2
    assert not Path(folder / "release" / "run").exists()


def test_concluding_ten_times_the_files_takes_about_ten_times_the_steps(tmp_path):
    steps = Counter()
    for files in (100, 1000):
        (folder := tmp_path / str(files)).mkdir()
        with write_originals(folder) as index:
            for file in range(files):
                index.add(OriginalFile(file, str(file), None, f"patient {file}"))
        with closing(Results(folder)) as results:
            results.attach_originals()
            results.list_release(map(str, range(files)))
            leak = Finding(code="text_found", channel="metadata")
            groups = [[(TextGroup(f"t{file}", "CT", "text", b""), None)] for file in range(files)]
            results.add(check.Checked(file, "0", [file], b"%d" % file, [leak], groups[file]) for file in range(files))
            results.database.set_progress_handler(partial(steps.update, [files]), 100)
            conclude(results, load_policy(None), {})
            assert build_report(results, load_policy(None), interrupted=False).release.verdicts["leak"] == files
            write_private_files(results, RunFolder(folder))
    assert steps[1000] < 12 * steps[100]


def test_a_comments_everyday_words_accuse_no_description(tmp_path, no_eyesight):
    notes = ("history of lung nodule, smoker", "Follow-up of nodule, Victoire Grand", "lung nodule followup")
    originals = [
        ct_dataset(0, n, PatientComments=note, LabelText="Supine, Caitlin Brady") for n, note in enumerate(notes)
    ]
    write(tmp_path / "originals", {f"{n}.dcm": one for n, one in enumerate(originals)})
    clean = {"PatientComments": "", "LabelText": "", "SeriesDescription": "Follow-up of nodule, supine"}
    faults = {"note": {"PatientComments": notes[0]}, "name": {"StudyID": "Victoire"}, "label": {"LabelText": "Brady"}}
    release = {f"{n}.dcm": anonymised(one, **clean) for n, one in enumerate(originals)}
    release |= {name: anonymised(originals[name != "note"], **clean | fault) for name, fault in faults.items()}
    write(tmp_path / "release", release)
    audit(tmp_path)
    assert {name for name, row in files_of(tmp_path / "run").items() if row["verdict"] == "leak"} == set(faults)
