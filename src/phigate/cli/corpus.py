"""`phigate corpus`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phigate.cli import options, status
from phigate.cli.corpus_options import CorpusOptions, open_corpus


def corpus(
    folder: Annotated[Path, Parameter(help="The corpus folder to write.")],
    /,
    *,
    cases: CorpusOptions = CorpusOptions(),
    jobs: options.Jobs = None,
) -> int:
    from phigate.corpus.folder import write_corpus
    from phigate.corpus.selection import without_other_formats
    from phigate.model.folders import require_free, require_outside
    from phigate.pool import default_jobs
    from phigate.views.console import progress_bar
    from phigate.views.corpus import show_corpus

    source = cases.source()
    require_outside(folder, source.paths.values(), role="the corpus folder")
    require_free(folder, role="the corpus folder")
    opened = without_other_formats(open_corpus(source))
    with progress_bar("Writing") as progress:
        write_corpus(opened, folder, jobs=jobs or default_jobs(), progress=progress)
    show_corpus(source, opened, folder)
    return status.PASSED
