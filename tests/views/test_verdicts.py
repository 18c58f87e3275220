"""What a verdict says of its own limits: coverage, a loosened policy, and passing on nothing."""

from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.control_runs import STRICT, cases, report_in

from phigate.corpus.generated import GeneratedCorpus
from phigate.model.conditions import CONDITIONS
from phigate.model.findings import Finding
from phigate.model.places import PLANTED_PLACES
from phigate.openphi_vision import SyntheticVisionControl, run_openphi_vision
from phigate.openphi_vision.gates import evidence_gates
from phigate.openphi_vision.report import VisionReport
from phigate.views.terms import advise_on_tag, describe_tag

ONE_DICOM = ["--suite", "clinical", "--tracks", "dicom_preview", "--cases-per-track", 1, "--jobs", 1]
COPY = ["--command", "cp {input} {output}"]


def failed_gates(report):
    return {gate["name"] for gate in report["gates"] if gate["gated"] and not gate["passed"]}


def test_coverage_says_what_leaked_and_what_was_not_planted(phigate):
    done = phigate("run", *ONE_DICOM, *COPY, "--out", "r")
    coverage = report_in("r")["coverage"]
    assert {"00100010", "0020000D"} <= set(coverage["attributes"]["leaked"])
    assert len(coverage["attributes"]["planted"] + coverage["attributes"]["not_planted"]) == 657
    assert {"faces", "biometrics", "fax_numbers"} <= set(coverage["safe_harbor"]["not_planted"])
    assert coverage["formats"]["planted"] == ["dicom"]
    assert "PNG, JPEG, TIFF, PDF, slides, video" in done.text
    assert "(0010,0030) Patient's Birth Date ×1. PS3.15: empty it (Z)." in done.text


def test_nothing_is_covered_as_clean_when_the_tool_crashed(phigate):
    phigate("run", *ONE_DICOM, "--command", "false {input} {output}", "--out", "r")
    assert all(not part["clean"] for part in report_in("r")["coverage"].values())


def test_the_default_suite_holds_every_place_and_condition_that_coverage_lists():
    corpus = GeneratedCorpus(suite="full", seed=5)
    keys = (key for index in range(len(corpus.entries)) for key in corpus.case(index).answers)
    planted = [identifier for key in keys for identifier in key.identifiers]
    assert {condition for identifier in planted for condition in identifier.conditions} == set(CONDITIONS)
    assert {identifier.place for identifier in planted} == set(PLANTED_PLACES)


def test_a_loosened_policy_is_in_the_verdicts_first_lines(phigate):
    kinds = ["name", "mrn", "date", "DOB", "accession", "institution", "physician", "address", "phone", "uid"]
    Path("policy.toml").write_text(f"exempt_kinds = {kinds}\n")
    done = phigate("run", *ONE_DICOM, *COPY, "--policy", "policy.toml", "--out", "r")
    excused = sum(finding.get("exempt", False) for finding in report_in("r")["cases"][0]["findings"])
    headline, first = done.text[done.text.index("PASSED") :].splitlines()[:2]
    assert f"the policy excused {excused} findings; no other leak found" in headline
    assert first.startswith(f"The policy is loosened, and excused {excused} findings: these kinds may stay: name")
    assert "names" in report_in("r")["coverage"]["safe_harbor"]["allowed"]


def test_an_unknown_kind_in_a_policy_is_an_error_that_does_not_quote_it(phigate):
    Path("policy.toml").write_text('exempt_kinds = ["marchetti"]\n')
    done = phigate("run", *ONE_DICOM, *COPY, "--policy", "policy.toml")
    assert (done.status, "unknown kind" in done.text, "marchetti" in done.text) == (2, True, False)


def test_cases_with_nothing_to_find_do_not_pass():
    empty = [replace(case, answers=[replace(key, identifiers=()) for key in case.answers]) for case in cases()]
    assert "something_to_find" in failed_gates(run_openphi_vision(SyntheticVisionControl(), empty, STRICT))


def test_quality_is_not_passed_without_a_hold():
    sound = [case for case in cases() if not case.expected_hold]
    report = run_openphi_vision(SyntheticVisionControl(), sound, replace(STRICT, minimum_cases_per_track=1))
    assert failed_gates(report) == {"hold_tested"}


@pytest.mark.parametrize(
    ("code", "changed", "intact"),
    [("keep_changed", 0.1, True), ("keep_changed", 0.9, False), ("property_lost", 0, False)],
)
def test_only_a_mask_that_is_too_large_is_left_to_the_utility_rate(code, changed, intact):
    [row] = VisionReport.from_json(run_openphi_vision(SyntheticVisionControl(), cases()[:1], STRICT)).cases
    row = replace(row, findings=(Finding(code=code, channel="pixels", asset=0),), changed_away=(float(changed),))
    assert all(gate.passed for gate in evidence_gates([row], STRICT, quality_gated=False)) == intact


@pytest.mark.parametrize(("kept", "passes"), [(1, True), (3, False)])
def test_more_kept_birthdays_than_chance_explains_fail_the_run(kept, passes):
    rows = VisionReport.from_json(run_openphi_vision(SyntheticVisionControl(), cases()[:3], STRICT)).cases
    noted = (Finding(code="birthday_repeated", channel="metadata"),)
    rows = [replace(row, findings=noted) for row in rows[:kept]]
    gates = {gate.name: gate.passed for gate in evidence_gates(rows, STRICT, quality_gated=False)}
    assert gates["birthdays"] == passes


@pytest.mark.parametrize(
    ("path", "name", "advice"),
    [
        ("00100030", "(0010,0030) Patient's Birth Date", "PS3.15: empty it (Z)."),
        ("00400275/00401001", "(0040,0275) > (0040,1001) Requested Procedure ID", "remove Request Attributes Sequence"),
        ("00291001", "(0029,1001) Private attribute", "PS3.15: remove it (X)."),
        ("00281052", "(0028,1052) Rescale Intercept", "has no row for it"),
    ],
)
def test_an_attribute_is_named_with_the_standards_action(path, name, advice):
    assert describe_tag(path) == name
    assert advice in advise_on_tag(path)


def test_junit_has_only_the_attributes_of_its_schema(phigate):
    phigate("run", *ONE_DICOM, *COPY, "--out", "r")
    root = ElementTree.parse("r/junit.xml").getroot()
    assert set(root.attrib) <= {"name", "time", "tests", "failures", "errors"}
    assert int(root[0].get("skipped")) == len(root.findall(".//skipped")) > 0
