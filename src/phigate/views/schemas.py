"""JSON Schemas of the files that phigate reads and writes. `python -m phigate.views.schemas DIR` writes them."""

import json
import sys
from pathlib import Path
from typing import Any

from phigate.audit.report import AuditReport
from phigate.corpus.key_file import AnswerKey
from phigate.edge_health.profile_file import ProfileFile
from phigate.edge_health.report import DeviceReport
from phigate.openphi_vision.policy import COMMAND_LINE_DEFAULTS, VisionGatePolicy
from phigate.openphi_vision.report import VisionReport


def schemas() -> dict[str, dict[str, Any]]:
    by_name = {
        "answers": AnswerKey.json_schema(),
        "audit-report": AuditReport.json_schema(),
        "device-report": DeviceReport.json_schema(),
        "policy": _policy_file(),
        "profile": ProfileFile.json_schema(),
        "vision-report": VisionReport.json_schema(),
    }
    dialect = {"$schema": "https://json-schema.org/draft/2020-12/schema"}
    return {f"{name}.schema.json": dialect | schema for name, schema in by_name.items()}


def _policy_file() -> dict[str, Any]:
    """In a file every key may be left out, since the command line has a default for each."""
    schema = VisionGatePolicy.json_schema()
    del schema["required"]
    for name, value in COMMAND_LINE_DEFAULTS.items():
        schema["properties"][name]["default"] = value
    return schema


if __name__ == "__main__":
    for file_name, content in schemas().items():
        Path(sys.argv[1], file_name).write_text(json.dumps(content, indent=1) + "\n", encoding="utf-8")
