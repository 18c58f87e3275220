"""Candidates that misbehave on request, and probes to run inside a worker."""

import os
import signal
import socket
import sys
import threading
import time

from phigate.model.errors import Unavailable
from phigate.model.exchange import VisionOutput
from phigate.model.provenance import ReleaseProvenance

SECRET = "Rose Hill"


class Obedient:
    """Does what its input's name says."""

    local_only = True
    provenance = ReleaseProvenance.from_files(model=[])

    def process(self, request):
        return getattr(self, request.assets[0].name)() or VisionOutput(pages=(b"done",))

    def work(self):
        threading.Thread(target=time.sleep, args=(600,)).start()

    def chatter(self):
        print(SECRET * 20_000)
        os.write(2, SECRET.encode())
        assert sys.stdin.read() == ""

    def fail(self):
        raise RuntimeError(SECRET)

    def leave(self):
        sys.exit(0)

    def die(self):
        os.kill(os.getpid(), signal.SIGKILL)

    def hang(self):
        time.sleep(600)

    def babble(self):
        return [b"not an output"]


class Configured(Obedient):
    def __init__(self, *, models=None, tier="cpu", threads=0):
        self.options = models, tier, threads

    def close(self):
        (self.options[0] / "closed").touch()


class Weighted(Obedient):
    def __init__(self, *, models):
        self.provenance = ReleaseProvenance.from_files(model=[models])


class Remote(Obedient):
    local_only = False


class Anonymous(Obedient):
    provenance = None


class Broken:
    def __init__(self):
        raise RuntimeError(SECRET)


class Absent:
    def __init__(self):
        raise Unavailable("install a GPU")


class Uninstalled(Obedient):
    @staticmethod
    def missing():
        return "pip install something"


instance = Obedient()


def factory():
    return Obedient()


def options():
    from phigate.candidates.serve import loaded_candidate

    return loaded_candidate().options


def modules():
    return set(sys.modules)


def reaches(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def reaches_own_listener():
    with socket.create_server(("127.0.0.1", 0)) as listener:
        return reaches(listener.getsockname()[1])
