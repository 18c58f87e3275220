"""Counting an audit's results into its gates and its report."""

import hashlib
import json
from collections.abc import Iterator
from dataclasses import replace
from typing import Any

from phigate.audit.report import AuditReport, OriginalCounts, PatientRates, ReleaseCounts, ReviewCounts, Total
from phigate.audit.results import VERDICTS, Results
from phigate.model.digests import digest_json, digest_source
from phigate.model.findings import MEANINGS, Effect, Finding
from phigate.model.gate import Gate, none_of, some_of
from phigate.openphi_vision.assemble import harness_digest
from phigate.openphi_vision.gates import birthdays_by_chance, gate_results, under_ceiling
from phigate.openphi_vision.policy import VisionGatePolicy
from phigate.openphi_vision.report import digest_report
from phigate.stats import Rate

_MOST_TOTALS, _MOST_DETAILS = 1000, 20
_BURNED_IN = ", ".join(f"'{code}'" for code, meaning in MEANINGS.items() if meaning.effect is Effect.BURNED_IN)
_WITH_FILES = "FROM findings JOIN release ON file = release.id"
_PATIENTS = "SELECT count(DISTINCT patient)"
_LEAK, _DAMAGED = VERDICTS.index("leak"), VERDICTS.index("damaged")
# Files that have the very same picture stand in for each other.
WITHHELD = """
SELECT id, name FROM (
    SELECT id, name, exports,
        row_number() OVER (same ORDER BY exports DESC, id) > sum(exports) OVER (PARTITION BY picture_or_id) AS left_over
    FROM (
        SELECT id, name, coalesce(nullif(picture, 0), id + 0.5) AS picture_or_id, coalesce(exports, 0) AS exports
        FROM originals LEFT JOIN (SELECT original, count(*) AS exports FROM pairs GROUP BY original) ON original = id
        WHERE problem IS NULL)
    WINDOW same AS (PARTITION BY picture_or_id))
WHERE left_over AND NOT exports
"""


def audit_digest() -> str:
    """A digest of all the code that an audit's verdict depends on."""
    return digest_json([harness_digest(), digest_source("audit", "text_finder", "redactor/language")])


def build_report(results: Results | None, policy: VisionGatePolicy, *, interrupted: bool) -> AuditReport:
    """With no results, the audit has not got as far as the release."""
    count = results.count if results else lambda query, *values: 0

    def rows(query: str) -> Iterator[Any]:
        return iter(results.database.execute(query) if results else ())

    originals = OriginalCounts(
        files=count("SELECT count(*) FROM originals"),
        patients=count(f"{_PATIENTS} FROM originals WHERE length(patient)"),
        identifiers=count("SELECT sum(identifiers) FROM originals") + count("SELECT sum(drawn) FROM release"),
        withheld=count(f"SELECT count(*) FROM ({WITHHELD})"),
        unreadable=count("SELECT count(problem) FROM originals"),
    )
    release = ReleaseCounts(
        files=count("SELECT count(*) FROM release"),
        verdicts=dict.fromkeys(VERDICTS, 0)
        | dict(rows("SELECT verdict, count(*) FROM release WHERE verdict > '' GROUP BY 1")),
        patients=count(f"{_PATIENTS} FROM release"),
        without_original=count("SELECT count(*) FROM findings WHERE code = 'no_original'"),
        pictures=count("SELECT sum(pictures) FROM release"),
        pictures_read=count("SELECT sum(pictures_read) FROM release"),
        head_scans=count("SELECT count(DISTINCT head_scan) FROM pairs JOIN originals ON original = id"),
    )
    choices = dict(rows("SELECT choice, count(*) FROM groups JOIN decisions USING (id) GROUP BY choice"))
    undecided = count("SELECT count(*) FROM groups WHERE id NOT IN (SELECT id FROM decisions)")
    review = ReviewCounts(undecided=undecided, kept=choices.get("keep", 0), pulled=choices.get("pull", 0))
    by_patient = "SELECT patient FROM release WHERE patient NOT NULL GROUP BY 1"
    settled = "max(verdict IS 'leak') OR min(coalesce(verdict, '') IN ('clean', 'damaged'))"
    assessed = count(f"SELECT count(*) FROM ({by_patient} HAVING {settled})")
    burned_in = count(f"{_PATIENTS} {_WITH_FILES} WHERE findings.verdict = {_LEAK} AND code IN ({_BURNED_IN})")
    damaged = count(f"{_PATIENTS} {_WITH_FILES} WHERE findings.verdict = {_DAMAGED}")
    # Only a file with an original can be tested for damage.
    compared = count(f"{_PATIENTS} FROM release WHERE id IN (SELECT file FROM pairs)")
    patients = PatientRates(
        critical_burned_in=Rate.of(burned_in, assessed),
        document_any_phi=Rate.of(count(f"{_PATIENTS} FROM release WHERE verdict = 'leak'"), assessed),
        utility=Rate.of(max(compared - damaged, 0), compared),
    )
    hashes = hashlib.sha256()
    for (digest,) in rows("SELECT digest FROM release WHERE digest NOT NULL ORDER BY digest"):
        hashes.update(digest.encode())
    report = AuditReport(
        passed=False,
        privacy_passed=False,
        interrupted=interrupted,
        originals=originals,
        release=release,
        review=review,
        patients=patients,
        eyesight=Rate.of(count("SELECT sum(found) FROM eyesight"), count("SELECT sum(planted) FROM eyesight")),
        eyesight_pictures=count("SELECT count(*) FROM eyesight WHERE planted"),
        gates=(),
        causes=tuple(_totals(rows(_totals_query("channel, ''")))),
        attributes=tuple(_totals(rows(_totals_query("'metadata', tag", "WHERE tag > ''")))),
        policy=policy,
        harness_digest=audit_digest(),
        policy_digest=policy.digest,
        decisions_digest=digest_json(list(rows("SELECT id, choice FROM decisions ORDER BY id"))),
        release_digest=hashes.hexdigest(),
        report_digest="0" * 64,
    )
    birthdays = (
        count(f"{_PATIENTS} {_WITH_FILES} WHERE code = 'birthday_repeated'"),
        count(f"{_PATIENTS} FROM patient_values WHERE kind = 'birth_date'"),
    )
    return _with_gates(report, birthdays)


