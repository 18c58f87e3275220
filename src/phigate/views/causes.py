"""A run's findings, added up by cause and by DICOM attribute, each with the cases that have it."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable
from typing import NamedTuple

from phigate.model.findings import Effect, Finding
from phigate.views.terms import advise_on_tag, describe_finding, describe_tag, first_few, sentence_case

_Members = list[tuple[str, Finding]]


class Cause(NamedTuple):
    tone: str
    what: str
    particulars: str
    findings: int
    cases: list[str]
    advice: str


def tone_of(finding: Finding) -> str:
    return "fail" if finding.leaks else "soft" if finding.exempt or finding.meaning.effect is Effect.NOTED else "open"


def by_cause(findings: Iterable[tuple[str, Finding]]) -> list[Cause]:
    """Findings of one code in one place, given with their cases' ids. Leaks come first."""
    groups = _grouped(findings, lambda finding: (finding.exempt, finding.code, finding.channel))
    return [
        _cause(members, sentence_case(describe_finding(first)), _labels(members), first.meaning.advice)
        for members in groups
        for _, first in members[:1]
    ]


def by_attribute(findings: Iterable[tuple[str, Finding]]) -> list[Cause]:
    """The findings that count, by tag path. The attributes that leak most often come first."""
    tagged = (member for member in findings if member[1].tag and tone_of(member[1]) != "soft")
    causes = []
    for members in _grouped(tagged, lambda finding: (finding.tag, finding.meaning.effect)):
        first, summaries = members[0][1], Counter(finding.meaning.summary for _, finding in members)
        advice = first.meaning.advice if first.meaning.effect is Effect.DAMAGE else advise_on_tag(first.tag or "")
        causes.append(_cause(members, describe_tag(first.tag or ""), summaries.most_common(1)[0][0], advice))
    return causes


def _grouped(findings: Iterable[tuple[str, Finding]], key: Callable[[Finding], Hashable]) -> list[_Members]:
    groups: dict[Hashable, _Members] = defaultdict(list)
    for member in findings:
        groups[key(member[1])].append(member)
    return sorted(groups.values(), key=lambda members: (_gravity(members[0][1]), -len(members)))


def _gravity(finding: Finding) -> tuple[bool, int]:
    return finding.exempt, 0 if finding.leaks else list(Effect).index(finding.meaning.effect)


def _labels(members: _Members) -> str:
    labels = Counter(
        f"another case's {finding.kind}" if finding.source_case else finding.kind or finding.detail
        for _, finding in members
    )
    return first_few([f"{label} ×{count:,}" for label, count in labels.most_common() if label])


def _cause(members: _Members, what: str, particulars: str, advice: str) -> Cause:
    first = members[0][1]
    cases = list(dict.fromkeys(case_id for case_id, _ in members))
    return Cause(tone_of(first), what, particulars, len(members), cases, "" if first.exempt else advice)
