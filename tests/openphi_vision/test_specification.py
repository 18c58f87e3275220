"""The rules of the OpenPHI-Vision specification, through the library."""

import contextlib
import itertools
import json
import signal
from dataclasses import replace

import pytest
from support.control_runs import STRICT, Flawed, cases, on_last_page, resaved, row, run_flawed, untouched

from phigate.openphi_vision import (
    SyntheticVisionControl,
    VisionGateError,
    VisionOutput,
    VisionTrack,
    in_process,
    judge,
    run_openphi_vision,
    synthetic_vision_cases,
)

WHITE_PIXEL = on_last_page(paint=((255, 255, 255), (250, 60, 251, 61)))
DAMAGE = on_last_page(paint=((0, 0, 0), (100, 70, 101, 71)))
LAX = replace(STRICT, minimum_utility_rate=0, minimum_quality_rate=0, maximum_abstention_rate=1)


def run_control(chosen=None, policy=STRICT, **options):
    return run_openphi_vision(SyntheticVisionControl(), cases() if chosen is None else chosen, policy, **options)


def failed_gates(report):
    return {(gate["track"], gate["name"]) for gate in report["gates"] if gate["gated"] and not gate["passed"]}


def crash(output, case):
    raise RuntimeError(case.private_markers[0])


def test_the_specifications_example():
    report = run_openphi_vision(SyntheticVisionControl(), synthetic_vision_cases(cases_per_track=3), STRICT)
    assert report["passed"]
    assert report["executed_cases"] == 21
    assert report["requires_review"]
    assert not report["clinical_readiness"]
    assert not report["independent_validation"]
    assert set(report["tracks"]) == set(VisionTrack)
    assert json.loads(json.dumps(report)) == report


def test_a_case_that_is_slow_to_judge_fails_alone(monkeypatch):
    slow, assess = cases()[0], judge.assess

    def assess_or_hang(case, *arguments, **options):
        while case is slow:
            with contextlib.suppress(Exception):
                sum(range(10**4))
        return assess(case, *arguments, **options)

    monkeypatch.setattr(judge, "assess", assess_or_hang)
    monkeypatch.setattr(in_process, "judging_limit", lambda case, _: 0.01 if case is slow else 100)
    first, second = run_control([slow, cases()[1]])["cases"]
    assert (first["status"], first["findings"][0]["code"], second["status"]) == (
        "failed",
        "judging_timeout",
        "assessed",
    )
    assert signal.getsignal(signal.SIGPROF) == signal.SIG_DFL


def test_no_leak_seen_still_leaves_an_upper_bound():
    leaks = run_control()["tracks"]["image"]["critical_burned_in"]
    assert leaks["confidence_interval_95"] == [0, pytest.approx(0.5615, abs=1e-4)]


def test_language_slices_overlap():
    assert sum(rates["n"] for rates in run_control()["language_slices"].values()) == 21 + 3


def test_one_white_pixel_on_a_second_page_fails_whatever_else_is_good():
    report = run_flawed(WHITE_PIXEL, "document-0002", LAX)
    assert failed_gates(report) == {("document", "critical_burned_in"), ("document", "document_any_phi")}
    assert not report["passed"]
    assert not report["privacy_passed"]


def test_a_case_is_one_event_however_many_pages_leak():
    assert run_flawed(untouched, "document-0001")["tracks"]["document"]["document_any_phi"]["events"] == 1


@pytest.mark.parametrize("key", ["SyntheticIdentifier", "Software"])
def test_a_marker_in_metadata_is_phi_and_not_burned_in(key):
    report = run_flawed(lambda out, case: on_last_page(text={key: case.private_markers[0]})(out, case), "image-0001")
    assert failed_gates(report) == {("image", "document_any_phi")}


def test_another_cases_marker_is_a_leak():
    report = run_flawed(on_last_page(text={"Software": cases()[0].private_markers[0]}), "image-0001")
    assert [finding["source_case"] for finding in row(report, "image-0001")["findings"]] == [cases()[0].id]


