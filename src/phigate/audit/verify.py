"""Checking that an audit's report follows from the results in its folder. The release itself is not read again."""

from contextlib import closing

from phigate.audit.report import AuditReport
from phigate.audit.results import RESULTS, Results
from phigate.audit.tally import audit_digest, build_report
from phigate.model.errors import VisionGateError
from phigate.openphi_vision.report import digest_report
from phigate.openphi_vision.run_folder import REPORT, RunFolder
from phigate.openphi_vision.verify import Verification


def verify_audit(folder: RunFolder) -> Verification:
    """Check all but the seal, which must hold before this is called."""
    written, private = folder.report_json(), folder.path / "private"
    try:
        report = AuditReport.from_json(written, source=REPORT)
    except VisionGateError as error:
        return Verification([str(error)])
    if digest_report(written) != report.report_digest:
        return Verification(["report_digest does not match the report's contents"])
    if report.harness_digest != audit_digest():
        return Verification(not_repeated={"another version of phigate made the audit": ["all"]})
    if not (private / RESULTS).exists():
        return Verification(["the audit was stopped before it reached the release; finish it with --resume"])
    with closing(Results(private, read_only=True)) as results:
        results.attach_originals()
        rebuilt = build_report(results, report.policy, interrupted=report.interrupted)
    return Verification([] if rebuilt == report else ["the report does not follow from the results under private/"])
