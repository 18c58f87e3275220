"""A quick test of whether a reconstructed slice (CT, MR, PET) may have text drawn on it.

Reconstruction leaves no edge as sharp as one pixel, but for the noise and the rim of the field of view. Drawn text is
many such edges side by side. Text that was photographed, scanned or exposed with the patient is as soft as the anatomy,
so this says nothing of other pictures.
"""

from collections.abc import Iterator

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow

_Places = NDArray[np.intp]

_REACH = np.arange(-2, 3)[:, None]
# Up to this range, a response that overflows 16 bits is still large enough to count.
_WIDEST_SHORT_RANGE = 7000
# The response over the range of the five values. A smoothed letter's edge has from 1 to 3.
_LEAST_SHARPNESS = 1.2
_LETTER_PX = 40
_CELL_PX = 8
_CELLS_IN_A_WORD = 6
# In times the mean response of a noisy part of the picture, or of the surroundings if they are quieter.
_ABOVE_NOISE = 3.5
_NOISY_SHARE = 0.8
_QUIET_AREA, _ITS_MARGIN = np.ones((7, 7), np.uint8), np.ones((13, 13), np.uint8)
# Rounding and clipped noise in a flat area are no edges. The second is a share of the picture's range.
_LEAST_RESPONSE, _LEAST_RESPONSE_SHARE = 11, 0.015
# What a thin line, such as the table's top, gives in a row of pixels.
_OUTLINE_PIXELS = 4
# Beyond an outline's, in a row of cells. The CT slices of the samples have up to 6.
_FEWEST_SHARP_PIXELS = 9
_FEWEST_WHITE_PIXELS = 10


def may_hold_text(pixels: Pixels) -> bool:
    """False only for a grey picture with nothing like a drawn word, lying or standing."""
    return next(places_like_text(pixels), None) is not None


def places_like_text(pixels: Pixels) -> Iterator[Box]:
    """Around the strokes of each thing that may be a word. They may overlap, and cut a word short."""
    height, width, channels = pixels.shape
    if channels > 1 or min(height, width) < 2 * _CELL_PX:
        yield 0, 0, width, height
        return
    values, highest = pixels[..., 0], pixels.max()
    # Noise reaches its highest value once, and white ink all along its strokes, however little brighter it is.
    white = values == highest
    if _FEWEST_WHITE_PIXELS <= np.count_nonzero(white) < pixels.size and (upright := white[1:] & white[:-1]).any():
        left, top, across, down = cv2.boundingRect(upright.view(np.uint8))
        yield left, top, left + across, top + down + 1
    if pixels.dtype.kind == "f":
        finite = np.nan_to_num(values, posinf=0, neginf=0).astype(np.float32)
        values = cv2.normalize(finite, np.empty(0), 0, 4095, cv2.NORM_MINMAX)
    least = max(_LEAST_RESPONSE, _LEAST_RESPONSE_SHARE * float(np.ptp(values[::_CELL_PX, ::_CELL_PX].astype(float))))
    if values.dtype.kind in "iu" and (lowest := int(values.min())) >= int(highest) - _WIDEST_SHORT_RANGE:
        fits = values.itemsize == 2 and values.dtype.isnative and highest < 2**15
        values = values.view(np.int16) if fits else (values - values.dtype.type(lowest)).astype(np.int16)
    else:
        values = values.astype(np.float32)
    if height % _CELL_PX or width % _CELL_PX:
        values = cv2.copyMakeBorder(values, 0, -height % _CELL_PX, 0, -width % _CELL_PX, cv2.BORDER_REPLICATE)
    rows, columns = _sharp_pixels(values, 1, least)
    yield from (grow(box, 0, (width, height)) for box in _words(rows, columns))
    rows, columns = _sharp_pixels(values, values.shape[1], least)
    order = np.argsort(columns, kind="stable")
    for top, left, bottom, right in _words(columns[order], rows[order]):
        yield grow((left, top, right, bottom), 0, (width, height))


def _sharp_pixels(values: Pixels, step: int, least: float) -> tuple[_Places, _Places]:
    """The rows and columns of sharp edges, in reading order. The `step` is 1 across the picture and its width down."""
    flat, (height, width) = values.ravel(), values.shape
    response = _fourth_difference(flat, step).reshape(height, width)
    if step == 1:
        response[:, :2] = response[:, -2:] = 0
    sample = response[1 :: _CELL_PX // 2].astype(np.float32)
    means = cv2.resize(sample, (width // _CELL_PX, height // _CELL_PX), None, 0, 0, cv2.INTER_AREA)
    noisy = busy[int(len(busy) * _NOISY_SHARE)] if (busy := np.sort(means[means > 0])).size else 0
    around = 2 * cv2.dilate(cv2.erode(means, _QUIET_AREA), _ITS_MARGIN)
    limits = np.maximum(np.minimum(around, noisy) * _ABOVE_NOISE, least)
    limits = (np.minimum(limits, 2**15 - 1) if values.itemsize == 2 else limits).astype(values.dtype)
    places = np.flatnonzero(response.reshape(-1, _CELL_PX, width) > limits.repeat(_CELL_PX, 1)[:, None])
    near = flat.take(places + step * _REACH)
    return np.divmod(places[response.take(places) > _LEAST_SHARPNESS * (near.max(0) - near.min(0))], width)


def _fourth_difference(flat: Pixels, step: int) -> Pixels:
    """Its size at a step is three times the step, on the pixel at either side. A soft edge gives far less."""
    response, inner = np.empty_like(flat), flat
    response[: 2 * step] = response[-2 * step :] = 0
    for _ in range(4):
        inner = inner[step:] - inner[:-step]
    np.abs(inner, out=response[2 * step : -2 * step])
    return response


def _words(rows: _Places, columns: _Places) -> Iterator[Box]:
    """Where enough pixels follow an outline's worth of others on their row, within a word's length and height."""
    gaps = columns[_OUTLINE_PIXELS:] - columns[:-_OUTLINE_PIXELS]
    follows = (
        np.flatnonzero((rows[_OUTLINE_PIXELS:] == rows[:-_OUTLINE_PIXELS]) & (gaps < _LETTER_PX)) + _OUTLINE_PIXELS
    )
    if len(follows) < _FEWEST_SHARP_PIXELS:
        return
    # Half cells, so that a small word is whole in some window.
    half, rows, columns = _CELL_PX // 2, rows[follows], columns[follows]
    counts = np.zeros((rows.max() // half + 1, columns.max() // _CELL_PX + 1), np.float32)
    np.add.at(counts, (rows // half, columns // _CELL_PX), 1)
    sums = cv2.boxFilter(counts, -1, (_CELLS_IN_A_WORD, 2), normalize=False, borderType=cv2.BORDER_CONSTANT)
    found = cv2.connectedComponentsWithStats((sums >= _FEWEST_SHARP_PIXELS).view(np.uint8))[2]
    for left, top, across, down, _ in found[1:].tolist():
        yield left * _CELL_PX, max(top - 1, 0) * half, (left + across) * _CELL_PX, (top + down) * half
