"""Claimed PS3.15 profiles, and what a policy asks of headers and excuses in them."""

import pytest
from support.container_exports import judge
from support.dicom_redactor import saved
from support.study_exporter import (
    CATALOGUE,
    CT,
    FORM,
    MR,
    RADIOGRAPHS,
    RESEARCH,
    RETIRED,
    claim_profile,
    counted,
    export_study,
    judge_study,
    sources_of,
    study_case,
)
from support.study_faults import SERIES, SLICE, TWO_STUDIES, dates_moved, everywhere, findings_with

from phigate.formats.dicom.reader import read_header
from phigate.model.findings import Finding
from phigate.oracle.headers.excuses import is_excused
from phigate.oracle.headers.pair import HeaderPair
from phigate.oracle.headers.profile import check_profile
from phigate.oracle.rules import OracleRules

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
RETAINING = ("retain_uids", "retain_device_identity", "retain_institution_identity", "retain_longitudinal_full_dates")


def unmet(case, datasets, **rules):
    pairs = zip(case.request.assets, datasets.values(), strict=True)
    headers = (HeaderPair(read_header(asset.payload), read_header(saved(data))) for asset, data in pairs)
    return {finding.tag: finding.detail for pair in headers for finding in check_profile(pair, OracleRules(**rules))}


def excused(assessment):
    return {finding.kind or finding.detail for finding in assessment.findings if finding.exempt}


@pytest.mark.parametrize("index", [CT, CATALOGUE, RETIRED])
@pytest.mark.parametrize("options", [(), RETAINING])
def test_an_export_that_follows_the_table_meets_its_claim(index, options):
    case = study_case(index)
    assert unmet(case, export_study(case, options, claim=True), profile_options=options) == {}


@pytest.mark.parametrize(
    ("option", "tag"),
    [
        ("retain_longitudinal_modified_dates", "00080030"),
        ("retain_patient_characteristics", "00100040"),
        ("retain_patient_characteristics", "00101030"),
        ("clean_descriptors", "00081030"),
    ],
)
def test_an_option_that_is_used_must_be_claimed(option, tag):
    case = study_case(*SLICE)
    datasets = export_study(case)
    assert unmet(case, datasets) == {}
    claim_profile(datasets["ct-5"], set(RESEARCH) - {option})
    assert tag in unmet(case, datasets)


def test_a_claim_that_is_not_met_fails_the_assessment_without_a_leak():
    case = study_case(*SLICE)
    datasets = export_study(case, (), claim=True)
    datasets["ct-5"].PatientWeight = sources_of(case)["ct-5"].PatientWeight
    assert counted(judge_study(case, datasets)) == {("profile_not_met", "00101030")}


@pytest.mark.parametrize(
    ("options", "keyword", "value", "action"),
    [
        ((), "StudyDescription", "ANONYMIZED", "X"),
        ((), "PatientBirthDate", None, "Z"),
        ((), "VerifyingObserverName", "", "D"),
        (RESEARCH, "PatientSex", "", "K"),
        (RETAINING, "StudyDate", "20000101", "K"),
    ],
)
def test_each_action_is_tested(options, keyword, value, action):
    case = study_case(CT, "sr-1")
    datasets = export_study(case, options, claim=True)
    if value is None:
        delattr(datasets["sr-1"], keyword)
    elif not everywhere(keyword, value)(datasets) or action == "X":
        setattr(datasets["sr-1"], keyword, value)
    assert [detail[0] for detail in unmet(case, datasets).values()] == [action]


def test_a_reports_text_needs_clean_structured_content():
    case = study_case(CT, "sr-1")
    datasets = export_study(case, (), claim=True)
    findings = sources_of(case)["sr-1"].ContentSequence[2].ContentSequence[0].TextValue
    datasets["sr-1"].ContentSequence[2].ContentSequence[0].TextValue = findings
    assert set(unmet(case, datasets)) == {"0040A730/0040A730/0040A160"}


