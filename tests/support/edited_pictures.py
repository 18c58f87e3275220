"""Pictures for the tests of coded data, and edits to their files."""

import io
import struct

import numpy as np
import tifffile
from support.format_files import (
    picture,
)

GREY, COLOUR, DEEP = picture(0, (40, 48)), picture(1, (40, 48, 3)), picture(2, (40, 48), np.uint16, 4096)
SURPLUS = b"Smith"


def planes(contents, place):
    return [plane for plane in contents.planes if plane.place == place]


def with_size(jpeg, width, height):
    at = next(jpeg.index(marker) for marker in (b"\xff\xc0\0", b"\xff\xc2\0") if marker in jpeg) + 5
    return jpeg[:at] + struct.pack(">HH", height, width) + jpeg[at + 4 :]


def shown(plane):
    left, top, right, bottom = plane.shown
    return plane.pixels()[top:bottom, left:right]


def with_tag(data, **values):
    stream = io.BytesIO(data)
    with tifffile.TiffFile(stream) as file:
        for name, value in values.items():
            file.pages[0].tags[name].overwrite(value)
    return stream.getvalue()


def with_strip(data, edit):
    """A TIFF whose one strip or tile is replaced, at the end of the file."""
    with tifffile.TiffFile(io.BytesIO(data)) as file:
        (start,), (length,), kind = file.pages[0].dataoffsets, file.pages[0].databytecounts, file.pages[0].is_tiled
    strip, name = edit(data[start : start + length]), "Tile" if kind else "Strip"
    blanked = data[:start] + bytes(length) + data[start + length :]
    return with_tag(blanked + strip, **{f"{name}Offsets": len(data), f"{name}ByteCounts": len(strip)})


STACK = picture(3, (5, 24, 32), np.uint16)


def packed(bits):
    return np.packbits(bits, bitorder="little").tobytes()
