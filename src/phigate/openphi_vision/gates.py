"""The gates of a run. Each looks at counts alone, so that an old run can be judged again."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain
from typing import NamedTuple

from phigate.model.findings import Effect, Finding
from phigate.model.gate import Bound, Gate, none_of, some_of
from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import CaseResult, GateResult, Tally
from phigate.stats import Rate, binomial_tail, cases_needed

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


def gate_results(gates: Mapping[str, Gate]) -> list[GateResult]:
    """The records of gates that are on a whole run or audit."""
    return [_result(name, gate) for name, gate in gates.items()]


def _result(name: str, gate: Gate, track: VisionTrack | None = None, *, gated: bool = True) -> GateResult:
    return GateResult(name=name, track=track, passed=gate.passed, gated=gated, sentence=gate.sentence)


def _no_leak(rate: Rate, what: str) -> Gate:
    return none_of(rate.events if rate.n else None, f"{rate.events} of {rate.n} assessed cases {what}; none may")


def _rate_gate(rate: Rate, bound: Bound, limit: float, what: str) -> Gate:
    verb = "may" if bound == "at most" else "must"
    return Gate(rate.rate, bound, limit, f"{rate.events} of {rate.n} cases {what}; {bound} {limit * 100:g}% {verb}")


def track_gates(
    track: VisionTrack, tally: Tally, policy: VisionGatePolicy, *, required: bool, quality_gated: bool
) -> Iterator[GateResult]:
    fewest = policy.minimum_cases_per_track
    gates = {
        "case_count": Gate(tally.n, "at least", fewest, f"{tally.n} cases ran; at least {fewest} must"),
        "critical_burned_in": _no_leak(tally.critical_burned_in, "show an identifier in a picture"),
        "document_any_phi": _no_leak(tally.document_any_phi, "hold an identifier anywhere"),
        "assessment": none_of(
            tally.failed if tally.assessed else None,
            f"{tally.assessed} cases were assessed and {tally.failed} could not be; every export must be",
        ),
        "utility": _rate_gate(tally.utility, "at least", policy.minimum_utility_rate, "kept their clinical content"),
        "quality": _rate_gate(tally.quality, "at least", policy.minimum_quality_rate, "got the right hold decision"),
        "abstention": _rate_gate(tally.abstention, "at most", policy.maximum_abstention_rate, "were abstained on"),
    }
    for name, gate in gates.items():
        gated = required and (quality_gated or name != "quality")
        if name in PRIVACY_GATES and not required:
            # Outside the scope a tool may abstain or fail, but a leak is still a leak.
            gated = name != "assessment" and tally.assessed > 0
        yield _result(name, gate, track, gated=gated)


def run_gates(facts: RunFacts, overall: Tally, policy: VisionGatePolicy) -> list[GateResult]:
    stopped = " before the run was stopped" if facts.interrupted else ""
    gates = {
        "complete": none_of(
            None if facts.interrupted else abs(facts.expected - facts.executed),
            f"{facts.executed} of {facts.expected} cases ran{stopped}; all must",
        ),
        "distinct_cases": none_of(
            facts.duplicates, f"{facts.duplicates} cases repeat another's id or inputs; none may"
        ),
        "claimed_exports": none_of(
            facts.unclaimed, f"{facts.unclaimed} files belong to no case and could not be cleared; none may"
        ),
    }
    if policy.maximum_leak_upper_bound is not None:
        gates["leak_upper_bound"] = under_ceiling(overall.document_any_phi, policy.maximum_leak_upper_bound)
    return gate_results(gates)


def evidence_gates(
    rows: Sequence[CaseResult], policy: VisionGatePolicy, *, quality_gated: bool
) -> Iterator[GateResult]:
    """Gates against passing on nothing, and on what only a whole run shows."""
    planted = sum(n for row in rows for kind, (_, n) in row.identifiers.get("kind", {}).items() if kind != "time")
    gates = {"something_to_find": some_of(planted, f"the cases hold {planted:,} identifiers; there must be some")}
    cases_with = Counter(code for row in rows for code in {finding.code for finding in row.findings})
    if cases_with["withheld"]:
        exported = sum(bool(row.export_digests) for row in rows)
        gates["something_exported"] = some_of(exported, f"{exported} cases have an export; not all may be withheld")
    broken = sum(any(map(_breaks_a_file, row.findings)) or _ruins_a_picture(row) for row in rows)
    if broken and policy.minimum_utility_rate:
        gates["files_intact"] = none_of(
            broken, f"{broken} cases have a damaged header, frame, picture or slide; none may"
        )
    if kept := cases_with["birthday_repeated"]:
        born = sum("00100030" in chain(*(row.coverage or {}).get("attributes", {}).values()) for row in rows)
        gates["birthdays"] = birthdays_by_chance(kept, born)
    yield from gate_results(gates)
    for track in _TRACKS_WITH_HOLDS if quality_gated and policy.minimum_quality_rate else ():
        if track in (policy.required_tracks or VisionTrack):
            holds = sum(row.expected_hold for row in rows if row.track == track)
            gate = some_of(holds, f"{holds} cases were ones to hold; at least one must be, which may take more cases")
            # Where quality was not asked for, the verdict says that no hold was tested, as for a tool that makes none.
            yield _result("hold_tested", gate, track, gated=policy.quality_gate == "always")


def birthdays_by_chance(kept: int, born: int, unit: str = "cases") -> Gate:
    born = max(born, kept)
    sentence = f"{kept} of {born} {unit} kept a birthday; no more may than chance explains"
    return Gate(binomial_tail(kept, born, _CHANCE_OF_A_BIRTHDAY), "at least", _TOO_UNLIKELY, sentence)


def _breaks_a_file(finding: Finding) -> bool:
    """The utility rate allows for a mask that is now and then too large. Any other damage is a bug, and will recur."""
    return finding.counts_as(Effect.DAMAGE) and finding.code not in {"keep_changed", "text_lost"}


def _ruins_a_picture(row: CaseResult) -> bool:
    """No mask that is a little too large changes most of a picture. Wrong colours or a wrong layout do."""
    damaged = {finding.asset for finding in row.findings if finding.code == "keep_changed" and not finding.exempt}
    return any(asset in damaged and (share or 0) > _MOST_OF_A_PICTURE for asset, share in enumerate(row.changed_away))


def additional_cases_needed(leaks: Rate, ceiling: float) -> int:
    return max(cases_needed(ceiling, leaks.events) - leaks.n, 0)


def under_ceiling(leaks: Rate, ceiling: float) -> Gate:
    upper = leaks.confidence_interval_95[1] if leaks.confidence_interval_95 else 1.0
    sentence = f"the leak rate's upper bound is {upper * 100:.4g}%; at most {ceiling * 100:g}% is allowed"
    if upper > ceiling:
        more = additional_cases_needed(leaks, ceiling)
        sentence += f", which takes {more:,} more clean cases ({leaks.n + more:,} in all)"
    return Gate(upper, "at most", ceiling, sentence)
