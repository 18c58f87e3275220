"""What the device harness adds to a workload that takes 100 ms."""

import time
import timeit
from collections.abc import Iterator
from contextlib import closing
from statistics import median

from benchmarks.ratio import Ratio, cpu_seconds
from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker
from phigate.edge_health import DeviceProfile, DeviceTier, DeviceTrial, run_device_profile
from phigate.edge_health.monitor import Monitor
from phigate.model.digests import digest_json
from phigate.model.provenance import ReleaseProvenance

WORKLOAD_S = 0.1
TRIALS = 20


class Sleeper:
    """Sleeps, so that all the CPU time spent in a run is the harness's."""

    tier = DeviceTier.CPU
    local_only = True

    def __init__(self, seed: int) -> None:
        self.provenance = ReleaseProvenance.from_files(model=[])
        self.dataset_digest = self.workload_digest = digest_json(str(seed))
        self.own_times_s: list[float] = []
        self.trial = DeviceTrial(
            provenance_digest=self.provenance.digest,
            dataset_digest=self.dataset_digest,
            output_digest=self.dataset_digest,
            **dict.fromkeys(("units", "assessed", "quality_correct", "utility_correct"), 1),
            **dict.fromkeys(("critical_leaks", "any_phi_leaks", "abstentions"), 0),
        )

    def run(self) -> DeviceTrial:
        started = time.perf_counter()
        time.sleep(WORKLOAD_S)
        self.own_times_s.append(time.perf_counter() - started)
        return self.trial

    def profile(self) -> DeviceProfile:
        return DeviceProfile(
            tier=self.tier,
            provenance=self.provenance,
            dataset_digest=self.dataset_digest,
            workload_digest=self.workload_digest,
            reference_output_digest=self.trial.output_digest,
            units_per_trial=1,
            trials=TRIALS,
            warmups=0,
            maximum_latency_ms=60_000,
            minimum_throughput=0,
            maximum_rss_bytes=2**40,
            maximum_thermal_level=3,
            require_thermal=False,
            minimum_quality_rate=1,
            minimum_utility_rate=1,
            maximum_abstention_rate=0,
        )


def measure(seed: int) -> Iterator[Ratio]:
    workload = Sleeper(seed)
    report = run_device_profile(workload.profile(), workload)
    assert report["passed"]
    latencies_s = [run["latency_ms"] / 1000 for run in report["raw"]["runs"]]
    added_s = median(latency - own for latency, own in zip(latencies_s, workload.own_times_s, strict=True))
    yield Ratio("device harness: time added to a trial's latency", added_s, "a 100 ms workload", WORKLOAD_S, 0.01)

    spent_s = cpu_seconds(lambda: run_device_profile(workload.profile(), workload), repeats=2) / TRIALS
    yield Ratio("device harness: all its CPU for a trial, report too", spent_s, "a 100 ms workload", WORKLOAD_S, 0.01)

    with Worker(CandidateSpec(name="control")) as worker:
        yield from _watching(worker)


def _watching(worker: Worker) -> Iterator[Ratio]:
    """`phigate profile` watches the worker from another process, which can slow it only by contending for a core."""

    def spin_s(loops: int) -> float:
        return worker.call(timeit.timeit, "pass", "pass", time.perf_counter, loops)

    loops = int(WORKLOAD_S / min(spin_s(10**5) for _ in range(10)) * 10**5)
    alone_s, watched_s = [], []
    for _ in range(TRIALS):
        alone_s.append(spin_s(loops))
        with closing(Monitor(worker)):
            watched_s.append(spin_s(loops))
    yield Ratio("device harness: 100 ms of work in a watched worker", min(watched_s), "unwatched", min(alone_s), 1.01)

    with closing(Monitor(worker)):
        watcher_s = cpu_seconds(lambda: time.sleep(WORKLOAD_S * TRIALS), repeats=2) / TRIALS
    yield Ratio("device harness: the watcher's own CPU, in another process", watcher_s, "a 100 ms workload", WORKLOAD_S)
