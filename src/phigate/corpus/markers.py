"""Finding the IDs that belong to one case alone, for a key that does not declare them."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence

from phigate.model.answers import AssetKey
from phigate.model.folding import letters_and_digits

_SHORTEST = 8
_FEWEST_DIGITS = 4
# Values of these kinds repeat between patients, by chance or because they share a hospital.
_SHARED_KINDS = {
    *("name", "clinician", "date", "birth_date", "time", "age", "address", "institution"),
    *("phone", "fax", "url", "ip_address", "device_id"),
}
_DATE = re.compile(r"(19|20)\d\d[01]\d[0-3]\d|[0-3]\d[0-3]\d(19|20)\d\d")


def unique_markers(cases: Callable[[], Iterable[Sequence[AssetKey]]]) -> list[tuple[str, ...]]:
    """For each case, its long ID-like identifiers that no other case's key holds, even inside a longer text.

    `cases` is called twice, so that the keys need not all be in memory.
    """
    candidates = [_id_like(assets) for assets in cases()]
    owners: dict[str, dict[str, int]] = defaultdict(dict)
    for number, texts in enumerate(candidates):
        for folded in map(letters_and_digits, texts):
            owners[folded[:_SHORTEST]][folded] = number
    shared = set()
    for number, assets in enumerate(cases()):
        for text in _all_texts(assets):
            for start in range(len(text) - _SHORTEST + 1):
                near = owners.get(text[start : start + _SHORTEST], {})
                shared |= {value for value, owner in near.items() if owner != number and text.startswith(value, start)}
    return [tuple(text for text in texts if letters_and_digits(text) not in shared) for texts in candidates]


def _id_like(assets: Sequence[AssetKey]) -> list[str]:
    texts = (item.text for asset in assets for item in asset.identifiers if item.kind not in _SHARED_KINDS)
    return [text for text in dict.fromkeys(texts) if _is_id_like(letters_and_digits(text))]


def _is_id_like(folded: str) -> bool:
    return len(folded) >= _SHORTEST and sum(map(str.isdigit, folded)) >= _FEWEST_DIGITS and not _DATE.fullmatch(folded)


def _all_texts(assets: Sequence[AssetKey]) -> set[str]:
    identifiers = {letters_and_digits(item.text) for asset in assets for item in asset.identifiers}
    return identifiers | {letters_and_digits(item.text) for asset in assets for item in asset.keep}
