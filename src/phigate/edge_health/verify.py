"""Checking a device run against its own raw samples. A digest shows an edit; it is not a signature."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from phigate.edge_health.profile import digest_budgets
from phigate.edge_health.report import DeviceReport, build_report
from phigate.edge_health.run_folder import SEALED_FILES
from phigate.model.digests import digest_file
from phigate.model.errors import VisionGateError
from phigate.model.record import Digest, Record
from phigate.model.user_files import read_json
from phigate.openphi_vision.run_folder import REPORT, RunFolder

# Another version of phigate may word these otherwise. The report's digest covers them.
_WORDING = {"failure_sentences": True, "report_digest": True, "gates": {"__all__": {"sentence", "what"}}}
_FIRST_SEAL = "files.json"


class _FirstSeal(Record):
    """What 0.1.0 wrote in place of run.json."""

    schema: Literal["phigate.device_run.v1"]
    file_digests: Mapping[str, Digest]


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
    if RunFolder(folder).started or not (folder / _FIRST_SEAL).exists():
        yield from RunFolder(folder).seal_problems()
        return
    digests = _FirstSeal.from_json(read_json(folder / _FIRST_SEAL, role=_FIRST_SEAL), source=_FIRST_SEAL).file_digests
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
