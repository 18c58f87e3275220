"""Which candidate to run and how, as a record that can travel to a worker or into a profile."""

import re
import shlex
from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import Field

from phigate.model.record import Flag, PositiveAmount, Record, added_later, require
from phigate.model.tiers import DeviceTier

DEFAULT_CANDIDATE = "reference"
DEFAULT_TIMEOUT_S = 120.0
# Programs that only start another, which is then the tool.
_LAUNCHER = re.compile(r"env|nice|timeout|(ba|z)?sh|python[\d.]*|java|node|perl|ruby|Rscript")
_PROGRAM = re.compile(r"[\w+][\w.+-]{0,79}")


class CandidateSpec(Record):
    """A registered name or `module:object`, or else a command. With neither, it is the reference redactor."""

    name: str | None = None
    # It may hold paths and keys, so reports show only its digest.
    command: str | None = Field(default=None, repr=False)
    models: Path | None = Field(default=None, repr=False)
    tier: DeviceTier = DeviceTier.CPU
    webgpu: Flag = False
    # For one call: of a command, or of a candidate on a case.
    timeout_s: PositiveAmount = DEFAULT_TIMEOUT_S
    # The command is called once, for all the cases.
    batch: Flag = added_later(False)
    # With "host" the candidate stays on this machine's network.
    network: Literal["none", "host"] = added_later("none")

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

    @property
    def tool_name(self) -> str:
        """The candidate's name, or the name of the command's program or script, without its folder."""
        with suppress(ValueError):  # its quotes don't match
            words = shlex.split(self.command or "")
            for before, word in zip(["", *words], words, strict=False):
                name = Path(word).name
                if before in {"-c", "-e"}:  # inline code
                    break
                is_setting = before in {"-cp", "-classpath"} or "=" in word or word.isdigit()
                if not is_setting and _PROGRAM.fullmatch(name) and not _LAUNCHER.fullmatch(name):
                    return name
        return self.label
