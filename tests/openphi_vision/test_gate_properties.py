import json
from dataclasses import replace
from functools import cache

from hypothesis import given, settings
from hypothesis import strategies as st
from support.control_runs import STRICT, cases

from phigate.model.cases import CaseList
from phigate.openphi_vision import SyntheticVisionControl, VisionTrack
from phigate.openphi_vision.assemble import build_report, rebuild_report
from phigate.openphi_vision.judge import Judge
from phigate.openphi_vision.report import VisionReport, digest_report

CONTROL = SyntheticVisionControl()
UNKNOWN = {"critical_burned_in": None, "document_any_phi": None, "utility": None, "quality": None}
SETBACKS = {
    "burned in": {"status": "assessed", "critical_burned_in": True, "document_any_phi": True},
    "in metadata": {"status": "assessed", "critical_burned_in": False, "document_any_phi": True},
    "failure": {"status": "failed", **UNKNOWN},
    "abstention": {"status": "abstained", **UNKNOWN},
    "damage": {"utility": False},
    "wrong hold": {"quality": False},
}
shares = st.sampled_from([0, 0.3, 0.6, 1])
policies = st.builds(
    replace,
    st.just(STRICT),
    minimum_cases_per_track=st.integers(1, 4),
    minimum_utility_rate=shares,
    minimum_quality_rate=shares,
    maximum_abstention_rate=shares,
    maximum_leak_upper_bound=st.sampled_from([None, 0.16, 0.5]),
    required_tracks=st.none() | st.lists(st.sampled_from(VisionTrack), min_size=1),
)
setbacks = st.dictionaries(st.integers(0, 20), st.sampled_from(list(SETBACKS)), min_size=1, max_size=4)
seeded = settings(derandomize=True, max_examples=100, deadline=None)


@cache
def clean_rows():
    judge = Judge(CaseList(cases()), STRICT)
    return [judge.judge(case, CONTROL.process(case.request)) for case in cases()]


def report_with(chosen, policy):
    rows = [replace(row, **SETBACKS[chosen[n]]) if n in chosen else row for n, row in enumerate(clean_rows())]
    return build_report(rows, CaseList(cases()), policy, CONTROL.provenance)


@seeded
@given(setbacks, policies)
def test_one_more_setback_never_turns_a_fail_into_a_pass(chosen, policy):
    fewer = dict(list(chosen.items())[1:])
    assert report_with(chosen, policy).passed <= report_with(fewer, policy).passed


@seeded
@given(setbacks, policies)
def test_no_policy_passes_a_leak_or_a_failure_in_scope(chosen, policy):
    report = report_with(chosen, policy)
    in_scope = [row for row in report.cases if row.track in report.required_tracks]
    fatal = report.leaked or any(row.status == "failed" for row in in_scope)
    assert not (fatal and (report.passed or report.privacy_passed))


@settings(seeded, max_examples=20)
@given(setbacks, policies)
def test_a_report_survives_json_and_follows_from_its_rows(chosen, policy):
    report = report_with(chosen, policy)
    written = json.loads("".join(report.json_pieces()))
    assert rebuild_report(VisionReport.from_json(written)) == report
    assert digest_report(written) == report.report_digest
    assert report.report_digest != report_with({}, policy).report_digest
