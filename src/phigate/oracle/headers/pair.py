"""A source's header beside its export's, attribute by attribute."""

import re
from collections.abc import Iterable, Sequence
from functools import cached_property

from phigate.formats.dicom.dictionary import is_private, standard_vrs
from phigate.formats.dicom.elements import PIXEL_TAGS
from phigate.formats.dicom.header import NUMBER_CODES, STRING_VRS, Attribute, DataSet, Header
from phigate.model.findings import Finding
from phigate.model.tags import tag_path

Tags = tuple[int, ...]
# For each tag path, the attribute of each item that has it.
Paths = dict[Tags, list[Attribute]]
Value = str | float | bytes

STANDARD_UID_ROOT = "1.2.840.10008."
# What stands in for a value in a file that was de-identified before. A second tool may write the same.
_STAND_IN = re.compile(r"(?:anon\w*|removed|none|unknown|dummy|[\W_0x]|19000101)*+", re.IGNORECASE)
# The Patient and General Study modules ask for these in every object, so they are emptied and never removed.
_ALWAYS_PRESENT = (
    *(0x00080020, 0x00080030, 0x00080050, 0x00080090, 0x00100010),
    *(0x00100020, 0x00100030, 0x00100040, 0x00200010),
)


class HeaderPair:
    """`asset` and `index` are what findings call the two files."""

    def __init__(self, source: Header, export: Header, asset: int | None = None, index: int | None = None) -> None:
        self.source, self.export, self.asset, self.index = source, export, asset, index
        self.before, self.after = paths_of(source), paths_of(export)

    @cached_property
    def changed(self) -> list[Tags]:
        """The paths of the values that differ in their bytes, or that only one file has. Sequences are left out."""
        before, after = self.before, self.after
        return [tags for tags in before | after if _differ(before.get(tags, ()), after.get(tags, ()))]

    @cached_property
    def changed_sequences(self) -> set[Tags]:
        return {tags[:end] for tags in self.changed for end in range(1, len(tags))}

    @property
    def type_2_removed(self) -> list[int]:
        return [tag for tag in _ALWAYS_PRESENT if tag in self.source and tag not in self.export]

    def finding(self, code: str, tags: Tags, detail: str | None = None) -> Finding:
        return attribute_finding(code, tags, self.asset, self.index, detail)


def attribute_finding(
    code: str, tags: Tags, asset: int | None, export: int | None, detail: str | None = None, kind: str | None = None
) -> Finding:
    if any(map(is_private, tags)):
        place = "private_attribute"
    else:
        place = "sequence" if len(tags) > 1 else "file_meta" if tags[0] >> 16 == 2 else "metadata"
    return Finding(code=code, channel=place, asset=asset, export=export, tag=tag_path(tags), detail=detail, kind=kind)


def paths_of(header: Header) -> Paths:
    """Every attribute but the pixels, each sequence before what is in it."""
    paths: Paths = {}
    _add_paths(paths, header.meta)
    _add_paths(paths, header)
    return paths


def _add_paths(paths: Paths, dataset: DataSet) -> None:
    outer = dataset.tags
    for element in dataset.elements:
        attribute, tag = Attribute(element, dataset), element[0]
        if (tags := (*outer, tag) if outer else (tag,)) in paths:
            paths[tags].append(attribute)
        elif tag not in PIXEL_TAGS:
            paths[tags] = [attribute]
        if element.items:
            for item in attribute.items:
                _add_paths(paths, item)


def values_of(attributes: Iterable[Attribute]) -> list[Value]:
    """The values that are not empty, in a form that another spelling or byte order doesn't change."""
    values: list[Value] = []
    for attribute in attributes:
        if attribute.is_sequence or attribute.is_empty:
            continue
        if attribute.vr in {"OW", "AT"} or len(standard_vrs(attribute.tag)) > 1:
            values.append(_words(attribute))
        elif attribute.vr in NUMBER_CODES or attribute.vr in STRING_VRS:
            values += attribute.numbers or filter(None, attribute.values)
        else:
            values.append(attribute.raw.rstrip(b"\0 "))
    return values


def kept_values(before: Iterable[Attribute], after: Iterable[Attribute]) -> set[Value]:
    """The values that both have, but for those that say nothing of anyone."""
    shared = set(left).intersection(values_of(before)) if (left := values_of(after)) else ()
    return {value for value in shared if value and not (isinstance(value, str) and _says_nothing(value))}


def _words(attribute: Attribute) -> bytes:
    """Implicit encoding doesn't say whether a "US or SS" has a sign, so only its bits can be compared."""
    words = bytearray(attribute.raw)
    if not attribute.element.encoding.little and attribute.vr != "OB" and not len(words) % 2:
        words[::2], words[1::2] = words[1::2], words[::2]
    return bytes(words)


def _says_nothing(value: str) -> bool:
    return value.startswith(STANDARD_UID_ROOT) or bool(_STAND_IN.fullmatch(value))


def _differ(before: Sequence[Attribute], after: Sequence[Attribute]) -> bool:
    """Most paths have one attribute in each file, or in only one."""
    if len(before) == 1 == len(after):
        _, vr, (start, end), encoding, items, _ = before[0].element
        _, new_vr, (new_start, new_end), new_encoding, new_items, _ = after[0].element
        if items is new_items is None and encoding == new_encoding:
            return vr != new_vr or before[0].within.data[start:end] != after[0].within.data[new_start:new_end]
    elif len(before) == 1 and not after:
        return before[0].element.items is None
    return _stored(before) != _stored(after)


def _stored(attributes: Iterable[Attribute]) -> list[tuple[str, bool, bytes]]:
    return [(item.vr, item.element.encoding.little, item.raw) for item in attributes if item.element.items is None]
