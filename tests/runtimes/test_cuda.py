"""What can be checked of the CUDA tier without a GPU."""

from dataclasses import replace

import numpy as np
import pytest
from support.tiers import need_modules

from phigate.model.tiers import DeviceTier
from phigate.runtimes.graph.walker import GraphModel
from phigate.runtimes.registry import open_runtime


@pytest.fixture
def torch_cuda():
    need_modules("torch")
    from phigate.runtimes import torch_cuda

    return torch_cuda


def test_no_step_reads_from_the_device_or_mixes_in_a_host_tensor(torch_cuda, real_model):
    """PyTorch's meta device has shapes and no values, so either would raise on it."""
    payload, examples = real_model
    model = GraphModel(payload, replace(torch_cuda.torch_table("meta"), download=lambda values: values))
    for batch, expected in examples:
        output = model(batch)
        assert (output.device.type, output.shape) == ("meta", expected.shape)


@pytest.mark.filterwarnings("error")
def test_the_runtime_with_the_cpu_standing_in(torch_cuda, real_model, monkeypatch):
    on_cpu = torch_cuda.torch_table("cpu")
    monkeypatch.setattr(torch_cuda, "_require_gpu", lambda: "stand-in")
    monkeypatch.setattr(torch_cuda, "torch_table", {"cuda": on_cpu}.get)
    runtime = open_runtime(DeviceTier.ACCELERATOR, threads=1)
    payload, [(batch, expected), _] = real_model
    np.testing.assert_allclose(runtime.load(payload)(batch), expected, atol=2e-3)
    assert runtime.manifest["device"] == "stand-in"
    assert not torch_cuda.torch.backends.cudnn.allow_tf32
    runtime.close()
