"""The private socket between phigate and a worker. Nothing that a candidate prints can reach it."""

import pickle
import socket
from contextlib import suppress
from typing import Any

_BUFFER_BYTES = 4 * 2**20


class WorkerChannel:
    def __init__(self, end: socket.socket) -> None:
        self._end = end
        with suppress(OSError):  # a page that fits the buffer crosses without waiting for the other side
            end.setsockopt(socket.SOL_SOCKET, socket.SO_SNDBUF, _BUFFER_BYTES)
        self._reader = end.makefile("rb")

    def send(self, message: object, *, timeout_s: float | None = None) -> None:
        # Pickled whole before any is sent, so that a failure leaves the channel in step.
        pieces = _Pieces()
        pickle.dump(message, pieces, protocol=pickle.HIGHEST_PROTOCOL)
        self._end.settimeout(timeout_s)
        for piece in pieces:
            self._end.sendall(piece)

    def receive(self, *, timeout_s: float | None = None) -> Any:
        self._end.settimeout(timeout_s)
        return pickle.load(self._reader)

    def close(self) -> None:
        with suppress(OSError):  # also ends it for any forked process that holds a copy
            self._end.shutdown(socket.SHUT_RDWR)
        self._reader.close()
        self._end.close()


class _Pieces(list[bytes]):
    """A file for pickle that keeps large payloads as they are, uncopied."""

    def write(self, piece: Any) -> None:
        self.append(piece)
