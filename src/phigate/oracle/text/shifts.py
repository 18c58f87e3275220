"""What an export's new dates say about the old ones: an honest shift, a stated one, or a birthday that was kept."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import date
from typing import NamedTuple

from phigate.oracle.text.dates import compact_dates, dates_in
from phigate.oracle.text.passages import Passage, Role, Spot
from phigate.oracle.text.targets import Value

_BIRTH_DATE = "00100030"
_CUE = re.compile(
    r"shift|offset|jitter|delta|increment|dateinc|moved|subtract|added|decal|desplaz|verschob|earlier|later"
    r"|(?<!\w)[-+] ?(?=\d+ ?(?:d|days?|jours|dias)\b)"
)
_CELL_END = re.compile(r"[,;\t|]")
# A limit is not the shift: "shifted by up to 365 days".
_LIMIT = re.compile(r"(?:up to|at most|at least|max\w*|min\w*|within|between|range|and|to|±|\+/?-)\W{0,3}$")
_AMOUNT = re.compile(r"(?<![\d.,])(\d{1,9})(?:\.0+)?(?![.,]?\d)\W?(week|semaine|semana|sec|hour)?")
_DAYS_IN = {"week": 7, "semaine": 7, "semana": 7, "sec": 1 / 86400, "hour": 1 / 24}
_LONE_NUMBER = re.compile(r"([-+]?)([1-9]\d{1,4}) ?(?:d|days?)?")
_CUE_WITHIN = 40
# So many dates of one attribute don't all keep their month, or their day and month in one year, by chance.
_DATES_THAT_PROVE = 3


class _Change(NamedTuple):
    """An exported date beside a date that the input had in the same attribute."""

    spot: Spot
    new: date
    value: Value
    old: date

    @property
    def days(self) -> int:
        return (self.new - self.old).days


class DateChanges:
    def __init__(self, values: Iterable[Value], passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._dated = [value for value in values if value.days]
        self._old_dates = {day for value in self._dated for day in value.days}
        by_tag = defaultdict(list)
        for value in self._dated:
            for tag in value.tags:
                by_tag[tag].append(value)
        self._changes = [
            _Change(passage.spot, new, value, old)
            for passage in passages
            if passage.spot.role is Role.DATE
            for new in compact_dates(passage.folded) or _leap_day(passage.folded)
            # Keys of 0.1.0 and users' labels name no attribute.
            for value in by_tag.get(passage.spot.tag) or by_tag[None]
            for old in value.days
        ]

    def shifted(self) -> set[tuple[Spot, date]]:
        """The dates that a shift accounts for, though they may land on another date of the case."""
        shifted: set[tuple[Spot, date]] = set()
        changes = [change for change in self._changes if change.spot.tag in change.value.tags]
        while changes:  # once for each patient
            explained = defaultdict(set)
            for change in changes:
                explained[change.days].add(change.new)
            days = max(explained, key=lambda days: (len(explained[days]), days == 0, days))
            if days == 0 or len(explained[days]) < 2:
                break
            shifted |= {(change.spot, change.new) for change in changes if change.days == days}
            changes = [change for change in changes if (change.spot, change.new) not in shifted]
        # A manifest or a report may repeat a new date.
        new_dates = {day for _, day in shifted}
        texts = {passage.spot for passage in self._passages if passage.spot.role is Role.TEXT} if shifted else ()
        return shifted | {(spot, day) for spot in texts for day in new_dates if day in self._old_dates}

    def stated(self) -> Iterator[tuple[Value, Spot]]:
        """Dates that can be worked out, since the exports say how far they were moved."""
        amounts = {days for passage in self._passages if passage.decoded for days in _stated_days(passage)}
        if not amounts:
            return
        written = (
            _Change(passage.spot, new, value, old)
            for passage in self._passages
            if passage.spot.role is Role.TEXT and passage.decoded
            for new in dates_in(passage.folded)
            for value in self._dated
            if value.is_main
            for old in value.days
        )
        yield from ((change.value, change.spot) for change in (*self._changes, *written) if abs(change.days) in amounts)

    def kept_parts(self) -> Iterator[tuple[Value, Spot, str]]:
        """Dates that were rounded to their month, or that lost only their year, with what they kept."""
        by_tag = defaultdict(list)
        for change in self._changes:
            if change.spot.tag in change.value.tags:
                by_tag[change.spot.tag].append(change)
        for changes in by_tag.values():
            new_dates = {change.new for change in changes}
            rules = [("the month was kept", _keeps_the_month)]
            if len({day.year for day in new_dates}) == 1:
                rules.append(("the day and month were kept", _keeps_the_day))
            for detail, keeps in rules if len(new_dates) >= _DATES_THAT_PROVE else ():
                kept = [change for change in changes if keeps(change.old, change.new)]
                if {change.new for change in kept} == new_dates and len({(d.month, d.day) for d in new_dates}) > 1:
                    yield from ((change.value, change.spot, detail) for change in kept if change.days)

    def kept_birthdays(self) -> Iterator[tuple[Value, Spot, bool]]:
        """Birth dates in which only the year changed, and whether that year is a placeholder.

        An honest shift keeps the birthday once in 365 cases. If that is in a round year, other dates moved as far.
        """
        shifts = {change.days for change in self._changes if change.spot.tag != _BIRTH_DATE}
        shifted = {(change.spot, change.new) for change in self._changes if change.days in shifts}
        for spot, new, value, old in self._changes:
            if (spot, new) in shifted and (new - old).days not in shifts:
                continue  # it is another patient's
            same_day = (new.month, new.day) == (old.month, old.day) != (1, 1)
            if spot.tag == _BIRTH_DATE and value.may_be_a_birth_date and same_day and new != old:
                is_round = new.year in {1970, 2000} or not 1910 < new.year < 2100
                yield value, spot, is_round and (spot, new) not in shifted


def _leap_day(folded: str) -> set[date]:
    """29 February in a year that had none is a birthday whose year was replaced. It is read in an early leap year."""
    return {date(1904, 2, 29)} if re.fullmatch(r"\d{4}0229", folded) else set()


def _keeps_the_month(old: date, new: date) -> bool:
    return new in (old.replace(day=1), old.replace(day=15))


def _keeps_the_day(old: date, new: date) -> bool:
    return (new.month, new.day) == (old.month, old.day)


def _stated_days(passage: Passage) -> Iterator[float]:
    folded, spot = passage.folded, passage.spot
    # A number alone in a comment, or with a sign in any text attribute. IDs and makers' own values are numbers anyway.
    alone = spot.tag and spot.role is Role.TEXT and _LONE_NUMBER.fullmatch(folded)
    if alone and (spot.place == "free_text" or (alone[1] and spot.place == "metadata")):
        yield int(alone[2])
    heading, *rows = folded.split("\n")
    for column, title in enumerate(_CELL_END.split(heading) if rows else ()):
        cells = (cell for row in rows for cell in _CELL_END.split(row)[column : column + 1])
        for cell in cells if _CUE.search(title) and not _LIMIT.search(title[:4]) else ():
            if (amount := _AMOUNT.fullmatch(cell.strip(' "+-\r'))) and int(amount[1]):
                yield int(amount[1])
    for cue in _CUE.finditer(folded):
        for amount in _AMOUNT.finditer(folded, max(cue.start() - _CUE_WITHIN, 0), cue.end() + _CUE_WITHIN):
            if int(amount[1]) and not _LIMIT.search(folded[max(amount.start() - 16, 0) : amount.start()]):
                yield round(int(amount[1]) * _DAYS_IN.get(amount[2], 1), 6)
