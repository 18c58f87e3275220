"""The 8-bit views of a picture in which any of its text would show."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels

View = NDArray[np.uint8]

# Whole multiples of 1/256, so that equal colours give exactly equal levels.
_LUMA = np.array([77, 150, 29], np.float32) / 256
_SURROUNDINGS_PX = 21
_TAIL_PERCENT = 2
_LEAST_TAIL_PIXELS = 40


def make_views(pixels: Pixels) -> list[View]:
    """One view of a shallow picture. A deep one gets its main window, and a view of each side that this clips."""
    colours = pixels[..., :3] if pixels.shape[2] >= 3 else pixels[..., 0]
    if colours.dtype == np.uint8:
        is_grey = colours.ndim == 3 and np.array_equal(colours[..., :2], colours[..., 1:])
        view = np.ascontiguousarray(colours[..., 0] if is_grey else colours)
        return [view if view.max() - view.min() > 160 else _window(view, view.min(), view.max())]
    values = np.nan_to_num(colours.astype(np.float32), posinf=0, neginf=0)
    return [_window(values, low, high) for low, high in _windows(values)]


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
    return float(np.partition(values, rank, axis=None)[rank])


def luma(pixels: Pixels) -> NDArray[np.float32]:
    values = pixels[..., :3] @ _LUMA if pixels.shape[2] >= 3 else pixels[..., 0]
    return np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)


def to_grey(view: View) -> View:
    return view if view.ndim == 2 else np.asarray(cv2.cvtColor(view, cv2.COLOR_RGB2GRAY), np.uint8)


def spread_levels(grey: View) -> View:
    return _window(grey, quantile(grey, 0.05), quantile(grey, 0.95))


def raise_marks(grey: View) -> View:
    """Each mark brought up to full contrast with its own surroundings, around middle grey."""
    spread = cv2.morphologyEx(grey, cv2.MORPH_GRADIENT, np.ones((_SURROUNDINGS_PX, _SURROUNDINGS_PX), np.uint8))
    ground = cv2.boxFilter(grey, cv2.CV_32F, (_SURROUNDINGS_PX, _SURROUNDINGS_PX))
    return np.asarray(np.clip(128 + (grey - ground) * 200 / np.maximum(spread, 3), 0, 255), np.uint8)
