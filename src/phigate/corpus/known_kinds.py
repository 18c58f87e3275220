"""Putting the kinds in someone's own answer key into phigate's words, so that none can carry a name into a report."""

from dataclasses import fields, replace
from functools import cached_property

from phigate.model.answers import AssetKey
from phigate.model.cases import VisionCase
from phigate.model.kinds import KINDS, OTHER, known_kind


class _RewordedCase(VisionCase):
    """Its digest is that of the case as it was written, which is what stored runs hold."""

    written_digest: str

    @cached_property
    def digest(self) -> str:
        return self.written_digest


def with_known_kinds(case: VisionCase) -> VisionCase:
    if all(item.kind in KINDS for key in case.answers for item in key.identifiers):
        return case
    parts = {field.name: getattr(case, field.name) for field in fields(case)}
    parts["answers"] = tuple(map(_reworded, case.answers))
    return _RewordedCase(**parts, written_digest=case.digest)


def _reworded(key: AssetKey) -> AssetKey:
    identifiers = (replace(item, kind=known_kind(item.kind) or OTHER) for item in key.identifiers)
    return replace(key, identifiers=tuple(identifiers))
