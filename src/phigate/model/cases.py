"""A case, which is a request with its answers, and a corpus, which makes cases one at a time."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Annotated, NamedTuple, Protocol

from pydantic import Field, StringConstraints

from phigate.model.answers import AssetKey
from phigate.model.digests import digest_bytes, digest_json
from phigate.model.exchange import VisionInput
from phigate.model.record import Flag, Record, require
from phigate.model.tracks import VisionTrack

# It names a folder and appears in reports.
CaseId = Annotated[str, StringConstraints(pattern=r"^[^./\\\x00-\x1f][^/\\\x00-\x1f]{0,99}$")]


class VisionCase(Record):
    id: CaseId
    request: VisionInput
    expected_hold: Flag
    # Values of 8 or more characters that no other case holds. Every case's exports are searched for them.
    private_markers: tuple[Annotated[str, Field(min_length=1)], ...] = Field(default=(), repr=False)
    answers: tuple[AssetKey, ...]
    # The rule of the `controls` suite: any exported pixel with all channels above 250 is a leak.
    white_carrier: Flag = False

    def __post_init__(self) -> None:
        require(len(self.answers) == len(self.request.assets), "answers: must have one entry for each asset")

    @cached_property
    def digest(self) -> str:
        key = [asset.to_json() for asset in self.answers]
        inks = [digest_bytes(item.ink or b"") for asset in self.answers for item in asset.identifiers]
        return digest_json(
            [self.id, self.request.digest, self.expected_hold, self.private_markers, self.white_carrier, key, inks]
        )


class CaseEntry(NamedTuple):
    """What is known of a case without drawing or loading it."""

    id: str
    track: VisionTrack
    markers: tuple[str, ...]
    # The formats of its inputs, as `--formats` names them.
    formats: tuple[str, ...] = ()


class Corpus(Protocol):
    """Cases by index. It pickles small enough to send to a worker, which then makes its own cases."""

    @property
    def entries(self) -> Sequence[CaseEntry]: ...

    @property
    def tracks(self) -> tuple[VisionTrack, ...]:
        """The tracks that it declares, which a policy requires by default."""

    @property
    def synthetic(self) -> bool:
        """True only if phigate drew every pixel and value. Anything else may hold real PHI."""

    @property
    def skipped_files(self) -> int:
        """How many of the user's files could not be used."""

    @property
    def fingerprint(self) -> str:
        """A digest that changes whenever any case does, found without drawing the cases."""

    def case(self, index: int) -> VisionCase: ...


@dataclass(frozen=True)
class CaseList:
    """A corpus of cases that are already in memory."""

    cases: tuple[VisionCase, ...] = field(repr=False)
    tracks: tuple[VisionTrack, ...] = tuple(VisionTrack)
    synthetic: bool = False
    skipped_files: int = 0

    @cached_property
    def entries(self) -> Sequence[CaseEntry]:
        return [CaseEntry(case.id, case.request.track, case.private_markers) for case in self.cases]

    @property
    def fingerprint(self) -> str:
        return dataset_digest(case.digest for case in self.cases)

    def case(self, index: int) -> VisionCase:
        return self.cases[index]


def dataset_digest(case_digests: Iterable[str]) -> str:
    """The digest of a corpus, the same whether its cases were generated or read from a folder."""
    return digest_json(list(case_digests))
