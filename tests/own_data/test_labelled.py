"""What a labelled corpus puts in its key, and how exports of it are judged."""

import io
import json
import os
import pickle
import tempfile

import numpy as np
import pydicom
import pytest
from PIL import ExifTags, Image, PngImagePlugin
from pydicom.dataset import Dataset
from support.container_exports import DOCUMENT, SLIDE, assert_clean, codes, judge, mask, suite_case
from support.dicom_redactor import saved
from support.own_images import HEADER, NAME, NAME_BOX, dicom_bytes, named_scan
from support.tiff_redactor import encoded

from phigate.corpus.labelled import LabelledCorpus
from phigate.model.errors import VisionGateError
from phigate.model.exchange import VisionOutput
from phigate.oracle.assess import assess
from phigate.oracle.text.other_cases import OtherCases

SCAN = named_scan()


@pytest.fixture
def corpus_of(tmp_path):
    def build(files, rows=None, columns=""):
        for name, payload in files.items():
            (tmp_path / "images" / name).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / "images" / name).write_bytes(payload)
        rows = rows or [f"{name},{NAME},{NAME_BOX}" for name in files]
        (tmp_path / "labels.csv").write_text("\n".join([HEADER.strip() + columns, *rows]), encoding="utf-8")
        return LabelledCorpus(tmp_path / "images", tmp_path / "labels.csv")

    return build


def joined(corpus):
    return {(item.place, item.kind, item.text) for item in corpus.case(0).answers[0].identifiers if not item.box}


def test_ids_are_neutral_and_tracks_follow_the_formats(corpus_of):
    corpus = corpus_of({"b.png": encoded(SCAN, "PNG"), "a.jpg": encoded(SCAN, "JPEG"), "c": dicom_bytes(SCAN[None])})
    assert [entry.id for entry in corpus.entries] == ["image-0001", "image-0002", "dicom_preview-0001"]
    assert (corpus.tracks, corpus.synthetic) == (("image", "dicom_preview"), False)
    assert pickle.loads(pickle.dumps(corpus)).case(2).digest == corpus.case(2).digest


def test_an_image_with_no_row_is_skipped_and_one_with_an_empty_row_is_a_case(corpus_of):
    files = dict.fromkeys(("named.png", "clean.png", "forgotten.png"), encoded(SCAN, "PNG"))
    corpus = corpus_of(files, [f"named.png,{NAME},{NAME_BOX}", "clean.png,,,,,"])
    assert [(path.name, reason) for path, reason in corpus.skipped] == [
        ("forgotten.png", "has no row in the labels file")
    ]
    assert corpus.skipped_files == 1
    assert [len(corpus.case(index).answers[0].identifiers) for index in range(2)] == [0, 1]


def test_a_mask_passes_however_generous_and_a_blackout_does_not(corpus_of):
    case = corpus_of({"a.png": encoded(SCAN, "PNG")}).case(0)
    assert codes(judge(case, {"a.png": encoded(SCAN, "PNG")})) == {"ink_untouched"}
    assert_clean(judge(case, {"a.png": encoded(mask(SCAN.copy(), case.answers[0], "pixels"), "PNG")}))
    banner = SCAN.copy()
    banner[:48] = 0
    assert_clean(judge(case, {"a.png": encoded(banner, "PNG")}))
    assert judge(case, {"a.png": encoded(SCAN * 0, "PNG")}).utility is False


def test_the_users_keep_boxes_replace_ours_and_their_kinds_are_used(corpus_of):
    rows = [f"a.png,{NAME},{NAME_BOX},Patient name", "a.png,,10,200,50,30,KEEP"]
    key = corpus_of({"a.png": encoded(SCAN, "PNG")}, rows, ",kind").case(0).answers[0]
    assert ([item.kind for item in key.identifiers], [keep.box for keep in key.keep]) == (
        ["name"],
        [(10, 200, 60, 230)],
    )


def test_a_row_without_a_frame_stands_for_every_frame_of_a_clip_that_shows_it(corpus_of):
    frames = np.stack([SCAN, SCAN, SCAN])
    frames[1, :29] = 0
    key = corpus_of({"clip.dcm": dicom_bytes(frames)}).case(0).answers[0]
    assert [item.frame for item in key.identifiers if item.box] == [0, 2]


def test_a_document_needs_its_page(corpus_of):
    theirs = suite_case(DOCUMENT, 0)
    files, (left, top, right, bottom) = (
        {"a.pdf": theirs.request.assets[0].payload},
        theirs.answers[0].identifiers[0].box,
    )
    row = f"a.pdf,{NAME},{left},{top},{right - left},{bottom - top}"
    with pytest.raises(VisionGateError, match="line 2: the file has 2 pages; give the frame"):
        corpus_of(files, [row])
    author = next(item.text for item in theirs.answers[0].identifiers if item.place == "document_info")
    assert ("document_info", "clinician", author) in joined(corpus_of(files, [f"{row},0"], ",frame"))


