"""Searching an export's texts, other bytes and name for every identifier of a case."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from functools import cached_property

from phigate.formats.contents import Blob, Text
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.folding import BARRIER, fold, squeeze
from phigate.model.payloads import Payload, chunks
from phigate.oracle.text.decoding import encoded_strings, hidden_in, legacy_bytes, strings_in, unescaped, wide_letters
from phigate.oracle.text.derived import DerivedValues
from phigate.oracle.text.matcher import Matcher
from phigate.oracle.text.needles import LONG
from phigate.oracle.text.other_cases import OtherCases
from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.raw import literals_in
from phigate.oracle.text.shifts import DateChanges
from phigate.oracle.text.targets import Target, Value, values_of

# The chance of an accidental match that one case may run. The forms that need no weighing add less than as much again.
CHANCE_PER_CASE = 5e-5
_OVERLAP_BYTES = 4096
_NUMBER = re.compile(r"\d{5}")

_Hit = tuple[Spot, Value]


class TextSearch:
    """Feed it a case's exports, then pass all that it found through `settle`."""

    def __init__(self, case: VisionCase, others: OtherCases) -> None:
        self._case = case
        self._others = others
        self._values = values_of(case)
        self._matcher = Matcher(self._values, [keep.text for key in case.answers for keep in key.keep])
        self._derived = DerivedValues(self._values)
        self._wide = wide_letters("".join(value.text for value in self._values))
        self._forget()

    def in_texts(self, texts: Iterable[Text], export: int | None) -> Iterator[Finding]:
        distinct = dict.fromkeys(
            (text.value.replace(BARRIER, ""), Spot(export, text.place, text.tag)) for text in texts
        )
        passages = [Passage(spelling, spot) for text, spot in distinct for spelling in {text, unescaped(text)}]
        for text, spot in distinct:
            if spot.role not in {Role.NUMBER, Role.DATE, Role.UID} or re.search("[A-Za-z]", text):
                passages += (Passage(hidden, spot, decoded=False) for hidden in hidden_in(text, wide=self._wide))
        return self._search(passages)

    def in_blobs(self, blobs: Iterable[Blob], export: int) -> Iterator[Finding]:
        for blob in blobs:
            spot = Spot(export, blob.place, blob.tag)
            for chunk in chunks(blob.data, overlap=_OVERLAP_BYTES):
                strings = strings_in(chunk, wide=self._wide)
                views = {strings, unescaped(strings), *encoded_strings(strings, wide=self._wide)}
                passages = [Passage(view, spot, decoded=False) for view in sorted(views)]
                yield from self._search(passages)

    def in_raw_bytes(self, payload: Payload, export: int) -> Iterator[Finding]:
        """A second look that trusts no format reader, for long values that the reader's texts don't hold."""
        present = (
            {
                literal
                for chunk in chunks(payload, overlap=_OVERLAP_BYTES)
                for literal in literals_in(chunk, self._literals)
            }
            if self._literals
            else set()
        )
        seen = BARRIER.join(passage.squeezed for passage in self._passages if passage.spot.export == export)
        values = [value for literal in sorted(present) for value in self._literals[literal]]
        spot = Spot(export, "raw_bytes")
        unseen = [v for v in values if (export, v) not in self._found and squeeze(fold(v.text)) not in seen]
        return (target.finding(spot) for value in unseen for target in self._blamed(spot, [value]))

    def of_other_cases(self, text: Text, export: int) -> Iterator[Finding]:
        return self._of_other_cases([Passage(text.value, Spot(export, text.place))])

    def settle(self, findings: Iterable[Finding], *, chance: float = CHANCE_PER_CASE) -> list[Finding]:
        """Drop the dates that an honest shift explains, and add what was derived from an identifier.

        Both need all the text that was fed since the last call.
        """
        dates = DateChanges(self._values, self._passages)
        shifted = dates.shifted()
        settled = [item for item in findings if not (item in self._dates and self._dates[item] <= shifted)]
        derived = defaultdict(list)
        for value, spot, detail, code in self._derived.find(self._passages, dates, chance, self._found):
            derived[spot, code, detail].append(value)
        for (spot, code, detail), values in derived.items():
            settled += (target.finding(spot, code, detail=detail) for target in self._blamed(spot, values))
        self._forget()
        return settled

    def _forget(self) -> None:
        self._passages: list[Passage] = []
        # Each value that was found, both by its spot and by its export.
        self._found: set[tuple[Spot | int | None, Value]] = set()
        self._dates: dict[Finding, set[tuple[Spot, date]]] = defaultdict(set)
        self._sources: dict[int | None, int | None] = {}

    def _search(self, passages: list[Passage]) -> Iterator[Finding]:
        self._passages += (passage for passage in passages if passage.decoded or _NUMBER.search(passage.folded))
        findings = list(self._of_other_cases(passages))
        hits = list(self._matcher.find(passages))
        self._choose_source(passages, [(spot, value) for spot, values, _ in hits for value in values])
        for spot, values, day in hits:
            self._found.update((where, value) for value in values for where in (spot, spot.export))
            for target in self._blamed(spot, values):
                findings.append(target.finding(spot))
                if day:
                    self._dates[findings[-1]].add((spot, day))
        return iter(dict.fromkeys(findings))

    def _choose_source(self, passages: Sequence[Passage], hits: Sequence[_Hit]) -> None:
        """Many inputs hold the patient's name. Blame the one that this export has most in common with."""
        export = passages[0].spot.export if passages else None
        if export in self._sources or not hits:
            return
        shared = Counter(
            asset for spot, value in set(hits) for asset in {t.asset for t in value.targets if _planted_at(t, spot)}
        ) or Counter(target.asset for _, value in hits for target in value.targets)
        names = {passage.text for passage in passages if passage.spot.place == "file_name"}
        same_name = {asset for asset, key in enumerate(self._case.answers) if key.file in names}
        taken = set(self._sources.values())
        self._sources[export] = max(
            sorted(shared, key=str), key=lambda asset: (asset in same_name, shared[asset], asset not in taken)
        )

    def _blamed(self, spot: Spot, values: Iterable[Value]) -> list[Target]:
        """The same value may be in several attributes and in the pixels: blame the one that was planted here."""
        targets = [target for value in dict.fromkeys(values) for target in value.targets]
        here = [target for target in targets if _planted_at(target, spot)]
        same_place = [target for target in targets if target.identifier.place == spot.place]
        written = [target for target in targets if not target.identifier.box]
        likeliest = here or same_place or written or targets
        own = [target for target in likeliest if target.asset == self._sources.get(spot.export)]
        return own or [target for target in likeliest if target.asset == likeliest[0].asset]

    def _of_other_cases(self, passages: Sequence[Passage]) -> Iterator[Finding]:
        for passage, marker in self._others.markers_in(passages):
            if not self._matcher.knows(marker):
                owner = self._others.owner(marker)
                values = values_of(owner)
                holders = [value for value in values if any(needle.squeezed == marker for needle in value.needles)]
                yield (holders or values)[0].targets[0].finding(passage.spot, source_case=owner.id)

    @cached_property
    def _literals(self) -> dict[bytes, list[Value]]:
        literals = defaultdict(list)
        for value in self._values:
            for stored in {value.text.encode(errors="replace"), *legacy_bytes(value.text)}:
                if len(stored) >= LONG:
                    literals[stored.lower()].append(value)
        return literals


def _planted_at(target: Target, spot: Spot) -> bool:
    return target.identifier.tag == spot.tag if spot.tag else target.identifier.place == spot.place
