"""`phigate compare`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phigate.cli import status


def compare(
    *runs: Annotated[Path, Parameter(help="Two or more run folders. The first is the baseline.")],
    out: Annotated[Path | None, Parameter(help="A new folder to write compare.html in.")] = None,
) -> int:
    from phigate.model.folders import create_folder
    from phigate.model.record import require
    from phigate.openphi_vision.compare import compare_runs
    from phigate.openphi_vision.run_folder import Manifest, RunFolder
    from phigate.views.comparison import show_comparison, write_comparison

    folders = [RunFolder(run) for run in runs]
    schemas = {folder.manifest_json().get("schema") for folder in folders if folder.started}
    require(schemas <= {Manifest.schema}, "compare takes folders that `run` or `score` wrote, and no audit or profile")
    compared = compare_runs(folders)
    if out:
        create_folder(out, private=False, role="the --out folder")
        write_comparison(compared, out / "compare.html")
    show_comparison(compared)
    changes = [run.change for run in compared if run.change]
    return status.for_verdict(
        passed=not any(change.regressed for change in changes), leaked=any(change.leaks_more for change in changes)
    )
