"""The options that several commands share. Help is built from this module, so it imports nothing heavy."""

import secrets
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from phigate.model.errors import VisionGateError
from phigate.model.tiers import DeviceTier

if TYPE_CHECKING:
    from phigate.candidates.spec import CandidateSpec
    from phigate.openphi_vision.run_folder import RunFolder

Candidate = Annotated[str | None, Parameter(help="A registered name, or module:object. [default: reference]")]
CorpusFolder = Annotated[Path | None, Parameter(help="A corpus folder, in place of a generated suite.")]
RunOut = Annotated[Path | None, Parameter(help="The run folder. [default: a new one under phigate-runs]")]
PolicyFile = Annotated[Path | None, Parameter(help="A TOML file of gate thresholds.")]
Jobs = Annotated[
    int | None, Parameter(help="Processes to use. [default: every core]", validator=validators.Number(gte=1))
]
Name = Annotated[str | None, Parameter(help="The tool's name and version, for the reports.")]
Resume = Annotated[bool, Parameter(help="Continue the run in --out.")]
Scheduler = Annotated[str | None, Parameter(help="Run the cases on the Dask cluster at this address.")]
Timeout = Annotated[
    float,
    Parameter(help="Seconds for one call of the tool, and for judging one case.", validator=validators.Number(gt=0)),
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
    timeout: Timeout = 120.0

    def spec(self, name: str | None) -> "CandidateSpec":
        from phigate.candidates.spec import CandidateSpec

        chosen = {"name": name, "command": self.command, "tier": self.tier.lower(), "webgpu": self.webgpu}
        return CandidateSpec.from_json(
            chosen | {"models": self.models and self.models.resolve(), "timeout_s": self.timeout}, source="the options"
        )


def new_run_folder() -> Path:
    """The name ends in a random part, so that runs which start together get a folder each."""
    return Path("phigate-runs", f"{datetime.now():%Y%m%d-%H%M%S}-{secrets.token_hex(3)}")


def run_folder(out: Path | None, resume: bool = False) -> "RunFolder":
    from phigate.openphi_vision.run_folder import RunFolder

    if resume and not out:
        raise VisionGateError("--resume: give the run's folder with --out")
    return RunFolder(out or new_run_folder())
