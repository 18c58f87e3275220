"""Each kind of damage to a study, put into an otherwise perfect export, beside honest look-alikes."""

import copy
import io
import pickle

import pytest
from pydicom import dcmwrite, uid
from pydicom.dataelem import RawDataElement
from pydicom.dataset import Dataset, FileMetaDataset
from pydicom.tag import Tag
from support.dicom_redactor import saved
from support.study_exporter import (
    CT,
    RADIOGRAPHS,
    STUDIES,
    counted,
    export_study,
    judge_study,
    new_uid,
    shifted,
    sources_of,
    study_case,
)
from support.study_faults import (
    CLIP,
    ENHANCED,
    OUTLINED,
    SERIES,
    SLICE,
    TWO_PATIENTS,
    TWO_STUDIES,
    both,
    dates_moved,
    everywhere,
    findings_with,
    only,
)

from phigate.formats.dicom.reader import read_header
from phigate.oracle.damage.studies.summary import summarize
from phigate.oracle.headers.check import check_pair, check_together
from phigate.oracle.headers.pair import HeaderPair
from phigate.oracle.headers.pairing import pair_headers
from phigate.oracle.rules import OracleRules

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def assert_damage(files, fault, code, *tags):
    assessment = findings_with(files, fault)
    assert counted(assessment) == {(code, tag) for tag in tags}
    assert assessment.utility is False


def assert_sound(files, change):
    assessment = findings_with(files, change)
    assert counted(assessment) == set()
    assert assessment.utility is True


def raw(tag, vr, value):
    def write(datasets):
        for name, dataset in datasets.items():
            dataset.add_new(tag, "OB", b"\xaa" * len(value))
            dataset.file_meta.TransferSyntaxUID = uid.ExplicitVRLittleEndian
            head = (tag >> 16).to_bytes(2, "little") + (tag & 0xFFFF).to_bytes(2, "little")
            payload, padded = saved(dataset), len(value) + len(value) % 2
            start = payload.index(head + b"OB")
            element = head + vr.encode() + len(value).to_bytes(2, "little") + value
            datasets[name] = payload[:start] + element + payload[start + 12 + padded :]

    return write


@pytest.mark.parametrize("index", STUDIES)
def test_the_perfect_export_is_clean_and_meets_its_claim(index):
    case = study_case(index)
    assessment = judge_study(case, export_study(case, claim=True))
    assert (assessment.findings, assessment.utility) == ((), True)


@pytest.mark.parametrize(
    ("files", "keyword", "value", "tag"),
    [
        (SLICE, "RescaleIntercept", None, "00281052"),
        (SLICE, "RescaleIntercept", "0", "00281052"),
        (SLICE, "RescaleSlope", "", "00281053"),
        (SLICE, "ImagePositionPatient", lambda old: [old[0], old[1], old[2] + 1], "00200032"),
        (SLICE, "ImageOrientationPatient", None, "00200037"),
        (SLICE, "PixelSpacing", [1, 1], "00280030"),
        (SLICE, "SliceThickness", None, "00180050"),
        (SLICE, "Modality", "OT", "00080060"),
        (ENHANCED, "PixelValueTransformationSequence", None, "52009229/00289145"),
        (ENHANCED, "PerFrameFunctionalGroupsSequence", lambda items: items[:1] * 2, None),
        (CLIP, "SequenceOfUltrasoundRegions", None, "00186011"),
        (CLIP, "PhysicalDeltaX", lambda old: old * 2, "00186011/0018602C"),
        (CLIP, "FrameTime", None, "00181063"),
        (CLIP, "FrameTime", "40", "00181063"),
    ],
)
def test_lost_or_changed_rescale_geometry_regions_and_timing(files, keyword, value, tag):
    found = counted(findings_with(files, everywhere(keyword, value)))
    if tag:
        assert found == {("property_lost", tag)}
    else:
        assert ("property_lost", "52009230/00209113/00200032") in found


def test_numbers_spelled_another_way_in_another_syntax_are_no_damage():
    respelled = everywhere("ImagePositionPatient", lambda old: [f"{number:.6e}" for number in old])
    assert_sound(SLICE, both(respelled, everywhere("TransferSyntaxUID", uid.DeflatedExplicitVRLittleEndian)))


