"""A case's identifiers as the text search needs them: each value once, with the entries of the key that have it."""

import re
from collections import defaultdict
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property
from typing import NamedTuple

from phigate.model.answers import Identifier
from phigate.model.cases import VisionCase
from phigate.model.findings import Finding
from phigate.model.places import PIXELS
from phigate.oracle.text.dates import certain_dates, readings
from phigate.oracle.text.needles import Needle, name_parts, needles_for
from phigate.oracle.text.passages import Spot

_BIRTH_DATE = "00100030"
# The patient's name, ID and birth date, the study's date and its accession number.
_MAIN_TAGS = {None, "00100010", "00100020", _BIRTH_DATE, "00080020", "00080050"}
_DATE_KINDS = {"date", "birth_date"}


class Target(NamedTuple):
    """An identifier and its indexes in the answer key. A private marker that the key doesn't list has none."""

    asset: int | None
    position: int | None
    identifier: Identifier

    def finding(
        self, spot: Spot, code: str = "text_found", *, detail: str | None = None, source_case: str | None = None
    ) -> Finding:
        return Finding(
            code="text_redrawn" if spot.place == PIXELS and code == "text_found" else code,
            channel=spot.place,
            asset=self.asset,
            identifier=self.position,
            kind=self.identifier.kind,
            source_case=source_case,
            export=spot.export,
            tag=spot.tag,
            detail=detail,
        )


@dataclass(eq=False)
class Value:
    """One private value of a case."""

    kind: str
    text: str = field(repr=False)
    targets: list[Target] = field(repr=False)
    # The dates that it may stand for.
    days: set[date] = field(repr=False)

    @cached_property
    def tags(self) -> set[str | None]:
        return {target.identifier.tag for target in self.targets}

    @property
    def is_main(self) -> bool:
        """Whether it is one of the few values that pseudonyms are made from."""
        return not _MAIN_TAGS.isdisjoint(self.tags)

    @property
    def may_be_a_birth_date(self) -> bool:
        # Keys of 0.1.0 and users' labels call it a date, or nothing.
        return bool(self.days) and (self.kind == "birth_date" or not self.tags.isdisjoint({None, _BIRTH_DATE}))

    @cached_property
    def names(self) -> tuple[str, ...]:
        return () if self.kind in _DATE_KINDS and self.days else name_parts(self.kind, self.text)

    @cached_property
    def needles(self) -> set[Needle]:
        # Dates are read from the text instead, in all their spellings.
        is_a_date = self.days and self.kind in _DATE_KINDS
        return set() if is_a_date or self.age else needles_for(self.kind, self.text)

    @cached_property
    def age(self) -> int | None:
        years = re.fullmatch(r"\D{0,8}(\d{2,3})\D{0,12}", self.text) if self.kind == "age" else None
        return int(years[1]) if years else None


def values_of(case: VisionCase) -> list[Value]:
    targets = [Target(a, i, item) for a, key in enumerate(case.answers) for i, item in enumerate(key.identifiers)]
    listed = {target.identifier.text for target in targets}
    unlisted = [marker for marker in case.private_markers if marker not in listed]
    targets += [Target(None, None, Identifier(kind="marker", text=text, place="metadata")) for text in unlisted]
    same_value = defaultdict(list)
    for target in targets:
        if target.identifier.kind != "time":  # a time of day identifies nobody, and any six digits may be one
            same_value[target.identifier.kind, target.identifier.text].append(target)
    certain = certain_dates(text for kind, text in same_value if kind in _DATE_KINDS)
    return [Value(kind, text, holders, _days(kind, text, certain)) for (kind, text), holders in same_value.items()]


def _days(kind: str, text: str, certain: set[date]) -> set[date]:
    """A label may call a date anything. Only a UID's or a known number's digits are not read as one."""
    if kind in {"uid", "ip_address"} or (
        text.isalnum() and kind not in {*_DATE_KINDS, "other"} and not text.startswith(("19", "20"))
    ):
        return set()
    return readings(text, certain)
