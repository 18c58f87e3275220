"""Rewrite a graph so that onnxruntime does most of its multiplying in 8-bit integers.

The PP-OCR models spend most of their time in feed-forward blocks: GELU between two 1×1 convolutions.
Each becomes two integer matrix products. Their inputs are scaled afresh at every call, so nothing needs calibrating.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np
import onnx
from onnx import helper, numpy_helper

_CONTRIB = "com.microsoft"
_LAYER, _GELU = ("Conv", "Add"), ("Div", "Erf", "Add", "Mul", "Mul")
_BLOCK = (*_LAYER, *_GELU, *_LAYER)
_LARGEST_LEVEL = 127
# With fewer, scaling the input costs what the integers save.
_FEWEST_CHANNELS = 96


def quantise(model: onnx.ModelProto) -> None:
    """A graph with no such block computes what it did."""
    graph = model.graph
    nodes = _without_copies(graph)
    weights = {tensor.name: tensor for tensor in graph.initializer}
    readers = defaultdict(set)
    for index, node in enumerate(nodes):
        for name in node.input:
            readers[name].add(index)
    rewritten: list[onnx.NodeProto] = []
    start = 0
    while start < len(nodes):
        block = nodes[start : start + len(_BLOCK)]
        if _is_feed_forward(block, weights) and all(
            max(readers[node.output[0]], default=len(nodes)) < start + len(block) for node in block[:-1]
        ):
            rewritten += _in_integers(block, weights, graph)
            start += len(block)
        else:
            rewritten.append(nodes[start])
            start += 1
    used = {name for node in rewritten for name in node.input} | {value.name for value in graph.input}
    for index in reversed(range(len(graph.initializer))):
        if graph.initializer[index].name not in used:
            del graph.initializer[index]
    del graph.node[:], graph.value_info[:]
    graph.node.extend(rewritten)
    if all(entry.domain != _CONTRIB for entry in model.opset_import):
        model.opset_import.append(helper.make_opsetid(_CONTRIB, 1))


def _without_copies(graph: onnx.GraphProto) -> list[onnx.NodeProto]:
    """Paddle's exporter puts an Identity after most steps."""
    sources: dict[str, str] = {}
    nodes = []
    for node in graph.node:
        node.input[:] = [sources.get(name, name) for name in node.input]
        if node.op_type == "Identity" and node.output[0] != graph.output[0].name:
            sources[node.output[0]] = node.input[0]
        else:
            nodes.append(node)
    return nodes


def _is_feed_forward(block: Sequence[onnx.NodeProto], weights: dict[str, onnx.TensorProto]) -> bool:
    if tuple(node.op_type for node in block) != _BLOCK:
        return False
    is_chain = all(first.output[0] in second.input for first, second in pairwise(block))
    return is_chain and all(_is_pointwise(block[at], block[at + 1], weights) for at in (0, -2))


def _is_pointwise(conv: onnx.NodeProto, bias: onnx.NodeProto, weights: dict[str, onnx.TensorProto]) -> bool:
    if len(conv.input) != 2 or conv.input[1] not in weights or bias.input[1] not in weights:
        return False
    outputs, inputs, *kernel = weights[conv.input[1]].dims
    plain = {"group": 1, "strides": [1, 1], "pads": [0, 0, 0, 0]}
    return (
        kernel == [1, 1]
        and inputs >= _FEWEST_CHANNELS
        and inputs % 2 == 0
        and weights[bias.input[1]].dims == [1, outputs, 1, 1]
        and all(helper.get_attribute_value(each) == plain[each.name] for each in conv.attribute if each.name in plain)
    )


def _in_integers(
    block: Sequence[onnx.NodeProto], weights: dict[str, onnx.TensorProto], graph: onnx.GraphProto
) -> Iterator[onnx.NodeProto]:
    result = block[-1].output[0]
    channels_last, wide, activated, narrow = (f"{result}.{step}" for step in range(4))

    def product(conv: onnx.NodeProto, bias: onnx.NodeProto, source: str, target: str) -> onnx.NodeProto:
        matrix = numpy_helper.to_array(weights[conv.input[1]])[..., 0, 0].T
        # Without VNNI, x86 adds neighbouring products in 16 bits, so each pair of weights must fit in 8 bits too.
        largest = np.abs(np.concatenate([matrix, matrix[::2] + matrix[1::2]])).max(axis=0)
        scales = np.maximum(largest, 1e-12) / _LARGEST_LEVEL
        offsets = numpy_helper.to_array(weights[bias.input[1]]).ravel()
        names = [f"{target}.{part}" for part in ("levels", "scales", "offsets")]
        values = np.rint(matrix / scales).astype(np.int8), scales, offsets
        graph.initializer.extend(map(numpy_helper.from_array, values, names))
        inputs = [source, names[0], names[1], "", names[2]]
        return helper.make_node("DynamicQuantizeMatMul", inputs, [target], domain=_CONTRIB)

    yield helper.make_node("Transpose", block[0].input[:1], [channels_last], perm=[0, 2, 3, 1])
    yield product(block[0], block[1], channels_last, wide)
    yield helper.make_node("FastGelu", [wide], [activated], domain=_CONTRIB)
    yield product(block[-2], block[-1], activated, narrow)
    yield helper.make_node("Transpose", [narrow], [result], perm=[0, 3, 1, 2])
