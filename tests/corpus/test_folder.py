import json
import os
import pickle
import shutil
from dataclasses import replace

import numpy as np
import pytest
from support.drawn_cases import drawn

from phigate.corpus.folder import FolderCorpus, write_corpus
from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.key_file import AnswerKey
from phigate.formats.png import encode_png
from phigate.model.cases import CaseList
from phigate.model.errors import VisionGateError

SECRET = "Zebedee"


def entry(name, *texts, kind="mrn"):
    identifiers = [{"kind": kind, "text": text, "place": "metadata"} for text in texts]
    assets = [{"file": f"{SECRET}.png", "identifiers": identifiers, "keep": []}]
    return {"id": name, "track": "image", "languages": ["en"], "expected_hold": False, "assets": assets}


def by_hand(folder, *cases, **top):
    for case in cases:
        (folder / "inputs" / case["id"]).mkdir(parents=True, exist_ok=True)
        (folder / "inputs" / case["id"] / f"{SECRET}.png").write_bytes(encode_png(np.zeros((8, 8), np.uint8)))
    (folder / "answers.json").write_text(json.dumps({"cases": cases, "schema": "phigate.answers.v1"} | top, indent=2))
    return folder


def refusal(folder):
    with pytest.raises(VisionGateError) as caught:
        FolderCorpus(folder).case(0)
    assert SECRET not in str(caught.value)
    assert caught.value.__context__ is None
    return str(caught.value)


@pytest.fixture
def written(tmp_path):
    write_corpus(GeneratedCorpus(suite="controls", seed=9, cases_per_track=2), tmp_path / "año 1")
    return tmp_path / "año 1"


@pytest.mark.parametrize("suite", ["controls", "clinical", "hard"])
def test_cases_come_back_with_the_same_digests(suite, tmp_path):
    corpus, calls = GeneratedCorpus(suite=suite, seed=9, cases_per_track=1), []
    write_corpus(corpus, tmp_path, progress=lambda *_: calls.append(1))
    folder = FolderCorpus(tmp_path)
    assert [folder.case(index).digest for index in range(7)] == [corpus.case(index).digest for index in range(7)]
    assert (folder.entries, folder.tracks) == (corpus.entries, corpus.tracks)
    assert (folder.synthetic, folder.suite, folder.seed, len(calls)) == (True, suite, 9, 7)
    assert len(AnswerKey.from_json(json.loads((tmp_path / "answers.json").read_bytes())).cases) == 7


def test_the_folder_is_the_same_for_any_number_of_jobs(tmp_path):
    corpus = GeneratedCorpus(suite="controls", tracks=["image"], cases_per_track=130)
    for jobs in (1, 2):
        write_corpus(corpus, tmp_path / str(jobs), jobs=jobs)
    assert FolderCorpus(tmp_path / "1").fingerprint == FolderCorpus(tmp_path / "2").fingerprint


def test_a_folder_that_was_cut_short_does_not_open(tmp_path):
    def interrupt(*_):
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        write_corpus(GeneratedCorpus(suite="controls"), tmp_path, progress=interrupt)
    assert "cut short" in refusal(tmp_path)


def test_an_earlier_folder_is_never_written_over(written):
    with pytest.raises(VisionGateError, match="already exists"):
        write_corpus(GeneratedCorpus(suite="controls"), written)


@pytest.mark.skipif(os.name != "posix", reason="POSIX permissions")
def test_a_corpus_that_may_be_real_is_private(tmp_path):
    write_corpus(CaseList(tuple(drawn("controls", 3))), tmp_path / "real")
    assert (tmp_path / "real").stat().st_mode & 0o077 == 0
    assert not FolderCorpus(tmp_path / "real").synthetic


def test_cases_that_share_an_id_are_refused_before_anything_is_written(tmp_path):
    first, second = drawn("controls", 3)[:2]
    with pytest.raises(VisionGateError, match="share an id"):
        write_corpus(CaseList((first, replace(second, id=first.id))), tmp_path / "twice")
    assert not (tmp_path / "twice").exists()


@pytest.mark.parametrize(
    "name", ["answers.json", "inputs/image-0002/page-1.png", "requests/ocr_conflict-0001.json", "inks/image-0001.json"]
)
def test_the_fingerprint_covers_every_file_but_not_the_path(written, tmp_path, name):
    copy = shutil.copytree(written, tmp_path / "copy")
    corpus = FolderCorpus(copy)
    assert corpus.fingerprint == FolderCorpus(written).fingerprint
    with (copy / name).open("ab") as stream:
        stream.write(b" ")
    assert corpus.fingerprint != FolderCorpus(written).fingerprint


def test_a_mask_is_not_used_for_other_pixels(written):
    shutil.copy(written / "inputs/image-0002/page-1.png", written / "inputs/image-0001/page-1.png")
    corpus = FolderCorpus(written)
    assert [bool(corpus.case(index).answers[0].identifiers[0].ink) for index in (2, 3)] == [False, True]


def test_it_pickles_as_little_more_than_its_path(written):
    corpus = FolderCorpus(written)
    assert len(pickle.dumps(corpus)) < 500
    assert pickle.loads(pickle.dumps(corpus)).case(3).digest == corpus.case(3).digest


