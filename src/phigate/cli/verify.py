"""`phigate verify`"""

from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from phigate.cli import options, status


def verify(
    run: Annotated[Path, Parameter(help="A folder written by run, score, audit or profile.")],
    /,
    *,
    corpus: Annotated[Path | None, Parameter(help="Where the run's corpus folder is now, if it has moved.")] = None,
    jobs: options.Jobs = None,
) -> int:
    from phigate.openphi_vision.run_folder import RunFolder
    from phigate.openphi_vision.verify import verify_run
    from phigate.views.verification import show_verification

    folder = RunFolder(run)
    written = folder.report_json()
    if isinstance(written, dict) and "tier" in written:
        from phigate.edge_health.verify import verify_device_run

        found = verify_device_run(run)
    elif folder.manifest_json().get("schema") == "phigate.audit_run.v1":
        from phigate.audit.verify import verify_audit

        found = verify_audit(folder)
    else:
        found = verify_run(folder, corpus=corpus and corpus.resolve(), jobs=jobs)
    show_verification(found, written)
    return status.FAILED if found.problems else status.LEAK if found.new_leak else status.PASSED
