"""Which candidate to run and how, as a record that can travel to a worker or into a profile."""

from pathlib import Path

from pydantic import Field

from phigate.model.record import Flag, PositiveAmount, Record, require
from phigate.model.tiers import DeviceTier

DEFAULT_CANDIDATE = "reference"


class CandidateSpec(Record):
    """A registered name or `module:object`, or else a command. With neither, it is the reference redactor."""

    name: str | None = None
    # It may hold paths and keys, so reports show only its digest.
    command: str | None = Field(default=None, repr=False)
    models: Path | None = Field(default=None, repr=False)
    tier: DeviceTier = DeviceTier.CPU
    webgpu: Flag = False
    # For one case, with all of its files.
    timeout_s: PositiveAmount = 120.0

    def __post_init__(self) -> None:
        require(self.name is None or self.command is None, "give a candidate's name or --command, not both")
        require(self.name is None or self.name.strip(), "name: must not be empty")
        require(self.command is None or self.command.strip(), "command: must not be empty")

    @property
    def label(self) -> str:
        """What a report may call the candidate. It holds no folder and no argument."""
        if self.command is not None:
            return "command"
        return Path(self.name or DEFAULT_CANDIDATE).name
