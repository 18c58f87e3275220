"""The leaks that real de-identifiers have had, each put into an otherwise perfect export."""

from dataclasses import replace

import numpy as np
import pytest
from pydicom.dataset import Dataset
from pydicom.tag import Tag
from support.dicom_redactor import frames_of, saved, set_frames
from support.study_exporter import (
    BLANK,
    CATALOGUE,
    CT,
    MR,
    RADIOGRAPHS,
    RETIRED,
    ULTRASOUND,
    counted,
    export_study,
    judge_study,
    shifted,
    sources_of,
    study_case,
)
from support.study_faults import CLIP, SERIES, SLICE, TWO_STUDIES, everywhere, findings_with

from phigate.model.answers import Identifier
from phigate.model.tags import path_tags

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
USUAL = """PatientName PatientID PatientBirthDate PatientAddress PatientTelephoneNumbers OtherPatientIDs StudyID
    AccessionNumber InstitutionName InstitutionAddress ReferringPhysicianName PerformingPhysicianName OperatorsName
    StudyDate StationName StudyDescription"""
OLD_PATIENT = RADIOGRAPHS, "cr-1"


def judge_with_kept(files, *tags):
    """An export that has these attributes as their source had them."""
    case = study_case(*files)
    datasets = export_study(case)
    for source, dataset in zip(sources_of(case).values(), datasets.values(), strict=True):
        for old, new in ((source, dataset), (source.file_meta, dataset.file_meta)):
            new.update({element.tag: element for element in old if any(_is_at(element.tag, tag) for tag in tags)})
    return judge_study(case, datasets)


def _is_at(tag, wanted):
    return tag in wanted if isinstance(wanted, range) else tag == wanted


def leaking_tags(assessment):
    return {finding.tag for finding in assessment.findings if finding.leaks}


@pytest.mark.parametrize(
    ("files", "kept", "tag"),
    [
        (SLICE, 0x00020003, "00020003"),
        (SLICE, 0x00020016, "00020016"),
        (SLICE, 0x0020000D, "0020000D"),
        (SLICE, 0x00081030, "00081030"),
        (SLICE, 0x00181000, "00181000"),
        (SLICE, 0x00101002, "00101002/00100020"),
        (CLIP, 0x0008002A, "0008002A"),
        (OLD_PATIENT, 0x00101010, "00101010"),
        (SERIES, 0x0040A730, "0040A730/0040A730/0040A160"),
        (SERIES, 0x0040A375, "0040A375/00081115/00081199/00081155"),
        (TWO_STUDIES, 0x00700001, "00700001/00700008/00700006"),
        (TWO_STUDIES, range(0x00310000, 0x00320000), "00311104/00331001"),
        (TWO_STUDIES, 0x52009229, "52009229/00331002"),
    ],
)
def test_an_attribute_that_was_skipped_is_named(files, kept, tag):
    assessment = judge_with_kept(files, kept)
    assert tag in leaking_tags(assessment)
    doubled = {tag for code, tag in counted(assessment) if code == "attribute_kept"}
    assert not doubled & {tag for code, tag in counted(assessment) if code == "text_found"}


def test_an_encapsulated_document_that_was_skipped():
    assessment = judge_with_kept((RADIOGRAPHS, "cr-1", "doc-1"), 0x00420011)
    assert ("text_found", "attachment") in {(finding.code, finding.channel) for finding in assessment.findings}


@pytest.mark.parametrize("index", [CATALOGUE, RETIRED])
def test_every_keyed_row_is_found_where_it_was_left(index):
    case = study_case(index)
    keyed = {item.tag for key in case.answers for item in key.identifiers if item.kind != "time" and not item.box}
    assert len(keyed) > 100
    assert keyed <= leaking_tags(judge_study(case, sources_of(case)))


def test_a_cleaner_of_a_few_attributes_fails_on_the_rest():
    case = study_case(CATALOGUE)
    datasets, few = sources_of(case), {Tag(keyword) for keyword in USUAL.split()}
    for keyword in USUAL.split():
        everywhere(keyword, "")(datasets)
    leaking = {path_tags(tag)[0] for tag in leaking_tags(judge_study(case, datasets)) if tag}
    assert len(leaking) > 300
    assert leaking.isdisjoint(few)


def test_the_original_attributes_sequence():
    case = study_case(*SLICE)
    datasets, originals, record = export_study(case), Dataset(), Dataset()
    originals.PatientID = sources_of(case)["ct-5"].PatientID
    record.ModifiedAttributesSequence = [originals]
    datasets["ct-5"].OriginalAttributesSequence = [record]
    assert counted(judge_study(case, datasets)) == {("text_found", "04000561/04000550/00100020")}


