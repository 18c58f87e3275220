import json
import tomllib
from pathlib import Path

import jsonschema
import pytest

from phigate.views.schemas import schemas

PUBLISHED = Path(__file__).parents[2] / "schemas"


def published(name):
    return json.loads((PUBLISHED / f"{name}.schema.json").read_text())


def test_the_published_schemas_are_current():
    on_disk = {path.name: json.loads(path.read_text()) for path in PUBLISHED.iterdir()}
    assert on_disk == schemas(), "run: python -m phigate.views.schemas schemas"


def test_real_files_fit_their_schemas(phigate):
    phigate("pin", "control", "--suite", "controls", "--cases-per-track", 1, "--out", "p.toml")
    phigate("profile", "p.toml", "--out", "device")
    phigate("score", "p.corpus", "p.corpus/inputs", "--out", "run")
    files = {
        "answers": "p.corpus/answers.json",
        "vision-report": "run/report.json",
        "device-report": "device/report.json",
    }
    for name, path in files.items():
        jsonschema.validate(json.loads(Path(path).read_text()), published(name))
    jsonschema.validate(tomllib.loads(Path("p.toml").read_text()), published("profile"))
    jsonschema.validate({"exempt_kinds": ["date"]}, published("policy"))
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate({"minimum_utility_rate": 95}, published("policy"))
