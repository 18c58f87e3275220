"""The options that several commands share. Help is built from this module, so it imports nothing heavy."""

from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from phigate.model.tiers import DeviceTier

if TYPE_CHECKING:
    from phigate.candidates.spec import CandidateSpec

Candidate = Annotated[str | None, Parameter(help="A registered name, or module:object. [default: reference]")]
CorpusFolder = Annotated[Path | None, Parameter(help="A corpus folder, in place of a generated suite.")]
RunOut = Annotated[Path | None, Parameter(help="The run folder. [default: a new one under phigate-runs]")]
PolicyFile = Annotated[Path | None, Parameter(help="A TOML file of gate thresholds.")]
Jobs = Annotated[
    int | None, Parameter(help="Processes to use. [default: every core]", validator=validators.Number(gte=1))
]
ShowOutput = Annotated[bool, Parameter(help="Show what the tool prints, and its tracebacks. That may hold PHI.")]
ShowPictures = Annotated[
    bool, Parameter(help="Put pictures of failures in report.html even though the corpus may hold real PHI.")
]


@Parameter(name="*", group="Candidate")
@dataclass(frozen=True, kw_only=True)
class CandidateOptions:
    command: Annotated[
        str | None,
        Parameter(help="A tool to run, with no shell: 'TOOL {input} {output}' or 'TOOL {input_dir} {output_dir}'."),
    ] = None
    models: Annotated[Path | None, Parameter(help="Other PP-OCR models for the reference redactor.")] = None
    tier: Annotated[str, Parameter(help=f"Where the candidate's models run: {', '.join(DeviceTier)}.")] = (
        DeviceTier.CPU.value
    )
    webgpu: Annotated[bool, Parameter(help="In the browser tier, use WebGPU and not WASM.")] = False
    timeout: Annotated[float, Parameter(help="Seconds that the candidate may take on one case.")] = 120.0

    def spec(self, name: str | None) -> "CandidateSpec":
        from phigate.candidates.spec import CandidateSpec

        chosen = {"name": name, "command": self.command, "tier": self.tier.lower(), "webgpu": self.webgpu}
        return CandidateSpec.from_json(
            chosen | {"models": self.models and self.models.resolve(), "timeout_s": self.timeout}, source="the options"
        )


def new_run_folder() -> Path:
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    folders = (Path("phigate-runs", stamp if n == 1 else f"{stamp}-{n}") for n in count(1))
    return next(folder for folder in folders if not folder.exists())
