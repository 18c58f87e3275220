"""`phigate score`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phigate.cli import options
from phigate.cli.corpus_options import CorpusOptions, Formats, Tracks


def score(
    corpus: Annotated[Path, Parameter(help="The corpus folder.")],
    exports: Annotated[Path, Parameter(help="A folder that holds, for each case, a folder of what the tool wrote.")],
    /,
    *,
    out: options.RunOut = None,
    policy: options.PolicyFile = None,
    tracks: Tracks = None,
    formats: Formats = None,
    jobs: options.Jobs = None,
    show_pictures: options.ShowPictures = False,
) -> int:
    from phigate.cli.judging import judge_and_report
    from phigate.openphi_vision.policy import load_policy
    from phigate.openphi_vision.run_folder import RunFolder
    from phigate.openphi_vision.runner import Plan

    source = CorpusOptions(tracks=tracks, formats=formats).source(corpus)
    opened = source.open()
    plan = Plan(
        source,
        opened,
        load_policy(policy).scoped(opened.tracks, source.tracks, source.formats),
        exports.resolve(),
        jobs,
    )
    return judge_and_report(plan, RunFolder(out or options.new_run_folder()), show_pictures=show_pictures)
