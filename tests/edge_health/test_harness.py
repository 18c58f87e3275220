"""Each rule of EdgeHealthBench, on a fake workload, observer and clock."""

import json
from dataclasses import FrozenInstanceError, replace

import pytest
from support.fake_device import MIB, OTHER, PROVENANCE, UNITS, FakeDevice, make_profile, make_trial

from phigate.edge_health import DeviceTier, Execution, ResourceSample, SplitWorkload, run_device_profile
from phigate.edge_health.resources import EnergyCounter
from phigate.edge_health.workload import VisionFailure
from phigate.model.errors import VisionGateError

FAULT = "provider_or_measurement_failure"
LEAK = "critical_or_document_phi_leakage"
ALLOCATOR = {"device_memory_bytes": 5 * MIB, "device_memory_scope": "allocator_peak"}


def test_a_sound_workload_passes_and_claims_no_more_than_that():
    device = FakeDevice()
    report = device.report()
    assert (report["status"], report["passed"], report["failures"]) == ("passed", True, [])
    assert (device.runs, device.observed, report["measured_trials"]) == (4, 8, 3)
    assert report["executed"] is report["thermal_measured"] is report["requires_review"] is True
    assert report["device_memory_measured"] is report["energy_measured"] is False
    assert report["clinical_readiness"] is report["independent_validation"] is False
    assert report["provenance"]["profile_digest"] == make_profile().digest
    assert json.loads(json.dumps(report, allow_nan=False)) == report


def test_a_clock_that_moves_whenever_it_is_read_is_fine():
    assert FakeDevice(tick_s=0.1).report()["passed"]


def test_no_workload_is_not_run_with_the_same_keys():
    report, passed = run_device_profile(make_profile(), None), FakeDevice().report()
    assert (report["status"], report["passed"], report["executed"]) == ("not_run", False, False)
    assert report.keys() == passed.keys() == FakeDevice(local_only=False).report().keys()
    assert report["measurements"].keys() == passed["measurements"].keys()
    assert all(entry["n"] == 0 and entry["mean"] is None for entry in report["measurements"].values())
    assert all(gate["outcome"] != "passed" for gate in report["gates"])


@pytest.mark.parametrize("run", [0, 3], ids=["warm-up", "last trial"])
@pytest.mark.parametrize(
    ("trial", "failures"),
    [
        ({"critical_leaks": 1, "any_phi_leaks": 1}, [LEAK]),
        ({"any_phi_leaks": 1}, [LEAK]),
        ({"quality_correct": 9}, ["quality"]),
        ({"utility_correct": 9}, ["utility"]),
        ({"assessed": 9, "abstentions": 1, "utility_correct": 9}, ["utility", "abstention"]),
        ({"assessed": 9, "failed": 1}, ["unassessed_or_failed_units"]),
        ({"output_digest": OTHER}, ["repeat_parity", "reference_parity"]),
        ({"vision_failures": (VisionFailure(kind="utility", sentence="One track."),)}, ["utility"]),
        ({"vision_failures": (VisionFailure(kind="coverage", sentence="No track."),)}, ["unassessed_or_failed_units"]),
    ],
)
def test_one_bad_run_fails_its_own_gate_alone(run, trial, failures):
    report = FakeDevice(trials={run: trial}).report()
    assert (report["status"], report["failures"]) == ("failed", failures)
    assert list(report["failure_sentences"]) == failures


def test_abstaining_on_everything_fails_under_the_loosest_profile():
    trial = {"assessed": 0, "abstentions": UNITS, "quality_correct": 0, "utility_correct": 0}
    loose = make_profile(minimum_quality_rate=0, minimum_utility_rate=0, maximum_abstention_rate=1)
    report = FakeDevice(trials={1: trial}).report(loose)
    assert report["failures"] == ["unassessed_or_failed_units"]
    assert report["quality_privacy_trials"][1]["critical_burned_in"]["rate"] is None


def test_reference_parity_is_apart_from_repeat_parity_and_counts_cases():
    digests = [f"{index:064x}" for index in range(UNITS)]
    trial = {"output_digest": OTHER, "case_digests": (OTHER, OTHER, *digests[2:])}
    report = FakeDevice(trials=dict.fromkeys(range(4), trial)).report(make_profile(reference_case_digests=digests))
    assert report["failures"] == ["reference_parity"]
    assert "2 of 10 cases differ" in report["failure_sentences"]["reference_parity"]
    row = report["quality_privacy_trials"][2]
    assert (row["repeat_parity"], row["reference_parity"], row["cases_unlike_reference"]) == (True, False, 2)


