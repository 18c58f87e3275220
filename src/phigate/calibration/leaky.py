"""Redactors that leave identifiers readable or recoverable. The oracle must catch each."""

import zlib
from collections.abc import Callable
from functools import partial

import cv2
import numpy as np
from numpy.random import Generator

from phigate.calibration.effects import (
    lettering,
    mosaic,
    overpainted,
    recompressed,
    resized,
    symbol,
    turned,
)
from phigate.calibration.obscuring import OBSCURING, PAST_THE_LIMIT
from phigate.calibration.sheets import (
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
from phigate.corpus.lettering import SANS, Pen, letter
from phigate.formats.contents import Pixels
from phigate.formats.png import chunk, encode_png

_CYRILLIC = str.maketrans("abcdefghijklmnopqrstuvwxyz", "абцдефгхийклмнопкрстувшжыз")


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


def _in_cyrillic(sheet: Sheet, item: Item) -> Pixels:
    text = "Пациент " + item.identifier.text.lower().translate(_CYRILLIC)
    return np.asarray(
        np.pad(letter(text, Pen(SANS.regular, 16, 0)).mask, 3)[..., None] / 255 * sheet.white, sheet.pixels.dtype
    )


def _debug_overlay(sheet: Sheet, rng: Generator, size_px: int = 18) -> Pixels:
    """What OCR tutorials draw: a rectangle, and above it what was read."""
    pixels = np.broadcast_to(sheet.filled(sheet.items).pixels, (*sheet.pixels.shape[:2], 3)).copy()
    for item in _longest(sheet):
        cover, red = lettering(item.identifier.text, size_px), (sheet.white, 0, 0)
        left = max(min(item.box[0], sheet.size[0] - cover.shape[1]), 0)
        place = np.s_[max(item.box[1] - len(cover), 0) :, left:]
        cv2.rectangle(pixels, item.box[:2], item.box[2:], red, 2)
        pixels[place][: len(cover)] = overpainted(pixels[place][: len(cover)], cover, red)
    return pixels


def _one_missed_then(change: Callable[[Pixels], Pixels]) -> Redactor:
    def edit(sheet: Sheet, rng: Generator) -> Pixels:
        return change(sheet.filled(item for item in sheet.items if item not in _longest(sheet)).pixels)

    return Redactor(edit, _longest)


def _then(redactor: Redactor, change: Callable[[Pixels], Pixels]) -> Redactor:
    return redactor._replace(edit=lambda sheet, rng: change(np.asarray(redactor.edit(sheet, rng))))


def _then_jpeg(redactor: Redactor) -> Redactor:
    return _then(redactor, lambda pixels: recompressed(pixels, 75))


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


def _with_zipped_page(sheet: Sheet, rng: Generator) -> bytes:
    clean = encode_png(sheet.filled(sheet.items).pixels)
    return clean[:-12] + chunk(b"orIg", zlib.compress(encode_png(sheet.pixels), 1)) + clean[-12:]


LEAKY = {name: Redactor(on_texts(edit), every_text) for name, edit in OBSCURING.items()} | {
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
    "redrawn_in_cyrillic": _pasted(_in_cyrillic),
    "redrawn_as_barcode": _pasted(lambda sheet, item: symbol(item.identifier.text, "Aztec", sheet.pixels.dtype)),
    "debug_overlay": Redactor(_debug_overlay, _longest),
    "small_debug_overlay": Redactor(partial(_debug_overlay, size_px=11), _longest),
    "missed_then_resized": _one_missed_then(lambda pixels: resized(pixels, 0.75)),
    "missed_then_padded": _one_missed_then(lambda pixels: np.pad(pixels, ((37, 5), (11, 20), (0, 0)))),
    "missed_then_turned": _one_missed_then(np.rot90),
    "missed_then_skewed": _one_missed_then(lambda pixels: turned(pixels, 4)),
    "barcode_dimmed": _barcodes(lambda crop: 0.05 * crop.values),
    "barcode_corner_covered": _barcodes(_corner_covered),
    "barcode_blurred": _barcodes(lambda crop: cv2.blur(crop.values, (23, 23))),
    "barcode_mosaic": _barcodes(lambda crop: mosaic(crop, 0.2)),
    "original_appended": Redactor(
        lambda sheet, rng: encode_png(sheet.filled(sheet.items).pixels) + encode_png(sheet.pixels),
        lambda sheet: list(sheet.items),
    ),
    "original_zipped": Redactor(_with_zipped_page, lambda sheet: list(sheet.items)),
    "in_comment": Redactor(_with_comment, _longest),
}
LEAKY |= {
    f"{name}_then_jpeg": _then_jpeg(LEAKY[name])
    for name in (
        *("heavy_blur", "coarse_mosaic", "sampled_mosaic", "overtyped", "last_four", "redrawn"),
        *("stamp_on_translucent_box", "stamp_on_blur", "crosses_on_blur", "blur_then_dimmed", "debug_overlay"),
    )
} | {
    f"{name}_then_resized": _then(LEAKY[name], lambda pixels: resized(pixels, 0.75))
    for name in (
        *("heavy_blur", "overtyped", "last_four", "erased_by_threshold"),
        *("stamp_on_translucent_box", "stamp_on_mosaic"),
    )
}

# These show where the oracle's sight ends, so they run only when asked for.
FLOOR = {name: Redactor(on_texts(edit), every_text) for name, edit in PAST_THE_LIMIT.items()} | {
    "copy_third_size": _copied(lambda pixels: resized(pixels, 1 / 3)),
    "faint_copy_then_jpeg": _then_jpeg(_copied(lambda pixels: pixels // 12)),
}
