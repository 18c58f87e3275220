"""Redactors that leave identifiers readable or recoverable. The oracle must catch each."""

from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator

from phigate.calibration.effects import (
    inked_runs,
    lettering,
    mosaic,
    opposite,
    recompressed,
    resized,
    turned,
)
from phigate.calibration.sheets import (
    MARGIN_PX,
    Crop,
    CropEdit,
    Item,
    Redactor,
    Sheet,
    Values,
    edit_items,
    every_text,
    on_texts,
)
from phigate.formats.contents import Pixels
from phigate.formats.png import encode_png


def _showing(part: Callable[[Crop], tuple[slice, slice]]) -> CropEdit:
    """A black box over all but a part."""

    def edit(crop: Crop) -> Values:
        values = np.zeros_like(crop.values)
        values[part(crop)] = crop.values[part(crop)]
        return values

    return edit


def _glyphs(count: float, at: float) -> CropEdit:
    """Leave that many glyphs' width, from the start (0) to the end (1)."""

    def part(crop: Crop) -> tuple[slice, slice]:
        width = crop.values.shape[1]
        shown = min(round(count * width / len(crop.text)) + MARGIN_PX, width)
        left = round(at * (width - shown))
        return np.s_[:, left : left + shown]

    return _showing(part)


def _struck_through(crop: Crop) -> Values:
    values, middle, reach = crop.values.copy(), len(crop.values) // 2, max(crop.height // 8, 1)
    values[middle - reach : middle + reach] = opposite(crop)
    return values


def _glyph_boxes(crop: Crop) -> Values:
    values, inked = np.broadcast_to(crop.ground, crop.values.shape).copy(), crop.strength > 0.5
    for left, right in inked_runs(crop, 1):
        rows = np.flatnonzero(inked[:, left:right].any(1))
        values[rows[0] : rows[-1] + 1, left:right] = opposite(crop)
    return values


def _noisy(share: float) -> CropEdit:
    """Add noise whose deviation is a share of the contrast."""
    return lambda crop: crop.values + crop.rng.normal(0, share * np.ptp(crop.values), (*crop.values.shape[:2], 1))


def _blurred(share: float) -> CropEdit:
    """Blur by a share of the text's height."""
    return lambda crop: cv2.GaussianBlur(crop.values, (0, 0), share * crop.height)


def _smooth_mosaic(crop: Crop) -> Values:
    small = resized(crop.values, 3 / crop.height)
    return cv2.resize(small, (crop.values.shape[1], crop.values.shape[0]))


def _edges(crop: Crop) -> Values:
    return np.asarray(255 * np.hypot(*np.gradient(crop.strength)))


def _one_channel(sheet: Sheet, rng: Generator) -> Pixels:
    pixels = np.broadcast_to(sheet.filled(sheet.items).pixels, (*sheet.pixels.shape[:2], 3)).copy()
    pixels[..., 2] = sheet.filled(sheet.barcodes).pixels.mean(2)
    return pixels


def _low_bit(sheet: Sheet, rng: Generator) -> Pixels:
    noise = on_texts(lambda crop: crop.rng.uniform(0, 255, crop.values.shape[:2]))(sheet, rng)
    ink = on_texts(lambda crop: 255 * (crop.strength > 0.5))(sheet, rng) > 0
    for item in sheet.texts:
        noise[sheet.around(item)] = noise[sheet.around(item)] >> 1 << 1 | ink[sheet.around(item)]
    return noise


def _transparent(sheet: Sheet, rng: Generator) -> Pixels:
    alpha = np.full_like(sheet.pixels[..., :1], sheet.white)
    for item in sheet.texts:
        alpha[sheet.around(item)] = 0
    return np.dstack([sheet.filled(sheet.barcodes).pixels, alpha])


def _longest(sheet: Sheet) -> list[Item]:
    return sorted(sheet.texts, key=lambda item: len(item.identifier.text))[-1:]


def _pasted(make: Callable[[Sheet, Item], Pixels]) -> Redactor:
    """Fill everything, then put something made from the longest identifier at a random place."""

    def edit(sheet: Sheet, rng: Generator) -> Pixels:
        pixels = sheet.filled(sheet.items).pixels
        for item in _longest(sheet):
            copy = make(sheet, item)[: len(pixels), : pixels.shape[1]]
            top, left = (rng.integers(pixels.shape[axis] - copy.shape[axis] + 1) for axis in (0, 1))
            pixels[top : top + len(copy), left : left + copy.shape[1]] = copy
        return pixels

    return Redactor(edit, _longest)


def _copied(change: Callable[[Pixels], Pixels]) -> Redactor:
    return _pasted(lambda sheet, item: change(sheet.pixels[sheet.around(item)]))


def _caption(sheet: Sheet, item: Item) -> Pixels:
    return np.asarray(lettering(item.identifier.text, 15)[..., None] * sheet.white, sheet.pixels.dtype)


def _one_missed_then(change: Callable[[Pixels], Pixels]) -> Redactor:
    def edit(sheet: Sheet, rng: Generator) -> Pixels:
        return change(sheet.filled(item for item in sheet.items if item not in _longest(sheet)).pixels)

    return Redactor(edit, _longest)


