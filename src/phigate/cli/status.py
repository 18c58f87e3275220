"""The exit statuses, and the one line that goes with an error."""

import errno
import re
import sys
import traceback
from contextlib import suppress

from cyclopts import CycloptsError, exceptions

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
    with suppress(BrokenPipeError):
        print(f"phigate: {message}", file=sys.stderr)
    return exit_status


def _explain(error: BaseException) -> tuple[str, int]:
    if isinstance(error, CycloptsError):
        return _usage_error(error), USAGE
    if isinstance(error, VisionGateError):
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


def _usage_error(error: CycloptsError) -> str:
    """The parser's own sentences quote what was typed, which may be a file that is named after a patient."""
    if isinstance(error, exceptions.UnknownOptionError):
        if re.fullmatch(r"--[a-z-]+|-[a-zA-Z]", error.token.keyword or error.token.value):
            return " ".join(str(error).split())
        return "an argument starts with - and is no option; see --help"
    if isinstance(error, exceptions.UnknownCommandError):
        return "no such command; `phigate --help` lists them"
    if not error.argument:
        return "there are more arguments than the command takes; put a path that has spaces in quotes"
    option = error.argument.name
    if isinstance(error, exceptions.MissingArgumentError):
        return f"{option} needs a value"
    if isinstance(error, exceptions.RepeatArgumentError):
        return f"{option} is given more than once"
    rule = error.exception_message if isinstance(error, exceptions.ValidationError) else "See --help."
    return f"{option}: that value can't be used. {rule}"
