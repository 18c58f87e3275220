"""`phigate score`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phigate.cli import options
from phigate.cli.corpus_options import CorpusOptions, Formats, Tracks


def score(
    corpus: Annotated[Path, Parameter(help="The corpus folder.")],
    exports: Annotated[Path, Parameter(help="What the tool wrote: a folder for each case, or any other layout.")],
    /,
    *,
    name: options.Name = None,
    out: options.RunOut = None,
    policy: options.PolicyFile = None,
    tracks: Tracks = None,
    formats: Formats = None,
    jobs: options.Jobs = None,
    timeout: options.Timeout = 120.0,
    show_pictures: options.ShowPictures = False,
) -> int:
    from phigate.cli.judging import judge_and_report
    from phigate.openphi_vision.policy import load_policy
    from phigate.openphi_vision.runner import Plan

    source = CorpusOptions(tracks=tracks, formats=formats).source(corpus)
    opened = source.open()
    rules = load_policy(policy).scoped(opened.tracks, source.tracks, source.formats)
    plan = Plan(source, opened, rules, exports.resolve(), jobs, name=name, timeout_s=timeout)
    return judge_and_report(plan, options.run_folder(out), show_pictures=show_pictures)
