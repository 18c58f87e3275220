"""What only an audit's owner may read: which files to pull and why, and the text that awaits a decision."""

import base64
import csv
import os
import secrets
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby
from operator import attrgetter
from pathlib import Path
from typing import NamedTuple

from phigate.audit.decisions import COLUMNS
from phigate.audit.results import VERDICTS, Results
from phigate.audit.tally import WITHHELD
from phigate.model.findings import Finding
from phigate.openphi_vision.run_folder import RunFolder
from phigate.views.html import write_page
from phigate.views.terms import describe_finding, describe_tag, first_few

_MOST_ON_THE_PAGE = 2000
_CASES_SHOWN = 4
_FORMULA_SIGNS = ("=", "+", "-", "@", "\t", "\r")
# Text that has an identifier's form is offered too if several patients have it, as a scanner's part number would.
_TO_REVIEW = """
SELECT groups.id, layout, wording, crop, max(kind), count(DISTINCT file), count(DISTINCT patient) AS patients, min(name)
FROM groups JOIN lines ON group_id = groups.id JOIN release ON file = release.id
WHERE groups.id NOT IN (SELECT id FROM decisions) GROUP BY groups.id
ORDER BY max(kind) > '' AND patients < 2, layout, patients, wording, groups.id
"""
_FINDINGS = """
SELECT code, channel, kind, tag, detail, plane FROM findings WHERE file = ? AND verdict < ?
ORDER BY verdict, kind NOT IN ('name', 'mrn'), kind = '', kind = 'date'
"""


class GroupCard(NamedTuple):
    id: str
    layout: str
    wording: str
    crop: bytes
    # The kind of identifier whose form it has, if any.
    kind: str
    files: int
    patients: int
    example: bytes

    @property
    def picture(self) -> str:
        return f"data:image/png;base64,{base64.b64encode(self.crop).decode()}"


def write_private_files(results: Results, folder: RunFolder) -> None:
    private, run = folder.private, results.database.execute
    _write_table(private / "files.csv", ("file", "original", "verdict", "codes", "why", "sha256"), _files(results))
    unread = run("SELECT name, 'unreadable', problem FROM originals WHERE problem NOT NULL")
    withheld = run(f"SELECT name, 'withheld', '' FROM ({WITHHELD}) ORDER BY id")
    listed = ((_path(name), *rest) for rows in (unread, withheld) for name, *rest in rows)
    _write_table(private / "originals.csv", ("original", "state", "why"), listed)
    decided = [
        _decision(*row) for row in run("SELECT choice, id, wording, layout FROM decisions ORDER BY layout, wording")
    ]
    waiting = (_decision("", id_, wording, layout) for id_, layout, wording, *_ in run(_TO_REVIEW))
    _write_table(private / "decisions.csv", COLUMNS, (row for rows in (waiting, decided) for row in rows))
    shown = list(map(GroupCard._make, run(_TO_REVIEW).fetchmany(_MOST_ON_THE_PAGE + 1)))
    write_page(
        private / "review.html",
        "audit_review.html",
        layouts=[(layout, list(groups)) for layout, groups in groupby(shown[:_MOST_ON_THE_PAGE], attrgetter("layout"))],
        more=len(shown) > _MOST_ON_THE_PAGE,
        table=[COLUMNS, *decided],
        as_text=_as_text,
        name_of=os.fsdecode,
        nonce=secrets.token_hex(16),
        run_name="audit · private",
    )
    for path in private.iterdir():
        path.chmod(0o600)


def _files(results: Results) -> Iterator[Sequence[str]]:
    run = results.database.execute
    for file, name, digest, verdict in run("SELECT id, name, digest, verdict FROM release ORDER BY id"):
        sources = run("SELECT name FROM pairs JOIN originals ON original = id WHERE file = ? ORDER BY id", (file,))
        found = run(_FINDINGS, (file, VERDICTS.index("clean"))).fetchall() if verdict != "clean" else []
        codes = " ".join(dict.fromkeys(code for code, *_ in found))
        why = _why(found)
        original = "|".join(_path(source) for (source,) in sources)
        yield _path(name), original, verdict or "failed", codes, why if verdict else "not checked yet", digest or ""


def _why(found: Iterable[tuple[str, str, str, str, str, int | None]]) -> str:
    """Each reason once, with its first few cases."""
    reasons: dict[str, dict[str, None]] = {}
    for code, channel, kind, tag, detail, plane in found:
        where = describe_tag(tag) if tag else f"picture {plane + 1}" if plane else ""
        cases = reasons.setdefault(describe_finding(Finding(code=code, channel=channel)), {})
        if particulars := "; ".join(filter(None, (kind, detail, where))):
            cases[f"[{particulars}]"] = None
    return " | ".join(f"{reason} {first_few(list(cases), _CASES_SHOWN)}".strip() for reason, cases in reasons.items())


def _decision(choice: str, group: str, wording: str, layout: str) -> tuple[str, ...]:
    return choice, group, _as_text(wording), _as_text(layout)


def _path(name: bytes) -> str:
    """Still the file's path, and no formula to a spreadsheet."""
    path = os.fsdecode(name)
    return f"./{path}" if path.startswith(_FORMULA_SIGNS) else path


def _as_text(cell: str) -> str:
    return f"'{cell}" if cell.startswith(_FORMULA_SIGNS) else cell


def _write_table(path: Path, headings: Sequence[str], rows: Iterable[Sequence[str]]) -> None:
    with path.open("w", encoding="utf-8", errors="backslashreplace", newline="") as stream:
        table = csv.writer(stream)
        table.writerow(headings)
        table.writerows(rows)
