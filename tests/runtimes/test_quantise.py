import numpy as np
import onnx

from phigate.runtimes.onnx_runtime import CpuRuntime
from phigate.runtimes.quantise import quantise


def test_the_cpu_tier_stays_close_to_the_exact_model(real_model):
    payload, examples = real_model
    model = CpuRuntime(threads=1).load(payload)
    for batch, expected in examples:
        found = model(batch)
        assert np.abs(found - expected).sum() < 0.1 * expected.sum()


def test_no_pair_of_weights_can_overflow_16_bits(real_model):
    model = onnx.load_model_from_string(real_model[0])
    quantise(model)
    weights = map(onnx.numpy_helper.to_array, model.graph.initializer)
    matrices = [matrix.astype(int) for matrix in weights if matrix.dtype == np.int8]
    assert len(matrices) >= 20
    assert all(255 * np.abs(matrix[::2] + matrix[1::2]).max() < 2**15 for matrix in matrices)
