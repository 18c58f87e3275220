"""The 8-bit views of a picture in which any of its text would show, and the regions of them that hold anything."""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow

View = NDArray[np.uint8]

_CELL_PX = 8
# Of 255: more of a cell than one thin line through it would mark.
_BUSY_CELL = 50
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


def busy_regions(marks: NDArray[np.bool_]) -> list[Box]:
    """Boxes, with a margin, around the groups of marked pixels that could be a few glyphs."""
    height, width = marks.shape
    padded = cv2.copyMakeBorder(
        marks.view(np.uint8) * np.uint8(255), 0, -height % _CELL_PX, 0, -width % _CELL_PX, cv2.BORDER_CONSTANT
    )
    cells = (
        cv2.resize(padded, None, fx=1 / _CELL_PX, fy=1 / _CELL_PX, interpolation=cv2.INTER_AREA) > _BUSY_CELL
    ).view(np.uint8)
    joined = cv2.dilate(cells, np.ones((3, 5), np.uint8))
    boxes = []
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, across, down = cv2.boundingRect(contour)
        if np.count_nonzero(cells[top : top + down, left : left + across]) >= 2:
            box = left * _CELL_PX, top * _CELL_PX, (left + across) * _CELL_PX, (top + down) * _CELL_PX
            boxes.append(grow(box, 0, (width, height)))
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)
    return boxes if area < 0.85 * width * height else [(0, 0, width, height)]


def quantile(values: Pixels, share: float) -> float:
    """NumPy's own takes several times as long on the small arrays of a line."""
    rank = min(int(share * values.size), values.size - 1)
    return float(np.partition(values, rank, axis=None)[rank])


def thin_marks(view: View, contrast: int) -> NDArray[np.bool_]:
    """Pixels of strokes up to 4 px wide, light or dark. The edge of an organ or a panel has none."""
    grey = view if view.ndim == 2 else cv2.cvtColor(view, cv2.COLOR_RGB2GRAY)
    kernel = np.ones((5, 5), np.uint8)
    return np.asarray(
        cv2.morphologyEx(grey, cv2.MORPH_CLOSE, kernel) - cv2.morphologyEx(grey, cv2.MORPH_OPEN, kernel) > contrast
    )
