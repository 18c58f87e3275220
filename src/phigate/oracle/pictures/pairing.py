"""Which source plane each exported plane came from. Contents decide; names and order only break ties."""

from collections.abc import Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from phigate.formats.contents import Unreadable
from phigate.model.places import PIXELS
from phigate.oracle.pictures.alignment import IDENTITY
from phigate.oracle.pictures.comparison import Comparison
from phigate.oracle.pictures.likeness import likeness, sample_edges
from phigate.oracle.pictures.picture import Floats, Picture
from phigate.oracle.pictures.registration import Outline, by_keypoints, fit, shifted, stretched

_SURE = 0.97  # a likeness that leaves no need to look further
_IN_PLACE = 0.4  # from here up, the export lies exactly over the source
_FAINT = 0.15  # an export blurred or buried in noise, if no other alignment does better
_LEAST_REGISTERED, _WELL_REGISTERED = 0.25, 0.55
_TIE = 0.002
_FEW = 16  # up to this many sources are all compared; a longer clip is taken in order while that fits
_MOST_REGISTERED = 8


def name_affinity(input_name: str, export_name: str) -> int:
    """3 for the same path, 2 for the same name but for its suffix, 1 if one name holds the other, else 0."""
    ours, theirs = PurePosixPath(input_name.casefold()), PurePosixPath(export_name.casefold())
    return 3 if ours == theirs else 2 if ours.stem == theirs.stem else int(ours.stem in str(theirs))


def _outline(picture: Picture) -> Outline:
    return Outline.of(picture.pixels, picture.plane.value_range)


class Pairing:
    """Matches exported planes one at a time, and remembers which source planes have been spoken for."""

    def __init__(self, sources: Sequence[Picture], input_names: Sequence[str], export_names: Sequence[str]) -> None:
        self._sources = list(sources)
        self._input_names, self._export_names = input_names, export_names
        self._unclaimed = dict.fromkeys(sources)
        self._by_place = {(source.file, source.plane.place, source.plane.frame): source for source in sources}
        self._edges: dict[Picture, Floats | None] = {}
        self._last_asset: dict[int, int] = {}
        self.outline = lru_cache(_MOST_REGISTERED + 1)(_outline)

    def match(self, export: Picture) -> Comparison | None:
        """The source plane of the same place that the export shows, if it shows one."""
        if len(self._sources) > _FEW:
            edges = sample_edges(export.pixels)
            for source in self._likeliest(export):
                if source.size == export.size and self._likeness(edges, source) >= _SURE:
                    return self._claim(Comparison(source, export, IDENTITY))
        comparison = self.align(export, self._ranked(export))
        return comparison and self._claim(comparison)

    def align(self, export: Picture, ranked: Sequence[Picture]) -> Comparison | None:
        """The one of these sources that the export shows, if any. An earlier one wins a tie."""
        edges = sample_edges(export.pixels)
        scores = {source: self._likeness(edges, source) for source in ranked if source.size == export.size}
        best = max(scores.values(), default=0.0)
        in_place = next((source for source, score in scores.items() if score >= best - _TIE), None)
        if best < _IN_PLACE and edges.any():
            score, registered = self._register(export, ranked)
            if registered and score > best + _TIE:
                return registered
        return Comparison(in_place, export, IDENTITY) if in_place and best >= _FAINT else None

    def assume(self, export: Picture) -> Comparison | None:
        """For an export that shows nothing of any source, the source that it most likely stands for."""
        guesses = [source for source in self._likeliest(export) if source.size == export.size] or self._ranked(export)
        free = [source for source in guesses if source in self._unclaimed]
        fitting = [source for source in free + guesses if source.size == export.size] or free
        return self._claim(Comparison(fitting[0], export, IDENTITY)) if fitting else None

    def affinity(self, asset: int, export: int) -> int:
        """How alike the two files' names are, or -1 if exports have no names."""
        return name_affinity(self._input_names[asset], self._export_names[export]) if self._export_names else -1

    def _likeliest(self, export: Picture) -> list[Picture]:
        """The unclaimed planes that would be next if the tool kept the order."""
        place = export.plane.place
        same = self._by_place.get((self._last_asset.get(export.file, -1), place, export.plane.frame))
        following = islice((source for source in self._unclaimed if source.plane.place == place), 1)
        return [same] if same in self._unclaimed and same else list(following)

    def _ranked(self, export: Picture) -> list[Picture]:
        """The source planes of the export's place, the likeliest first."""
        affinities = [self.affinity(asset, export.file) for asset in range(len(self._input_names))]
        place = export.plane.place
        # An exported file's main image may also be a slide's label, written out by itself.
        sources = [source for source in self._sources if place in {source.plane.place, PIXELS}]
        return sorted(
            sources,
            key=lambda source: (
                source.plane.place != place,
                source.file != self._last_asset.get(export.file),
                source not in self._unclaimed,
                -affinities[source.file],
                source.plane.frame != export.plane.frame,
            ),
        )

    def _likeness(self, edges: Floats, source: Picture) -> float:
        if source not in self._edges:
            try:
                self._edges[source] = sample_edges(source.pixels)
            except Unreadable:
                self._edges[source] = None
        known = self._edges[source]
        return 0.0 if known is None else likeness(edges, known)

    def _register(self, export: Picture, sources: Sequence[Picture]) -> tuple[float, Comparison | None]:
        """The best alignment with any of the sources, by the cheapest method that gives a good one."""
        best: tuple[float, Comparison | None] = _LEAST_REGISTERED, None
        exported = self.outline(export)
        for method in (stretched, shifted, by_keypoints):
            for source in sources[:_MOST_REGISTERED]:
                with suppress(Unreadable):
                    page = self.outline(source)
                    for alignment in method(page, exported):
                        if (score := fit(alignment, page, exported)) > best[0] + _TIE:
                            best = score, Comparison(source, export, alignment)
                if best[0] >= _SURE:
                    break
            if best[0] >= _WELL_REGISTERED:
                break
        return best

    def _claim(self, comparison: Comparison) -> Comparison:
        self._unclaimed.pop(comparison.source, None)
        self._last_asset[comparison.export.file] = comparison.source.file
        return comparison
