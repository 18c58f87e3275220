"""The base of candidates that read and write files: commands, and adapters for tools that take paths."""

from abc import ABC, abstractmethod
from pathlib import Path

from phigate.candidates.case_folder import CaseFolder
from phigate.candidates.scratch import private_folder, remove_folder
from phigate.model.exchange import CandidateFailure, VisionInput, VisionOutput
from phigate.model.payloads import MappedFile


class FileTool(ABC):
    local_only = True
    in_place = False
    _folder: Path | None = None

    @abstractmethod
    def run(self, case: CaseFolder) -> CandidateFailure | None:
        """Run the tool on the case's files, and say how it failed, if it did."""

    def process(self, request: VisionInput) -> VisionOutput:
        self.close()
        self._folder = private_folder()
        output = None
        try:
            case = CaseFolder(self._folder, request)
            output = case.collect(failure=self.run(case), in_place=self.in_place)
        finally:
            # A large export travels as its path, so its file stays until the next request.
            if output is None or not any(isinstance(page, MappedFile) for page in output.pages):
                self.close()
        return output

    def close(self) -> None:
        if self._folder:
            remove_folder(self._folder)
            self._folder = None
