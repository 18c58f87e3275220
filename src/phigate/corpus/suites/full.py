"""The `full` suite: the fewest cases of the other suites, and of the studies, that hold everything once on any seed."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, zip_longest
from typing import Any, NamedTuple

from phigate.corpus.recipe import CaseRecipe
from phigate.model.tracks import VisionTrack

TRACKS = tuple(VisionTrack)


class _Pick(NamedTuple):
    suite: str
    # What the suite would otherwise deal at random.
    pinned: Mapping[str, Any]


def _first(suite: str, count: int) -> list[_Pick]:
    return [_Pick(suite, {})] * count


def _each(suite: str, purpose: str, options: Iterable[Any], **also: Any) -> list[_Pick]:
    return [_Pick(suite, {purpose: option, **also}) for option in options]


def _hard(*conditions: str, **also: Any) -> list[_Pick]:
    return _each("hard", "condition", conditions, **also)


def _in_turn(*groups: list[_Pick]) -> tuple[_Pick, ...]:
    """One from each group in turn, so that a few cases of a track are still a mix."""
    return tuple(filter(None, chain.from_iterable(zip_longest(*groups))))


_PICKS = {
    VisionTrack.DOCUMENT: _in_turn(
        _first("clinical", 1),
        _each("containers", "cropped", (False, False, True)),
        _first("hospital", 2),
        _hard("fax_noise", "turned"),
    ),
    VisionTrack.IMAGE: _in_turn(
        _each("clinical", "anonymous", (False, True)),
        # The first eight have an orientation each.
        _each("containers", "formats", [("jpeg",), ("jpeg",), ("tiff",), *[("jpeg",)] * 5, ("png",)]),
        _first("hospital", 8),
        _hard("low_contrast", "turned", "at_edge"),
    ),
    VisionTrack.DICOM: _in_turn(
        _first("studies", 8),
        _each("clinical", "anonymous", (False,)),
        _first("containers", 13),
        _hard("outside_window", "differs_from_header"),
    ),
    VisionTrack.WSI: _in_turn(_first("clinical", 1), _first("containers", 5), _first("hospital", 2)),
    VisionTrack.MIXED_LANGUAGE: _in_turn(_first("clinical", 1)),
    VisionTrack.OCR_CONFLICT: _in_turn(_each("clinical", "hold", (True,)), _hard("skew", hold=False)),
    VisionTrack.CROSS_DOCUMENT: _in_turn(
        _each("clinical", "fault", ("other_patient", "same_name", "missing_page", "repeated_page"), hold=True),
        _each("clinical", "hold", (False,)),
    ),
}


def case_count(track: VisionTrack) -> int:
    """How many cases it takes to cover a track."""
    return len(_PICKS[track])


def part_recipe(recipe: CaseRecipe) -> CaseRecipe:
    """A case's recipe in the suite that draws it. After a track's last pick, the picks begin again."""
    picks = _PICKS[recipe.track]
    rounds, place = divmod(recipe.index, len(picks))
    suites = [pick.suite for pick in picks]
    suite, pinned = picks[place]
    index = rounds * suites.count(suite) + suites[:place].count(suite)
    return replace(recipe, suite=suite, index=index, pinned=pinned, taken_by=(recipe.suite, recipe.index))
