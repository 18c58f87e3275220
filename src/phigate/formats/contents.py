"""The one shape that every format is read into: planes, texts and the bytes left over."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, Protocol

from numpy.typing import NDArray

from phigate.formats.problems import Problem as Problem
from phigate.formats.problems import Unreadable as Unreadable
from phigate.model.geometry import Box
from phigate.model.payloads import Payload

if TYPE_CHECKING:
    from phigate.formats.dicom.header import Header

# Rows × columns × channels. The channels are grey, grey and alpha, RGB, or RGBA; alpha only if some pixel uses it.
Pixels = NDArray[Any]
Format = Literal[
    "png", "jpeg", "tiff", "slide", "dicom", "dicomdir", "pdf",
    "nifti", "numpy", "webp", "bmp", "jpeg_2000", "archive", "text", "unknown",
]  # fmt: skip
# Files that stand for no input: they are searched, and never paired.
NOT_PICTURES: frozenset[Format] = frozenset({"archive", "text", "unknown"})


@dataclass(frozen=True, eq=False)
class Plane:
    """One picture in a file, at full depth.

    The values are those displayed, before any window: a palette is applied, YBR is RGB, MONOCHROME1 is flipped so
    that higher is brighter, and EXIF orientation is applied. Nothing is clipped or composited.
    """

    place: str
    # Counts the file's planes of this place: a clip's frames, a document's pages.
    frame: int
    size: tuple[int, int]  # width, height
    # The lowest and highest value that the encoding can hold, such as (0, 4095).
    value_range: tuple[float, float]
    # Gives a read-only array, or raises `Unreadable`. A long clip or document decodes again on each call.
    pixels: Callable[[], Pixels] = field(repr=False)
    # Where a picture is given with what is stored around it: the part that viewers show, which is a plane of its own.
    shown: Box | None = None
    # Stored with loss, so that correct decoders differ by a few levels.
    lossy: bool = False
    # The level of the file's `pyramid` that this is.
    level: int | None = None


@dataclass(frozen=True)
class Text:
    """A decoded string."""

    place: str
    value: str = field(repr=False)
    frame: int = 0
    # The path of the DICOM attribute that holds it.
    tag: str | None = None


@dataclass(frozen=True)
class Blob:
    """Bytes that are neither pixels nor decoded text, inflated if they were compressed."""

    place: str
    data: Payload = field(repr=False)
    tag: str | None = None


class Level(NamedTuple):
    width: int
    height: int
    tile_width: int
    tile_height: int


class Pyramid(Protocol):
    """A slide's tissue, which is too large to be a plane. Level 0 is the finest."""

    @property
    def levels(self) -> tuple[Level, ...]: ...

    def stored_tile(self, level: int, column: int, row: int) -> bytes:
        """The tile as stored, with any tables that it shares: equal bytes mean equal pixels."""

    def read(self, level: int, box: tuple[int, int, int, int]) -> Pixels:
        """Decode only the tiles under a box, or raise `Unreadable`."""


@dataclass(frozen=True, eq=False)
class Contents:
    format: Format
    planes: tuple[Plane, ...] = ()
    texts: tuple[Text, ...] = ()
    blobs: tuple[Blob, ...] = ()
    problems: tuple[Problem, ...] = ()
    # What a reader needs and a redactor must keep, by our name for it: "modality", "pixel_spacing", "magnification".
    properties: Mapping[str, str] = field(default_factory=dict, repr=False)
    # The file says of itself that it holds no identifier: in its pixels, or at all.
    claims_clean_pixels: bool = False
    claims_clean: bool = False
    pyramid: Pyramid | None = None
    # A DICOM file's attributes, as far as they could be read.
    header: "Header | None" = field(default=None, repr=False)