def test_the_sample_key_opens(samples):
    corpus = FolderCorpus(samples / "real-exports" / "corpus")
    assert (corpus.synthetic, corpus.tracks) == (False, ("image", "dicom_preview"))
    assert [corpus.case(index).request.assets[0].kind for index in (0, 1)] == ["raster", "dicom"]
    assert not any(item.markers for item in corpus.entries)


def test_markers_are_the_long_ids_that_one_case_alone_holds(tmp_path):
    cases = [
        entry("a", "48291736", "1234", "AB-99887766"),
        entry("b", "55550001", "x ab99887766 y", kind="accession"),
        entry("c", "55550001", "20240314", "03/14/2021", "NO DIGITS AT ALL"),
        entry("d", "1961-07-22", kind="date"),
    ]
    markers = [item.markers for item in FolderCorpus(by_hand(tmp_path, *cases)).entries]
    assert markers == [("48291736",), ("x ab99887766 y",), (), ()]


def test_a_byte_order_mark_letter_case_and_litter_change_nothing(tmp_path):
    clean = FolderCorpus(by_hand(tmp_path / "clean", entry("a", "48291736")))
    saved = by_hand(tmp_path / "saved", entry("a", "48291736", kind="MRN") | {"track": "Image", "languages": ["EN"]})
    (saved / "answers.json").write_text((saved / "answers.json").read_text(), encoding="utf-8-sig", newline="\r\n")
    (saved / "inputs" / "a" / ".DS_Store").touch()
    assert FolderCorpus(saved).case(0).digest == clean.case(0).digest


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"id": "B"}, "cases[1]: id is that of cases[0]"),
        ({"track": SECRET}, "cases[0]: track"),
        ({SECRET: 1}, "an unknown key"),
        ({"assets": [{"file": f"../{SECRET}.png", "identifiers": []}]}, "inside the case's folder"),
        ({"assets": [{"file": f"{SECRET}.jpg", "identifiers": []}]}, "assets[0]: its file is not in"),
        ({"assets": [{"file": f"{SECRET}.png", "identifiers": []}] * 2}, "listed twice"),
        ({"assets": [{"file": f"{SECRET}.png", "identifiers": [{"kind": "name", "text": SECRET}]}]}, "box: is needed"),
    ],
)
def test_a_wrong_case_is_named_by_place(tmp_path, change, message):
    assert message in refusal(by_hand(tmp_path, entry("a") | change, entry("b")))


@pytest.mark.parametrize(
    ("top", "message"),
    [
        ({"schema": "phigate.answers.v2"}, "upgrade phigate"),
        ({"schema": SECRET}, "phigate.answers.v1"),
        ({"cases": []}, "at least one case"),
        ({"synthetic": "no"}, "synthetic"),
    ],
)
def test_a_wrong_header_is_named(tmp_path, top, message):
    assert message in refusal(by_hand(tmp_path, entry("a"), **top))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda text: text[:-30].encode(), "not valid JSON (.* at line"),
        (lambda text: (text + text).encode(), "Extra data"),
        (lambda text: text.encode("utf-16"), "save it as UTF-8"),
    ],
)
def test_a_key_that_is_not_json_gets_a_cause(tmp_path, edit, message):
    key = by_hand(tmp_path, entry("a", SECRET)) / "answers.json"
    key.write_bytes(edit(key.read_text()))
    assert all(part in refusal(tmp_path) for part in message.split(".*"))


@pytest.mark.parametrize("name", [f"a/{SECRET}-2.png", f"a/more/{SECRET}.png", f"{SECRET}/page.png", f"{SECRET}.png"])
def test_an_input_that_would_go_unjudged_is_refused(tmp_path, name):
    extra = by_hand(tmp_path, entry("a")) / "inputs" / name
    extra.parent.mkdir(exist_ok=True)
    extra.write_bytes(b"x")
    assert "holds 1 " in refusal(tmp_path)


def test_a_link_out_of_the_folder_is_refused(tmp_path):
    page = by_hand(tmp_path / "corpus", entry("a")) / "inputs" / "a" / f"{SECRET}.png"
    page.symlink_to(page.rename(tmp_path / "outside.png"))
    assert "leads out of inputs/" in refusal(tmp_path / "corpus")


@pytest.mark.parametrize(("written", "shown"), [(SECRET, "other"), ("DOB", "birth_date")])
def test_a_kind_is_read_in_our_words_and_the_case_keeps_its_digest(tmp_path, monkeypatch, written, shown):
    corpus = FolderCorpus(by_hand(tmp_path, entry("a", "48291736", kind=written)))
    case = corpus.case(0)
    assert case.answers[0].identifiers[0].kind == shown
    monkeypatch.setattr("phigate.corpus.folder.with_known_kinds", lambda as_written: as_written)
    assert pickle.loads(pickle.dumps(case)).digest == corpus.case(0).digest


def test_a_condition_or_a_place_cannot_carry_a_name(tmp_path):
    written = entry("a", "48291736")
    written["assets"][0]["identifiers"][0] |= {"conditions": [SECRET, "skew", "group_2"], "place": SECRET}
    identifier = FolderCorpus(by_hand(tmp_path, written)).case(0).answers[0].identifiers[0]
    assert (identifier.conditions, identifier.place) == (("other", "skew", "group_2"), "other")
