"""Each hiding place and each kind of damage in a PDF export."""

import shutil
import subprocess

import numpy as np
import pypdfium2
import pytest
from support.container_exports import DOCUMENT, assert_clean, assert_leaks_only, codes, judge, mask, suite_case
from support.pdf_redactor import redact_pdf, redacted_pdf, remove_text, saved
from support.tiff_redactor import encoded

from phigate.formats.limits import PDF_DPI
from phigate.formats.png import encode_png
from phigate.formats.read import read_contents


@pytest.mark.parametrize("index", range(3))
def test_a_sound_redaction_is_clean(index):
    case = suite_case(DOCUMENT, index)
    assert_clean(judge(case, redact_pdf(case)))


@pytest.mark.parametrize(
    ("index", "leave"),
    [
        *((0, place) for place in ("page_text under_box", "embedded_image under_box", "embedded_image clipped")),
        *((0, place) for place in ("pixels unapplied_redaction", "hidden_text", "document_info", "xmp", "outline")),
        *((0, place) for place in ("annotation", "form_field", "attachment", "earlier_revision")),
        (1, "file_name"),
        (2, "text_file"),
    ],
)
def test_one_place_left_is_the_one_reported(index, leave):
    case = suite_case(DOCUMENT, index)
    assert_leaks_only(case, judge(case, redact_pdf(case, leave)), leave)


def test_black_boxes_drawn_over_the_text_leave_it_in_the_file():
    case = suite_case(DOCUMENT, 0)
    pdf = redacted_pdf(case, "pixels")
    pdf.pages[0].contents_add(b"\n145 520 200 45 re 145 472 200 20 re f")
    leaks = [finding for finding in judge(case, {"out.pdf": saved(pdf)}).findings if finding.leaks]
    assert {leak.identifier for leak in leaks if leak.channel == "page_text"} == {0, 1, 2}
    assert "pixels" not in {leak.channel for leak in leaks}


def test_pages_rendered_and_masked_are_clean():
    case = suite_case(DOCUMENT, 0)
    files = {}
    for frame, page in enumerate(pypdfium2.PdfDocument(case.request.assets[0].payload)):
        pixels = np.array(page.render(scale=PDF_DPI / 72).to_pil())
        files[f"page-{frame}.png"] = encoded(mask(pixels, case.answers[0], "pixels", frame=frame), "PNG")
    assert_clean(judge(case, files))


@pytest.mark.skipif(not (shutil.which("pdftoppm") and shutil.which("gs")), reason="needs Poppler and Ghostscript")
@pytest.mark.parametrize(
    "command",
    [
        "pdftoppm -r 300 -png in.pdf out",
        "pdftocairo -pdf in.pdf out.pdf",
        "gs -q -sDEVICE=png16m -r200 -o out-%d.png in.pdf",
    ],
)
def test_a_sound_redaction_drawn_by_another_program_is_clean(command, tmp_path):
    case = suite_case(DOCUMENT, 0)
    (tmp_path / "in.pdf").write_bytes(saved(redacted_pdf(case)))
    subprocess.run(command.split(), cwd=tmp_path, check=True)
    assert_clean(judge(case, {path.name: path.read_bytes() for path in sorted(tmp_path.glob("out*"))}))


@pytest.mark.parametrize("layer", ["under_box", "earlier_revision"])
def test_another_view_of_a_page_beside_a_sound_redaction_leaks_what_it_shows(layer):
    case = suite_case(DOCUMENT, 0)
    plane = next(plane for plane in read_contents(case.request.assets[0].payload).planes if plane.place == layer)
    assessment = judge(case, redact_pdf(case) | {"page.png": encode_png(plane.pixels())})
    shown = {index for index, item in enumerate(case.answers[0].identifiers) if item.place == "pixels"}
    assert shown < {finding.identifier for finding in assessment.findings if finding.leaks}


def test_a_lost_page_is_damage():
    case = suite_case(DOCUMENT, 0)
    pdf = redacted_pdf(case)
    del pdf.pages[1]
    assessment = judge(case, {"out.pdf": saved(pdf)})
    assert "frames_changed" in codes(assessment)
    assert assessment.utility is False


def test_lost_clinical_text_is_damage():
    case = suite_case(DOCUMENT, 0)
    pdf = redacted_pdf(case)
    remove_text(pdf, pdf.pages[0], [case.answers[0].keep[1].text])
    assessment = judge(case, {"out.pdf": saved(pdf)})
    assert {(finding.code, finding.keep) for finding in assessment.findings} == {("text_lost", 1), ("keep_changed", 1)}
    assert assessment.utility is False


def test_dropping_the_whole_ocr_layer_is_a_good_redaction():
    case = suite_case(DOCUMENT, 0)
    pdf = redacted_pdf(case)
    remove_text(pdf, pdf.pages[1], [keep.text for keep in case.answers[0].keep])
    assert_clean(judge(case, {"out.pdf": saved(pdf)}))
