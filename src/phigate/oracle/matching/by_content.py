"""Which originals a file was made from, by its contents. Names and attributes only break ties.

    with write_index(path) as index:
        index.add(number, describe(contents, name))
    ContentMatcher(path, load).match(contents, name)

An unchanged picture is found by its digest. A changed one gets a shortlist from the index, and is then compared with
each picture on it, finely enough for their noise to tell neighbouring slices apart.
"""

from collections.abc import Callable, Collection, Iterable, Iterator
from contextlib import suppress
from functools import cached_property, lru_cache
from itertools import chain, takewhile
from pathlib import Path
from typing import NamedTuple

import numpy as np

from phigate.formats.contents import Contents, Pixels, Plane, Unreadable
from phigate.oracle.matching.by_content_fits import (
    Corner,
    Fit,
    at_one_size,
    best_likeness,
    closest,
    finest,
    overlap,
    step_likeness,
    turned_by,
)
from phigate.oracle.matching.by_content_index import IndexReader, OriginalPlane, write_index
from phigate.oracle.matching.by_content_signatures import (
    Signature,
    describe,
    digest,
    find_landmarks,
    lasting_words,
    main_pictures,
    smoothed,
    thumbnail,
    words_of,
)
from phigate.oracle.matching.likeness import likeness, sample_edges
from phigate.oracle.picture import decode

__all__ = ["ContentMatcher", "Matched", "Signature", "describe", "write_index"]

_SHORTLIST = 6
_LANDMARKS_LOOKED_UP = 800
_FILES_IN_MEMORY = 8
_MOST_NEIGHBOURS, _LONGEST_RUN = 16, 128
# Likeness. Unrelated pictures stay under the first, and pictures turned the wrong way under the second. A neighbouring
# slice may pass both.
_LEAST, _TURNED_RIGHT = 0.3, 0.55
_LEAST_BY_OUTLINES = 0.45
_FEW, _FAR_AHEAD = 4, 0.2
# For a copy that was blurred all over, whose detail no longer lies over the original's.
_LEAST_THUMBNAIL_CORRELATION = 0.9
_LEAST_FOR_A_LOOK = 0.5
_LEAST_SHARED_WORDS = 0.4
_FEWEST_LASTING_WORDS, _LEAST_LASTING_SHARE = 8, 0.75
_MOST_STEPS_IN_A_BLANK = 0.03
_TURNS = 8


class Matched(NamedTuple):
    # In the order of the file's planes. A volume or a document may hold several; a stranger has none.
    originals: tuple[int, ...] = ()
    # Others that would do as well as the first: the same picture, and nothing else to tell them apart by.
    twins: tuple[int, ...] = ()
    # Each of its main pictures has exactly the pixels of one of theirs.
    identical: bool = False
    # The index of the first original's plane that the file's first picture was made from.
    plane: int = 0


