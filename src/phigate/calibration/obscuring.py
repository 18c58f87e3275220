"""Ways to obscure one identifier that leave it readable or recoverable."""

from collections.abc import Callable

import cv2
import numpy as np

from phigate.calibration.effects import inked_runs, lettering, mosaic, opposite, overpainted, resized, scribble
from phigate.calibration.sheets import MARGIN_PX, Crop, CropEdit, Values, in_turn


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
    values, inked = np.broadcast_to(crop.ground, crop.values.shape).copy(), crop.inked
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


def _erased_by_threshold(crop: Crop) -> Values:
    """The strokes' cores take the ground's colour, and their soft rims stay."""
    soft = cv2.GaussianBlur(crop.values, (0, 0), 0.5).reshape(crop.values.shape)
    return np.where(crop.strength[..., None] > 0.5, crop.ground, soft)


def _overtyped(crop: Crop) -> Values:
    return overpainted(crop.values, lettering("X" * 4 * len(crop.text), min(crop.height, 48)), opposite(crop))


def _start_wiped(crop: Crop) -> Values:
    values = crop.values.copy()
    values[:, : values.shape[1] // 3] = crop.ground
    return values


def _substituted(crop: Crop) -> Values:
    return overpainted(crop.values, lettering("Subject 2048 " * len(crop.text), min(crop.height, 48)), opposite(crop))


def _stamped_over(crop: Crop) -> Values:
    return overpainted(crop.values, lettering("REDACTED", min(crop.height, 48)), (255, 0, 0))


def _warped(crop: Crop) -> Values:
    rows, columns = np.indices(crop.values.shape[:2], np.float32)
    reach = crop.height / 6
    across, down = columns + reach * np.sin(rows / reach / 2), rows + reach * np.sin(columns / reach / 2)
    return cv2.remap(crop.values, across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _wide_median(crop: Crop) -> Values:
    """The widest median that still leaves specks where the ink was thickest."""
    levels = crop.values.round().astype(np.uint8)
    medians = (cv2.medianBlur(levels, side).reshape(levels.shape) for side in range(crop.height // 2 | 1, 1, -2))
    return next((one for one in medians if np.ptp(one[crop.inked], axis=0).max() > np.ptp(levels) / 4), levels)


def _scattered(crop: Crop) -> Values:
    """Each pixel is taken from a random place nearby, as by the "spread" of a picture editor."""
    offsets = crop.rng.uniform(-1, 1, (2, *crop.values.shape[:2])) * crop.height / 4
    rows, columns = (np.indices(crop.values.shape[:2]) + offsets).astype(np.float32)
    return cv2.remap(crop.values, columns, rows, cv2.INTER_NEAREST, borderMode=cv2.BORDER_REFLECT)


def _dimmed(share: float) -> CropEdit:
    return lambda crop: share * crop.values


OBSCURING: dict[str, CropEdit] = {
    "untouched": lambda crop: crop.values,
    "dimmed": _dimmed(0.95),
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
    "widest_blur": lambda crop: cv2.GaussianBlur(crop.values, (0, 0), 1.5 * crop.height),
    "mosaic_full_height": lambda crop: mosaic(crop, 1),
    "smooth_mosaic": _smooth_mosaic,
    "erased_by_threshold": _erased_by_threshold,
    "overtyped": _overtyped,
    "end_overtyped": in_turn(_start_wiped, _substituted),
    "scribbled_over": lambda crop: overpainted(crop.values, scribble(crop), crop.ground),
    "warped": _warped,
    "wide_median": _wide_median,
    "scattered": _scattered,
    "stamp_on_translucent_box": in_turn(_dimmed(0.3), _stamped_over),
    "stamp_on_blur": in_turn(_blurred(0.4), _stamped_over),
    "crosses_on_blur": in_turn(_blurred(0.2), _overtyped),
    "stamp_on_mosaic": in_turn(lambda crop: mosaic(crop, 0.5), _stamped_over),
    "blur_then_dimmed": in_turn(_blurred(0.4), _dimmed(0.6)),
    "blur_then_noise": in_turn(_blurred(0.3), _noisy(0.1)),
    "mosaic_then_dimmed": in_turn(lambda crop: mosaic(crop, 0.5), _dimmed(0.6)),
}
PAST_THE_LIMIT: dict[str, CropEdit] = {
    "noise_full_contrast": _noisy(1),
    "blur_under_dark_box": in_turn(_blurred(0.5), _dimmed(0.1)),
    "first_three": _glyphs(3, 0),
    "first_two": _glyphs(2, 0),
}
