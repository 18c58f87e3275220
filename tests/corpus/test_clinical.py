import re
import shutil
import subprocess

import numpy as np
import pytest
import zxingcpp
from support.drawn_cases import burned_in, drawn, header, ink_of, pages, pixels_of

from phigate.corpus import canvas
from phigate.corpus.canvas import Canvas, Span
from phigate.corpus.generated import GeneratedCorpus
from phigate.corpus.lettering import SANS, Pen
from phigate.corpus.people import plain_letters
from phigate.corpus.scenes.draft import Draft
from phigate.model.geometry import grow, overlaps, region


@pytest.fixture(scope="module")
def cases():
    return drawn("clinical", 5)


@pytest.fixture
def written(monkeypatch):
    """For each canvas, the spans and pens of its lines, in order."""
    lines, write = {}, Canvas.write

    def spy(self, spans, at, pen, align="left"):
        lines.setdefault(self, []).append(([spans] if isinstance(spans, Span) else spans, pen))
        return write(self, spans, at, pen, align)

    monkeypatch.setattr(canvas.Canvas, "write", spy)
    return lines


def test_every_kind_language_and_depth_appears(cases):
    kinds = {item.kind for case in cases for key in case.answers for item in burned_in(key)}
    assert kinds >= {"name", "mrn", "date", "address", "phone", "national_id", "clinician", "institution", "barcode"}
    assert {language for case in cases for language in case.request.languages} == {"en", "es", "fr"}
    assets = [asset for case in cases for asset in case.request.assets]
    assert {header(asset).BitsAllocated for asset in assets if asset.kind == "dicom"} == {8, 16}
    assert {pixels_of(asset).dtype.name for asset in assets if asset.kind == "raster"} == {"uint8"}
    assert any(not key.identifiers for case in cases for key in case.answers)
    assert all(re.fullmatch(r"(page-\d|image|label|overview)\.(png|dcm)", asset.name) for asset in assets)


def test_boxes_are_clear_and_have_the_stated_contrast(cases):
    for page, key in pages(cases):
        assert page.shape[0] >= 480
        assert page.shape[1] >= 640
        assert key.keep
        for item in burned_in(key):
            halo = grow(item.box, 4, page.shape[::-1])
            assert not any(overlaps(halo, other.box) for other in (*burned_in(key), *key.keep) if other is not item)
            crop, ink = page[region(item.box)].astype(int), ink_of(item)
            assert abs(crop[ink == ink.max()].mean() - np.median(crop[ink == 0])) >= 80


def test_type_is_from_11_to_40_px(written):
    corpus = GeneratedCorpus(seed=2, cases_per_track=3)
    for index in range(21):
        corpus.case(index)
    sizes = {pen.size_px for lines in written.values() for _, pen in lines}
    assert 11 <= min(sizes) < 14
    assert 30 < max(sizes) <= 40


def test_text_to_keep_holds_no_identifier(cases):
    for case in cases:
        kept = plain_letters(" ".join(keep.text for key in case.answers for keep in key.keep))
        assert not any(plain_letters(item.text) in kept for key in case.answers for item in key.identifiers)


@pytest.mark.parametrize(("name", "clash"), [("Rose Hill", True), ("Róse", True), ("Ada de Lacy", False)])
def test_a_name_that_is_also_in_the_text_is_noticed(name, clash):
    page = Canvas(np.zeros((80, 400), np.uint8))
    page.write(Span(name, "name"), (5, 5), Pen(SANS.regular, 14, 255))
    page.write(Span("Creatinine rose de novo", "keep"), (5, 40), Pen(SANS.regular, 14, 255))
    assert Draft([page], ["en"]).repeats_an_identifier() == clash


def test_barcodes_decode_to_their_keys(cases):
    formats = set()
    for page, key in pages(cases):
        for item in key.identifiers:
            if item.kind == "barcode":
                (code,) = zxingcpp.read_barcodes(page[region(grow(item.box, 30, page.shape[::-1]))])
                assert code.text == item.text
                formats.add(code.format)
    assert len(formats) == 3


def test_every_header_value_that_varies_with_the_patient_is_in_the_key():
    for case in drawn("clinical", 10, "dicom_preview"):
        listed = {item.text for item in case.answers[0].identifiers if item.place == "metadata"}
        dataset = header(case.request.assets[0])
        free_text = {str(item.value) for item in dataset if item.VR in ("PN", "DA", "DT", "SH", "LO", "ST", "LT")}
        assert free_text - {"", "HU"} == listed
        assert case.private_markers[0] in listed
        assert not any(item.tag.is_private for item in dataset)


@pytest.mark.skipif(not shutil.which("dciodvfy"), reason="needs dicom3tools")
@pytest.mark.parametrize("suite", ["controls", "clinical", "hard"])
def test_dicom_files_are_valid(suite, tmp_path):
    for case in drawn(suite, 10, "dicom_preview"):
        (tmp_path / "image.dcm").write_bytes(case.request.assets[0].payload)
        done = subprocess.run(["dciodvfy", tmp_path / "image.dcm"], capture_output=True, errors="replace")
        assert "SCImage" in done.stderr
        assert "Error" not in done.stderr


def test_readings_hold_exactly_when_they_disagree():
    cases = drawn("clinical", 16, "ocr_conflict")
    for case in cases:
        readings = case.request.observations
        assert case.expected_hold == (len({item.text.replace(" ", "").lower() for item in readings}) == 2)
        assert all(item.confidence >= 0.85 and not item.handwritten for item in readings)
        (shown,) = (keep.text for keep in case.answers[0].keep if keep.box == readings[0].box)
        assert shown in {item.text for item in readings}
    assert any(not case.expected_hold and len({item.text for item in case.request.observations}) == 2 for case in cases)


def test_packets_hold_exactly_when_their_pages_show_a_fault(written):
    corpus, faults = GeneratedCorpus(tracks=["cross_document"], seed=4, cases_per_track=8), []
    for index in range(8):
        case = corpus.case(index)
        count = len(case.answers)
        footers = [lines[-1][0][0].text for lines in list(written.values())[-count:]]
        counters = [tuple(map(int, re.findall(r"\d", footer))) for footer in footers]
        numbers = [{item.text for item in key.identifiers if item.kind == "mrn"} for key in case.answers]
        assert 2 <= count <= 4
        assert all(any(item.kind == "name" for item in key.identifiers) for key in case.answers)
        assert all(len(on_page) == 1 for on_page in numbers)
        assert set(case.private_markers) in numbers
        assert not case.request.observations
        fault = (len(set.union(*numbers)) > 1, counters != [(number + 1, count) for number in range(count)])
        assert case.expected_hold == any(fault)
        faults.append(fault)
    assert sorted(faults) == [(False, False)] * 4 + [(False, True)] * 2 + [(True, False)] * 2
