import os
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from support import candidates_on_trial as trial
from support.tools import eventually, is_gone, request_of, script

from phigate.candidates.call import call_candidate
from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker, WorkerLost
from phigate.model.errors import Unavailable, VisionGateError


def spec(name="Obedient", **options):
    return CandidateSpec(name=f"{trial.__name__}:{name}", **options)


def order(action):
    return request_of({action: b"1"})


@pytest.fixture(scope="module")
def worker():
    with Worker(spec(timeout_s=2), threads=3) as started:
        yield started


@pytest.mark.parametrize(
    ("action", "failure"), [("fail", "candidate_crashed"), ("leave", "candidate_crashed"), ("babble", "invalid_output")]
)
def test_a_fault_in_this_process_is_a_failure_and_prints_nothing(action, failure, capfd):
    assert call_candidate(trial.instance, order(action)).failure == failure
    assert capfd.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("action", "failure", "restarts"),
    [
        ("work", None, False),
        ("chatter", None, False),
        ("fail", "candidate_crashed", False),
        ("leave", "candidate_crashed", False),
        ("babble", "invalid_output", False),
        ("die", "worker_died", True),
        ("hang", "candidate_timeout", True),
    ],
)
def test_a_fault_costs_only_its_case(worker, action, failure, restarts):
    pid = worker.pid
    assert worker.process(order(action)).failure == failure
    assert is_gone(pid) == (worker.pid is None) == restarts
    assert worker.process(order("work")).pages == (b"done",)
    assert worker.call(os.getpid) == worker.pid
    assert 0 < worker.last_elapsed_s < worker.spec.timeout_s


def test_a_called_function_that_fails_says_so_without_its_text(worker):
    with pytest.raises(VisionGateError, match="ValueError") as refusal:
        worker.call(int, trial.SECRET)
    assert trial.SECRET not in str(refusal.value)
    with pytest.raises(WorkerLost, match="died"):
        worker.call(os._exit, 1)
    assert worker.call(abs, -1) == 1


def test_the_worker_is_fresh_and_light(worker):
    import phigate.model.answers  # noqa: F401

    assert not worker.call(trial.modules) & {"phigate.model.answers", "phigate.model.cases", "numpy", "PIL"}
    assert worker.call(os.getenv, "OMP_NUM_THREADS") == "3"
    assert worker.call(os.getenv, "ORT_DISABLE_TELEMETRY") == "1"
    assert worker.call(os.getsid, 0) != os.getsid(0)  # so the terminal's Ctrl-C does not reach it


@pytest.mark.parametrize("show_output", [False, True])
def test_output_is_shown_only_on_request(capfd, show_output):
    with Worker(spec(), show_output=show_output) as worker:
        worker.process(order("fail"))
    printed = capfd.readouterr()
    assert printed.out == ""
    assert (f"RuntimeError: {trial.SECRET}" in printed.err) if show_output else printed.err == ""


def test_options_reach_the_constructor_and_close_is_called(tmp_path):
    with Worker(spec("Configured", models=tmp_path, tier="browser"), threads=2) as worker:
        assert worker.call(trial.options) == (tmp_path, "browser", 2)
    assert (tmp_path / "closed").exists()


@pytest.mark.parametrize(("name", "error"), [("Broken", VisionGateError), ("Absent", Unavailable)])
def test_a_load_error_comes_back_as_its_own_kind(name, error):
    with pytest.raises(error, match=r"--show-output|install a GPU") as refusal:
        Worker(spec(name))
    assert type(refusal.value) is error
    assert trial.SECRET not in str(refusal.value)
    assert refusal.value.__context__ is None


def test_a_candidate_that_changes_is_not_started_again(tmp_path):
    (tmp_path / "weights").write_text("one")
    with Worker(spec("Weighted", models=tmp_path)) as worker:
        first = worker.provenance
        worker.process(order("die"))
        (tmp_path / "weights").write_text("two")
        assert worker.process(order("work")).failure == "worker_died"
        assert worker.provenance == first


def test_the_worker_outlives_the_thread_that_started_it():
    started = []
    thread = threading.Thread(target=lambda: started.append(Worker(spec())))
    thread.start()
    thread.join()
    with started[0] as worker:
        pid = worker.pid
        assert not eventually(lambda: is_gone(pid), seconds=0.5)


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt orphans")
@pytest.mark.parametrize("how", [signal.SIGKILL, signal.SIGINT])
def test_nothing_is_left_when_phigate_is_stopped(tmp_path, how):
    (scratch := tmp_path / "scratch").mkdir()
    note = tmp_path / "pids"
    body = f"Path({str(note)!r}).write_text(f'{{os.getpid()}} {{os.getppid()}}'); time.sleep(600)"
    program = (
        "import signal, sys; signal.signal(signal.SIGINT, signal.default_int_handler); from support.tools import *; "
        "run_command(sys.argv[1], request_of({'a': b'1'}))"
    )
    settings = {"TMPDIR": str(scratch), "PYTHONPATH": str(Path(trial.__file__).parents[1])}
    arguments = [sys.executable, "-c", program, script(tmp_path, body)]
    with subprocess.Popen(arguments, env=os.environ | settings, stderr=subprocess.DEVNULL) as parent:
        assert eventually(lambda: note.exists() and note.read_text(), seconds=60)
        parent.send_signal(how)
    assert eventually(lambda: all(is_gone(int(pid)) for pid in note.read_text().split()))
    assert eventually(lambda: not list(scratch.iterdir()))