def test_rates_stay_per_run_on_their_own_denominators():
    trial = {"assessed": 8, "abstentions": 1, "failed": 1, "any_phi_leaks": 2, "utility_correct": 8}
    rows = FakeDevice(trials={1: trial}).report()["quality_privacy_trials"]
    assert [row["warmup"] for row in rows] == [True, False, False, False]
    assert [rows[1][name]["rate"] for name in ("document_any_phi", "utility", "abstention")] == [0.25, 0.8, 0.1]
    assert rows[3]["critical_burned_in"]["confidence_interval_95"] == pytest.approx([0, 0.2775], abs=1e-4)


def test_statistics_leave_out_the_warm_up_and_are_repeatable():
    seconds = {0: 32.0, 1: 0.25, 2: 0.5, 3: 0.75}
    report = FakeDevice(seconds=seconds).report()
    latency = report["measurements"]["latency_ms"]
    assert report["passed"]
    assert [latency[key] for key in ("n", "mean", "p95", "maximum", "p95_meaningful")] == [3, 500, 750, 750, False]
    assert 250 <= latency["mean_ci95"][0] < 500 < latency["mean_ci95"][1] <= 750
    assert report["measurements"]["throughput_units_per_second"]["maximum"] == 40
    assert report["measurements"]["process_cpu_seconds_proxy"]["mean"] == 0.25
    assert report == FakeDevice(seconds=seconds).report()
    assert report["report_digest"] != FakeDevice().report()["report_digest"]


def test_p95_is_the_nearest_rank_and_means_something_from_twenty_trials():
    device = FakeDevice(seconds={run: run / 32 for run in range(1, 21)})
    latency = device.report(make_profile(trials=20))["measurements"]["latency_ms"]
    assert (latency["p95"], latency["maximum"], latency["p95_meaningful"]) == (19000 / 32, 20000 / 32, True)


def test_the_slowest_trial_is_gated_and_the_sentence_gives_limit_and_reading():
    report = FakeDevice(seconds={2: 2.0}).report(make_profile(minimum_throughput=6))
    assert report["failure_sentences"] == {
        "latency": "Slowest trial: 2,000 ms; the limit is at most 1,000 ms.",
        "throughput": "Lowest throughput: 5 cases/s; the limit is at least 6 cases/s.",
    }


def test_a_reading_at_its_limit_passes():
    device = FakeDevice(every_sample={"rss_bytes": 100 * MIB, "thermal_level": 1, "age_s": 0.5})
    assert device.report(make_profile(maximum_latency_ms=125, minimum_throughput=80))["passed"]


UNSAFE = [
    ({"rss_bytes": 100 * MIB + 1}, "resource_budget"),
    ({"thermal_level": 2}, "resource_budget"),
    ({"device_memory_bytes": 11 * MIB}, "resource_budget"),
    ({"rss_bytes": None}, "missing_resource_evidence"),
    ({"thermal_level": None}, "missing_resource_evidence"),
    ({"device_memory_bytes": None, "device_memory_scope": None}, "missing_resource_evidence"),
    ({"age_s": 0.625}, FAULT),
    ({"age_s": -0.125}, FAULT),
]


@pytest.mark.parametrize(("sample", "code"), UNSAFE)
def test_an_unsafe_sample_before_a_run_prevents_it(sample, code):
    device = FakeDevice(every_sample=ALLOCATOR, samples={0: sample})
    report = device.report(make_profile(maximum_device_memory_bytes=10 * MIB))
    assert (device.runs, report["executed"], report["status"]) == (0, False, "failed")
    assert report["failures"] == [code, "incomplete_measurements"]


@pytest.mark.parametrize(
    ("sample", "code"),
    [
        *UNSAFE,
        ({"source_digest": OTHER}, FAULT),
        ({"rss_scope": "process_current"}, FAULT),
        ({"device_memory_scope": "allocator_current"}, FAULT),
    ],
)
@pytest.mark.parametrize(("index", "runs"), [(1, 1), (4, 2), (7, 4)])
def test_a_later_unsafe_sample_ends_the_run_and_prevents_success(sample, code, index, runs):
    device = FakeDevice(every_sample=ALLOCATOR, samples={index: sample})
    report = device.report(make_profile(maximum_device_memory_bytes=10 * MIB))
    assert (device.runs, report["passed"], report["failures"][0]) == (runs, False, code)


def test_a_leak_is_kept_when_the_sample_after_it_is_stale():
    report = FakeDevice(trials={0: {"any_phi_leaks": 1}}, samples={1: {"age_s": 9}}).report()
    assert {LEAK, FAULT} <= set(report["failures"])


