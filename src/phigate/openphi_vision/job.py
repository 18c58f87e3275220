"""What a pool's process does for one case: make it, get its exports, store them and judge them."""

import errno
import shutil
import tempfile
from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from phigate.candidates.exports import stored_form, write_exports
from phigate.candidates.found import Found, read_unpaired
from phigate.candidates.leftovers import Leftover, Leftovers
from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker
from phigate.model.cases import VisionCase
from phigate.model.exchange import SideFile, VisionOutput
from phigate.model.record import Amount, Count, Record
from phigate.openphi_vision.assemble import harness_digest
from phigate.openphi_vision.judge import Judge, judging_limit
from phigate.openphi_vision.report import CaseResult
from phigate.openphi_vision.run_folder import RunFolder, Setup
from phigate.openphi_vision.side_files import leaking
from phigate.pool import time_limit

_FULL_BELOW_BYTES = 16 * 2**20
_LEFTOVERS_AT_ONCE = 32
_LEFTOVERS_KEPT = 4


class FinishedCase(Record):
    """One line of a run's journal."""

    index: Count
    result: CaseResult
    # The candidate's own time on the case's input files. Exports made elsewhere have none.
    seconds: Amount | None
    pages: Count


@dataclass(frozen=True)
class Order:
    index: int
    # Where its exports are, if they were made before the run.
    found: Found | None = None
    # False when a finished case is tried again.
    store: bool = True


@dataclass(frozen=True)
class CaseOutcome:
    finished: FinishedCase
    setup: Setup
    # Sent back only by a job that has nowhere to store it.
    output: VisionOutput | None


@dataclass
class CaseJob:
    judge: Judge
    # The candidate to run, or what is known of the tool whose exports are already made.
    origin: CandidateSpec | Setup
    # None if this process shares no disk with it.
    folder: RunFolder | None
    timeout_s: float
    show_output: bool = False
    _running: tuple[Leftovers, Worker] | None = None

    def setup(self) -> Setup:
        """Load the candidate, if this process has not yet, and say what it is."""
        if isinstance(self.origin, Setup):
            return self.origin
        _, worker = self._started(self.origin)
        return Setup(provenance=worker.provenance, network_isolation=worker.network, harness_digest=harness_digest())

    def do_case(self, order: Order) -> CaseOutcome:
        case = self.judge.corpus.case(order.index)
        output, seconds = (order.found.read(), None) if order.found else self._process(case)
        output = stored_form(output)
        folder = self.folder.exports / case.id if self.folder and order.store else None
        if folder:
            write_exports(folder, output)
        with time_limit(judging_limit(case, self.timeout_s)):
            left = self._leaking_leftovers(case, order.found)
            output = replace(output, side_files=(*output.side_files, *left, *self._unpaired))
            if folder and left:
                write_exports(folder, VisionOutput(side_files=left))
            result = self.judge.judge(case, output)
        finished = FinishedCase(index=order.index, result=result, seconds=seconds, pages=len(case.request.assets))
        return CaseOutcome(finished, self.setup(), output if order.store and not folder else None)

    def close(self) -> None:
        for part in self._running or ():
            part.close()
        self._running = None

    def _process(self, case: VisionCase) -> tuple[VisionOutput, float | None]:
        assert isinstance(self.origin, CandidateSpec)
        _, worker = self._started(self.origin)
        output = worker.process(case.request)
        if output.failure and shutil.disk_usage(tempfile.gettempdir()).free < _FULL_BELOW_BYTES:
            # Not the tool's fault: stop, so that the case is run again on resume.
            raise OSError(errno.ENOSPC, "No space left in the temporary folder")
        return output, None if output.failure or output.abstained else worker.last_elapsed_s

    def _leaking_leftovers(self, case: VisionCase, found: Found | None) -> tuple[SideFile, ...]:
        """A few that prove the leak. Those that hold nothing are not kept: they may be any of the user's own files."""
        changes = found.leftovers if found else []
        if self._running:
            changes = self._running[0].changes(self._running[1].temporary_folder)
        # A new file with only another case's values may be that case's, which is still running beside this one.
        groups = (
            ([change for change in changes if change.is_new], None),
            ([change for change in changes if not change.is_new], self.judge.others),
        )
        files = (
            file
            for group, others in groups
            for start in range(0, len(group), _LEFTOVERS_AT_ONCE)
            for file in leaking(case, _read(group[start : start + _LEFTOVERS_AT_ONCE]), self.judge.policy, others)
        )
        return tuple(islice(files, _LEFTOVERS_KEPT))

    @cached_property
    def _unpaired(self) -> tuple[SideFile, ...]:
        return read_unpaired(self.folder.unpaired) if self.folder else ()

    def _started(self, spec: CandidateSpec) -> tuple[Leftovers, Worker]:
        if not self._running:
            ours = [self.folder.exports] if self.folder else []
            self._running = Leftovers(ours), Worker(spec, show_output=self.show_output)
        return self._running


def _read(leftovers: Iterable[Leftover]) -> list[SideFile]:
    return [file for leftover in leftovers if (file := leftover.read())]
