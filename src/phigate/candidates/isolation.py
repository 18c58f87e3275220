"""Taking this process off the network, in a Linux network namespace that has only loopback."""

import ctypes
import os
import socket
import struct
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Literal

Network = Literal["enforced", "declared"]

_CLONE_NEWUSER = 0x10000000
_CLONE_NEWNET = 0x40000000
_SIOCSIFFLAGS = 0x8914
_IFF_UP = 0x1
_CAPABILITY_VERSION = 0x20080522


def leave_network() -> Network:
    """Cut off this process and all that it starts, where the system allows it. It must have a single thread."""
    if sys.platform == "linux":
        for enter in (_enter_directly, _enter_through_user_namespace):
            # Tried in a copy first: some systems allow the first step and refuse the next, and there is no way back.
            if _succeeded(_in_child(enter)):
                enter()
                return "enforced"
    return "declared"


def isolation_obstacle() -> str | None:
    """Why workers can't be cut off from the network here, or None if they can."""
    if sys.platform != "linux":
        return "network namespaces exist only on Linux"
    probe = f"from {__name__} import leave_network; print(leave_network())"
    answer = subprocess.run([sys.executable, "-P", "-c", probe], capture_output=True, text=True, check=False).stdout
    if answer.strip() == "enforced":
        return None
    return "this system forbids new network namespaces; allow unprivileged user namespaces, or run with no network"


def _enter_directly() -> None:
    _unshare(_CLONE_NEWNET)
    _raise_loopback()


def _enter_through_user_namespace() -> None:
    """Without privileges this takes a user namespace too. IDs are mapped to themselves, so files act as before."""
    pid = os.getpid()
    waiting, ready = os.pipe()

    def map_ids() -> None:
        os.close(ready)
        os.read(waiting, 1)
        _map_ids(pid)

    # Only a process that stays outside may map more than one ID, which root needs to keep its access to others' files.
    mapper = _in_child(map_ids)
    try:
        _unshare(_CLONE_NEWUSER | _CLONE_NEWNET)
    finally:
        os.close(ready)
        os.close(waiting)
        mapped = _succeeded(mapper)
    if not mapped:
        raise PermissionError("IDs could not be mapped")
    _raise_loopback()
    if os.geteuid() != 0:
        _drop_capabilities()


def _drop_capabilities() -> None:
    """A new user namespace grants them all, which would let a candidate write to the user's read-only files."""
    header, empty_sets = struct.pack("Ii", _CAPABILITY_VERSION, 0), bytes(24)
    _call_libc("capset", header, empty_sets)


def _map_ids(pid: int) -> None:
    if os.geteuid() != 0:
        Path(f"/proc/{pid}/setgroups").write_text("deny")
    for table, own_id in (("uid_map", os.geteuid()), ("gid_map", os.getegid())):
        known = [line.split() for line in Path("/proc/self", table).read_text().splitlines()]
        ranges = [(int(first), int(count)) for first, _, count in known] if os.geteuid() == 0 else [(own_id, 1)]
        Path(f"/proc/{pid}", table).write_text("".join(f"{first} {first} {count}\n" for first, count in ranges))


def _unshare(flags: int) -> None:
    _call_libc("unshare", flags)  # os.unshare needs Python 3.12


def _call_libc(function: str, *arguments: object) -> None:
    if ctypes.CDLL(None, use_errno=True)[function](*arguments) != 0:
        raise OSError(ctypes.get_errno(), f"{function} was refused")


def _raise_loopback() -> None:
    """A tool may talk to a server that it starts itself, as the browser tier does."""
    import fcntl

    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as handle:
        fcntl.ioctl(handle, _SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", _IFF_UP))


def _in_child(work: Callable[[], None]) -> int:
    pid = os.fork()
    if pid == 0:
        try:
            work()
            os._exit(0)
        finally:
            os._exit(1)
    return pid


def _succeeded(child: int) -> bool:
    return os.waitpid(child, 0)[1] == 0
