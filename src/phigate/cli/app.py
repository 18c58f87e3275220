"""The `phigate` command. A command's module, and the libraries behind it, load only when it runs."""

import gc
import logging
import os
import signal
import sys
from collections.abc import Sequence
from importlib import metadata

from cyclopts import App, Parameter

from phigate.cli import status

_COMMANDS = {
    "run": "Run a redactor on planted identifiers, judge its exports and write a run folder.",
    "corpus": "Write a corpus folder: inputs with planted identifiers, and their answer key.",
    "score": "Judge exports that were made anywhere, by anything.",
    "audit": "Check a release against its originals, with no labels.",
    "compare": "Set runs on one corpus side by side.",
    "verify": "Recompute a run's digests and verdicts from its files.",
    "pin": "Do a reference run and write a device profile, with budgets to edit.",
    "profile": "Measure the pinned workload against its device profile.",
    "calibrate": "Check the checker, with redactors whose right verdict is known.",
    "doctor": "List the candidates, tiers and sensors that work here.",
}
# Python's default is 700, at which a tenth of a small job goes on walking the objects of the libraries that it imports.
_OBJECTS_BETWEEN_COLLECTIONS = 50_000

app = App(
    name="phigate",
    help="A release gate for tools that redact patient identifiers from images.",
    help_epilogue="Exit status: 0 passed, 1 a leak, 2 wrong usage or input, 3 another gate failed, 4 tier unavailable.",
    help_format="plaintext",
    version=lambda: metadata.version("phigate"),
    default_parameter=Parameter(negative=()),
    result_action="return_value",
    suppress_keyboard_interrupt=False,
)
for position, (name, summary) in enumerate(_COMMANDS.items()):
    app.command(f"phigate.cli.{name}:{name}", name=name, help=summary, sort_key=position)


def invoke(arguments: Sequence[str]) -> int:
    """Run one command line and give its exit status."""
    try:
        return int(app(arguments, print_error=False, exit_on_error=False) or status.PASSED)
    except (Exception, KeyboardInterrupt) as error:  # left to Python, it would exit with 1, which means a leak
        return status.for_error(error)
    except SystemExit:  # how help ends when its pipe is closed
        return status.USAGE


def use_one_thread() -> None:
    """Cases run side by side in processes, and a library's own threads would only contend with them."""
    for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "OPENCV_FOR_THREADS_NUM"):
        os.environ.setdefault(variable, "1")


def main() -> None:
    use_one_thread()
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    logging.basicConfig(level=logging.CRITICAL)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    exit_status = invoke(sys.argv[1:])
    gc.freeze()  # else Python's last collection walks every library's objects, which takes a tenth of a second
    sys.exit(exit_status)