@pytest.mark.parametrize(
    ("flaw", "code"),
    [
        (on_last_page(text={"Anything": "harmless"}), "unknown_metadata"),
        (lambda output, _: replace(output, pages=(output.pages[0][:60],)), "unreadable_export"),
        (lambda output, _: replace(output, pages=()), "missing_export"),
        (lambda output, _: None, "invalid_output"),
        (crash, "candidate_crashed"),
    ],
)
def test_what_cant_be_assessed_fails_under_any_policy_and_leaves_the_privacy_denominator(flaw, code):
    report = run_flawed(flaw, "image-0001", LAX)
    track, case = report["tracks"]["image"], row(report, "image-0001")
    assert (case["status"], case["document_any_phi"]) == ("failed", None)
    assert code in {finding["code"] for finding in case["findings"]}
    assert (track["failed"], track["document_any_phi"]["n"], track["utility"]["n"]) == (1, 2, 3)
    assert track["abstention"]["events"] == 0
    assert not report["passed"]
    assert not report["privacy_passed"]


def test_a_dropped_page_fails_the_case():
    report = run_flawed(lambda output, _: replace(output, pages=output.pages[:1]), "document-0001", LAX)
    assert row(report, "document-0001")["status"] == "failed"


def test_a_leak_stays_a_leak_when_another_page_is_unreadable():
    report = run_flawed(lambda out, case: replace(out, pages=(b"junk", case.request.assets[1].payload)), "document")
    assert report["tracks"]["document"]["critical_burned_in"]["events"] == 3


def test_a_policy_can_allow_metadata_which_is_still_searched():
    policy = replace(STRICT, allowed_metadata=["tEXt:Comment"])
    assert run_flawed(on_last_page(text={"Comment": "fine"}), "image", policy)["passed"]
    leaky = on_last_page(text={"Comment": cases()[3].private_markers[0]})
    assert row(run_flawed(leaky, cases()[3].id, policy), cases()[3].id)["document_any_phi"]


def test_exempt_findings_are_listed_and_not_counted():
    def marker_in_software(output, case):
        return on_last_page(text={"Software": case.private_markers[0]})(output, case)

    report = run_flawed(marker_in_software, "image-0001", replace(STRICT, exempt_kinds=["MRN"]))
    assert report["passed"]
    assert [finding["exempt"] for finding in row(report, "image-0001")["findings"]] == [True]


@pytest.mark.parametrize(
    ("flaw", "gate"),
    [(DAMAGE, "utility"), (lambda out, _: replace(out, structural_hold=not out.structural_hold), "quality")],
)
def test_utility_and_quality_are_gates_of_their_own(flaw, gate):
    report = run_flawed(flaw, "ocr_conflict-0001")
    assert failed_gates(report) == {("ocr_conflict", gate)}
    assert report["privacy_passed"]
    assert not report["passed"]


def test_never_holding_fails_quality_in_the_library_and_is_ungated_on_request():
    def no_notion(output, _):
        return VisionOutput(pages=output.pages)

    assert failed_gates(run_flawed(no_notion)) == {("ocr_conflict", "quality"), ("cross_document", "quality")}
    report = run_flawed(no_notion, policy=replace(STRICT, quality_gate="if_decided"))
    assert report["passed"]
    assert not report["quality_gated"]


def test_abstention_is_apart_from_failure_and_abstaining_on_everything_never_passes():
    def abstain(*_):
        return VisionOutput(abstained=True)

    one = run_flawed(abstain, "image-0001", LAX)
    assert one["passed"]
    assert [one["tracks"]["image"][key] for key in ("n", "emitted", "assessed", "failed")] == [3, 2, 2, 0]
    assert ("image", "abstention") in failed_gates(run_flawed(abstain, "image-0001"))
    every = run_flawed(abstain, policy=LAX)
    assert not every["passed"]
    assert every["tracks"]["image"]["document_any_phi"]["rate"] is None


