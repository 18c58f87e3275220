"""Where a corpus comes from. A run records this, so that it can be resumed and verified."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from phigate.model.cases import Corpus
from phigate.model.file_formats import InputFormat
from phigate.model.record import Count, PositiveCount, Record, added_later, require
from phigate.model.tracks import VisionTrack

OnSkipped = Callable[[Sequence[tuple[Path, str]]], None]


class CorpusSource(Record):
    """A corpus folder, or labelled images, or else a suite to generate."""

    folder: Path | None = Field(default=None, repr=False)
    images: Path | None = Field(default=None, repr=False)
    labels: Path | None = Field(default=None, repr=False)
    backgrounds: Path | None = Field(default=None, repr=False)
    suite: str = "clinical"
    seed: Count = 0
    cases_per_track: PositiveCount = 3
    tracks: tuple[VisionTrack, ...] | None = None
    formats: tuple[InputFormat, ...] | None = added_later(None)

    def __post_init__(self) -> None:
        require((self.images is None) == (self.labels is None), "--images and --labels go together")

    @property
    def paths(self) -> dict[str, Path]:
        given = {"folder": self.folder, "images": self.images, "labels": self.labels, "backgrounds": self.backgrounds}
        return {name: path for name, path in given.items() if path}

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        changed: dict[str, Any] = {name: change(path) for name, path in self.paths.items()}
        return replace(self, **changed)

    def open(self, on_skipped: OnSkipped = lambda skipped: None) -> Corpus:
        """`on_skipped` hears of the user's files that can't be used, and why."""
        # Each kind of corpus has its own heavy imports.
        if self.folder:
            from phigate.corpus.folder import FolderCorpus

            return FolderCorpus(self.folder)
        if self.images and self.labels:
            from phigate.corpus.labelled import LabelledCorpus

            labelled = LabelledCorpus(self.images, self.labels)
            on_skipped(labelled.skipped)
            return labelled
        from phigate.corpus.generated import GeneratedCorpus

        backgrounds = None
        if self.backgrounds:
            from phigate.corpus.backgrounds import Backgrounds

            backgrounds, skipped = Backgrounds.scan(self.backgrounds)
            on_skipped(skipped)
            require(backgrounds.tracks, "--backgrounds: the folder has no image that can be used")
        return GeneratedCorpus(
            suite=self.suite,
            seed=self.seed,
            tracks=self.tracks,
            cases_per_track=self.cases_per_track,
            backgrounds=backgrounds,
        )
