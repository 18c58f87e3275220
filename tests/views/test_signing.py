"""The docs' recipe for signing a run."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

PAGE = Path(__file__).parents[2] / "docs/evidence.md"


@pytest.mark.skipif(not shutil.which("ssh-keygen"), reason="needs OpenSSH")
def test_a_signed_run_checks_until_its_tool_is_renamed(phigate, tmp_path):
    def shell(script):
        path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
        return subprocess.run(
            ["bash", "-ec", script], env=os.environ | {"HOME": str(tmp_path), "PATH": path}
        ).returncode

    [recipe] = re.findall(r"```sh\n(ssh-keygen.*?)```", PAGE.read_text(), re.DOTALL)
    phigate("run", "control", "--suite", "controls", "--tracks", "image", "--name", "Acme 1", "--out", "leaky")
    assert shell("mkdir .ssh; ssh-keygen -q -t ed25519 -N '' -f .ssh/id_ed25519") == 0
    assert shell(recipe) == 0
    seal = Path("leaky/run.json")
    seal.write_text(seal.read_text().replace("Acme 1", "Acme 2"))
    assert shell(recipe.splitlines()[-2]) != 0
    assert phigate("verify", "leaky").status == 3
