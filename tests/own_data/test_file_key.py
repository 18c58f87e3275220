"""What a real file's header, text and path give as its key, and what they must not."""

import pytest
from pydicom.dataset import Dataset
from support.own_images import anatomy, dicom_bytes

from phigate.corpus.file_key import header_values, markers_of, path_values, values_inside
from phigate.formats.read import read_contents


def keyed(**attributes):
    payload = dicom_bytes(anatomy()[None], **attributes)
    return {(value.kind, value.text, value.tag) for value in header_values(payload, read_contents(payload))}


def report_item(code, text):
    name, item = Dataset(), Dataset()
    name.CodeValue, name.CodingSchemeDesignator = code, "DCM"
    item.ValueType, item.ConceptNameCodeSequence, item.TextValue = "TEXT", [name], text
    return item


def test_values_have_their_kind_and_tag():
    request = Dataset()
    request.RequestedProcedureID = "RP-77120"
    found = keyed(PatientBirthDate="19310412", PatientAge="094Y", RequestAttributesSequence=[request])
    assert found >= {
        ("birth_date", "19310412", "00100030"),
        ("age", "094Y", "00101010"),
        ("accession", "RP-77120", "00400275/00401001"),
    }


@pytest.mark.parametrize("age", ["089Y", "090Y", "095D"])
def test_an_age_that_safe_harbor_allows_stays_out(age):
    assert "age" not in {kind for kind, _, _ in keyed(PatientAge=age)}


def test_report_items_join_by_their_name_or_by_what_is_inside():
    items = [report_item("121022", "AX-90211"), report_item("121071", "No nodule. Discussed with Dr Okonkwo.")]
    assert {(kind, text) for kind, text, _ in keyed(ContentSequence=items) if kind != "uid"} == {
        ("accession", "AX-90211"),
        ("clinician", "Okonkwo"),
    }


@pytest.mark.parametrize(
    ("text", "inside"),
    [
        ("ref Dr Okonkwo 555-201-7788", {("clinician", "Okonkwo"), ("phone", "555-201-7788")}),
        ("CT Chest for Laura Jensen, DOB 04/12/1931", {("name", "Laura Jensen"), ("birth_date", "04/12/1931")}),
        ("94 year old, compare with 3 March 2019", {("age", "94 year"), ("date", "3 March 2019")}),
        ("MRN: AB-55821 ida@example.org", {("mrn", "AB-55821"), ("email", "ida@example.org")}),
        ("knee_48291736_left", {("other", "48291736")}),
    ],
)
def test_identifiers_inside_a_description_are_found(text, inside):
    assert {(value.kind, value.text) for value in values_inside(text, "free_text")} == inside


@pytest.mark.parametrize(
    "text",
    [
        *("Head^01_Routine (Adult)", "Thorax^Chest", "ep2d_diff_b1000_p2", "CT CHEST W/O 71250", "Long Axis Cine"),
        *("JPEG 2000 lossy, ratio 12.345678", "Omnipaque 350 100ml", "White Matter Suppression", "gdcm 2.0.14.1"),
        *("DR Chest PA", "Bone Window 2000/500", "Patient: Supine", "45 year old", "Gadovist 1.0", "Max Min Slab"),
    ],
)
def test_clinical_and_technical_words_are_not(text):
    assert values_inside(text, "free_text") == []


@pytest.mark.parametrize(
    ("path", "telling"),
    [
        ("Dupont_Jean/a.dcm", {"Dupont Jean"}),
        ("export/smith-john_2019-03-04/CT Chest/IM000123", {"smith john", "2019-03-04"}),
        ("Quillfeather Zanthe/MariaGarcia.png", {"Quillfeather Zanthe", "Maria Garcia"}),
        ("Brown_Emily/1.dcm", {"Emily"}),
        ("Chest_Xray/Left Knee/MR_small_implicit.dcm", set()),
        ("train/Patient_0042/Series 3 Axial Bone/3fa9bec1ada.dcm", set()),
    ],
)
def test_names_and_dates_in_a_path_join(path, telling):
    assert {value.text for value in path_values(path)} == telling


def test_markers_are_full_names_and_ids_that_no_redactor_would_make_up():
    assert set(markers_of("name", "Marchetti^Odile")) == {"Marchetti Odile", "Odile Marchetti"}
    assert list(markers_of("mrn", "HX-558201")) == ["HX-558201"]
    for kind, text in [("name", "Marchetti"), ("mrn", "ANON0042"), ("mrn", "00000017"), ("accession", "20190304")]:
        assert not list(markers_of(kind, text))


def test_a_department_joins_only_if_it_is_named_after_someone():
    found = [keyed(InstitutionalDepartmentName=name) for name in ("Jensen Pavilion", "Nuclear Medicine")]
    assert [any(tag == "00081040" for _, _, tag in values) for values in found] == [True, False]


def test_a_name_stays_whole_when_it_was_also_typed_into_a_technical_attribute():
    assert ("name", "Okonkwo^Ida", "00100010") in keyed(PatientName="Okonkwo^Ida", SoftwareVersions="Ida Okonkwo")


def test_a_coding_schemes_word_is_no_part_of_a_name():
    code = Dataset()
    code.CodingSchemeDesignator = "ACME_RIS"
    assert ("clinician", "Workflow", "00081070") in keyed(OperatorsName="Workflow^RIS", ProcedureCodeSequence=[code])


def test_a_placeholder_with_initials_is_no_name():
    assert "name" not in {kind for kind, _, _ in keyed(PatientName="Test^S R")}
