"""Boxes: `(left, top, right, bottom)` in pixels, ends excluded."""

from typing import Annotated

from pydantic import AfterValidator

from phigate.model.record import Count, require

Box = tuple[int, int, int, int]


def _has_area(box: Box) -> Box:
    require(box[0] < box[2] and box[1] < box[3], "a box is [left, top, right, bottom], with left < right, top < bottom")
    return box


ValidBox = Annotated[tuple[Count, Count, Count, Count], AfterValidator(_has_area)]


def region(box: Box) -> tuple[slice, slice]:
    """The rows and columns of a box, to index an array with."""
    return slice(box[1], box[3]), slice(box[0], box[2])


def grow(box: Box, margin: int, size: tuple[int, int]) -> Box:
    """Widen a box on every side, staying inside a picture of `size` (width, height)."""
    left, top, right, bottom = box
    return max(left - margin, 0), max(top - margin, 0), min(right + margin, size[0]), min(bottom + margin, size[1])


def overlaps(first: Box, second: Box) -> bool:
    return first[0] < second[2] and second[0] < first[2] and first[1] < second[3] and second[1] < first[3]
