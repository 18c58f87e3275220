"""Putting the kinds, conditions and places of someone's answer key into phigate's words, so that none holds a name."""

from dataclasses import fields, replace
from functools import cached_property

from phigate.model.answers import AssetKey, Identifier
from phigate.model.cases import VisionCase
from phigate.model.conditions import CONDITIONS
from phigate.model.kinds import KINDS, OTHER, known_kind
from phigate.model.places import PLACES

# A user's own breakdown has numbered groups.
_CONDITIONS = frozenset((*CONDITIONS, *(f"group_{number}" for number in range(100))))


class _RewordedCase(VisionCase):
    """Its digest is that of the case as it was written, which is what stored runs hold."""

    written_digest: str

    @cached_property
    def digest(self) -> str:
        return self.written_digest


def with_known_kinds(case: VisionCase) -> VisionCase:
    if all(map(_is_in_known_words, (item for key in case.answers for item in key.identifiers))):
        return case
    parts = {field.name: getattr(case, field.name) for field in fields(case)}
    parts["answers"] = tuple(map(_reworded, case.answers))
    return _RewordedCase(**parts, written_digest=case.digest)


def _is_in_known_words(item: Identifier) -> bool:
    return item.kind in KINDS and item.place in PLACES and _CONDITIONS.issuperset(item.conditions)


def _reworded(key: AssetKey) -> AssetKey:
    return replace(key, identifiers=tuple(map(_in_known_words, key.identifiers)))


def _in_known_words(item: Identifier) -> Identifier:
    return replace(
        item,
        kind=known_kind(item.kind) or OTHER,
        place=item.place if item.place in PLACES else OTHER,
        conditions=tuple(dict.fromkeys(term if term in _CONDITIONS else OTHER for term in item.conditions)),
    )
