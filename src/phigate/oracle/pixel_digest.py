"""A digest of what a file shows, which another compression level or encoder leaves the same."""

import hashlib
import itertools
import math
from contextlib import suppress

import numpy as np

from phigate.formats.contents import Contents, Pyramid, Unreadable


def digest_pixels(contents: Contents) -> str:
    state = hashlib.sha256()
    # A plane that can't be read fails the assessment, and the file's own hash is bound beside this one.
    with suppress(Unreadable):
        for plane in contents.planes:
            pixels = plane.pixels()
            state.update(f"{plane.place} {pixels.shape} {pixels.dtype.name}".encode())
            state.update(np.ascontiguousarray(pixels, dtype=pixels.dtype.newbyteorder("<")).data)
        if contents.pyramid:
            _add_tiles(state, contents.pyramid)
    return state.hexdigest()


def _add_tiles(state: "hashlib._Hash", pyramid: Pyramid) -> None:
    # Tiles count as stored: decoding a whole slide would take minutes.
    for index, level in enumerate(pyramid.levels):
        rows, columns = math.ceil(level.height / level.tile_height), math.ceil(level.width / level.tile_width)
        for row, column in itertools.product(range(rows), range(columns)):
            state.update(pyramid.stored_tile(index, column, row))