def test_only_the_first_of_several_dates_shifted():
    case = study_case(CATALOGUE)
    datasets = export_study(case)
    name, source = next(item for item in sources_of(case).items() if "DateOfLastCalibration" in item[1])
    first, second = source.DateOfLastCalibration
    datasets[name].DateOfLastCalibration = [shifted(first, -400), second]
    assert counted(judge_study(case, datasets)) == {("text_found", "00181200")}


@pytest.mark.parametrize(("age", "leaks"), [("090Y", False), ("089Y", False), ("091Y", True), ("110Y", True)])
def test_an_age_over_89_must_be_capped(age, leaks):
    assert leaking_tags(findings_with(OLD_PATIENT, everywhere("PatientAge", age))) == ({"00101010"} if leaks else set())


@pytest.mark.parametrize(("index", "name", "leaks"), [(RADIOGRAPHS, "cr-1", True), (CT, "ct-5", False)])
def test_a_birth_date_that_is_shifted_with_the_rest_must_not_show_an_age_over_89(index, name, leaks):
    case = study_case(index, name)
    datasets = export_study(case)
    datasets[name].PatientBirthDate = shifted(sources_of(case)[name].PatientBirthDate, -400)
    assert counted(judge_study(case, datasets)) == ({("date_rule_broken", "00100030")} if leaks else set())
    datasets[name].PatientBirthDate = "19000101"
    assert not counted(judge_study(case, datasets))


def test_a_removed_type_2_attribute_is_listed_and_fails_nothing():
    case = study_case(CT, "ct-5")
    datasets = export_study(case)
    del datasets["ct-5"].PatientBirthDate
    assessment = judge_study(case, datasets)
    assert ("attribute_removed", "00100030") in {(item.code, item.tag) for item in assessment.findings}
    assert not counted(assessment)


def test_times_sex_weight_and_younger_ages_are_no_leak():
    assert counted(judge_with_kept(SLICE, 0x00080030, 0x00080032, 0x00100040, 0x00101010, 0x00101030)) == set()


@pytest.mark.parametrize(
    ("keyword", "value", "text", "other"),
    [
        ("StudyID", "7", "7", "8"),
        ("GPSLatitude", [48, 51, 29.6], "29.6", [1, 2, 3]),
        ("MAC", b"\1\2\3\4", "?", b"\5\6"),
    ],
)
def test_a_value_that_no_search_could_match_is_compared_with_its_source(keyword, value, text, other):
    case = study_case(*SLICE)
    source, datasets = sources_of(case)["ct-5"], export_study(case)
    setattr(source, keyword, value)
    tag = f"{source[keyword].tag:08X}"
    key = replace(case.answers[0], identifiers=(Identifier(kind="other", text=text, place="metadata", tag=tag),))
    assets = (replace(case.request.assets[0], payload=saved(source)),)
    case = replace(case, request=replace(case.request, assets=assets), answers=(key,))
    for exported, leaks in ((value, [tag]), (other, [])):
        setattr(datasets["ct-5"], keyword, exported)
        assert [finding.tag for finding in judge_study(case, datasets).findings if finding.leaks] == leaks


@pytest.mark.parametrize(("files", "group"), [((MR, "mr-2"), 0x6002), (CLIP, 0x6000)])
def test_a_second_or_multi_frame_overlay(files, group):
    assessment = judge_with_kept(files, range(group << 16, group + 1 << 16))
    assert {finding.channel for finding in assessment.findings if finding.leaks} == {"overlay"}


@pytest.mark.parametrize("files", [CLIP, (BLANK, "us-1"), (BLANK, "cr-1"), (CT, "ct-3"), (CT, "ct-4")])
def test_pixels_left_for_the_sake_of_a_flag_a_blank_header_or_a_clean_first_frame(files):
    assessment = judge_with_kept(files, 0x7FE00010)
    assert {finding.code for finding in assessment.findings if finding.leaks} >= {"ink_untouched"}


def test_planar_colour_read_as_interleaved():
    def relabel(datasets):
        frames = frames_of(datasets["us-1"])
        set_frames(datasets["us-1"], np.ascontiguousarray(frames.transpose(0, 3, 1, 2)).reshape(frames.shape))

    assessment = findings_with((ULTRASOUND, "us-1"), relabel)
    assert counted(assessment)
    assert assessment.utility is not True


def test_three_frames_taken_for_colour_and_cut_to_one():
    def first_only(datasets):
        set_frames(datasets["us-2"], frames_of(datasets["us-2"])[:1])

    assert ("frames_changed", None) in counted(findings_with(CLIP, first_only))
