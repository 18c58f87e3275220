"""A workload, an observer and a clock that do as a test tells them."""

from dataclasses import dataclass, field

from phigate.edge_health import DeviceProfile, DeviceTier, DeviceTrial, ResourceSample, run_device_profile
from phigate.model.provenance import ReleaseProvenance

MIB = 2**20
UNITS = 10
DATASET, WORKLOAD, OUTPUT, SENSOR, OTHER = ("d" * 64, "c" * 64, "a" * 64, "5" * 64, "f" * 64)
PROVENANCE = ReleaseProvenance(
    model_digest="1" * 64,
    preprocessing_digest="2" * 64,
    hardware_digest="3" * 64,
    runtime_digest="4" * 64,
    model_license_digest="6" * 64,
    dataset_license_digest="7" * 64,
)


def make_profile(**changes):
    fields = {
        "tier": DeviceTier.CPU,
        "provenance": PROVENANCE,
        "dataset_digest": DATASET,
        "workload_digest": WORKLOAD,
        "reference_output_digest": OUTPUT,
        "units_per_trial": UNITS,
        "trials": 3,
        "warmups": 1,
        "maximum_latency_ms": 1000,
        "minimum_throughput": 1,
        "maximum_rss_bytes": 100 * MIB,
        "maximum_thermal_level": 1,
        "require_thermal": True,
        "minimum_quality_rate": 1.0,
        "minimum_utility_rate": 1.0,
        "maximum_abstention_rate": 0.0,
    }
    return DeviceProfile(**fields | changes)


def make_trial(**changes):
    fields = {
        "provenance_digest": PROVENANCE.digest,
        "dataset_digest": DATASET,
        "output_digest": OUTPUT,
        "units": UNITS,
        "assessed": UNITS,
        "critical_leaks": 0,
        "any_phi_leaks": 0,
        "quality_correct": UNITS,
        "utility_correct": UNITS,
        "abstentions": 0,
    }
    return DeviceTrial(**fields | changes)


@dataclass
class FakeDevice:
    """`trials`, `seconds` and `samples` give what differs from the usual, by the index of the run or sample."""

    trials: dict = field(default_factory=dict)
    seconds: dict = field(default_factory=dict)
    samples: dict = field(default_factory=dict)
    every_sample: dict = field(default_factory=dict)
    # How far the clock moves each time that it is read.
    tick_s: float = 0.0
    tier: DeviceTier = DeviceTier.CPU
    local_only: bool = True
    provenance: ReleaseProvenance = PROVENANCE
    dataset_digest: str = DATASET
    workload_digest: str = WORKLOAD
    now: float = 64.0
    runs: int = 0
    observed: int = 0

    def clock(self):
        self.now += self.tick_s
        return self.now

    def run(self):
        index, self.runs = self.runs, self.runs + 1
        self.now += self.seconds.get(index, 0.125)
        return make_trial(**self.trials.get(index, {}))

    def observe(self):
        index, self.observed = self.observed, self.observed + 1
        fields = {"rss_bytes": 50 * MIB, "thermal_level": 0, "source_digest": SENSOR}
        fields |= self.every_sample | self.samples.get(index, {})
        return ResourceSample(observed_at=self.clock() - fields.pop("age_s", 0), **fields)

    def report(self, profile=None, **options):
        options = {"observe": self.observe, "clock": self.clock, "cpu_clock": lambda: self.now / 2} | options
        return run_device_profile(profile or make_profile(), self, **options)
