"""The options that several commands share. Help is built from this module, so it imports nothing heavy."""

import re
import secrets
from dataclasses import dataclass
from datetime import datetime
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter, validators

from phigate.model.errors import VisionGateError
from phigate.model.tiers import DeviceTier
from phigate.model.tracks import VisionTrack

if TYPE_CHECKING:
    from phigate.candidates.spec import CandidateSpec
    from phigate.model.cases import Corpus
    from phigate.openphi_vision.source import CorpusSource

Candidate = Annotated[str | None, Parameter(help="A registered name, or module:object. [default: reference]")]
CorpusFolder = Annotated[Path | None, Parameter(help="A corpus folder, in place of a generated suite.")]
RunOut = Annotated[Path | None, Parameter(help="The run folder. [default: a new one under phigate-runs]")]
PolicyFile = Annotated[Path | None, Parameter(help="A TOML file of gate thresholds.")]
Jobs = Annotated[
    int | None, Parameter(help="Processes to use. [default: every core]", validator=validators.Number(gte=1))
]
Tracks = Annotated[str | None, Parameter(help=f"Only these tracks, separated by commas: {', '.join(VisionTrack)}.")]
ShowOutput = Annotated[bool, Parameter(help="Show what the tool prints, and its tracebacks. That may hold PHI.")]
ShowPictures = Annotated[
    bool, Parameter(help="Put pictures of failures in report.html even though the corpus may hold real PHI.")
]


@Parameter(name="*", group="Corpus")
@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    suite: Annotated[str | None, Parameter(help="clinical, hard, containers or controls. [default: clinical]")] = None
    tracks: Tracks = None
    cases_per_track: Annotated[int | None, Parameter(help="[default: 3]")] = None
    seed: Annotated[str | None, Parameter(help="A whole number, or random. [default: 0]")] = None
    backgrounds: Annotated[Path | None, Parameter(help="Plant identifiers on the clean images in this folder.")] = None
    images: Annotated[Path | None, Parameter(help="A folder of your own labelled images.")] = None
    labels: Annotated[Path | None, Parameter(help="Their labels, as CSV: file,text,left,top,width,height.")] = None

    def source(self, folder: Path | None = None) -> "CorpusSource":
        """The corpus that these options ask for; `folder` is the value of --corpus."""
        from phigate.openphi_vision.source import CorpusSource

        recipe: dict[str, Any] = {
            "suite": self.suite and self.suite.lower(),
            "seed": _parse_seed(self.seed),
            "cases_per_track": self.cases_per_track,
            "backgrounds": self.backgrounds,
        }
        given = {name: value for name, value in recipe.items() if value is not None}
        if given and (folder or self.images):
            option = next(iter(given)).replace("_", "-")
            raise VisionGateError(
                f"--{option} is for a generated suite, not for {'--corpus' if folder else '--images'}"
            )
        if folder and self.images:
            raise VisionGateError("give --corpus or --images, not both")
        source = CorpusSource(
            folder=folder, images=self.images, labels=self.labels, tracks=parse_tracks(self.tracks), **given
        )
        return source.with_paths(Path.resolve)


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


def open_corpus(source: "CorpusSource") -> "Corpus":
    from phigate.views.corpus import show_skipped

    return source.open(show_skipped)


def parse_tracks(listed: str | None) -> tuple[VisionTrack, ...] | None:
    if listed is None:
        return None
    known = {name: track for track in VisionTrack for name in (track.value, track.name.lower())}
    names = re.findall(r"[^,;\s]+", listed.lower().replace("-", "_"))
    if not names or not known.keys() >= set(names):
        raise VisionGateError(f"--tracks: choose from {', '.join(VisionTrack)}")
    return tuple(track for track in VisionTrack if track in {known[name] for name in names})


def new_run_folder() -> Path:
    stamp = f"{datetime.now():%Y%m%d-%H%M%S}"
    folders = (Path("phigate-runs", stamp if n == 1 else f"{stamp}-{n}") for n in count(1))
    return next(folder for folder in folders if not folder.exists())


def _parse_seed(seed: str | None) -> int | None:
    if seed is None:
        return None
    if seed.lower() == "random":
        return secrets.randbelow(10**9)
    if not seed.isdecimal() or len(seed) > 15:
        raise VisionGateError("--seed: give a whole number of up to 15 digits, or random")
    return int(seed)
