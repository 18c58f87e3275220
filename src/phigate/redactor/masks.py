"""From the words that are to go, to the boxes that are painted."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from phigate.model.geometry import Box, grow
from phigate.redactor.coverage import Inspection
from phigate.redactor.language.layout import Cell
from phigate.text_finder.results import Barcode, Word, enclose

# Enough for anti-aliasing and a scanner's blur, and short of a neighbour 4 px away.
_MARGIN_PX = 2
_HANDWRITING_PX, _SCRAWLED = 24, 0.6


def plan_masks(cells: Sequence[Cell], codes: Sequence[Barcode], *, frame: int, size: tuple[int, int]) -> Inspection:
    barcodes = [code.box for code in codes]
    words = [token.word.box for cell in cells for token in cell.tokens if token.masked]
    reaches = [_reach(token.word, cell) for cell in cells for token in cell.tokens if token.masked]
    bridges = [box for cell in cells for box in _bridges(cell)]
    return Inspection(
        frame=frame,
        detections=_inside([*words, *barcodes], 0, size),
        masks=_inside([*reaches, *bridges, *barcodes], _MARGIN_PX, size),
    )


def _reach(word: Word, cell: Cell) -> Box:
    """The word's box, with room for ink that may have been missed."""
    left, top, right, bottom = word.box
    size = min(bottom - top, right - left)
    # Glyphs may show again past the ground that hid their neighbours, and a pen trails off in hairlines.
    across = 3 * size // 2 if word.cut else 0
    is_scrawled = any(token.word.confidence < _SCRAWLED for token in cell.tokens)
    down = size // 4 if size >= _HANDWRITING_PX and is_scrawled else 0
    return left - across - down, top - down, right + across + down, bottom + down


def _bridges(cell: Cell) -> Iterator[Box]:
    """Join neighbouring words, so that the mask doesn't give away their lengths."""
    for first, second in pairwise(cell.tokens):
        if first.masked and second.masked:
            yield enclose(first.word.box, second.word.box)


def _inside(boxes: Sequence[Box], margin: int, size: tuple[int, int]) -> tuple[Box, ...]:
    clipped = (grow(box, margin, size) for box in boxes)
    return tuple(box for box in clipped if box[0] < box[2] and box[1] < box[3])
