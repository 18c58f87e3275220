"""The exit statuses, and the one line that goes with an error."""

import errno
import sys
import traceback

from cyclopts import CycloptsError

from phigate.model.errors import VisionGateError

PASSED = 0
LEAK = 1
USAGE = 2
FAILED = 3
NOT_RUN = 4


def for_verdict(*, passed: bool, leaked: bool) -> int:
    return LEAK if leaked else PASSED if passed else FAILED


def for_error(error: BaseException) -> int:
    """Say what went wrong, with no text that could be private, and give the status for it."""
    message, exit_status = _explain(error)
    print(f"phigate: {message}", file=sys.stderr)
    return exit_status


def _explain(error: BaseException) -> tuple[str, int]:
    if isinstance(error, CycloptsError | VisionGateError):
        return " ".join(str(error).split()), USAGE
    if isinstance(error, KeyboardInterrupt):
        return "stopped", FAILED
    if isinstance(error, OSError) and error.errno in {errno.ENOSPC, errno.EDQUOT, errno.EFBIG}:
        return f"the disk is full ({error.strerror}); make room, and a run can go on with --resume", FAILED
    if isinstance(error, OSError):  # its own text would give the path
        return f"a file or folder can't be read or written ({error.strerror})", USAGE
    in_worker = [note for note in getattr(error, "__notes__", ()) if note.startswith("  File ")]
    where = "".join(traceback.format_tb(error.__traceback__) + in_worker)
    return f"internal error ({type(error).__name__}); please report it:\n{where}", FAILED
