"""Ending every process that a tool started, including those that were orphaned or left its session."""

import ctypes
import os
import signal
import sys
from contextlib import suppress

_PR_SET_PDEATHSIG = 1
_PR_SET_CHILD_SUBREAPER = 36
_PR_GET_CHILD_SUBREAPER = 37


def adopt_orphans() -> None:
    """Have orphaned descendants become this process's children, so that none can drop out of its tree (Linux)."""
    _prctl(_PR_SET_CHILD_SUBREAPER, ctypes.c_ulong(1))


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, ctypes.c_ulong(signal.SIGKILL))


def end_group(leader: int) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(leader, signal.SIGKILL)


def end_adopted() -> None:
    """End all that is left below a process that adopts orphans. Any other process's children are not ours to end."""
    # Each round's children leave their own children to us, so this also outruns a tool that keeps forking.
    while _adopts() and _has_children() and (ended := _kill_children()):
        for pid in ended:
            with suppress(ChildProcessError):
                os.waitpid(pid, 0)


def end_session() -> None:
    """Where orphans can't be adopted, as on macOS, end the other groups in the session that this process leads."""
    if _adopts():
        return
    import psutil

    for pid in psutil.pids():
        with suppress(OSError):
            if os.getsid(pid) == os.getpid() != (group := os.getpgid(pid)):
                end_group(group)


def _adopts() -> bool:
    adopts = ctypes.c_int(0)
    _prctl(_PR_GET_CHILD_SUBREAPER, ctypes.byref(adopts))
    return bool(adopts.value)


def _has_children() -> bool:
    try:
        while os.waitpid(-1, os.WNOHANG)[0]:
            pass
    except ChildProcessError:
        return False
    return True


def _kill_children() -> list[int]:
    import psutil  # only now: most tools leave nothing behind

    killed = []
    for child in psutil.Process().children():
        with suppress(psutil.Error):
            child.kill()
            killed.append(child.pid)
    return killed


def _prctl(option: int, argument: object) -> None:
    if sys.platform == "linux":
        unused = ctypes.c_ulong(0)
        ctypes.CDLL(None).prctl(option, argument, unused, unused, unused)
