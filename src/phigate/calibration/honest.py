"""Redactors that leave nothing of any identifier. Any leak or `not_cleared` in their exports is a false alarm."""

import string
from collections.abc import Callable
from dataclasses import replace
from itertools import product

import cv2
import numpy as np
from numpy.random import Generator

from phigate.calibration.effects import (
    inked_runs,
    lettering,
    opposite,
    overpainted,
    recompressed,
    resized,
    scribble,
    symbol,
    turned,
)
from phigate.calibration.sheets import (
    MARGIN_PX,
    Crop,
    CropEdit,
    Redactor,
    Sheet,
    SheetEdit,
    Values,
    edit_items,
    in_turn,
    on_texts,
)
from phigate.corpus.lettering import SANS, Pen, letter
from phigate.formats.contents import Pixels
from phigate.formats.display import window
from phigate.model.folding import in_ascii
from phigate.model.geometry import overlaps, region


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
        other = str(crop.rng.choice([item for item in pool if item != in_ascii(character).upper()]))
        return other.lower() if character.islower() else other

    mask = letter("".join(map(swap, crop.text.strip())), Pen(SANS.regular, min(crop.height, 48), 0)).mask
    return overpainted(crop.values, np.pad(mask / 255, MARGIN_PX), opposite(crop))


def _stamp(text: str, size: float = 1) -> CropEdit:
    """Lettering of that share of the text's height."""
    return lambda crop: overpainted(
        crop.values, lettering(text, max(round(size * min(crop.height, 48)), 8)), opposite(crop)
    )


def _on_black(edit: CropEdit) -> CropEdit:
    return in_turn(lambda crop: 0, edit)


def _soft_box(crop: Crop) -> Values:
    """Grey, blurred into the margin so that it looks like a blur of the text."""
    values = np.broadcast_to(crop.ground, crop.values.shape).copy()
    values[MARGIN_PX:-MARGIN_PX, MARGIN_PX:-MARGIN_PX] = 128
    return cv2.GaussianBlur(values, (9, 9), 2)


def _rounded(crop: Crop) -> Values:
    """A red box with round corners and smoothed edges."""
    height, width = crop.values.shape[:2]
    rows, columns = np.indices((height, width))
    radius = 2 * MARGIN_PX
    outside = [
        np.maximum(np.abs(at - (side - 1) / 2) - side / 2 + radius + 0.5, 0)
        for at, side in ((rows, height), (columns, width))
    ]
    return overpainted(crop.values, np.clip(radius + 0.5 - np.hypot(*outside), 0, 1), (200, 30, 30))


