"""Small tools and requests for testing how candidates are run."""

import shlex
import sys
import textwrap
import time

import psutil

from phigate.candidates.spec import CandidateSpec
from phigate.candidates.worker import Worker
from phigate.model.exchange import VisionAsset, VisionInput


def request_of(files, *, kind="raster", **fields):
    assets = tuple(VisionAsset(name=name, payload=payload, kind=kind) for name, payload in files.items())
    return VisionInput(assets=assets, track="image", **fields)


def files_of(output):
    return dict(zip(output.names, output.pages, strict=True))


def script(folder, body, placeholders="{input} {output}"):
    """A command that runs `body`, with its arguments as the paths in `args`."""
    path = folder / "tool.py"
    head = "import os, subprocess, sys, time\nfrom pathlib import Path\nargs = [Path(a) for a in sys.argv[1:]]\n"
    path.write_text(head + textwrap.dedent(body))
    return f"{shlex.join([sys.executable, '-S', str(path)])} {placeholders}"


def run_command(command, request, **options):
    with Worker(CandidateSpec(command=command, **options)) as worker:
        return worker.process(request)


def eventually(condition, seconds=20):
    deadline = time.monotonic() + seconds
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


def is_gone(pid):
    try:
        return psutil.Process(pid).status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
