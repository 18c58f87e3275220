"""Run the PP-OCR detector on the parts of a picture that hold anything, and outline the lines that it finds."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from math import prod
from typing import NamedTuple

import cv2
import numpy as np
from cv2.typing import MatLike
from numpy.typing import NDArray

from phigate.model.geometry import Box, region
from phigate.runtimes.interface import Runtime
from phigate.runtimes.reader import line_input, run_in_batches
from phigate.runtimes.weights import Weights, detector_model
from phigate.text_finder.outlines import LineOutline, trace_outlines
from phigate.text_finder.views import quantile

_SIDE_MULTIPLE_PX = 32
# These bound the detector's memory, whatever the picture's size.
_SHEET_PX = 1024
_OVERLAP_PX = 48
# The widths to try, as shares of the side of a square that has the regions' area.
_SHEET_SHAPES = (0.7, 1, 1.2, 1.5, 2)


class Search(NamedTuple):
    """Regions of an 8-bit picture, and the scale at which to look at them."""

    view: NDArray[np.uint8]
    regions: Sequence[Box]
    scale: float


class _Piece(NamedTuple):
    source: Box
    sheet: int
    target: Box


class Detector:
    def __init__(self, runtime: Runtime, weights: Weights) -> None:
        self._model = runtime.load(detector_model(weights))
        self._batch_size = runtime.batch_size

    def find(self, searches: Sequence[Search]) -> list[list[LineOutline]]:
        """Each search's regions are packed side by side on sheets, so that blank space costs nothing."""
        layouts = [_pack(_scaled_regions(search)) for search in searches]
        sheets = [list(_draw_sheets(search, pieces)) for search, pieces in zip(searches, layouts, strict=True)]
        inputs = [line_input(sheet, sheet.shape[1]) for group in sheets for sheet in group]
        outputs = iter(run_in_batches(self._model, inputs, self._batch_size))
        found = []
        for search, pieces, group in zip(searches, layouts, sheets, strict=True):
            maps = [cv2.convertScaleAbs(next(outputs)[0], alpha=255) for _ in group]
            found.append(list(trace_outlines(_unpack(pieces, maps), search.scale)) if any(map(np.any, maps)) else [])
        return found


def _unpack(pieces: Sequence[_Piece], maps: Sequence[MatLike]) -> NDArray[np.uint8]:
    probability = np.zeros([max(piece.source[side] for piece in pieces) for side in (3, 2)], np.uint8)
    for piece in pieces:
        part = probability[region(piece.source)]
        np.maximum(part, maps[piece.sheet][region(piece.target)], out=part)
    return probability


def _scaled_regions(search: Search) -> list[Box]:
    scale = search.scale
    scaled = (
        (round(left * scale), round(top * scale), round(right * scale), round(bottom * scale))
        for left, top, right, bottom in search.regions
    )
    return [part for box in scaled for part in _split(box)]


def _cut(search: Search, box: Box) -> MatLike:
    """What the view would show in this box if all of it were scaled."""
    left, top, right, bottom = (round(side / search.scale) for side in box)
    height, width = search.view.shape[:2]
    part = search.view[min(top, height - 1) : max(bottom, top + 1), min(left, width - 1) : max(right, left + 1)]
    method = cv2.INTER_AREA if search.scale < 1 else cv2.INTER_CUBIC
    return cv2.resize(part, (box[2] - box[0], box[3] - box[1]), interpolation=method)


def _split(box: Box) -> Iterator[Box]:
    for top, bottom in _spans(box[1], box[3]):
        for left, right in _spans(box[0], box[2]):
            yield left, top, right, bottom


def _spans(start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        yield start, min(start + _SHEET_PX, end)
        start = end if start + _SHEET_PX >= end else start + _SHEET_PX - _OVERLAP_PX


def _pack(regions: Sequence[Box]) -> list[_Piece]:
    """The tightest of several packings, since the detector's time goes with the area of its sheets."""
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in regions)
    widest = max((right - left for left, _, right, _ in regions), default=0)
    widths = {_round_up(min(max(widest, int(share * area**0.5)), _SHEET_PX)) for share in _SHEET_SHAPES}
    packings = (_pack_at(regions, width) for width in sorted(widths))
    return min(packings, key=lambda pieces: sum(prod(_sheet_size(sheet)) for sheet in _by_sheet(pieces)))


def _pack_at(regions: Sequence[Box], sheet_width: int) -> list[_Piece]:
    """Put each region, tallest first, at the highest place that it fits: a skyline packing."""
    skyline = np.zeros(sheet_width, int)
    pieces, sheet = [], 0
    for box in sorted(regions, key=lambda box: (box[1] - box[3], box)):
        width, height = box[2] - box[0], box[3] - box[1]
        steps = np.flatnonzero(np.diff(skyline[: len(skyline) - width + 1], prepend=-1))
        top, left = min((int(skyline[step : step + width].max()), int(step)) for step in steps)
        if top + height > _SHEET_PX:
            sheet, top, left, skyline[:] = sheet + 1, 0, 0, 0
        skyline[left : left + width] = top + height
        pieces.append(_Piece(box, sheet, (left, top, left + width, top + height)))
    return pieces


def _draw_sheets(search: Search, pieces: Sequence[_Piece]) -> Iterator[NDArray[np.uint8]]:
    view = search.view
    for on_sheet in _by_sheet(pieces):
        width, height = _sheet_size(on_sheet)
        sheet = np.full((height, width, *view.shape[2:]), quantile(view[::8, ::8], 0.5), np.uint8)
        for piece in on_sheet:
            sheet[region(piece.target)] = _cut(search, piece.source)
        yield sheet


def _by_sheet(pieces: Sequence[_Piece]) -> list[list[_Piece]]:
    return [list(group) for _, group in groupby(pieces, lambda piece: piece.sheet)]


def _sheet_size(pieces: Sequence[_Piece]) -> list[int]:
    return [_round_up(max(piece.target[side] for piece in pieces)) for side in (2, 3)]


def _round_up(side: int) -> int:
    return side + -side % _SIDE_MULTIPLE_PX
