"""Narrowing a corpus to some formats."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

from phigate.model.cases import CaseEntry, Corpus, VisionCase
from phigate.model.file_formats import InputFormat
from phigate.model.tracks import VisionTrack


@dataclass(frozen=True)
class InFormats:
    """Declares only the tracks that have a case in these formats.

    The other cases stay, and a policy leaves them out: their exports may be there to pair, and their IDs to find.
    """

    whole: Corpus
    formats: tuple[InputFormat, ...]
    keeps_others: bool = True

    def __getstate__(self) -> dict[str, Any]:
        return {"whole": self.whole, "formats": self.formats, "keeps_others": self.keeps_others}

    def __getattr__(self, name: str) -> Any:
        """What only some corpora have, such as a suite or a path."""
        if name.startswith("_") or name == "whole":
            raise AttributeError(name)
        return getattr(self.whole, name)

    @cached_property
    def entries(self) -> Sequence[CaseEntry]:
        return [self.whole.entries[index] for index in self._indexes]

    @cached_property
    def tracks(self) -> tuple[VisionTrack, ...]:
        left = {entry.track for entry in self.entries if self._fits(entry)}
        return tuple(track for track in self.whole.tracks if track in left)

    @property
    def synthetic(self) -> bool:
        return self.whole.synthetic

    @property
    def skipped_files(self) -> int:
        return self.whole.skipped_files

    @property
    def fingerprint(self) -> str:
        return self.whole.fingerprint

    def case(self, index: int) -> VisionCase:
        return self.whole.case(self._indexes[index])

    @cached_property
    def _indexes(self) -> Sequence[int]:
        return [index for index, entry in enumerate(self.whole.entries) if self.keeps_others or self._fits(entry)]

    def _fits(self, entry: CaseEntry) -> bool:
        return set(entry.formats) <= set(self.formats)


def without_other_formats(corpus: Corpus) -> Corpus:
    return replace(corpus, keeps_others=False) if isinstance(corpus, InFormats) else corpus
