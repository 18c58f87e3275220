"""The answer key: what was planted in each input, and what must survive. A candidate never gets it."""

from pydantic import Field

from phigate.model.exchange import RelativeName
from phigate.model.geometry import ValidBox
from phigate.model.places import PIXELS
from phigate.model.record import Count, Record, Term, added_later, require
from phigate.model.tags import TagPath


class Identifier(Record):
    """A private value. With a `box` it is drawn in the input's plane (`place`, `frame`); without, it is text."""

    kind: Term
    text: str = Field(repr=False, min_length=1)
    place: Term = PIXELS
    frame: Count = 0
    box: ValidBox | None = None
    # The DICOM attribute that holds it.
    tag: TagPath | None = added_later(None)
    # What makes it hard to find or which trick hides it, such as "low_contrast". Results are broken down by these.
    conditions: tuple[Term, ...] = ()
    # An 8-bit grey PNG the size of the box: how much of each pixel the ink covers. A corpus folder keeps it apart.
    ink: bytes | None = Field(default=None, repr=False, exclude=True)

    def __post_init__(self) -> None:
        require(self.text.strip(), "text: must not be blank")
        require(self.box or self.place != PIXELS, "box: is needed when place is pixels")


class Keep(Record):
    """Clinical text or anatomy in the main image, which a redactor must leave as it is."""

    text: str = Field(default="", repr=False)
    frame: Count = 0
    box: ValidBox


class AssetKey(Record):
    file: RelativeName = Field(repr=False)
    identifiers: tuple[Identifier, ...]
    keep: tuple[Keep, ...] = ()
