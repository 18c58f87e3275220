"""`phigate run`"""

from dataclasses import replace

from phigate.cli import options
from phigate.cli.corpus_options import CorpusOptions, open_corpus
from phigate.cli.options import CandidateOptions


def run(
    candidate: options.Candidate = None,
    /,
    *,
    tool: CandidateOptions = CandidateOptions(),
    corpus: options.CorpusFolder = None,
    cases: CorpusOptions = CorpusOptions(),
    name: options.Name = None,
    out: options.RunOut = None,
    policy: options.PolicyFile = None,
    jobs: options.Jobs = None,
    resume: options.Resume = False,
    scheduler: options.Scheduler = None,
    show_output: options.ShowOutput = False,
    show_pictures: options.ShowPictures = False,
) -> int:
    from phigate.cli.judging import judge_and_report
    from phigate.openphi_vision.policy import load_policy
    from phigate.openphi_vision.runner import Plan

    folder = options.run_folder(out, resume)
    spec, rules, source = tool.spec(candidate), load_policy(policy), cases.source(corpus)
    if resume and folder.started and (cases.seed or "").lower() == "random":
        source = replace(source, seed=folder.manifest().corpus.seed)
    opened = open_corpus(source)
    rules = rules.scoped(opened.tracks, source.tracks, source.formats)
    plan = Plan(source, opened, rules, spec, jobs, scheduler, show_output, name, tool.timeout)
    return judge_and_report(plan, folder, resume=resume, show_pictures=show_pictures)
