"""Keyed attributes that still have their value, where no text search could safely say so: short, numeric or binary."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from phigate.formats.dicom.header import Attribute
from phigate.model.answers import Identifier
from phigate.model.findings import Finding
from phigate.model.tags import path_tags, tag_path
from phigate.oracle.headers.pair import HeaderPair, Tags, Value, kept_values, values_of

# Safe Harbor gathers all ages from here on into one, which a tool writes as 090Y.
OLDEST_AGE_YEARS = 90
# Identifiers with their positions in the key.
_Planted = list[tuple[int, Identifier]]


def check_kept(pair: HeaderPair, identifiers: Iterable[Identifier], found: Collection[Finding]) -> Iterator[Finding]:
    """`identifiers` is the source's key. An attribute that has a leak in `found` gets no second finding."""
    reported = {finding.tag for finding in found if finding.export == pair.index and finding.code == "text_found"}
    # A value may have been moved, as into the Original Attributes Sequence.
    nested: dict[int, list[Tags]] = defaultdict(list)
    for tags in [tags for tags in pair.after if len(tags) > 1]:
        nested[tags[-1]].append(tags)
    planted_at: dict[str, _Planted] = defaultdict(list)
    for position, identifier in enumerate(identifiers):
        if identifier.tag and not identifier.box and identifier.kind != "time":
            planted_at[identifier.tag].append((position, identifier))
    for path, planted in planted_at.items():
        home = path_tags(path)
        for tags in (home[-1:], *nested.get(home[-1], ())):
            is_its_place = tags in pair.after and (tags == home or tags not in pair.before)
            if is_its_place and not (reported and tag_path(tags) in reported):
                for position, identifier in _kept(planted, pair.before.get(home, []), pair.after[tags]):
                    yield replace(pair.finding("attribute_kept", tags), identifier=position, kind=identifier.kind)


def years_of(attribute: Attribute) -> int:
    """An age's whole years, or 0 for anything else."""
    years = attribute.text.upper().removesuffix("Y") if attribute.vr == "AS" else ""
    return int(years) if years.isdecimal() and len(years) <= 3 else 0


def _kept(planted: _Planted, before: list[Attribute], after: list[Attribute]) -> _Planted:
    if any(attribute.vr == "AS" for attribute in before):
        # A year more or less is still an age over 89.
        return planted if any(years_of(attribute) > OLDEST_AGE_YEARS for attribute in after) else []
    if not (kept := kept_values(before, after)):
        return []
    # Other items of the sequence may have values of their own, which identify nobody.
    still_there, gone = _joined(kept), _joined(set(values_of(before)) - kept)
    return [(n, item) for n, item in planted if item.text.encode() in still_there or item.text.encode() not in gone]


def _joined(values: Iterable[Value]) -> bytes:
    return b"\0".join(value if isinstance(value, bytes) else str(value).encode() for value in values)
