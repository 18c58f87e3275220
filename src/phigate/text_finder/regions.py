"""The regions of a view that are worth the detector's time, found on a grid of cells."""

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.model.geometry import Box, grow
from phigate.text_finder.views import View, quantile

Marks = NDArray[np.bool_]

_HALVINGS = 3
_CELL_PX = 2**_HALVINGS
# Of 255: more of a cell than one thin line through it would mark.
_BUSY_CELL, _GLYPH_CELL = 50, 22
# In levels of an ink's view. Of a glyph's pixels, at least this share are well inked, which grain seldom is.
_INKED, _WELL_INKED, _WELL_INKED_SHARE = 64, 128, 0.2
# In levels of an 8-bit view.
_FAINT_EDGE, _CLEAR_EDGE, SHARP = 14, 40, 60
# In cells: how far above and below a faint mark its smooth ground may lie.
_GROUND_REACH = 12
# In cells: the margin above and beside a group, and the least area that cutting its box in two must save.
_MARGIN_ROWS, _MARGIN_COLUMNS = 1, 2
_WORTH_A_CUT = 100


def edged_regions(edges: View, explained: Marks) -> list[Box]:
    """Wherever there is any structure above the grain."""
    grain = quantile(edges[::_CELL_PX, ::_CELL_PX], 0.5)
    marks = edges > int(np.clip(2.5 * grain, _FAINT_EDGE, _CLEAR_EDGE))
    return _regions(_busy_cells(marks & ~explained), explained)


def stroke_strength(grey: View) -> View:
    """The contrast of strokes up to 4 px wide, which type has and the edge of an organ or a shadow has not."""
    closed, opened = (
        cv2.morphologyEx(grey, step, np.ones((5, 5), np.uint8)) for step in (cv2.MORPH_CLOSE, cv2.MORPH_OPEN)
    )
    return np.asarray(cv2.subtract(closed, opened), np.uint8)


def sharp_regions(strokes: View, explained: Marks) -> list[Box]:
    """Where strokes are both strong and many."""
    return _regions(_busy_cells((strokes > SHARP) & ~explained), explained, snug=True)


def glyph_regions(ink: View, explained: Marks) -> list[Box]:
    """Where a view of one ink has rows of marks as tall as small type."""
    marks = (ink > _INKED) & ~explained
    if not marks.any():
        return []
    # OpenCV's own statistics visit every pixel, and few are marks.
    count, labels = cv2.connectedComponents(marks.view(np.uint8))
    places = np.flatnonzero(marks)
    owners = labels.ravel()[places].astype(np.intp)
    heights, widths = (_extents(owners, along, count) for along in np.divmod(places, marks.shape[1]))
    is_glyph = (heights >= 4) & (heights <= 40) & (widths <= 12 * heights)
    is_glyph &= np.bincount(owners, (ink.ravel()[places] > _WELL_INKED) - _WELL_INKED_SHARE, count) > 0
    glyphs = np.zeros_like(ink)
    glyphs.ravel()[places[is_glyph[owners]]] = 255
    cells = (_cell_means(glyphs) > _GLYPH_CELL).view(np.uint8)
    level, upright = (cv2.morphologyEx(cells, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, 2), (3, 1)))
    return _regions(level + upright > 0, explained, snug=True)


def _extents(owners: NDArray[np.intp], positions: NDArray[np.intp], count: int) -> NDArray[np.intp]:
    least, most = np.full(count, positions.max(initial=0)), np.zeros(count, np.intp)
    np.minimum.at(least, owners, positions)
    np.maximum.at(most, owners, positions)
    return np.asarray(most - least + 1, np.intp)


def faint_regions(edges: View, explained: Marks) -> list[Box]:
    """Where slight edges stand out from a smooth ground, with no strong edge near to outshine them."""
    strength = _cell_means(edges)
    column = np.ones((_GROUND_REACH, 1), np.uint8)
    above, below = (cv2.erode(strength, column, anchor=(0, row)) for row in (_GROUND_REACH - 1, 0))
    ground = np.maximum(above, below)
    stands_out = strength > 1.7 * ground + 3 * (ground > 0)
    strong = _cell_means(((edges > SHARP) | explained).view(np.uint8) * np.uint8(255))
    cells = (stands_out & (cv2.dilate(strong, np.ones((1, 3), np.uint8)) == 0)).view(np.uint8)
    # The soft edge of a shadow makes a thread of cells, and three glyphs make a clump.
    level, upright = (cv2.morphologyEx(cells, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, 3), (3, 2)))
    return _regions(level + upright > 0, explained)


def _cell_means(values: View) -> View:
    height, width = values.shape
    means = cv2.copyMakeBorder(values, 0, -height % _CELL_PX, 0, -width % _CELL_PX, cv2.BORDER_REPLICATE)
    for _ in range(_HALVINGS):  # five times as fast as one step
        means = cv2.resize(means, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return np.asarray(means, np.uint8)


def _busy_cells(marks: Marks) -> Marks:
    return _cell_means(marks.view(np.uint8) * np.uint8(255)) > _BUSY_CELL


def _regions(cells: Marks, picture: Marks, *, snug: bool = False) -> list[Box]:
    """Boxes, with a margin, around the groups of cells that could be a few glyphs.

    With `snug`, a group that leaves most of its box empty, as a skull does, gets several. That suits small type.
    """
    height, width = picture.shape
    joined = cv2.dilate(cells.view(np.uint8), np.ones((2 * _MARGIN_ROWS + 1, 2 * _MARGIN_COLUMNS + 1), np.uint8))
    groups = []
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, across, down = cv2.boundingRect(contour)
        inside = np.zeros((down, across), np.uint8)
        cv2.drawContours(inside, [contour], 0, 1, cv2.FILLED, offset=(-left, -top))
        rows, columns = np.nonzero(inside & cells[top : top + down, left : left + across])
        if len(rows) >= 2:
            groups += _cover(columns + left, rows + top, may_cut=snug)
    boxes = [
        grow((left * _CELL_PX, top * _CELL_PX, right * _CELL_PX, bottom * _CELL_PX), 0, (width, height))
        for left, top, right, bottom in groups
    ]
    return boxes if _area(boxes) < 0.85 * width * height else [(0, 0, width, height)]


def _cover(columns: NDArray[np.intp], rows: NDArray[np.intp], *, may_cut: bool) -> list[Box]:
    """Boxes that hold these cells, each with its margin."""
    left, top, right, bottom = int(columns.min()), int(rows.min()), int(columns.max()) + 1, int(rows.max()) + 1
    whole = [(left - _MARGIN_COLUMNS, top - _MARGIN_ROWS, right + _MARGIN_COLUMNS, bottom + _MARGIN_ROWS)]
    if not may_cut or _area(whole) < 2 * len(rows) + _WORTH_A_CUT:
        return whole
    # Lines mostly run level, so cut between rows where that will do, and through as few cells as can be.
    along = columns - left if right - left > 2 * (bottom - top) else rows - top
    counts = np.bincount(along)
    third = max(len(counts) // 3, 1)
    before = along < third + counts[third : 2 * third].argmin()
    parts = [box for side in (before, ~before) for box in _cover(columns[side], rows[side], may_cut=True)]
    return parts if _area(parts) < min(0.75 * _area(whole), _area(whole) - _WORTH_A_CUT) else whole


def _area(boxes: list[Box]) -> int:
    return sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)
