"""What can be judged only once the files are in: whole studies, the user's decisions, and each file's verdict."""

import io
import pickle
from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from operator import itemgetter
from typing import Any

from phigate.audit.decisions import Decision
from phigate.audit.results import VERDICTS, Results
from phigate.model.findings import Finding
from phigate.oracle.damage.studies import summary as summaries
from phigate.oracle.damage.studies.summary import INSTANCE, PATIENT_ID, PATIENT_NAME, SERIES, STUDY, PairSummary
from phigate.oracle.headers.check import check_together
from phigate.oracle.headers.excuses import is_excused
from phigate.oracle.headers.pair import attribute_finding
from phigate.oracle.rules import OracleRules

_LEVELS = {PATIENT_ID: "patient", STUDY: "study", SERIES: "series", INSTANCE: "instance"}
_MERGED = """
SELECT file, tag FROM names JOIN (SELECT new, min(old) AS first FROM names GROUP BY new HAVING min(old) < max(old))
USING (new) WHERE old > first
"""
_UNKEPT_LINES = """
SELECT DISTINCT file, kind, channel, choice FROM lines LEFT JOIN decisions ON group_id = id WHERE choice IS NOT 'keep'
"""
_VERDICT = "CASE coalesce((SELECT min(verdict) FROM findings WHERE file = id), {}) {} END".format(
    VERDICTS.index("clean"), " ".join(f"WHEN {rank} THEN '{name}'" for rank, name in enumerate(VERDICTS))
)


def conclude(results: Results, rules: OracleRules, decisions: Mapping[str, Decision]) -> None:
    database = results.database
    with database:
        database.execute("DELETE FROM findings WHERE concluded")
        database.execute("DELETE FROM decisions")
        database.executemany("INSERT INTO decisions VALUES (?, ?, ?, ?)", ((id_, *d) for id_, d in decisions.items()))
        _check_studies(results, rules)
        for file, kind, channel, choice in database.execute(_UNKEPT_LINES):
            results.add_findings(file, [_of_a_line(kind, channel, choice)], concluded=True)
        database.execute(f"UPDATE release SET verdict = {_VERDICT} WHERE pictures IS NOT NULL")


def _of_a_line(kind: str, channel: str, choice: str | None) -> Finding:
    if not (kind or choice):
        return Finding(code="undecided_text", channel=channel)
    detail = "an identifier's form" if kind else "pulled in review"
    code = "barcode_readable" if kind == "barcode" else "text_read"
    return Finding(code=code, channel=channel, kind=kind or "other", detail=detail)


def _check_studies(results: Results, rules: OracleRules) -> None:
    """One patient's files are in memory at a time. What was merged between patients is found on disk."""
    database = results.database
    database.execute("CREATE TABLE IF NOT EXISTS names (new TEXT, old TEXT, tag, file)")
    rows = database.execute("SELECT patient, summary FROM summaries ORDER BY patient, file, part")
    for _, own in groupby(rows, itemgetter(0)):
        files: list[PairSummary] = [_SummaryReader(io.BytesIO(packed)).load() for _, packed in own]
        for finding in check_together(files, rules):
            excused = replace(finding, exempt=is_excused(finding, None, rules))
            results.add_findings(finding.export or 0, [excused], concluded=True)
        database.executemany("INSERT INTO names VALUES (?, ?, ?, ?)", (row for file in files for row in _names(file)))
    for file, tag in database.execute(_MERGED):
        detail = f"one {_LEVELS[tag]} was merged with another"
        results.add_findings(file, [attribute_finding("hierarchy_changed", (tag,), None, None, detail)], concluded=True)
    database.execute("DELETE FROM names")


def _names(file: PairSummary) -> list[tuple[str, str, int, int | None]]:
    uids = ((tag, *file.identity(tag)) for tag in (STUDY, SERIES, INSTANCE))
    rows = [(new, old, tag, file.export) for tag, old, new in uids if old and new]
    pseudonym = file.identity(PATIENT_ID)[1] or file.identity(PATIENT_NAME)[1]
    return [*rows, (f"patient {pseudonym}", file.patient, PATIENT_ID, file.export)] if file.patient else rows


class _SummaryReader(pickle.Unpickler):
    """A run folder may have come from elsewhere, so it gets to name nothing but a summary's own tuples."""

    def find_class(self, module: str, name: str) -> Any:
        found = getattr(summaries, name, None) if module == summaries.__name__ else None
        if not (isinstance(found, type) and issubclass(found, tuple)):
            raise pickle.UnpicklingError("not a summary")
        return found
