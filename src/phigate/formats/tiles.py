"""The slide tile planner: which tiles to read, in batches that fit a memory budget."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from phigate.formats.contents import Level
from phigate.formats.limits import MAX_SLIDE_TILES
from phigate.model.geometry import Box
from phigate.model.record import require

Refusal = Literal["over_memory_budget", "over_tile_budget"]
Reason = Literal["tissue", "uncertain", "no_mask"]

# A mask's value is the chance of tissue. Only a tile that is surely background is left out.
_SURELY_BACKGROUND, _SURELY_TISSUE = 0.05, 0.5


class Tile(NamedTuple):
    level: int
    box: Box
    # Why it is in the plan.
    reason: Reason


@dataclass(frozen=True, eq=False)
class TilePlan:
    """Tiles in reading order. A refused plan has none, and asking for its batches is an error."""

    refusals: tuple[Refusal, ...]
    tiles_per_batch: int
    # Before the mask leaves any out.
    tile_count: int
    sizes: dict[int, tuple[int, int]]
    tile_size: tuple[int, int]
    overlap: int
    tissue_mask: NDArray[np.float32] | None = field(repr=False)

    def batches(self) -> Iterator[tuple[Tile, ...]]:
        require(not self.refusals, f"the tile plan was refused: {', '.join(self.refusals)}")
        tiles = self._tiles()
        return iter(lambda: tuple(islice(tiles, self.tiles_per_batch)), ())

    def _tiles(self) -> Iterator[Tile]:
        tile_width, tile_height = self.tile_size
        for level, (width, height) in self.sizes.items():
            for top in _starts(height, tile_height, self.overlap):
                for left in _starts(width, tile_width, self.overlap):
                    box = left, top, min(left + tile_width, width), min(top + tile_height, height)
                    if reason := self._reason(box, width, height):
                        yield Tile(level, box, reason)

    def _reason(self, box: Box, width: int, height: int) -> Reason | None:
        if self.tissue_mask is None:
            return "no_mask"
        rows, columns = self.tissue_mask.shape
        # Every cell of the mask that the tile touches.
        cells = self.tissue_mask[
            box[1] * rows // height : -(-box[3] * rows // height),
            box[0] * columns // width : -(-box[2] * columns // width),
        ]
        if (cells >= _SURELY_TISSUE).any():
            return "tissue"
        return None if (cells <= _SURELY_BACKGROUND).all() else "uncertain"


def plan_tiles(
    levels: Sequence[Level],
    *,
    tile_size: int | tuple[int, int] = 1024,
    overlap: int = 0,
    memory_budget_bytes: int = 64 * 2**20,
    tissue_mask: ArrayLike | None = None,
    level: int | None = None,
    bytes_per_pixel: int = 3,
    maximum_tiles: int = MAX_SLIDE_TILES,
) -> TilePlan:
    """Cover one level of a pyramid, or all of them, with tiles of `tile_size` (width, height).

    `tissue_mask` spans the whole slide at any resolution, with values from 0 to 1, or NaN where nothing is known.
    """
    size = (tile_size, tile_size) if isinstance(tile_size, int) else tile_size
    require(levels and all(min(each) > 0 for each in levels), "levels: must be one or more, with positive sizes")
    require(0 <= overlap < min(size), "overlap: must be at least 0 and less than tile_size")
    require(level is None or 0 <= level < len(levels), "level: is not one of the levels")
    require(bytes_per_pixel > 0, "bytes_per_pixel: must be positive")
    mask = None if tissue_mask is None else np.asarray(tissue_mask, np.float32)
    if mask is not None:
        require(mask.ndim == 2 and mask.size, "tissue_mask: must have rows and columns")
        require(not ((mask < 0) | (mask > 1)).any(), "tissue_mask: values must be from 0 to 1, or NaN")
    chosen = {index: each for index, each in enumerate(levels) if level in {None, index}}
    count = sum(
        len(_starts(each.width, size[0], overlap)) * len(_starts(each.height, size[1], overlap))
        for each in chosen.values()
    )
    # A reader decodes one stored tile at a time, beside the batch that it fills.
    stored_bytes = bytes_per_pixel * max(each.tile_width * each.tile_height for each in chosen.values())
    per_batch = max(memory_budget_bytes - stored_bytes, 0) // (bytes_per_pixel * size[0] * size[1])
    checks: dict[Refusal, bool] = {"over_memory_budget": per_batch < 1, "over_tile_budget": count > maximum_tiles}
    refusals = tuple(refusal for refusal, applies in checks.items() if applies)
    sizes = {index: (each.width, each.height) for index, each in chosen.items()}
    return TilePlan(refusals, per_batch, count, sizes, size, overlap, mask)


def _starts(length: int, tile_length: int, overlap: int) -> range:
    return range(0, max(length - overlap, 1), tile_length - overlap)
