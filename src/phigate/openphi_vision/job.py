"""What a pool's process does for one case: make it, get its exports, store them and judge them."""

import errno
import shutil
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from phigate.candidates.exports import read_exports, stored_form, write_exports
from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker
from phigate.model.digests import digest_json
from phigate.model.exchange import VisionInput, VisionOutput
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import Amount, Count, Digest, Record
from phigate.openphi_vision.assemble import harness_digest
from phigate.openphi_vision.judge import Judge
from phigate.openphi_vision.report import CaseResult, Isolation

_NOT_KNOWN = digest_json("exports made elsewhere")
_FULL_BELOW_BYTES = 16 * 2**20
# A cluster's worker may run several cases at once, each on its own thread.
_workers: dict[tuple[CandidateSpec, int], Worker] = {}


class Setup(Record):
    """What must be the same for every case of a run, on every machine, before and after a resume."""

    provenance: ReleaseProvenance
    network_isolation: Isolation
    harness_digest: Digest


class Finished(Record):
    """One line of a run's journal."""

    index: Count
    result: CaseResult
    # The candidate's own time on the case's input files. Exports made elsewhere have none.
    seconds: Amount | None
    pages: Count


@dataclass(frozen=True)
class Outcome:
    finished: Finished
    setup: Setup
    # Sent back only by a job that has nowhere to store it.
    output: VisionOutput | None


@dataclass(frozen=True)
class Job:
    judge: Judge
    # The candidate to run, or a folder of exports made elsewhere.
    origin: CandidateSpec | Path
    # Where exports are stored, if this process shares a disk with the run folder.
    exports: Path | None
    show_output: bool = False

    def setup(self) -> Setup:
        """Load the candidate, if this process has not yet, and say what it is."""
        if isinstance(self.origin, Path):
            provenance = ReleaseProvenance(**dict.fromkeys(ReleaseProvenance.__annotations__, _NOT_KNOWN))
            return Setup(provenance=provenance, network_isolation="unknown", harness_digest=harness_digest())
        worker = self._worker(self.origin)
        return Setup(provenance=worker.provenance, network_isolation=worker.network, harness_digest=harness_digest())

    def do_case(self, index: int) -> Outcome:
        case = self.judge.corpus.case(index)
        output, seconds = self._output(case.id, case.request)
        output = stored_form(output)
        if self.exports:
            write_exports(self.exports / case.id, output)
        result = self.judge.judge(case, output)
        finished = Finished(index=index, result=result, seconds=seconds, pages=len(case.request.assets))
        return Outcome(finished, self.setup(), None if self.exports else output)

    def close(self) -> None:
        for key in [key for key in _workers if key[0] == self.origin]:
            _workers.pop(key).close()

    def _output(self, case_id: str, request: VisionInput) -> tuple[VisionOutput, float | None]:
        if isinstance(self.origin, Path):
            return read_exports(self.origin / case_id), None
        worker = self._worker(self.origin)
        output = worker.process(request)
        if output.failure and shutil.disk_usage(tempfile.gettempdir()).free < _FULL_BELOW_BYTES:
            # Not the tool's fault: stop, so that the case is run again on resume.
            raise OSError(errno.ENOSPC, "No space left in the temporary folder")
        return output, None if output.failure or output.abstained else worker.last_elapsed_s

    def _worker(self, spec: CandidateSpec) -> Worker:
        key = spec, threading.get_ident()
        if key not in _workers:
            _workers[key] = Worker(spec, show_output=self.show_output)
        return _workers[key]
