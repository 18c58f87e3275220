"""Reading the TOML and JSON files that users write."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

from phigate.model.errors import VisionGateError


def read_text(path: Path, *, role: str) -> str:
    """A UTF-8 file's text. `role` names the file in an error, since a path may itself be private."""
    try:
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        cause = f"cannot be read ({error.strerror})"
    except UnicodeDecodeError:
        cause = "is not UTF-8 text; save it as UTF-8"
    raise VisionGateError(f"{role} {cause}")


def read_toml(path: Path, *, role: str) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path, role=role))
    except tomllib.TOMLDecodeError as error:
        # The rest of its message can quote a key.
        position = "".join(re.findall(r" \(at [^()]*\)$", str(error)))
    raise VisionGateError(f"{role} is not valid TOML{position}")


def read_json(path: Path, *, role: str) -> Any:
    try:
        return json.loads(read_text(path, role=role))
    except json.JSONDecodeError as error:
        cause = f"{error.msg} at line {error.lineno}, column {error.colno}"
    raise VisionGateError(f"{role} is not valid JSON ({cause})")
