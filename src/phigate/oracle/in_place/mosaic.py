"""Whether a mosaic's cells were computed from the ink under them."""

import math
from collections.abc import Iterator

import cv2
import numpy as np

from phigate.oracle.in_place.evidence import breadth, fisher
from phigate.oracle.in_place.replay import MARGIN, Original
from phigate.oracle.picture import Array, blur

_LEAST_CELLS = 4  # in a row
_LEAST_JOINED_PX = 4
_RINGING = 32  # 8-bit levels
_LEAST_Z = 6.0
_LEAST_SAMPLED = 0.1  # of the source's range: the blocks of `inpainted_then_jpeg` have the very values of its ground
# `sampled_mosaic_then_jpeg` reaches both. Lettering has a smaller share on a grid, and `word_boxes` fewer steps.
_ON_GRID, _FEWEST_STEPS = 0.7, 2.9
_LEAST_R, _LEAST_SAMPLED_R = 0.75, 0.9  # `coarse_mosaic` and `sampled_mosaic` reach these, and `random_cells` doesn't


def find_cells(view: Array) -> tuple[Array, Array] | None:
    """Where the rows and columns of cells start and end, if the view is a regular mosaic."""
    height, width = view.shape
    columns = np.flatnonzero((view[:, 1:] != view[:, :-1]).any(0)) + 1
    if not _LEAST_CELLS - 1 <= len(columns) <= 0.55 * width:
        return None
    rows = np.flatnonzero((view[1:] != view[:-1]).any(1)) + 1
    if len(np.unique(view[:, columns])) > 2:
        columns = _with_unseen_edges(columns, width)
    spacing = np.diff(columns)
    # One box for each word also makes cells, but not evenly spaced ones.
    regular = np.abs(spacing - np.median(spacing)) <= 1
    if (regular[1:] & regular[:-1]).mean() < 0.3 or np.median(spacing) < 2 + (len(rows) > 0.6 * height):
        return None
    return np.r_[0, rows, height], np.r_[0, columns, width]


