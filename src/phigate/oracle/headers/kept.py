"""Keyed attributes that still have their value, where no text search could safely say so: short, numeric or binary."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace

from phigate.formats.dicom.header import Attribute
from phigate.model.answers import Identifier
from phigate.model.findings import Finding
from phigate.model.tags import path_tags
from phigate.oracle.headers.pair import HeaderPair, Tags, Value, kept_values, values_of

# Safe Harbor gathers all ages from here on into one, which a tool writes as 090Y.
OLDEST_AGE_YEARS = 90


def check_kept(pair: HeaderPair, identifiers: Iterable[Identifier], found: Collection[Finding]) -> Iterator[Finding]:
    """`identifiers` is the source's key. An attribute that has a leak in `found` gets no second finding."""
    reported = {finding.tag for finding in found if finding.export == pair.index and finding.code == "text_found"}
    # A value may have been moved, as into the Original Attributes Sequence.
    paths_by_tag: dict[int, list[Tags]] = defaultdict(list)
    for tags in pair.after:
        paths_by_tag[tags[-1]].append(tags)
    for position, identifier in enumerate(identifiers):
        if identifier.tag is None or identifier.box or identifier.kind == "time":
            continue
        planted = path_tags(identifier.tag)
        for tags in paths_by_tag[planted[-1]]:
            if (tags == planted or tags not in pair.before) and _is_kept(identifier, pair, planted, pair.after[tags]):
                finding = pair.finding("attribute_kept", tags)
                if finding.tag not in reported:
                    yield replace(finding, identifier=position, kind=identifier.kind)


def years_of(attribute: Attribute) -> int:
    """An age's whole years, or 0 for anything else."""
    years = attribute.text.upper().removesuffix("Y") if attribute.vr == "AS" else ""
    return int(years) if years.isdecimal() and len(years) <= 3 else 0


def _is_kept(identifier: Identifier, pair: HeaderPair, planted: Tags, after: list[Attribute]) -> bool:
    before = pair.before.get(planted, [])
    if any(attribute.vr == "AS" for attribute in before):
        # A year more or less is still an age over 89.
        return any(years_of(attribute) > OLDEST_AGE_YEARS for attribute in after)
    if not (kept := kept_values(before, after)):
        return False
    # Other items of the sequence may have values of their own, which identify nobody.
    holders = {value for value in values_of(before) if _holds(value, identifier.text)}
    return not holders or not holders.isdisjoint(kept)


def _holds(value: Value, text: str) -> bool:
    return text.encode() in value if isinstance(value, bytes) else text in str(value)
