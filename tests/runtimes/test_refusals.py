"""A tier that would run somewhere else says so."""

import os
import subprocess
import sys

import numpy as np
import pytest
from support.tiers import graph, need_modules, node

from phigate.model.errors import Unavailable, VisionGateError
from phigate.model.tiers import DeviceTier
from phigate.runtimes import core_ml
from phigate.runtimes.onnx_file import parse_model, state_pads
from phigate.runtimes.onnx_runtime import import_onnxruntime, open_session, session_options
from phigate.runtimes.registry import open_runtime

not_on_a_mac = pytest.mark.skipif(sys.platform == "darwin", reason="the tier runs here")


@pytest.mark.parametrize(
    ("tier", "module", "extra"),
    [
        ("browser", "playwright.sync_api", "browser"),
        ("mlx", "mlx.core", "mlx"),
        ("optional_accelerator", "torch", "cuda"),
    ],
)
def test_a_missing_library_names_its_extra(tier, module, extra, monkeypatch):
    monkeypatch.setitem(sys.modules, module, None)
    with pytest.raises(Unavailable, match=rf"\[{extra}\]"):
        open_runtime(DeviceTier(tier), threads=1)


@pytest.mark.parametrize(("version", "cause"), [(None, "built without CUDA"), ("13.0", "no CUDA device")])
def test_pytorch_without_a_gpu(version, cause, monkeypatch):
    need_modules("torch")
    monkeypatch.setattr("torch.version.cuda", version)
    monkeypatch.setattr("torch.cuda.is_available", lambda: False)
    with pytest.raises(Unavailable, match=cause):
        open_runtime(DeviceTier.ACCELERATOR, threads=1)


def test_mlx_on_the_cpu():
    need_modules("mlx")
    import mlx.core as mx

    with mx.stream(mx.cpu), pytest.raises(Unavailable, match="would run on the CPU"):
        open_runtime(DeviceTier.MLX, threads=1)


@not_on_a_mac
def test_core_ml_without_its_provider():
    with pytest.raises(Unavailable, match="needs macOS"):
        open_runtime(DeviceTier.CORE_ML, threads=1)


@not_on_a_mac
@pytest.mark.filterwarnings("ignore:Specified provider")
def test_core_ml_whose_provider_takes_no_node(monkeypatch):
    monkeypatch.setattr(import_onnxruntime(), "get_available_providers", lambda: [core_ml.PROVIDER])
    with pytest.raises(Unavailable, match="to the CPU"):
        open_runtime(DeviceTier.CORE_ML, threads=1).load(graph(node("Relu")))


def test_core_ml_compiles_once_for_each_shape(real_model, monkeypatch):
    """With the CPU standing in for the provider."""
    compiled = []

    def compile_for_cpu(_runtime, payload):
        compiled.append(len(payload))
        return open_session(payload, session_options(1), "CPUExecutionProvider")

    monkeypatch.setattr(import_onnxruntime(), "get_available_providers", lambda: [core_ml.PROVIDER])
    monkeypatch.setattr(core_ml.CoreMlRuntime, "_compile", compile_for_cpu)
    payload, examples = real_model
    model = open_runtime(DeviceTier.CORE_ML, threads=1).load(payload)
    for batch, expected in examples * 2:
        np.testing.assert_allclose(model(batch), expected, atol=1e-3)
    assert len(compiled) == 1 + len(examples)


def test_every_window_states_its_padding_for_core_ml(real_model):
    def unstated(model):
        settings = ({entry.name: entry.s for entry in each.attribute} for each in model.graph.node)
        windows = (each for each in settings if "kernel_shape" in each)
        return [each for each in windows if "pads" not in each and b"SAME" not in each.get("auto_pad", b"")]

    assert not unstated(parse_model(real_model[0]))
    users = parse_model(graph(node("AveragePool", kernel_shape=[1, 2], auto_pad="VALID")))
    assert unstated(users)
    state_pads(users)
    assert not unstated(users)


def test_webgpu_belongs_to_the_browser_tier():
    with pytest.raises(VisionGateError, match="--tier browser"):
        open_runtime(DeviceTier.CPU, threads=1, webgpu=True)


def test_the_cpu_tier_turns_telemetry_off_first_and_imports_no_other_tier():
    script = """
import os, sys
from phigate.runtimes.registry import open_runtime
assert "onnxruntime" not in sys.modules
open_runtime("cpu", threads=1).manifest
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
assert not {"torch", "mlx", "playwright", "onnx"} & set(sys.modules)
"""
    environment = {name: value for name, value in os.environ.items() if name != "ORT_DISABLE_TELEMETRY"}
    assert subprocess.run([sys.executable, "-c", script], env=environment).returncode == 0
