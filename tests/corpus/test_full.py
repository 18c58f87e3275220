"""The default suite, and narrowing a corpus by format."""

import json
import pickle
from functools import cache
from pathlib import Path

import pytest
from support.drawn_cases import drawn, header

from phigate.corpus.folder import FolderCorpus
from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.source import CorpusSource
from phigate.corpus.suites.hospital import CASES, make_case
from phigate.formats.read import sniff
from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionOutput
from phigate.model.file_formats import INPUT_FORMATS
from phigate.model.kinds import KINDS
from phigate.model.tracks import VisionTrack
from phigate.oracle.assess import assess

SEED = 20


@cache
def full():
    return drawn("full", None, seed=SEED)


def hospital_cases(track, count):
    return [make_case(CaseRecipe(suite="hospital", seed=1, track=track, index=index)) for index in range(count)]


def identifiers(cases):
    return [item for case in cases for key in case.answers for item in key.identifiers]


def features(cases):
    items = identifiers(cases)
    pictures = [header(asset) for case in cases for asset in case.request.assets if asset.kind == "dicom"]
    encodings = {(each.file_meta.TransferSyntaxUID, each.get("PhotometricInterpretation")) for each in pictures}
    return {item.place for item in items} | {name for item in items for name in item.conditions} | encodings


def test_it_holds_every_place_encoding_and_condition_of_the_other_suites():
    others = [
        *drawn("hard", 7, "dicom_preview"),
        *drawn("hard", 6, "ocr_conflict"),
        *(case for track, count in CASES.items() for case in hospital_cases(track, count)),
        *drawn("containers", 13, "dicom_preview"),
        *drawn("containers", 8, "image"),
        *drawn("containers", 5, "wsi_label_and_overview"),
        *drawn("containers", 1, "document"),
    ]
    assert features(others) <= features(full())
    assert {item.kind for item in identifiers(full())} == set(KINDS)


def test_it_has_cases_to_hold_and_to_pass_on_any_seed():
    for seed in range(20):
        corpus = GeneratedCorpus(suite="full", seed=seed)
        recipes = list(map(corpus.recipe, range(len(corpus.entries))))
        for track in VisionTrack.OCR_CONFLICT, VisionTrack.CROSS_DOCUMENT:
            assert {recipe.holds for recipe in recipes if recipe.track == track} == {True, False}


def test_entries_are_true_to_their_cases():
    entries = GeneratedCorpus(suite="full", seed=SEED).entries
    assert len({entry.id for entry in entries}) == len({entry.markers for entry in entries}) == len(entries)
    for entry, case in zip(entries, full(), strict=True):
        assert (entry.id, entry.markers) == (case.id, case.private_markers)
        assert {sniff(asset.payload) for asset in case.request.assets} & set(INPUT_FORMATS) == set(entry.formats)
        assert len(entry.formats) == 1


def test_an_identifier_in_a_dicom_attribute_has_its_tag():
    elsewhere = {"pixels", "high_bits", "preamble", "jpeg_comment", "file_name", "text_file"}
    cases = [case for case in (*full(), *drawn("controls", 1)) if case.request.track == VisionTrack.DICOM]
    assert {item.place for item in identifiers(cases) if not item.tag} == elsewhere
    for case in cases:
        assert header(case.request.assets[0]).SOPInstanceUID in {item.text for item in identifiers([case])}


def test_each_identifier_in_the_files_that_only_it_has_is_found():
    chosen = [case for case in full() if {"compressed", "undescribed", "beyond_crop"} & features([case])]
    assert len(chosen) == 4
    for case in chosen:
        (asset,), (key,) = case.request.assets[:1], case.answers[:1]
        findings = assess(case, VisionOutput(pages=(asset.payload,), names=(asset.name,))).findings
        found = {finding.identifier for finding in findings if finding.leaks}
        assert found >= set(range(len(key.identifiers)))


def test_a_larger_corpus_begins_with_the_default_one_and_goes_on_with_new_cases():
    larger = GeneratedCorpus(suite="full", seed=SEED, tracks=["ocr_conflict"], cases_per_track=4)
    usual = [case for case in full() if case.request.track == VisionTrack.OCR_CONFLICT]
    assert larger.case(0).digest == usual[0].digest
    assert larger.case(len(usual)).request.digest not in {case.request.digest for case in usual}


def test_formats_narrow_the_tracks_and_keep_the_other_cases_for_a_policy_to_leave_out():
    corpus = pickle.loads(pickle.dumps(CorpusSource(suite="full", formats=("pdf", "slide")).open()))
    assert corpus.tracks == (VisionTrack.DOCUMENT, VisionTrack.WSI)
    assert corpus.entries == GeneratedCorpus(suite="full").entries


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"suite": "clinical", "formats": ("pdf",)}, "no case is wholly in these formats; the cases have dicom, png"),
        ({"suite": "full", "formats": ("dicom",), "tracks": ("image", "dicom_preview")}, "leaves no case on image"),
    ],
)
def test_an_empty_selection_is_an_error(fields, message):
    with pytest.raises(VisionGateError, match=message):
        CorpusSource(**fields).open()


def test_a_folder_holds_only_the_formats_asked_for_and_says_how_it_was_made(phigate):
    assert "Wrote 1 case from the full suite" in phigate("corpus", "c", "--formats", "tif", "--seed", 4).text
    folder = FolderCorpus("c")
    assert (folder.tracks, folder.formats, folder.entries[0].formats) == (("image",), ("tiff",), ("tiff",))
    recorded = CorpusSource(folder=Path("c")).recorded(folder)
    assert (recorded.suite, recorded.seed, recorded.cases_per_track) == ("full", 4, None)


def test_formats_and_size_are_found_for_a_key_that_does_not_state_them(phigate):
    phigate("corpus", "c", "--suite", "controls", "--tracks", "image,dicom_preview", "--cases-per-track", 2)
    key = json.loads(Path("c/answers.json").read_text())
    for part in (key, *key["cases"]):
        for name in ("formats", "cases_per_track", "skipped_files"):
            part.pop(name, None)
    Path("c/answers.json").write_text(json.dumps(key))
    corpus = CorpusSource(folder=Path("c"), formats=("dicom",)).open()
    assert [entry.formats for entry in corpus.entries] == [("png",), ("png",), ("dicom",), ("dicom",)]
    assert (corpus.tracks, corpus.cases_per_track, corpus.skipped_files) == (("dicom_preview",), 2, 0)
