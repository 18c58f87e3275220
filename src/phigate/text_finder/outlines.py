"""Where the detector says that lines of text run."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from math import atan2, cos, degrees, dist, hypot, radians, sin

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.model.geometry import Box, region

_TEXT_PROBABILITY = 0.25
_LEAST_SCORE = 0.4
# In thicknesses: the widest gap across which two outlines are one line, and the least part of one that is read apart.
_JOINED_GAP = 7
_SHORTEST_PART = 4
# In the map's pixels. A thinner blob is an unsure one, and not a smaller line.
_THINNEST = 2.5


@dataclass(frozen=True)
class LineOutline:
    """The core of a line of text: a band along its middle, about two fifths as thick as its letters."""

    x: float
    y: float
    length: float
    thickness: float
    degrees: float
    score: float

    @cached_property
    def direction(self) -> tuple[float, float]:
        return round(cos(radians(self.degrees)), 9), round(sin(radians(self.degrees)), 9)

    @cached_property
    def ends(self) -> list[tuple[float, float]]:
        across, down = (step * self.length / 2 for step in self.direction)
        return [(self.x - across, self.y - down), (self.x + across, self.y + down)]

    @property
    def spine(self) -> Box:
        """The box around its middle line."""
        columns, rows = zip(*self.ends, strict=True)
        return int(min(columns)), int(min(rows)), int(max(columns)) + 1, int(max(rows)) + 1

    @property
    def is_short(self) -> bool:
        """It has room for about five glyphs at most."""
        return self.length < 5 * self.thickness

    def parts_outside(self, covered: NDArray[np.bool_]) -> Iterator["LineOutline"]:
        """The stretches of it, as long as a few glyphs, whose middle line the map does not cover."""
        points = np.linspace(self.ends[0], self.ends[1], max(round(self.length), 2))
        columns, rows = points.astype(int).clip(0, np.subtract(covered.shape[::-1], 1)).T
        steps = np.flatnonzero(np.diff(covered[rows, columns], prepend=True, append=True))
        for start, end in steps.reshape(-1, 2).tolist():
            if end - start >= _SHORTEST_PART * self.thickness:
                x, y = ((points[start] + points[end - 1]) / 2).tolist()
                yield replace(self, x=x, y=y, length=end - start)

    def repeats(self, other: "LineOutline") -> bool:
        """It is so like the other that reading it would give nothing new."""
        slack = max(0.5 * self.thickness, 1.5)
        same_ends = all(dist(*pair) < 2 * slack for pair in zip(self.ends, other.ends, strict=True))
        return (
            same_ends
            and abs(self.y - other.y) < slack
            and abs(self.thickness - other.thickness) < 0.25 * self.thickness
        )


def trace_outlines(probability: NDArray[np.uint8], scale: float) -> Iterator[LineOutline]:
    """The blobs of the detector's map, out of 255, in the pixels of the picture that was shrunk by `scale` for it."""
    text = (probability > int(255 * _TEXT_PROBABILITY)).view(np.uint8)
    for contour in cv2.findContours(text, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        blob = np.zeros((height, width), np.uint8)
        cv2.drawContours(blob, [contour], 0, 1, cv2.FILLED, offset=(-left, -top))
        score = cv2.mean(probability[region((left, top, left + width, top + height))], blob)[0] / 255
        if score >= _LEAST_SCORE and max(width, height) >= 4:
            yield outline_blob(blob, left, top, score, scale)


def outline_blob(blob: NDArray[np.uint8], left: int, top: int, score: float, scale: float = 1) -> LineOutline:
    x, y, length, thickness, angle = _band(blob)
    return LineOutline(
        (left + x + 0.5) / scale, (top + y + 0.5) / scale, length / scale, thickness / scale, angle, score
    )


def join_outlines(outlines: Iterable[LineOutline]) -> list[LineOutline]:
    """Make one of the outlines that continue each other. Read apart, they would cut a word or a date in two."""
    joined: list[LineOutline] = []
    for outline in sorted(outlines, key=lambda outline: -outline.length):
        while partner := next((other for other in joined if _continues(other, outline)), None):
            joined.remove(partner)
            outline = _join(*_longer_first(partner, outline))
        joined.append(outline)
    return joined


def _band(blob: NDArray[np.uint8]) -> tuple[float, float, float, float, float]:
    """Centre, length, thickness and slope. A stubby blob is taken as level."""
    moments = cv2.moments(blob, binaryImage=True)
    area, x, y = moments["m00"], moments["m10"] / moments["m00"], moments["m01"] / moments["m00"]
    slope = atan2(2 * moments["mu11"], moments["mu20"] - moments["mu02"]) / 2
    rows, columns = np.nonzero(blob)
    along = columns * cos(slope) + rows * sin(slope)
    length = float(np.ptp(along)) + 1
    thickness = max(area / length, _THINNEST)
    # The blob's ragged edge can tilt a line by this much.
    doubt = min(0.6 * thickness / length, 0.3) if length < 12 * thickness else 1 / length
    height, width = blob.shape
    if length < 1.7 * thickness or abs(slope) < doubt:
        return (width - 1) / 2, y, width, max(area / width, _THINNEST), 0
    if np.pi / 2 - abs(slope) < doubt:
        return x, (height - 1) / 2, height, max(area / height, _THINNEST), 90
    shift = float((along.min() + along.max()) / 2 - along.mean())
    return x + shift * cos(slope), y + shift * sin(slope), length, thickness, degrees(slope)


def _longer_first(first: LineOutline, second: LineOutline) -> tuple[LineOutline, LineOutline]:
    return (first, second) if first.length >= second.length else (second, first)


def _continues(first: LineOutline, second: LineOutline) -> bool:
    thickness = max(first.thickness, second.thickness)
    reach = (first.length + second.length) / 2 + _JOINED_GAP * thickness
    if (
        hypot(first.x - second.x, first.y - second.y) > reach
        or min(first.thickness, second.thickness) < 0.35 * thickness
    ):
        return False
    long, short = _longer_first(first, second)
    across, down = long.direction
    return all(abs((y - long.y) * across - (x - long.x) * down) < 0.7 * thickness for x, y in short.ends)


def _join(long: LineOutline, short: LineOutline) -> LineOutline:
    across, down = long.direction
    along = [(x - long.x) * across + (y - long.y) * down for x, y in (*long.ends, *short.ends)]
    if max(along) - min(along) < long.length + 1:
        return long
    middle = (max(along) + min(along)) / 2
    thickness = max(long.thickness, (long.thickness + short.thickness) / 2)
    return LineOutline(
        long.x + middle * across, long.y + middle * down, max(along) - min(along), thickness, long.degrees, long.score
    )
