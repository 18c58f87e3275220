"""Which source each exported DICOM was made from, by content alone."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, product

from phigate.formats.dicom.header import Header
from phigate.oracle.damage.studies.summary import IDENTITIES
from phigate.oracle.headers.actions import row_of
from phigate.oracle.headers.objects import SOP_CLASS, has_picture
from phigate.oracle.headers.pair import STANDARD_UID_ROOT, Tags

Features = frozenset[tuple[Tags, str]]

_STUDY_DATE = 0x00080020
# The file meta group, the character set, and the group in which tools describe their work.
_REWRITTEN_GROUPS, _CHARACTER_SET = {0x0002, 0x0012}, 0x00080005
# For an export that has lost its class. Objects of different classes share far less, and a copy far more.
_LEAST_LIKENESS = 0.6
_LONGEST_FEATURE = 256


def header_features(header: Header) -> Features:
    """The values that no de-identifier has reason to change, with their paths."""
    return frozenset(
        (attribute.tags, text[:_LONGEST_FEATURE])
        for attribute in header.every()
        if not (row_of(attribute.tag) or attribute.tag >> 16 in _REWRITTEN_GROUPS or attribute.tag == _CHARACTER_SET)
        and attribute.tag & 0xFFFF
        and (text := attribute.text)
        and (attribute.vr != "UI" or text.startswith(STANDARD_UID_ROOT))
    )


def likeness(source: Features, export: Features) -> float:
    """From 0 to 1: the share of the export's values that are the source's. A tool may remove what it likes."""
    return len(source & export) / len(export) if export else 0.0


def pair_headers(
    sources: Mapping[int, Header],
    exports: Mapping[int, Header],
    picture_pairs: Collection[tuple[int, int]],
    doubtful: Collection[int] = (),
) -> list[tuple[int, int]]:
    """Each export's one source. Images go by their pixels, as `picture_pairs` has them, and the rest by values.

    So do the `doubtful` sources, whose exports' pixels were too damaged to tell one slice from the next.
    """
    source_features = cache(lambda asset: header_features(sources[asset]))
    export_features = cache(lambda index: header_features(exports[index]))

    def alike(asset: int, index: int) -> float:
        return likeness(source_features(asset), export_features(index))

    candidates = defaultdict(list)
    for asset, index in picture_pairs:
        if asset in sources and index in exports and has_picture(sources[asset]) and has_picture(exports[index]):
            candidates[index].append(asset)
    pairs = [
        (assets[0] if len(assets) == 1 else max(assets, key=lambda asset: alike(asset, index)), index)
        for index, assets in candidates.items()
    ]
    unsure = [(asset, index) for asset, index in pairs if asset in doubtful]
    pairs = [(asset, index) for asset, index in pairs if asset not in doubtful]
    renamed = _renamed(sources, exports, pairs)
    source_ties = cache(lambda asset: [renamed[old] for old in _names(sources[asset]) if old in renamed])
    export_names = cache(lambda index: _names(exports[index]))
    scores = {
        (asset, index): (same_class, alike(asset, index) + _linked(source_ties(asset), export_names(index)))
        for asset, index in chain(
            product(_pictureless(sources), _pictureless(exports)),
            product((asset for asset, _ in unsure), (index for _, index in unsure)),
        )
        if (same_class := sources[asset].text(SOP_CLASS) == exports[index].text(SOP_CLASS))
        or alike(asset, index) >= _LEAST_LIKENESS
        or (asset, index) in unsure
    }
    return sorted(pairs + list(_best_first(sorted(scores, key=scores.__getitem__, reverse=True))))


def _pictureless(headers: Mapping[int, Header]) -> list[int]:
    """In order of date, which decides between objects that nothing else tells apart."""
    numbers = (number for number, header in headers.items() if not has_picture(header))
    return sorted(numbers, key=lambda number: headers[number].text(_STUDY_DATE))


def _renamed(
    sources: Mapping[int, Header], exports: Mapping[int, Header], pairs: Sequence[tuple[int, int]]
) -> dict[str, set[str]]:
    """What the images' IDs and UIDs became."""
    renamed = defaultdict(set)
    for asset, index in pairs:
        for tag in IDENTITIES:
            if old := sources[asset].text(tag):
                renamed[old].add(exports[index].text(tag))
    return renamed


def _linked(ties: Sequence[set[str]], names: set[str]) -> float:
    """From 0 to 1: the share of the source's ties to images that the export has to theirs."""
    return sum(not tie.isdisjoint(names) for tie in ties) / len(ties) if ties else 0.0


def _names(header: Header) -> set[str]:
    return {item.text for item in header.every() if item.vr == "UI" or item.tag in IDENTITIES}


def _best_first(ranked: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """One export for each source, and then any copies."""
    assets: set[int] = set()
    indexes: set[int] = set()
    for copies in (False, True):
        for asset, index in ranked:
            if index not in indexes and (copies or asset not in assets):
                assets.add(asset)
                indexes.add(index)
                yield asset, index
