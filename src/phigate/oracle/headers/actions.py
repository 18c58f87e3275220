"""Which row of PS3.15's tables speaks for an attribute."""

from collections.abc import Collection
from functools import lru_cache

from phigate.formats.dicom.dictionary import is_private
from phigate.formats.dicom.header import Attribute
from phigate.model.ps3_15 import Rule, content_item_rules, rule_for, safe_private_attributes

_VALUE_TYPE, _CONCEPT_NAME, _CODE, _SCHEME = 0x0040A040, 0x0040A043, 0x00080100, 0x00080102
# Where a report's item keeps its value: date and time, date, time, name, UID, text and number.
ITEM_VALUES = {*range(0x0040A120, 0x0040A125), 0x0040A160, 0x0040A300}

row_of = lru_cache(maxsize=8192)(rule_for)


def report_item_row(attribute: Attribute) -> Rule | None:
    """The row of Table E.3.4-1, if the attribute is the value of a report's item."""
    item = attribute.within
    for concept in item.items(_CONCEPT_NAME)[:1] if attribute.tag in ITEM_VALUES else ():
        return content_item_rules().get((concept.text(_CODE), concept.text(_SCHEME), item.text(_VALUE_TYPE)))
    return None


def nearest_row(attribute: Attribute) -> Rule | None:
    """The attribute's own row, or else that of the innermost sequence around it that has one."""
    row = report_item_row(attribute) or row_of(attribute.tag)
    return row or (nearest_row(attribute.within.parent) if attribute.within.parent else None)


def is_safe_private(attribute: Attribute, creators: Collection[str], options: Collection[str]) -> bool:
    """By its block's creator, or by Table E.3.10-1 under the option that names it."""
    if not is_private(attribute.tag) or not (creator := attribute.creator):
        return False
    if creator in map(str.strip, creators):
        return True
    if "retain_safe_private" not in options:
        return False
    reserves_a_block = attribute.tag & 0xFFFF <= 0xFF
    return reserves_a_block or (creator, attribute.tag >> 16, attribute.tag & 0xFF) in safe_private_attributes()
