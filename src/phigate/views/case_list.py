"""A run's cases with a row for each finding, parted into pages that a browser opens at once."""

from collections.abc import Iterator
from typing import NamedTuple
from urllib.parse import quote

from phigate.model.findings import Finding
from phigate.openphi_vision.report import CaseResult, VisionReport
from phigate.views.causes import tone_of
from phigate.views.terms import NOT_ASSESSED, describe_finding, describe_tag

REPORT_PAGE = "report.html"
_ROWS_PER_PAGE = 4000


class CaseFinding(NamedTuple):
    tone: str
    what: str
    kind: str
    # Counted from 1, as people do.
    export: str
    page: str
    tag: str


class CaseView(NamedTuple):
    result: CaseResult
    tone: str
    verdict: str

    @property
    def rows(self) -> list[CaseFinding]:
        """Findings that would read the same share a row."""
        counts: dict[CaseFinding, int] = {}
        for row in map(_row, self.result.findings):
            counts[row] = counts.get(row, 0) + 1
        return [row._replace(what=f"{row.what} (×{n})") if n > 1 else row for row, n in counts.items()]


class CaseTable:
    def __init__(self, report: VisionReport) -> None:
        cases = [CaseView(row, *_verdict(row, holds_count=report.quality_gated)) for row in report.cases]
        order = ("fail", "open", "soft", "pass")
        troubled = sorted((case for case in cases if case.tone != "pass"), key=lambda case: order.index(case.tone))
        self.clean = [case.result.id for case in cases if case.tone == "pass"]
        # By file name. The first page is the report itself.
        self.pages = {f"cases-{n}.html" if n > 1 else REPORT_PAGE: page for n, page in enumerate(_parted(troubled), 1)}
        self._page_by_id = {case.result.id: name for name, page in self.pages.items() for case in page}

    def link(self, case_id: str) -> str:
        """From the report to a case's findings."""
        return self._page_by_id.get(case_id, REPORT_PAGE).removeprefix(REPORT_PAGE) + anchor(case_id)


def anchor(case_id: str) -> str:
    return "#" + quote(case_id, safe="", errors="replace")


def _parted(cases: list[CaseView]) -> Iterator[list[CaseView]]:
    page: list[CaseView] = []
    rows = 0
    for case in cases:
        if rows >= _ROWS_PER_PAGE:
            yield page
            page, rows = [], 0
        page.append(case)
        rows += len(case.result.findings) + 2
    yield page


def _verdict(row: CaseResult, *, holds_count: bool) -> tuple[str, str]:
    """A tone and words. Only a case with nothing to say has the tone "pass"."""
    wrong_hold = "should have been held" if row.expected_hold else "held without cause"
    troubles = {
        "leaked": row.document_any_phi,
        NOT_ASSESSED.lower(): row.status == "failed",
        "abstained": row.status == "abstained",
        "damaged": row.utility is False,
        wrong_hold: holds_count and row.quality is False,
    }
    verdict = ", ".join(words for words, applies in troubles.items() if applies)
    return (
        "fail" if row.document_any_phi else "open" if verdict else "soft" if row.findings else "pass",
        verdict or "clean",
    )


def _row(finding: Finding) -> CaseFinding:
    said_by_the_tag = finding.tag and finding.code == "unknown_metadata"
    detail = f": {finding.detail}" if finding.detail and not said_by_the_tag else ""
    return CaseFinding(
        tone=tone_of(finding),
        what=describe_finding(finding) + detail,
        kind=(finding.kind or "") + (f" of {finding.source_case}" if finding.source_case else ""),
        export=f"{finding.export + 1}" if finding.export is not None else "",
        page=f"{finding.plane + 1}" if finding.plane is not None else "",
        tag=describe_tag(finding.tag) if finding.tag else "",
    )
