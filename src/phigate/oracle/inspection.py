"""Judge every picture in a case's exports."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial
from itertools import chain
from typing import Any

from phigate.formats.contents import Contents, Pyramid, Text, Unreadable
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.geometry import Box
from phigate.model.places import PIXELS
from phigate.oracle.copies.changes import Changes
from phigate.oracle.copies.search import CopySearch, Verdict
from phigate.oracle.copies.tiles import changed_blocks
from phigate.oracle.damage.containers import same_slides
from phigate.oracle.damage.inventory import Copy, Inventory
from phigate.oracle.damage.pictures import lost_keeps, share_changed_away
from phigate.oracle.headers.objects import may_be_withheld
from phigate.oracle.in_place.clearing import NOT_CLEARED, Fill
from phigate.oracle.in_place.marks import Mark
from phigate.oracle.in_place.together import Together, code_of
from phigate.oracle.in_place.verdict import judge_in_place
from phigate.oracle.key import Key
from phigate.oracle.matching.alignment import IDENTITY, Alignment, clip, within
from phigate.oracle.matching.comparison import Comparison, without
from phigate.oracle.matching.pairing import FEW, Pairing
from phigate.oracle.picture import NO_PLANE, Picture, any_channel, bounding_box, colours, decode
from phigate.oracle.rules import OracleRules
from phigate.oracle.stages import stage
from phigate.oracle.textures import is_busy

_PLANES_IN_MEMORY = 4
_CARRIER_LEVEL = 250
_EMBEDDED, _UNDER_BOX = "embedded_image", "under_box"
_UNREAD = "new writing that could not be read"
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
        self._case, self._rules, self._inputs, self._files = case, rules, sources, exports
        self._load = lru_cache(_PLANES_IN_MEMORY)(decode)
        self._slides = list(same_slides(sources, exports))
        tissue = {export for _, export, _, _ in self._slides}
        self._sources = [picture for picture in self._pictures(sources) if not picture.plane.shown]
        self._exports = [one for one in self._pictures(exports) if one.plane.level is None or one.file not in tissue]
        self._key = Key(case, self._sources)
        boxes = {source: [mark.box for mark in marks] for source, marks in self._key.marks.items()}
        self._pairing = Pairing(self._sources, boxes, [asset.name for asset in case.request.assets], names)
        withheld = partial(may_be_withheld, rules=rules, track=case.request.track)
        self._inventory = Inventory(sources, exports, self._pairing.affinity, withheld)
        self._findings = list(self._key.faults)
        self._placed: dict[Picture, tuple[Picture, Alignment]] = {}
        self._filled: dict[Picture, list[Mark]] = {}
        self._copies = CopySearch(case, list(chain(*self._key.marks.values())), self._pairing.outline)

    def run(self) -> PictureVerdict:
        # Exports that show nothing of a source wait, so that they take only the sources that are left.
        shown = [export for export in self._exports if not export.plane.shown]
        for export in [export for export in shown if not self._try(export, self._judge_if_matched)]:
            self._try(export, self._judge_unmatched)
        for export in (export for export in self._exports if export.plane.shown):
            self._try(export, self._judge_hidden)
        for slide in self._slides:
            with stage(self._findings):
                self._judge_tissue(*slide)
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

    def _pictures(self, files: Sequence[Contents]) -> list[Picture]:
        return [Picture(file, *plane, self._load) for file, one in enumerate(files) for plane in enumerate(one.planes)]

    def _try(self, export: Picture, judge: Callable[[Picture], bool]) -> bool:
        """Judge one exported plane. False if it has to wait."""
        with stage(self._findings):
            try:
                export.pixels  # noqa: B018
            except Unreadable as error:
                self._add_unreadable(export.file, error)
                return True
            try:
                return judge(export)
            except Unreadable as error:
                self._findings.append(Finding(code="unreadable_input", channel="case", detail=error.problem.detail))
        return True

    def _add_unreadable(self, export: int, error: Unreadable) -> None:
        code, place, detail, _ = error.problem
        self._findings.append(Finding(code=code, channel=place, export=export, detail=detail))
        self._inventory.add_unreadable(export)

    def _judge_if_matched(self, export: Picture) -> bool:
        comparison = self._pairing.match(export)
        return bool(comparison and self._judge(export, comparison, registered=True))

    def _judge_unmatched(self, export: Picture) -> bool:
        return self._judge(export, self._pairing.assume(export), registered=False)

    def _judge(self, export: Picture, comparison: Comparison | None, *, registered: bool) -> bool:
        comparison = comparison and self._keyed(comparison)
        if self._case.white_carrier and (box := _white_box(export)):
            self._findings.append(_finding("carrier_visible", export, box))
        is_page = export.plane.place == PIXELS
        unexplained = is_page and not registered and self._is_unexplained(export, comparison)
        if unexplained:
            self._findings.append(_finding("not_registered", export, detail=_NOT_REGISTERED))
        # A guess at the source is good enough to look for its ink, but not to tell what is new or what should be there.
        is_sure = registered or (
            is_page and not unexplained and bool(comparison and comparison.source.size == export.size)
        )
        verdicts = self._in_place(comparison, leaks_only=not is_sure) if comparison else []
        known, on_page = comparison if registered else None, None
        if is_page and comparison:
            self._inventory.add(comparison.source, self._copy(comparison))
        elif not is_page and (under := self._page_under(export, comparison)):
            verdicts += self._in_place(under[0], leaks_only=not under[1])
            known = known or under[0]
            on_page = under[0] if export.plane.place == _EMBEDDED and under[1] else None
            if on_page and self._inputs[on_page.source.file].format != "pdf":
                self._inventory.add(on_page.source, self._copy(on_page))  # a picture that was wrapped in a PDF
        elif export.plane.place == _EMBEDDED and not (comparison and self._key.marks.get(comparison.source)):
            known = None  # it may be a piece of the page that is too small to place, so search all of it
        marks = self._marks(known) if export.plane.place != _UNDER_BOX else []
        if known:
            self._placed[export] = known.source, known.alignment
        if export.plane.place == _UNDER_BOX and (page := self._visible(export, export.size, self._exports)):
            known = Comparison(page, export, IDENTITY)  # the input may hide the same thing
        is_new = not (comparison and registered) and not unexplained
        self._search(Changes(export, known, marks, must_be_cleared=bool(known) or is_new), verdicts)
        if known and self._key.may_be_incomplete(known.source):
            # What its page shows of a scan was labelled there.
            self._search(Changes(export, on_page, self._marks(on_page), must_be_cleared=False), verdicts)
        return True

    def _judge_hidden(self, whole: Picture) -> bool:
        """Pixels stored past the edge of what viewers show. Honest writers leave junk there, so only ink counts."""
        shown, verdicts = whole.plane.shown or whole.box, []
        size = shown[2] - shown[0], shown[3] - shown[1]
        if visible := self._visible(whole, size, self._placed):
            source, alignment = self._placed[visible]
            comparison = Comparison(source, whole, alignment.then(Alignment.of(shift=shown[:2])))
            hidden = [mark for mark in self._marks(comparison) if not within(comparison.alignment.box(mark.box), shown)]
            verdicts = self._in_place(comparison, hidden, leaks_only=True)
        self._search(Changes(whole, None, judged=[shown], must_be_cleared=False), verdicts)
        return True

    def _judge_tissue(self, asset: int, export: int, source: Pyramid, exported: Pyramid) -> None:
        try:
            for before, after in changed_blocks(source, exported):
                block = Picture(export, NO_PLANE, after, self._load)
                comparison = Comparison(Picture(asset, NO_PLANE, before, self._load), block, IDENTITY)
                self._search(Changes(block, comparison), [])
        except Unreadable as error:
            self._add_unreadable(export, error)

    def _visible(self, hidden: Picture, size: tuple[int, int], among: Iterable[Picture]) -> Picture | None:
        """The plane that viewers show in place of a hidden one: the nearest before it that has this size."""
        earlier = (one for one in among if one.file == hidden.file and one.index < hidden.index and one.size == size)
        return max(
            (one for one in earlier if not one.plane.shown and one.plane.place != _UNDER_BOX),
            key=lambda one: one.index,
            default=None,
        )

    def _keyed(self, comparison: Comparison) -> Comparison:
        return replace(comparison, identifiers=[mark.box for mark in self._marks(comparison)])

    def _marks(self, comparison: Comparison | None) -> list[Mark]:
        return self._key.marks_on(comparison.source) if comparison else []

    def _in_place(self, comparison: Comparison, marks: list[Mark] | None = None, *, leaks_only: bool) -> list[Verdict]:
        rulings, verdicts = {}, []
        for mark in self._marks(comparison) if marks is None else marks:
            with stage(self._findings):
                rulings[mark] = judge_in_place(mark, comparison, leaks_only=leaks_only)
        together = Together(chain(*rulings.values()))
        filled = self._filled[comparison.export] = []
        for mark, own in rulings.items():
            with stage(self._findings):
                settled = list(map(together.settle, own))
                if {ruling.fill for ruling in settled} == {Fill.FILLER}:
                    filled.append(mark)
                if code := code_of(settled):
                    box = clip(comparison.alignment.box(mark.box), comparison.export.size)
                    verdicts.append(Verdict.on(mark, code, box))
        return verdicts

    def _search(self, changes: Changes, verdicts: list[Verdict]) -> None:
        """Add what is new to the verdicts on the boxes, and report the first cause for each identifier."""
        judged = [*changes.judged, *(verdict.box for verdict in verdicts if verdict.box)]
        with stage(self._findings):
            verdicts += self._copies.search(
                replace(changes, judged=judged, filled=self._filled.get(changes.export, ()))
            )
        causes: dict[object, Verdict] = {}
        for verdict in sorted(verdicts, key=lambda one: one.code == NOT_CLEARED):
            causes.setdefault(
                verdict.box if verdict.identifier is None else (verdict.asset, verdict.identifier), verdict
            )
        for code, asset, index, box in causes.values():
            kind = None if asset is None or index is None else self._case.answers[asset].identifiers[index].kind
            detail = _UNREAD if kind is None else None
            self._findings.append(
                _finding(code, changes.export, box, asset=asset, identifier=index, kind=kind, detail=detail)
            )

    def _is_unexplained(self, export: Picture, guess: Comparison | None) -> bool:
        """A page that was all filled in shares no detail with its source either, and needs no registering."""
        if guess is None or guess.source.size != export.size:
            return is_busy(export.pixels)
        return is_busy(export.pixels, without(guess.changed, map(guess.near, guess.identifiers)))

    def _page_under(self, export: Picture, own: Comparison | None) -> tuple[Comparison, bool] | None:
        """The page that a thumbnail or another extra picture shows, and whether it was registered or is a guess."""
        keyed = bool(own and self._key.marks.get(own.source))
        if keyed and export.plane.place != _EMBEDDED:
            return None
        pages = [source for source in self._key.marks | self._key.keeps if source.plane.place == PIXELS]
        pages.sort(
            key=lambda page: (own is None or page.file != own.source.file, abs(page.plane.frame - export.plane.frame))
        )
        if found := self._pairing.align(export, pages[:FEW], whole=keyed):
            return self._keyed(found), True
        # An overlay or a mask has the page's size and position, and none of its detail.
        same_size = ((Comparison(page, export, IDENTITY), False) for page in pages if page.size == export.size)
        return None if own else next(same_size, None)

    def _copy(self, comparison: Comparison) -> Copy:
        source, export = comparison.source, comparison.export
        formats = self._inputs[source.file].format, self._files[export.file].format
        damage = tuple(lost_keeps(comparison, self._key.keeps[source], self._rules, formats=formats))
        counted = sum(not finding.exempt for finding in damage)
        rank = self._pairing.affinity(source.file, export.file), comparison.alignment.exact, -counted
        return Copy(export, rank, damage, share_changed_away(comparison))


def _finding(code: str, export: Picture, box: Box | None = None, **fields: Any) -> Finding:
    where: dict[str, Any] = {} if export.index == NO_PLANE else {"plane": export.index, "box": box}
    return Finding(code=code, channel=export.plane.place, export=export.file, **where, **fields)


def _white_box(export: Picture) -> Box | None:
    """The box around all pixels that are near white in every colour."""
    limit = export.plane.value_range[0] + _CARRIER_LEVEL * export.level
    shown = colours(export.pixels)
    if shown.max() <= limit:
        return None
    return bounding_box(~any_channel(shown <= limit))
