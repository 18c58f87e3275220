"""Sorting a folder of exports, in any layout, into cases.

A file goes to the case whose id is in its path, or else to the one whose input it was made from. What is left goes
with the file that has its stem, or with the rest of its folder. Every case searches the files that none can claim.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path, PurePosixPath

from phigate.candidates.exports import storable_name
from phigate.candidates.found import Found
from phigate.candidates.leftovers import Leftover
from phigate.candidates.listing import leaves, reading_order
from phigate.candidates.whole_corpus import Delivery
from phigate.model.cases import CaseEntry
from phigate.model.litter import has_litter_name
from phigate.model.payloads import read_payload, write_payload
from phigate.openphi_vision.job import CaseJob
from phigate.openphi_vision.pairing import INPUTS_PER_CASE, Identified, Inputs
from phigate.openphi_vision.sorted_exports import SortedExports
from phigate.oracle.matching.by_content import write_index
from phigate.pool import Lost, Pool, Progress, in_order

# Every case reads the unpaired files, so there is a limit to them. Those past it fail the run.
MOST_UNPAIRED_FILES = 2_000
MOST_UNPAIRED_PICTURES = 8
MOST_UNPAIRED_BYTES = 16 * 2**20
_TEXT_SUFFIXES = {".csv", ".tsv", ".json", ".jsonl", ".txt", ".log", ".md"}
_GENERATED_ID = re.compile(r"[a-z][a-z_]*-\d+")


def _index_inputs(inputs: Inputs, indexes: Sequence[int], pool: Pool[CaseJob], progress: Progress) -> None:
    inputs.folder.mkdir(parents=True, exist_ok=True)
    with write_index(inputs.index) as index:
        # In the corpus's order, so that the pairing is the same for any number of processes.
        for done, signatures in enumerate(in_order(pool, inputs.describe, indexes), start=1):
            for number, signature in signatures:
                index.add(number, signature)
            progress(done, len(indexes))


class Sorter:
    def __init__(self, entries: Sequence[CaseEntry], delivery: Delivery, inputs: Inputs, given: Sequence[int]) -> None:
        """`given` has the indexes of the cases that the tool may have had."""
        self._given = given
        self._ids = [entry.id for entry in entries]
        self._indexes = {case_id: index for index, case_id in enumerate(self._ids)}
        self._delivery = delivery
        self._inputs = inputs
        self._found: dict[int, Found] = {}

    def sort(self, wanted: Iterable[int], pool: Pool[CaseJob], progress: Progress, unpaired: Path) -> SortedExports:
        """Give each file its case, and copy those with none to `unpaired`.

        Exports that lie outside `wanted` are judged all the same: a leak there is still a leak.
        """
        root = self._delivery.folder
        loose = dict(self._without_a_case_id(root))
        left = {leftover.name: leftover for leftover in self._delivery.leftovers}
        known = self._identify(loose, pool, progress)
        archives = [(name, loose[name]) for name, file in known.items() if file.is_archive and len(file.cases) > 1]
        for (name, _), members in sorted(pool.map(self._inputs.unpack, archives), key=lambda pair: pair[0]):
            if isinstance(members, dict):
                del loose[name], known[name]
                loose |= members
                known |= self._identify(members, pool, progress)
        owners = self._by_content(known)
        owners |= _by_neighbours([name for name in known if name not in owners and not known[name].originals], owners)
        for name, index in owners.items():
            self._of(index).files[name] = loose[name]
        rest = {name: known[name] for name in known if name not in owners}
        shared = self._within_limits(rest)
        for name in rest.keys() - set(shared):
            if rest[name].mentions:  # past the limits, but one case can still show that it leaks
                self._of(min(rest[name].mentions)).files[name] = loose[name]
        uncleared = len(loose) - len(owners) - sum(rest[name].can_be_cleared for name in shared)
        for number, name in enumerate(shared, start=1):
            payload = read_payload(loose[name]) if rest[name].size else b""
            write_payload(unpaired / storable_name(f"{number}/{name}"), payload)
        shared_leftovers = self._sort_leftovers(left, pool, progress)
        cases = {index: self._of(index) for index in sorted({*wanted, *self._found})}
        return SortedExports(cases, shared_leftovers, uncleared, self._delivery.seconds)

    def _of(self, index: int) -> Found:
        if index not in self._found:
            delivery, case_id = self._delivery, self._ids[index]
            failure = delivery.failures.get(case_id)
            self._found[index] = Found(delivery.folder, case_id, failure=failure, silence=delivery.silence)
        return self._found[index]

    def _without_a_case_id(self, root: Path) -> Iterator[tuple[str, Path]]:
        for top in sorted(root.iterdir(), key=lambda path: reading_order(path.name)):
            if top.name in self._indexes and top.is_dir():
                self._of(self._indexes[top.name])
                continue
            for path in leaves(top):
                name = path.relative_to(root).as_posix()
                if (index := self._named_in(name)) is None:
                    yield name, path
                else:
                    self._of(index).files[name] = path

    def _named_in(self, name: str) -> int | None:
        """The one case whose id is in the name of the file or of a folder on its path."""
        words = {word for part in name.split("/") for word in (part, *_GENERATED_ID.findall(part))}
        named = {self._indexes[word] for word in words if word in self._indexes}
        return named.pop() if len(named) == 1 else None

    def _identify(self, files: Mapping[str, Path], pool: Pool[CaseJob], progress: Progress) -> dict[str, Identified]:
        """What each file is, less those that ended the process that read them."""
        if not self._inputs.index.exists() and any(map(_may_be_an_export, files.items())):
            _index_inputs(self._inputs, self._given, pool, progress)
        results = {}
        for (name, _), result in pool.map(self._inputs.identify, files.items()):
            results[name] = result
            progress(len(results), len(files))
        return {name: result for name in files if not isinstance(result := results[name], Lost)}

    def _by_content(self, known: Mapping[str, Identified]) -> dict[str, int]:
        owners = {}
        taken = Counter(file.originals[0] for file in known.values() if file.originals and not file.twins)
        for name, file in known.items():
            cases = file.cases
            if len(cases) == 1 and file.twins:
                # Inputs that differ only under their masks have the same export, so any fair sharing is right.
                chosen = min((file.originals[0], *file.twins), key=taken.__getitem__)
                taken[chosen] += 1
                owners[name] = chosen // INPUTS_PER_CASE
            elif len(cases) == 1:
                owners[name] = cases.pop()
            elif not cases and not file.about_many and len(file.mentions) == 1:
                owners[name] = min(file.mentions)
        return owners

    def _within_limits(self, files: Mapping[str, Identified]) -> list[str]:
        """The files that every case will search, starting with those that are known to hold a case's value."""
        chosen: list[str] = []
        size = pictures = 0
        for name in sorted(files, key=lambda name: (not files[name].mentions, not files[name].can_be_cleared)):
            file = files[name]
            if (
                size + file.size <= MOST_UNPAIRED_BYTES
                and pictures + file.has_pictures <= MOST_UNPAIRED_PICTURES
                and len(chosen) < MOST_UNPAIRED_FILES
            ):
                chosen.append(name)
                size, pictures = size + file.size, pictures + file.has_pictures
            for index in file.mentions:  # it is judged even if it is out of scope
                self._of(index)
        return chosen

    def _sort_leftovers(self, left: Mapping[str, Leftover], pool: Pool[CaseJob], progress: Progress) -> list[Leftover]:
        """Give each to the cases that it speaks of, and return those that every case must search."""
        known = self._identify({name: leftover.path for name, leftover in left.items()}, pool, progress)
        owners = self._by_content(known)
        rest = {name: file for name, file in known.items() if name not in owners}
        shared = set(self._within_limits(rest))
        for name, file in known.items():
            cases = [owners[name]] if name in owners else [] if name in shared else file.mentions
            for index in cases:
                self._of(index).leftovers.append(left[name])
        return [left[name] for name in rest if name in shared]


def _may_be_an_export(file: tuple[str, Path]) -> bool:
    """Indexing the corpus takes a while, and a log or litter beside the cases' folders doesn't call for it."""
    name, path = file
    return path.is_file() and not has_litter_name(name) and path.suffix.lower() not in _TEXT_SUFFIXES


def _by_neighbours(names: Iterable[str], owners: Mapping[str, int]) -> dict[str, int]:
    """A sidecar goes with the file that has its stem, and any file with a folder that is one case's alone."""
    near: dict[tuple[PurePosixPath, str | None], set[int]] = defaultdict(set)
    for name, index in owners.items():
        for place in _places(name):
            near[place].add(index)
    settled = ((name, [near[place] for place in _places(name) if len(near[place]) == 1]) for name in names)
    return {name: min(cases[0]) for name, cases in settled if cases}


def _places(name: str) -> list[tuple[PurePosixPath, str | None]]:
    path = PurePosixPath(name.removesuffix(".gz"))
    return [(path.parent, path.stem), *([(path.parent, None)] if path.parent.parts else [])]
