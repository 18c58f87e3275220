"""One view of a picture, and how much of it has been explained so far."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, region
from phigate.text_finder.barcodes import decode_barcodes
from phigate.text_finder.outlines import LineOutline
from phigate.text_finder.reading import StripReading
from phigate.text_finder.regions import (
    stroke_strength,
)
from phigate.text_finder.results import Barcode, Scan
from phigate.text_finder.views import View, edge_strength, make_views, to_grey

ORGAN_SIZED_PX = 64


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
    readings: dict[LineOutline, StripReading] = field(default_factory=dict)
    tried: list[LineOutline] = field(default_factory=list)

    @cached_property
    def grey(self) -> View:
        return to_grey(self.view)

    @cached_property
    def strokes(self) -> View:
        return stroke_strength(self.grey)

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

    def note_barcodes(self, codes: Sequence[Barcode], left: int = 0, top: int = 0) -> None:
        for code in codes:
            box = (code.box[0] + left, code.box[1] + top, code.box[2] + left, code.box[3] + top)
            self.scan.barcodes.append(Barcode(box, code.text))
            self.explain(box)

    def note_reading(self, outline: LineOutline, reading: StripReading) -> None:
        self.readings[outline] = reading
        # The bars and corner marks of a barcode can be read as these.
        is_text = reading.legible and not set(reading.line.text) <= set("Il1i|O0oD ")
        for box in reading.strip.boxes() if is_text else ():
            self.explain(box)
            self.text[region(grow(box, 2, self.size))] = True

    def explains(self, box: Box) -> bool:
        part = self.explained[region(grow(box, 0, self.size))]
        return not part.size or bool(part.mean() > 0.8)


def start_looks(pixels: Pixels, scan: Scan) -> list[Look]:
    explained, text = np.zeros((2, *pixels.shape[:2]), bool)
    looks = [Look(pixels, view, edge_strength(view), scan, explained, text) for view in make_views(pixels)]
    for look in looks:
        look.note_barcodes(decode_barcodes(look.grey))
    return looks
