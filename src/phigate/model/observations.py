"""What upstream software noticed about a case's pages. A candidate may use it to decide on a hold."""

from typing import Annotated, Literal

from pydantic import Field

from phigate.model.geometry import ValidBox
from phigate.model.record import Count, Flag, PositiveCount, Record, Share, Term


class FieldReading(Record):
    """One reader's version of one field. Readings of the same field share `field`."""

    kind: Literal["reading"] = "reading"
    field: Term
    reader: Literal["ocr", "vlm"]
    text: str = Field(repr=False)
    type: Term
    page: Count
    box: ValidBox
    confidence: Share
    handwritten: Flag = False


class PageFacts(Record):
    """One page of a packet: whose it is (a keyed hash, never a value) and its "n of m" counter."""

    kind: Literal["page"] = "page"
    page: Count
    identity: str | None = Field(default=None, repr=False)
    number: PositiveCount | None = None
    total: PositiveCount | None = None


Observation = Annotated[FieldReading | PageFacts, Field(discriminator="kind")]
