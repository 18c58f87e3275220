"""Stopping, resuming, dying workers and clusters."""

import errno
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest
from support.control_runs import report_in

from phigate.openphi_vision.run_folder import RunFolder
from phigate.pool import ProcessPool

RUN = ("run", "slow:Slow", "--suite", "controls", "--tracks", "image,cross_document", "--cases-per-track", "8")
# It waits while the file `gate` exists and some cases are done, so that a test can act in the middle of a run.
SLOW = """
import os, time
from phigate.redactor.control import SyntheticVisionControl

class Slow(SyntheticVisionControl):
    calls = 0

    def process(self, request):
        self.calls += 1
        while self.calls > 2 and os.path.exists({gate!r}):
            time.sleep(0.02)
        return super().process(request)
"""


@pytest.fixture
def gate(phigate, tmp_path):
    Path("slow.py").write_text(SLOW.format(gate=str(tmp_path / "gate")))
    return tmp_path / "gate"


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def start_and_stall(gate, *options):
    gate.touch()
    process = subprocess.Popen(
        [sys.executable, "-m", "phigate", *RUN, "--out", "r", *options],
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a shell's background job ignores it
    )
    journal = Path("r/journal.jsonl")
    wait_until(lambda: process.poll() is not None or (journal.exists() and journal.read_text().count("\n") >= 4))
    assert process.poll() is None
    return process


def assert_same_as_an_undisturbed_run(phigate):
    assert phigate(*RUN, "--out", "whole").status == 0
    assert report_in("r") == report_in("whole")
    assert phigate("verify", "r").status == 0


@pytest.mark.parametrize(("stop", "status"), [(signal.SIGINT, 3), (signal.SIGTERM, 3), (signal.SIGKILL, -9)])
def test_a_stopped_run_fails_and_resumes_to_the_same_report(phigate, gate, stop, status):
    process = start_and_stall(gate, "--jobs", "2")
    children = psutil.Process(process.pid).children(recursive=True)
    (os.killpg if stop == signal.SIGINT else os.kill)(process.pid, stop)
    assert process.wait() == status
    wait_until(lambda: not any(child.is_running() and child.status() != psutil.STATUS_ZOMBIE for child in children))
    assert (report_in("r")["passed"], report_in("r")["interrupted"]) == (False, True)
    with Path("r/journal.jsonl").open("a") as journal:
        journal.write('{"index": 15, "res')
    gate.unlink()
    assert phigate(*RUN, "--out", "r", "--resume", "--jobs", 1).status == 0
    assert Path("r/journal.jsonl").read_text().count("\n") == 16
    assert_same_as_an_undisturbed_run(phigate)


def test_a_full_disk_stops_the_run_which_can_be_resumed(phigate, gate, monkeypatch):
    def append_until_full(folder, finished):
        if finished.index == 5:
            raise OSError(errno.ENOSPC, "No space left on device")
        append(folder, finished)

    append = RunFolder.append
    with monkeypatch.context() as patch:
        patch.setattr(RunFolder, "append", append_until_full)
        done = phigate(*RUN, "--out", "r")
    assert done.status == 3
    assert "No space left" in done.text
    assert "--resume" in done.text
    assert phigate(*RUN, "--out", "r", "--resume").status == 0
    assert_same_as_an_undisturbed_run(phigate)


def test_resume_refuses_a_changed_candidate_corpus_or_policy(phigate, gate):
    Path("p.toml").write_text("minimum_utility_rate = 0.5")
    phigate(*RUN, "--out", "r", "--jobs", 1)
    before = report_in("r")
    changes = {
        "corpus": (*RUN, "--seed", 1),
        "policy": (*RUN, "--policy", "p.toml"),
        "candidate": ("run", "--command", "cp {input} {output}", *RUN[2:]),
    }
    for what, arguments in changes.items():
        done = phigate(*arguments, "--out", "r", "--resume", "--jobs", 1)
        assert done.status == 2
        assert what in done.text
    assert report_in("r") == before


def test_a_process_that_dies_fails_its_case_alone(gate):
    process = start_and_stall(gate, "--jobs", "2")
    next(child for child in psutil.Process(process.pid).children() if child.children()).kill()
    gate.unlink()
    assert process.wait() == 3
    assert [case["failure"] for case in report_in("r")["cases"] if case["status"] != "assessed"] == ["worker_died"]
    assert report_in("r")["executed_cases"] == 16


def test_the_pool_gives_each_process_the_state():
    with ProcessPool(2, jobs=2) as pool:
        assert dict(pool.map(pow, range(5))) == {0: 1, 1: 2, 2: 4, 3: 8, 4: 16}
        assert pool.each(str) == ["2", "2"]


def test_a_cluster_that_loses_a_worker_gives_the_same_report(phigate, gate):
    distributed = pytest.importorskip("distributed")
    with distributed.LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0") as cluster:
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address, "--nthreads", "1"]
        workers = [subprocess.Popen([*command, "--no-nanny", "--no-dashboard", "--host", "127.0.0.1"]) for _ in "ab"]
        try:
            cluster.wait_for_workers(2, timeout=120)
            process = start_and_stall(gate, "--scheduler", cluster.scheduler_address)
            workers[0].kill()
            gate.unlink()
            assert process.wait(timeout=120) == 0
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()
    assert_same_as_an_undisturbed_run(phigate)
