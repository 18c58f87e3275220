"""The tiers' runtimes beside onnxruntime, and the whole check of the CUDA tier.

`python -m benchmarks.tiers --cuda` needs an NVIDIA GPU. `--browser` goes through the same steps without one.
"""

import argparse
import json
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing, suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from benchmarks.ratio import Ratio, cpu_seconds, wall_seconds
from phigate.cli import status
from phigate.model.errors import Unavailable
from phigate.model.tiers import DeviceTier
from phigate.runtimes.availability import describe_tier
from phigate.runtimes.extras import require_extra
from phigate.runtimes.graph.walker import GraphModel
from phigate.runtimes.registry import open_runtime
from phigate.runtimes.weights import detector_model, find_weights

FRAME = (1, 3, 480, 640)
CPU_THREADS = 2
CUDA_GOAL = 20
# NVML's energy counter steps every 100 ms, so a short window would be mostly rounding.
SUSTAIN_S = 20


def measure(seed: int) -> Iterator[Ratio]:
    """A tier whose libraries are not installed is left out."""
    frame = np.random.default_rng(seed).uniform(-1, 1, FRAME).astype(np.float32)
    detector = detector_model(find_weights())
    native = partial(open_runtime(DeviceTier.CPU, threads=1).load(detector), frame)
    with suppress(Unavailable), closing(open_runtime(DeviceTier.BROWSER, threads=1)) as browser:
        detecting_s = wall_seconds(partial(browser.load(detector), frame), repeats=4)
        moving_s = wall_seconds(partial(browser.load(_channel_mean()), frame), repeats=8)
        yield Ratio("browser tier: detecting on a frame", detecting_s, "the cpu tier", wall_seconds(native))
        yield Ratio("browser tier: moving a frame in and out", moving_s, "detecting on it", detecting_s, 0.1)
    with suppress(Unavailable):
        require_extra("cuda")
        import torch

        from phigate.runtimes.torch_cuda import torch_table

        torch.set_num_threads(1)
        walking_s = cpu_seconds(partial(GraphModel(detector, torch_table("cpu")), frame))
        yield Ratio("graph walker: detecting with PyTorch on a CPU", walking_s, "the cpu tier", cpu_seconds(native))


def _channel_mean() -> bytes:
    """A model with the detector's input and output sizes, and next to no work."""
    ends = [[helper.make_tensor_value_info(name, TensorProto.FLOAT, ["n", name, "h", "w"])] for name in "xy"]
    graph = helper.make_graph([helper.make_node("ReduceMean", ["x"], ["y"], axes=[1])], "mean", *ends)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", 11)], ir_version=10).SerializeToString()


def check_tier(tier: DeviceTier, folder: Path, *, cases_per_track: int) -> int:
    """Profile the reference on `tier` and on two CPU threads, on one corpus. Gives an exit status."""
    try:
        # In a process that ends, since this one must hold no part of the GPU while it is measured.
        with ProcessPoolExecutor(max_workers=1) as pool:
            print(pool.submit(describe_tier, tier).result())
            detector_speedup = pool.submit(_detector_speedup, tier).result()
    except Unavailable as error:
        print(f"Not run: {error}")
        return status.NOT_RUN
    folder.mkdir(parents=True, exist_ok=True)
    _phigate(folder, f"corpus corpus --suite clinical --cases-per-track {cases_per_track}", writes="corpus")
    baseline = _profile(folder, DeviceTier.CPU, f"--threads {CPU_THREADS} --corpus corpus")
    report = _profile(folder, tier, "--reference cpu.toml --parity decisions")
    pages = len(list(folder.glob("corpus/inputs/*/*")))
    pages_per_s, cpu_pages_per_s = pages / _trial_seconds(report), pages / _trial_seconds(baseline)
    speedup = pages_per_s / cpu_pages_per_s
    peak_bytes = report["measurements"]["device_allocator_bytes"]["maximum"]
    energy = next((entry for entry in report["energy"] if entry["scope"] == "whole_gpu" and entry["joules"]), None)
    print(f"\n{tier}: {pages_per_s:.2f} pages a second; the profile {report['status']}")
    print(f"{CPU_THREADS} CPU threads: {cpu_pages_per_s:.2f} pages a second")
    print(f"Ratio: {speedup:.2f} (the goal on CUDA is {CUDA_GOAL})")
    print(f"Ratio for the detector alone, in full batches: {detector_speedup:.2f}")
    print("Allocator peak:", f"{peak_bytes / 2**20:.0f} MiB" if peak_bytes else "not measured")
    print("GPU energy:", f"{energy['joules']:.0f} J in {energy['window_s']:.1f} s" if energy else "not measured")
    print(f"Profiles and reports: {folder}")
    complete = tier is not DeviceTier.ACCELERATOR or (speedup >= CUDA_GOAL and peak_bytes and energy)
    return status.PASSED if report["passed"] and complete else status.FAILED


def _detector_speedup(tier: DeviceTier) -> float:
    """What the device itself gains, apart from the redactor's work on the CPU."""
    seconds_per_frame = []
    for each in (DeviceTier.CPU, tier):
        with closing(open_runtime(each, threads=CPU_THREADS)) as runtime:
            frames = np.zeros((runtime.batch_size, *FRAME[1:]), np.float32)
            model = runtime.load(detector_model(find_weights()))
            seconds_per_frame.append(wall_seconds(partial(model, frames), repeats=5) / len(frames))
    return seconds_per_frame[0] / seconds_per_frame[1]


def _profile(folder: Path, tier: DeviceTier, options: str) -> Any:
    _phigate(folder, f"pin --tier {tier} {options} --out {tier}.toml", writes=f"{tier}.toml")
    report = _phigate(folder, f"profile {tier}.toml --sustain {SUSTAIN_S} --out {tier}", writes=f"{tier}/report.json")
    return json.loads(report.read_bytes())


def _phigate(folder: Path, arguments: str, *, writes: str) -> Path:
    """A failed gate still leaves its figures, so only a usage error or a missing file ends the check."""
    print(f"\n$ phigate {arguments}", flush=True)
    exit_status = subprocess.run([sys.executable, "-m", "phigate", *arguments.split()], cwd=folder).returncode
    if exit_status in {status.USAGE, status.NOT_RUN} or not (folder / writes).exists():
        sys.exit(exit_status or status.FAILED)
    return folder / writes


def _trial_seconds(report: Any) -> float:
    mean_ms = report["measurements"]["latency_ms"]["mean"]
    if not mean_ms:  # no trial finished, and the profile has said why
        sys.exit(status.FAILED)
    return mean_ms / 1000


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    which = parser.add_mutually_exclusive_group(required=True)
    which.add_argument("--cuda", dest="tier", action="store_const", const=DeviceTier.ACCELERATOR)
    which.add_argument("--browser", dest="tier", action="store_const", const=DeviceTier.BROWSER)
    parser.add_argument("--cases-per-track", type=int, default=3)
    parser.add_argument("--out", type=Path, help="a new folder for the profiles and reports")
    options = parser.parse_args()
    folder = options.out or Path(tempfile.mkdtemp(prefix="phigate-tiers-"))
    return check_tier(options.tier, folder, cases_per_track=options.cases_per_track)


if __name__ == "__main__":
    sys.exit(main())
