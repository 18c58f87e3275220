"""Whether what had to be kept was kept, and how much else was changed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import product

import cv2
import numpy as np

from phigate.formats.contents import Format, Pixels
from phigate.model.answers import Keep
from phigate.model.findings import Finding
from phigate.model.geometry import Box, region
from phigate.model.places import PIXELS
from phigate.oracle.matching.alignment import Alignment, clip, relative
from phigate.oracle.matching.comparison import Comparison, without
from phigate.oracle.picture import Array, Picture, blur, colours, correlation, grey, is_flat
from phigate.oracle.rules import OracleRules

# A preview may be windowed. It must keep this share of the contrast that a good window gives, and clip little.
_LEAST_CONTRAST = 0.25
_LEAST_CORRELATION = 0.7
_ABOUT_THE_SAME = 8  # 8-bit levels
# Under this blur, Poppler and Ghostscript draw about 20 levels from PDFium, with 0.77 of its detail. Erased text is 48.
_DRAWING_SIGMA_PX, _DRAWING_LEVELS, _DRAWING_DETAIL = 4, 24, 0.6
_UNSMOOTHED = 1.5  # times as much for text in two tones, which Ghostscript draws unless it is asked to smooth edges
_QUALITY_PART_PX = 32


def lost_keeps(
    comparison: Comparison,
    keeps: Iterable[tuple[int, Keep, Box]],
    rules: OracleRules,
    *,
    formats: tuple[Format, Format],
) -> Iterator[Finding]:
    """`keeps` have their indexes in the key, and their boxes inside the plane. `formats` are the two files'."""
    keeps, source, export, alignment = list(keeps), comparison.source, comparison.export, comparison.alignment

    def lost(box: Box) -> bool:
        there = alignment.box(box)
        # A volume's header says which side is which.
        cut_off = clip(there, export.size) != there
        return (
            (alignment.mirrored and formats[1] != "nifti") or cut_off or not _is_kept(comparison, box, rules, formats)
        )

    changed = [(index, keep, box) for index, keep, box in keeps if lost(box)]
    excused = (
        rules.mask_all_text
        and bool(changed)
        and _keeps_the_rest(comparison, [*comparison.identifiers, *(box for _, keep, box in keeps if keep.text)])
    )
    for index, keep, box in changed:
        yield Finding(
            code="keep_changed",
            channel=PIXELS,
            asset=source.file,
            keep=index,
            export=export.file,
            plane=export.index,
            box=clip(alignment.box(box), export.size),
            exempt=excused and bool(keep.text),
        )


def _keeps_the_rest(comparison: Comparison, texts: Sequence[Box]) -> bool:
    """Whether half of the page away from the text that the key knows is about as it was. A black page's is not."""
    after, before = comparison.brightness[0], grey(comparison.expected)
    counted = without(np.ones(after.shape, np.uint8), map(comparison.near, texts)) > 0
    same = cv2.absdiff(after, before) <= _ABOUT_THE_SAME * comparison.export.level
    return bool(not is_flat(comparison.export.pixels) and same[counted].sum() >= counted.sum() / 2)


def _is_kept(comparison: Comparison, box: Box, rules: OracleRules, formats: tuple[Format, Format]) -> bool:
    source, export, alignment = comparison.source, comparison.export, comparison.alignment
    there = alignment.box(box)
    if alignment.exact:
        before, after = source.pixels[region(box)], alignment.pull(export.pixels, box)
    else:
        before, after = alignment.inverse.pull(source.pixels, there), export.pixels[region(there)]
    tolerance = max(rules.utility_tolerance, comparison.decoder_slack / export.level)
    if _is_the_same(comparison, before, after, tolerance) or _is_another_decoding(comparison, before, after):
        return True
    # A volume holds stored values, which run from white to black in MONOCHROME1.
    if formats[0] == "dicom" and formats[1] in {"nifti", "numpy"} and before.shape == after.shape:
        return any(_is_rescaled(before.astype(np.float64), sign * after.astype(np.float64), 0) for sign in (1, -1))
    is_drawn_anew = formats[0] != formats[1] or formats[0] == "pdf"  # a PDF's writer may embed other fonts
    if is_drawn_anew and comparison.same_levels and _is_shown_alike(comparison, before, after, formats[0]):
        return True
    least = rules.minimum_picture_quality
    return least is not None and _quality(comparison, there) >= least


