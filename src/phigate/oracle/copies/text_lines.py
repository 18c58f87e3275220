"""Lines of new, text-like ink, found by morphology alone: the oracle shares no detector with any redactor."""

from itertools import pairwise

import cv2
import numpy as np

from phigate.model.geometry import Box, region
from phigate.oracle.copies.detail import NewDetail
from phigate.oracle.picture import Array, bounding_box, runs

_LEAST_HEIGHT_PX = 4
_LEAST_PARTED_PX, _TALLEST_STRUCK_PX = 5, 22
_LEAST_ASPECT = 1.4


def find_lines(area: NewDetail) -> list[Box]:
    """Boxes within the region, for lines that run along x or along y."""
    bends = np.ascontiguousarray(area.bends).view(np.uint8)
    across = [line for box in _lines_along_x(bends) for line in _parted(box, area.view)]
    down = [(top, left, bottom, right) for left, top, right, bottom in _lines_along_x(np.ascontiguousarray(bends.T))]
    # Lines stacked one above another also look like short columns.
    lines = across + [box for box in down if box[3] - box[1] > 2.5 * (box[2] - box[0])]
    # The straight stems of large type have no bends, so one such line can come apart into upper and lower pieces.
    whole = bounding_box(bends)
    if whole and len(lines) > 1 and whole[2] - whole[0] > 4 * (whole[3] - whole[1]) and not area.on_masks:
        lines.append(whole)
    return list(dict.fromkeys(lines))


def _parted(box: Box, view: Array) -> list[Box]:
    """The lines of a block that is set so close that their bends run together."""
    offsets = np.abs(view[region(box)] - np.median(view[region(box)]))
    inked = offsets > 0.5 * offsets.max()
    crossings = np.count_nonzero(inked[:, 1:] != inked[:, :-1], axis=1)
    bands = [band for band in runs(crossings > 0.15 * crossings.max()) if band[1] - band[0] >= _LEAST_PARTED_PX]
    if len(bands) < 2:
        return [box]
    cuts = [0, *((above[1] + below[0]) // 2 for above, below in pairwise(bands)), len(inked)]
    columns = [np.flatnonzero(inked[top:bottom].any(0)) for top, bottom in bands]
    # A rule through one line parts it too (`debug_overlay`).
    is_struck = len(bands) == 2 and len(inked) <= _TALLEST_STRUCK_PX and inked[cuts[1]].mean() > 0.8
    return [box] * bool(is_struck) + [
        (box[0] + int(across[0]), box[1] + top, box[0] + int(across[-1]) + 1, box[1] + bottom)
        for across, (top, bottom) in zip(columns, pairwise(cuts), strict=True)
    ]


def _lines_along_x(bends: Array) -> list[Box]:
    closed = cv2.morphologyEx(np.pad(bends, 4), cv2.MORPH_CLOSE, np.ones((3, 7), np.uint8))[4:-4, 4:-4]
    # This drops the corners of boxes, and the thin bridges that they would make between lines.
    stats = cv2.connectedComponentsWithStats(np.ascontiguousarray(closed))[2][1:]
    pieces = sorted((x, y, x + width, y + height) for x, y, width, height, area in stats.tolist() if area >= 6)
    lines: list[Box] = []
    for _ in range(2):  # a large glyph comes in pieces, which make a line only once they are together
        lines = []
        for piece in pieces:
            _join(lines, piece)
        pieces = sorted(lines)
    return [
        box
        for box in lines
        if box[3] - box[1] >= _LEAST_HEIGHT_PX and box[2] - box[0] >= _LEAST_ASPECT * (box[3] - box[1])
    ]


def _join(lines: list[Box], piece: Box) -> None:
    left, top, right, bottom = piece
    for index in range(len(lines) - 1, max(len(lines) - 200, -1), -1):
        line = lines[index]
        heights = line[3] - line[1], bottom - top
        shared = min(line[3], bottom) - max(line[1], top)
        if shared >= 0.4 * min(heights) and left - line[2] <= 1.4 * max(heights) + 2:
            lines[index] = line[0], min(line[1], top), max(line[2], right), max(line[3], bottom)
            return
    lines.append(piece)
