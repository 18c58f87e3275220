"""Checking that a device run's report follows from its own raw samples."""

from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any, Literal

from phigate.edge_health.profile import digest_budgets
from phigate.edge_health.report import DeviceReport, build_report
from phigate.edge_health.run_folder import SEALED_FILES
from phigate.model.digests import digest_file
from phigate.model.record import Digest, Record
from phigate.model.user_files import read_json
from phigate.openphi_vision.run_folder import RunFolder
from phigate.openphi_vision.verification import Verification, verify_folder

# Another version of phigate may word these otherwise. The report's digest covers them.
_WORDING = {"failure_sentences": True, "report_digest": True, "gates": {"__all__": {"sentence", "what"}}}
_FIRST_SEAL = "files.json"


class _FirstSeal(Record):
    """What 0.1.0 wrote in place of run.json."""

    schema: Literal["phigate.device_run.v1"]
    file_digests: Mapping[str, Digest]


class _DeviceFolder(RunFolder):
    def seal_problems(self) -> Iterator[str]:
        if self.started or not (self.path / _FIRST_SEAL).exists():
            yield from super().seal_problems()
            return
        seal = _FirstSeal.from_json(read_json(self.path / _FIRST_SEAL, role=_FIRST_SEAL), source=_FIRST_SEAL)
        for name in SEALED_FILES:
            if not (self.path / name).is_file() or digest_file(self.path / name) != seal.file_digests.get(name):
                yield f"{name} was changed or removed"


def verify_device_run(folder: Path) -> Verification:
    return verify_folder(_DeviceFolder(folder), DeviceReport, _check_samples, digest_budgets)


def _check_samples(found: Verification, report: DeviceReport, _: Mapping[str, Any]) -> None:
    rebuilt = build_report(report.profile, report.raw, harness_digest=report.provenance.harness_digest)
    derived = rebuilt.to_json(exclude=_WORDING)
    found.compare(report.to_json(exclude=_WORDING), derived, derived, "the raw samples")
