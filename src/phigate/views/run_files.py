"""The files that show a vision run: report.html, junit.xml and summary.md."""

from phigate.model.cases import Corpus
from phigate.model.folders import replace_file
from phigate.openphi_vision.run_folder import RunFolder
from phigate.views.case_list import REPORT_PAGE, CaseTable
from phigate.views.gallery import gallery
from phigate.views.html import write_page
from phigate.views.junit import Check, junit_xml
from phigate.views.run_view import RunView


def write_run_views(view: RunView, folder: RunFolder, pictures_from: Corpus | None) -> None:
    """Without `pictures_from`, no picture enters the page."""
    report, cases = view.report, CaseTable(view.report)
    checks = [Check(g.track or "run", g.name, g.passed, g.sentence, skipped=not g.gated) for g in report.gates]
    properties = {
        "verdict": view.headline,
        "tool": view.tool,
        "scope": " ".join(view.scope),
        "report_digest": report.report_digest,
    }
    replace_file(folder.path / "junit.xml", [junit_xml("phigate.openphi_vision", checks, properties)])
    context = {"view": view, "report": report, "cases": cases, "run_name": f"{folder.path.name} · {view.tool}"}
    write_page(folder.path / "summary.md", "run.md", **context)
    exhibits = gallery(report, pictures_from, folder.exports) if pictures_from else None
    write_page(folder.path / REPORT_PAGE, "run.html", exhibits=exhibits, **context)
    for stale in folder.path.glob("cases-*.html"):
        stale.unlink()
    for name, page in list(cases.pages.items())[1:]:
        write_page(folder.path / name, "cases.html", page=page, **context)