def _is_another_decoding(comparison: Comparison, before: Pixels, after: Pixels) -> bool:
    """JPEG stores colour at half size, and decoders enlarge it differently: pylibjpeg is 11 levels from Pillow."""
    slack = comparison.decoder_slack
    if not (slack and comparison.same_levels and before.shape == after.shape and before.shape[2] == 3):
        return False
    old, new = (cv2.cvtColor(one.astype(np.float32), cv2.COLOR_RGB2YCrCb) for one in (before, after))
    around = np.ones((3, 3), np.uint8)
    beyond = np.maximum(new - cv2.dilate(old, around), cv2.erode(old, around) - new)
    return bool(np.abs(new - old)[..., 0].max() <= slack and beyond[1:-1, 1:-1].max(initial=0) <= slack)


def _is_shown_alike(comparison: Comparison, before: Pixels, after: Pixels, source_format: Format) -> bool:
    """A preview may stretch a DICOM's window, and no two programs draw a PDF's page quite alike."""
    if source_format not in {"dicom", "pdf"} or np.min(_opacity(after, comparison.export)) < 255:
        return False
    before, after = np.broadcast_arrays(colours(before).astype(np.float32), colours(after).astype(np.float32))
    if source_format == "dicom":
        return bool(np.ptp(before)) and (
            _is_rescaled(before, after, 0.5) or _is_windowed(comparison, before, after, 0.5)
        )
    if min(before.shape[:2]) > 4 * _DRAWING_SIGMA_PX:  # they differ in where a picture's edge falls
        before, after = before[2:-2, 2:-2], after[2:-2, 2:-2]
    sigma = _DRAWING_SIGMA_PX * max(comparison.alignment.scale, 1)
    fine = [float((one - blur(one, sigma / 2).reshape(one.shape)).std()) + 1 for one in (before.copy(), after.copy())]
    leeway = _UNSMOOTHED if len(np.unique(after)) == 2 else 1
    return _DRAWING_DETAIL < fine[1] / fine[0] < leeway / _DRAWING_DETAIL and any(
        np.abs(blur(difference, sigma)).max() <= leeway * _DRAWING_LEVELS
        for difference in _differences_nearby(before, after)
    )


def _differences_nearby(before: Array, after: Array) -> Iterator[Array]:
    """In place, and a pixel away on each side: some programs move a line of text to a whole pixel."""
    parts = (np.s_[:], np.s_[:]), (np.s_[1:], np.s_[:-1]), (np.s_[:-1], np.s_[1:])
    for rows, columns in product(parts if min(before.shape[:2]) > 1 else parts[:1], repeat=2):
        yield after[rows[0], columns[0]] - before[rows[1], columns[1]]


def _quality(comparison: Comparison, box: Box) -> float:
    """The structural similarity (SSIM) of a box of the export, in its worst part, so that no mask hides in a mean."""
    source, export = comparison.source, comparison.export
    after, before = export.pixels[region(box)], comparison.expected[region(box)]
    if comparison.same_levels:
        low, high = _useful_range(comparison) if source.level > 1 else source.plane.value_range
        loses_colour = colours(source.pixels).shape[2] > colours(after).shape[2]
        if (
            loses_colour
            and np.ptp(colours(comparison.alignment.inverse.pull(source.pixels, box)), axis=2).mean() > _ABOUT_THE_SAME
        ):
            return 0.0
    else:  # `expected` has the export's window, which must be a fair one
        low, high = export.plane.value_range
        values = grey(comparison.alignment.inverse.pull(source.pixels, box)).astype(np.float64)
        if not _keeps_contrast(values, grey(after) / export.level, _useful_range(comparison)):
            return 0.0
    if (
        np.ptp(_opacity(after, export))
        or np.abs(np.subtract(cv2.mean(before), cv2.mean(after))).max() > _ABOUT_THE_SAME * (high - low) / 255
    ):
        return 0.0
    x, y = ((grey(one).astype(np.float32) - low) * np.float32(1 / (high - low or 1)) for one in (before, after))
    mean_x, mean_y, xx, yy, xy = (blur(term, 1.5) for term in (x, y, x * x, y * y, x * y))
    means = (2 * mean_x * mean_y + 0.01**2) / (mean_x**2 + mean_y**2 + 0.01**2)
    detail = (2 * (xy - mean_x * mean_y) + 0.03**2) / (xx - mean_x**2 + yy - mean_y**2 + 0.03**2)
    return float(cv2.blur(means * detail, (_QUALITY_PART_PX, _QUALITY_PART_PX)).min())


