"""What a picture is like, with no source to compare it to: noise, a pattern, lettering or a busy page."""

import cv2
import numpy as np

from phigate.oracle.pictures.picture import Array, Picture, correlation, grey

_BUSY_SHARE = 0.03


def is_white_noise(values: Array) -> bool:
    neighbours = (values[1:], values[:-1]), (values[:, 1:], values[:, :-1])
    return all(abs(correlation(*pair)) < 0.12 for pair in neighbours)


def is_periodic(values: Array) -> bool:
    """Whether a picture repeats exactly along x, as stripes and hatching do. Text never does."""
    middle = values[len(values) // 2].tobytes()
    width, size = values.shape[1], values.itemsize
    return any(
        middle[period * size :] == middle[: -period * size] and np.array_equal(values[:, period:], values[:, :-period])
        for period in range(1, min(width // 4 + 1, 25))
    )


def is_filler(values: Array) -> bool:
    """Whether a picture is white noise or an exactly repeating pattern."""
    return min(values.shape) >= 4 and (is_white_noise(values) or is_periodic(values))


def is_text_like(crop: Array) -> bool:
    """Whether an 8-bit picture has two tones, in strokes that cross it often."""
    crop = np.ascontiguousarray(crop if crop.shape[1] >= crop.shape[0] else crop.T)
    bright = crop > cv2.threshold(crop, 0, 1, cv2.THRESH_OTSU)[0]
    share = float(bright.mean())
    if not 0.04 < share < 0.96:
        return False
    separation = share * (1 - share) * (crop[bright].mean() - crop[~bright].mean()) ** 2 / crop.var()
    crossings = np.count_nonzero(bright[:, 1:] != bright[:, :-1]) / crop.shape[1]
    return bool(separation > 0.62 and crossings > 0.9)


def is_busy(picture: Picture) -> bool:
    """Whether it shows more than a blank or patterned page with a stamp on it would."""
    values = grey(picture.pixels)
    spread = cv2.morphologyEx(values, cv2.MORPH_GRADIENT, np.ones((9, 9), np.uint8))[::4, ::4]
    return bool(np.mean(spread > 0.04 * np.ptp(values.astype(np.float32))) > _BUSY_SHARE) and not is_filler(values)