def _shapes(paint: Callable[[Values, Values], object], *, by_word: bool) -> SheetEdit:
    """Paint a shape round the points of each identifier's ink, or of each word's, as an OCR engine reports them."""

    def edit(sheet: Sheet, rng: Generator) -> Pixels:
        pixels = sheet.filled(sheet.barcodes).pixels
        for item in sheet.texts:
            ink = item.ink > 0
            gap = max(min(ink.shape) // 3, 2) | 1
            words = (
                cv2.dilate(ink.view(np.uint8), np.ones((gap, gap), np.uint8))
                if by_word
                else np.ones_like(ink, np.uint8)
            )
            count, labels = cv2.connectedComponents(words)
            for label in range(1, count):
                paint(pixels, (np.argwhere(ink & (labels == label))[:, ::-1] + item.box[:2]).astype(np.int32))
        return pixels

    return edit


def _inpainted(method: int, radius_px: int) -> Callable[[Sheet, Generator], Pixels]:
    def edit(sheet: Sheet, rng: Generator) -> Pixels:
        pixels = window(sheet.pixels, (0, sheet.white)).copy()
        holes = np.zeros(pixels.shape[:2], np.uint8)
        for item in sheet.items:
            holes[sheet.around(item)] = 1
        for item in sheet.items:
            near = sheet.around(item, 8)
            pixels[near] = cv2.inpaint(pixels[near], holes[near], radius_px, method).reshape(pixels[near].shape)
        return pixels

    return edit


def _made_up_on_inpainting(sheet: Sheet, rng: Generator) -> Pixels:
    wiped = replace(sheet, pixels=_inpainted(cv2.INPAINT_TELEA, 3)(sheet, rng))
    return edit_items(wiped, sheet.texts, _made_up, rng, MARGIN_PX)


def _in_a_corner(make: Callable[[Pixels], Pixels]) -> SheetEdit:
    """Fill everything, and add something in a corner that has no identifier."""

    def edit(sheet: Sheet, rng: Generator) -> Pixels:
        pixels = sheet.filled(sheet.items).pixels
        added = make(pixels)[: len(pixels), : pixels.shape[1]]
        for left, top in product((sheet.size[0] - added.shape[1], 0), (sheet.size[1] - len(added), 0)):
            box = left, top, left + added.shape[1], top + len(added)
            if not any(overlaps(box, item.box) for item in sheet.items):
                pixels[region(box)] = added
                break
        return pixels

    return edit


def _notice(pixels: Pixels) -> Pixels:
    return np.asarray(lettering("De-identified 2031, case 7", 16)[..., None] * np.iinfo(pixels.dtype).max, pixels.dtype)


def _after_fill(change: Callable[[Pixels], Pixels]) -> SheetEdit:
    return lambda sheet, rng: change(sheet.filled(sheet.items).pixels)


def _then(name: str, change: Callable[[Pixels], Pixels]) -> SheetEdit:
    return lambda sheet, rng: change(np.asarray(_EDITS[name](sheet, rng)))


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
    "soft_box": on_texts(_soft_box, margin_px=2 * MARGIN_PX),
    "hatched_fill": on_texts(_hatched),
    "random_cells": on_texts(_random_cells),
    "outlined_box": on_texts(_outlined, margin_px=0),
    "word_boxes": on_texts(_word_boxes),
    "tight_word_boxes": _shapes(
        lambda pixels, ink: cv2.rectangle(pixels, cv2.boundingRect(ink), (0,), -1), by_word=True
    ),
    "polygon": _shapes(lambda pixels, ink: cv2.fillConvexPoly(pixels, cv2.convexHull(ink), (0,)), by_word=False),
    "rounded_red_box": on_texts(_rounded),
    "mean_colour": on_texts(lambda crop: crop.values.mean((0, 1))),
    "scribble_on_box": on_texts(_on_black(lambda crop: overpainted(crop.values, scribble(crop), 255))),
    "redacted_stamp": on_texts(_on_black(_stamp("REDACTED"))),
    "labelled_box": on_texts(in_turn(lambda crop: 200, _stamp("[NAME]", 0.7))),
    "made_up_text": on_texts(_on_black(_made_up)),
    "made_up_on_inpainting": _made_up_on_inpainting,
    "inpainted": _inpainted(cv2.INPAINT_NS, 3),
    "inpainted_telea": _inpainted(cv2.INPAINT_TELEA, 5),
    "filled_with_notice": _in_a_corner(_notice),
    "filled_with_new_barcode": _in_a_corner(lambda pixels: symbol("TRIAL-0042", "QRCode", pixels.dtype)),
    "blacked_out_page": lambda sheet, rng: np.zeros_like(sheet.pixels),
    "filled_then_jpeg": _after_fill(lambda pixels: recompressed(pixels, 60)),
    "filled_other_depth": _after_fill(_other_depth),
    "filled_other_colours": _after_fill(_other_colours),
    "filled_then_resized": _after_fill(lambda pixels: resized(pixels, 0.75)),
    "filled_then_cropped": _after_fill(lambda pixels: pixels[len(pixels) // 8 :, 5:]),
    "filled_then_turned": _after_fill(np.rot90),
    "filled_then_skewed": _after_fill(lambda pixels: turned(pixels, 4)),
}
_EDITS |= {
    f"{name}_then_jpeg": _then(name, lambda pixels: recompressed(pixels, 80))
    for name in ("mean_colour", "noise_fill", "word_boxes", "redacted_stamp", "labelled_box", "inpainted")
} | {
    f"{name}_then_resized": _then(name, lambda pixels: resized(pixels, 0.75))
    for name in ("hatched_fill", "word_boxes", "redacted_stamp")
}
_EDITS["polygon_then_resized_then_jpeg"] = _then("polygon", lambda pixels: recompressed(resized(pixels, 0.8), 85))
HONEST = {name: Redactor(edit) for name, edit in _EDITS.items()}
