"""What `run` and `score` share: carry out a plan, then write and show its views."""

from phigate.cli import status
from phigate.model.errors import Unavailable
from phigate.openphi_vision.run_folder import RunFolder
from phigate.openphi_vision.runner import Plan, execute
from phigate.views.console import note, progress_bar
from phigate.views.run_files import write_run_views
from phigate.views.run_terminal import show_run
from phigate.views.run_view import RunView


def judge_and_report(plan: Plan, folder: RunFolder, *, resume: bool = False, show_pictures: bool = False) -> int:
    try:
        with progress_bar("Judging") as progress:
            ending = execute(plan, folder, resume=resume, progress=progress)
    except Unavailable as error:
        if not plan.needs_device:
            raise
        note(f"phigate: not run: {error}")
        return status.NOT_RUN
    view = RunView(ending.report, folder.manifest(), ending.seconds_per_page)
    write_run_views(view, folder, plan.corpus if plan.corpus.synthetic or show_pictures else None)
    folder.seal(ending.seconds_per_page)
    show_run(view, folder)
    if ending.stopped_by:
        stopped = status.for_error(ending.stopped_by)
        return status.LEAK if ending.report.leaked else stopped
    return status.for_verdict(passed=ending.report.passed, leaked=ending.report.leaked)
