"""Run the PP-OCR detector on the parts of a picture that hold anything, and outline the lines that it finds."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.model.geometry import Box, region
from phigate.runtimes.interface import Runtime
from phigate.runtimes.reader import line_input, run_in_batches
from phigate.runtimes.weights import Weights, detector_model
from phigate.text_finder.outlines import LineOutline, trace_outlines

_SIDE_MULTIPLE_PX = 32
# These bound the detector's memory, whatever the picture's size.
_SHEET_PX = 1024
_OVERLAP_PX = 48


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
        scaled = [_rescale(search) for search in searches]
        layouts = [_pack(regions) for _, regions in scaled]
        sheets = [list(_draw_sheets(view, pieces)) for (view, _), pieces in zip(scaled, layouts, strict=True)]
        inputs = [line_input(sheet, sheet.shape[1]) for group in sheets for sheet in group]
        outputs = iter(run_in_batches(self._model, inputs, self._batch_size))
        found = []
        for search, (view, _), pieces, group in zip(searches, scaled, layouts, sheets, strict=True):
            maps = [next(outputs)[0] for _ in group]
            probability = np.zeros(view.shape[:2], np.float32)
            for piece in pieces:
                part = probability[region(piece.source)]
                np.maximum(part, maps[piece.sheet][region(piece.target)], out=part)
            found.append(list(trace_outlines(probability, search.scale)) if pieces else [])
        return found


def _rescale(search: Search) -> tuple[NDArray[np.uint8], list[Box]]:
    view, scale = search.view, search.scale
    if scale != 1 and search.regions:
        method = cv2.INTER_AREA if scale < 1 else cv2.INTER_CUBIC
        view = np.asarray(cv2.resize(view, None, fx=scale, fy=scale, interpolation=method), np.uint8)
    height, width = view.shape[:2]
    regions = [
        (int(left * scale), int(top * scale), min(round(right * scale), width), min(round(bottom * scale), height))
        for left, top, right, bottom in search.regions
    ]
    return view, [part for box in regions for part in _split(box)]


def _split(box: Box) -> Iterator[Box]:
    for top, bottom in _spans(box[1], box[3]):
        for left, right in _spans(box[0], box[2]):
            yield left, top, right, bottom


def _spans(start: int, end: int) -> Iterator[tuple[int, int]]:
    while start < end:
        yield start, min(start + _SHEET_PX, end)
        start = end if start + _SHEET_PX >= end else start + _SHEET_PX - _OVERLAP_PX


def _pack(regions: Sequence[Box]) -> list[_Piece]:
    """Put each region, tallest first, at the highest place that it fits: a skyline packing."""
    area = sum((right - left) * (bottom - top) for left, top, right, bottom in regions)
    widest = max((right - left for left, _, right, _ in regions), default=0)
    skyline = np.zeros(_round_up(min(max(widest, int(area**0.5)), _SHEET_PX)), int)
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


def _draw_sheets(view: NDArray[np.uint8], pieces: Sequence[_Piece]) -> Iterator[NDArray[np.uint8]]:
    for number in sorted({piece.sheet for piece in pieces}):
        on_sheet = [piece for piece in pieces if piece.sheet == number]
        width, height = (_round_up(max(piece.target[side] for piece in on_sheet)) for side in (2, 3))
        sheet = np.full((height, width, *view.shape[2:]), np.median(view[::8, ::8]), np.uint8)
        for piece in on_sheet:
            sheet[region(piece.target)] = view[region(piece.source)]
        yield sheet


def _round_up(side: int) -> int:
    return side + -side % _SIDE_MULTIPLE_PX
