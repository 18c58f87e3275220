"""Short numbers, which count only where an accidental match is unlikely enough.

Six digits of a record number prove nothing in a table of a thousand numbers, and a great deal in a lone pseudonym. So
the numbers in a case's exports are counted, each form's chance of being among them is worked out, and forms are taken,
the most telling first, until the chance allowed for the case is used up.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC, datetime, time
from typing import Literal, NamedTuple

from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.targets import Value

_LENGTHS = (5, 6, 7, 8, 9)
_RUN = re.compile(r"\d{5,}")
_NO_PARTS = {"uid", "age", "address", "institution", "url", "ip_address", "email"}
# A form that is seen in this many unrelated numbers is no accident.
_TIMES_SEEN_THAT_PROVE = 3

Position = Literal["whole", "end", "inside"]


class WrittenForm(NamedTuple):
    value: Value
    # None for the value itself, else how it was derived.
    detail: str | None
    # 0 for what pseudonyms are most often made of, and up to 2.
    rank: int


class _Group(NamedTuple):
    """Forms that have the same chance of a match."""

    rank: int
    length: int
    position: Position
    in_uid: bool


class ShortNumbers:
    def __init__(self, values: Iterable[Value]) -> None:
        self._forms: dict[str, list[WrittenForm]] = defaultdict(list)
        for value in values:
            for digits, detail, rank in _forms(value):
                if len(digits) in _LENGTHS and not is_filler(digits):
                    self._forms[digits].append(WrittenForm(value, detail, rank if value.is_main else 2))
        self._counts = Counter((min(form.rank for form in forms), len(key)) for key, forms in self._forms.items())
        self._starts = {digits[: _LENGTHS[0]] for digits in self._forms}

    def find(self, passages: Sequence[Passage], chance: float) -> Iterator[tuple[WrittenForm, Spot]]:
        runs: dict[tuple[str, bool], list[Spot]] = defaultdict(list)
        for passage in passages:
            if (role := passage.spot.role) not in {Role.NUMBER, Role.DATE}:
                for run in _RUN.findall(passage.folded):
                    runs[run, role is Role.UID].append(passage.spot)
        hits = [(run, in_uid, start, digits) for run, in_uid in runs for start, digits in self._forms_in(run)]
        if not hits:
            return
        chances = self._chances(runs)
        affordable = set(self._affordable(chances, chance))
        # Numbers that begin alike share a root or a counter, and are one accident.
        seen = Counter(digits for _, digits in {(run[:start], digits) for run, _, start, digits in hits})
        for run, in_uid, start, digits in hits:
            forms = self._forms[digits]
            group = _Group(min(form.rank for form in forms), len(digits), _position(run, start, digits), in_uid)
            anywhere = sum(chances[group._replace(position=position)] for position in ("whole", "end", "inside"))
            repeated = (
                seen[digits] >= _TIMES_SEEN_THAT_PROVE and anywhere ** seen[digits] * len(self._forms) < chance / 10
            )
            if group in affordable or repeated:
                yield from ((form, spot) for form in forms for spot in runs[run, in_uid])

    def _forms_in(self, run: str) -> Iterator[tuple[int, str]]:
        for start in range(len(run) - _LENGTHS[0] + 1):
            if run[start : start + _LENGTHS[0]] in self._starts:
                windows = {run[start : start + length] for length in _LENGTHS}
                yield from ((start, digits) for digits in sorted(windows) if digits in self._forms)

    def _chances(self, runs: Iterable[tuple[str, bool]]) -> dict[_Group, float]:
        """For each group, the chance that any one form of it is in these numbers."""
        chances: dict[_Group, float] = defaultdict(float)
        for (size, in_uid), count in Counter((len(run), in_uid) for run, in_uid in runs).items():
            for rank, length in self._counts:
                spare = size - length
                places: dict[Position, int] = {"whole": spare == 0, "end": 2 * (spare > 0), "inside": max(spare - 1, 0)}
                for position, times in places.items():
                    chances[_Group(rank, length, position, in_uid)] += count * times / 10**length
        return chances

    def _affordable(self, chances: dict[_Group, float], chance: float) -> Iterator[_Group]:
        costs = {group: each * self._counts[group.rank, group.length] for group, each in chances.items()}
        for group in sorted(costs, key=lambda group: (costs[group] * 30 ** (group.rank + group.in_uid), group)):
            if costs[group] <= chance:
                chance -= costs[group]
                yield group


def is_filler(digits: str) -> bool:
    """As a placeholder or a counter is: 111111, 100001."""
    return len(set(digits)) <= (2 if "000" in digits else 1)


def _position(run: str, start: int, digits: str) -> Position:
    return "whole" if run == digits else "end" if start in {0, len(run) - len(digits)} else "inside"


def _forms(value: Value) -> Iterator[tuple[str, str | None, int]]:
    for day in value.days:
        rank = 0 if value.may_be_a_birth_date else 1
        yield f"{day:%Y%m%d}", None, 0
        yield from ((f"{day:{order}}", None, 1) for order in ("%d%m%Y", "%m%d%Y"))
        yield from ((f"{day:{order}}", None, rank) for order in ("%y%m%d", "%d%m%y", "%m%d%y"))
        yield from (
            (f"{first}{second}{day.year}", None, 1) for first, second in [(day.month, day.day), (day.day, day.month)]
        )
        seconds = datetime.combine(day, time(), UTC).timestamp()
        yield f"{abs(seconds):.0f}"[:9], "as seconds since 1970", 1
    digits = re.sub(r"\D", "", value.text).lstrip("0")
    if (value.days and value.kind in {"date", "birth_date"}) or value.kind in _NO_PARTS:
        return
    rank = 0 if value.kind in {"mrn", "other", "marker"} else 1
    yield digits, None, 0
    yield digits[::-1][: _LENGTHS[-1]], "the number reversed", 1
    for length in _LENGTHS:
        for start in range(len(digits) - length + 1) if length < len(digits) else ():
            part, at_an_end = digits[start : start + length], start in {0, len(digits) - length}
            # Accession numbers begin with their year, as many honest numbers do.
            if (at_an_end or value.is_main) and not (start == 0 and length < 8 and part.startswith(("19", "20"))):
                yield part, "part of the number", min(rank + (start != len(digits) - length), 2)
