"""A tool that takes all the cases at once, and gives back one folder of exports in a layout of its own."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, Protocol

from phigate.candidates.leftovers import Leftover
from phigate.model.exchange import CandidateFailure
from phigate.model.provenance import ReleaseProvenance
from phigate.pool import Progress


@dataclass(frozen=True)
class Delivery:
    folder: Path
    # By case id.
    failures: Mapping[str, CandidateFailure] = field(default_factory=dict)
    # How a case fails if nothing in the folder is its own.
    silence: CandidateFailure | None = None
    leftovers: Sequence[Leftover] = ()
    # The tool's own time on all the inputs.
    seconds: float | None = None


class WholeCorpusTool(Protocol):
    @property
    def label(self) -> str: ...

    @property
    def tool_name(self) -> str: ...

    def start(self) -> tuple[ReleaseProvenance, Literal["enforced", "declared", "unknown"]]:
        """Get ready, and say what the tool is and how it is kept off the network."""

    def deliver(self, cases: Mapping[str, Path], scratch: Path, progress: Progress) -> Delivery:
        """Run on each case's folder of inputs, which must not be changed. `scratch` is an empty folder."""

    def close(self) -> None: ...
