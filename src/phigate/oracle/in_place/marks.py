"""A drawn identifier, and its ink as upright lines of text."""

import math
import re
from dataclasses import dataclass
from functools import cached_property

import cv2
import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.answers import Identifier
from phigate.model.geometry import Box, grow, region
from phigate.oracle.matching.alignment import IDENTITY, ORIENTATIONS, Alignment
from phigate.oracle.picture import Array, Floats, Picture, colours, distinct_channels, runs

INKED = 0.25  # the share of a pixel that ink must cover for the pixel to count as inked
_WORD_GAP = 0.4  # of the glyph pitch
_LEAST_SKEW_RISE = 1.5  # a line is straightened if it climbs by this many times its own height
# People draw a box around "Dr. Ruiz" or "DOB: 01/02/1950", but the first word alone identifies nobody.
_TITLE = re.compile(r"(?:(?:dra?|prof|pr|mrs?|ms|mme|mlle|sra?|dob|mrn|id)[.:]?|[^\W\d]+:)\s+(?=\S)", re.IGNORECASE)


@dataclass(frozen=True, eq=False)
class Line:
    """One line of ink, lying along x and cut to its extent. It may be upside down."""

    ink: Floats
    glyphs: float
    to_source: Alignment

    @property
    def box(self) -> Box:
        return 0, 0, self.ink.shape[1], self.ink.shape[0]

    @property
    def pitch(self) -> float:
        """The width of a glyph, held to what type can be in case the key's text is not what the box holds."""
        height, width = self.ink.shape
        return min(max(width / max(self.glyphs, 1), 0.33 * height, 2), 1.3 * height)

    @property
    def word_gap(self) -> float:
        """The widest run of blank columns that lies inside a word."""
        return max(_WORD_GAP * self.pitch, 2)

    def cut(self, pixels: Pixels, alignment: Alignment = IDENTITY, margin: int = 0) -> Pixels:
        """The same place in a picture that is aligned with the source."""
        _, _, width, height = self.box
        box = -margin, -margin, width + margin, height + margin
        return self.to_source.then(alignment).pull(pixels, box, reflect=margin > 0)


@dataclass(frozen=True, eq=False)
class Mark:
    """Identifier number `index` of the input that `source` belongs to."""

    source: Picture
    index: int
    identifier: Identifier
    box: Box
    # The ink as it was found on another frame, where it may stand out better.
    known_ink: Floats | None = None

    @property
    def is_barcode(self) -> bool:
        return self.identifier.kind == "barcode"

    @cached_property
    def ink(self) -> Floats:
        """How much of each pixel of the box the ink covers, from 0 to 1."""
        if self.known_ink is not None:
            return self.known_ink
        planted = self.identifier.ink and cv2.imdecode(np.frombuffer(self.identifier.ink, np.uint8), 0)
        if isinstance(planted, np.ndarray) and planted.shape == (self.box[3] - self.box[1], self.box[2] - self.box[0]):
            return planted.astype(np.float32) / np.float32(planted.max() or 1)
        return _estimate_ink(self.source.pixels, self.box)

    @cached_property
    def lines(self) -> tuple[Line, ...]:
        ink, to_source = _straighten(self.ink, len(self.identifier.text))
        to_source = to_source.then(Alignment.of(shift=self.box[:2]))
        text = self.identifier.text.strip()
        bands = _bands(ink)
        if len(bands) == 1 and not self.identifier.ink and (title := _TITLE.match(text)) and to_source.offset:
            ink, text = _without_start(ink, title.end() / len(text)), text[title.end() :]
        glyphs = sum(1 if character.isalnum() else 0.6 for character in text if not character.isspace())
        boxes = [box for top, bottom in bands if (box := _extent(ink, top, bottom))]
        total_width = sum(box[2] - box[0] for box in boxes)
        return tuple(
            Line(
                np.ascontiguousarray(ink[region(box)]),
                glyphs * (box[2] - box[0]) / total_width,
                Alignment.of(shift=box[:2]).then(to_source),
            )
            for box in boxes
        )


