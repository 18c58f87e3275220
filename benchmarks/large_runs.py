"""A run of 3,850 cases: its time and memory against a tenth of it, two jobs against one, and a kill and a resume.

The candidate is `cp`, on the clinical suite. It is quick and leaks every identifier, so phigate's share of the work and
the size of its report are at their largest. Wall time is what counts here: use a quiet machine with two cores.
"""

import json
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks.ratio import Ratio

_LARGE = 550
_KILL_AFTER_CASES = 3500


class Run(NamedTuple):
    seconds: float
    peak_mib: float
    digest: str


def measure(seed: int) -> Iterator[Ratio]:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        alone, small = (_run(folder, seed, _LARGE // 10, jobs) for jobs in (1, 2))
        _expect(alone.digest == small.digest, "the report depends on --jobs")
        yield Ratio("385 cases, two jobs", small.seconds, "one job", alone.seconds, target=1 / 1.7)
        large = _run(folder, seed, _LARGE, 2)
        yield Ratio("3,850 cases", large.seconds, "385 cases", small.seconds, target=12)
        yield Ratio("3,850 cases, peak memory", large.peak_mib, "385 cases", small.peak_mib, target=1.25, unit="MiB")
        resumed = _run(folder, seed, _LARGE, 2, kill_after=_KILL_AFTER_CASES)
        _expect(resumed.digest == large.digest, "a resumed run has another report_digest")
        yield Ratio("3,850 cases, killed and resumed to the same digest", resumed.seconds, "not killed", large.seconds)


def _run(folder: Path, seed: int, cases_per_track: int, jobs: int, kill_after: int | None = None) -> Run:
    shutil.rmtree(folder, ignore_errors=True)
    options = f"--suite clinical --seed {seed} --cases-per-track {cases_per_track} --jobs {jobs} --resume"
    tool = ["--command", "cp {input} {output}"]
    command = [sys.executable, "-m", "phigate", "run", *tool, "--out", str(folder), *options.split()]
    started, peak = time.perf_counter(), 0
    if kill_after:
        process = psutil.Popen(command, stdout=subprocess.DEVNULL)
        while process.poll() is None and len(list(folder.glob("exports/*"))) < kill_after:
            time.sleep(1)
        _expect(process.poll() is None, "the run ended before it could be killed")
        process.kill()
        process.wait()
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        peak = max(peak, _tree_bytes(process))
        time.sleep(0.25)
    seconds = time.perf_counter() - started
    report = json.loads((folder / "report.json").read_text())
    _expect(not report["interrupted"], "the run did not finish")
    return Run(seconds, peak / 2**20, report["report_digest"])


def _tree_bytes(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return sum(member.memory_info().rss for member in (process, *process.children(recursive=True)))
    return 0


def _expect(holds: bool, fault: str) -> None:
    if not holds:
        raise RuntimeError(fault)
