"""The pixel-coverage gate: nothing is exported until every picture in the file is accounted for."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import numpy as np

from phigate.formats.contents import Contents, Pixels, Plane, Unreadable
from phigate.formats.png import encode_png
from phigate.formats.quiet import decode_quietly
from phigate.formats.read import read_contents
from phigate.model.geometry import Box, region
from phigate.model.places import PIXELS


@dataclass(frozen=True, kw_only=True)
class Inspection:
    """What was found in one picture, and what to do about it."""

    place: str = PIXELS
    frame: int = 0
    detections: tuple[Box, ...] = ()
    masks: tuple[Box, ...] = ()
    # Leave the picture out of the export, as suits an icon or an overlay.
    discard: bool = False


@dataclass(frozen=True, kw_only=True)
class Coverage:
    """The fresh files, or else none and the reasons."""

    pages: tuple[bytes, ...] = field(default=(), repr=False)
    reasons: tuple[str, ...] = ()


# Given the pixels decoded from a finished export, says whether an identifier still shows.
Rescan = Callable[[Pixels, Inspection], bool]
# Given each picture that is kept and its masks, gives the file.
Write = Callable[[Sequence[tuple[Plane, Sequence[Box]]]], bytes]


def apply_coverage(
    contents: Contents, inspections: Sequence[Inspection], *, rescan: Rescan, rgb: bool = False
) -> Coverage:
    """Paint the masks black, encode afresh and scan again. One bad picture withholds them all.

    Grey stays grey unless `rgb` is set. A source deeper than 8 bits becomes a 16-bit PNG with its levels in order.
    """
    planes = {(plane.place, plane.frame): plane for plane in contents.planes}
    if not planes or is_unreadable(contents):
        return Coverage(reasons=("unreadable_input",))
    nothing = ["nothing_to_export"] * all(item.discard for item in inspections)
    if reasons := tuple(dict.fromkeys([*nothing, *_plan_faults(contents, planes, inspections)])):
        return Coverage(reasons=reasons)
    pages = []
    for inspection in (item for item in inspections if not item.discard):
        try:
            page = encode_png(_painted(planes[inspection.place, inspection.frame], inspection.masks, rgb))
        except Unreadable:
            return Coverage(reasons=("unreadable_input",))
        if _shows_more(read_contents(page).planes[0].pixels(), inspection, rescan):
            return Coverage(reasons=("residual_identifier",))
        pages.append(page)
    return Coverage(pages=tuple(pages))


def cover_native(contents: Contents, inspections: Sequence[Inspection], *, write: Write, rescan: Rescan) -> Coverage:
    """The same gate for an export in the input's own format, which may hold no picture at all."""
    planes = {(plane.place, plane.frame): plane for plane in contents.planes}
    if reasons := tuple(dict.fromkeys(_plan_faults(contents, planes, inspections))):
        return Coverage(reasons=reasons)
    kept = [item for item in inspections if not item.discard]
    try:
        payload = decode_quietly(lambda: write([(planes[item.place, item.frame], item.masks) for item in kept]), PIXELS)
        exported = read_contents(payload)
        if is_unreadable(exported) or len(exported.planes) != len(kept):
            return Coverage(reasons=("export_failed",))
        if any(_shows_more(plane.pixels(), item, rescan) for plane, item in zip(exported.planes, kept, strict=True)):
            return Coverage(reasons=("residual_identifier",))
    except Unreadable:
        return Coverage(reasons=("unreadable_input",))
    return Coverage(pages=(payload,))


def is_unreadable(contents: Contents) -> bool:
    """Unknown metadata and stray bytes can't reach a fresh file, but an unreadable part may be a lost frame."""
    return any(problem.code in {"unreadable_export", "over_limit"} for problem in contents.problems)


def discard_extras(contents: Contents) -> list[Inspection]:
    """Inspections that leave out every picture but the main image's frames."""
    extras = (plane for plane in contents.planes if plane.place != PIXELS)
    return [Inspection(place=plane.place, frame=plane.frame, discard=True) for plane in extras]


def _plan_faults(
    contents: Contents, planes: dict[tuple[str, int], Plane], inspections: Sequence[Inspection]
) -> Iterator[str]:
    inspected = {(item.place, item.frame) for item in inspections}
    if is_unreadable(contents):
        yield "unreadable_input"
    if planes.keys() - inspected or contents.format == "slide":
        yield "picture_not_inspected"
    if inspected - planes.keys() or len(inspected) < len(inspections):
        yield "inspection_mismatch"
        return
    for item in inspections:
        width, height = planes[item.place, item.frame].size
        if not all(
            0 <= box[0] < box[2] <= width and 0 <= box[1] < box[3] <= height for box in item.masks + item.detections
        ):
            yield "box_outside_picture"
        elif not item.discard and not all(_is_covered(box, item.masks) for box in item.detections):
            yield "detection_not_masked"


def _shows_more(exported: Pixels, inspection: Inspection, rescan: Rescan) -> bool:
    masks = (exported[region(mask)] for mask in inspection.masks)
    return any((mask != mask[0, 0]).any() for mask in masks) or rescan(exported, inspection)


def _is_covered(box: Box, masks: Iterable[Box]) -> bool:
    left, top, right, bottom = box
    covered = np.zeros((bottom - top, right - left), bool)
    for mask in masks:
        shifted = (max(mask[0] - left, 0), max(mask[1] - top, 0), max(mask[2] - left, 0), max(mask[3] - top, 0))
        covered[region(shifted)] = True
    return bool(covered.all())


def _painted(plane: Plane, masks: Sequence[Box], rgb: bool) -> Pixels:
    source = plane.pixels()
    # Alpha could hold a picture of its own, and nobody inspected it.
    colours = source[..., : 3 if source.shape[2] >= 3 else 1]
    pixels = _png_levels(colours, plane.value_range)
    if rgb and pixels.shape[2] == 1:
        pixels = pixels.repeat(3, axis=2)
    for mask in masks:
        pixels[region(mask)] = 0
    return pixels


def _png_levels(pixels: Pixels, value_range: tuple[float, float]) -> Pixels:
    """A copy in levels that a PNG holds. Deep values are spread out, since 12 bits in 16 would look black."""
    if pixels.dtype == np.uint8 and value_range == (0, 255):
        return pixels.copy()
    if pixels.dtype == np.uint16 and value_range == (0, 65535):
        return pixels.copy()
    low, high = value_range
    if pixels.dtype.kind == "f" or high - low > 65535:
        pixels = np.nan_to_num(pixels, posinf=0, neginf=0)
        low, high = float(pixels.min()), float(pixels.max())
    levels: Pixels = np.rint((pixels.clip(low, high) - np.float64(low)) * (65535 / (high - low or 1))).astype(np.uint16)
    return levels
