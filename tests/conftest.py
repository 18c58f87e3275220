from pathlib import Path
from typing import NamedTuple

import pytest

from phigate.cli.app import invoke, use_one_thread

use_one_thread()


class Done(NamedTuple):
    status: int
    text: str


@pytest.fixture(scope="session")
def samples():
    """The public sample files, which lie beside the checkout and not in it."""
    folder = Path(__file__).parents[2] / "shared" / "samples"
    if not folder.is_dir():
        pytest.skip("../shared/samples is not here")
    return folder


@pytest.fixture
def phigate(capfd, tmp_path, monkeypatch):
    """Run a command line in an empty folder. Gives the exit status and all that was printed."""
    monkeypatch.chdir(tmp_path)

    def call(*arguments):
        status = invoke([str(argument) for argument in arguments])
        printed = capfd.readouterr()
        return Done(status, printed.out + printed.err)

    return call
