"""Checking a device run against its own raw samples. A digest shows an edit; it is not a signature."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from phigate.edge_health.profile import digest_budgets
from phigate.edge_health.report import DeviceReport, build_report
from phigate.edge_health.run_folder import SEAL, SEALED_FILES, Seal
from phigate.model.digests import digest_file
from phigate.model.errors import VisionGateError
from phigate.model.user_files import read_json
from phigate.openphi_vision.run_folder import REPORT

# Another version of phigate may word these otherwise. The report's digest covers them.
_WORDING = {"failure_sentences": True, "report_digest": True, "gates": {"__all__": {"sentence", "what"}}}


def verify_device_run(folder: Path) -> list[str]:
    """What doesn't add up, a sentence each."""
    problems: list[str] = []
    for check in (_file_problems, _report_problems):
        try:
            problems += check(folder)
        except VisionGateError as error:
            problems.append(str(error))
    return problems


def _file_problems(folder: Path) -> Iterator[str]:
    digests = Seal.from_json(read_json(folder / SEAL, role=SEAL), source=SEAL).file_digests
    for name in SEALED_FILES:
        if not (folder / name).is_file() or digest_file(folder / name) != digests.get(name):
            yield f"{name} was changed or removed"


def _report_problems(folder: Path) -> Iterator[str]:
    written: dict[str, Any] = read_json(folder / REPORT, role=REPORT)
    report = DeviceReport.from_json(written, source=REPORT)
    if digest_budgets({key: value for key, value in written.items() if key != "report_digest"}) != report.report_digest:
        yield "report_digest does not match the report's contents"
    rebuilt = build_report(report.profile, report.raw, harness_digest=report.provenance.harness_digest)
    stated, derived = report.to_json(exclude=_WORDING), rebuilt.to_json(exclude=_WORDING)
    yield from (f"`{key}` does not follow from the raw samples" for key in derived if derived[key] != stated[key])
