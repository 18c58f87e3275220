"""The parts of an exported slide whose tiles are not its input's, as pictures to search."""

from collections.abc import Iterator
from functools import partial
from itertools import product

import cv2

from phigate.formats.contents import Level, Pixels, Plane, Problem, Pyramid, Unreadable
from phigate.model.geometry import Box
from phigate.model.places import PIXELS

_BLOCK_PX = 2048
_OVERLAP_PX = 512  # so that a line of text lies whole in some block
_MOST_PIXELS = 2**31


def changed_blocks(source: Pyramid, export: Pyramid) -> Iterator[tuple[Plane, Plane]]:
    """Each block that has a changed tile, as the source and as the export have it, coarse levels first."""
    budget = _MOST_PIXELS
    for number, level in reversed(list(enumerate(export.levels))):
        # A level that the source lacks is compared with the next finer one.
        match = max((at for at, own in enumerate(source.levels) if own.width >= level.width), default=0)
        scale = source.levels[match].width / level.width
        same_tiles = source.levels[match] == level
        blocks: dict[tuple[int, int], list[Box]] = {}
        for row, column in product(
            range(-(-level.height // level.tile_height)), range(-(-level.width // level.tile_width))
        ):
            if not (same_tiles and source.stored_tile(match, column, row) == export.stored_tile(number, column, row)):
                left, top = column * level.tile_width, row * level.tile_height
                tile = left, top, left + level.tile_width, top + level.tile_height
                blocks.setdefault((left // _BLOCK_PX, top // _BLOCK_PX), []).append(tile)
        for tiles in blocks.values():
            box = _around(tiles, level, whole_tiles=same_tiles)
            size = box[2] - box[0], box[3] - box[1]
            if (budget := budget - int(size[0] * size[1] * scale**2)) < 0:
                raise Unreadable(
                    Problem("over_limit", PIXELS, "too many of the slide's tiles were changed to search them")
                )
            yield (
                Plane(PIXELS, 0, size, (0, 255), partial(_read_scaled, source, match, box, scale)),
                Plane(PIXELS, 0, size, (0, 255), partial(export.read, number, box)),
            )


def _around(tiles: list[Box], level: Level, *, whole_tiles: bool) -> Box:
    """The last tiles hold pixels past the level's edge, which can be compared if both slides have them."""
    lefts, tops, rights, bottoms = zip(*tiles, strict=True)
    width = level.width + -level.width % level.tile_width * whole_tiles
    height = level.height + -level.height % level.tile_height * whole_tiles
    return min(lefts), min(tops), min(max(rights) + _OVERLAP_PX, width), min(max(bottoms) + _OVERLAP_PX, height)


def _read_scaled(pyramid: Pyramid, number: int, box: Box, scale: float) -> Pixels:
    if scale == 1:
        return pyramid.read(number, box)
    level = pyramid.levels[number]
    left, top, right, bottom = (round(side * scale) for side in box)
    pixels = pyramid.read(number, (left, top, min(right, level.width), min(bottom, level.height)))
    size = box[2] - box[0], box[3] - box[1]
    return cv2.resize(pixels, size, interpolation=cv2.INTER_AREA).reshape(size[1], size[0], -1)
