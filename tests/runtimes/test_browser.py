"""The browser tier, in real Chromium. WebGPU's code runs on Chromium's software adapter, which the tier refuses."""

import asyncio
import http.client
from contextlib import closing
from urllib.parse import urlsplit

import numpy as np
import psutil
import pytest
from support.tiers import graph, need_browser, need_modules, node, noise

from phigate.model.errors import Unavailable
from phigate.model.tiers import DeviceTier
from phigate.runtimes.browser.gpu_buffers import peak_gpu_buffer_bytes
from phigate.runtimes.browser.reshapes import with_constant_reshapes
from phigate.runtimes.onnx_file import parse_model
from phigate.runtimes.registry import open_runtime

RELU = graph(node("Relu"))


def open_browser(**options):
    need_browser()
    return closing(open_runtime(DeviceTier.BROWSER, **{"threads": 1} | options))


def descendants():
    return {child for child in psutil.Process().children(recursive=True) if child.status() != psutil.STATUS_ZOMBIE}


@pytest.fixture(scope="module")
def wasm():
    with open_browser(threads=2) as runtime:
        yield runtime


@pytest.fixture
def software_gpu(monkeypatch):
    need_browser()
    monkeypatch.setattr(
        "phigate.runtimes.browser.chromium._gpu_flags",
        lambda _webgpu: ("--enable-unsafe-webgpu", "--use-webgpu-adapter=swiftshader"),
    )


@pytest.fixture
def webgpu(software_gpu, monkeypatch):
    monkeypatch.setattr("phigate.runtimes.browser.runtime.require_hardware", lambda adapter: adapter["name"])
    with open_browser(webgpu=True) as runtime:
        yield runtime


def test_a_real_model_matches_onnxruntime(wasm, real_model):
    payload, examples = real_model
    model = wasm.load(payload)
    for batch, expected in examples:
        np.testing.assert_allclose(model(batch), expected, atol=2e-3, strict=True)
    assert wasm.manifest["provider"] == "wasm"
    assert peak_gpu_buffer_bytes() is None


def test_a_large_strided_tensor_comes_back_exactly_inside_an_event_loop(wasm):
    batch = noise(1, 3, 1500, 1000).transpose(0, 1, 3, 2)

    async def run():
        return wasm.load(RELU)(batch)

    np.testing.assert_array_equal(asyncio.run(run()), np.maximum(batch, 0), strict=True)


def test_a_failed_call_leaves_the_page_usable(wasm):
    model = wasm.load(RELU)
    with pytest.raises(RuntimeError, match="failed at the step 'run'"):
        model(noise(2, 2))
    assert model(noise(1, 1, 2, 2)).shape == (1, 1, 2, 2)


def test_a_dead_page_is_an_error_and_closing_leaves_no_process():
    before = descendants()
    with open_browser() as runtime:
        model = runtime.load(RELU)
        for process in descendants() - before:
            if "--type=renderer" in " ".join(process.cmdline()):
                process.kill()
        with pytest.raises(RuntimeError, match="page ended"):
            model(noise(1, 1, 2, 2))
    assert descendants() <= before


def test_a_software_adapter_is_refused(software_gpu):
    before = descendants()
    with pytest.raises(Unavailable, match="only a software WebGPU adapter"):
        open_browser(webgpu=True)
    assert descendants() <= before
    assert peak_gpu_buffer_bytes() is None


def test_adapters_are_told_apart():
    need_modules("playwright", "websockets", "platformdirs")
    from phigate.runtimes.browser.runtime import require_hardware

    assert require_hardware({"name": "nvidia hopper", "software": False}) == "nvidia hopper"
    for adapter in (None, {"name": "mesa llvmpipe", "software": False}, {"name": "", "software": True}):
        with pytest.raises(Unavailable, match="needs a GPU"):
            require_hardware(adapter)


def test_webgpu_counts_its_buffers(webgpu):
    model, batch = webgpu.load(RELU), noise(1, 1, 512, 512)
    np.testing.assert_array_equal(model(batch), np.maximum(batch, 0))
    first = peak_gpu_buffer_bytes()
    assert 2 * batch.nbytes <= first <= 8 * batch.nbytes
    for _ in range(10):
        model(batch)
    assert peak_gpu_buffer_bytes() < 1.5 * first


def test_webgpu_takes_all_of_a_real_model_and_refuses_a_part(webgpu, real_model):
    payload, _ = real_model
    webgpu.load(payload)
    assert peak_gpu_buffer_bytes() > len(payload) / 2
    with pytest.raises(Unavailable, match="wholly on WebGPU"):
        webgpu.load(graph(node("Det")))


def test_constant_reshapes_change_no_output(real_model, cpu):
    payload, examples = real_model
    edited = with_constant_reshapes(payload)
    assert "Shape" not in {step.op_type for step in parse_model(edited).graph.node}
    for batch, expected in examples:
        np.testing.assert_allclose(cpu.load(edited)(batch), expected, atol=1e-4, strict=True)


def test_the_server_answers_only_under_its_secret_path(tmp_path):
    need_modules("websockets")
    from phigate.runtimes.browser.channel import Channel

    (tmp_path / "page.js").write_text("// page")
    with closing(Channel({"page.js": tmp_path / "page.js"})) as channel:
        address = urlsplit(channel.url)

        def status(path):
            with closing(http.client.HTTPConnection(address.netloc)) as connection:
                connection.request("GET", path)
                return connection.getresponse().status

        assert address.hostname == "127.0.0.1"
        assert [status(address.path + "page.js"), status("/page.js"), status("/socket")] == [200, 404, 404]


@pytest.mark.parametrize(
    ("program", "cause"), [("no-such-browser", "does not name a program"), ("false", "did not start")]
)
def test_a_wrong_chromium_is_unavailable(program, cause, monkeypatch):
    need_browser()
    monkeypatch.setenv("PHIGATE_CHROMIUM", program)
    with pytest.raises(Unavailable, match=cause):
        open_runtime(DeviceTier.BROWSER, threads=1)
