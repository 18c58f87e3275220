"""What `run`, `score` and `audit` share: carry out a task in its folder, show the result and seal the folder."""

from collections.abc import Callable
from typing import Any

from phigate.cli import status
from phigate.model.errors import Unavailable
from phigate.openphi_vision.loop import AnyReport, Ending, Task, execute, require_usable
from phigate.openphi_vision.report import VisionReport
from phigate.openphi_vision.run_folder import RunFolder
from phigate.openphi_vision.runner import Plan, RunTask
from phigate.views.console import note, progress_bar
from phigate.views.run_files import write_run_views
from phigate.views.run_terminal import show_run
from phigate.views.run_view import RunView


def carry_out(
    task: Task[Any, AnyReport],
    folder: RunFolder,
    *,
    show: Callable[[Ending[AnyReport]], None],
    resume: bool = False,
    jobs: int | None = None,
    scheduler: str | None = None,
) -> int:
    """Give the exit status. `show` writes the report's views and prints its summary."""
    require_usable(task, folder, resume=resume)  # the lock is the first thing to be written
    with folder.locked():
        with progress_bar("Judging") as progress:
            ending = execute(task, folder, resume=resume, jobs=jobs, scheduler=scheduler, progress=progress)
        stopped_by = ending.stopped_by
        try:
            show(ending)
            folder.seal()
        except (KeyboardInterrupt, Exception) as error:  # a leak is a leak, whether or not its pages could be written
            stopped_by = stopped_by or error
    if stopped_by:
        stopped = status.for_error(stopped_by)
        return status.LEAK if ending.report.leaked else stopped
    return status.for_verdict(passed=ending.report.passed, leaked=ending.report.leaked)


def judge_and_report(plan: Plan, folder: RunFolder, *, resume: bool = False, show_pictures: bool = False) -> int:
    run = RunTask(plan, folder)

    def show(ending: Ending[VisionReport]) -> None:
        folder.amend(seconds_per_page=run.seconds_per_page)
        view = RunView(ending.report, folder.manifest(), run.seconds_per_page)
        write_run_views(view, folder, plan.corpus if plan.corpus.synthetic or show_pictures else None)
        show_run(view, folder)

    try:
        return carry_out(run, folder, show=show, resume=resume, jobs=plan.jobs, scheduler=plan.scheduler)
    except Unavailable as error:
        if not plan.needs_device:
            raise
        note(f"phigate: not run: {error}")
        return status.NOT_RUN
