"""A plane with its place in the case, and the few conversions that every picture test needs."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np
from numpy.typing import ArrayLike, NDArray

from phigate.formats.contents import Pixels, Plane
from phigate.model.geometry import Box

Floats = NDArray[np.float32]
Mask = NDArray[np.bool_]
# What OpenCV returns: an array whose type follows that of its input.
Array = NDArray[Any]

NO_PLANE = -1  # the index of a picture that is a part of a slide's tissue
_OPENCV_TYPES = {np.dtype(name) for name in ("uint8", "uint16", "int16")}


@dataclass(frozen=True, eq=False)
class Picture:
    """Plane number `index` of input or export number `file`."""

    file: int
    index: int
    plane: Plane
    load: Callable[[Plane], Pixels]

    @property
    def pixels(self) -> Pixels:
        return self.load(self.plane)

    @property
    def size(self) -> tuple[int, int]:
        return self.plane.size

    @property
    def box(self) -> Box:
        return 0, 0, *self.plane.size

    @property
    def level(self) -> float:
        """The size of one 8-bit grey level in this picture's values."""
        low, high = self.plane.value_range
        return (high - low) / 255 or 1.0


def decode(plane: Plane) -> Pixels:
    """The plane's pixels in a type that OpenCV takes."""
    pixels = plane.pixels()
    if pixels.dtype in _OPENCV_TYPES:
        return pixels
    return np.nan_to_num(pixels.astype(np.float32), posinf=0, neginf=0)


def colours(pixels: Pixels) -> Pixels:
    """The channels other than alpha."""
    return pixels[..., : 3 if pixels.shape[2] >= 3 else 1]


def any_channel(flags: Mask) -> Mask:
    """`flags.any(2)`, which NumPy does many times slower."""
    merged = flags[..., 0]
    for channel in range(1, flags.shape[2]):
        merged = merged | flags[..., channel]
    return merged


def is_flat(pixels: Pixels) -> bool:
    data = pixels.tobytes()
    return bool(data == pixels[0, 0].tobytes() * (pixels.shape[0] * pixels.shape[1]))


def grey(pixels: Pixels) -> Array:
    """Brightness, in the pixels' own type where OpenCV allows it."""
    if pixels.shape[2] < 3:
        return pixels[..., 0]
    return cv2.cvtColor(pixels.astype(np.float32) if pixels.dtype == np.int16 else pixels, cv2.COLOR_RGB2GRAY)


def distinct_channels(pixels: Pixels) -> list[Array]:
    """The channels that vary, without repeats. Ink may be left in any one of them, alpha included."""
    found: list[Array] = []
    for channel in np.ascontiguousarray(np.moveaxis(pixels, 2, 0)):
        if channel.min() < channel.max() and not any(np.array_equal(channel, other) for other in found):
            found.append(channel)
    return found


def unlike_channels(pixels: Pixels) -> list[Array]:
    """The channels that show different things."""
    found: list[Array] = []
    for channel in sorted(distinct_channels(pixels), key=lambda channel: -float(channel[::2, ::2].std())):
        if all(abs(correlation(channel, other)) < 0.9 for other in found):
            found.append(channel)
    return found


def with_low_bits(views: list[Array]) -> list[Array]:
    """The views, and then their lowest one, two and four bits, where ink can hide under any fill."""
    whole = [view for view in views if view.dtype.kind != "f"]
    return views + [view & bits for view in whole for bits in (1, 3, 15) if view.max() > bits]


def stretch(values: Array) -> NDArray[np.uint8]:
    """One channel spread over 8 bits."""
    low, high = float(values.min()), float(values.max())
    return ((values.astype(np.float32) - low) * (255 / (high - low or 1)) + 0.5).astype(np.uint8)


def blur(values: Array, sigma: float) -> Array:
    return cv2.GaussianBlur(values, (0, 0), sigma)


def widened(flags: Mask) -> Mask:
    """The flags, and the pixels next to them."""
    return np.asarray(cv2.dilate(np.ascontiguousarray(flags).view(np.uint8), np.ones((3, 3), np.uint8)) > 0)


def filled_in(values: Array, holes: Mask, sigma: float) -> Floats:
    """The values, with each hole given the mean of what lies round it."""
    known = (~holes).astype(np.float32)
    far = np.float32(np.median(values[~holes] if known.any() else values))
    around = (blur(values * known, sigma) + np.float32(1e-3) * far) / (blur(known, sigma) + np.float32(1e-3))
    return np.where(holes, around, values).astype(np.float32)


def bounding_box(flags: Array) -> Box | None:
    """The box around the true flags, if there are any."""
    left, top, width, height = cv2.boundingRect(np.ascontiguousarray(flags).view(np.uint8))
    return (left, top, left + width, top + height) if width else None


def correlation(first: Array, second: Array) -> float:
    """Pearson's r, or 0 if either is flat."""
    a, b = (np.asarray(values, np.float64).ravel() for values in (first, second))
    a, b = a - a.sum() / a.size, b - b.sum() / b.size
    # Not `a @ b`, for which BLAS wakes its threads and leaves them spinning.
    aa, bb, ab = (float(np.einsum("i,i", *pair)) for pair in ((a, a), (b, b), (a, b)))
    return ab / math.sqrt(aa * bb) if aa * bb > 1e-18 else 0.0


def runs(flags: ArrayLike, gap: int = 0) -> list[tuple[int, int]]:
    """The start and end of each run of true flags, joining runs that are at most `gap` apart."""
    places = np.flatnonzero(flags)
    if not places.size:
        return []
    breaks = np.flatnonzero(places[1:] - places[:-1] > gap + 1)
    starts, ends = [int(places[0]), *places[breaks + 1].tolist()], [*places[breaks].tolist(), int(places[-1])]
    return [(start, end + 1) for start, end in zip(starts, ends, strict=True)]
