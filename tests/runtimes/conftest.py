from types import SimpleNamespace

import pytest
from support.tiers import need_modules, text_batch

from phigate.runtimes.onnx_runtime import open_session, session_options
from phigate.runtimes.weights import detector_model, find_weights, reader_model


@pytest.fixture(scope="session")
def cpu():
    """onnxruntime on the graph as it is given, which the `cpu` tier would quantise."""
    return SimpleNamespace(load=lambda payload: open_session(payload, session_options(1), "CPUExecutionProvider"))


@pytest.fixture(scope="session", params=["detector", "reader"])
def real_model(request, cpu):
    """One of the redactor's models, and what onnxruntime gives on inputs of different shapes."""
    if request.param == "detector":
        payload, shapes = detector_model(find_weights()), [(1, 64, 128), (2, 32, 96)]
    else:
        payload, shapes = reader_model(find_weights()).onnx, [(1, 48, 104), (2, 32, 96)]
    model = cpu.load(payload)
    examples = [(batch, model(batch)) for batch in (text_batch(*shape) for shape in shapes)]
    assert all(expected.max() > 0.9 for _, expected in examples)
    return payload, examples


@pytest.fixture(params=["torch", "mlx"])
def table(request):
    need_modules(request.param)
    if request.param == "torch":
        from phigate.runtimes.torch_cuda import torch_table

        return torch_table("cpu")
    from phigate.runtimes.mlx_gpu import MLX_TABLE

    return MLX_TABLE
