"""Folders and profiles written by a release open in every later one. Never write the samples again."""

import shutil
from pathlib import Path

import pytest
from support.control_runs import report_in

from phigate.edge_health.profile_file import read_profile


@pytest.fixture(autouse=True, params=sorted(Path(__file__).parent.glob("v*")), ids=lambda folder: folder.name)
def _released(request, phigate):
    shutil.copytree(request.param, ".", dirs_exist_ok=True)


def test_the_corpus_gives_the_same_cases(phigate):
    assert phigate("run", "control", "--corpus", "corpus", "--out", "now").status == 0
    assert report_in("now")["provenance"]["dataset_digest"] == report_in("run")["provenance"]["dataset_digest"]
    assert "fixed: 2 cases" in phigate("compare", "run", "now").text


@pytest.mark.parametrize("folder", ["run", "device-run"])
def test_the_runs_verify(phigate, folder):
    done = phigate("verify", folder)
    assert done.status == 0, done.text


def test_the_profile_can_be_carried_here(phigate):
    assert read_profile(Path("profile.toml")).units_per_trial == 2
    assert phigate("pin", "--reference", "profile.toml", "--out", "here.toml").status == 0


def test_an_audit_verifies(phigate):
    shutil.copytree(Path(__file__).parent / "v2/audit", "v2-audit")
    done = phigate("verify", "v2-audit")
    assert done.status == 0, done.text
