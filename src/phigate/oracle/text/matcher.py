"""Finding a case's values in passages: as words and numbers, as dates in any spelling, and as ages."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from itertools import accumulate

from phigate.model.folding import BARRIER, fold, squeeze
from phigate.oracle.text.dates import compact_dates, dates_in
from phigate.oracle.text.needles import Needle
from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.targets import Value

# What tools write in place of a name. A patient who is called John doesn't leak by it.
_STAND_INS = ("John Doe", "Jane Doe", "Doe John", "Doe Jane")
_AGE = re.compile(r"(?<![\w.])(\d{2,3})\W?(?:y|yo|yrs?|years?|ans|anos)\b|\b(?:aged?|edad)\W{0,4}(\d{2,3})\b")
# Safe Harbor lets all ages from here up be given as one.
_AGE_CAP = 90
_TWO_DIGITS = re.compile(r"\d\d")


class Matcher:
    def __init__(self, values: Iterable[Value], clinical_texts: Iterable[str]) -> None:
        self._by_text: dict[str, dict[Needle, list[Value]]] = defaultdict(lambda: defaultdict(list))
        self._by_day: dict[date, list[Value]] = defaultdict(list)
        self._by_age: dict[int, list[Value]] = defaultdict(list)
        for value in values:
            for needle in sorted(value.needles):
                self._by_text[needle.squeezed][needle].append(value)
            for day in value.days:
                self._by_day[day].append(value)
            if value.age and value.age > _AGE_CAP:
                self._by_age[value.age].append(value)
        self._years = {day.year for day in self._by_day}
        # Clinical text may share a word with a name: "white cell count" is not Mrs White.
        self._innocent = {squeeze(fold(text)) for text in (*_STAND_INS, *clinical_texts)} - {""}

    def knows(self, squeezed: str) -> bool:
        """Whether the text is one of the case's own values, or lies inside one."""
        return any(squeezed in text for text in self._by_text)

    def find(self, passages: Sequence[Passage]) -> Iterator[tuple[Spot, list[Value], date | None]]:
        """Each match: where it is, the values that it may be, and its date if it is one."""
        for index, texts in self._candidates(passages).items():
            passage = passages[index]
            long_enough = [text for text in texts if len(text) >= passage.shortest_match]
            yield from ((passage.spot, values, None) for values in self._matches(passage, long_enough))
        for passage in passages:
            yield from ((passage.spot, self._by_day[day], day) for day in sorted(self._dates(passage)))
            if self._by_age and passage.decoded:
                ages = {int(first or second) for first, second in _AGE.findall(passage.folded)}
                yield from ((passage.spot, self._by_age[age], None) for age in sorted(ages & self._by_age.keys()))

    def _candidates(self, passages: Sequence[Passage]) -> dict[int, list[str]]:
        """The needles' texts that each passage holds, from one pass over them all."""
        joined = BARRIER.join(passage.squeezed for passage in passages)
        ends = list(accumulate(len(passage.squeezed) + 1 for passage in passages))
        candidates = defaultdict(list)
        for text in [text for text in self._by_text if text in joined]:
            start = joined.find(text)
            while start >= 0:
                index = bisect_right(ends, start)
                candidates[index].append(text)
                start = joined.find(text, ends[index])
        return candidates

    def _matches(self, passage: Passage, texts: Iterable[str]) -> Iterator[list[Value]]:
        wholes: list[tuple[list[tuple[int, int]], list[Value]]] = []
        parts = wholes.copy()
        for text in texts:
            for needle, values in self._by_text[text].items():
                here = bool(passage.spot.tag) and any(passage.spot.tag in value.tags for value in values)
                spans = [
                    (start, start + len(text))
                    for start in passage.starts(text)
                    if needle.counts(passage.match(start, start + len(text)), passage, planted_here=here)
                ]
                if spans:
                    (wholes if needle.whole else parts).append((spans, values))
        yield from (values for _, values in wholes)
        if parts:
            taken = [span for spans, _ in wholes for span in spans]
            taken += [(start, start + len(text)) for text in self._innocent for start in passage.starts(text)]
            taken.sort()
            lefts, reach = [left for left, _ in taken], [0, *accumulate((right for _, right in taken), max)]
            for spans, values in parts:
                if any(reach[bisect_right(lefts, start)] < end for start, end in spans):
                    yield values

    def _dates(self, passage: Passage) -> set[date]:
        role = passage.spot.role
        if not (self._by_day and _TWO_DIGITS.search(passage.folded)) or (
            role is Role.NUMBER and len(passage.words) > 1
        ):
            return set()
        if role is Role.DATE and (days := compact_dates(passage.folded)):
            return days & self._by_day.keys()
        # Bytes that only might be text need the century too.
        years = {year for year in self._years if f"{year % 100 if passage.decoded else year:02}" in passage.folded}
        return {day for day in dates_in(passage.folded) & self._by_day.keys() if day.year in years} if years else set()