@pytest.mark.parametrize(
    ("method", "claims"),
    [
        ("BASIC APPLICATION LEVEL CONFIDENTIALITY PROFILE", True),
        ("Basic Application Confidentiality Profile", True),
        ("DICOM PS 3.15 basic profile", True),
        (["in-house 2.1", "113100"], True),
        ("basic", False),
        ("basic profile of our own", False),
        (["PS3.15 Basic, Modified Dates, Patient Characteristics", "Clean Descriptors"], False),
    ],
)
def test_a_method_claims_the_profile_only_by_naming_it(method, claims):
    case = study_case(*SLICE)
    datasets = export_study(case)
    datasets["ct-5"].DeidentificationMethod = method
    assert bool(unmet(case, datasets)) == claims


def test_a_claim_that_came_with_the_source_is_not_the_tools():
    payload = saved(export_study(study_case(*SLICE), claim=True)["ct-5"])
    assert not list(check_profile(HeaderPair(read_header(payload), read_header(payload)), OracleRules()))


def test_claiming_clean_pixels_is_false_if_ink_is_left():
    case = study_case(CT, "ct-3")
    datasets = export_study(case, (*RESEARCH, "clean_pixel_data"), claim=True)
    datasets["ct-3"].PixelData, datasets["ct-3"].BurnedInAnnotation = sources_of(case)["ct-3"].PixelData, ""
    assert ("false_clean_claim", None) in counted(judge_study(case, datasets))


def test_a_policy_holds_every_export_to_its_options_and_lets_it_keep_less():
    case = study_case(*SLICE)
    assert "00100040" in unmet(case, export_study(case, claim=True), profile_options=())
    assert unmet(case, export_study(case, ()), profile_options=RESEARCH + RETAINING) == {}


@pytest.mark.parametrize("files", [SERIES, (CATALOGUE,), (RETIRED,)])
def test_options_excuse_what_they_retain_but_only_in_a_policy(files):
    case = study_case(*files)
    datasets = export_study(case, RETAINING, claim=True)
    assessment = judge_study(case, datasets, profile_options=RETAINING)
    assert counted(assessment) == set()
    assert excused(assessment) >= {"uid", "device_id", "institution", "date"}
    if files == SERIES:
        assert ("text_found", "00080018") in counted(judge_study(case, datasets))


def test_an_option_excuses_neither_a_name_in_its_attribute_nor_its_value_in_another():
    case = study_case(*SLICE)
    source, datasets = sources_of(case)["ct-5"], export_study(case, (*RETAINING, "clean_descriptors"))
    datasets["ct-5"].InstitutionName = str(source.PatientName)
    datasets["ct-5"].StudyDescription = source.InstitutionName
    files = {f"{source.SOPInstanceUID}.dcm": saved(datasets["ct-5"])}
    assessment = judge(case, files, rules=OracleRules(profile_options=(*RETAINING, "clean_descriptors")))
    assert counted(assessment) == {("text_found", "00080080"), ("text_found", "00081030")}


def test_kept_dates_are_excused_and_the_birth_date_is_not():
    case = study_case(*SLICE)
    datasets = export_study(case, shift_days=0)
    assert ("text_found", "00080020") in counted(judge_study(case, datasets))
    assert counted(judge_study(case, datasets, dates="kept")) == set()
    datasets["ct-5"].PatientBirthDate = sources_of(case)["ct-5"].PatientBirthDate
    for rules in ({"dates": "kept"}, {"exempt_kinds": ("date",)}):
        assert counted(judge_study(case, datasets, **rules)) == {("text_found", "00100030")}


@pytest.mark.parametrize(("least_days", "codes"), [(400, set()), (401, {"date_rule_broken"})])
def test_the_least_shift(least_days, codes):
    assessment = findings_with(SLICE, lambda _: None, minimum_date_shift_days=least_days)
    assert {code for code, _ in counted(assessment)} == codes


@pytest.mark.parametrize(("day", "codes"), [("0101", set()), ("0615", set()), ("", {"date_rule_broken"})])
def test_year_only(day, codes):
    assessment = findings_with(TWO_STUDIES, dates_moved(lambda old: old[:4] + (day or old[4:])), dates="year_only")
    assert {code for code, _ in counted(assessment)} == codes