def test_a_slides_boxes_are_on_its_label_and_its_description_joins(corpus_of):
    theirs = suite_case(SLIDE, 0)
    corpus = corpus_of({"a.svs": theirs.request.assets[0].payload}, [f"a.svs,{NAME},8,8,300,40"])
    assert corpus.case(0).answers[0].identifiers[0].place == "label"
    assert {text for _, _, text in joined(corpus)} == {
        item.text for item in theirs.answers[0].identifiers if item.place == "description"
    }


def test_identifying_attributes_join_the_key_at_any_depth(corpus_of):
    other = Dataset()
    other.PatientID = "OLD-558201"
    attributes = {"PatientName": "Li^Na^^", "PatientID": "0042", "OtherPatientIDsSequence": [other]}
    attributes |= {"AcquisitionDateTime": "20190304101500", "OperatorsName": ["Voss^Ida", "Kerr^Tom"]}
    attributes |= {"DeviceSerialNumber": "SN-77120", "PatientComments": "Lives above the bakery"}
    payload = dicom_bytes(SCAN[None], **attributes)
    header = pydicom.dcmread(io.BytesIO(payload))
    assert joined(corpus_of({"a.dcm": payload})) == {
        *(("metadata", "name", "Li^Na"), ("metadata", "mrn", "0042"), ("sequence", "mrn", "OLD-558201")),
        *(
            ("metadata", "date", "20190304"),
            ("metadata", "clinician", "Voss^Ida"),
            ("metadata", "clinician", "Kerr^Tom"),
        ),
        *(("metadata", "device_id", "SN-77120"), ("free_text", "other", "Lives above the bakery")),
        *(("uid", "uid", header[f"{level}InstanceUID"].value) for level in ("Study", "Series", "SOP")),
    }


def test_placeholders_and_common_values_stay_out(corpus_of):
    attributes = {"PatientName": "ANONYMOUS^PATIENT", "PatientID": "000000", "PatientSex": "F", "StudyID": "1"}
    attributes |= {"StudyTime": "101500", "PatientBirthDate": "19000101", "InstitutionName": "Unknown"}
    attributes |= {"Manufacturer": "Acme Medical", "StationName": "ACME", "SeriesDescription": "AXIAL T2"}
    assert {kind for _, kind, _ in joined(corpus_of({"a.dcm": dicom_bytes(SCAN[None], **attributes)}))} == {"uid"}


def test_a_name_that_holds_the_modality_does_not_flag_the_modality(corpus_of):
    case = corpus_of({"a.dcm": dicom_bytes(SCAN[None], PatientName="Voss^CT", Modality="CT")}).case(0)
    uids = {"StudyInstanceUID": "2.25.1", "SeriesInstanceUID": "2.25.2", "SOPInstanceUID": "2.25.3"}
    masked = mask(SCAN.copy(), case.answers[0], "pixels")[None]
    assert_clean(judge(case, {"a.dcm": dicom_bytes(masked, Modality="CT", **uids)}))
    untouched_name = dicom_bytes(masked, PatientName="Voss^CT", Modality="CT", **uids)
    assert codes(judge(case, {"a.dcm": untouched_name})) == {"text_found"}


def test_exif_and_png_text_join_but_not_what_software_writes(corpus_of):
    exif = Image.Exif()
    exif[ExifTags.Base.Artist], exif[ExifTags.Base.Make] = "Ida Voss", "Acme"
    exif.get_ifd(ExifTags.IFD.Exif)[ExifTags.Base.DateTimeOriginal] = "2019:03:04 10:15:00"
    jpeg = encoded(SCAN, "JPEG", exif=exif, comment="Created with GIMP")
    assert joined(corpus_of({"a.jpg": jpeg})) == {("exif", "clinician", "Ida Voss"), ("exif", "date", "2019:03:04")}
    tiff = encoded(SCAN, "TIFF", artist="Ida Voss", description="Left knee of Tom Kerr", software="Viewer 12")
    assert joined(corpus_of({"a.tif": tiff})) == {
        ("metadata", "clinician", "Ida Voss"),
        ("description", "other", "Left knee of Tom Kerr"),
        ("description", "name", "Tom Kerr"),
    }
    text = PngImagePlugin.PngInfo()
    text.add_text("Patient ID", "HX-558201")
    text.add_text("Software", "Viewer 12")
    assert joined(corpus_of({"a.png": encoded(SCAN, "PNG", pnginfo=text)})) == {("metadata", "mrn", "HX-558201")}


@pytest.mark.parametrize(
    ("name", "telling"),
    [("IM000123.png", set()), ("marchetti/scan.png", {"marchetti"}), ("5582019_left.png", {"5582019"})],
)
def test_a_telling_path_leaks_when_it_is_kept(corpus_of, name, telling):
    corpus = corpus_of({name: encoded(SCAN, "PNG")})
    assert {text for _, _, text in joined(corpus)} == telling
    case = corpus.case(0)
    masked = encoded(mask(SCAN.copy(), case.answers[0], "pixels"), "PNG")
    assert {finding.channel for finding in judge(case, {name: masked}).findings} == {"file_name" for _ in telling}
    assert_clean(judge(case, {"out.png": masked}))


