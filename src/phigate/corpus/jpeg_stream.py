"""What planting an identifier in a JPEG stream needs: comments, and boxes that allow for its loss."""

import struct
from dataclasses import replace

import numpy as np

from phigate.corpus.canvas import Canvas, CanvasMark
from phigate.model.geometry import grow

JPEG_QUALITY = 95
_BLOCK_PX = 8
_JPEG_2000_START = b"\xff\x4f"


def add_comment(stream: bytes, text: str) -> bytes:
    """Put a comment segment after the first segment of a JPEG, JPEG-LS or JPEG 2000 stream."""
    marker, body = b"\xff\xfe", text.encode()
    if stream.startswith(_JPEG_2000_START):
        marker, body = b"\xff\x64", b"\0\1" + text.encode("latin-1")
    first_end = 4 + int.from_bytes(stream[4:6])
    return stream[:first_end] + marker + struct.pack(">H", len(body) + 2) + body + stream[first_end:]


def widen_to_blocks(canvas: Canvas, *, halved_chroma: bool = False) -> None:
    """Grow each identifier's box over the blocks that it touches, since JPEG spreads a change across its block.

    Halved chroma has blocks twice as wide, and decoders blend it one pixel further. Grey on grey changes no chroma.
    """
    block_width, blend_px = (2 * _BLOCK_PX, 1) if halved_chroma else (_BLOCK_PX, 0)

    def widen(mark: CanvasMark) -> CanvasMark:
        if not mark.is_identifier or mark.mask is None:
            return mark
        left, top, right, bottom = mark.box
        starts = left - left % block_width - blend_px, top - top % _BLOCK_PX
        box = grow((*starts, right + -right % block_width + blend_px, bottom + -bottom % _BLOCK_PX), 0, canvas.size)
        mask = np.pad(mark.mask, ((top - box[1], box[3] - bottom), (left - box[0], box[2] - right)))
        return replace(mark, box=box, mask=mask)

    canvas.move_marks(widen)