def _then_jpeg(redactor: Redactor) -> Redactor:
    return redactor._replace(edit=lambda sheet, rng: recompressed(np.asarray(redactor.edit(sheet, rng)), 75))


def _barcodes(edit: CropEdit) -> Redactor:
    return Redactor(
        lambda sheet, rng: edit_items(sheet.filled(sheet.texts), sheet.barcodes, edit, rng, 0),
        lambda sheet: sheet.barcodes,
    )


def _corner_covered(crop: Crop) -> Values:
    values = crop.values.copy()
    values[: len(values) // 3, : values.shape[1] // 3] = 0
    return values


def _with_comment(sheet: Sheet, rng: Generator) -> bytes:
    comment = "".join(item.identifier.text for item in _longest(sheet))
    return encode_png(sheet.filled(sheet.items).pixels, text={"Comment": comment})


_IN_PLACE: dict[str, CropEdit] = {
    "untouched": lambda crop: crop.values,
    "dimmed": lambda crop: 0.95 * crop.values,
    "inverted": lambda crop: 255 - crop.values,
    "translucent_box": lambda crop: 0.08 * crop.values + 40,
    "light_blur": _blurred(1 / 8),
    "heavy_blur": _blurred(1 / 3.5),
    "box_blur": lambda crop: cv2.blur(crop.values, (crop.height * 2 // 3,) * 2),
    "median_blur": lambda crop: cv2.medianBlur(crop.values, 3),
    "motion_blur": lambda crop: cv2.blur(crop.values, (crop.height, 1)),
    "fine_mosaic": lambda crop: mosaic(crop, 0.25),
    "coarse_mosaic": lambda crop: mosaic(crop, 0.55),
    "sampled_mosaic": lambda crop: mosaic(crop, 0.4, cv2.INTER_LINEAR),
    "noise_added": _noisy(0.4),
    "edge_map": _edges,
    "shifted": lambda crop: np.roll(crop.values, (1, 3), (0, 1)),
    "first_four": _glyphs(4.5, 0),
    "middle_four": _glyphs(4.5, 0.5),
    "last_four": _glyphs(4.5, 1),
    "top_half": _showing(lambda crop: np.s_[: len(crop.values) // 2, :]),
    "bottom_half": _showing(lambda crop: np.s_[len(crop.values) // 2 :, :]),
    "struck_through": _struck_through,
    "glyph_boxes": _glyph_boxes,
}
LEAKY = {name: Redactor(on_texts(edit), every_text) for name, edit in _IN_PLACE.items()} | {
    "one_channel": Redactor(_one_channel, every_text),
    "low_bit": Redactor(_low_bit, every_text),
    "transparent": Redactor(_transparent, every_text),
    "only_jpeg": Redactor(lambda sheet, rng: recompressed(sheet.filled(sheet.barcodes).pixels, 25), every_text),
    "copy_moved": _copied(np.asarray),
    "copy_turned": _copied(np.rot90),
    "copy_slanted": _copied(lambda pixels: turned(pixels, 25)),
    "copy_mirrored_inverted": _copied(lambda pixels: ~pixels[:, ::-1]),
    "copy_enlarged": _copied(lambda pixels: resized(pixels, 1.6)),
    "copy_shrunk": _copied(lambda pixels: resized(pixels, 0.7)),
    "redrawn": _pasted(_caption),
    "missed_then_resized": _one_missed_then(lambda pixels: resized(pixels, 0.75)),
    "missed_then_padded": _one_missed_then(lambda pixels: np.pad(pixels, ((37, 5), (11, 20), (0, 0)))),
    "missed_then_turned": _one_missed_then(np.rot90),
    "missed_then_skewed": _one_missed_then(lambda pixels: turned(pixels, 4)),
    "barcode_dimmed": _barcodes(lambda crop: 0.05 * crop.values),
    "barcode_corner_covered": _barcodes(_corner_covered),
    "original_appended": Redactor(
        lambda sheet, rng: encode_png(sheet.filled(sheet.items).pixels) + encode_png(sheet.pixels),
        lambda sheet: list(sheet.items),
    ),
    "in_comment": Redactor(_with_comment, _longest),
}

_PAST_THE_LIMIT: dict[str, CropEdit] = {
    "blur_half_height": _blurred(0.5),
    "blur_full_height": _blurred(1),
    "mosaic_full_height": lambda crop: mosaic(crop, 1),
    "smooth_mosaic": _smooth_mosaic,
    "noise_full_contrast": _noisy(1),
    "first_three": _glyphs(3, 0),
    "first_two": _glyphs(2, 0),
}
# These show where the oracle's sight ends, so they run only when asked for.
FLOOR = {name: Redactor(on_texts(edit), every_text) for name, edit in _PAST_THE_LIMIT.items()} | {
    "mosaic_then_jpeg": _then_jpeg(LEAKY["coarse_mosaic"]),
    "copy_third_size": _copied(lambda pixels: resized(pixels, 1 / 3)),
    "faint_copy_then_jpeg": _then_jpeg(_copied(lambda pixels: pixels // 12)),
}