def test_under_year_only_a_dummy_date_is_no_shift():
    assert counted(findings_with(SLICE, dates_moved(lambda old: "19991111" + old[8:]), dates="year_only")) == set()


def test_under_year_only_a_date_that_fell_on_new_years_day_shows_no_more_than_its_year():
    dataset, finding = (
        export_study(study_case(*SLICE))["ct-5"],
        Finding(code="text_found", channel="metadata", kind="date", tag="00080020"),
    )
    for dataset.StudyDate, dates, allowed in (
        ("20200101", "year_only", True),
        ("20200102", "year_only", False),
        ("20200101", "shifted", False),
    ):
        assert is_excused(finding, read_header(saved(dataset)), OracleRules(dates=dates)) == allowed


def test_year_only_takes_the_year_of_birth_from_someone_over_89():
    case = study_case(RADIOGRAPHS, "cr-1")
    datasets = export_study(case, ())
    source = sources_of(case)["cr-1"]
    datasets["cr-1"].StudyDate = f"{source.StudyDate[:4]}0101"
    datasets["cr-1"].PatientBirthDate = f"{source.PatientBirthDate[:4]}0101"
    assert counted(judge_study(case, datasets, dates="year_only")) == {("date_rule_broken", "00100030")}


def with_private(creator, offset, value):
    return lambda datasets: datasets["ct-5"].private_block(0x0019, creator, create=True).add_new(offset, "LO", value)


def test_private_blocks_are_safe_by_their_creator_and_are_still_searched():
    rules, mrn = {"safe_private_creators": ("ACME 1",)}, sources_of(study_case(*SLICE))["ct-5"].PatientID
    assessment = findings_with(SLICE, with_private("ACME 1", 1, "b=1000"), **rules)
    assert (counted(assessment), excused(assessment)) == (set(), {"(0019,1001)"})
    assert counted(findings_with(SLICE, with_private("ACME 2", 1, "b=1000"), **rules)) == {
        ("unknown_metadata", "00191001")
    }
    assert counted(findings_with(SLICE, with_private("ACME 1", 1, mrn), **rules)) == {("text_found", "00191001")}


@pytest.mark.parametrize(("offset", "codes"), [(0x0C, set()), (0x7A, {"unknown_metadata"})])
def test_the_standards_safe_private_attributes(offset, codes):
    options = (*RESEARCH, "retain_safe_private")
    assessment = findings_with(SLICE, with_private("SIEMENS MR HEADER", offset, "1000"), profile_options=options)
    assert {code for code, _ in counted(assessment)} == codes


def test_the_profile_removes_other_private_attributes_even_if_they_are_allowed_metadata():
    case = study_case(MR, "mr-1")
    source, datasets = sources_of(case)["mr-1"], export_study(case, claim=True)
    datasets["mr-1"].update(source.group_dataset(0x0031))
    assert "00311101" in unmet(case, datasets, allowed_metadata=("*",))


def test_a_dose_screen_may_be_withheld_if_the_policy_names_it():
    files = CT, "ct-4", "ct-5"
    assessment = findings_with(files, lambda datasets: datasets.pop("ct-4"), may_withhold=("dose_screen",))
    assert (counted(assessment), excused(assessment), assessment.utility) == (set(), {"dose_screen"}, True)
    for name, kind in (("ct-4", "scanned_form"), ("ct-5", "dose_screen")):
        assessment = findings_with(files, lambda datasets, name=name: datasets.pop(name), may_withhold=(kind,))
        assert counted(assessment) == {("missing_export", None)}


def test_a_case_of_nothing_but_a_scanned_form_needs_no_export():
    (form,) = (name for name, data in sources_of(study_case(FORM)).items() if data.get("ConversionType") == "SD")
    case = study_case(FORM, form)
    assessment = judge_study(case, {}, may_withhold=("scanned_form",))
    assert (counted(assessment), excused(assessment), assessment.utility) == (set(), {"scanned_form"}, True)