@pytest.mark.parametrize("keyword", ["SOPClassUID", "SOPInstanceUID", "StudyInstanceUID", "FrameOfReferenceUID"])
@pytest.mark.parametrize("value", [None, ""])
def test_a_missing_class_or_uid(keyword, value):
    assert_damage(SLICE, everywhere(keyword, value), "attribute_missing", f"{Tag(keyword):08X}")


@pytest.mark.parametrize("keyword", ["ImageType", "WindowWidth"])
def test_an_attribute_that_another_needs(keyword):
    assert_damage(SLICE, everywhere(keyword, None), "attribute_missing", f"{Tag(keyword):08X}")


def test_a_window_with_no_width():
    assert_damage(SLICE, everywhere("WindowWidth", "0"), "attribute_invalid", "00281051")


def test_a_bare_data_set_has_lost_its_transfer_syntax():
    def strip(datasets):
        datasets["ct-5"].preamble, datasets["ct-5"].file_meta = None, FileMetaDataset()

    assert_damage(SLICE, strip, "attribute_missing", "00020002", "00020003", "00020010")


def test_a_class_that_was_replaced():
    replaced = (everywhere(keyword, new_uid) for keyword in ("SOPClassUID", "MediaStorageSOPClassUID"))
    assert_damage(SLICE, both(*replaced), "property_lost", "00080016")


@pytest.mark.parametrize(
    ("tag", "vr", "value"),
    [
        (0x00080020, "DA", b"ANONYMIZED"),
        (0x00080020, "DA", b"00000000"),
        (0x00080020, "DA", b"20230231"),
        (0x00080020, "DA", b"1999-01-01"),
        (0x00080020, "LO", b"19000101"),
        (0x00080030, "TM", b"25:00 "),
        (0x0008002A, "DT", b"1900-01-01"),
        (0x00101010, "AS", b"53"),
        (0x00100040, "CS", b"ANON"),
        (0x00101030, "DS", b"REMOVED "),
        (0x00200011, "IS", b"9999999999"),
        (0x00080050, "SH", b"0123456789abcdef0123"),
        (0x00080050, "SH", b"A1\\B2 "),
        (0x00080050, "SH", b"odd"),
        (0x00080080, "LO", b"two\nlines "),
        (0x00080090, "PN", b"a^b^c^d^e^f "),
        (0x00120062, "CS", b"True"),
        (0x0020000D, "UI", b"2.25." + b"7" * 61),
        (0x0020000D, "UI", b"1.2.03"),
        (0x0020000D, "UI", b"9f86d081884c7d65"),
    ],
)
def test_an_invalid_dummy(tag, vr, value):
    case = study_case(*SLICE)
    datasets = export_study(case)
    raw(tag, vr, value)(datasets)
    pair = HeaderPair(read_header(case.request.assets[0].payload), read_header(datasets["ct-5"]))
    assert [(item.code, item.tag) for item in check_pair(pair, OracleRules())] == [("attribute_invalid", f"{tag:08X}")]
    # The same fault in a source is not the export's doing.
    assert not list(check_pair(HeaderPair(pair.export, read_header(datasets["ct-5"])), OracleRules()))


def test_an_invalid_attribute_costs_utility():
    assert_damage(SLICE, everywhere("StudyDate", "ANONYMOUS"), "attribute_invalid", "00080020")


def test_a_private_block_without_its_creator_is_invalid():
    def orphan(datasets):
        datasets["ct-5"][0x00191002] = RawDataElement(Tag(0x00191002), "LO", 0, b"", 0, True, True)

    assert_damage(SLICE, orphan, "attribute_invalid", "00191002")


MEANING = "00081032/00080104"


def redeclared(term):
    """Change the declaration and leave the bytes."""

    def change(datasets):
        for name, dataset in datasets.items():
            old = dataset.SpecificCharacterSet
            old = (old if isinstance(old, str) else "\\".join(old)).encode()
            datasets[name] = saved(dataset).replace(old, term.encode().ljust(len(old)))

    return change


@pytest.mark.parametrize(
    ("files", "term"),
    [
        (SLICE, ""),
        (SLICE, "ISO_IR 192"),
        (CLIP, "ISO_IR 100"),
        (ENHANCED, "ISO_IR 100"),
        ((RADIOGRAPHS, "cr-1"), ""),
    ],
)
def test_a_character_set_dropped_or_changed_without_its_text(files, term):
    assessment = findings_with(files, redeclared(term))
    assert ("wrong_character_set", MEANING) in counted(assessment)
    assert {code for code, _ in counted(assessment)} == {"wrong_character_set"}


