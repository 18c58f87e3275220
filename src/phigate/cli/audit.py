"""`phigate audit`"""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from cyclopts import Parameter, validators

from phigate.cli import options

if TYPE_CHECKING:
    from phigate.audit.report import AuditReport
    from phigate.openphi_vision.loop import Ending


def audit(
    originals: Annotated[Path, Parameter(help="The folder of files as they were, with their identifiers.")],
    release: Annotated[Path, Parameter(help="The folder that is about to be sent out, in any layout.")],
    /,
    *,
    name: options.Name = None,
    out: options.RunOut = None,
    policy: options.PolicyFile = None,
    decisions: Annotated[Path | None, Parameter(help="Your decisions on text, as the review page saves them.")] = None,
    jobs: options.Jobs = None,
    resume: Annotated[bool, Parameter(help="Continue the audit in --out, or apply new decisions to it.")] = False,
    scheduler: options.Scheduler = None,
    timeout: Annotated[
        float,
        Parameter(help="Seconds for one file, beside the time to read its text.", validator=validators.Number(gt=0)),
    ] = 120.0,
) -> int:
    from phigate.audit.decisions import read_decisions
    from phigate.audit.task import Audit
    from phigate.cli.judging import carry_out
    from phigate.openphi_vision.policy import load_policy
    from phigate.views.audit import show_audit, write_audit_views
    from phigate.views.audit_private import write_private_files

    folder = options.run_folder(out, resume)
    # It has the decisions so far, and the user may have added more to it.
    if resume and not decisions and (own := folder.path / "private" / "decisions.csv").exists():
        decisions = own
    task = Audit(
        originals.resolve(), release.resolve(), folder, load_policy(policy), read_decisions(decisions), timeout, name
    )

    def show(ending: "Ending[AuditReport]") -> None:
        if task.results:
            write_private_files(task.results, folder)
        task.close_results()
        show_audit(write_audit_views(ending.report, folder), folder)

    try:
        return carry_out(task, folder, show=show, resume=resume, jobs=jobs, scheduler=scheduler)
    finally:
        task.close_results()