def _totals_query(columns: str, condition: str = "") -> str:
    return f"""
    SELECT code, exempt, {columns}, json_group_array(DISTINCT kind), json_group_array(DISTINCT detail),
        count(DISTINCT file) AS files, count(DISTINCT patient) {_WITH_FILES} {condition}
    GROUP BY 1, 2, 3, 4 ORDER BY min(findings.verdict), files DESC, 1, 2, 3, 4 LIMIT {_MOST_TOTALS}"""


def _totals(rows: Iterator[Any]) -> Iterator[Total]:
    for code, exempt, channel, tag, *lists, files, patients in rows:
        kinds, details = (tuple(sorted(filter(None, json.loads(listed)))) for listed in lists)
        finding = Finding(code=code, channel=channel, tag=tag or None, exempt=bool(exempt))
        yield Total(finding=finding, kinds=kinds, details=details[:_MOST_DETAILS], files=files, patients=patients)


def _with_gates(report: AuditReport, birthdays: tuple[int, int]) -> AuditReport:
    privacy, others = _privacy_gates(report), _other_gates(report)
    if birthdays[0]:
        privacy["birthdays"] = birthdays_by_chance(*birthdays, unit="patients")
    if report.policy.maximum_leak_upper_bound is not None:
        others["leak_upper_bound"] = under_ceiling(
            report.patients.document_any_phi, report.policy.maximum_leak_upper_bound
        )
    gates = tuple(gate_results(privacy | others))
    privacy_passed = all(gate.passed for gate in privacy.values())
    gated = replace(report, gates=gates, privacy_passed=privacy_passed, passed=all(gate.passed for gate in gates))
    return replace(gated, report_digest=digest_report(gated.to_json()))


def _privacy_gates(report: AuditReport) -> dict[str, Gate]:
    release, originals, verdicts = report.release, report.originals, report.release.verdicts
    checked, burned_in = sum(verdicts.values()), sum(t.finding.counts_as(Effect.BURNED_IN) for t in report.causes)
    stopped = " before the audit was stopped" if report.interrupted else ""
    # Empty folders and a file manager's litter are nobody's.
    assessed = checked - verdicts["failed"] if release.patients else verdicts["leak"]
    return {
        "complete": none_of(
            abs(release.files - checked) if checked and not report.interrupted else None,
            f"{checked:,} of {release.files:,} files were checked{stopped}; there must be some, and all must be",
        ),
        "critical_burned_in": none_of(
            burned_in if assessed else None,
            f"in {assessed:,} assessed files, {report.patients.critical_burned_in.events:,} patients show an "
            "identifier in a picture; none may",
        ),
        "document_any_phi": none_of(
            verdicts["leak"] if assessed else None,
            f"{verdicts['leak']:,} of {assessed:,} assessed files hold an identifier anywhere; none may",
        ),
        "assessment": none_of(
            verdicts["failed"] if checked else None,
            f"{verdicts['failed']:,} of {checked:,} files could not be assessed; all must be",
        ),
        "text_reviewed": none_of(
            report.review.undecided if checked else None,
            f"{report.review.undecided:,} groups of text await a decision; none may",
        ),
        "originals_read": none_of(
            originals.unreadable if originals.files else None,
            f"{originals.unreadable:,} originals could not be read, so their values were not looked for; all must be",
        ),
        "something_to_find": some_of(
            originals.identifiers,
            f"the originals hold {originals.identifiers:,} identifiers; there must be some",
        ),
    }


def _other_gates(report: AuditReport) -> dict[str, Gate]:
    utility, floor = report.patients.utility, report.policy.minimum_utility_rate
    broken = [total for total in report.causes if total.finding.counts_as(Effect.DAMAGE)]
    # The rate allows for a mask that is now and then too large. Any other damage is a bug, and will recur.
    faults = sum(total.finding.code != "keep_changed" for total in broken)
    return {
        "utility": Gate(
            utility.events if utility.n else None,
            "at least",
            floor * utility.n,
            f"{utility.events:,} of {utility.n:,} patients have no damaged file; at least {floor * 100:g}% must",
        ),
        "files_intact": none_of(
            (faults if floor else 0) if utility.n else None,
            f"{utility.n:,} patients' headers, frames or slides are damaged in {faults:,} ways; they may be in none",
        ),
    }
