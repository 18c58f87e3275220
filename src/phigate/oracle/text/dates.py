"""Dates in any ordinary spelling: burned in as "14 mars 2024", one sits in a header as 20240314."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date

from phigate.model.folding import fold

# English, French, Spanish, German, Italian, Portuguese and Dutch.
_MONTHS = (
    "january janvier enero januar gennaio janeiro januari",
    "february fevrier febrero februar febbraio fevereiro februari",
    "march mars marzo marz marco maart mrt",
    "april avril abril aprile",
    "may mai mayo maggio maio mei",
    "june juin junio juni giugno junho",
    "july juillet julio juli luglio julho",
    "august aout agosto augustus",
    "september septembre septiembre setiembre settembre setembro",
    "october octobre octubre oktober ottobre outubro",
    "november novembre noviembre novembro",
    "december decembre diciembre dezember dicembre dezembro",
)
_MONTH_BY_WORD = {
    name[:length]: str(number)
    for number, names in reversed(list(enumerate(_MONTHS, 1)))
    for name in names.split()
    for length in (3, 4, 5, None)
}
_JOIN = r"(?:[\s,./_'’-]|\b(?:del?|of|the)\b){0,6}"
_DAY = r"(\d{1,2})(?:st|nd|rd|th|er|o)?"
_MONTH = f"({'|'.join(sorted(_MONTH_BY_WORD, key=len, reverse=True))})"
_YEAR = r"(\d{4}|\d\d(?!\d))"
# Each is a lookahead, so that a number before a date can't hide it.
_DAY_FIRST = re.compile(rf"(?<!\d)(?={_DAY}{_JOIN}{_MONTH}{_JOIN}{_YEAR})")
_MONTH_FIRST = re.compile(rf"(?={_MONTH}{_JOIN}(?:{_DAY}(?!\d)|(\d\d)){_JOIN}{_YEAR})")
_YEAR_FIRST = re.compile(rf"(?<!\d)(?=(\d{{4}}|\d\d(?=[-/_][a-z]{{3}}[-/_]\d\d(?!\d))){_JOIN}{_MONTH}{_JOIN}(\d\d?))")
# As ctime writes it: "Mar 14 10:11:12 UTC 2024".
_YEAR_AFTER_TIME = re.compile(rf"{_MONTH}\s+(\d\d?)\s+\d\d?:\d\d(?::\d\d)?\s+(?:\S{{1,6}}\s+)?(\d{{4}})")
# Siemens scanners end a UID with 300000, the date without its century, the time and a counter.
_IN_SIEMENS_UID = re.compile(r"\.300000(\d\d)(\d\d)(\d\d)\d{6}")
_GAP = r"(?:\s?[-./\\:_,^年月년월–]\s?|\s)"
_WITH_CENTURY = re.compile(
    rf"(?<!\d)(?=(?:(\d{{4}}){_GAP}(\d\d?){_GAP}(\d\d?)|(\d\d?){_GAP}(\d\d?){_GAP}(\d{{4}}))(?:\d{{4}}|\d{{6}})?(?!\d))"
)
# With no century, 1.4.21 is a version and 10:11:12 is a time.
_NO_CENTURY = re.compile(r"(?<!\d)(?=(\d\d?)([-/_])(\d\d?)\2(\d\d?)(?!\d)|(?<!\d\.)(\d\d)\.(\d\d)\.(\d\d)(?!\.?\d))")
# Eight digits, alone or before a time of day.
_COMPACT = re.compile(r"(?<!\d)(\d{8})(?:(?:[01]\d|2[0-3])(?:[0-5]\d(?:[0-5]\d\d{0,6})?)?)?(?!\d)")
_ANY_MONTH = re.compile("|".join(word for word in _MONTH_BY_WORD if len(word) == 3))
_THREE_NUMBERS = re.compile(r"\d\D{1,3}\d\d?\D{1,3}\d")


def dates_in(folded: str) -> set[date]:
    """Every date that the text can be read to hold. 03/04/24 is several."""
    days = set()
    for year, month, day in _year_month_day(folded):
        for full_year in (year,) if len(year) == 4 else (f"19{year}", f"20{year}") if len(year) == 2 else ():
            with suppress(ValueError):
                days.add(date(int(full_year), int(month), int(day)))
    return {day for day in days if 1800 <= day.year < 2200}


def compact_dates(folded: str) -> set[date]:
    """The dates of a DA or DT value, which has one order only."""
    days = set()
    for digits in re.findall(r"(?<![\d.+])\d{8}", folded):
        with suppress(ValueError):
            days.add(date.fromisoformat(digits))
    return days


def readings(text: str, certain: Iterable[date] = ()) -> set[date]:
    """The dates that an identifier's text stands for. If one of them is `certain`, the others are dropped."""
    folded = fold(text)
    days = (len(folded) == 8 and compact_dates(folded)) or dates_in(folded)
    return days.intersection(certain) or days


def certain_dates(texts: Iterable[str]) -> set[date]:
    """The dates of those texts that can be read in only one way."""
    return {day for days in map(readings, texts) if len(days) == 1 for day in days}


def date_spellings(text: str, certain: set[date]) -> set[str]:
    """Spellings of a date without separators, to find in a reading that may have lost them."""
    spellings = set()
    for day in readings(text, certain):
        english, french, spanish = _MONTHS[day.month - 1].split()[:3]
        spellings |= {f"{day:%Y%m%d}", f"{day:%d%m%Y}", f"{day:%m%d%Y}"}
        for number in {str(day.day), f"{day.day:02}"}:
            spellings |= {f"{number}{month}{day.year}" for month in (english, english[:3], french, f"de{spanish}de")}
            spellings |= {f"{month}{number}{day.year}" for month in (english, english[:3])}
    return spellings


def _year_month_day(folded: str) -> Iterator[tuple[str, str, str]]:
    for digits in _COMPACT.findall(folded):
        yield digits[:4], digits[4:6], digits[6:]
        yield digits[4:], digits[2:4], digits[:2]
        yield digits[4:], digits[:2], digits[2:4]
    yield from _IN_SIEMENS_UID.findall(folded)
    if _THREE_NUMBERS.search(folded):
        for year, month, day, first, second, last in _WITH_CENTURY.findall(folded):
            yield from [(year, month, day)] if year else [(last, first, second), (last, second, first)]
        for groups in _NO_CENTURY.findall(folded):
            first, second, last = filter(str.isdigit, groups)
            yield from [(last, first, second), (last, second, first), (first, second, last)]
    if _ANY_MONTH.search(folded):
        yield from ((year, _MONTH_BY_WORD[month], day) for day, month, year in _DAY_FIRST.findall(folded))
        yield from ((year, _MONTH_BY_WORD[month], a or b) for month, a, b, year in _MONTH_FIRST.findall(folded))
        yield from ((year, _MONTH_BY_WORD[month], day) for year, month, day in _YEAR_FIRST.findall(folded))
        yield from ((year, _MONTH_BY_WORD[month], day) for month, day, year in _YEAR_AFTER_TIME.findall(folded))
