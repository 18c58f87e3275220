"""`phigate calibrate`"""

from typing import Annotated

from cyclopts import Parameter

from phigate.cli import options, status
from phigate.cli.corpus_options import CorpusOptions, open_corpus


def calibrate(
    *,
    corpus: options.CorpusFolder = None,
    cases: CorpusOptions = CorpusOptions(),
    redactors: Annotated[
        str, Parameter(help="Which to run, separated by commas: leaky, honest, floor, or names from the tables.")
    ] = "leaky,honest",
    jobs: options.Jobs = None,
) -> int:
    from phigate.calibration import run
    from phigate.pool import default_jobs
    from phigate.views.calibration import show_calibration
    from phigate.views.console import progress_bar

    names = run.choose_redactors(redactors)
    opened = open_corpus(cases.source(corpus, default_suite="clinical"))
    with progress_bar("Calibrating") as progress:
        calibration = run.calibrate(opened, redactors=names, jobs=jobs or default_jobs(), progress=progress)
    show_calibration(calibration)
    return status.FAILED if calibration.missed or calibration.false_alarms else status.PASSED
