"""Redactors that leave nothing of any identifier. Any finding of a leak in their exports is a false alarm."""

import string
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from phigate.calibration.effects import (
    inked_runs,
    lettering,
    opposite,
    recompressed,
    resized,
    stamped,
    turned,
)
from phigate.calibration.sheets import MARGIN_PX, Crop, Redactor, Sheet, SheetEdit, Values, on_texts
from phigate.corpus.lettering import SANS, Pen, letter
from phigate.formats.contents import Pixels
from phigate.formats.display import window


def _graded(crop: Crop) -> Values:
    rows, columns = np.indices(crop.values.shape[:2])
    return np.asarray(40 + 150 * columns / columns.max() + 40 * rows / rows.max())


def _hatched(crop: Crop) -> Values:
    rows, columns = np.indices(crop.values.shape[:2])
    period, slant = crop.rng.integers(3, 14), crop.rng.integers(-1, 2)
    return np.where((columns + slant * rows) % period < period / 2, 0, 255)


def _random_cells(crop: Crop) -> Values:
    """Looks like a mosaic, but is made from nothing."""
    height, width = crop.values.shape[:2]
    cell = int(crop.rng.integers(3, 9))
    cells = crop.rng.uniform(0, 255, (height // cell + 1, width // cell + 1))
    return cells.repeat(cell, 0).repeat(cell, 1)[:height, :width]


def _outlined(crop: Crop) -> Values:
    values = np.full(crop.values.shape[:2], 255.0)
    values[1:-1, 1:-1] = 60
    return values


def _word_boxes(crop: Crop) -> Values:
    values = np.broadcast_to(crop.ground, crop.values.shape).copy()
    for left, right in inked_runs(crop, 0.3 * crop.values.shape[1] / len(crop.text) + 2.5):
        values[1:-1, max(left - 1, 0) : right + 1] = opposite(crop)
    return values


def _made_up(crop: Crop) -> Values:
    """Other letters and digits in the same pattern, in a font that the suites use too."""

    def swap(character: str) -> str:
        pool = string.digits if character.isdigit() else string.ascii_uppercase
        if not character.isalnum():
            return character
        other = str(crop.rng.choice([item for item in pool if item != character.upper()]))
        return other.lower() if character.islower() else other

    mask = letter("".join(map(swap, crop.text.strip())), Pen(SANS.regular, min(crop.height, 48), 0)).mask
    return stamped(crop, np.pad(mask / 255, MARGIN_PX))


def _inpainted(sheet: Sheet, rng: Generator) -> Pixels:
    pixels = window(sheet.pixels, (0, sheet.white)).copy()
    holes = np.zeros(pixels.shape[:2], np.uint8)
    for item in sheet.items:
        holes[sheet.around(item)] = 1
    for item in sheet.items:
        near = sheet.around(item, 8)
        pixels[near] = cv2.inpaint(pixels[near], holes[near], 3, cv2.INPAINT_NS).reshape(pixels[near].shape)
    return pixels


def _after_fill(change: Callable[[Pixels], Pixels]) -> SheetEdit:
    return lambda sheet, rng: change(sheet.filled(sheet.items).pixels)


def _other_depth(pixels: Pixels) -> Pixels:
    return pixels.astype(np.uint16) * 257 if pixels.dtype == np.uint8 else window(pixels, (0, 65535))


def _other_colours(pixels: Pixels) -> Pixels:
    return cv2.cvtColor(pixels, cv2.COLOR_RGB2GRAY if pixels.shape[2] == 3 else cv2.COLOR_GRAY2RGB)


_EDITS: dict[str, SheetEdit] = {
    "black_box": on_texts(lambda crop: 0),
    "tight_white_box": on_texts(lambda crop: 255, margin_px=0),
    "ground_colour": on_texts(lambda crop: crop.ground),
    "graded_fill": on_texts(_graded),
    "noise_fill": on_texts(lambda crop: crop.rng.normal(128, 50, crop.values.shape)),
    "hatched_fill": on_texts(_hatched),
    "random_cells": on_texts(_random_cells),
    "outlined_box": on_texts(_outlined, margin_px=0),
    "word_boxes": on_texts(_word_boxes),
    "redacted_stamp": on_texts(lambda crop: stamped(crop, lettering("REDACTED", min(crop.height, 48)))),
    "made_up_text": on_texts(_made_up),
    "inpainted": _inpainted,
    "blacked_out_page": lambda sheet, rng: np.zeros_like(sheet.pixels),
    "filled_then_jpeg": _after_fill(lambda pixels: recompressed(pixels, 60)),
    "filled_other_depth": _after_fill(_other_depth),
    "filled_other_colours": _after_fill(_other_colours),
    "filled_then_resized": _after_fill(lambda pixels: resized(pixels, 0.75)),
    "filled_then_cropped": _after_fill(lambda pixels: pixels[len(pixels) // 8 :, 5:]),
    "filled_then_turned": _after_fill(np.rot90),
    "filled_then_skewed": _after_fill(lambda pixels: turned(pixels, 4)),
}
HONEST = {name: Redactor(edit) for name, edit in _EDITS.items()}