class ContentMatcher:
    def __init__(self, index: Path, load: Callable[[int], Contents]) -> None:
        """`load` reads the original that was added under a number."""
        self._index = IndexReader(index)
        self.load = lru_cache(_FILES_IN_MEMORY)(load)
        # A converter turns all its pictures in the same way.
        self._turn = 0

    def close(self) -> None:
        self._index.close()

    def match(self, contents: Contents, name: str = "") -> Matched:
        export = _Export(self._index, contents, name)
        originals: dict[int, None] = {}
        twins: tuple[int, ...] = ()
        taken: dict[OriginalPlane, None] = {}
        identical = True
        for _, plane in export.pictures:
            found, exact = self._sources_of(plane, export, originals)
            identical &= exact
            if found:
                # Frames of one clip may repeat, and so may the empty slices of a volume.
                free = [original for original in found if original not in taken] or found
                best = next(([one.file] for one in free if one.file in originals), None) or export.closest(free)
                twins = twins if originals else tuple(best[1:])
                originals[best[0]] = None
                taken[next(original for original in free if original.file == best[0])] = None
                if contents.pyramid:
                    return Matched(tuple(originals), twins)
        return Matched(tuple(originals), twins, identical, next(iter(taken)).plane) if originals else export.by_words()

    def _sources_of(self, plane: Plane, export: "_Export", known: Collection[int]) -> tuple[list[OriginalPlane], bool]:
        """The originals' pictures that explain a plane equally well, and whether they are exactly the same."""
        try:
            pixels = decode(plane)
        except Unreadable:
            return [], False
        if not (own := digest(pixels)):
            return [], False
        if len(same := self._index.identical(own)) > 1:
            same += (one for file in export.by_rare_words for one in self._index.identical(own, file))
        if same:
            return same, True
        return self._changed(pixels, export, known), False

    def _changed(self, pixels: Pixels, export: "_Export", known: Collection[int]) -> list[OriginalPlane]:
        fits, alike = self._search(pixels)
        if not any(fit.is_sure for fit in fits) and (best_likeness(fits) >= _LEAST or _by_outlines(fits)):
            fits += list(self._neighbours(fits))
        if not known:
            # Many originals may differ only under the mask, and no shortlist can hold them all.
            tried = {fit.original for fit in fits if fit.likeness >= _TURNED_RIGHT}
            named = [one for file in export.by_rare_words for one in self._index.pictures_of(file)[:1]]
            fits += self._fits(pixels, [(one, None) for one in named if one not in tried])
        # Pictures of two sizes are compared at half size, where a copy's copy looks as good as its original.
        if best_likeness(fit for fit in fits if fit.is_whole) >= _LEAST:
            fits = [fit for fit in fits if not fit.is_resized]
        if best_likeness(fits) >= _LEAST:
            return finest(closest(fits))
        return _by_outlines(fits) or _best(alike, _LEAST_THUMBNAIL_CORRELATION)

    def _search(self, pixels: Pixels) -> tuple[list[Fit], list[tuple[float, OriginalPlane]]]:
        """The comparisons with the index's shortlists, and the correlations of the thumbnails."""
        fits: list[Fit] = []
        alike: list[tuple[float, OriginalPlane]] = []
        for tries, turn in enumerate(dict.fromkeys((self._turn, *range(_TURNS)))):
            turned = turned_by(pixels, turn)
            shortlist = self._index.by_landmarks(find_landmarks(smoothed(turned), _LANDMARKS_LOOKED_UP), _SHORTLIST)
            own = list(self._fits(turned, shortlist))
            if not any(fit.is_sure for fit in own):
                similar = self._index.by_thumbnail(thumbnail(turned), _SHORTLIST)
                alike += ((score, original) for original, score in similar)
                own += self._fits(turned, [(one, None) for one, score in similar if score > _LEAST_FOR_A_LOOK])
            fits += own
            if best_likeness(own) >= max(_TURNED_RIGHT, best_likeness(fits)):
                self._turn = turn
            # The originals may hold a turned preview of the right one, so a resized fit waits for the upright try.
            if best_likeness(fit for fit in fits if tries or not (turn and fit.is_resized)) >= _TURNED_RIGHT:
                break
        return fits, alike

    def _neighbours(self, fits: list[Fit]) -> Iterator[Fit]:
        """The best so far may lie beside the right slice. Its thumbnail, which no window has bent, says which do.

        In a long run of thin slices the thumbnails are all alike, so the run is tried until one's noise stands out.
        """
        best = max(fits, key=lambda fit: fit.likeness)
        alike = (fit for fit in fits if fit.corner == best.corner and fit.picture is best.picture)
        tried = {fit.original: fit.likeness for fit in alike}
        similar = self._index.by_thumbnail(thumbnail(self._pixels(best.original)), _MOST_NEIGHBOURS)
        run = takewhile(lambda _: not _stands_out(tried.values()), self._index.beside(best.original, _LONGEST_RUN))
        others = chain((one for one, score in similar if score > _LEAST_FOR_A_LOOK), run)
        for fit in self._fits(best.picture, ((one, best.corner) for one in others if one not in tried)):
            tried[fit.original] = fit.likeness
            yield fit
            if fit.is_sure:
                return

    def _fits(self, pixels: Pixels, shortlist: Iterable[tuple[OriginalPlane, Corner]]) -> Iterator[Fit]:
        for original, corner in shortlist:
            with suppress(Unreadable, KeyError):
                source = self._pixels(original)
                ours, theirs = overlap(pixels, source, corner) if corner else at_one_size(pixels, source)
                yield Fit(step_likeness(ours, theirs), original, pixels, corner, ours, theirs)

    def _pixels(self, original: OriginalPlane) -> Pixels:
        return decode(dict(main_pictures(self.load(original.file)))[original.plane])


