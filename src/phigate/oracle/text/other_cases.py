"""Finding another case's unique ID in an export, as when a tool carries state from one patient to the next."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from phigate.model.cases import Corpus, VisionCase
from phigate.model.folding import BARRIER, fold, squeeze
from phigate.oracle.text.needles import LONG, LONG_NUMBER
from phigate.oracle.text.passages import Passage, Role


class OtherCases:
    """Every marker of a corpus, so that a search costs about the same however many cases there are."""

    def __init__(self, corpus: Corpus) -> None:
        self._corpus = corpus

    def markers_in(self, passages: Sequence[Passage]) -> Iterator[tuple[Passage, str]]:
        if not self._starts.size:
            return
        present = _every_start(BARRIER.join(passage.squeezed for passage in passages))
        nearest = self._starts.take(self._starts.searchsorted(present), mode="clip")
        for start in sorted(set(present[nearest == present].tolist())):
            for marker in self._markers_by_start[start]:
                yield from ((passage, marker) for passage in passages if _stands_in(passage, marker))

    def owner(self, marker: str) -> VisionCase:
        return self._corpus.case(self.owner_index(marker))

    def owner_index(self, marker: str) -> int:
        return self._index_by_marker[marker]

    @cached_property
    def _index_by_marker(self) -> dict[str, int]:
        entries = enumerate(self._corpus.entries)
        markers = ((squeeze(fold(marker)), index) for index, entry in entries for marker in entry.markers)
        return {marker: index for marker, index in markers if len(marker) >= LONG}

    @cached_property
    def _markers_by_start(self) -> dict[int, list[str]]:
        grouped = defaultdict(list)
        for marker in self._index_by_marker:
            grouped[int(_every_start(marker)[0])].append(marker)
        return grouped

    @cached_property
    def _starts(self) -> NDArray[np.uint64]:
        return np.array(sorted(self._markers_by_start), np.uint64)


def _stands_in(passage: Passage, marker: str) -> bool:
    """A marker counts only from the start of a run of letters or digits to the end of one, and not as a decimal."""
    for start in passage.starts(marker):
        match = passage.match(start, start + len(marker))
        edges = (match.before[-1:], marker[0]), (match.after[:1], marker[-1])
        if any(outside and outside.isdigit() == inside.isdigit() for outside, inside in edges):
            continue
        in_a_number = passage.spot.role is Role.NUMBER or (match.gap == "." and match.previous.isdigit())
        if not (marker.isdigit() and len(marker) < LONG_NUMBER and (in_a_number or len(match.words) > 3)):
            return True
    return False


def _every_start(squeezed: str) -> NDArray[np.uint64]:
    """Each run of 8 bytes in the text, as one number."""
    data = squeezed.encode()
    return np.ndarray(max(len(data) - 7, 0), np.uint64, data, strides=(1,))
