"""The inside of a worker: it loads one candidate, then runs the functions that phigate sends."""

import os
import socket
import time
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from phigate.candidates.call import call_candidate
from phigate.candidates.channel import WorkerChannel
from phigate.candidates.command import CommandCandidate
from phigate.candidates.isolation import Network
from phigate.candidates.load import load_candidate
from phigate.candidates.spec import CandidateSpec
from phigate.model.errors import Unavailable, VisionGateError
from phigate.model.exchange import CandidateFailure, VisionCandidate, VisionInput, VisionOutput
from phigate.model.provenance import ReleaseProvenance


class Ready(NamedTuple):
    pid: int
    network: Network
    provenance: ReleaseProvenance


class _Loaded:
    network: Network
    candidate: Any = None


def serve(end: socket.socket, network: Network) -> None:
    _Loaded.network = network
    channel = WorkerChannel(end)
    try:
        with suppress(EOFError, ConnectionError):
            while True:
                _answer(channel)
        if close := getattr(_Loaded.candidate, "close", None):
            close()
    except BaseException:
        traceback.print_exc()
    os._exit(0)  # threads that the candidate left running must not keep us alive


def _answer(channel: WorkerChannel) -> None:
    function: Callable[..., Any]
    function, arguments = channel.receive()
    try:
        channel.send(function(*arguments))
    except VisionGateError as error:
        # As a plain error of ours, since phigate may be unable to import a subclass.
        channel.send((Unavailable if isinstance(error, Unavailable) else VisionGateError)(str(error)))
    except Exception as error:
        traceback.print_exc()
        channel.send(VisionGateError(f"the worker failed ({type(error).__name__}); --show-output shows why"))


def loaded_candidate() -> VisionCandidate:
    """The worker's candidate, for functions that are run through `Worker.call`."""
    candidate: VisionCandidate = _Loaded.candidate
    return candidate


def current_provenance() -> ReleaseProvenance:
    """What the candidate says of itself now, which may differ from what it said when it was loaded."""
    return loaded_candidate().provenance


def load(spec: CandidateSpec, threads: int) -> Ready:
    _Loaded.candidate = load_candidate(spec, threads=threads)
    return Ready(os.getpid(), _Loaded.network, current_provenance())


def edits_in_place() -> bool:
    return bool(_Loaded.candidate.in_place)


def run_batch(input_dir: Path, output_dir: Path, cases: int) -> tuple[CandidateFailure | None, float]:
    """How the command failed, if it did, and the seconds that it took."""
    command: CommandCandidate = _Loaded.candidate
    return command.run_batch(input_dir, output_dir, cases), command.last_elapsed_s


def process(request: VisionInput) -> tuple[VisionOutput, float]:
    """The output, and the seconds that the candidate took."""
    candidate = loaded_candidate()
    started = time.perf_counter()
    # Our stderr leads nowhere unless the user asked to see it.
    output = call_candidate(candidate, request, show_errors=True)
    elapsed_s = time.perf_counter() - started
    # Copying a command's files in and out is our work, not the tool's.
    return output, candidate.last_elapsed_s if isinstance(candidate, CommandCandidate) else elapsed_s