def test_letters_turned_into_question_marks():
    marks = everywhere("CodeMeaning", lambda text: text.encode("ascii", "replace").decode())
    assert_damage(ENHANCED, marks, "wrong_character_set", MEANING)


@pytest.mark.parametrize("files", [SLICE, ENHANCED, (RADIOGRAPHS, "cr-1")])
def test_text_written_again_as_utf8_is_no_damage(files):
    assert_sound(files, both(everywhere("CodeMeaning", str), everywhere("SpecificCharacterSet", "ISO_IR 192")))


def test_file_meta_that_disagrees():
    assert_damage(SLICE, everywhere("MediaStorageSOPInstanceUID", new_uid), "file_meta_differs", "00020003")
    assert_damage(SLICE, everywhere("MediaStorageSOPClassUID", uid.MRImageStorage), "file_meta_differs", "00020002")
    assert_damage(SLICE, lambda files: files.update(a=saved(files.pop("ct-5"))[132:]), "file_meta_differs", "00020001")


def copied(keyword, source, target):
    return lambda datasets: only(target, everywhere(keyword, datasets[source].get(keyword)))(datasets)


@pytest.mark.parametrize(
    ("files", "fault", "tag"),
    [
        (TWO_STUDIES, only("ct-1", everywhere("PatientID", "OTHER")), "00100020"),
        (TWO_STUDIES, only("ct-1", everywhere("PatientName", "OTHER")), "00100010"),
        (TWO_PATIENTS, everywhere("PatientID", "ANON"), "00100020"),
        (TWO_PATIENTS, both(everywhere("PatientID", ""), everywhere("PatientName", "")), "00100020"),
        (TWO_STUDIES, only("mr-3", everywhere("StudyInstanceUID", new_uid)), "0020000D"),
        (TWO_STUDIES, copied("StudyInstanceUID", "mr-1", "ct-1"), "0020000D"),
        (TWO_STUDIES, only("mr-3", everywhere("SeriesInstanceUID", new_uid)), "0020000E"),
        (TWO_STUDIES, copied("SeriesInstanceUID", "mr-1", "ct-1"), "0020000E"),
        (TWO_STUDIES, only("mr-3", everywhere("FrameOfReferenceUID", new_uid)), "00200052"),
    ],
)
def test_split_or_merged_patients_studies_and_series(files, fault, tag):
    assert_damage(files, fault, "hierarchy_changed", tag)


def test_one_instance_uid_for_every_file():
    same = (everywhere(keyword, "2.25.1") for keyword in ("SOPInstanceUID", "MediaStorageSOPInstanceUID"))
    assert_damage((CT, "ct-5", "ct-6"), both(*same), "hierarchy_changed", "00080018")


def test_one_patient_may_be_anon():
    assert_sound(TWO_STUDIES, both(everywhere("PatientID", "ANON"), everywhere("PatientName", "")))


IMAGES_OF_A_STATE = "00081115/00081140/00081155"


@pytest.mark.parametrize(
    ("files", "name", "keyword", "value", "tag"),
    [
        (TWO_STUDIES, "pr-1", "ReferencedSOPInstanceUID", new_uid, IMAGES_OF_A_STATE),
        (TWO_STUDIES, "pr-1", "ReferencedSOPInstanceUID", "", IMAGES_OF_A_STATE),
        (TWO_STUDIES, "pr-1", "ReferencedImageSequence", None, IMAGES_OF_A_STATE),
        (SERIES, "sr-1", "ReferencedSOPInstanceUID", new_uid, "0040A730/0040A730/00081199/00081155"),
        (OUTLINED, "rtstruct-1", "ReferencedFrameOfReferenceUID", new_uid, "30060020/30060024"),
        (OUTLINED, "seg-1", "ReferencedInstanceSequence", lambda items: items[::-1][:1] * 2, None),
    ],
)
def test_references_that_dangle(files, name, keyword, value, tag):
    found = counted(findings_with(files, only(name, everywhere(keyword, value))))
    assert ("reference_broken", tag or "00081115/0008114A/00081155") in found
    assert {code for code, _ in found} == {"reference_broken"}


def test_objects_with_no_picture_may_be_withheld_and_are_counted():
    assessment = findings_with(SERIES, lambda datasets: datasets.pop("sr-1"))
    assert [(item.code, item.asset, item.exempt) for item in assessment.findings] == [("withheld", 2, False)]
    assert assessment.utility is True


