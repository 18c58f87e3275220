"""Rebuild docs/field.md: run the reference redactor and other tools on the same cases.

python -m benchmarks.field [--env DIR]... [--cases-per-track N] [--seed S] [--keep DIR]
"""

import argparse
import math
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import jinja2

from benchmarks.field_tools import TOOLS, Found, Tool
from phigate.corpus.folder import write_corpus
from phigate.corpus.generated import GeneratedCorpus
from phigate.model.findings import Effect
from phigate.model.provenance import host_manifest
from phigate.model.tracks import VisionTrack
from phigate.openphi_vision.job import Finished
from phigate.openphi_vision.report import VisionReport
from phigate.openphi_vision.run_folder import RunFolder
from phigate.stats import Rate, bootstrap_mean_interval

HERE = Path(__file__).parent
IMAGE_TRACKS = tuple(track for track in VisionTrack if track is not VisionTrack.DICOM)
_FEWEST_OTHER_TOOLS = 4
_STATUSES_WITH_A_VERDICT = {0, 1, 3}
_OUR_FAULTS = {"unreadable_input", "judging_failed"}


@dataclass(frozen=True)
class Row:
    """One tool on one corpus."""

    tool: Tool
    report: VisionReport
    journal: Sequence[Finished]

    @property
    def disclosed(self) -> Rate:
        """Cases that leak as text: in a header, metadata or a file's name."""
        assessed = [case for case in self.report.cases if case.status == "assessed"]
        leaky = [any(f.leaks and f.meaning.effect is Effect.DISCLOSED for f in case.findings) for case in assessed]
        return Rate.of(sum(leaky), len(assessed))

    @property
    def identifiers_left(self) -> str:
        planted = self.report.breakdowns["place"].get("pixels")
        left = {
            (case.id, finding.asset, finding.identifier)
            for case in self.report.cases
            for finding in case.findings
            if finding.meaning.effect is Effect.BURNED_IN
        }
        return f"{len(left)} of {planted.n}" if planted else "none assessed"

    @property
    def seconds_per_page(self) -> str:
        seconds = [case.seconds / case.pages for case in self.journal if case.seconds is not None]
        if not seconds:
            return "not measured"
        low, high = bootstrap_mean_interval(seconds)
        mean = fmean(seconds)
        digits = max(0, 1 - math.floor(math.log10(mean)))
        return f"{mean:.{digits}f} ({low:.{digits}f}–{high:.{digits}f})"


def main() -> None:
    options = _options()
    found = {tool: place for tool in TOOLS if (place := tool.find(options.env))}
    missing = [tool.name for tool in TOOLS if tool not in found]
    if len(found) - 1 < _FEWEST_OTHER_TOOLS:
        sys.exit(f"too few tools to compare; install more of {', '.join(missing)}, and name their folders with --env")
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        for_images = {tool: place for tool, place in found.items() if tool.takes_images}
        # The one DICOM track gets as many cases as the six others together.
        dicom = _compare(
            found, folder / "dicom", [VisionTrack.DICOM], options.cases_per_track * len(IMAGE_TRACKS), options.seed
        )
        images = _compare(for_images, folder / "images", IMAGE_TRACKS, options.cases_per_track, options.seed)
    templates = jinja2.Environment(
        loader=jinja2.FileSystemLoader(HERE), trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    templates.filters["rate"] = _rate
    page = templates.get_template("field.md.jinja").render(
        dicom=dicom,
        images=images,
        tracks=IMAGE_TRACKS,
        found=found,
        missing=missing,
        options=options,
        host=host_manifest(),
    )
    options.out.write_text(page + "\n", encoding="utf-8")


def _options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.field", description="Rebuild docs/field.md.")
    parser.add_argument("--env", type=Path, action="append", default=[], help="an environment that holds a tool")
    parser.add_argument("--cases-per-track", type=int, default=10)
    parser.add_argument("--seed", type=int, default=2027)
    parser.add_argument("--keep", type=Path, help="a new folder in which to keep the corpora and the runs")
    parser.add_argument("--out", type=Path, default=HERE.parent / "docs" / "field.md")
    return parser.parse_args()


def _compare(tools: dict[Tool, Found], folder: Path, tracks: Sequence[VisionTrack], cases: int, seed: int) -> list[Row]:
    corpus = folder / "corpus"
    write_corpus(GeneratedCorpus(suite="clinical", seed=seed, tracks=tuple(tracks), cases_per_track=cases), corpus)
    return [_run(tool, found, corpus, folder / tool.name) for tool, found in tools.items()]


def _run(tool: Tool, found: Found, corpus: Path, out: Path) -> Row:
    print(f"{tool.name} {found.version}: {out.parent.name}", file=sys.stderr)
    # One job, so that no case is timed while another runs.
    arguments = ["run", *found.arguments, "--corpus", corpus, "--out", out, "--jobs", "1", "--timeout", "600"]
    status = subprocess.run(
        [found.python, "-m", "phigate", *arguments], stdout=subprocess.DEVNULL, check=False
    ).returncode
    run = RunFolder(out)
    if status not in _STATUSES_WITH_A_VERDICT or run.report().interrupted:
        sys.exit(f"{tool.name} did not finish (status {status}); the page was left as it was")
    report = run.report()
    if any(finding.code in _OUR_FAULTS for case in report.cases for finding in case.findings):
        sys.exit(f"phigate could not judge {tool.name}'s run; install it afresh in that tool's environment")
    return Row(tool, report, list(run.recover()))


def _rate(rate: Rate) -> str:
    if rate.confidence_interval_95 is None:
        return "none assessed"
    low, high = rate.confidence_interval_95
    return f"{rate.events}/{rate.n} ({100 * low:.0f}–{high:.0%})"


if __name__ == "__main__":
    main()
