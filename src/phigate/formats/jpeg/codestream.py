"""What a walk over a stream of the JPEG family finds."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from phigate.formats.collector import Collector
from phigate.formats.known import is_encoder_signature
from phigate.formats.signatures import J2K, JP2, JPEG


class Segment(NamedTuple):
    """A part that a decoder needs, from its marker on. Coded data, if it has any, runs from `data_at` to `end`."""

    marker: int
    start: int
    data_at: int
    end: int


@dataclass
class Codestream:
    coding: Literal["jpeg", "lossless_jpeg", "jpeg_ls", "jpeg_2000"] = "jpeg"
    size: tuple[int, int] = (0, 0)
    channels: int = 0
    precision: int = 0
    is_signed: bool = False
    is_lossy: bool = False
    orientation: int = 1
    # Where the stream's end marker ends, or 0 if it has none.
    end: int = 0
    segments: list[Segment] = field(default_factory=list)
    # What the stream itself says that its three channels are.
    colours: Literal["RGB", "YBR_FULL"] | None = None
    # It says that more pictures follow its end.
    is_multi_picture: bool = False
    profile_pieces: list[bytes] = field(default_factory=list)

    @property
    def is_whole(self) -> bool:
        return self.end > 0

    @property
    def value_range(self) -> tuple[int, int]:
        low = -(2 ** (self.precision - 1)) if self.is_signed else 0
        return low, low + 2**self.precision - 1


def starts_codestream(data: bytes) -> bool:
    return data.startswith((JPEG, J2K, JP2))


def read_comment(found: Collector, comment: bytes) -> None:
    found.string("jpeg_comment", comment)
    if comment.strip(b"\0 ") and not is_encoder_signature(comment):
        found.unknown("jpeg_comment", "JPEG:COM")
