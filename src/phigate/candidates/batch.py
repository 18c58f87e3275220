"""A command that is called once, on a folder that holds every case's files."""

import shutil
from collections.abc import Mapping
from pathlib import Path

from phigate.candidates import serve
from phigate.candidates.isolation import Network
from phigate.candidates.leftovers import FolderWatch, Leftovers
from phigate.candidates.spec import CandidateSpec
from phigate.candidates.whole_corpus import Delivery
from phigate.candidates.worker import Worker, WorkerLost
from phigate.model.provenance import ReleaseProvenance
from phigate.pool import Progress


class BatchTool:
    label = "batch"
    _worker: Worker | None = None

    def __init__(self, spec: CandidateSpec, *, show_output: bool = False) -> None:
        self._spec = spec
        self._show_output = show_output
        self.tool_name = spec.tool_name

    def start(self) -> tuple[ReleaseProvenance, Network]:
        self._worker = Worker(self._spec, show_output=self._show_output)
        return self._worker.provenance, self._worker.network

    def deliver(self, cases: Mapping[str, Path], scratch: Path, progress: Progress) -> Delivery:
        assert self._worker
        inputs, outputs = scratch / "in", scratch / "out"
        for case_id, folder in cases.items():
            shutil.copytree(folder, inputs / case_id)
        outputs.mkdir()
        exports = inputs if self._worker.call(serve.edits_in_place) else outputs
        elsewhere, beside = Leftovers([scratch]), FolderWatch(scratch, "beside-the-inputs", ignored=[exports])
        try:
            failure, seconds = self._worker.call(serve.run_batch, inputs, outputs, len(cases), timeouts=len(cases))
        except WorkerLost as error:
            failure, seconds = error.failure, 0.0
        left = [*elsewhere.changes(self._worker.temporary_folder), *beside.changes()]
        elsewhere.close()
        beside.close()
        # Nothing says at which case it failed.
        failures = dict.fromkeys(cases, failure) if failure else {}
        return Delivery(exports, failures, leftovers=left, seconds=None if failure else seconds)

    def close(self) -> None:
        if self._worker:
            self._worker.close()
