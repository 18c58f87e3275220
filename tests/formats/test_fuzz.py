import os
import subprocess
import sys
from pathlib import Path

import pytest
from support.format_fuzz import ORIGINALS


@pytest.mark.parametrize("kind", ORIGINALS)
def test_damaged_files_give_a_result_in_silence_and_planted_bytes_are_never_lost(kind):
    run = subprocess.run(
        [sys.executable, "-m", "support.format_fuzz", kind, "0", "400"],
        cwd=Path(__file__).parents[1],
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},
        capture_output=True,
        text=True,
        timeout=300,
    )
    assert (run.returncode, run.stdout, run.stderr) == (0, "", "")
