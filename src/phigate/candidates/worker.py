"""A candidate in a process of its own: no network, no answers, a timeout, and a new process after a crash."""

import json
import os
import pickle
import socket
import subprocess
import sys
import time
import weakref
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar

from phigate.candidates import serve
from phigate.candidates.channel import WorkerChannel
from phigate.candidates.scratch import private_folder, remove_folder
from phigate.candidates.spec import CandidateSpec
from phigate.model.errors import Unavailable, VisionGateError
from phigate.model.exchange import CandidateFailure, VisionInput, VisionOutput
from phigate.model.record import require

Result = TypeVar("Result")

# Loading models may take longer than a case is allowed to.
_LEAST_LOAD_TIMEOUT_S = 120.0
# A command is ended inside the worker, which then still has to collect what the tool wrote.
_COMMAND_GRACE_S = 60.0
_LONGEST_WAIT_S = 1e6
_CLOSE_TIMEOUT_S = 10.0
_THREAD_CAPS = (
    "OMP_NUM_THREADS",
    "OMP_THREAD_LIMIT",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "OPENCV_FOR_THREADS_NUM",
)
# Our import path goes in an argument: PYTHONPATH would also reach tools from other environments.
_BOOT = (
    "import json, sys; sys.path[:], *arguments = json.loads(sys.argv.pop()); "
    "from phigate.candidates.supervisor import main; main(*arguments)"
)


class WorkerLost(VisionGateError):
    """The worker's process hung or died. The next request starts a new one."""

    def __init__(self, failure: CandidateFailure) -> None:
        super().__init__(failure)
        self.failure = failure

    def __str__(self) -> str:
        fate = "did not answer in time" if self.failure == "candidate_timeout" else "died"
        return f"the candidate's process {fate}; --show-output shows what it printed"


class Worker:
    """Starts the candidate at once, so that one which can't be loaded is an error before any case runs."""

    local_only = True

    def __init__(self, spec: CandidateSpec, *, threads: int = 1, show_output: bool = False) -> None:
        if os.name != "posix":
            raise Unavailable("a worker process needs Linux or macOS; on Windows, use WSL, or `phigate score`")
        self.spec = spec
        self._threads = threads
        self._show_output = show_output
        self.last_elapsed_s = 0.0
        self._start()

    @property
    def pid(self) -> int | None:
        """The process that holds the candidate, or None while there is none. All that it starts stays below it."""
        return self._pid if self._process.running else None

    @property
    def temporary_folder(self) -> Path:
        """The candidate's $TMPDIR. A new process gets a new one."""
        return self._process.scratch

    def process(self, request: VisionInput) -> VisionOutput:
        started = time.perf_counter()
        try:
            output, self.last_elapsed_s = self.call(serve.process, request, timeouts=len(request.assets))
        except VisionGateError as error:
            self.last_elapsed_s = time.perf_counter() - started
            return VisionOutput(failure=error.failure if isinstance(error, WorkerLost) else "worker_died")
        return output

    def call(self, function: Callable[..., Result], *arguments: object, timeouts: int = 1) -> Result:
        """Run an importable function in the worker. Raises `WorkerLost` if the process hangs or dies meanwhile.

        A command may take the spec's timeout `timeouts` times over, since it may be called for each file.
        """
        if not self._process.running:
            self._restart()
        timeout_s = self.spec.timeout_s * timeouts + _COMMAND_GRACE_S if self.spec.command else self.spec.timeout_s
        result: Result = self._process.ask(function, arguments, timeout_s)
        return result

    def close(self) -> None:
        self._process.stop(patience_s=_CLOSE_TIMEOUT_S)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_exception: object) -> None:
        self.close()

    def _start(self) -> None:
        started = time.perf_counter()
        self._process = _Process(self._threads, self._show_output, isolated=self.spec.network == "none")
        timeout_s = max(self.spec.timeout_s, _LEAST_LOAD_TIMEOUT_S)
        try:
            self._pid, self.network, self.provenance = self._load(timeout_s)
        except VisionGateError:
            self.close()
            raise
        self.cold_start_s = time.perf_counter() - started

    def _load(self, timeout_s: float) -> serve.Ready:
        ready: serve.Ready = self._process.ask(serve.load, (self.spec, self._threads), timeout_s)
        return ready

    def _restart(self) -> None:
        self._process.stop()
        first = self.provenance, self.network, self.cold_start_s
        self._start()
        unchanged = (self.provenance, self.network) == first[:2]
        self.provenance, self.network, self.cold_start_s = first
        if not unchanged:
            self.close()
        require(unchanged, "the candidate changed during the run; run it again")


class _Process:
    """One life of a worker: its supervisor, its channel and its temporary folder."""

    def __init__(self, threads: int, show_output: bool, *, isolated: bool) -> None:
        scratch = self.scratch = private_folder()
        ours, theirs = socket.socketpair()
        self._channel = WorkerChannel(ours)
        boot = [[str(folder) for folder in sys.path], theirs.fileno(), os.getpid(), str(scratch), isolated]
        output = 2 if show_output else subprocess.DEVNULL  # stderr for both, which leaves stdout to the summary
        settings = {"TMPDIR": str(scratch), "ORT_DISABLE_TELEMETRY": "1"} | dict.fromkeys(_THREAD_CAPS, str(threads))
        with theirs:
            self._supervisor = subprocess.Popen(
                [sys.executable, "-P", "-u", "-c", _BOOT, json.dumps(boot)],
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                env=os.environ | settings,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # out of reach of the terminal's Ctrl-C
            )
        self._clean_up = weakref.finalize(self, _clean_up, os.getpid(), self._supervisor, self._channel, scratch)

    @property
    def running(self) -> bool:
        return self._supervisor.poll() is None

    def ask(self, function: Callable[..., object], arguments: tuple[object, ...], timeout_s: float) -> Any:
        timeout_s = min(timeout_s, _LONGEST_WAIT_S)
        try:
            self._channel.send((function, arguments), timeout_s=timeout_s)
            answer = self._channel.receive(timeout_s=timeout_s)
        except (OSError, EOFError, pickle.UnpicklingError) as error:
            self.stop()
            answer = WorkerLost("candidate_timeout" if isinstance(error, TimeoutError) else "worker_died")
        except BaseException:  # such as Ctrl-C: a late answer must not be taken for the next request's
            self.stop()
            raise
        if isinstance(answer, VisionGateError):
            raise answer
        return answer

    def stop(self, *, patience_s: float = 0) -> None:
        """End the worker and all that it started. Given patience, the candidate may first close itself."""
        if patience_s:
            self._channel.close()
            with suppress(subprocess.TimeoutExpired):
                self._supervisor.wait(patience_s)
        self._clean_up()


def _clean_up(owner: int, supervisor: "subprocess.Popen[bytes]", channel: WorkerChannel, scratch: Path) -> None:
    if os.getpid() == owner:  # a forked copy of phigate must leave its parent's worker alone
        supervisor.terminate()
        supervisor.wait()
        channel.close()
        remove_folder(scratch)
