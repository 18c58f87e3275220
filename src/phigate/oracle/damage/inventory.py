"""Which inputs came back, in which exports, and in what state."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from statistics import fmean

from phigate.formats.contents import NOT_PICTURES, Contents
from phigate.model.findings import Finding
from phigate.model.places import PIXELS
from phigate.oracle.headers.objects import has_picture
from phigate.oracle.picture import Picture

_UNREAD = {"unreadable_export", "over_limit"}


@dataclass(frozen=True)
class Copy:
    """One export of a source plane. Of several, such as a file and its backup, the highest `rank` is the result."""

    export: Picture
    rank: tuple[int, ...]
    damage: tuple[Finding, ...]
    changed_away: float | None


class Inventory:
    def __init__(
        self,
        sources: Sequence[Contents],
        exports: Sequence[Contents],
        affinity: Callable[[int, int], int],
        may_be_withheld: Callable[[Contents], bool],
    ) -> None:
        self._sources, self._exports, self._affinity = sources, exports, affinity
        self._may_be_withheld = may_be_withheld
        self._copies: dict[tuple[int, int], Copy] = {}
        self._pairs: set[tuple[int, int]] = set()
        self._unreadable: set[int] = set()

    def add(self, source: Picture, copy: Copy) -> None:
        self._pairs.add((source.file, copy.export.file))
        key = source.file, source.index
        if key not in self._copies or copy.rank > self._copies[key].rank:
            self._copies[key] = copy

    def add_unreadable(self, export: int) -> None:
        self._unreadable.add(export)

    def settle(self) -> tuple[list[Finding], bool | None]:
        """The findings on missing and damaged inputs, and the verdict on utility."""
        self._pair_the_rest()
        findings = [finding for copy in self._copies.values() for finding in copy.damage]
        damaged, unknown = any(not finding.exempt for finding in findings), False
        for asset in range(len(self._sources)):
            exports = [export for paired, export in self._pairs if paired == asset]
            if not exports and (_shows_nothing(source := self._sources[asset]) or self._may_be_withheld(source)):
                continue
            if not exports:
                findings.append(Finding(code="missing_export", channel="case", asset=asset))
                unknown = True
            elif detail := self._frame_fault(asset):
                if self._unreadable.intersection(exports):
                    unknown = True
                else:
                    findings.append(Finding(code="frames_changed", channel=PIXELS, asset=asset, detail=detail))
                    damaged = True
        return findings, False if damaged else None if unknown else True

    @property
    def pairs(self) -> tuple[tuple[int, int], ...]:
        """Inputs and their exports, leaving out files that could not be opened at all."""
        return tuple(sorted(pair for pair in self._pairs if self._exports[pair[1]].format not in NOT_PICTURES))

    @property
    def changed_away(self) -> tuple[float | None, ...]:
        shares = defaultdict(list)
        for (asset, _), copy in self._copies.items():
            if copy.changed_away is not None:
                shares[asset].append(copy.changed_away)
        return tuple(fmean(shares[asset]) if asset in shares else None for asset in range(len(self._sources)))

    def _pair_the_rest(self) -> None:
        """Pair what has no main image to go by: slides, files without pixels and files that can't be read."""
        assets = set(range(len(self._sources))) - {asset for asset, _ in self._pairs}
        exports = set(range(len(self._exports))) - {export for _, export in self._pairs}
        for export in exports:
            contents = self._exports[export]
            if contents.problems and not contents.pyramid and not any(_main_planes(contents)):
                self._unreadable.add(export)
        options = [(self._fit(asset, export), -asset, -export) for asset in assets for export in exports]
        for fit, asset, export in sorted(options, reverse=True):
            if any(fit) and -asset in assets and -export in exports:
                self._pairs.add((-asset, -export))
                assets.remove(-asset)
                exports.remove(-export)

    def _fit(self, asset: int, export: int) -> tuple[int, ...]:
        source, exported = self._sources[asset], self._exports[export]
        if source.header and exported.header and has_picture(source.header) != has_picture(exported.header):
            return (export in self._unreadable,)
        same_tissue = bool(source.pyramid and exported.pyramid and _same_tissue(source, exported))
        affinity = self._affinity(asset, export)
        # A log file does not stand for a missing page, but a broken file that has no name to go by may.
        broken = export in self._unreadable and (exported.format not in NOT_PICTURES or affinity < 0)
        return same_tissue, affinity if affinity > 1 else 0, source.format == exported.format, broken

    def _frame_fault(self, asset: int) -> str | None:
        copies = [self._copies.get((asset, index)) for index in _main_planes(self._sources[asset])]
        found = [copy.export for copy in copies if copy]
        if len(found) < len(copies):
            return f"{len(copies) - len(found)} of {len(copies)} pages or frames are missing"
        steps = [second.index - first.index for first, second in pairwise(found) if first.file == second.file]
        # A volume's header says which way its slices run.
        is_reversed_volume = all(step < 0 for step in steps) and all(
            self._exports[one.file].format == "nifti" for one in found
        )
        if any(step < 0 for step in steps) and not is_reversed_volume:
            return "pages or frames are out of order"
        return None


def _main_planes(contents: Contents) -> Iterator[int]:
    return (index for index, plane in enumerate(contents.planes) if plane.place == PIXELS and not plane.shown)


def _shows_nothing(source: Contents) -> bool:
    """Dropping a note or an index that came with the images is a good redaction."""
    broken = source.format != "unknown" and any(problem.code in _UNREAD for problem in source.problems)
    return not (source.planes or source.pyramid or broken)


def _same_tissue(source: Contents, export: Contents) -> bool:
    return bool(source.pyramid and export.pyramid and source.pyramid.levels[:1] == export.pyramid.levels[:1])
