"""What a line would look like under each way of obscuring it that leaves it recoverable.

Each is applied both to the source and to the source with its ink wiped. What the export shares with the first and
not with the second comes from the ink, and not from the tissue or paper under it.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial

import cv2
import numpy as np

from phigate.oracle.in_place.marks import Line
from phigate.oracle.picture import Array, Floats, Picture, blur, distinct_channels, filled_in, runs, stretch

MARGIN = 3
_INK_LEVELS = 0.15, 0.5
_SQUARE = np.ones((3, 3), np.uint8)
Filter = Callable[[Array], Array]


@dataclass(frozen=True, eq=False)
class Original:
    """A line as the source has it, with `MARGIN` pixels around, in the channel that shows it best."""

    line: Line
    source: Picture

    @cached_property
    def ink(self) -> Floats:
        return np.pad(self.line.ink, MARGIN)

    @cached_property
    def _channel(self) -> Array:
        channels = distinct_channels(self.line.cut(self.source.pixels, margin=MARGIN)) or [self.ink]
        ink = self.ink - self.ink.mean()
        return max(channels, key=lambda channel: abs(float(np.vdot(ink, channel))))

    @property
    def as_drawn(self) -> Array:
        """Without the margin, in the source's own values."""
        return self._channel[MARGIN:-MARGIN, MARGIN:-MARGIN]

    @property
    def levels(self) -> Floats:
        """In 8-bit levels."""
        return self._channel.astype(np.float32) / np.float32(self.source.level)

    @cached_property
    def drawn(self) -> Array:
        return stretch(self._channel)

    @cached_property
    def wiped(self) -> Array:
        return (filled_in(self.drawn, self.ink >= 0.03, max(len(self.ink) / 12, 1.2)) + 0.5).astype(np.uint8)

    def under(self, filters: list[Filter]) -> tuple[Array, Array]:
        """Stacks of the source and of the wiped source under each filter, cut to the line."""
        drawn, wiped = (
            np.stack([apply(picture)[MARGIN:-MARGIN, MARGIN:-MARGIN] for apply in filters], dtype=np.float32)
            for picture in (self.drawn, self.wiped)
        )
        return drawn, wiped


def sharp_filters(height: int, *, blots: bool) -> list[Filter]:
    """Those that leave edges. A wide median leaves `blots`, and nothing like writing."""
    return [
        np.asarray,
        partial(_gaussian, sigma=max(height / 14, 0.7)),
        _gradient_size,
        lambda picture: cv2.Canny(picture, 100, 200),
        lambda picture: np.abs(cv2.Laplacian(picture, cv2.CV_32F)),
        lambda picture: cv2.morphologyEx(picture, cv2.MORPH_GRADIENT, _SQUARE),
        lambda picture: cv2.dilate(picture, _SQUARE),
        lambda picture: cv2.erode(picture, _SQUARE),
        *(partial(cv2.medianBlur, ksize=size) for size in _odd_sizes(3, max(0.7 * height, 7) if blots else 5)),
    ]


def soft_filters(height: int) -> list[Filter]:
    """Those that leave only blots."""
    return [
        *(partial(_gaussian, sigma=height * share) for share in (0.1, 0.14, 0.18, 0.22, 0.27, 0.33, 0.42, 0.55, 0.7)),
        *(partial(_box, size=(size, size)) for size in _odd_sizes(3, max(1.3 * height, 25))),
    ]


def glyph_boxes(ink: Floats) -> Iterator[Floats]:
    """The line with a box on each glyph: tight ones, and ones of the line's full height."""
    for level in _INK_LEVELS:
        tight, tall = _boxed(ink > level), np.zeros_like(ink)
        for left, right in runs((ink > level).any(0)):
            tall[:, left:right] = 1
        yield from (tight, tall, np.maximum(tight, ink))


def _boxed(flags: Array) -> Floats:
    boxes = np.zeros(flags.shape, np.float32)
    for left, top, width, height, _ in cv2.connectedComponentsWithStats(flags.view(np.uint8))[2][1:]:
        boxes[top : top + height, left : left + width] = 1
    return boxes


def _odd_sizes(least: int, most: float) -> list[int]:
    sizes = [least]
    while sizes[-1] < most:
        sizes.append(max(sizes[-1] + 2, int(sizes[-1] * 1.18) | 1))
    return [size for size in sizes if size < 256]


def _gaussian(picture: Array, sigma: float) -> Array:
    return blur(picture.astype(np.float32), sigma)


def _box(picture: Array, size: tuple[int, int]) -> Array:
    return cv2.boxFilter(picture, cv2.CV_32F, size)


def _gradient_size(picture: Array) -> Array:
    return cv2.magnitude(cv2.Sobel(picture, cv2.CV_32F, 1, 0), cv2.Sobel(picture, cv2.CV_32F, 0, 1))