def test_thermal_evidence_may_be_waived_but_heat_that_was_seen_still_counts():
    profile = make_profile(require_thermal=False)
    report = FakeDevice(samples={3: {"thermal_level": None}}).report(profile)
    assert (report["passed"], report["thermal_measured"]) == (True, False)
    assert "resource_budget" in FakeDevice(samples={3: {"thermal_level": 3}}).report(profile)["failures"]


def test_one_hot_part_fails_the_heat_gate_but_cool_parts_do_not_pass_it():
    def outcomes(level):
        device = FakeDevice(every_sample={"thermal_level": None, "partial_thermal_level": level})
        gates = device.report(make_profile(require_thermal=False))["gates"]
        return [gate["outcome"] for gate in gates if gate["name"] == "thermal"]

    assert (outcomes(0), outcomes(3)) == ([], ["failed"])


@pytest.mark.parametrize("tier", [DeviceTier.MLX, DeviceTier.CORE_ML, DeviceTier.ACCELERATOR])
def test_accelerated_tiers_need_a_budget_and_allocator_evidence(tier):
    with pytest.raises(VisionGateError, match="maximum_device_memory_bytes"):
        make_profile(tier=tier)
    profile = make_profile(tier=tier, maximum_device_memory_bytes=10 * MIB)
    assert "missing_resource_evidence" in FakeDevice(tier=tier).report(profile)["failures"]
    report = FakeDevice(tier=tier, every_sample=ALLOCATOR).report(profile)
    assert report["passed"] is report["device_memory_measured"] is True
    assert report["measurements"]["device_allocator_bytes"]["scope"] == "allocator_peak"


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"tier": DeviceTier.BROWSER}, "tier"),
        ({"local_only": False}, "local_only"),
        ({"local_only": "yes"}, "local_only"),
        ({"dataset_digest": OTHER}, "dataset_digest"),
        ({"workload_digest": OTHER}, "workload_digest"),
        *[({"provenance": replace(PROVENANCE, **{name: OTHER})}, name) for name in PROVENANCE.to_json()],
    ],
)
def test_a_workload_that_is_not_the_pinned_one_is_not_executed(change, named):
    device = FakeDevice(**change)
    report = device.report()
    assert (device.runs, report["status"]) == (0, "failed")
    assert named in report["failure_sentences"][FAULT]


def test_a_binding_that_changes_in_the_last_trial_fails():
    class Swapping(FakeDevice):
        def run(self):
            self.workload_digest = OTHER if self.runs == 3 else self.workload_digest
            return super().run()

    assert Swapping().report()["failures"] == [FAULT]


@pytest.mark.parametrize(
    "trial", [{"provenance_digest": OTHER}, {"dataset_digest": OTHER}, {"units": 11, "assessed": 11}]
)
def test_a_trial_of_something_else_fails(trial):
    report = FakeDevice(trials={2: trial}).report()
    assert (report["failures"][0], report["measured_trials"]) == (FAULT, 1)


@pytest.mark.parametrize("seconds", [0, -1, float("nan"), float("inf")])
def test_a_clock_that_does_not_move_forward_fails(seconds):
    report = FakeDevice(seconds={2: seconds}).report()
    assert report["failures"] == [FAULT, "incomplete_measurements"]
    json.dumps(report, allow_nan=False)


@pytest.mark.parametrize("part", ["run", "observe", "clock", "cpu_clock", "cancelled"])
@pytest.mark.parametrize("error", [RuntimeError, VisionGateError, SystemExit])
def test_an_exception_fails_the_profile_and_its_text_stays_out(part, error):
    def broken():
        raise error("Rose Hill")

    device = FakeDevice()
    device.run = broken if part == "run" else device.run
    report = device.report(**({} if part == "run" else {part: broken}))
    assert FAULT in report["failures"]
    assert "Rose" not in json.dumps(report)


def test_a_declared_score_is_not_a_trial():
    device = FakeDevice()
    device.run = make_trial().to_json
    assert FAULT in device.report()["failures"]


@pytest.mark.parametrize("runs", [0, 2, 4])
def test_a_cancelled_run_never_passes(runs):
    device = FakeDevice()
    report = device.report(cancelled=lambda: device.runs >= runs)
    assert (device.runs, report["passed"], report["failures"][0]) == (runs, False, "cancelled")


class Split(SplitWorkload, FakeDevice):
    cold_start_s = 2.0

    def execute(self):
        self.now += 0.125
        return Execution("pages", page_latencies_ms=(10.0, 40.0))

    def assess(self, outputs):
        self.now += 0.5
        return make_trial(any_phi_leaks=int(outputs != "pages"))


