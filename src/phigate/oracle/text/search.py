"""Searching an export's texts, other bytes and name for every identifier of a case."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from phigate.formats.contents import Blob, Text
from phigate.model.answers import Identifier
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.payloads import Payload, chunks
from phigate.model.places import PIXELS
from phigate.oracle.text.dates import certain_dates
from phigate.oracle.text.decoding import encoded_strings, strings_in, unescaped, wide_letters
from phigate.oracle.text.folding import BARRIER, fold, squeeze, words
from phigate.oracle.text.needles import LONG, Needle, needles_for
from phigate.oracle.text.other_cases import OtherCases
from phigate.oracle.text.raw import literals_in

_OVERLAP_BYTES = 4096
# What tools write in place of a name. A patient who is called John doesn't leak by it.
_STAND_INS = ("John Doe", "Jane Doe", "Doe John", "Doe Jane")


class Target(NamedTuple):
    """An identifier and its indexes in the answer key. A private marker that the key doesn't list has none."""

    asset: int | None
    position: int | None
    identifier: Identifier

    def finding(self, place: str, export: int | None, source_case: str | None = None) -> Finding:
        return Finding(
            code="text_redrawn" if place == PIXELS else "text_found",
            channel=place,
            asset=self.asset,
            identifier=self.position,
            kind=self.identifier.kind,
            source_case=source_case,
            export=export,
        )


def targets_of(case: VisionCase) -> list[Target]:
    targets = [Target(a, i, item) for a, key in enumerate(case.answers) for i, item in enumerate(key.identifiers)]
    listed = {target.identifier.text for target in targets}
    unlisted = [marker for marker in case.private_markers if marker not in listed]
    return targets + [Target(None, None, Identifier(kind="marker", text=text, place="metadata")) for text in unlisted]


class TextSearch:
    def __init__(self, case: VisionCase, others: OtherCases) -> None:
        self._case = case
        self._others = others
        self._targets = targets_of(case)
        self._wide = wide_letters("".join(target.identifier.text for target in self._targets))

    def in_texts(self, texts: Iterable[Text], export: int | None) -> Iterator[Finding]:
        by_place = defaultdict(list)
        for text in texts:
            by_place[text.place].append(text.value.replace(BARRIER, ""))
        for place, values in by_place.items():
            joined = BARRIER.join(dict.fromkeys(values))
            for spelling in dict.fromkeys((joined, unescaped(joined))):
                yield from self._find(spelling, place, export, decoded=True)
            for hidden in encoded_strings(joined, wide=self._wide):
                yield from self._find(hidden, place, export, decoded=False)

    def in_blobs(self, blobs: Iterable[Blob], export: int) -> Iterator[Finding]:
        for blob in blobs:
            for chunk in chunks(blob.data, overlap=_OVERLAP_BYTES):
                strings = strings_in(chunk, wide=self._wide)
                for view in {strings, unescaped(strings), *encoded_strings(strings, wide=self._wide)}:
                    yield from self._find(view, blob.place, export, decoded=False)

    def in_raw_bytes(self, payload: Payload, export: int, found: Iterable[Finding]) -> Iterator[Finding]:
        """A second look that trusts no format reader, for the long values that the first did not find."""
        known = {(finding.asset, finding.identifier) for finding in found if finding.source_case is None}
        literals = defaultdict(list)
        for target in self._targets:
            literals[target.identifier.text.encode().lower()].append(target)
        wanted = {
            literal: targets
            for literal, targets in literals.items()
            if len(literal) >= LONG and known.isdisjoint((target.asset, target.position) for target in targets)
        }
        for chunk in chunks(payload, overlap=_OVERLAP_BYTES) if wanted else ():
            for literal in literals_in(chunk, wanted):
                yield from (target.finding("raw_bytes", export) for target in wanted[literal])

    def of_other_cases(self, text: Text, export: int) -> Iterator[Finding]:
        folded = fold(text.value)
        return self._find_others(folded, squeeze(folded), text.place, export)

    def _find_others(self, folded: str, squeezed: str, place: str, export: int | None) -> Iterator[Finding]:
        for marker in self._others.markers_in(folded, squeezed):
            if marker not in self._own_values:
                owner = self._others.owner(marker)
                holders = (target for target in targets_of(owner) if marker in squeeze(fold(target.identifier.text)))
                yield next(holders).finding(place, export, source_case=owner.id)

    def _find(self, text: str, place: str, export: int | None, *, decoded: bool) -> Iterator[Finding]:
        folded = fold(text)
        squeezed = squeeze(folded)
        yield from self._find_others(folded, squeezed, place, export)
        # Bytes that only might be text spell short words by chance, the more so the more there are.
        shortest = 0 if decoded else 4 if len(squeezed) < 200 else 7
        present = [needle for value, needle in self._needles if len(value) >= shortest and value in squeezed]
        wholes = [needle for needle in present if needle.whole and re.search(needle.pattern(), folded)]
        parts = [needle for needle in present if not needle.whole]
        if parts:
            for needle in [*wholes, *self._innocent_phrases(squeezed)]:
                folded = re.sub(needle.pattern(), BARRIER, folded)
            parts = [needle for needle in parts if re.search(needle.pattern(), folded)]
        for needle in wholes + parts:
            # The same value may be both in the header and in the pixels: blame the one that was planted here.
            targets = self._targets_by_needle[needle]
            here = [target for target in targets if target.identifier.place == place]
            written = [target for target in targets if not target.identifier.box]
            yield from (target.finding(place, export) for target in here or written or targets)

    def _innocent_phrases(self, squeezed: str) -> Iterator[Needle]:
        """Clinical text may share a word with a name: "white cell count" is not Mrs White."""
        for phrase in (*_STAND_INS, *(keep.text for key in self._case.answers for keep in key.keep)):
            needle = Needle(tuple(words(phrase)))
            if needle.words and needle.squeezed in squeezed:
                yield needle

    @cached_property
    def _targets_by_needle(self) -> dict[Needle, list[Target]]:
        same_value = defaultdict(list)
        for target in self._targets:
            same_value[target.identifier.kind, target.identifier.text].append(target)
        certain = certain_dates(text for kind, text in same_value if kind == "date")
        targets_by_needle: dict[Needle, list[Target]] = defaultdict(list)
        for targets in same_value.values():
            for needle in needles_for(targets[0].identifier, certain):
                targets_by_needle[needle] += targets
        return targets_by_needle

    @cached_property
    def _needles(self) -> list[tuple[str, Needle]]:
        pairs = [(needle.squeezed, needle) for needle in self._targets_by_needle]
        return sorted(pairs, key=lambda pair: (-len(pair[0]), pair[1].words))

    @cached_property
    def _own_values(self) -> str:
        return BARRIER.join(value for value, _ in self._needles)
