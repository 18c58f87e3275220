import weakref
from dataclasses import replace

import numpy as np
import pytest
from support.tiers import graph, need_modules, node, noise

from phigate.model.errors import Unavailable, VisionGateError
from phigate.runtimes.graph.loading import load_graph
from phigate.runtimes.graph.walker import GraphModel

KERNEL, BIAS = noise(6, 4, 2, 3), noise(1, 6, 1, 1)
NEAREST = {"mode": "nearest", "coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
NOTHING = np.zeros(0, np.float32)


def gelu(half):
    steps = [("Div", "x root", "a"), ("Erf", "a", "b"), ("Add", "b one", "c"), ("Mul", "x c", "d"), ("Mul", "d half")]
    return graph(*(node(*step) for step in steps), root=np.float32(2**0.5), one=np.float32(1), half=np.float32(half))


FLATTEN = graph(
    node("Shape", "x", "shape"),
    node("Slice", "shape start end", "outer"),
    node("Div", "outer one", "same"),
    node("Concat", "same rest", "target", axis=0),
    node("Reshape", "x target"),
    start=[0],
    end=[2],
    one=[1],
    rest=[-1],
)
GRAPHS = {
    "conv padded after": graph(node("Conv", "x k", auto_pad="SAME_UPPER", strides=[2, 1]), k=KERNEL),
    "conv padded before": graph(node("Conv", "x k", auto_pad="SAME_LOWER"), k=KERNEL),
    "conv dilated": graph(node("Conv", "x k", pads=[0, 2, 1, 0], dilations=[2, 1]), k=KERNEL),
    "conv in groups": graph(node("Conv", "x k b", group=2, pads=[1] * 4), k=noise(6, 2, 3, 3), b=noise(6)),
    "conv and bias": graph(node("Conv", "x k", "c"), node("Add", "c b"), k=KERNEL, b=BIAS),
    "conv read twice": graph(node("Conv", "x k", "c"), node("Add", "c b", "d"), node("Mul", "c d"), k=KERNEL, b=BIAS),
    "conv transposed": graph(node("ConvTranspose", "x k b", strides=[2, 3]), k=noise(4, 5, 2, 3), b=noise(5)),
    "max pool": graph(node("MaxPool", kernel_shape=[2, 3], auto_pad="SAME_UPPER")),
    "average pool": graph(node("AveragePool", kernel_shape=[3, 2], strides=[3, 2])),
    "gelu": gelu(0.5),
    "nearly gelu": gelu(0.4),
    "resize": graph(node("Resize", "x r s", **NEAREST), r=NOTHING, s=np.float32([1, 1, 2, 3])),
    "resize to sizes": graph(node("Resize", "x   s", **NEAREST), opset=13, s=[2, 4, 14, 10]),
    "old softmax": graph(node("Softmax")),
    "new softmax": graph(node("Softmax"), opset=13),
    "mean": graph(node("ReduceMean", axes=[-1, 1], keepdims=0)),
    "maximum": graph(node("ReduceMax", "x a"), opset=18, a=[2]),
    "clip above": graph(node("Clip", "x  high"), high=np.float32(0.5)),
    "slice to the end": graph(node("Slice", "x s e a t"), s=[1, -5], e=[2**63 - 1, -1], a=[1, 3], t=[1, 2]),
    "unsqueeze": graph(node("Unsqueeze", "x a", "u"), node("Squeeze", "u b"), opset=13, a=[-1, 0], b=[0]),
    "shape arithmetic": FLATTEN,
}


@pytest.mark.parametrize("name", GRAPHS)
def test_an_operator_matches_onnxruntime(name, table, cpu):
    batch = noise(2, 4, 7, 10)
    actual, expected = GraphModel(GRAPHS[name], table)(batch), cpu.load(GRAPHS[name])(batch)
    np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-4, strict=True)


def test_a_real_model_matches_onnxruntime(real_model, table):
    payload, examples = real_model
    model = GraphModel(payload, table)
    for batch, expected in examples:
        np.testing.assert_allclose(model(batch), expected, atol=2e-3, strict=True)


def test_constants_are_folded_and_runs_fused_at_load():
    folded = graph(node("Reshape", "flat shape", "b"), node("Identity", "x", "i"), node("Conv", "i k", "c"),
                   node("Add", "c b"), k=KERNEL, flat=noise(6), shape=[1, 6, 1, 1])  # fmt: skip
    assert [step.op for step in load_graph(folded).nodes] == ["Conv"]
    assert [step.op for step in load_graph(gelu(0.5)).nodes] == ["Gelu"]


@pytest.fixture
def torch_ops():
    need_modules("torch")
    from phigate.runtimes.torch_cuda import torch_table

    return torch_table("cpu")


def test_only_the_input_goes_to_the_device(torch_ops):
    uploads = []
    watched = replace(torch_ops, upload=lambda values: uploads.append(values.shape) or torch_ops.upload(values))
    assert GraphModel(FLATTEN, watched)(noise(2, 4, 7, 10)).shape == (2, 4, 70)
    assert uploads == [(2, 4, 7, 10)]


def test_intermediates_are_freed(torch_ops):
    made, alive = [], []

    def sigmoid(values):
        alive.append(sum(reference() is not None for reference in made))
        result = torch_ops.sigmoid(values)
        made.append(weakref.ref(result))
        return result

    chain = graph(*(node("Sigmoid", source, result) for source, result in zip("xabcd", "abcdy", strict=True)))
    GraphModel(chain, replace(torch_ops, sigmoid=sigmoid))(noise(1, 1, 2, 2))
    assert alive == [0, 1, 1, 1, 1]


@pytest.mark.parametrize(
    ("step", "cause"),
    [
        (node("Tanh"), "the operator Tanh"),
        (node("RoseHill"), "a custom operator"),
        (node("Resize", "x r s", **NEAREST | {"mode": "linear"}), "Resize with another mode"),
        (node("MaxPool", kernel_shape=[2, 2], ceil_mode=1), "MaxPool with another ceil_mode"),
    ],
)
def test_what_is_not_implemented_is_refused_at_load(step, cause):
    with pytest.raises(Unavailable, match=cause):
        load_graph(graph(step))


def test_a_file_that_is_no_model_is_refused(cpu):
    for load in (load_graph, cpu.load):
        with pytest.raises(VisionGateError, match="whole ONNX file"):
            load(b"Rose Hill")
