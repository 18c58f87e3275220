"""Any program as a candidate. It runs with no shell, in the user's current folder, on copies of the inputs."""

import subprocess
import sys
import threading
import time
import traceback
from collections.abc import Iterator
from pathlib import Path

from phigate.candidates.case_folder import CaseFolder
from phigate.candidates.command_line import CommandLine
from phigate.candidates.file_tool import FileTool
from phigate.candidates.process_tree import end_adopted, end_group
from phigate.model.exchange import CandidateFailure
from phigate.model.provenance import ReleaseProvenance


class CommandCandidate(FileTool):
    """Meant for a `Worker`, which hides its output and holds on to the processes that it leaves behind."""

    def __init__(self, command: str, *, timeout_s: float, models: Path | None = None, batch: bool = False) -> None:
        self._line = CommandLine.parse(command, batch=batch)
        self._timeout_s = timeout_s
        self.in_place = self._line.in_place
        self.last_elapsed_s = 0.0
        self.provenance = ReleaseProvenance.from_files(
            model=[*self._line.named_files(), *([models] if models else [])],
            preprocessing=self._line.settings(),
        )

    def run(self, case: CaseFolder) -> CandidateFailure | None:
        self.last_elapsed_s = 0.0
        failure = None
        # After a crash the other files are still tried, since their exports may leak.
        for name, arguments in self._invocations(case):
            failure = self._run_once(arguments, self._timeout_s, may_refuse=name in case.optional) or failure
            if failure == "candidate_timeout":
                break
        return failure

    def run_batch(self, input_dir: Path, output_dir: Path, cases: int) -> CandidateFailure | None:
        self.last_elapsed_s = 0.0
        arguments = self._line.filled({"input_dir": input_dir, "output_dir": output_dir})
        return self._run_once(arguments, self._timeout_s * cases, may_refuse=False)

    def _invocations(self, case: CaseFolder) -> Iterator[tuple[str | None, list[str]]]:
        paths = {"input_dir": case.input_dir, "output_dir": case.output_dir, "request": case.request_file}
        if not self._line.per_file:
            yield None, self._line.filled(paths)
            return
        for name in case.names:
            output = {"output": case.output_file(name)} if "output" in self._line.placeholders else {}
            yield name, self._line.filled(paths | output | {"input": case.input_dir / name})

    def _run_once(self, arguments: list[str], timeout_s: float, *, may_refuse: bool) -> CandidateFailure | None:
        started = time.perf_counter()
        try:
            tool = subprocess.Popen(arguments, stdin=subprocess.DEVNULL, process_group=0)
        except OSError:
            traceback.print_exc()
            return "candidate_crashed"
        # A timer, because `wait(timeout)` polls, which would add up to 50 ms to each measurement.
        timer = threading.Timer(min(timeout_s, threading.TIMEOUT_MAX), end_group, [tool.pid])
        timer.start()
        try:
            status = tool.wait()
            elapsed_s = time.perf_counter() - started
        finally:
            timer.cancel()
            end_group(tool.pid)
            end_adopted()
        self.last_elapsed_s += elapsed_s
        if elapsed_s >= timeout_s:
            return "candidate_timeout"
        if status < 0 or (status > 0 and not may_refuse):  # below zero, a signal ended it
            print(f"phigate: the command ended with status {status}", file=sys.stderr)
            return "candidate_crashed"
        return None
