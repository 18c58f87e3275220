"""What the lines of one picture say about each other. A tool treats all identifiers alike."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence

from phigate.oracle.in_place.clearing import NOT_CLEARED, Fill, Ruling

_FEWEST_ALIKE = 2
# Deviations above chance, of one line's shadow or of all together (`made_up_text` on a resized page),
_SURE_Z = 4.6
# and of a line that then shares the blame.
_LEAST_Z = 1


class Together:
    def __init__(self, rulings: Iterable[Ruling]) -> None:
        rulings = list(rulings)
        shadows = [ruling.shadow_z for ruling in rulings if ruling.shadow_z is not None]
        has_shadows = sum(shadows) > _SURE_Z * math.sqrt(len(shadows))
        self._most_z = _LEAST_Z if has_shadows else _SURE_Z
        # The fills that cleared more lines than remain uncleared.
        counts = Counter(ruling.fill for ruling in rulings if ruling.fill or ruling.code)
        least = math.inf if has_shadows else max(_FEWEST_ALIKE, counts[None] + 1)
        self._usual = [fill for fill in Fill if counts[fill] >= least]

    def code(self, rulings: Sequence[Ruling]) -> str | None:
        """The verdict on one identifier's lines: a leak's code, `not_cleared`, or None."""
        return min(filter(None, map(self._code, rulings)), key=lambda code: code == NOT_CLEARED, default=None)

    def _code(self, ruling: Ruling) -> str | None:
        if (ruling.shadow_z or 0) > self._most_z:
            return "ink_recoverable"
        return None if ruling.resembles and any(map(ruling.resembles, self._usual)) else ruling.code