def is_on_grid(values: Array) -> bool:
    """Whether its steps along x fall on an even grid, as a mosaic's still do after compression or resizing."""
    height, width = values.shape
    steps, count = (np.diff(values) ** 2).sum(0), 8 * width
    first = math.ceil(count / min(1.2 * height, width / _LEAST_CELLS))
    sums = np.abs(np.fft.rfft(steps, count))[first : count // 3]
    if not sums.size or (share := sums.max() / (steps.sum() or 1)) < _ON_GRID:
        return False
    cells = np.bincount(np.arange(width - 1) * (first + sums.argmax()) // count, steps)
    return bool(share**2 * breadth(cells) > _FEWEST_STEPS)


def _with_unseen_edges(columns: Array, width: int) -> Array:
    """Neighbouring cells that sampled the ground have the same tone, and no edge between them."""
    spacing = np.diff(columns)
    size = spacing[spacing <= spacing.min() + 1].mean()
    counts = np.round(spacing / size)
    if size < _LEAST_JOINED_PX or np.abs(spacing - counts * size).max() > 1.5:
        return columns
    size = spacing.sum() / counts.sum()
    beyond = size * np.arange(1, width // size + 1)
    inner = np.interp(np.arange(counts.sum() + 1), np.r_[0, counts.cumsum()], columns)
    edges = np.r_[columns[0] - beyond[::-1], inner, columns[-1] + beyond].round().astype(int)
    return np.asarray(edges[(edges > 0) & (edges < width)])


def mosaic_follows_ink(view: Array, level: float, original: Original) -> bool:
    if not (cells := find_cells(view)):
        return False
    rows, columns = cells
    seen = view[np.ix_(rows[:-1], columns[:-1])].astype(np.float64)
    if len(np.unique(seen)) < 3 and seen.size < 40:
        return False
    # The ringing of `filled_then_jpeg` runs in thin rows across blocks of 8 px.
    if np.median(np.diff(columns)) == 8 and np.median(np.diff(rows)) == 1 and np.ptp(seen) < _RINGING * level:
        return False
    grid = _whole_cells(rows, columns)
    pairs = zip(_replays(original.drawn, grid), _replays(original.wiped, grid), strict=True)
    # The first and last cells reach past the line by an unknown amount, so they may only add noise.
    return _samples_ink(seen / level, original.levels, grid) or any(
        _follows(seen[:, part], drawn[:, part], wiped[:, part], _LEAST_R)
        for drawn, wiped in pairs
        for part in (np.s_[:], np.s_[1:-1])
    )


def _samples_ink(seen: Array, source: Array, grid: tuple[Array, Array, Array, Array]) -> bool:
    """Whether each row of cells has the very values of a row of the source, as resizing without averaging gives."""
    seen = seen[np.ptp(seen[:, 1:-1], axis=1) > 0, 1:-1]
    if not seen.size or np.ptp(seen) < _LEAST_SAMPLED * np.ptp(source):
        return False
    left, right = (edges[1:-1] for edges in grid[2:])
    down = np.arange(0, len(source) - 1, 1 / 3, dtype=np.float32)
    misfit = 1.0
    for across in (*((left + right - 1) / 2 + dx for dx in (-0.7, -0.35, 0, 0.35)), np.floor(left), np.ceil(left)):
        x, y = np.meshgrid(across.astype(np.float32), down)
        rows = cv2.remap(source, x, y, cv2.INTER_LINEAR)
        misfit = min(misfit, ((seen[:, None] - rows) ** 2).mean(2).min(1).sum() / seen.var(1).sum())
    r = math.sqrt(1 - misfit)
    return r >= _LEAST_SAMPLED_R and fisher(r) * math.sqrt(np.count_nonzero(np.diff(seen))) >= _LEAST_Z


def _replays(picture: Array, grid: tuple[Array, Array, Array, Array]) -> Iterator[Array]:
    """The cells' values under each usual way of shrinking: averaging and filtering."""
    top, bottom, left, right = grid
    size = float(np.median(right - left))
    values = picture.astype(np.float32)
    y0, y1 = (np.clip(edge.round(), 0, values.shape[0]).astype(int)[:, None] for edge in (top, bottom))
    x0, x1 = (np.clip(edge.round(), 0, values.shape[1]).astype(int) for edge in (left, right))
    total = cv2.integral(values)
    yield (total[y1, x1] - total[y0, x1] - total[y1, x0] + total[y0, x0]) / np.maximum((y1 - y0) * (x1 - x0), 1)
    across, down = np.meshgrid(
        *(((one + other - 1) / 2).astype(np.float32) for one, other in ((left, right), (top, bottom)))
    )
    for share in (0.4, 0.25):
        yield cv2.remap(blur(values, share * size), across, down, cv2.INTER_LINEAR, borderMode=cv2.BORDER_REPLICATE)


def _whole_cells(rows: Array, columns: Array) -> tuple[Array, Array, Array, Array]:
    """The cells' tops, bottoms, lefts and rights in the original, with the outer ones grown to a whole cell."""
    inner = columns[1:-1]
    spacing = np.diff(inner)
    size = float(spacing[np.abs(spacing - np.median(spacing)) <= 1].mean())
    # Cells need not be a whole number of pixels wide, so an even grid through the edges is nearer the truth.
    steps = np.r_[0, np.cumsum(np.maximum(np.round(spacing / size), 1))]
    even = np.polyval(np.polyfit(steps, inner, 1), steps)
    if np.abs(even - inner).max() < 0.8:
        columns = np.r_[columns[0], even, columns[-1]]
    tall = float(np.median(np.diff(rows[1:-1]))) if len(rows) > 3 else size
    return *_grown(rows, tall), *_grown(columns, size)


def _grown(edges: Array, size: float) -> tuple[Array, Array]:
    starts, ends = edges[:-1] + float(MARGIN), edges[1:] + float(MARGIN)
    if len(starts) > 1:
        starts[0], ends[-1] = min(starts[0], ends[0] - size), max(ends[-1], starts[-1] + size)
    return starts, ends


def _follows(seen: Array, drawn: Array, wiped: Array, least_r: float) -> bool:
    seen, drawn, wiped = (values - values.mean(1, keepdims=True) for values in (seen, drawn.astype(float), wiped))
    if (ground := np.vdot(wiped, wiped)) > 1e-6:
        seen, drawn = (values - wiped * (np.vdot(values, wiped) / ground) for values in (seen, drawn))
    energies = (seen**2).sum(1), (drawn**2).sum(1)
    weights = np.sqrt(energies[0] * energies[1])
    live = weights > 0.05 * weights.max()
    if not live.any():
        return False
    # Each row has its own gain, since the outer rows of cells are cut short by an unknown amount.
    agreed = (seen * drawn).sum(1)
    r = abs(agreed.sum()) / (weights.sum() + 1e-12) * math.sqrt(energies[0][live].sum() / energies[0].sum())
    distinct = sum(np.count_nonzero(np.abs(np.diff(row)) > 1e-6) for row in seen[live])
    freedom = distinct * weights.sum() ** 2 / (weights @ weights) / live.sum() - 3
    return bool(r >= least_r and fisher(r) * math.sqrt(max(freedom, 0)) >= _LEAST_Z)