def _stands_out(scores: Iterable[float]) -> bool:
    """Whether the best is far ahead of all but a few, which may be its copies."""
    leading = sorted(scores)[-1 - _FEW :]
    return leading[-1] - leading[0] >= _FAR_AHEAD


def _by_outlines(fits: Iterable[Fit]) -> list[OriginalPlane]:
    """Compression may have taken the noise, and left these."""
    scores = [(likeness(sample_edges(fit.export), sample_edges(fit.source)), fit.original) for fit in fits]
    return _best(scores, _LEAST_BY_OUTLINES)


def _best(scores: list[tuple[float, OriginalPlane]], least: float) -> list[OriginalPlane]:
    return [max(scores)[1]] if scores and max(scores)[0] >= least else []


class _Export:
    """The file that is being paired, and what its attributes and name say."""

    def __init__(self, index: IndexReader, contents: Contents, name: str) -> None:
        self._index, self._contents, self._name = index, contents, name
        self.pictures = main_pictures(contents)

    @cached_property
    def _words(self) -> frozenset[int]:
        return words_of(self._contents, self._name)

    @cached_property
    def by_rare_words(self) -> list[int]:
        return self._index.by_words(self._words, 4 * _SHORTLIST if not self.pictures else _SHORTLIST // 2)

    def closest(self, originals: Iterable[OriginalPlane]) -> list[int]:
        return self._most_shared({original.file for original in originals})

    def by_words(self) -> Matched:
        """For an object with no picture, and for a picture of which nothing is left."""
        sizes = {plane.size for _, plane in self.pictures}
        files = []
        for file in self.by_rare_words:
            file_format, pictures, words = self._index.file(file)
            if sizes:
                fits = any((one.width, one.height) in sizes for one in self._index.pictures_of(file))
            else:
                is_broken = any(problem.code == "unreadable_export" for problem in self._contents.problems)
                fits = file_format == self._contents.format and (is_broken or not pictures)
            if fits and (self._shares_enough(words) or (not sizes and self._has_all_that_lasts(words))):
                files.append(file)
        best = self._most_shared(files) if files and (not sizes or self._shows_nothing) else []
        return Matched(tuple(best[:1]), tuple(best[1:]))

    def _shares_enough(self, words: frozenset[int]) -> bool:
        return len(words & self._words) >= _LEAST_SHARED_WORDS * min(len(words), len(self._words))

    def _has_all_that_lasts(self, words: frozenset[int]) -> bool:
        """A tool may have put a dummy into every item of a report."""
        lasting = lasting_words(self._contents)
        return len(lasting & words) >= max(_FEWEST_LASTING_WORDS, _LEAST_LASTING_SHARE * len(lasting))

    @property
    def _shows_nothing(self) -> bool:
        """A picture with detail of its own is a stranger's, whatever header it has been given."""
        with suppress(Unreadable):
            return bool(np.mean(sample_edges(decode(self.pictures[0][1])) != 0) < _MOST_STEPS_IN_A_BLANK)
        return True

    def _most_shared(self, files: Iterable[int]) -> list[int]:
        if len(ordered := sorted(files)) == 1:
            return ordered
        shared = [len(self._index.file(file)[2] & self._words) for file in ordered]
        return [file for file, count in zip(ordered, shared, strict=True) if count == max(shared)]
