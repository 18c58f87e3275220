"""The tables of DICOM PS3.15, Annex E: what the Basic Profile and its options do to each attribute.

X removes, Z empties, D puts in a dummy, U gives a new UID, C cleans and K keeps. Where a row has several, as in X/Z/D,
the attribute's type in its IOD decides.
"""

import csv
from collections.abc import Collection, Mapping
from functools import cache
from importlib.resources import files
from typing import Literal, NamedTuple, get_args

ProfileOption = Literal[
    "retain_safe_private",
    "retain_uids",
    "retain_device_identity",
    "retain_institution_identity",
    "retain_patient_characteristics",
    "retain_longitudinal_full_dates",
    "retain_longitudinal_modified_dates",
    "clean_descriptors",
    "clean_structured_content",
    "clean_graphics",
    "clean_pixel_data",
]
PRIVATE = "PRIVATE"


class Rule(NamedTuple):
    """One row of a table."""

    # Eight hex digits, a repeating group such as 60xx3000, or PRIVATE. For a report item, its code.
    key: str
    name: str
    basic: str
    # The options that change the action, and to what.
    options: Mapping[str, str]
    retired: bool = False

    def action(self, options: Collection[str] = ()) -> str:
        """The action under these options. Where one keeps and another cleans, the attribute is cleaned."""
        return min((self.options[name] for name in options if name in self.options), default=self.basic)


@cache
def attribute_rules() -> Mapping[str, Rule]:
    """Table E.1-1, by key."""
    return {row["tag"]: _rule(row["tag"], row["name"], row) for row in _rows("attributes.csv")}


def rule_for(tag: int) -> Rule | None:
    """The row of Table E.1-1 that covers an attribute."""
    rules, key = attribute_rules(), f"{tag:08X}"
    if tag >> 16 & 1:
        return rules[PRIVATE]
    return rules.get(key) or rules.get(f"{key[:2]}xx{key[4:]}") or rules.get(f"{key[:2]}xxxxxx")


@cache
def content_item_rules() -> Mapping[tuple[str, str, str], Rule]:
    """Table E.3.4-1, by a report item's code value, coding scheme and value type."""
    rows = _rows("content_items.csv")
    return {(row["code"], row["scheme"], row["value_type"]): _rule(row["code"], row["meaning"], row) for row in rows}


@cache
def safe_private_attributes() -> frozenset[tuple[str, int, int]]:
    """Table E.3.10-1: each safe attribute's creator, group, and offset in its block."""
    rows = _rows("safe_private.csv")
    return frozenset((row["creator"], int(row["tag"][1:5], 16), int(row["tag"][8:10], 16)) for row in rows)


def _rule(key: str, name: str, row: Mapping[str, str]) -> Rule:
    options = {option: row[option] for option in get_args(ProfileOption) if row.get(option)}
    return Rule(key, name, row["basic"], options, row.get("retired") == "Y")


def _rows(name: str) -> list[dict[str, str]]:
    return list(csv.DictReader(files(__name__).joinpath(name).read_text("utf-8").splitlines()))
