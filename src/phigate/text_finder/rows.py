"""Outline rows of sharp strokes by their shape alone, without the detector."""

from collections.abc import Iterator
from dataclasses import replace

import cv2
import numpy as np
from cv2.typing import MatLike

from phigate.model.geometry import Box, grow, region
from phigate.text_finder.outlines import LineOutline, outline_blob
from phigate.text_finder.regions import SHARP, Marks
from phigate.text_finder.views import View

_UNDETECTED_SCORE = 0.5
_WIDER_THAN_A_SPACE = np.ones((1, 15), np.uint8)
_SHORTEST_PX, _TALLEST_PX = 7, 64
_STEEPEST_DEGREES = 4
# The detector's outline is this share of the mean height of a row's strokes.
_CORE_SHARE = 0.75


def plain_outlines(strokes: View, explained: Marks) -> list[LineOutline]:
    """Nearly level rows that are dense with strokes, with nothing but other such rows near their ends."""
    marks = ((strokes > SHARP) & ~explained).view(np.uint8)
    others = (strokes > SHARP // 2).view(np.uint8)
    rows = []
    for contour, box in _rows(marks):
        blob = np.zeros_like(marks[region(box)])
        cv2.drawContours(blob, [contour], 0, 1, cv2.FILLED, offset=(-box[0], -box[1]))
        outline = outline_blob(blob, box[0], box[1], _UNDETECTED_SCORE)
        if _is_one_line(outline, box, blob) and cv2.mean(marks[region(box)], blob)[0] > 0.45:
            rows.append((outline, box))
            others[region(grow(box, 2, marks.shape[::-1]))] = 0
    return [
        replace(outline, thickness=_CORE_SHARE * outline.thickness)
        for outline, box in rows
        if _has_clear_ends(box, round(3 * outline.thickness), others)
    ]


def stray_outlines(strokes: View, explained: Marks) -> list[LineOutline]:
    """Level rows that stand clear of all other strokes above and below."""
    marks = ((strokes > SHARP) & ~explained).view(np.uint8)
    outlines = []
    for contour, (left, top, right, bottom) in _rows(marks):
        width, height = right - left, bottom - top
        around, inside = marks[max(top - 4, 0) : bottom + 4, left:right], marks[top:bottom, left:right]
        is_solid = cv2.contourArea(contour) > 0.4 * width * height and inside.mean() > 0.25
        if is_solid and around.sum() < 1.05 * inside.sum():
            outlines.append(LineOutline(left + width / 2, top + height / 2, width, 0.45 * height, 0, _UNDETECTED_SCORE))
    return outlines


def _rows(marks: View) -> Iterator[tuple[MatLike, Box]]:
    joined = cv2.morphologyEx(marks, cv2.MORPH_CLOSE, _WIDER_THAN_A_SPACE)
    for contour in cv2.findContours(joined, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]:
        left, top, width, height = cv2.boundingRect(contour)
        if _SHORTEST_PX <= height <= _TALLEST_PX and width >= 2 * height:
            yield contour, (left, top, left + width, top + height)


def _is_one_line(outline: LineOutline, box: Box, blob: View) -> bool:
    """Where a descender has joined it to the next line, some of its length is twice as tall as the rest."""
    if abs(outline.degrees) >= _STEEPEST_DEGREES or not 5 <= outline.thickness <= 28:
        return False
    height = box[3] - box[1] - outline.length * abs(outline.direction[1])
    return height < 1.9 * outline.thickness and int(blob.sum(axis=0).max()) < 1.9 * outline.thickness


def _has_clear_ends(box: Box, reach: int, others: View) -> bool:
    left, top, right, bottom = box
    return cv2.countNonZero(others[top:bottom, max(left - reach, 0) : right + reach]) < bottom - top
