"""From the words that are to go, to the boxes that are painted."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

from phigate.model.geometry import Box, grow, overlaps
from phigate.redactor.coverage import Inspection
from phigate.redactor.language.layout import Cell
from phigate.text_finder.results import Barcode, Word, enclose
from phigate.text_finder.trails import HANDWRITING_PX, SMALL_TYPE_PX

# Enough for anti-aliasing and a scanner's blur, and short of a neighbour 4 px away.
_MARGIN_PX = 2
# In line heights.
_WIDEST_BREAK = 4
_SCRAWLED = 0.6


def plan_masks(cells: Sequence[Cell], codes: Sequence[Barcode], *, frame: int, size: tuple[int, int]) -> Inspection:
    barcodes = [code.box for code in codes]
    words = [token.word.box for cell in cells for token in cell.tokens if token.masked]
    kept = [token.word.box for cell in cells for token in cell.tokens if not token.masked]
    reaches = [_reach(token.word, cell) for cell in cells for token in cell.tokens if token.masked]
    reaches += [box for cell in cells for box in _lost_ends(cell) if not _runs_into(box, kept)]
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
    across = 3 * min(size, HANDWRITING_PX) // 2 if word.cut else 0
    is_scrawled = any(token.word.confidence < _SCRAWLED for token in cell.tokens)
    down = size // 4 if size >= HANDWRITING_PX and is_scrawled else 0
    before, above, after, below = map(max, word.trails, (across + down, down) * 2)
    return left - before, top - above, right + after, bottom + below


def _lost_ends(cell: Cell) -> Iterator[Box]:
    """Where small type may go on unseen: in a thin last glyph, or between two masked parts of a line."""
    first, last = cell.tokens[0], cell.tokens[-1]
    for token, direction in ((first, -1), (last, 1)):
        left, top, right, bottom = token.word.box
        size = bottom - top
        if token.masked and len(token.text) > 1 and size < SMALL_TYPE_PX:
            reach = size // 2 * token.is_doubtfully_read
            yield (left - reach, top, right, bottom) if direction < 0 else (left, top, right + reach, bottom)
    if last.masked and cell.right and cell.right[0].masked:
        (_, top, right, bottom), beyond = last.word.box, cell.right[0].word.box
        size = bottom - top
        if max(size, beyond[3] - beyond[1]) < SMALL_TYPE_PX and beyond[0] - right < _WIDEST_BREAK * size:
            yield enclose(last.word.box, beyond)


def _runs_into(box: Box, words: Sequence[Box]) -> bool:
    middle = (box[1] + box[3]) // 2
    return any(overlaps((box[0] - _MARGIN_PX, middle, box[2] + _MARGIN_PX, middle + 1), word) for word in words)


def _bridges(cell: Cell) -> Iterator[Box]:
    """Join neighbouring words, so that the mask doesn't give away their lengths."""
    for first, second in pairwise(cell.tokens):
        if first.masked and second.masked:
            yield enclose(first.word.box, second.word.box)


def _inside(boxes: Sequence[Box], margin: int, size: tuple[int, int]) -> tuple[Box, ...]:
    clipped = (grow(box, margin, size) for box in boxes)
    return tuple(box for box in clipped if box[0] < box[2] and box[1] < box[3])
