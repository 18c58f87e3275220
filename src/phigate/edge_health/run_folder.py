"""A device run's folder: its report, and the digests of the files that show it."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Literal

from phigate.edge_health.report import DeviceReport
from phigate.model.digests import digest_file
from phigate.model.folders import replace_file
from phigate.model.record import Digest, Record
from phigate.openphi_vision.run_folder import REPORT

SEAL = "files.json"
HTML, JUNIT, SUMMARY = "report.html", "junit.xml", "summary.md"
SEALED_FILES = (REPORT, HTML, JUNIT, SUMMARY)


class Seal(Record):
    schema: Literal["phigate.device_run.v1"] = "phigate.device_run.v1"
    file_digests: Mapping[str, Digest]


def write_report(folder: Path, report: DeviceReport) -> None:
    _write_json(folder / REPORT, report)


def seal(folder: Path) -> None:
    """Record the report and its views as they now are, so that an edit to any of them shows."""
    _write_json(folder / SEAL, Seal(file_digests={name: digest_file(folder / name) for name in SEALED_FILES}))


def _write_json(path: Path, record: Record) -> None:
    replace_file(path, json.JSONEncoder(indent=1).iterencode(record.to_json()))
