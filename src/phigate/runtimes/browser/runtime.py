"""Runs models in a Chromium page, on WebAssembly or on WebGPU."""

from collections.abc import Mapping
from contextlib import ExitStack, closing, suppress
from functools import partial
from importlib import resources
from typing import Any

import numpy as np

from phigate.model.errors import Unavailable
from phigate.runtimes.browser import gpu_buffers, package
from phigate.runtimes.browser.channel import Channel, PageFailure
from phigate.runtimes.browser.chromium import Chromium, find_chromium
from phigate.runtimes.interface import Model, Tensor

# Software renderers that a driver may present as ordinary adapters.
_SOFTWARE_ADAPTERS = ("swiftshader", "llvmpipe", "lavapipe", "software", "basic render", "warp")


class BrowserRuntime:
    def __init__(self, *, threads: int, webgpu: bool) -> None:
        self.batch_size = 8 if webgpu else 1
        self._webgpu = webgpu
        program, folder, ours = find_chromium(), package.find_package(), resources.files(__package__)
        files = {name: folder / name for name in package.FILES}
        with ExitStack() as opened:
            opened.callback(gpu_buffers.forget_page, self)
            self._channel = Channel({**files, "page.html": ours / "page.html", "page.js": ours / "page.js"})
            opened.callback(self._channel.close)
            chromium = opened.enter_context(closing(Chromium(program, self._channel.url + "page.html", webgpu=webgpu)))
            self._manifest = {package.NAME: package.VERSION, "chromium": chromium.version} | self._start(threads)
            self._opened = opened.pop_all()

    @property
    def manifest(self) -> Mapping[str, str]:
        return self._manifest

    def load(self, onnx_model: bytes) -> Model:
        if self._webgpu:
            from phigate.runtimes.browser.reshapes import with_constant_reshapes

            onnx_model = with_constant_reshapes(onnx_model)
        with suppress(PageFailure):
            reply, _ = self._ask({"step": "load"}, onnx_model)
            return partial(self._run, reply["model"])
        where = "wholly on WebGPU; leave out --webgpu" if self._webgpu else "in Chromium; use the cpu tier"
        raise Unavailable(f"onnxruntime-web can't run a model {where}")

    def close(self) -> None:
        self._opened.close()

    def _start(self, threads: int) -> dict[str, str]:
        try:
            page, _ = self._ask({"step": "start", "threads": threads, "webgpu": self._webgpu})
        except PageFailure:
            raise Unavailable(f"{package.NAME} does not start in this Chromium; update Chromium") from None
        if not page["isolated"]:
            raise Unavailable("this Chromium gives the page no threads; check its policies, or update it")
        if not self._webgpu:
            return {"provider": "wasm"}
        return {"provider": "webgpu", "device": require_hardware(page["adapter"])}

    def _run(self, model: int, batch: Tensor) -> Tensor:
        body = np.ascontiguousarray(batch, dtype="<f4").data.cast("B")
        reply, result = self._ask({"step": "run", "model": model, "shape": batch.shape}, body)
        return np.frombuffer(result, "<f4").reshape(reply["shape"]).astype(np.float32)

    def _ask(self, header: Mapping[str, Any], body: bytes | memoryview = b"") -> tuple[dict[str, Any], bytes]:
        reply, result = self._channel.ask(header, body)
        if self._webgpu:
            gpu_buffers.record_peak(self, reply["peakGpuBytes"])
        return reply, result


def require_hardware(adapter: Mapping[str, Any] | None) -> str:
    """The name of a WebGPU adapter that is a real GPU."""
    remedy = "it needs a GPU and its driver (Vulkan, on Linux)"
    if adapter is None:
        raise Unavailable(f"Chromium finds no WebGPU adapter; {remedy}")
    if adapter["software"] or any(word in adapter["name"].lower() for word in _SOFTWARE_ADAPTERS):
        raise Unavailable(f"Chromium offers only a software WebGPU adapter; {remedy}")
    return str(adapter["name"])
