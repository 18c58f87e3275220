"""Where a corpus comes from. A run records this, so that it can be resumed and verified."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Self

from pydantic import Field

from phigate.corpus.selection import InFormats
from phigate.model.cases import Corpus
from phigate.model.file_formats import InputFormat
from phigate.model.record import PositiveCount, Record, added_later, require
from phigate.model.tracks import VisionTrack

OnSkipped = Callable[[Sequence[tuple[Path, str]]], None]
_RECIPE = ("suite", "seed", "cases_per_track")


class CorpusSource(Record):
    """A corpus folder, or labelled images, or else a suite to generate."""

    folder: Path | None = Field(default=None, repr=False)
    images: Path | None = Field(default=None, repr=False)
    labels: Path | None = Field(default=None, repr=False)
    backgrounds: Path | None = Field(default=None, repr=False)
    # None where a folder does not say how it was made.
    suite: str | None = "clinical"
    seed: int | None = 0
    # None leaves it to the suite.
    cases_per_track: PositiveCount | None = None
    tracks: tuple[VisionTrack, ...] | None = None
    formats: tuple[InputFormat, ...] | None = added_later(None)

    def __post_init__(self) -> None:
        require((self.images is None) == (self.labels is None), "--images and --labels go together")
        require(self.folder or (self.seed or 0) >= 0, "seed: must not be negative")

    @property
    def paths(self) -> dict[str, Path]:
        given = {"folder": self.folder, "images": self.images, "labels": self.labels, "backgrounds": self.backgrounds}
        return {name: path for name, path in given.items() if path}

    def with_paths(self, change: Callable[[Path], Path]) -> Self:
        changed: dict[str, Any] = {name: change(path) for name, path in self.paths.items()}
        return replace(self, **changed)

    def recorded(self, corpus: Corpus) -> Self:
        """The source as a run records it, with the suite, seed and size that its corpus truly has."""
        return replace(self, **{name: getattr(corpus, name, None) for name in _RECIPE})

    def open(self, on_skipped: OnSkipped = lambda skipped: None) -> Corpus:
        """`on_skipped` hears of the user's files that can't be used, and why."""
        whole = self._open_whole(on_skipped)
        if self.formats is None:
            return whole
        corpus = InFormats(whole, self.formats)
        present = ", ".join(sorted({name for entry in whole.entries for name in entry.formats})) or "others"
        require(corpus.tracks, f"--formats: no case is wholly in these formats; the cases have {present}")
        empty = [track for track in self.tracks or () if track not in corpus.tracks]
        require(not empty, f"--formats leaves no case on {', '.join(empty)}; take that out of --tracks")
        return corpus

    def _open_whole(self, on_skipped: OnSkipped) -> Corpus:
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
            suite=self.suite or "",
            seed=self.seed or 0,
            tracks=self.tracks,
            cases_per_track=self.cases_per_track,
            backgrounds=backgrounds,
        )
