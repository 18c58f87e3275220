"""The reference redactor, warm, against its own models' inference and against Presidio.

Presidio is timed if it is installed here, or if PHIGATE_PRESIDIO_PYTHON names the Python of an environment that has
both it and phigate.
"""

import json
import os
import pickle
import subprocess
import sys
import time
from collections.abc import Iterator, Sequence
from unittest.mock import patch

from benchmarks.ratio import Ratio, cpu_seconds
from phigate.candidates.adapters.presidio import Presidio
from phigate.model.exchange import VisionCandidate, VisionInput

# For each track: its name in the table, how many cases to time, and the highest ratio to Presidio that we aim for.
TRACKS = {
    "image": ("frames and radiographs", 10, 0.5),
    "dicom_preview": ("DICOM", 8, 0.5),
    "document": ("letters", 4, 1.0),
}

Requests = dict[str, Sequence[VisionInput]]


def measure(seed: int) -> Iterator[Ratio]:
    from phigate.corpus.generated import GeneratedCorpus
    from phigate.redactor.reference import ReferenceRedactor
    from phigate.runtimes.onnx_runtime import CpuRuntime

    requests: Requests = {}
    for track, (_, count, _) in TRACKS.items():
        corpus = GeneratedCorpus(suite="clinical", seed=seed, tracks=(track,), cases_per_track=count)
        requests[track] = [corpus.case(index).request for index in range(count)]
    inference = _Stopwatch()
    load = CpuRuntime.load
    with patch.object(CpuRuntime, "load", lambda runtime, model: inference.around(load(runtime, model))):
        redactor = ReferenceRedactor()
    peer = _presidio_seconds(requests)
    for track, (name, _, target) in TRACKS.items():
        redactor.process(requests[track][0])
        inference.seconds = 0
        ours = _seconds_per_page(redactor, requests[track])
        what = f"reference, a page of {name}"
        yield Ratio(what, ours, "its models' inference alone", inference.seconds / _pages(requests[track]))
        if peer:
            yield Ratio(what, ours, "Presidio", peer[track], target)


class _Stopwatch:
    seconds = 0.0

    def around(self, model):
        def timed(batch):
            started = time.process_time()
            output = model(batch)
            self.seconds += time.process_time() - started
            return output

        return timed


def _pages(requests: Sequence[VisionInput]) -> int:
    return sum(len(request.assets) for request in requests)


def _seconds_per_page(candidate: VisionCandidate, requests: Sequence[VisionInput]) -> float:
    return cpu_seconds(lambda: [candidate.process(request) for request in requests], repeats=1) / _pages(requests)


def _presidio_seconds(requests: Requests) -> dict[str, float] | None:
    python = os.environ.get("PHIGATE_PRESIDIO_PYTHON") or (None if Presidio.missing() else sys.executable)
    if not python:
        return None
    # Tesseract's spare threads spin, which would count against it.
    environment = os.environ | {"OMP_THREAD_LIMIT": "1"}
    done = subprocess.run(
        [python, "-m", __name__], input=pickle.dumps(requests), env=environment, capture_output=True, check=True
    )
    return json.loads(done.stdout.splitlines()[-1])


def _time_presidio(requests: Requests) -> dict[str, float]:
    presidio = Presidio()
    for group in requests.values():
        presidio.process(group[0])
    return {track: _seconds_per_page(presidio, group) for track, group in requests.items()}


if __name__ == "__main__":
    print(json.dumps(_time_presidio(pickle.load(sys.stdin.buffer))))
