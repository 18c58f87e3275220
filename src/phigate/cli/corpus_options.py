"""The options that choose a corpus. Help is built from this module, so it imports nothing heavy."""

import re
import secrets
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from cyclopts import Parameter

from phigate.model.errors import VisionGateError
from phigate.model.file_formats import INPUT_FORMATS, InputFormat
from phigate.model.tracks import VisionTrack

if TYPE_CHECKING:
    from phigate.corpus.source import CorpusSource
    from phigate.model.cases import Corpus

Tracks = Annotated[str | None, Parameter(help=f"Only these tracks, separated by commas: {', '.join(VisionTrack)}.")]
Formats = Annotated[
    str | None, Parameter(help=f"Only cases of these formats, separated by commas: {', '.join(INPUT_FORMATS)}.")
]


@Parameter(name="*", group="Corpus")
@dataclass(frozen=True, kw_only=True)
class CorpusOptions:
    suite: Annotated[
        str | None,
        Parameter(help="full, clinical, hard, containers or controls. [default: full; clinical for pin and calibrate]"),
    ] = None
    tracks: Tracks = None
    formats: Formats = None
    cases_per_track: Annotated[
        int | None, Parameter(help="[default: as many as full needs; 3 for the other suites]")
    ] = None
    seed: Annotated[str | None, Parameter(help="A whole number, or random. [default: 0]")] = None
    backgrounds: Annotated[Path | None, Parameter(help="Plant identifiers on the clean images in this folder.")] = None
    images: Annotated[Path | None, Parameter(help="A folder of your own labelled images.")] = None
    labels: Annotated[Path | None, Parameter(help="Their labels, as CSV: file,text,left,top,width,height.")] = None

    def source(self, folder: Path | None = None, *, default_suite: str = "full") -> "CorpusSource":
        """The corpus that these options ask for; `folder` is the value of --corpus."""
        from phigate.corpus.source import CorpusSource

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
        recipe = {"suite": default_suite} | given
        source = CorpusSource(
            folder=folder,
            images=self.images,
            labels=self.labels,
            tracks=parse_tracks(self.tracks),
            formats=_parse_formats(self.formats),
            **recipe,
        )
        return source.with_paths(Path.resolve)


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


def _parse_formats(listed: str | None) -> tuple[InputFormat, ...] | None:
    if listed is None:
        return None
    spellings = {"dcm": "dicom", "jpg": "jpeg", "tif": "tiff", "svs": "slide", "slides": "slide"}
    names = {spellings.get(name, name) for name in re.findall(r"[^,;.\s]+", listed.lower())}
    if not names or not names <= set(INPUT_FORMATS):
        raise VisionGateError(f"--formats: choose from {', '.join(INPUT_FORMATS)}")
    return tuple(name for name in INPUT_FORMATS if name in names)


def _parse_seed(seed: str | None) -> int | None:
    if seed is None:
        return None
    if seed.lower() == "random":
        return secrets.randbelow(10**9)
    if not seed.isdecimal() or len(seed) > 15:
        raise VisionGateError("--seed: give a whole number of up to 15 digits, or random")
    return int(seed)
