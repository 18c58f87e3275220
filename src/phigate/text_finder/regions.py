"""The regions of a view that are worth the detector's time, found on a grid of cells."""

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.model.geometry import Box, grow
from phigate.text_finder.outlines import LineOutline
from phigate.text_finder.views import View, quantile

Marks = NDArray[np.bool_]

_CELL_PX = 8
# Of 255: more of a cell than one thin line through it would mark.
_BUSY_CELL, _GLYPH_CELL = 50, 22
_INKED = 64
# In levels of an 8-bit view.
_FAINT_EDGE, _CLEAR_EDGE, _SHARP = 14, 40, 60
# In cells: how far above and below a faint mark its smooth ground may lie.
_GROUND_REACH = 12
_UNDETECTED_SCORE = 0.5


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
    return _regions(_busy_cells((strokes > _SHARP) & ~explained), explained)


def glyph_regions(ink: View, explained: Marks) -> list[Box]:
    """Where a view of one ink has rows of marks as tall as small type."""
    marks = ((ink > _INKED) & ~explained).view(np.uint8)
    _, labels, stats, _ = cv2.connectedComponentsWithStats(marks)
    heights, widths = stats[:, cv2.CC_STAT_HEIGHT], stats[:, cv2.CC_STAT_WIDTH]
    is_glyph = (heights >= 4) & (heights <= 40) & (widths <= 12 * heights)
    is_glyph[0] = False
    glyphs = is_glyph.take(np.asarray(labels, np.int32))
    cells = (_cell_means(glyphs.view(np.uint8) * np.uint8(255)) > _GLYPH_CELL).view(np.uint8)
    level, upright = (cv2.morphologyEx(cells, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, 2), (3, 1)))
    return _regions(level + upright > 0, explained)


def stray_outlines(strokes: View, explained: Marks) -> list[LineOutline]:
    """Level rows of sharp strokes that stand clear of all others."""
    marks = ((strokes > _SHARP) & ~explained).view(np.uint8)
    rows = cv2.morphologyEx(marks, cv2.MORPH_CLOSE, np.ones((1, 15), np.uint8))
    outlines = []
    for contour in cv2.findContours(rows, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if 7 <= height <= 64 and width >= 2 * height and cv2.contourArea(contour) > 0.4 * width * height:
            around = marks[max(top - 4, 0) : top + height + 4, left : left + width]
            inside = marks[top : top + height, left : left + width]
            if inside.mean() > 0.25 and around.sum() < 1.05 * inside.sum():
                outlines.append(
                    LineOutline(left + width / 2, top + height / 2, width, 0.45 * height, 0, _UNDETECTED_SCORE)
                )
    return outlines


def faint_regions(edges: View, explained: Marks) -> list[Box]:
    """Where slight edges stand out from a smooth ground, with no strong edge near to outshine them."""
    strength = _cell_means(edges)
    column = np.ones((_GROUND_REACH, 1), np.uint8)
    above, below = (cv2.erode(strength, column, anchor=(0, row)) for row in (_GROUND_REACH - 1, 0))
    ground = np.maximum(above, below)
    stands_out = strength > 1.7 * ground + 3 * (ground > 0)
    strong = _cell_means(((edges > _SHARP) | explained).view(np.uint8) * np.uint8(255))
    cells = (stands_out & (cv2.dilate(strong, np.ones((1, 3), np.uint8)) == 0)).view(np.uint8)
    # The soft edge of a shadow makes a thread of cells, and three glyphs make a clump.
    level, upright = (cv2.morphologyEx(cells, cv2.MORPH_OPEN, np.ones(shape, np.uint8)) for shape in ((1, 3), (3, 2)))
    return _regions(level + upright > 0, explained)


def _cell_means(values: View) -> View:
    height, width = values.shape
    padded = cv2.copyMakeBorder(values, 0, -height % _CELL_PX, 0, -width % _CELL_PX, cv2.BORDER_REPLICATE)
    return np.asarray(
        cv2.resize(padded, None, fx=1 / _CELL_PX, fy=1 / _CELL_PX, interpolation=cv2.INTER_AREA), np.uint8
    )


def _busy_cells(marks: Marks) -> Marks:
    return _cell_means(marks.view(np.uint8) * np.uint8(255)) > _BUSY_CELL


def _regions(cells: Marks, picture: Marks) -> list[Box]:
    """Boxes, with a margin, around the groups of cells that could be a few glyphs."""
    height, width = picture.shape
    joined = cv2.dilate(cells.view(np.uint8), np.ones((3, 5), np.uint8))
    boxes = []
    for contour in cv2.findContours(joined, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, across, down = cv2.boundingRect(contour)
        if np.count_nonzero(cells[top : top + down, left : left + across]) >= 2:
            box = left * _CELL_PX, top * _CELL_PX, (left + across) * _CELL_PX, (top + down) * _CELL_PX
            boxes.append(grow(box, 0, (width, height)))
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in boxes)
    return boxes if area < 0.85 * width * height else [(0, 0, width, height)]
