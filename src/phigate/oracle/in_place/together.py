"""What the lines of one picture say about each other. A tool treats all identifiers alike."""

import math
from collections import Counter
from collections.abc import Iterable

from phigate.oracle.in_place.clearing import NOT_CLEARED, Fill, Ruling

_FEWEST_ALIKE = 2
# Deviations above chance, of one line's shadow or of all together (`made_up_text` on a resized page),
_SURE_Z = 4.6
# and of a line that then shares the blame.
_LEAST_Z = 1
_WEIGHT_WITH_SHADE = 1.3  # `crosses_on_blur_then_jpeg`, on a page of three lines
_DOUBTFUL_Z = 2.5  # above this, no line is cleared for being like the others


class Together:
    def __init__(self, rulings: Iterable[Ruling]) -> None:
        rulings = list(rulings)
        shadows = [
            one.shadow_z * (_WEIGHT_WITH_SHADE if one.keeps_shade else 1)
            for one in rulings
            if one.shadow_z is not None and (one.shadow_z or one.fill is not Fill.PAINT)
        ]
        z = sum(shadows) / math.sqrt(len(shadows)) if len(shadows) > 1 else 0
        self._most_z = _LEAST_Z if z > _SURE_Z else _SURE_Z
        # The fills that cleared more lines than remain uncleared.
        counts = Counter(ruling.fill for ruling in rulings if ruling.fill or ruling.code)
        least = math.inf if z > _DOUBTFUL_Z else max(_FEWEST_ALIKE, counts[None] + 1)
        self._usual = [fill for fill in Fill if counts[fill] >= least]

    def settle(self, ruling: Ruling) -> Ruling:
        """A line's ruling in the light of the others'."""
        if (ruling.shadow_z or 0) > self._most_z:
            return Ruling("ink_recoverable")
        fill = ruling.resembles and next(filter(ruling.resembles, self._usual), None)
        return Ruling(None, fill) if fill else ruling


def code_of(rulings: Iterable[Ruling]) -> str | None:
    """The verdict on one identifier's lines: a leak's code, `not_cleared`, or None."""
    return min((one.code for one in rulings if one.code), key=lambda code: code == NOT_CLEARED, default=None)
