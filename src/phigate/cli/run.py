"""`phigate run`"""

from dataclasses import replace
from typing import Annotated

from cyclopts import Parameter

from phigate.cli import options
from phigate.cli.corpus_options import CorpusOptions, open_corpus
from phigate.cli.options import CandidateOptions
from phigate.model.errors import VisionGateError


def run(
    candidate: options.Candidate = None,
    /,
    *,
    tool: CandidateOptions = CandidateOptions(),
    corpus: options.CorpusFolder = None,
    cases: CorpusOptions = CorpusOptions(),
    out: options.RunOut = None,
    policy: options.PolicyFile = None,
    jobs: options.Jobs = None,
    resume: Annotated[bool, Parameter(help="Continue the run in --out.")] = False,
    scheduler: Annotated[str | None, Parameter(help="Run the cases on the Dask cluster at this address.")] = None,
    show_output: options.ShowOutput = False,
    show_pictures: options.ShowPictures = False,
) -> int:
    from phigate.cli.judging import judge_and_report
    from phigate.openphi_vision.policy import load_policy
    from phigate.openphi_vision.run_folder import RunFolder
    from phigate.openphi_vision.runner import Plan

    if resume and not out:
        raise VisionGateError("--resume: give the run's folder with --out")
    spec, rules, source = tool.spec(candidate), load_policy(policy), cases.source(corpus)
    folder = RunFolder(out or options.new_run_folder())
    if resume and folder.started and (cases.seed or "").lower() == "random":
        source = replace(source, seed=folder.manifest().corpus.seed)
    opened = open_corpus(source)
    plan = Plan(
        source, opened, rules.scoped(opened.tracks, source.tracks, source.formats), spec, jobs, scheduler, show_output
    )
    return judge_and_report(plan, folder, resume=resume, show_pictures=show_pictures)
