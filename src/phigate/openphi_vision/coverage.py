"""What a run tested and what it did not: kinds, Safe Harbor classes, attributes, formats, places and conditions."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal, get_args

from phigate.formats.read import sniff
from phigate.model.answers import Identifier
from phigate.model.cases import VisionCase
from phigate.model.conditions import CONDITIONS
from phigate.model.file_formats import INPUT_FORMATS
from phigate.model.findings import Effect, Finding
from phigate.model.kinds import KINDS, OTHER, SAFE_HARBOR
from phigate.model.places import PLANTED_PLACES
from phigate.model.ps3_15 import attribute_rules, rule_for
from phigate.model.record import Record
from phigate.model.tags import path_tags
from phigate.oracle.rules import OracleRules

Aspect = Literal["kinds", "safe_harbor", "attributes", "formats", "places", "conditions"]
# From worst to best. `allowed` was left in, or not looked for, because the policy allows it.
Outcome = Literal["leaked", "not_assessed", "allowed", "clean"]
CaseCoverage = Mapping[Aspect, Mapping[Outcome, tuple[str, ...]]]

_WORST_FIRST: tuple[Outcome, ...] = get_args(Outcome)
_CLASS_BY_KIND = {kind: name for name, kinds in SAFE_HARBOR.items() for kind in kinds}


class AspectCoverage(Record):
    """The terms of one aspect. Each that was planted is also under the worst outcome that it had."""

    planted: tuple[str, ...]
    not_planted: tuple[str, ...]
    leaked: tuple[str, ...]
    not_assessed: tuple[str, ...]
    allowed: tuple[str, ...]
    clean: tuple[str, ...]


def case_coverage(case: VisionCase, findings: Sequence[Finding], rules: OracleRules, *, judged: bool) -> CaseCoverage:
    """An identifier is clean only if nothing in its case was left unassessed."""
    own = [finding for finding in findings if finding.source_case is None]
    leaked = {(finding.asset, finding.identifier) for finding in own if finding.leaks}
    excused = {(finding.asset, finding.identifier) for finding in own if finding.exempt}
    whole = judged and not any(finding.counts_as(Effect.UNASSESSED) for finding in findings)
    outcomes: dict[Aspect, dict[Outcome, set[str]]] = defaultdict(lambda: defaultdict(set))
    for asset, (file, key) in enumerate(zip(case.request.assets, case.answers, strict=True)):
        file_format = sniff(file.payload).replace("dicomdir", "dicom")
        for position, identifier in enumerate(key.identifiers):
            unchecked = identifier.kind == "time" and rules.profile_options is None
            index = asset, position
            holds = index in leaked, not (whole or unchecked), unchecked or index in excused, True
            for aspect, term in _terms(identifier, file_format, unchecked=unchecked):
                outcomes[aspect][_WORST_FIRST[holds.index(True)]].add(term)
    return {aspect: _worst(by_outcome) for aspect, by_outcome in outcomes.items()}


def run_coverage(cases: Iterable[CaseCoverage]) -> dict[Aspect, AspectCoverage]:
    known: dict[Aspect, Iterable[str]] = {
        "kinds": (kind for kind in KINDS if kind != OTHER),
        "safe_harbor": SAFE_HARBOR,
        "attributes": sorted(attribute_rules()),
        "formats": INPUT_FORMATS,
        "places": PLANTED_PLACES,
        "conditions": CONDITIONS,
    }
    outcomes: dict[Aspect, dict[Outcome, set[str]]] = {aspect: defaultdict(set) for aspect in known}
    for case in cases:
        for aspect, by_outcome in case.items():
            for outcome, terms in by_outcome.items():
                outcomes[aspect][outcome].update(terms)
    for outcome, kinds in outcomes["kinds"].items():
        outcomes["safe_harbor"][outcome] = {_CLASS_BY_KIND[kind] for kind in kinds if kind in _CLASS_BY_KIND}
    return {aspect: _coverage(outcomes[aspect], terms) for aspect, terms in known.items()}


def _coverage(by_outcome: Mapping[Outcome, set[str]], known: Iterable[str]) -> AspectCoverage:
    planted = set().union(*by_outcome.values())
    terms = {str(outcome): () for outcome in _WORST_FIRST} | _worst(by_outcome)
    return AspectCoverage(
        planted=tuple(sorted(planted)), not_planted=tuple(term for term in known if term not in planted), **terms
    )


def _worst(by_outcome: Mapping[Outcome, set[str]]) -> dict[Outcome, tuple[str, ...]]:
    """Each term under its worst outcome alone."""
    taken: set[str] = set()
    worst = {}
    for outcome in _WORST_FIRST:
        if terms := by_outcome.get(outcome, set()) - taken:
            worst[outcome] = tuple(sorted(terms))
            taken |= terms
    return worst


def _terms(identifier: Identifier, file_format: str, *, unchecked: bool) -> Iterator[tuple[Aspect, str]]:
    yield "kinds", identifier.kind
    rows = _table_rows(identifier.tag) if identifier.tag else []
    # A time of day that may stay says nothing of the sequence, place or format that it is in.
    yield from (("attributes", row) for row in (rows[-1:] if unchecked else rows))
    if not unchecked:
        yield "places", identifier.place
        yield from (("conditions", condition) for condition in identifier.conditions)
        if file_format in INPUT_FORMATS:
            yield "formats", file_format


@lru_cache(maxsize=4096)
def _table_rows(path: str) -> list[str]:
    """The rows of PS3.15's Table E.1-1 for an attribute and for the sequences around it."""
    return [rule.key for tag in path_tags(path) if (rule := rule_for(tag))]
