"""The gates. Each looks at counts alone, so that an old run can be judged again."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from phigate.model.findings import Effect, Finding
from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult, GateResult, Tally
from phigate.stats import Rate, binomial_tail, cases_needed

Reading = tuple[bool, str]
PRIVACY_GATES = ("critical_burned_in", "document_any_phi", "assessment")
NOT_PRIVACY_GATES = {"utility", "quality", "abstention", "hold_tested", "files_intact"}
_TRACKS_WITH_HOLDS = (VisionTrack.OCR_CONFLICT, VisionTrack.CROSS_DOCUMENT)
_CHANCE_OF_A_BIRTHDAY = 1 / 365
_TOO_UNLIKELY = 1e-4
_MOST_OF_A_PICTURE = 0.5


class RunFacts(NamedTuple):
    expected: int
    executed: int
    interrupted: bool
    duplicates: int
    unclaimed: int


def _no_leak(rate: Rate, what: str) -> Reading:
    return rate.n > 0 and rate.events == 0, f"{rate.events} of {rate.n} assessed cases {what}; none may"


def _at_least(rate: Rate, floor: float, what: str) -> Reading:
    met = rate.rate is not None and rate.rate >= floor
    return met, f"{rate.events} of {rate.n} cases {what}; at least {floor * 100:g}% must"


def _at_most(rate: Rate, ceiling: float, what: str) -> Reading:
    met = rate.rate is not None and rate.rate <= ceiling
    return met, f"{rate.events} of {rate.n} cases {what}; at most {ceiling * 100:g}% may"


TRACK_GATES: Mapping[str, Callable[[Tally, VisionGatePolicy], Reading]] = {
    "case_count": lambda t, p: (
        t.n >= p.minimum_cases_per_track,
        f"{t.n} cases ran; at least {p.minimum_cases_per_track} must",
    ),
    "critical_burned_in": lambda t, _: _no_leak(t.critical_burned_in, "show an identifier in a picture"),
    "document_any_phi": lambda t, _: _no_leak(t.document_any_phi, "hold an identifier anywhere"),
    "assessment": lambda t, _: (
        t.assessed > 0 and t.failed == 0,
        f"{t.assessed} cases were assessed and {t.failed} could not be; every export must be",
    ),
    "utility": lambda t, p: _at_least(t.utility, p.minimum_utility_rate, "kept their clinical content"),
    "quality": lambda t, p: _at_least(t.quality, p.minimum_quality_rate, "got the right hold decision"),
    "abstention": lambda t, p: _at_most(t.abstention, p.maximum_abstention_rate, "were abstained on"),
}


def track_gates(
    track: VisionTrack, tally: Tally, policy: VisionGatePolicy, *, required: bool, quality_gated: bool
) -> Iterator[GateResult]:
    for name, gate in TRACK_GATES.items():
        passed, sentence = gate(tally, policy)
        gated = required and (quality_gated or name != "quality")
        if name in PRIVACY_GATES and not required:
            # Outside the scope a tool may abstain or fail, but a leak is still a leak.
            gated = name != "assessment" and tally.assessed > 0
        yield GateResult(name=name, track=track, passed=passed, gated=gated, sentence=sentence)


def run_gates(facts: RunFacts, overall: Tally, policy: VisionGatePolicy) -> Iterator[GateResult]:
    complete = facts.executed == facts.expected and not facts.interrupted
    stopped = " before the run was stopped" if facts.interrupted else ""
    readings = {
        "complete": (complete, f"{facts.executed} of {facts.expected} cases ran{stopped}; all must"),
        "distinct_cases": (facts.duplicates == 0, f"{facts.duplicates} cases repeat another's id or inputs; none may"),
        "claimed_exports": (
            facts.unclaimed == 0,
            f"{facts.unclaimed} files belong to no case and could not be cleared; none may",
        ),
    }
    if policy.maximum_leak_upper_bound is not None:
        readings["leak_upper_bound"] = under_ceiling(overall.document_any_phi, policy.maximum_leak_upper_bound)
    for name, (passed, sentence) in readings.items():
        yield GateResult(name=name, track=None, passed=passed, gated=True, sentence=sentence)


def evidence_gates(
    rows: Sequence[CaseResult], policy: VisionGatePolicy, *, quality_gated: bool
) -> Iterator[GateResult]:
    """Gates against passing on nothing, and on what only a whole run shows."""
    planted = sum(n for row in rows for kind, (_, n) in row.identifiers.get("kind", {}).items() if kind != "time")
    readings = {"something_to_find": (planted > 0, f"the cases hold {planted:,} identifiers; there must be some")}
    cases_with = Counter(code for row in rows for code in {finding.code for finding in row.findings})
    if cases_with["withheld"]:
        exported = sum(bool(row.export_digests) for row in rows)
        readings["something_exported"] = exported > 0, f"{exported} cases have an export; not all may be withheld"
    broken = sum(any(map(_breaks_a_file, row.findings)) or _ruins_a_picture(row) for row in rows)
    if broken and policy.minimum_utility_rate:
        readings["files_intact"] = (
            False,
            f"{broken} cases have a damaged header, frame, picture or slide; none may",
        )
    if kept := cases_with["birthday_repeated"]:
        born = sum("00100030" in chain(*(row.coverage or {}).get("attributes", {}).values()) for row in rows)
        readings["birthdays"] = birthdays_by_chance(kept, born)
    for name, (passed, sentence) in readings.items():
        yield GateResult(name=name, track=None, passed=passed, gated=True, sentence=sentence)
    for track in _TRACKS_WITH_HOLDS if quality_gated and policy.minimum_quality_rate else ():
        if track in (policy.required_tracks or VisionTrack):
            holds = sum(row.expected_hold for row in rows if row.track == track)
            sentence = f"{holds} cases were ones to hold; at least one must be, which may take more cases"
            # Where quality was not asked for, the verdict says that no hold was tested, as for a tool that makes none.
            gated = policy.quality_gate == "always"
            yield GateResult(name="hold_tested", track=track, passed=holds > 0, gated=gated, sentence=sentence)


def birthdays_by_chance(kept: int, born: int, unit: str = "cases") -> Reading:
    born = max(born, kept)
    by_chance = binomial_tail(kept, born, _CHANCE_OF_A_BIRTHDAY) >= _TOO_UNLIKELY
    return by_chance, f"{kept} of {born} {unit} kept a birthday; no more may than chance explains"


def _breaks_a_file(finding: Finding) -> bool:
    """The utility rate allows for a mask that is now and then too large. Any other damage is a bug, and will recur."""
    return finding.counts_as(Effect.DAMAGE) and finding.code not in {"keep_changed", "text_lost"}


def _ruins_a_picture(row: CaseResult) -> bool:
    """No mask that is a little too large changes most of a picture. Wrong colours or a wrong layout do."""
    damaged = {finding.asset for finding in row.findings if finding.code == "keep_changed" and not finding.exempt}
    return any(asset in damaged and (share or 0) > _MOST_OF_A_PICTURE for asset, share in enumerate(row.changed_away))


def additional_cases_needed(leaks: Rate, ceiling: float) -> int:
    return max(cases_needed(ceiling, leaks.events) - leaks.n, 0)


def under_ceiling(leaks: Rate, ceiling: float) -> Reading:
    upper = leaks.confidence_interval_95[1] if leaks.confidence_interval_95 else 1.0
    sentence = f"the leak rate's upper bound is {upper * 100:.4g}%; at most {ceiling * 100:g}% is allowed"
    if upper <= ceiling:
        return True, sentence
    more = additional_cases_needed(leaks, ceiling)
    return False, f"{sentence}, which takes {more:,} more clean cases ({leaks.n + more:,} in all)"
