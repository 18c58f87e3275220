"""A corpus whose cases are drawn on demand from a suite and a seed."""

from collections.abc import Collection, Sequence
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any

from pydantic import Field

from phigate.corpus import typefaces
from phigate.corpus.recipe import MOST_CASES_PER_TRACK, CaseRecipe
from phigate.corpus.suites import containers, full
from phigate.model.cases import CaseEntry, VisionCase
from phigate.model.digests import digest_json, digest_source
from phigate.model.provenance import runtime_manifest
from phigate.model.record import Record, require
from phigate.model.tracks import VisionTrack

SUITES = ("full", "clinical", "hard", "containers", "controls")
_USUAL_CASES_PER_TRACK = 3
# Our own code outside this package that can change a case's bytes.
_DRAWN_BY = ("formats/png.py", "model/folding.py", "model/word_lists.py", "model/ps3_15/attributes.csv")
# The libraries whose versions can change a case's bytes.
_DRAWN_WITH = ("faker", "imagecodecs", "numpy", "pikepdf", "pillow", "pydicom", "tifffile", "wordfreq", "zxing-cpp")


class GeneratedCorpus(Record):
    """Cases in track order. `tracks=None` means all that the suite has."""

    suite: str = "clinical"
    seed: Annotated[int, Field(strict=True)] = 0
    # Any, because the field takes None but always holds a tuple once the record is built.
    tracks: Any = None
    # Left out, it is 3, but for `full`, where each track has as many cases as covering it takes.
    cases_per_track: Annotated[int, Field(strict=True, gt=0, le=MOST_CASES_PER_TRACK)] | None = None
    # A `Backgrounds`, which is not imported here because it loads every format's library.
    backgrounds: Any = Field(default=None, repr=False, exclude=True)

    def __post_init__(self) -> None:
        require(self.suite in SUITES, f"suite: must be one of {', '.join(SUITES)}")
        offered = _module(self.suite).TRACKS
        wanted = offered if self.tracks is None else self.tracks
        known = wanted and isinstance(wanted, Collection) and all(track in offered for track in wanted)
        require(known, f"tracks: choose from those of the {self.suite} suite: {', '.join(offered)}")
        object.__setattr__(self, "tracks", tuple(track for track in VisionTrack if track in wanted))
        if self.cases_per_track is None and self.suite != "full":
            object.__setattr__(self, "cases_per_track", _USUAL_CASES_PER_TRACK)
        if self.backgrounds is not None:
            require(self.suite != "controls", "backgrounds: the controls suite has a fixed layout; choose another")
            served = any(track in self.backgrounds.tracks for track in self.tracks)
            require(served, f"backgrounds: these serve only {', '.join(self.backgrounds.tracks)}; add such a track")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "entries"}

    @cached_property
    def entries(self) -> Sequence[CaseEntry]:
        recipes = map(self.recipe, range(sum(map(self._count, self.tracks))))
        return [CaseEntry(recipe.id, recipe.track, (recipe.marker,), self._formats(recipe)) for recipe in recipes]

    @property
    def synthetic(self) -> bool:
        return self.backgrounds is None

    @property
    def skipped_files(self) -> int:
        return 0 if self.backgrounds is None else int(self.backgrounds.skipped_files)

    @property
    def fingerprint(self) -> str:
        import cv2  # by its own version, since several distributions provide it

        fields = [self.suite, str(self.seed), self.tracks, self.cases_per_track]
        backgrounds = None if self.backgrounds is None else self.backgrounds.fingerprint
        code = digest_source("corpus", *_DRAWN_BY)
        libraries = runtime_manifest((*_DRAWN_WITH, *typefaces.DISTRIBUTIONS))
        return digest_json([fields, backgrounds, code, libraries, cv2.__version__])

    def recipe(self, index: int) -> CaseRecipe:
        for track in self.tracks:
            if index < self._count(track):
                recipe = CaseRecipe(suite=self.suite, seed=self.seed, track=track, index=index)
                return full.part_recipe(recipe) if self.suite == "full" else recipe
            index -= self._count(track)
        raise IndexError("the corpus has no such case")

    def case(self, index: int) -> VisionCase:
        recipe = self.recipe(index)
        case: VisionCase = (self.backgrounds if self._on_background(recipe) else _module(recipe.suite)).make_case(
            recipe
        )
        return case

    def _count(self, track: VisionTrack) -> int:
        return self.cases_per_track or full.case_count(track)

    def _on_background(self, recipe: CaseRecipe) -> bool:
        return self.backgrounds is not None and recipe.track in self.backgrounds.tracks and recipe.suite != "studies"

    def _formats(self, recipe: CaseRecipe) -> tuple[str, ...]:
        if recipe.suite != "containers":
            return ("dicom",) if recipe.track == VisionTrack.DICOM else ("png",)
        if self._on_background(recipe) and recipe.track == VisionTrack.IMAGE:
            return ("jpeg",)
        return containers.formats_of(recipe)


def _module(suite: str) -> ModuleType:
    return import_module("phigate.corpus.studies.cases" if suite == "studies" else f"phigate.corpus.suites.{suite}")
