"""A loopback server for the page's files, and the WebSocket over which tensors travel as raw bytes."""

import json
import logging
import queue
import secrets
import threading
from collections.abc import Mapping
from http import HTTPStatus
from importlib.resources.abc import Traversable
from pathlib import PurePosixPath
from typing import Any

from websockets.datastructures import Headers
from websockets.exceptions import ConnectionClosed
from websockets.http11 import Request, Response
from websockets.sync.server import ServerConnection, serve

from phigate.model.errors import Unavailable

_TYPES = {".html": "text/html", ".js": "text/javascript", ".mjs": "text/javascript", ".wasm": "application/wasm"}
_HEADERS = {
    # Shared memory, and so WebAssembly threads, exist only in a page that is isolated by these two.
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Embedder-Policy": "require-corp",
    "Content-Security-Policy": "default-src 'self'; script-src 'self' 'wasm-unsafe-eval'",
    "Cache-Control": "no-store",
    "Connection": "close",
}
_CONNECT_TIMEOUT_S = 60
# At debug level the library would log the frames, which hold pixels.
_SILENT = logging.Logger(__name__, logging.CRITICAL + 1)


class PageFailure(RuntimeError):
    """The page crashed, or could not do what it was asked."""


class Channel:
    """Every message, either way, is a JSON header and then a binary body."""

    def __init__(self, files: Mapping[str, Traversable]) -> None:
        # Other users of this machine can reach the port, but can't guess the path.
        self._root = f"/{secrets.token_urlsafe()}/"
        self._files = {self._root + name: file for name, file in files.items()}
        self._arrivals: queue.Queue[ServerConnection] = queue.Queue()
        self._page: ServerConnection | None = None
        self._closing = threading.Event()
        self._one_at_a_time = threading.Lock()
        self._server = serve(
            self._hold_open,
            "127.0.0.1",
            0,
            process_request=self._answer,
            compression=None,
            max_size=None,
            ping_interval=None,
            logger=_SILENT,
        )
        threading.Thread(target=self._server.serve_forever, daemon=True).start()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self._server.socket.getsockname()[1]}{self._root}"

    def ask(self, header: Mapping[str, Any], body: bytes | memoryview = b"") -> tuple[dict[str, Any], bytes]:
        with self._one_at_a_time:
            page = self._page = self._page or self._wait_for_page()
            try:
                page.send(json.dumps(header))
                page.send(body)
                reply, result = json.loads(page.recv()), page.recv(decode=False)
            except ConnectionClosed:
                raise PageFailure("Chromium's page ended; it may have run out of memory") from None
        if "error" in reply:
            raise PageFailure(f"onnxruntime-web failed at the step '{header['step']}'")
        return reply, result

    def close(self) -> None:
        self._closing.set()
        self._server.shutdown()

    def _wait_for_page(self) -> ServerConnection:
        try:
            return self._arrivals.get(timeout=_CONNECT_TIMEOUT_S)
        except queue.Empty:
            raise Unavailable("Chromium did not open the page; it must be able to reach 127.0.0.1") from None

    def _answer(self, connection: ServerConnection, request: Request) -> Response | None:
        if request.path == self._root + "socket":
            return None
        if request.path not in self._files:
            return connection.respond(HTTPStatus.NOT_FOUND, "")
        body = self._files[request.path].read_bytes()
        described = {"Content-Type": _TYPES[PurePosixPath(request.path).suffix], "Content-Length": str(len(body))}
        return Response(HTTPStatus.OK, "OK", Headers(_HEADERS | described), body)

    def _hold_open(self, connection: ServerConnection) -> None:
        self._arrivals.put(connection)
        self._closing.wait()
