"""A date's other spellings: burned in as "14 mars 2024", it sits in a header as 20240314."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import date

from phigate.oracle.text.folding import fold

_MONTHS = (
    ("january", "janvier", "enero"),
    ("february", "fevrier", "febrero"),
    ("march", "mars", "marzo"),
    ("april", "avril", "abril"),
    ("may", "mai", "mayo"),
    ("june", "juin", "junio"),
    ("july", "juillet", "julio"),
    ("august", "aout", "agosto"),
    ("september", "septembre", "septiembre"),
    ("october", "octobre", "octubre"),
    ("november", "novembre", "noviembre"),
    ("december", "decembre", "diciembre"),
)


def certain_dates(texts: Iterable[str]) -> set[date]:
    """The dates of those texts that can be read in only one way."""
    readings = (set(_readings(fold(text))) for text in texts)
    return {day for days in readings if len(days) == 1 for day in days}


def date_spellings(text: str, certain: set[date]) -> set[str]:
    """Spellings of the date without separators. 03/04/2024 means two dates, unless one of them is `certain`."""
    spellings = set()
    days = set(_readings(fold(text)))
    for day in days & certain or days:
        english, french, spanish = _MONTHS[day.month - 1]
        spellings |= {f"{day:%Y%m%d}", f"{day:%d%m%Y}", f"{day:%m%d%Y}"}
        for number in {str(day.day), f"{day.day:02}"}:
            spellings |= {f"{number}{month}{day.year}" for month in (english, english[:3], french, f"de{spanish}de")}
            spellings |= {f"{month}{number}{day.year}" for month in (english, english[:3])}
    return spellings


def _readings(folded: str) -> Iterator[date]:
    numbers = re.findall(r"\d+", folded)
    named = [
        str(number)
        for word in re.findall("[a-z]{3,}", folded)
        for number, names in enumerate(_MONTHS, 1)
        if any(name.startswith(word) for name in names)
    ]
    orders: list[tuple[str, str, str]] = []
    if named and len(numbers) >= 2:
        orders = [(numbers[1], named[0], numbers[0]), (numbers[0], named[0], numbers[1])]
    elif numbers and len(digits := numbers[0]) >= 8:
        orders = [(digits[:4], digits[4:6], digits[6:8])]
    elif len(numbers) >= 3:
        first, second, third = numbers[:3]
        orders = [(first, second, third), (third, second, first), (third, first, second)]
    for year, month, day in orders:
        if len(year) == 4:
            with suppress(ValueError, OverflowError):
                yield date(int(year), int(month), int(day))