def _is_the_same(comparison: Comparison, before: Pixels, after: Pixels, tolerance: float) -> bool:
    """Whether a box of the source shows the same in the export, to within `tolerance` 8-bit levels."""
    source, export = comparison.source, comparison.export
    if comparison.same_levels and before.shape == after.shape and before.dtype == after.dtype:
        return bool(cv2.norm(before, after, cv2.NORM_INF) <= tolerance * export.level)
    if np.abs(_opacity(before, source) - _opacity(after, export)).max() > tolerance + 0.5:
        return False
    before, after = np.broadcast_arrays(colours(before).astype(np.float64), colours(after).astype(np.float64))
    if comparison.same_levels:
        return bool(np.abs(before - after).max() <= tolerance * export.level)
    if export.level < source.level or source.pixels.dtype.kind == "f":
        return _is_windowed(comparison, before, after, tolerance)
    return _is_rescaled(before, after, tolerance * export.level)


def share_changed_away(comparison: Comparison) -> float:
    """The share of the source plane that was changed or cut off, away from any identifier."""
    size, page = comparison.export.size, comparison.alignment.box(comparison.source.box)
    near = [comparison.near(box) for box in comparison.identifiers]
    shown = clip(page, size)
    count = cv2.countNonZero(without(comparison.changed, near)[region(shown)]) if shown else 0
    if shown != page:
        on_page = [box for box in (relative(box, page) for box in near) if box]
        lost = sum(_area(box) - _area(clip(Alignment.of(shift=page[:2]).box(box), size)) for box in on_page)
        count += max(_area(page) - _area(shown) - lost, 0)
    return min(count / _area(page), 1.0)


def _opacity(pixels: Pixels, picture: Picture) -> Array:
    if pixels.shape[2] % 2:
        return np.array(255.0)
    return (pixels[..., -1] - float(picture.plane.value_range[0])) / picture.level


def _is_windowed(comparison: Comparison, before: Array, after: Array, tolerance: float) -> bool:
    level = comparison.export.level
    return _keeps_order(before, after, tolerance * level) and _keeps_contrast(
        before, after / level, _useful_range(comparison)
    )


def _keeps_order(before: Array, after: Array, slack: float) -> bool:
    """No pixel is darker than one that was darker or equal in the source."""
    order = np.argsort(before, axis=None)
    levels, shown = before.ravel()[order], after.ravel()[order]
    starts = np.flatnonzero(np.r_[True, levels[1:] != levels[:-1]])
    brightest = np.maximum.accumulate(np.maximum.reduceat(shown, starts))
    return bool((brightest - np.minimum.reduceat(shown, starts)).max() <= 2 * slack)


def _keeps_contrast(before: Array, after: Array, useful: tuple[float, float]) -> bool:
    """`after` is in 8-bit levels."""
    windowed = (np.clip(before, *useful) - useful[0]) * (255 / (useful[1] - useful[0] or 1))
    if windowed.std() < 1:
        return bool(before.std() == 0 or after.std() > 0 or np.ptp(before) * 255 < useful[1] - useful[0])
    return bool(after.std() >= _LEAST_CONTRAST * windowed.std()) and correlation(windowed, after) >= _LEAST_CORRELATION


def _useful_range(comparison: Comparison) -> tuple[float, float]:
    """The values that a good window would span. Burned-in text can lie far outside them."""
    source = comparison.source
    stride = max(min(source.size) // 128, 1)
    sample = colours(source.pixels)[::stride, ::stride]
    counted = np.ones(sample.shape[:2], bool)
    for left, top, right, bottom in comparison.identifiers:
        counted[top // stride : -(-bottom // stride), left // stride : -(-right // stride)] = False
    low, high = np.percentile(sample[counted] if counted.any() else sample, [1, 99])
    return (float(low), float(high)) if low < high else (float(sample.min()), float(sample.max()))


def _is_rescaled(before: Array, after: Array, slack: float) -> bool:
    """The values were only multiplied and offset, as when 8 or 12 bits are stored in 16."""
    if np.ptp(before) == 0:
        return bool(np.ptp(after) <= 2 * slack)
    gain = np.ptp(after) / np.ptp(before)
    return bool(gain > 0.99 and np.abs(after - after.min() - gain * (before - before.min())).max() <= 2 * slack + 1)


def _area(box: Box | None) -> int:
    return (box[2] - box[0]) * (box[3] - box[1]) if box else 0
