"""An 8-bit view of any plane, for people and for OCR."""

import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels, Plane

_SAMPLED_PIXELS = 250_000
_TAIL_PERCENT = 0.5
# The share of the view's levels left at each end for outliers, so that text drawn there stays apart from the anatomy.
_OUTLIER_SHARE = 0.125


def to_display(plane: Plane) -> NDArray[np.uint8]:
    """Rows × columns × 1 or 3. Alpha is dropped, so that what lies under transparency shows."""
    pixels = plane.pixels()
    return window(pixels[..., : 3 if pixels.shape[2] >= 3 else 1], plane.value_range)


def window(pixels: Pixels, value_range: tuple[float, float]) -> NDArray[np.uint8]:
    """Map values to 8 bits, keeping their order. A few far outliers don't flatten the rest."""
    if pixels.dtype == np.uint8 and value_range == (0, 255):
        return pixels
    if pixels.dtype.kind == "f":
        pixels = np.nan_to_num(pixels, nan=value_range[0], neginf=value_range[0], posinf=value_range[1])
    low, high = float(pixels.min()), float(pixels.max())
    values, levels = _curve(pixels, low, high) if low < high else (list(value_range), [0.0, 255.0])
    if pixels.dtype.kind in "iu" and pixels.itemsize <= 2:
        unsigned = np.dtype(f"u{pixels.itemsize}")
        every_value = np.arange(2 ** (8 * pixels.itemsize), dtype=unsigned).view(pixels.dtype)
        table = np.rint(np.interp(every_value, values, levels)).astype(np.uint8)
        return table.take(pixels.view(unsigned))
    return np.asarray(np.rint(np.interp(pixels, values, levels)), np.uint8)


def _curve(pixels: Pixels, low: float, high: float) -> tuple[list[float], list[float]]:
    """The corners of a curve that is straight unless the extremes lie far from the bulk of the values."""
    step = max(int((pixels.shape[0] * pixels.shape[1] / _SAMPLED_PIXELS) ** 0.5), 1)
    sample = pixels[::step, ::step]
    # Padding and burned-in text often sit at the very extremes, and may cover any share of the picture.
    inner = sample[(sample > low) & (sample < high)]
    if not inner.size:
        return [low, high], [0.0, 255.0]
    bulk_low, bulk_high = map(float, np.percentile(inner, [_TAIL_PERCENT, 100 - _TAIL_PERCENT]))
    if bulk_low == bulk_high:
        return [low, bulk_low, high], [0.0, 127.0, 255.0]
    most = (bulk_high - bulk_low) * _OUTLIER_SHARE / (1 - 2 * _OUTLIER_SHARE)
    corners = np.cumsum([0, min(bulk_low - low, most), bulk_high - bulk_low, min(high - bulk_high, most)])
    return [low, bulk_low, bulk_high, high], list(255 * corners / corners[-1])
