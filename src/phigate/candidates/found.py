"""One case's share of a folder of exports that were made before the cases are judged."""

from dataclasses import dataclass, field, replace
from pathlib import Path

from phigate.candidates.exports import output_of
from phigate.candidates.leftovers import Leftover
from phigate.candidates.listing import Listing
from phigate.model.exchange import CandidateFailure, SideFile, VisionOutput


@dataclass
class Found:
    root: Path
    case_id: str
    # Its files outside the folder that has its name, each under the name that the tool gave it.
    files: dict[str, Path] = field(default_factory=dict)
    leftovers: list[Leftover] = field(default_factory=list)
    failure: CandidateFailure | None = None
    # How it fails if it has no export.
    silence: CandidateFailure | None = None

    def read(self) -> VisionOutput:
        is_a_file = self.case_id in self.files  # DICOM files often have no suffix
        listing = Listing() if is_a_file else Listing.of(self.root / self.case_id)
        listing.add(self.files)
        output = output_of(listing)
        silence = None if output.pages or output.abstained else self.silence
        return replace(output, failure=self.failure or output.failure or silence)


def read_unpaired(folder: Path) -> tuple[SideFile, ...]:
    """The files that a run has stored as belonging to no case. An empty one stands for a name alone."""
    files = Listing.of(folder).files
    return tuple(SideFile(origin="unpaired", name=name, payload=payload) for name, payload in files.items())
