import os
import re
from pathlib import Path
from typing import NamedTuple

import pytest

from phigate.cli.app import invoke, use_one_thread

use_one_thread()

# What no package can give a machine.
_HOST_LIMITS = re.compile("GPU|Linux|POSIX|needs root|no network namespaces")


def _fail_if_skipped(report):
    """.ci/run installs every tool and has the samples, so there a skip for want of one is a failure."""
    if report.skipped and os.environ.get("PHIGATE_NO_SKIPS") and not _HOST_LIMITS.search(reason := report.longrepr[2]):
        report.outcome, report.longrepr = "failed", reason
    return report


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    return _fail_if_skipped((yield))


@pytest.hookimpl(wrapper=True)
def pytest_make_collect_report():
    return _fail_if_skipped((yield))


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
