"""The control as a workload: the specification's example, and the vision gate behind it."""

from dataclasses import replace

import pytest
from support.fake_device import make_profile

from phigate.edge_health import DeviceProfile, DeviceTier, SyntheticCPUWorkload, run_device_profile
from phigate.model.errors import VisionGateError
from phigate.openphi_vision import (
    SyntheticVisionControl,
    VisionGatePolicy,
    VisionOutput,
    VisionTrack,
    run_openphi_vision,
    synthetic_vision_cases,
)

POLICY = VisionGatePolicy(
    minimum_cases_per_track=3, minimum_utility_rate=1.0, minimum_quality_rate=1.0, maximum_abstention_rate=0.0
)


@pytest.fixture(scope="module")
def cases():
    return synthetic_vision_cases(cases_per_track=3)


def test_the_specifications_example(cases):
    workload = SyntheticCPUWorkload(cases, POLICY)
    reference = workload.run()
    profile = DeviceProfile(
        tier=DeviceTier.CPU,
        provenance=workload.provenance,
        dataset_digest=workload.dataset_digest,
        workload_digest=workload.workload_digest,
        reference_output_digest=reference.output_digest,
        units_per_trial=len(cases),
        trials=3,
        warmups=1,
        maximum_latency_ms=60_000,
        minimum_throughput=0.1,
        maximum_rss_bytes=8 * 1024**3,
        maximum_thermal_level=1,
        require_thermal=False,
        minimum_quality_rate=1.0,
        minimum_utility_rate=1.0,
        maximum_abstention_rate=0.0,
    )
    report = run_device_profile(profile, workload)
    assert report["passed"]
    assert report["measured_trials"] == 3
    assert not report["thermal_measured"]
    assert not report["energy_measured"]
    assert not report["clinical_readiness"]


def test_a_trial_has_the_digests_of_the_vision_run(cases):
    trial = SyntheticCPUWorkload(cases, POLICY).run()
    vision = run_openphi_vision(SyntheticVisionControl(), cases, POLICY)
    assert trial.output_digest == vision["output_digest"]
    assert trial.dataset_digest == vision["provenance"]["dataset_digest"]


def loose_report(workload):
    """Under a profile whose own rates ask for nothing."""
    reference = workload.run()
    profile = make_profile(
        provenance=workload.provenance,
        dataset_digest=workload.dataset_digest,
        workload_digest=workload.workload_digest,
        reference_output_digest=reference.output_digest,
        units_per_trial=reference.units,
        maximum_latency_ms=60_000,
        minimum_throughput=0,
        maximum_rss_bytes=2**40,
        require_thermal=False,
        minimum_quality_rate=0,
        minimum_utility_rate=0,
        maximum_abstention_rate=1,
    )
    return run_device_profile(profile, workload)


@pytest.mark.parametrize(
    ("change", "said"),
    [
        (lambda cases: [case for case in cases if case.request.track != VisionTrack.DICOM], "dicom_preview, 0 cases"),
        (lambda cases: cases[1:], "document, 2 cases"),
        (lambda cases: [*cases, cases[0]], "repeat another's"),
    ],
    ids=["a missing track", "too few cases", "a duplicate"],
)
def test_a_corpus_that_fails_the_vision_gate_cannot_pass(cases, change, said):
    report = loose_report(SyntheticCPUWorkload(change(cases), POLICY))
    assert report["failures"] == ["unassessed_or_failed_units"]
    assert said in report["failure_sentences"]["unassessed_or_failed_units"]


def test_one_weak_track_cannot_hide_in_the_totals(cases):
    class SkipsOneImage(SyntheticVisionControl):
        def process(self, request):
            skipped = request == next(case.request for case in cases if case.request.track == VisionTrack.IMAGE)
            return VisionOutput(abstained=True) if skipped else super().process(request)

    policy = replace(POLICY, minimum_utility_rate=0.9, minimum_quality_rate=0, maximum_abstention_rate=1)
    report = loose_report(SyntheticCPUWorkload(cases, policy, candidate=SkipsOneImage()))
    assert report["quality_privacy_trials"][0]["utility"]["rate"] > 0.9
    assert report["failures"] == ["utility"]


def test_no_cases_are_refused():
    with pytest.raises(VisionGateError, match="cases"):
        SyntheticCPUWorkload([], POLICY)