def _estimate_ink(pixels: Pixels, box: Box) -> Floats:
    """Take the ink to be whatever stands out furthest, on one side, from what surrounds the box."""
    around = grow(box, 2, (pixels.shape[1], pixels.shape[0]))
    inside = region((box[0] - around[0], box[1] - around[1], box[2] - around[0], box[3] - around[1]))
    channels = distinct_channels(colours(pixels[region(around)])) or distinct_channels(pixels[region(around)])
    if not channels:
        return np.zeros((box[3] - box[1], box[2] - box[0]), np.float32)
    values = max(channels, key=lambda channel: float(channel.std())).astype(np.float32)
    low, high = np.percentile(values[inside] - np.median(_rim(values)), [3, 97])
    side = (
        np.sign(high + low) or np.sign(values[inside].max() + values[inside].min() - 2 * np.median(_rim(values))) or 1
    )
    # Light may fall unevenly on a photographed label, so the ground is taken locally.
    reach = np.ones((max(min(values.shape), 9) | 1,) * 2, np.uint8)
    above = cv2.morphologyEx(values * np.float32(side), cv2.MORPH_TOPHAT, reach)
    ground = np.median(_rim(above))
    offsets = np.maximum(above[inside] - ground, 0)
    if not offsets.any():
        return np.zeros(offsets.shape, np.float32)
    spread = (offsets * (255 / offsets.max())).round().astype(np.uint8)
    peak = np.percentile(offsets[spread > min(cv2.threshold(spread, 0, 1, cv2.THRESH_OTSU)[0], 254)], 80)
    # Tissue in the box is not ink: start above the level that the surroundings reach.
    floor = min(max(np.percentile(_rim(above) - ground, 90), 0), 0.6 * peak)
    return np.asarray(np.clip((offsets - floor) / (peak - floor), 0, 1), np.float32)


def _rim(values: Array) -> Array:
    return np.concatenate([values[0], values[-1], values[:, 0], values[:, -1]])


def _straighten(ink: Floats, characters: int) -> tuple[Floats, Alignment]:
    """The ink with its text along x, and the map from there back to the box."""
    height, width = ink.shape
    if characters < 3:
        return ink, IDENTITY
    to_box = IDENTITY
    if height > width:
        to_box = Alignment.between((0, 0, height, width), (0, 0, width, height), ORIENTATIONS[4])
        height, width = width, height
        ink = to_box.pull(ink, (0, 0, width, height))
    angle = _skew(ink)
    if not angle:
        return ink, to_box
    turn = Alignment.turn(angle)
    level = turn.inverse.box((0, 0, width, height))
    return turn.pull(ink, level), Alignment.of(shift=level[:2]).then(turn).then(to_box)


def _skew(ink: Floats) -> float:
    """The slope of a line of text in radians, or 0 if it is slight or the ink is not one line."""
    moments = cv2.moments(ink)
    xx, yy, xy = moments["mu20"], moments["mu02"], moments["mu11"]
    if xy * xy <= xx * yy * _LEAST_SKEW_RISE**2 / (1 + _LEAST_SKEW_RISE**2):
        return 0.0
    return 0.5 * math.atan2(2 * xy, xx - yy)


def _bands(ink: Floats) -> list[tuple[int, int]]:
    """The rows of each line of text. Accents are not lines."""
    rows = ink.sum(1)
    bands = runs(ink.max(1) > INKED)
    most = max((rows[top:bottom].sum() for top, bottom in bands), default=0)
    full = [(top, bottom) for top, bottom in bands if bottom - top >= 5 and rows[top:bottom].sum() > 0.15 * most]
    return full if len(full) > 1 else [(0, len(ink))]


def _extent(ink: Floats, top: int, bottom: int) -> Box | None:
    left, start, width, height = cv2.boundingRect((ink[top:bottom] > INKED).view(np.uint8))
    return (left, top + start, left + width, top + start + height) if width > 2 and height > 1 else None


def _without_start(ink: Floats, share: float) -> Floats:
    """Blank the ink up to the widest gap near `share` of its length."""
    inked: Array = ink.max(0) > 0.5
    places = np.flatnonzero(inked)
    if not places.size:
        return ink
    guess, reach = places[0] + share * (places[-1] - places[0]), 0.8 * len(ink)
    gaps = [(end - start, end) for start, end in runs(~inked) if abs((start + end) / 2 - guess) < reach and start]
    return np.where(np.arange(ink.shape[1]) < max(gaps, default=(0, guess))[1] - 1, np.float32(0), ink)
