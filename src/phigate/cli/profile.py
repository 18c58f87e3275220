"""`phigate profile`"""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from phigate.cli import options, status


def profile(
    file: Annotated[Path, Parameter(help="A profile written by `phigate pin`.")],
    /,
    *,
    out: options.RunOut = None,
    corpus: Annotated[Path | None, Parameter(help="Where the profile's corpus folder is now, if it has moved.")] = None,
    sustain: Annotated[
        float | None,
        Parameter(
            help="Go on for this many seconds, no fewer than pinned, and show drift.", validator=validators.Number(gt=0)
        ),
    ] = None,
    show_output: options.ShowOutput = False,
) -> int:
    from phigate.edge_health.profile_file import read_profile
    from phigate.edge_health.profiling import measure_profile
    from phigate.edge_health.run_folder import start, write_report
    from phigate.model.folders import require_outside
    from phigate.model.record import require
    from phigate.views.console import note, progress_bar
    from phigate.views.device_files import write_device_views
    from phigate.views.device_terminal import show_device_run

    pinned = read_profile(file)
    least = pinned.sustained_seconds or 0
    require(not sustain or sustain >= least, f"--sustain: the profile requires at least {least:g} s; give no less")
    pinned = replace(pinned, corpus=corpus or pinned.corpus, sustained_seconds=sustain or pinned.sustained_seconds)
    require(
        pinned.corpus.is_dir(), "the profile's corpus folder is missing; carry it with the profile, or give --corpus"
    )
    run = options.run_folder(out)
    folder = run.path
    require_outside(folder, filter(None, [pinned.corpus, pinned.models]), role="the run folder")
    with run.locked():
        start(run)
        with progress_bar("Measuring") as progress:
            report, load_error = measure_profile(pinned, show_output=show_output, progress=progress)
        write_report(folder, report)
        write_device_views(report, folder)
        run.seal()
    show_device_run(report, folder)
    if load_error:
        note(f"phigate: {load_error}")
    if report.status == "not_run":
        return status.NOT_RUN
    return status.for_verdict(passed=report.passed, leaked=report.leaked)
