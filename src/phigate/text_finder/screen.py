"""A quick test of whether a reconstructed slice (CT, MR, PET) may have text drawn on it.

Reconstruction leaves no edge as sharp as one pixel, but for the noise and the rim of the field of view. Drawn text is
many such edges side by side. Text that was photographed, scanned or exposed with the patient is as soft as the anatomy,
so this says nothing of other pictures.
"""

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels

# Its response to a step is three times the step, on the pixel at either side. A soft edge gives far less.
_FOURTH_DIFFERENCE = np.array([[1, -4, 6, -4, 1]], np.float32)
_REACH = np.arange(-2, 3)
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
    height, width, channels = pixels.shape
    if channels > 1 or min(height, width) < 2 * _CELL_PX:
        return True
    values: Pixels = pixels[..., 0].astype(np.float32)
    if pixels.dtype.kind == "f":
        cv2.normalize(np.nan_to_num(values, posinf=0, neginf=0), values, 0, 4095, cv2.NORM_MINMAX)
    # Noise reaches its highest value once, and white ink all along its strokes, however little brighter it is.
    white = np.flatnonzero(pixels == pixels.max())
    if _FEWEST_WHITE_PIXELS <= len(white) < pixels.size and np.isin(white + width, white).any():
        return True
    if height % _CELL_PX or width % _CELL_PX:
        values = cv2.copyMakeBorder(values, 0, -height % _CELL_PX, 0, -width % _CELL_PX, cv2.BORDER_REPLICATE)
    least = max(_LEAST_RESPONSE, _LEAST_RESPONSE_SHARE * float(np.ptp(values[::_CELL_PX, ::_CELL_PX])))
    return _has_a_word(values, least) or _has_a_word(cv2.transpose(values), least)


def _has_a_word(values: Pixels, least: float) -> bool:
    response = cv2.filter2D(values, -1, _FOURTH_DIFFERENCE, borderType=cv2.BORDER_REPLICATE)
    np.abs(response, out=response)
    bands = response.reshape(-1, _CELL_PX, response.shape[1])
    means = cv2.resize(response[:: _CELL_PX // 2], (bands.shape[2] // _CELL_PX, len(bands)), None, 0, 0, cv2.INTER_AREA)
    busy = np.sort(means[means > 0])
    if not busy.size:
        return False
    around = 2 * cv2.dilate(cv2.erode(means, _QUIET_AREA), _ITS_MARGIN)
    limits = np.maximum(np.minimum(around, busy[int(len(busy) * _NOISY_SHARE)]) * _ABOVE_NOISE, least)
    places = np.flatnonzero(bands > np.repeat(limits, _CELL_PX, axis=1)[:, None])
    near = values.ravel().take(places + _REACH[:, None], mode="clip")
    sharp = places[response.ravel()[places] > _LEAST_SHARPNESS * (near.max(0) - near.min(0))]
    return _most_in_a_word(sharp, bands.shape[2]) >= _FEWEST_SHARP_PIXELS


def _most_in_a_word(places: NDArray[np.intp], width: int) -> int:
    """The most pixels that follow an outline's worth of others on their row, within a word's length and height."""
    rows, columns = np.divmod(places[_OUTLINE_PIXELS:], width)
    earlier_rows, earlier_columns = np.divmod(places[:-_OUTLINE_PIXELS], width)
    follows = (rows == earlier_rows) & (columns - earlier_columns < _LETTER_PX)
    if not follows.any():
        return 0
    # Half cells, so that a small word is whole in some window.
    counts = np.zeros((2 * rows[-1] // _CELL_PX + 1, width // _CELL_PX), np.float32)
    np.add.at(counts, (2 * rows[follows] // _CELL_PX, columns[follows] // _CELL_PX), 1)
    return int(cv2.boxFilter(counts, -1, (_CELLS_IN_A_WORD, 2), normalize=False, borderType=cv2.BORDER_CONSTANT).max())
