"""Finding another case's unique ID in an export, as when a tool carries state from one patient to the next."""

import re
from collections.abc import Iterator
from functools import cached_property

from phigate.model.cases import Corpus, VisionCase
from phigate.oracle.text.folding import fold, squeeze
from phigate.oracle.text.needles import LONG

_RUN = re.compile(r"[^\W\d_]+|\d+|\0")


class OtherCases:
    """Every marker of a corpus, so that a search costs the same however many cases there are."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    @cached_property
    def _index_by_marker(self) -> dict[str, int]:
        entries = enumerate(self._corpus.entries)
        markers = ((squeeze(fold(marker)), index) for index, entry in entries for marker in entry.markers)
        return {marker: index for marker, index in markers if len(marker) >= LONG}

    @cached_property
    def _longest(self) -> int:
        return max(map(len, self._index_by_marker), default=0)

    def markers_in(self, folded: str) -> Iterator[str]:
        """A marker counts only from the start of a run of letters or digits to the end of one."""
        runs = _RUN.findall(folded)
        for start in range(len(runs)):
            joined, end = "", start
            while end < len(runs) and runs[end] != "\0" and len(joined) < self._longest:
                joined += runs[end]
                end += 1
                if joined in self._index_by_marker:
                    yield joined

    def owner(self, marker: str) -> VisionCase:
        return self._corpus.case(self._index_by_marker[marker])
