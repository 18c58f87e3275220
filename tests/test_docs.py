"""The docs' examples run, and their links lead somewhere."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from phigate.model.findings import MEANINGS

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
# A block after a comment such as <!-- policy.toml --> is saved under that name.
BLOCK = re.compile(r"^(?:<!-- (\S+) -->\n)?```(\w*)\n(.*?)^```", re.MULTILINE | re.DOTALL)


def examples(page):
    return [block for block in BLOCK.findall(page.read_text()) if block[0] or block[1] in {"python", "console"}]


@pytest.mark.parametrize("page", [page for page in PAGES if examples(page)], ids=lambda page: page.name)
def test_examples_run(page, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    namespace = {"__name__": "example"}
    for file_name, language, text in examples(page):
        if file_name:
            Path(file_name).write_text(text)
        elif language == "python":
            exec(compile(text, page.name, "exec"), namespace)
        else:
            for command, status in re.findall(r"^\$ (.*?)(?:# exits (\d))?$", text, re.MULTILINE):
                done = subprocess.run(command, shell=True, capture_output=True, text=True)
                assert done.returncode == int(status or 0), f"{command}\n{done.stdout}{done.stderr}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_to_files(page):
    targets = re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text())
    assert [target for target in targets if not (page.parent / target).exists()] == []


def test_the_reference_lists_every_finding_code():
    table = (ROOT / "docs/reference.md").read_text().partition("## Finding codes")[2]
    assert set(re.findall(r"^\| `(\w+)`", table, re.MULTILINE)) == set(MEANINGS)
