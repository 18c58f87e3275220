"""Follow a line of small type past its last reading, where tissue, a blur or a thin glyph has made the reader stop."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from phigate.model.geometry import region
from phigate.text_finder.look import Look
from phigate.text_finder.results import Word
from phigate.text_finder.views import quantile

SMALL_TYPE_PX = 14
# In line heights.
_LONGEST_TRAIL, _WIDEST_GAP = 12, 0.8
# Of the ink's contrast with its ground: how near to the ink's level a pixel must be, and how much a stroke stands out.
_LIKE_THE_INK, _LEAST_STROKE = 0.25, 0.3


def with_trails(words: Sequence[Word], look: Look, covered: NDArray[np.bool_]) -> tuple[Word, ...]:
    """`covered` marks all the words of the picture, at which a trail stops."""
    before, after = _trail(words[0], -1, look, covered), _trail(words[-1], 1, look, covered)
    last = len(words) - 1
    return tuple(replace(word, trails=(before * (at == 0), after * (at == last))) for at, word in enumerate(words))


def _trail(word: Word, direction: int, look: Look, covered: NDArray[np.bool_]) -> int:
    left, top, right, bottom = word.box
    height = bottom - top
    if not 0 < height < min(SMALL_TYPE_PX, right - left):
        return 0
    own = look.grey[region(word.box)]
    ground = quantile(look.grey[region((left, max(top - 2, 0), right, bottom + 2))], 0.5)
    ink = max(quantile(own, 0.03), quantile(own, 0.97), key=lambda level: abs(level - ground))
    columns = np.arange(_LONGEST_TRAIL * height) * direction + (right if direction > 0 else left - 1)
    beyond = np.s_[top:bottom, columns[(columns >= 0) & (columns < look.size[0])]]
    alike = np.abs(look.grey[beyond] - np.float32(ink)) < _LIKE_THE_INK * abs(ink - ground)
    inked = (alike & (look.strokes[beyond] > _LEAST_STROKE * abs(ink - ground))).any(axis=0)
    hidden, taken = alike.mean(axis=0) > 0.6, covered[beyond].mean(axis=0) > 0.5
    reach = gap = 0
    for step in range(len(inked)):
        # The word's own margin is covered too.
        if gap > _WIDEST_GAP * height or (taken[step] and step > 2):
            break
        reach, gap = (step + 1, 0) if inked[step] else (reach, gap + (not hidden[step]))
    return reach
