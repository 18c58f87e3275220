"""Tables and lists of numbers, which may be measurements or a picture's pixels."""

import numpy as np
from numpy.typing import NDArray

from phigate.formats.contents import Pixels

# The rows and columns of the smallest picture in which a word can be read.
_SMALLEST_PICTURE = 7, 16
# A picture written as one long list. Lists of slice times and diffusion directions are shorter.
_SHORTEST_LIST = 1024
# Between neighbours: above what unrelated measurements show, and below what text on any ground does.
_LEAST_CORRELATION = 0.3
# A list may interleave up to four channels, or indexes with values.
_STEPS = (1, 2, 3, 4)
_MOST_SCALE_RATIO = 3


def may_be_picture(table: Pixels) -> bool:
    """Whether neighbours in rows × columns are alike as pixels are, in both directions or along a long list."""
    values = np.nan_to_num(table.astype(np.float64), posinf=0, neginf=0)
    if has_room_for_a_word(values.shape):
        # A table's columns each have a scale of their own, which would make its rows look alike.
        spread = values - values.mean(axis=0)
        if min(_correlation(spread, 1), _correlation(spread.T, 1)) > _LEAST_CORRELATION:
            return True
    lists = [values]
    # Columns of one scale may be a pixel's channels, or one list that was wrapped.
    scales = values.std(axis=0)
    if scales.max() <= _MOST_SCALE_RATIO * scales.min():
        lists.append(values.T if values.shape[1] <= max(_STEPS) else (values - values.mean(axis=0)).reshape(1, -1))
    return any(_is_signal(rows) for rows in lists if rows.shape[1] >= _SHORTEST_LIST)


def has_room_for_a_word(shape: tuple[int, ...]) -> bool:
    return all(side >= least for side, least in zip(sorted(shape), _SMALLEST_PICTURE, strict=True))


def _is_signal(lists: NDArray[np.float64]) -> bool:
    """Whether some row rises and falls smoothly. One that only rises or only falls is a count or a sorted column."""
    steps = np.diff(lists)
    varied = lists[(steps > 0).any(axis=1) & (steps < 0).any(axis=1)]
    return any(_correlation(row[None] - row.mean(), step) > _LEAST_CORRELATION for row in varied for step in _STEPS)


def _correlation(rows: NDArray[np.float64], step: int) -> float:
    return float((rows[:, step:] * rows[:, :-step]).sum() / ((rows * rows).sum() or 1))
