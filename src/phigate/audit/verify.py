"""Checking that an audit's report follows from the results in its folder. The release itself is not read again."""

from contextlib import closing
from functools import partial

from phigate.audit.report import AuditReport
from phigate.audit.results import RESULTS, Results
from phigate.audit.tally import audit_digest, build_report
from phigate.openphi_vision.run_folder import RunFolder
from phigate.openphi_vision.verification import Verification, verify_folder


def verify_audit(folder: RunFolder) -> Verification:
    return verify_folder(folder, AuditReport, partial(_check_results, folder))


def _check_results(folder: RunFolder, found: Verification, report: AuditReport, _: object) -> None:
    private = folder.path / "private"
    if found.problems:
        return  # results that may have been edited are not opened
    if report.harness_digest != audit_digest():
        found.not_repeated["another version of phigate made the audit"] = ["all"]
    elif not (private / RESULTS).exists():
        found.problems.append("the audit was stopped before it reached the release; finish it with --resume")
    else:
        with closing(Results(private, read_only=True)) as results:
            results.attach_originals()
            if build_report(results, report.policy, interrupted=report.interrupted) != report:
                found.problems.append("the report does not follow from the results under private/")
