"""A device run's folder. It is locked and sealed like any other run's, and holds counts and digests but no export."""

import json
from pathlib import Path
from typing import Literal

from phigate.edge_health.report import DeviceReport
from phigate.model.folders import replace_file
from phigate.openphi_vision.run_folder import REPORT, BaseManifest, RunFolder

HTML, JUNIT, SUMMARY = "report.html", "junit.xml", "summary.md"
SEALED_FILES = (REPORT, HTML, JUNIT, SUMMARY)


class DeviceManifest(BaseManifest):
    schema: Literal["phigate.device_run.v2"] = "phigate.device_run.v2"


def start(folder: RunFolder) -> None:
    folder.create(DeviceManifest(synthetic=True))


def write_report(folder: Path, report: DeviceReport) -> None:
    replace_file(folder / REPORT, json.JSONEncoder(indent=1).iterencode(report.to_json()))
