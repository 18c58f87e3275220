"""Which source plane each exported plane came from. Contents decide; names and order only break ties."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import lru_cache
from itertools import islice
from pathlib import PurePosixPath

from phigate.formats.contents import Unreadable
from phigate.model.geometry import Box
from phigate.model.places import PIXELS
from phigate.oracle.matching.alignment import IDENTITY, Alignment
from phigate.oracle.matching.comparison import Comparison
from phigate.oracle.matching.likeness import EdgeIndex, sample_edges
from phigate.oracle.matching.registration import (
    Outline,
    by_keypoints,
    cornered,
    cropped,
    fit,
    misfit_beside,
    shifted,
    slanted,
    stretched,
)
from phigate.oracle.picture import Floats, Picture

_SURE = 0.97  # a likeness that leaves no need to look further
_IN_PLACE = 0.4  # from here up, the export lies exactly over the source
_FAINT = 0.15  # an export blurred or buried in noise, if no other alignment does better
_LEAST_REGISTERED, _WELL_REGISTERED = 0.25, 0.55
_TIE = 0.002
FEW = 16  # up to this many sources are all compared; of more, only a shortlist is
_MOST_REGISTERED = 8
_LAYERS_OF_A_PAGE = {"under_box", "embedded_image", "earlier_revision"}
_Method = Callable[[Outline, Outline], Iterator[Alignment]]
_METHODS = cornered, stretched, slanted, shifted, by_keypoints


class Pairing:
    """Matches exported planes one at a time, and remembers which source planes have been spoken for."""

    def __init__(
        self,
        sources: Sequence[Picture],
        identifiers: Mapping[Picture, Sequence[Box]],
        input_names: Sequence[str],
        export_names: Sequence[str],
    ) -> None:
        self._sources, self._identifiers = sources, identifiers
        self._input_names, self._export_names = input_names, export_names
        self._unclaimed = dict.fromkeys(sources)
        self._by_place = {(source.file, source.plane.place, source.plane.frame): source for source in sources}
        self._index = EdgeIndex(sources)
        self._last_asset: dict[int, int] = {}
        self._last_registered: tuple[float, Alignment] | None = None
        self._affinities: dict[tuple[int, int], int] = {}
        self.outline = lru_cache(_MOST_REGISTERED + 1)(_outline)

    def match(self, export: Picture) -> Comparison | None:
        """The source plane that the export shows, if it shows one."""
        edges = sample_edges(export.pixels)
        candidates = self._sources
        if len(candidates) > FEW:
            candidates = self._next_in_order(export)
            if found := candidates and self._as_expected(export, edges, candidates[0]):
                return self._claim(found)
            candidates = [*candidates, *self._index.shortlist(edges, export.size)]
        comparison = self._align(export, edges, self._ranked(export, candidates), _METHODS)
        return comparison and self._claim(self._as_page(comparison))

    def align(self, export: Picture, sources: Sequence[Picture], *, whole: bool) -> Comparison | None:
        """The one of these sources that the export shows, if any. Looking only for a `whole` one is much faster."""
        return self._align(export, sample_edges(export.pixels), sources, (stretched,) if whole else _METHODS)

    def assume(self, export: Picture) -> Comparison | None:
        """For an export that shows nothing of any source, the source that it most likely stands for.

        A side picture with no identifier would not have been painted over.
        """
        few = len(self._sources) <= FEW
        guesses = self._ranked(export, self._sources if few else self._next_in_order(export))
        guesses.sort(key=lambda source: source.plane.place != PIXELS and source not in self._identifiers)
        free = [source for source in guesses if source in self._unclaimed]
        fitting = [source for source in free + guesses if source.size == export.size] or free
        return self._claim(Comparison(fitting[0], export, IDENTITY)) if fitting else None

    def affinity(self, asset: int, export: int) -> int:
        """How alike the two files' names are, or -1 if exports have no names."""
        if not self._export_names:
            return -1
        if (asset, export) not in self._affinities:
            self._affinities[asset, export] = _name_affinity(self._input_names[asset], self._export_names[export])
        return self._affinities[asset, export]

    def _next_in_order(self, export: Picture) -> list[Picture]:
        """The planes that would come next if the tool kept the order, the likeliest first."""
        place, frame = export.plane.place, export.plane.frame
        if export.file in self._last_asset:
            assets = [self._last_asset[export.file]]
        else:
            assets = [asset for asset in range(len(self._input_names)) if self.affinity(asset, export.file) > 1]
        own = [source for asset in assets if (source := self._by_place.get((asset, place, frame)))]
        following = islice((source for source in self._unclaimed if source.plane.place == place), _MOST_REGISTERED)
        return sorted(dict.fromkeys([*own, *following]), key=lambda source: source not in self._unclaimed)

    def _as_expected(self, export: Picture, edges: Floats, source: Picture) -> Comparison | None:
        """The frames of a clip are alike in how they were exported, so try what fitted the last one."""
        if source.size == export.size and self._index.likeness(edges, source) >= _SURE:
            return Comparison(source, export, IDENTITY)
        if self._last_registered:
            score, alignment = self._last_registered
            with suppress(Unreadable):
                if fit(alignment, self.outline(source), self.outline(export)) > 0.95 * score:
                    return Comparison(source, export, alignment)
        return None

    def _ranked(self, export: Picture, sources: Sequence[Picture]) -> list[Picture]:
        """Those of the export's place, the likeliest first. A main image may also be a label written out alone."""
        place = export.plane.place
        return sorted(
            (source for source in dict.fromkeys(sources) if place in {source.plane.place, PIXELS}),
            key=lambda source: (
                source.plane.place != place,
                source not in self._unclaimed,
                source.file != self._last_asset.get(export.file),
                -self.affinity(source.file, export.file),
                export.plane.frame > 0 and source.plane.frame != export.plane.frame,
            ),
        )

    def _align(
        self, export: Picture, edges: Floats, ranked: Sequence[Picture], methods: Sequence[_Method]
    ) -> Comparison | None:
        scores = {source: self._index.likeness(edges, source) for source in ranked if source.size == export.size}
        best = max(scores.values(), default=0.0)
        in_place = next((source for source, score in scores.items() if score >= best - _TIE), None)
        is_close = best < _SURE and sum(one.plane.place != PIXELS and scores[one] >= _IN_PLACE for one in scores) > 1
        if (best < _IN_PLACE or is_close) and edges.any() and (masked := self._by_ground(export, list(scores))):
            return masked
        if best < _IN_PLACE and edges.any():
            # A page that shows faintly where it lies was not zoomed or slanted, which only keypoints could find.
            tried = [method for method in methods if best < _FAINT or method is not by_keypoints]
            score, registered = self._register(export, ranked[:_MOST_REGISTERED], tried)
            resized = [source for source in ranked if source not in scores]
            if score < _WELL_REGISTERED and (masked := self._by_ground(export, resized)):
                return masked
            if registered and score > best + _TIE:
                self._last_registered = score, registered.alignment
                return registered
        return Comparison(in_place, export, IDENTITY) if in_place and best >= _FAINT else None

    def _by_ground(self, export: Picture, sources: Sequence[Picture]) -> Comparison | None:
        """A label or an overlay may show little but its identifiers, so that only its blank ground is left to match."""
        found = []
        for source in [source for source in sources if source in self._identifiers][:_MOST_REGISTERED]:
            boxes = self._identifiers[source]
            with suppress(Unreadable):
                if (misfit := misfit_beside(boxes, self.outline(source), self.outline(export))) is not None:
                    # Long boxes would account for the masks on shorter ones too.
                    found.append(
                        ((misfit, source not in self._unclaimed, sum(box[2] - box[0] for box in boxes)), source)
                    )
        if not found:
            return None
        source = min(found, key=lambda one: one[0])[1]
        return Comparison(source, export, Alignment.between(source.box, export.box))

    def _register(
        self, export: Picture, sources: Sequence[Picture], methods: Sequence[_Method]
    ) -> tuple[float, Comparison | None]:
        """The best alignment with any of the sources, by the cheapest method that gives a good one."""
        best: tuple[float, Comparison | None] = _LEAST_REGISTERED, None
        for source in sources if cornered in methods else ():
            with suppress(Unreadable):
                if shift := cropped(source.pixels, export.pixels):
                    best = max(
                        best,
                        (fit(shift, self.outline(source), self.outline(export)), Comparison(source, export, shift)),
                        key=lambda one: one[0],
                    )
        for method in methods if best[0] < _WELL_REGISTERED else ():
            for source in sources:
                with suppress(Unreadable):
                    page, exported = self.outline(source), self.outline(export)
                    for alignment in method(page, exported):
                        if (score := fit(alignment, page, exported)) > best[0] + _TIE:
                            best = score, Comparison(source, export, alignment)
                if best[0] >= _SURE:
                    break
            if best[0] >= (_SURE if method is cornered else _WELL_REGISTERED):
                break
            # Busy masks lower the likeness, but leave no doubt if all else is in place (`hatched_fill_then_resized`).
            if method is stretched and best[1] and self._by_ground(export, [best[1].source]):
                break
        return best

    def _as_page(self, comparison: Comparison) -> Comparison:
        """An exported page may look most like one of its own layers, and is an export of the page all the same."""
        source, export = comparison.source, comparison.export
        if export.plane.place != PIXELS:
            return comparison
        if source.plane.place in {"high_bits", "palette"}:  # raw samples, as some converters write them
            frame = self._by_place.get((source.file, PIXELS, source.plane.frame), source)
            return Comparison(frame, export, comparison.alignment)
        if source.plane.place not in _LAYERS_OF_A_PAGE:
            return comparison
        pages = [one for one in self._sources if (one.file, one.plane.place) == (source.file, PIXELS)]
        return self.align(export, self._ranked(export, pages)[:FEW], whole=True) or comparison

    def _claim(self, comparison: Comparison) -> Comparison:
        self._unclaimed.pop(comparison.source, None)
        self._last_asset[comparison.export.file] = comparison.source.file
        return comparison


def _name_affinity(input_name: str, export_name: str) -> int:
    """3 for the same path, 2 for the same name but for its suffix, 1 if one name holds the other, else 0."""
    if input_name == export_name:
        return 3
    ours, theirs = PurePosixPath(input_name.casefold()), PurePosixPath(export_name.casefold())
    return 3 if ours == theirs else 2 if ours.stem == theirs.stem else int(ours.stem in str(theirs))


def _outline(picture: Picture) -> Outline:
    return Outline.of(picture.pixels, picture.plane.value_range)