def test_judging_is_off_the_clock_for_a_split_workload():
    report = Split().report()
    assert report["passed"]
    assert report["measurements"]["latency_ms"]["maximum"] == 125
    assert report["measurements"]["page_latency_ms"]["n"] == 6


def test_an_overridden_run_is_timed_whole_and_never_bypassed():
    class Leaking(Split):
        def run(self):
            return replace(super().run(), any_phi_leaks=1)

    report = Leaking().report()
    assert (report["failures"], report["measurements"]["latency_ms"]["maximum"]) == ([LEAK], 625)


@pytest.mark.parametrize(("budget", "limit"), [("maximum_cold_start_ms", 2000), ("maximum_page_latency_ms", 40)])
def test_optional_budgets_gate_and_need_a_reading(budget, limit):
    assert Split().report(make_profile(**{budget: limit}))["passed"]
    assert Split().report(make_profile(**{budget: limit - 1}))["failures"] == ["latency"]
    assert FakeDevice().report(make_profile(**{budget: limit}))["failures"] == ["incomplete_measurements"]


def test_a_sustained_run_lasts_its_time_and_shows_drift():
    samples = {index: {"rss_bytes": (20 + index) * MIB, "temperature_celsius": 40 + index} for index in range(20)}
    device = FakeDevice(seconds=dict.fromkeys(range(5, 10), 0.5), samples=samples)
    report = device.report(make_profile(sustained_seconds=3))
    assert (report["passed"], report["measured_trials"]) == (True, 9)
    assert report["drift"]["latency_ms"] == {"early": 125, "late": 500}
    assert report["drift"]["rss_bytes"] == {"early": 25 * MIB, "late": 37 * MIB}
    assert report["drift"]["temperature_celsius"] == {"early": 45, "late": 57}
    assert FakeDevice().report()["drift"] is None


@pytest.mark.parametrize(
    ("totals", "window_s", "joules"),
    [
        (range(0, 80, 10), 0.25, 50),
        (range(0, 80, 10), 5, None),
        ([7] * 8, 0.25, None),
        ([0, 10, 20, 30, 5, 15, 25, 35], 0.25, None),
    ],
    ids=["long enough", "too short", "stuck", "went back"],
)
def test_joules_need_a_real_counter_and_a_long_enough_window(totals, window_s, joules):
    counters = [EnergyCounter(scope="whole_gpu", joules=total, minimum_window_s=window_s) for total in totals]
    report = FakeDevice(samples={index: {"energy": (counter,)} for index, counter in enumerate(counters)}).report()
    assert report["energy_measured"] is (joules is not None)
    assert [entry["joules"] for entry in report["energy"] if entry["joules"]] == ([joules] if joules else [])


def test_the_default_observer_reads_only_rss_on_the_harness_clock():
    device = FakeDevice()
    profile = make_profile(maximum_rss_bytes=2**60, require_thermal=False)
    report = run_device_profile(profile, device, clock=device.clock)
    assert (report["passed"], report["thermal_measured"], report["energy_measured"]) == (True, False, False)
    assert report["measurements"]["process_rss_bytes"]["maximum"] > 10 * MIB
    assert report["measurements"]["process_rss_bytes"]["scope"] == "process_lifetime_highwater"


def make_sample(**changes):
    return ResourceSample(**{"observed_at": 1, "rss_bytes": 1, "thermal_level": 0, "source_digest": OTHER} | changes)


@pytest.mark.parametrize(
    ("make", "field", "value"),
    [
        (make_profile, "trials", 2),
        (make_profile, "warmups", -1),
        (make_profile, "units_per_trial", True),
        (make_profile, "maximum_latency_ms", float("inf")),
        (make_profile, "minimum_throughput", float("nan")),
        (make_profile, "maximum_thermal_level", 4),
        (make_profile, "minimum_utility_rate", 1.5),
        (make_profile, "dataset_digest", "D" * 64),
        (make_profile, "tier", "gpu"),
        (make_trial, "assessed", 9),
        (make_trial, "critical_leaks", 1),
        (make_trial, "any_phi_leaks", 11),
        (make_trial, "quality_correct", 11),
        (make_trial, "utility_correct", 11),
        (make_sample, "thermal_level", 4),
        (make_sample, "rss_bytes", -1),
        (make_sample, "rss_scope", "system"),
        (make_sample, "device_memory_bytes", 1),
    ],
)
def test_records_refuse_bad_fields_by_name(make, field, value):
    with pytest.raises(VisionGateError, match=field):
        make(**{field: value})


def test_a_profile_is_immutable_and_its_digest_covers_its_budgets():
    with pytest.raises(FrozenInstanceError):
        make_profile().trials = 4
    assert make_profile().digest == make_profile().digest != make_profile(maximum_latency_ms=999).digest