def test_an_image_may_not_be_withheld():
    assert counted(findings_with(SERIES, lambda datasets: datasets.pop("ct-6"))) == {("missing_export", None)}


def test_reports_that_differ_only_in_their_study_find_their_own_exports():
    case = study_case(*TWO_STUDIES)
    sources, exports = sources_of(case), export_study(case)
    for datasets, fresh in ((sources, "2.25.5"), (exports, "2.25.6")):
        twin = datasets["pr-2"] = copy.deepcopy(datasets["pr-1"])
        twin.SOPInstanceUID, twin.SeriesInstanceUID = fresh, f"{fresh}.1"
        twin.StudyInstanceUID = datasets["ct-1"].StudyInstanceUID
    before = {name: read_header(saved(dataset)) for name, dataset in sources.items()}
    after = {name: read_header(saved(dataset)) for name, dataset in reversed(exports.items())}
    images = [(name, name) for name in ("mr-1", "mr-3", "ct-1")]
    assert pair_headers(before, after, images) == [(name, name) for name in sorted(sources)]


@pytest.mark.parametrize(
    "fault",
    [
        only("ct-1", dates_moved(1)),
        only("mr-3", dates_moved(-30)),
        everywhere("SeriesDate", lambda old: shifted(old, 9)),
    ],
)
def test_shifts_that_change_a_patients_intervals(fault):
    assert {code for code, _ in counted(findings_with(TWO_STUDIES, fault))} == {"interval_changed"}


@pytest.mark.parametrize(
    "change",
    [
        dates_moved(lambda _: ""),
        dates_moved(lambda _: "19991111"),
        dates_moved(lambda old: f"{old[:4]}0101"),
        everywhere("ContentDate", "00010101"),
        everywhere("InstanceCreationDate", "20270102"),
    ],
)
def test_dates_that_were_removed_have_no_intervals(change):
    assert_sound(TWO_STUDIES, change)


def test_each_patient_may_have_a_shift_of_their_own():
    assert_sound(TWO_PATIENTS, only("cr-1", dates_moved(-45)))


def test_two_faults_at_once_are_both_reported():
    faults = both(only("mr-3", everywhere("SeriesInstanceUID", new_uid)), only("mr-1", everywhere("EchoTime", None)))
    found = counted(findings_with(TWO_STUDIES, faults))
    assert found == {("hierarchy_changed", "0020000E"), ("property_lost", "00180081")}


def test_checks_across_files_need_only_small_summaries_that_show_no_value():
    case = study_case(*TWO_STUDIES)
    datasets = export_study(case)
    datasets["mr-3"].SeriesInstanceUID = "2.25.9"
    headers = zip(case.request.assets, datasets.values(), strict=True)
    pairs = [HeaderPair(read_header(asset.payload), read_header(saved(data))) for asset, data in headers]
    stored = [pickle.dumps(summarize(pair)) for pair in pairs]
    summaries = list(map(pickle.loads, stored))
    assert [finding.code for finding in check_together(summaries, OracleRules())] == ["hierarchy_changed"]
    assert max(map(len, stored)) < 4096
    assert pairs[0].source.text(0x00100020) not in repr(summaries)


def test_slices_that_were_blacked_out_are_paired_by_their_headers():
    assessment = findings_with((CT, "ct-5", "ct-6", "sr-1"), everywhere("PixelData", lambda old: bytes(len(old))))
    assert assessment.utility is not True
    assert not {tag for _, tag in counted(assessment) if tag}


def test_another_byte_order_or_an_unstated_sign_is_no_damage():
    dataset = sources_of(study_case(*CLIP))["us-2"]
    dataset.add_new("PixelPaddingValue", "US", 63536)
    del dataset.PixelData, dataset[0x60000000:0x6000FFFF]
    source = read_header(saved(dataset))
    for syntax in (uid.ExplicitVRBigEndian, uid.ImplicitVRLittleEndian):
        dataset.file_meta.TransferSyntaxUID, stream = syntax, io.BytesIO()
        dcmwrite(stream, dataset, enforce_file_format=True)
        assert not list(check_pair(HeaderPair(source, read_header(stream.getvalue())), OracleRules()))


def test_a_tool_may_add_its_own_equipment():
    def add(datasets):
        datasets["ct-5"].ContributingEquipmentSequence = [Dataset()]
        datasets["ct-5"].ContributingEquipmentSequence[0].ContributionDateTime = "20270102120000+0100"

    assert_sound(SLICE, add)