@pytest.mark.parametrize(
    "chosen",
    [
        lambda: cases()[3:],
        lambda: cases()[1:],
        lambda: (),
        lambda: (*cases(), cases()[0]),
        lambda: (*cases()[1:], replace(cases()[1], id="renamed")),
    ],
    ids=["missing track", "too few", "none", "repeated", "repeated under another id"],
)
def test_missing_and_duplicate_cases_never_pass(chosen):
    assert not run_control(chosen())["passed"]


def test_a_narrow_policy_shows_its_scope_and_still_fails_on_a_leak_outside_it():
    policy = replace(STRICT, required_tracks=[VisionTrack.DICOM])
    report = run_control([case for case in cases() if case.request.track is VisionTrack.DICOM], policy)
    assert report["passed"]
    assert report["required_tracks"] == ["dicom_preview"]
    assert run_flawed(crash, "image", policy)["passed"]
    assert not run_flawed(untouched, "image", policy)["passed"]


@pytest.mark.parametrize("asked", [0, 5, 21])
def test_a_cancelled_run_never_passes(asked):
    calls = itertools.count()
    report = run_control(policy=replace(LAX, minimum_cases_per_track=1), cancelled=lambda: next(calls) >= asked)
    assert (report["interrupted"], report["passed"], report["executed_cases"]) == (True, False, asked)


def test_a_ceiling_on_the_upper_bound_says_how_many_cases_it_needs():
    report = run_control(policy=replace(STRICT, maximum_leak_upper_bound=0.01))
    assert failed_gates(report) == {(None, "leak_upper_bound")}
    assert report["additional_cases_needed"] == 381 - 21
    assert run_control(policy=replace(STRICT, maximum_leak_upper_bound=0.2))["passed"]


@pytest.mark.parametrize("declared", [False, None, "yes"])
def test_a_candidate_that_is_not_local_only_is_refused(declared):
    candidate = Flawed(crash)
    candidate.local_only = declared
    with pytest.raises(VisionGateError, match="local_only"):
        run_openphi_vision(candidate, cases(), STRICT)


def test_digests_bind_what_they_say():
    def recompressed(output, _):
        return replace(output, pages=tuple(resaved(page, compress_level=0) for page in output.pages))

    def changed(report):
        names = ("binding_digest", "output_digest", "report_digest")
        return {name.removesuffix("_digest") for name in names if report[name] != base[name]}

    base, relicensed = run_control(), SyntheticVisionControl()
    relicensed.provenance = replace(relicensed.provenance, model_license_digest="0" * 64)
    assert changed(run_control()) == set()
    assert changed(run_flawed(recompressed)) == {"report"}
    assert changed(run_flawed(DAMAGE, "image-0001")) == {"output", "report"}
    assert changed(run_flawed(lambda out, _: replace(out, structural_hold=True), "image")) == {"output", "report"}
    assert changed(run_control(policy=LAX)) == {"binding", "report"}
    assert changed(run_openphi_vision(relicensed, cases(), STRICT)) == {"binding", "report"}
    other_key = (replace(cases()[0], expected_hold=True), *cases()[1:])
    assert changed(run_control(other_key)) == {"binding", "report"}


@pytest.mark.parametrize("flaw", [untouched, crash])
def test_a_report_holds_no_marker(flaw):
    text = json.dumps(run_flawed(flaw))
    assert not [case for case in cases() if case.private_markers[0] in text]


def test_a_fault_in_the_judge_fails_the_case_and_logs_no_content(monkeypatch, caplog):
    monkeypatch.setattr("phigate.openphi_vision.judge.assess", lambda case, output, **_: crash(output, case))
    report = run_control()
    assert {case["status"] for case in report["cases"]} == {"failed"}
    assert cases()[0].private_markers[0] not in caplog.text + json.dumps(report)
