"""Rebuild docs/field.md: run the reference redactor and other tools on the same cases.

python -m benchmarks.field [--env DIR]... [--seed S] [--keep DIR]
"""

import argparse
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path

import jinja2

from benchmarks.field_check import Agreement, check
from benchmarks.field_tools import TOOLS, Found, Tool
from phigate.corpus.folder import write_corpus
from phigate.corpus.generated import GeneratedCorpus
from phigate.model.findings import Effect
from phigate.openphi_vision.report import VisionReport
from phigate.openphi_vision.run_folder import RunFolder
from phigate.stats import Rate

HERE = Path(__file__).parent
_FEWEST_OTHER_TOOLS = 4
_STATUSES_WITH_A_VERDICT = {0, 1, 3}
_OUR_FAULTS = {"unreadable_input", "judging_failed"}


@dataclass(frozen=True)
class Row:
    """One tool on the cases of some formats."""

    tool: Tool
    report: VisionReport
    headers: Agreement

    def cases_with(self, effect: Effect) -> int:
        """A false claim to be clean goes with another leak, and is not counted as one."""
        leaks = ([f for f in case.findings if f.code != "false_clean_claim"] for case in self.report.cases)
        return sum(any(leak.counts_as(effect) for leak in found) for found in leaks)

    @property
    def burned_in_left(self) -> int:
        findings = ((case.id, finding) for case in self.report.cases for finding in case.findings)
        return len({(case, f.asset, f.identifier) for case, f in findings if f.counts_as(Effect.BURNED_IN)})


def main() -> None:
    options = _options()
    found = {tool: place for tool in TOOLS if (place := tool.find(options.env))}
    missing = [tool.name for tool in TOOLS if tool not in found]
    if len(found) - 1 < _FEWEST_OTHER_TOOLS:
        sys.exit(f"too few tools to compare; install more of {', '.join(missing)}, and name their folders with --env")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        if not (folder / "corpus").exists():
            write_corpus(GeneratedCorpus(suite="full", seed=options.seed), folder / "corpus")
        dicom = [_run(tool, place, folder, "dicom") for tool, place in found.items()]
        images = [_run(tool, place, folder, "png,jpeg") for tool, place in found.items() if tool.takes_images]
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE), trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["rate"] = _rate
    context = {"dicom": dicom, "images": images, "found": found, "missing": missing, "seed": options.seed}
    page = templates.get_template("field.md.jinja").render(Effect=Effect, **context)
    options.out.write_text(page + "\n", encoding="utf-8")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.field", description="Rebuild docs/field.md.")
    parser.add_argument("--env", type=Path, action="append", default=[], help="an environment that holds a tool")
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--keep", type=Path, help="a folder for the corpus and the runs; those in it are not repeated")
    parser.add_argument("--out", type=Path, default=HERE.parent / "docs" / "field.md")
    return parser.parse_args()


def _run(tool: Tool, found: Found, folder: Path, formats: str) -> Row:
    print(f"{tool.name} {found.version}: {formats}", file=sys.stderr)
    corpus, run = folder / "corpus", RunFolder(folder / f"{tool.name}-{formats}")
    if not run.started:
        options = ["--corpus", corpus, "--formats", formats, "--out", run.path, "--jobs", "1"]
        status = subprocess.run([*tool.command(found), *options], stdout=subprocess.DEVNULL, check=False).returncode
        if status not in _STATUSES_WITH_A_VERDICT:
            sys.exit(f"{tool.name} did not run (status {status}); the page was left as it was")
    report = run.report()
    if report.interrupted or any(finding.code in _OUR_FAULTS for case in report.cases for finding in case.findings):
        sys.exit(f"phigate could not judge {tool.name}'s run; the page was left as it was")
    return Row(tool, report, check(corpus, run))


def _rate(rate: Rate) -> str:
    if rate.confidence_interval_95 is None:
        return "none assessed"
    low, high = rate.confidence_interval_95
    return f"{rate.events}/{rate.n} ({100 * low:.0f}–{high:.0%})"


if __name__ == "__main__":
    main()