def test_an_image_that_changes_after_it_was_checked_is_refused(corpus_of, tmp_path):
    corpus = corpus_of({"a.png": encoded(SCAN, "PNG")})
    (tmp_path / "images" / "a.png").write_bytes(encoded(SCAN[::-1], "PNG"))
    with pytest.raises(VisionGateError, match="changed while in use"):
        corpus.case(0)


def test_on_the_real_sample_an_untouched_patient_name_cannot_pass(samples):
    case = LabelledCorpus(samples / "labelled", samples / "labelled" / "boxes.csv").case(0)
    dataset = pydicom.dcmread(io.BytesIO(case.request.assets[0].payload))
    dataset.PixelData = mask(dataset.pixel_array.copy(), case.answers[0], "pixels").tobytes()
    dataset.remove_private_tags()
    for element in dataset.iterall():
        if element.VR in {"DA", "DT", "PN"} or element.keyword.startswith(("Institution", "Referring", "Accession")):
            element.clear()
    for keyword in ("StudyInstanceUID", "SeriesInstanceUID", "SOPInstanceUID", "FrameOfReferenceUID"):
        setattr(dataset, keyword, pydicom.uid.generate_uid(entropy_srcs=[keyword]))
    dataset.PatientID, dataset.StudyDescription, dataset.Occupation = "ANON", "", ""
    assert_clean(judge(case, {"out.dcm": saved(dataset, enforce_file_format=True)}))
    dataset.PatientName = "KAUFMAN^SCOTT"
    assert codes(judge(case, {"out.dcm": saved(dataset, enforce_file_format=True)})) == {"text_found"}


def test_folders_are_private_and_reports_hold_no_value_name_or_picture(corpus_of, tmp_path, phigate, monkeypatch):
    corpus_of({"quillfeather.dcm": dicom_bytes(SCAN[None], PatientID="HX-558201")})

    monkeypatch.chdir(tmp_path)
    assert phigate("corpus", "corpus", "--images", "images", "--labels", "labels.csv", "--jobs", "1").status == 0
    scored = phigate("score", "corpus", "corpus/inputs", "--out", "run", "--jobs", "1")
    assert scored.status == 1
    assert json.loads((tmp_path / "run" / "report.json").read_bytes())["cases"][0]["critical_burned_in"]
    reports = [path.read_bytes() for path in (tmp_path / "run").iterdir() if path.is_file()]
    for text in (*reports, scored.text.encode()):
        assert not any(word in text.lower() for word in (b"quillfeather", b"marchetti", b"hx-558201", b"image/png"))
    if os.name == "posix":
        assert [(tmp_path / name).stat().st_mode & 0o077 for name in ("corpus", "run")] == [0, 0]


def test_a_kind_outside_the_vocabulary_is_other(corpus_of):
    rows = [f"a.png,{NAME},{NAME_BOX},{kind}" for kind in (NAME, "DOB")]
    key = corpus_of({"a.png": encoded(SCAN, "PNG")}, rows, ",kind").case(0).answers[0]
    assert [item.kind for item in key.identifiers] == ["other", "birth_date"]


def test_an_export_is_searched_for_other_patients_but_not_accused_by_a_namesake(corpus_of):
    people = [("Marchetti^Odile", "48291736"), ("Okonkwo^Daniel", "77310592"), ("Okonkwo^Daniel", "50918273")]
    files = {
        f"{n}.dcm": dicom_bytes(SCAN[None], PatientName=name, PatientID=mrn) for n, (name, mrn) in enumerate(people)
    }
    corpus = corpus_of(files, [f"{name},{people[n][1]},{NAME_BOX}" for n, name in enumerate(files)])
    case = corpus.case(1)
    masked = Image.fromarray(mask(SCAN.copy(), case.answers[0], "pixels"))

    def sources(name):
        output = VisionOutput(pages=(encoded(np.array(masked), "PNG"),), names=(name,))
        return {item.source_case for item in assess(case, output, others=OtherCases(corpus)).findings if item.leaks}

    assert sources("out.png") == set()
    assert sources("Odile Marchetti.png") == sources("48291736.png") == {"dicom_preview-0001"}
    assert sources("50918273.png") == {"dicom_preview-0003"}
    assert sources("Daniel Okonkwo.png") == {None}


def test_a_label_with_no_kind_is_looked_for_as_a_name_in_the_other_exports(corpus_of):
    assert "Marchetti Odile" in corpus_of({"a.png": encoded(SCAN, "PNG")}).entries[0].markers


def test_skipped_files_are_named_only_in_a_private_file(corpus_of, phigate, tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    corpus_of(dict.fromkeys(("a.png", "quillfeather.png"), encoded(SCAN, "PNG")), [f"a.png,{NAME},{NAME_BOX}"])
    done = phigate("corpus", "corpus", "--images", "images", "--labels", "labels.csv", "--jobs", "1")
    assert "skipped 1 file: has no row" in done.text
    assert "quillfeather" not in done.text
    (listing,) = tmp_path.glob("phigate-skipped-*")
    assert "quillfeather.png" in listing.read_text()
    assert os.name != "posix" or listing.stat().st_mode & 0o077 == 0
