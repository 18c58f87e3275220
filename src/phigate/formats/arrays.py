"""Steps from stored samples to displayed pixels that several formats share."""

import numpy as np

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box

# EXIF and TIFF orientation: whether to transpose, then the step along the rows and along the columns.
_ORIENTATIONS = {
    2: (False, 1, -1),
    3: (False, -1, -1),
    4: (False, -1, 1),
    5: (True, 1, 1),
    6: (True, 1, -1),
    7: (True, -1, -1),
    8: (True, -1, 1),
}
_UPRIGHT = (False, 1, 1)


def oriented(pixels: Pixels, orientation: int) -> Pixels:
    transpose, row_step, column_step = _ORIENTATIONS.get(orientation, _UPRIGHT)
    return (pixels.swapaxes(0, 1) if transpose else pixels)[::row_step, ::column_step]


def oriented_size(size: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (size[1], size[0]) if _ORIENTATIONS.get(orientation, _UPRIGHT)[0] else size


def oriented_box(corner: tuple[int, int], size: tuple[int, int], orientation: int) -> Box:
    """Where the top left part of a stored picture lies, once the picture is turned."""
    _, row_step, column_step = _ORIENTATIONS.get(orientation, _UPRIGHT)
    (width, height), (full_width, full_height) = oriented_size(corner, orientation), oriented_size(size, orientation)
    left, top = (full_width - width) * (column_step < 0), (full_height - height) * (row_step < 0)
    return left, top, left + width, top + height


def without_idle_alpha(pixels: Pixels) -> Pixels:
    """Drop the alpha channel of rows × columns × channels if every pixel is opaque."""
    if pixels.shape[2] not in {2, 4} or pixels.dtype.kind != "u":
        return pixels
    if pixels[..., -1].min() < np.iinfo(pixels.dtype).max:
        return pixels
    # Channel by channel is several times as fast as one strided copy.
    return np.stack([pixels[..., channel] for channel in range(pixels.shape[2] - 1)], axis=-1)


def used_entries(indexes: Pixels, palette_size: int) -> Pixels:
    """For each palette entry, whether some pixel has it. Longer than the palette if an index is out of range."""
    return np.bincount(indexes.ravel(), minlength=palette_size) > 0


def has_repeated_colour(colours: Pixels) -> bool:
    """Whether two entries look the same, so that their indexes can draw what the colours don't show."""
    return len(np.unique(colours, axis=0)) < len(colours)


def from_cmyk(inks: Pixels) -> Pixels:
    """RGB from four unsigned inks."""
    full = np.iinfo(inks.dtype).max
    light = (full - inks[..., :4]).astype(np.uint32)
    return np.asarray((light[..., :3] * light[..., 3:] + full // 2) // full, inks.dtype)
