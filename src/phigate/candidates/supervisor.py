"""The first code in a worker's interpreter. It forks: one half serves, and the other cleans up after it.

The supervisor runs no candidate code, so it can still act when the worker hangs or crashes, or when phigate is killed.
"""

import os
import resource
import signal
import socket
from contextlib import suppress
from pathlib import Path

from phigate.candidates.isolation import leave_network
from phigate.candidates.process_tree import adopt_orphans, die_with_parent, end_adopted, end_group, end_session
from phigate.candidates.scratch import remove_folder

_PARENT_CHECK_S = 0.2


def main(channel_fd: int, parent: int, scratch: str, isolated: bool) -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))  # a core file would hold the inputs
    adopt_orphans()
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM})  # until there is a worker to end
    worker = os.fork()
    if worker == 0:
        _work(channel_fd, isolated)
    else:
        os.close(channel_fd)
        _supervise(worker, parent)
        remove_folder(Path(scratch))
        os._exit(0)


def _work(channel_fd: int, isolated: bool) -> None:
    os.setpgid(0, 0)
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a pool ignores it, and tools would inherit that
    signal.pthread_sigmask(signal.SIG_SETMASK, set())
    os.set_inheritable(channel_fd, False)
    network = leave_network() if isolated else "declared"
    die_with_parent()
    adopt_orphans()
    from phigate.candidates.serve import serve  # only now: its imports may start threads

    serve(socket.socket(fileno=channel_fd), network)


def _supervise(worker: int, parent: int) -> None:
    def on_signal(number: int, _frame: object) -> None:
        # Polled, since the kernel's death signal would come when the thread that started us ends.
        if number == signal.SIGTERM or os.getppid() != parent:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)

    for number in (signal.SIGTERM, signal.SIGALRM):
        signal.signal(number, on_signal)
    signal.setitimer(signal.ITIMER_REAL, _PARENT_CHECK_S, _PARENT_CHECK_S)
    signal.pthread_sigmask(signal.SIG_SETMASK, set())
    os.waitpid(worker, 0)
    signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGTERM, signal.SIGALRM})
    end_group(worker)
    end_adopted()
    end_session()
