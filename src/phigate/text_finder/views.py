"""The 8-bit views of a picture in which any of its text would show."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels

View = NDArray[np.uint8]

# Whole multiples of 1/256, so that equal colours give exactly equal levels.
_LUMA = np.array([[77, 150, 29]], np.float32) / 256
# A chroma, in 8-bit levels, that no codec or scanner gives to grey.
COLOURED = 30
_SURROUNDINGS_PX = 21
_TAIL_PERCENT = 2
_LEAST_TAIL_PIXELS = 40


def without_spare_channels(pixels: Pixels) -> Pixels:
    """No alpha, and one channel if the picture is grey."""
    if pixels.shape[2] < 3:
        return np.ascontiguousarray(pixels[..., :1])
    red, green, blue = cv2.split(pixels)[:3] if pixels.dtype == np.uint8 else np.moveaxis(pixels, 2, 0)[:3]
    is_grey = np.array_equal(red, green) and np.array_equal(red, blue)
    return np.ascontiguousarray(red[..., None] if is_grey else pixels[..., :3])


def make_views(pixels: Pixels) -> list[View]:
    """One view of a shallow picture. A deep one gets its main window, and a view of each side that this clips."""
    colours = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    if colours.dtype == np.uint8:
        view = np.ascontiguousarray(colours)
        return [view if view.max() - view.min() > 160 else _window(view, view.min(), view.max())]
    values = np.nan_to_num(colours.astype(np.float32), posinf=0, neginf=0)
    return [_window(values, low, high) for low, high in _windows(values)]


def full_range(pixels: Pixels) -> View:
    colours = without_spare_channels(pixels)
    values = np.nan_to_num(
        (colours if colours.shape[2] > 1 else colours[..., 0]).astype(np.float32), posinf=0, neginf=0
    )
    return _window(values, values.min(), values.max())


def _windows(values: NDArray[np.float32]) -> Iterator[tuple[float, float]]:
    least, most = float(values.min()), float(values.max())
    sample = values[::3, ::3]
    # Padding and burned-in text sit at the very ends, and would stretch the window away from the anatomy.
    inner = sample[(sample > least) & (sample < most)]
    low, high = np.percentile(inner, [_TAIL_PERCENT, 100 - _TAIL_PERCENT]) if inner.size else (least, most)
    if high - low > 0.35 * (most - least):
        yield least, most
        return
    room = (high - low) / 4
    low, high = max(low - room, least), min(high + room, most)
    yield low, high
    if np.count_nonzero(values > high) > _LEAST_TAIL_PIXELS:
        yield high, most
    if np.count_nonzero(values < low) > _LEAST_TAIL_PIXELS:
        yield least, low


def _window(values: Pixels, low: float, high: float) -> View:
    gain = 255 / (float(high) - float(low) or 1)
    return np.asarray(cv2.convertScaleAbs(values.clip(low, high), alpha=gain, beta=-float(low) * gain), np.uint8)


def edge_strength(view: View) -> View:
    """The range of levels around each pixel, in the channel where it is widest."""
    edges = cv2.morphologyEx(view, cv2.MORPH_GRADIENT, np.ones((3, 3), np.uint8))
    return np.asarray(edges if edges.ndim == 2 else np.maximum.reduce(cv2.split(edges)), np.uint8)


def quantile(values: Pixels, share: float) -> float:
    """NumPy's own takes several times as long on the small arrays of a line."""
    rank = min(int(share * values.size), values.size - 1)
    # It has a fast sort for floats only.
    ordered = values.astype(np.float32).ravel()
    ordered.partition(rank)
    return float(ordered[rank])


def luma(pixels: Pixels) -> NDArray[np.float32]:
    values = pixels[..., :3].astype(np.float32)
    grey = np.asarray(cv2.transform(values, _LUMA), np.float32) if pixels.shape[2] >= 3 else values[..., 0]
    return np.nan_to_num(grey, copy=False, posinf=0, neginf=0) if pixels.dtype.kind == "f" else grey


def chroma(pixels: Pixels) -> NDArray[np.float32]:
    """How far each pixel is from grey, in which coloured type stands clear of any tissue."""
    channels = cv2.split(pixels[..., :3].astype(np.float32))
    return np.asarray(np.maximum.reduce(channels) - np.minimum.reduce(channels), np.float32)


def exact_grey(pixels: Pixels) -> Pixels:
    """Luma with no rounding, in the narrowest type that holds it, in which OpenCV is quickest."""
    if pixels.shape[2] == 1 and pixels.dtype in (np.uint8, np.uint16):
        return pixels[..., 0]
    if pixels.shape[2] == 3 and pixels.dtype == np.uint8:
        return cv2.transform(pixels.astype(np.uint16), 256 * _LUMA)
    return luma(pixels)


def to_grey(view: View) -> View:
    return view if view.ndim == 2 else np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), np.uint8)


def spread_levels(grey: View) -> View:
    return _window(grey, quantile(grey, 0.05), quantile(grey, 0.95))


def raise_marks(grey: View) -> View:
    """Each mark brought up to full contrast with its own surroundings, around middle grey."""
    spread = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((_SURROUNDINGS_PX, _SURROUNDINGS_PX), np.uint8))
    ground = cv2.boxFilter(grey, cv2.CV_32F, (_SURROUNDINGS_PX, _SURROUNDINGS_PX))
    return np.asarray(np.clip(128 + (grey - ground) * 200 / np.maximum(spread, 3), 0, 255), np.uint8)
