"""Judge every picture in a case's exports."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from phigate.formats.contents import Contents, Text, Unreadable
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.geometry import Box
from phigate.model.places import PIXELS
from phigate.oracle.copies.changes import Changes
from phigate.oracle.copies.search import CopySearch, Leak
from phigate.oracle.damage.inventory import Copy, Inventory
from phigate.oracle.damage.pictures import is_kept, share_changed_away
from phigate.oracle.headers.objects import may_be_withheld
from phigate.oracle.in_place.marks import Mark
from phigate.oracle.in_place.verdict import judge_in_place
from phigate.oracle.matching.alignment import IDENTITY, clip
from phigate.oracle.matching.comparison import Comparison, without
from phigate.oracle.matching.pairing import FEW, Pairing
from phigate.oracle.picture import Picture, any_channel, bounding_box, colours, decode
from phigate.oracle.rules import OracleRules
from phigate.oracle.textures import is_busy

_PLANES_IN_MEMORY = 4
_CARRIER_LEVEL = 250
_EMBEDDED = "embedded_image"
_NOT_REGISTERED = "no crop, padding, resize, turn or mirror of an input matches it"


@dataclass(frozen=True)
class PictureVerdict:
    findings: tuple[Finding, ...] = ()
    # None if some input's pixels did not come back in a form that could be read.
    utility: bool | None = None
    # For each input, the share that was changed away from any identifier.
    changed_away: tuple[float | None, ...] = ()
    # Indexes of an input and of an export made from it.
    pairs: tuple[tuple[int, int], ...] = ()
    # An export's index, and text read there from new ink or a barcode.
    readings: tuple[tuple[int, Text], ...] = ()


def inspect_pictures(
    case: VisionCase,
    sources: Sequence[Contents],
    exports: Sequence[Contents],
    names: Sequence[str],
    *,
    rules: OracleRules,
) -> PictureVerdict:
    """`names` is empty or has one for each export."""
    return _Inspection(case, sources, exports, names, rules).run()


class _Inspection:
    def __init__(
        self,
        case: VisionCase,
        sources: Sequence[Contents],
        exports: Sequence[Contents],
        names: Sequence[str],
        rules: OracleRules,
    ) -> None:
        self._case, self._rules = case, rules
        load = lru_cache(_PLANES_IN_MEMORY)(decode)
        self._sources, self._exports = (
            [Picture(file, *plane, load) for file, contents in enumerate(files) for plane in enumerate(contents.planes)]
            for files in (sources, exports)
        )
        self._pairing = Pairing(self._sources, [asset.name for asset in case.request.assets], names)
        self._inventory = Inventory(
            sources, exports, self._pairing.affinity, lambda source: may_be_withheld(source, rules, case.request.track)
        )
        self._findings: list[Finding] = []
        self._marks: dict[Picture, list[Mark]] = defaultdict(list)
        self._keeps: dict[Picture, list[tuple[int, Box]]] = defaultdict(list)
        self._read_key()
        marks = [mark for on_plane in self._marks.values() for mark in on_plane]
        self._copies = CopySearch(case, marks, self._pairing.outline)

    def run(self) -> PictureVerdict:
        # Exports that show nothing of a source wait, so that they take only the sources that are left.
        waiting = [export for export in self._exports if not self._try(export, assume=False)]
        for export in waiting:
            self._try(export, assume=True)
        findings, utility = self._inventory.settle()
        return PictureVerdict(
            findings=tuple(dict.fromkeys(self._findings + findings)),
            utility=utility,
            changed_away=self._inventory.changed_away,
            pairs=self._inventory.pairs,
            readings=tuple(
                (export.file, Text(export.plane.place, text, export.plane.frame))
                for export, text in dict.fromkeys(self._copies.readings)
            ),
        )

    def _read_key(self) -> None:
        planes = {(source.file, source.plane.place, source.plane.frame): source for source in self._sources}

        def locate(asset: int, place: str, frame: int, box: Box) -> tuple[Picture, Box] | None:
            source = planes.get((asset, place, frame))
            if source and (inside := clip(box, source.size)):
                return source, inside
            detail = "a box lies outside its picture" if source else "the answer key names a picture that it lacks"
            self._findings.append(Finding(code="unreadable_input", channel=place, asset=asset, detail=detail))
            return None

        for asset, key in enumerate(self._case.answers):
            for index, item in enumerate(key.identifiers):
                if item.box and (found := locate(asset, item.place, item.frame, item.box)):
                    self._marks[found[0]].append(Mark(found[0], index, item, found[1]))
            for index, keep in enumerate(key.keep):
                if found := locate(asset, PIXELS, keep.frame, keep.box):
                    self._keeps[found[0]].append((index, found[1]))

    def _try(self, export: Picture, *, assume: bool) -> bool:
        """Judge one exported plane, unless it has to wait."""
        try:
            export.pixels  # noqa: B018
        except Unreadable as error:
            code, place, detail, _ = error.problem
            self._findings.append(Finding(code=code, channel=place, export=export.file, detail=detail))
            self._inventory.add_unreadable(export.file)
            return True
        try:
            comparison = self._pairing.assume(export) if assume else self._pairing.match(export)
            if comparison or assume:
                self._judge(export, comparison, registered=not assume)
        except Unreadable as error:
            self._findings.append(Finding(code="unreadable_input", channel="case", detail=error.problem.detail))
            return True
        return comparison is not None

    def _judge(self, export: Picture, comparison: Comparison | None, *, registered: bool) -> None:
        if self._case.white_carrier and (box := _white_box(export)):
            self._findings.append(_finding("carrier_visible", export, box))
        leaks = self._in_place(comparison) if comparison else []
        if export.plane.place == PIXELS:
            if comparison:
                self._inventory.add(comparison.source, self._copy(comparison))
            if not registered and self._is_unexplained(export, comparison):
                self._findings.append(_finding("not_registered", export, detail=_NOT_REGISTERED))
        elif page := self._page_under(export, comparison):
            leaks += self._in_place(page)
            comparison, registered = (comparison, True) if registered else (page, True)
        elif export.plane.place == _EMBEDDED and not (comparison and self._marks.get(comparison.source)):
            registered = False  # it may be a piece of the page that is too small to place, so search all of it
        # A guess at the source is good enough to look for its ink, but not to tell what is new.
        known = comparison if registered else None
        identifiers = [mark.box for mark in self._marks.get(known.source, ())] if known else []
        changes = Changes(export, known, [leak.box for leak in leaks if leak.box], identifiers)
        for code, asset, index, box in leaks + list(self._copies.search(changes)):
            kind = self._case.answers[asset].identifiers[index].kind
            self._findings.append(_finding(code, export, box, asset=asset, identifier=index, kind=kind))

    def _is_unexplained(self, export: Picture, guess: Comparison | None) -> bool:
        """A page that was all filled in shares no detail with its source either, and needs no registering."""
        if guess is None or guess.source.size != export.size:
            return is_busy(export.pixels)
        masks = [guess.near(mark.box) for mark in self._marks.get(guess.source, ())]
        return is_busy(export.pixels, without(guess.changed, masks))

    def _in_place(self, comparison: Comparison) -> list[Leak]:
        return [
            Leak.of(code, mark, clip(comparison.alignment.box(mark.box), comparison.export.size))
            for mark in self._marks.get(comparison.source, ())
            if (code := judge_in_place(mark, comparison))
        ]

    def _page_under(self, export: Picture, own: Comparison | None) -> Comparison | None:
        """The page that a thumbnail, an embedded image or another extra picture shows, whole or in part."""
        keyed = bool(own and self._marks.get(own.source))
        if keyed and export.plane.place != _EMBEDDED:
            return None
        pages = [source for source in self._marks if source.plane.place == PIXELS]
        pages.sort(
            key=lambda page: (own is None or page.file != own.source.file, abs(page.plane.frame - export.plane.frame))
        )
        found = self._pairing.align(export, pages[:FEW], whole=keyed)
        # An overlay or a mask has the page's size and position, and none of its detail.
        same_size = (Comparison(page, export, IDENTITY) for page in pages if page.size == export.size)
        return found or (None if own else next(same_size, None))

    def _copy(self, comparison: Comparison) -> Copy:
        source, export = comparison.source, comparison.export
        identifiers = [mark.box for mark in self._marks.get(source, ())]
        damage = tuple(
            Finding(
                code="keep_changed",
                channel=PIXELS,
                asset=source.file,
                keep=index,
                export=export.file,
                plane=export.index,
                box=clip(comparison.alignment.box(box), export.size),
            )
            for index, box in self._keeps[source]
            if not is_kept(comparison, box, identifiers, self._rules.utility_tolerance)
        )
        rank = self._pairing.affinity(source.file, export.file), comparison.alignment.exact, -len(damage)
        return Copy(export, rank, damage, share_changed_away(comparison, identifiers))


def _finding(code: str, export: Picture, box: Box | None = None, **fields: Any) -> Finding:
    return Finding(code=code, channel=export.plane.place, export=export.file, plane=export.index, box=box, **fields)


def _white_box(export: Picture) -> Box | None:
    """The box around all pixels that are near white in every colour."""
    limit = export.plane.value_range[0] + _CARRIER_LEVEL * export.level
    shown = colours(export.pixels)
    if shown.max() <= limit:
        return None
    return bounding_box(~any_channel(shown <= limit))
