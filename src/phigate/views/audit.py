"""An audit's report, on the terminal and as report.html, junit.xml and summary.md."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from rich.text import Text

from phigate.audit.report import AuditManifest, AuditReport, Total
from phigate.model.findings import Effect
from phigate.model.folders import replace_file
from phigate.model.kinds import SAFE_HARBOR
from phigate.openphi_vision.run_folder import RunFolder
from phigate.views.causes import tone_of
from phigate.views.console import TONES, console, printable, shown_path, table
from phigate.views.html import write_page
from phigate.views.junit import Check, junit_xml
from phigate.views.numbers import counted, interval, percent
from phigate.views.policy_view import loosened
from phigate.views.run_view import run_facts
from phigate.views.terms import (
    NOT_ASSESSED,
    advise_on_tag,
    describe_finding,
    describe_tag,
    first_few,
    gate_title,
    sentence_case,
    term_title,
)

VERDICT_TITLES = {"leak": "Leak", "failed": NOT_ASSESSED, "review": "To review", "damaged": "Damaged", "clean": "Clean"}
VERDICT_TONES = {"leak": "fail", "failed": "open", "review": "open", "damaged": "open", "clean": "pass"}
_LINES_SHOWN = 8
# The headline or the causes say what these do.
_SAID_ELSEWHERE = {"critical_burned_in", "document_any_phi", "assessment", "text_reviewed", "files_intact"}


class FindingRow(NamedTuple):
    """One sort of finding, as a row of a table."""

    tone: str
    what: str
    particulars: str
    total: str
    advice: str


@dataclass(frozen=True)
class AuditView:
    report: AuditReport
    manifest: AuditManifest

    @property
    def tone(self) -> str:
        return "pass" if self.report.passed else "fail" if self.report.leaked else "open"

    @property
    def headline(self) -> str:
        report, verdicts = self.report, self.report.release.verdicts
        if report.leaked:
            return f"LEAK: {verdicts['leak']:,} of {counted(report.release.files, 'file')} must not be released"
        if report.interrupted:
            return "NOT PASSED: the audit was stopped before it ended"
        if verdicts["failed"]:
            return f"NOT PASSED: {counted(verdicts['failed'], 'file')} could not be assessed"
        if report.review.undecided:
            return f"NOT PASSED YET: text in {counted(verdicts['review'], 'file')} awaits your decision"
        if not report.passed:
            failed = (gate_title(gate.name).lower() for gate in report.gates if not gate.passed)
            return f"NOT PASSED: no leak found, but these gates failed: {', '.join(failed)}"
        return f"PASSED: no leak found in {counted(report.release.files, 'file')}"

    @cached_property
    def sentences(self) -> list[str]:
        report = self.report
        excused = sum(total.files for total in report.causes if total.finding.exempt)
        said = (loosened(report.policy, excused), self._patients, self._eyesight, self._faces, *self._next_steps())
        return [sentence for sentence in said if sentence]

    @property
    def facts(self) -> dict[str, str]:
        originals, release, review = self.report.originals, self.report.release, self.report.review
        return {
            "Tool": self.manifest.name or "not named",
            **run_facts(self.manifest),
            "Originals": f"{counted(originals.files, 'file')} of {counted(originals.patients, 'patient')}, taken to be "
            f"real; {originals.withheld:,} withheld, {originals.unreadable:,} unreadable",
            "Release": f"{counted(release.files, 'file')} of {counted(release.patients, 'patient')}; "
            f"{release.without_original:,} with no original",
            "Pictures": f"{release.pictures:,}, of which {release.pictures_read:,} were read and the rest screened out",
            "Groups of text": f"{review.kept:,} kept, {review.pulled:,} pulled, {review.undecided:,} undecided",
        }

    @property
    def safe_harbor(self) -> Iterator[tuple[str, str, str]]:
        """Each class of identifier, with a tone and what became of it."""
        leaked = {kind for total in self.report.causes if total.finding.leaks for kind in total.kinds}
        allowed = {kind for total in self.report.causes if total.finding.exempt for kind in total.kinds}
        for name, kinds in SAFE_HARBOR.items():
            title = term_title("safe_harbor", name)
            if leaked.intersection(kinds):
                yield title, "fail", "leaked"
            elif allowed.intersection(kinds):
                yield title, "open", "allowed to stay"
            else:
                yield title, "soft", "none found" if kinds else "not checked"

    @cached_property
    def causes(self) -> list[FindingRow]:
        lines = []
        for total in self.report.causes:
            finding = total.finding
            particulars = "; ".join(filter(None, (", ".join(total.kinds), first_few(total.details))))
            advice = "" if finding.exempt else finding.meaning.advice
            lines.append(
                FindingRow(
                    tone_of(finding), sentence_case(describe_finding(finding)), particulars, _total(total), advice
                )
            )
        return lines

    @cached_property
    def attributes(self) -> list[FindingRow]:
        lines = []
        for total in self.report.attributes:
            finding, tag = total.finding, total.finding.tag or ""
            advice = finding.meaning.advice if finding.meaning.effect is Effect.DAMAGE else advise_on_tag(tag)
            if tone_of(finding) != "soft":
                lines.append(
                    FindingRow(tone_of(finding), describe_tag(tag), finding.meaning.summary, _total(total), advice)
                )
        return lines

    @property
    def _patients(self) -> str:
        leaks = self.report.patients.document_any_phi
        if not leaks.n:
            return "No patient has all of their files assessed, so there is no leak rate."
        return f"Patients with a leak: {leaks.events:,} of {leaks.n:,} assessed (95% interval {interval(leaks)})."

    @property
    def _eyesight(self) -> str:
        seen = self.report.eyesight
        if seen.rate is None:
            return "How well the audit reads these pictures was not measured: none of those tried had room for text."
        return (
            f"The audit found {seen.events:,} of {counted(seen.n, 'small identifier')} that it planted on "
            f"{counted(self.report.eyesight_pictures, 'picture')} of this release ({percent(seen.rate)}, 95% interval "
            f"{interval(seen)}). It would miss real ones about as often."
        )

    @property
    def _faces(self) -> str:
        scans = counted(self.report.release.head_scans, "head scan")
        return f"Faces are not checked. The headers name {scans}, from which a face may be rebuilt."

    def _next_steps(self) -> Iterator[str]:
        report = self.report
        if report.interrupted:
            yield "Go on with --resume."
        if report.release.verdicts["clean"] < report.release.files:
            yield "private/files.csv says which files to pull, and why."
        if report.review.undecided:
            yield "Decide on the text in private/review.html, then run again with --resume and --decisions."
        if report.originals.unreadable:
            yield "private/originals.csv lists the originals that could not be read."


def _total(total: Total) -> str:
    return (
        f"{counted(total.files, 'file')} of {counted(total.patients, 'patient')}"
        if total.patients
        else counted(total.files, "file")
    )


def write_audit_views(report: AuditReport, folder: RunFolder) -> AuditView:
    view = AuditView(report, folder.manifest(AuditManifest))
    checks = [Check("audit", gate.name, gate.passed, gate.sentence) for gate in report.gates]
    properties = {"verdict": view.headline, "scope": " ".join(view.sentences), "report_digest": report.report_digest}
    replace_file(folder.path / "junit.xml", [junit_xml("phigate.audit", checks, properties)])
    context = {"view": view, "report": report, "titles": VERDICT_TITLES, "tones": VERDICT_TONES}
    write_page(folder.path / "summary.md", "audit.md", **context)
    write_page(folder.path / "report.html", "audit.html", run_name=f"audit · {view.facts['When']}", **context)
    return view


def show_audit(view: AuditView, folder: RunFolder) -> None:
    screen, report = console(), view.report
    counts = table("", *VERDICT_TITLES.values())
    counts.add_row(
        "Files", *(Text(f"{n:,}", TONES[VERDICT_TONES[v]] if n else "") for v, n in report.release.verdicts.items())
    )
    screen.print(*(f"{name}: {view.facts[name]}." for name in ("Originals", "Release")), "", counts, "", sep="\n")
    failed = (gate for gate in report.gates if not gate.passed and gate.name not in _SAID_ELSEWHERE)
    gates = [Text.assemble((gate_title(gate.name), TONES["fail"]), f": {gate.sentence}") for gate in failed]
    for block in (list(_lines(view.causes)), list(_lines(view.attributes)), gates):
        if block:
            screen.print(*block, "", sep="\n")
    screen.print(view.headline, style=f"bold {TONES[view.tone]}")
    screen.print(*map(printable, view.sentences), sep="\n")
    screen.print(f"Report: {shown_path(folder.path / 'report.html')}", soft_wrap=True)


def _lines(lines: Sequence[FindingRow]) -> Iterator[Text]:
    said = set()
    for line in lines[:_LINES_SHOWN]:
        particulars = f": {line.particulars}" if line.particulars else ""
        yield Text.assemble((line.what, TONES[line.tone]), f"{particulars}, in {line.total}")
        if line.advice and line.advice not in said:
            said.add(line.advice)
            yield Text(f"  {line.advice}")
    if len(lines) > _LINES_SHOWN:
        yield Text(f"The report lists {len(lines) - _LINES_SHOWN:,} more.")
