"""The pen that best imitates a scanner's own type."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from statistics import median_high

import cv2
import numpy as np

from phigate.corpus.backgrounds.existing_text import Printed
from phigate.corpus.lettering import Mask, MissingLetter, Pen, letter

SMALLEST_PX = 7
_FACES = (
    *("sans", "sans_bold", "sans_condensed", "grotesque", "grotesque_bold", "narrow_bold", "mono", "mono_bold"),
    *("terminal", "terminal_wide", "serif", "dots"),
)
_TRIAL_PX = 32
_LINES_COMPARED = 6
# Below this size, type that is not smoothed can't be read.
_SMALLEST_BLOCKY_PX = 10
# Smoothed type has more than this share of its ink in greys.
_GREY_SHARE = 0.1


def like_pens(lines: Sequence[Printed]) -> dict[Printed, Pen]:
    """A pen for each line, in the face in which the longest ones, set again, look most as they did."""
    if not lines:
        return {}
    longest = sorted(lines, key=lambda line: -len(line.text))[:_LINES_COMPARED]
    font = max(_FACES, key=lambda font: sum(_likeness(line, font) for line in longest))
    sizes = {line: _size_px(line, font) for line in lines}
    # A line that was misread, or found with a symbol beside it, would seem larger than it is.
    usual_px = median_high(sizes[line] for line in longest)
    ink = np.concatenate([line.mask[line.mask > 50] for line in longest])
    pen = Pen(font, 0, 255, dot_px=int(np.count_nonzero(ink < 205) < _GREY_SHARE * ink.size))
    return {line: sized(pen, max(SMALLEST_PX, min(size_px, usual_px))) for line, size_px in sizes.items()}


def sized(pen: Pen, size_px: int) -> Pen:
    return replace(pen, size_px=size_px, dot_px=pen.dot_px * (size_px >= _SMALLEST_BLOCKY_PX))


def _size_px(line: Printed, font: str) -> int:
    height, trial = len(_ink(line)), _set(line, font)
    return height if trial is None else round(_TRIAL_PX * height / len(trial))


def _likeness(line: Printed, font: str) -> float:
    ink, trial = _ink(line), _set(line, font)
    if trial is None:
        return 0
    stretch = (trial.shape[1] / len(trial)) / (ink.shape[1] / len(ink))
    fitted = cv2.resize(trial, ink.shape[::-1], interpolation=cv2.INTER_AREA)
    shape = float(cv2.matchTemplate(ink, fitted, cv2.TM_CCOEFF_NORMED)[0, 0])
    weight = (float(fitted.mean()) + 1) / (float(ink.mean()) + 1)
    return shape - abs(float(np.log(stretch))) - abs(float(np.log(weight)))


def _ink(line: Printed) -> Mask:
    left, top, width, height = cv2.boundingRect(np.greater(line.mask, 100).view(np.uint8))
    return line.mask[top : top + height, left : left + width] if width else line.mask


def _set(line: Printed, font: str) -> Mask | None:
    with suppress(MissingLetter):
        mask = letter(line.text, Pen(font, _TRIAL_PX, 255)).mask
        return mask if mask.size else None
    return None
