"""What a candidate is given and what it gives back."""

from functools import cached_property
from pathlib import PurePosixPath
from typing import Annotated, Literal, Protocol

from pydantic import AfterValidator, Field, PlainValidator

from phigate.model.digests import digest_bytes, digest_json
from phigate.model.observations import Observation
from phigate.model.payloads import MappedFile, Payload
from phigate.model.provenance import ReleaseProvenance
from phigate.model.record import Flag, Record, Term, require
from phigate.model.tracks import VisionTrack

AssetKind = Literal["raster", "dicom", "pdf", "slide", "other"]
CandidateFailure = Literal[
    "candidate_crashed",
    "candidate_timeout",
    "worker_died",
    "invalid_output",
    "abstained_with_exports",
    "linked_export",
    "unreadable_export",
    "over_limit",
    "gateway_failed",
    "gateway_refused",
    "gateway_silent",
]


def _file_bytes(value: object) -> object:
    require(isinstance(value, bytes | MappedFile), "must be the bytes of a file")
    return value


def _any_text(value: object) -> object:
    # Not pydantic's str, which refuses the lone surrogates of a file name that isn't UTF-8.
    require(isinstance(value, str), "must be text")
    return value


def _inside_folder(name: str) -> str:
    path = PurePosixPath(name)
    require(path.parts and not path.is_absolute() and ".." not in path.parts, "must be a path inside the case's folder")
    return name


FileBytes = Annotated[Payload, PlainValidator(_file_bytes)]
AnyName = Annotated[str, PlainValidator(_any_text, json_schema_input_type=str)]
RelativeName = Annotated[AnyName, AfterValidator(_inside_folder)]


class VisionAsset(Record):
    """One input file. `name` is its path inside the case's folder, with forward slashes."""

    payload: FileBytes = Field(repr=False)
    kind: AssetKind = "raster"
    name: RelativeName = Field(default="page.png", repr=False)

    def __post_init__(self) -> None:
        require(len(self.payload), "payload: must not be empty")

    @cached_property
    def digest(self) -> str:
        return digest_bytes(self.payload)


class VisionInput(Record):
    """All that a candidate sees of a case."""

    assets: tuple[VisionAsset, ...] = Field(min_length=1)
    track: VisionTrack
    languages: tuple[Term, ...] = Field(default=("en",), min_length=1)
    observations: tuple[Observation, ...] = ()

    @property
    def digest(self) -> str:
        assets = [[asset.kind, asset.digest] for asset in self.assets]
        return digest_json([assets, self.track, self.languages, [item.to_json() for item in self.observations]])


class SideFile(Record):
    """A file that is no export of the case, and is only searched."""

    # A file manager's own file, one in the tool's working or temporary folder, or one that belongs to no case.
    origin: Literal["litter", "left_behind", "unpaired"]
    name: AnyName = Field(repr=False)
    payload: FileBytes = Field(repr=False)


class VisionOutput(Record):
    """What a candidate exported, and what it decided."""

    pages: tuple[FileBytes, ...] = Field(default=(), repr=False)
    abstained: Flag = False
    structural_hold: Flag = False
    # True from a tool that has a notion of a hold, also when it decides not to hold.
    decides_holds: Flag = False
    # Why it abstained or held, as reason codes.
    reasons: tuple[Term, ...] = Field(default=(), repr=False)
    # The pages' paths inside the case's folder, if they were files. Names are searched like contents.
    names: tuple[RelativeName, ...] = Field(default=(), repr=False)
    # Names left behind with no contents to read: empty folders, links and their targets.
    other_names: tuple[AnyName, ...] = Field(default=(), repr=False)
    side_files: tuple[SideFile, ...] = Field(default=(), repr=False)
    # Set by phigate when the tool did not finish well. Whatever it left in `pages` is still inspected.
    failure: CandidateFailure | None = None

    def __post_init__(self) -> None:
        require(not (self.abstained and self.pages), "pages: must be empty when abstained")
        one_each = len(self.names) == len(set(self.names)) == len(self.pages)
        require(one_each or not self.names, "names: give none, or a different one for each page")


class VisionCandidate(Protocol):
    @property
    def provenance(self) -> ReleaseProvenance: ...

    @property
    def local_only(self) -> bool: ...

    def process(self, request: VisionInput) -> VisionOutput: ...
