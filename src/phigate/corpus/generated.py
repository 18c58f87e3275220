"""A corpus whose cases are drawn on demand from a suite and a seed."""

from collections.abc import Collection, Sequence
from functools import cached_property
from importlib import import_module
from types import ModuleType
from typing import Annotated, Any

from pydantic import Field

from phigate.corpus.recipe import MOST_CASES_PER_TRACK, CaseRecipe
from phigate.model.cases import CaseEntry, VisionCase
from phigate.model.digests import digest_json, digest_source
from phigate.model.provenance import runtime_manifest
from phigate.model.record import Record, require
from phigate.model.tracks import VisionTrack

SUITES = ("clinical", "hard", "containers", "controls")
# The libraries whose versions can change a case's bytes.
_DRAWN_WITH = ("faker", "imagecodecs", "matplotlib", "numpy", "pikepdf", "pillow", "pydicom", "tifffile", "zxing-cpp")


class GeneratedCorpus(Record):
    """Cases in track order. `tracks=None` means all that the suite has."""

    suite: str = "clinical"
    seed: Annotated[int, Field(strict=True)] = 0
    # Any, because the field takes None but always holds a tuple once the record is built.
    tracks: Any = None
    cases_per_track: Annotated[int, Field(strict=True, gt=0, le=MOST_CASES_PER_TRACK)] = 3
    # A `Backgrounds`, which is not imported here because it loads every format's library.
    backgrounds: Any = Field(default=None, repr=False, exclude=True)

    def __post_init__(self) -> None:
        require(self.suite in SUITES, f"suite: must be one of {', '.join(SUITES)}")
        offered = self._module.TRACKS
        wanted = offered if self.tracks is None else self.tracks
        known = wanted and isinstance(wanted, Collection) and all(track in offered for track in wanted)
        require(known, f"tracks: choose from those of the {self.suite} suite: {', '.join(offered)}")
        object.__setattr__(self, "tracks", tuple(track for track in VisionTrack if track in wanted))
        if self.backgrounds is not None:
            require(self.suite != "controls", "backgrounds: the controls suite has a fixed layout; choose another")
            served = any(track in self.backgrounds.tracks for track in self.tracks)
            require(served, f"backgrounds: these serve only {', '.join(self.backgrounds.tracks)}; add such a track")

    def __getstate__(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "entries"}

    @cached_property
    def entries(self) -> Sequence[CaseEntry]:
        recipes = map(self.recipe, range(len(self.tracks) * self.cases_per_track))
        return [CaseEntry(recipe.id, recipe.track, (recipe.marker,)) for recipe in recipes]

    @property
    def synthetic(self) -> bool:
        return self.backgrounds is None

    @property
    def fingerprint(self) -> str:
        import cv2  # by its own version, since several distributions provide it

        fields = [self.suite, str(self.seed), self.tracks, self.cases_per_track]
        backgrounds = None if self.backgrounds is None else self.backgrounds.fingerprint
        code = digest_source("corpus", "formats/png.py")
        return digest_json([fields, backgrounds, code, runtime_manifest(_DRAWN_WITH), cv2.__version__])

    def recipe(self, index: int) -> CaseRecipe:
        track, number = divmod(index, self.cases_per_track)
        return CaseRecipe(
            suite=self.suite, seed=self.seed, track=self.tracks[track], index=number, backgrounds=self.backgrounds
        )

    def case(self, index: int) -> VisionCase:
        recipe = self.recipe(index)
        on_background = self.backgrounds is not None and recipe.track in self.backgrounds.tracks
        case: VisionCase = (self.backgrounds if on_background else self._module).make_case(recipe)
        return case

    @property
    def _module(self) -> ModuleType:
        return import_module(f"phigate.corpus.suites.{self.suite}")
