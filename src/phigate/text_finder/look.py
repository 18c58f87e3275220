"""One view of a picture, and how much of it has been explained so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import cv2
import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.text_finder.barcodes import decode_barcodes
from phigate.text_finder.outlines import LineOutline
from phigate.text_finder.reading import StripReading
from phigate.text_finder.regions import stroke_strength
from phigate.text_finder.results import Barcode, Scan, enclose
from phigate.text_finder.views import View, edge_strength, make_views, to_grey, without_spare_channels

ORGAN_SIZED_PX = 64
# A change may be part of a word or a barcode that reaches this far beyond it.
_NEAR_A_CHANGE = np.ones((33, 65), np.uint8)
_LARGEST_CODE_PX = 400


@dataclass
class Look:
    pixels: Pixels
    view: View
    edges: View
    scan: Scan
    # Shared by the picture's views: True where a barcode or a legible line accounts for the pixels.
    explained: NDArray[np.bool_]
    # The part of that which is text. The decoder may have outlined less than the whole of a barcode.
    text: NDArray[np.bool_]
    # True where the picture is as an earlier one was, whose results stand.
    settled: NDArray[np.bool_]
    readings: dict[LineOutline, StripReading] = field(default_factory=dict)
    tried: list[LineOutline] = field(default_factory=list)

    @cached_property
    def grey(self) -> View:
        return to_grey(self.view)

    @cached_property
    def strokes(self) -> View:
        return stroke_strength(self.grey)

    @property
    def done(self) -> NDArray[np.bool_]:
        """What no search need go over."""
        return self.explained | self.settled

    @property
    def size(self) -> tuple[int, int]:
        return self.view.shape[1], self.view.shape[0]

    @property
    def organ_px(self) -> int:
        """A row of marks that is taller than this is likelier to be organs than glyphs."""
        return int(np.clip(max(self.size) // 8, ORGAN_SIZED_PX // 2, ORGAN_SIZED_PX))

    def explain(self, box: Box) -> None:
        # A wide margin around small type would take in the next line.
        margin = int(np.clip(min(box[2] - box[0], box[3] - box[1]) // 5, 1, 3))
        self.explained[region(grow(box, margin, self.size))] = True

    def explain_text(self, box: Box) -> None:
        self.explain(box)
        self.text[region(grow(box, 2, self.size))] = True

    def note_barcodes(self, codes: Sequence[Barcode], left: int = 0, top: int = 0) -> None:
        for code in codes:
            box = (code.box[0] + left, code.box[1] + top, code.box[2] + left, code.box[3] + top)
            if (found := Barcode(box, code.text)) not in self.scan.barcodes:
                self.scan.barcodes.append(found)
            self.explain(box)

    def note_reading(self, outline: LineOutline, reading: StripReading) -> None:
        self.readings[outline] = reading
        # The bars and corner marks of a barcode can be read as these.
        is_text = reading.legible and not set(reading.line.text) <= set("Il1i|O0oD ")
        for box in reading.strip.inked_boxes() if is_text else ():
            self.explain_text(box)

    def explains(self, outline: LineOutline) -> bool:
        """The box around a slanting barcode may take in the middle of a line and leave its top."""
        spine, whole = (region(grow(outline.spine, margin, self.size)) for margin in (0, round(outline.thickness)))
        part = self.explained[spine if self.text[spine].any() else whole]
        return not part.size or bool(part.mean() > 0.8)


def start_looks(pixels: Pixels, scan: Scan, earlier: Sequence[Look] = ()) -> list[Look]:
    """`earlier` are the finished looks of another picture, such as the frame before."""
    pixels = without_spare_channels(pixels)
    explained, text, settled = np.zeros((3, *pixels.shape[:2]), bool)
    looks = [Look(pixels, view, edge_strength(view), scan, explained, text, settled) for view in make_views(pixels)]
    if len(earlier) == len(looks) and earlier[0].pixels.shape == pixels.shape:
        _carry_over(earlier, looks)
    left, top, width, height = cv2.boundingRect((~settled).view(np.uint8))
    around = grow((left, top, left + width, top + height), _LARGEST_CODE_PX, looks[0].size)
    for look in looks if width else ():
        look.note_barcodes(decode_barcodes(look.grey[region(around)]), *around[:2])
    return looks


def _carry_over(earlier: Sequence[Look], looks: Sequence[Look]) -> None:
    """Keep what was found where no pixel has changed, and leave everything near a change to be searched again."""
    first, pairs = looks[0], list(zip(earlier, looks, strict=True))
    changed = np.zeros_like(first.settled)
    for before, after in ((earlier[0].pixels, first.pixels), *((old.view, new.view) for old, new in pairs)):
        for channel in np.moveaxis(np.atleast_3d(before != after), 2, 0):
            changed |= channel
    first.settled[:] = cv2.dilate(changed.view(np.uint8), _NEAR_A_CHANGE) == 0

    def still_holds(box: Box, margin: int) -> bool:
        around = region(grow(box, margin, first.size))
        holds = not changed[around].any()
        first.settled[around] &= holds
        return holds

    first.note_barcodes([code for code in earlier[0].scan.barcodes if still_holds(code.box, 2)])
    for old, new in pairs:
        for outline, reading in old.readings.items():
            if still_holds(enclose(*reading.strip.boxes()), reading.strip.height // 2 + 1):
                new.note_reading(outline, reading)
                new.tried.append(outline)
