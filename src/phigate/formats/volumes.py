"""The planes of an array that no format gives a meaning to: a NIfTI volume, a NumPy array, a table in a text."""

from functools import partial

import numpy as np

from phigate.formats import limits
from phigate.formats.arrays import without_idle_alpha
from phigate.formats.collector import Collector, natural_range
from phigate.formats.contents import Pixels
from phigate.model.payloads import MappedFile, Payload

_NARROW_TYPES = tuple(map(np.dtype, (np.uint8, np.uint16, np.int16)))


def add_frames(found: Collector, place: str, frames: Pixels, payload: Payload = b"") -> None:
    """Add ... × rows × columns × channels. `frames` may be a view of a mapped `payload`, which is never held whole."""
    if frames.dtype.kind == "c":
        for part in (frames.real, frames.imag):
            add_frames(found, place, part, payload)
        return
    *counts, height, width, _ = frames.shape
    limits.require_picture_within((width, height), place)
    limits.require_within(int(np.prod(counts)), limits.MAX_FRAMES, "frames", place)

    def stored(index: tuple[int, ...]) -> Pixels:
        frame = np.array(frames[index], frames.dtype.newbyteorder("="))
        if isinstance(payload, MappedFile):
            payload.release()
        return frame * np.uint8(255) if frame.dtype == bool else frame

    indexes = list(np.ndindex(*counts))
    dtype = stored(indexes[0]).dtype
    value_range = natural_range(np.zeros(0, dtype))
    if dtype not in _NARROW_TYPES:
        # A wide type says nothing about the values, which mostly came from a narrow one.
        extremes = np.array([_extremes(stored(index)) for index in indexes])
        dtype, value_range = _fitting_type(dtype, extremes)

    def shown(index: tuple[int, ...]) -> Pixels:
        return without_idle_alpha(stored(index).astype(dtype, copy=False))

    for index in indexes:
        found.lazy_plane(place, (width, height), value_range, partial(shown, index))


def _extremes(frame: Pixels) -> tuple[float, float, bool]:
    """The lowest and highest finite value, and whether all values are whole numbers."""
    if frame.dtype.kind != "f":
        return float(frame.min()), float(frame.max()), True
    finite = frame[np.isfinite(frame)]
    if not finite.size:
        return np.nan, np.nan, False
    return float(finite.min()), float(finite.max()), finite.size == frame.size and bool((np.rint(frame) == frame).all())


def _fitting_type(dtype: np.dtype[np.generic], extremes: Pixels) -> tuple[np.dtype[np.generic], tuple[float, float]]:
    low, high = natural_range(extremes[:, :2])
    for narrow in _NARROW_TYPES if extremes[:, 2].all() and high > low + 1 else ():
        least, most = natural_range(np.zeros(0, narrow))
        if least <= low and high <= most:
            return narrow, (least, most)
    return np.promote_types(dtype, np.float32), (low, high)
