"""Takes shape arithmetic out of a graph. WebGPU leaves it to the CPU, and we allow no node there."""

import numpy as np
import onnx
from onnx import helper

from phigate.runtimes.onnx_file import example_shape, model_input, parse_model
from phigate.runtimes.onnx_runtime import import_onnxruntime, session_options

_COPY_SIZE, _INFER_SIZE = 0, -1


def with_constant_reshapes(onnx_model: bytes) -> bytes:
    """Give each Reshape a constant target, found by running the model on two inputs that differ in every free size."""
    model = parse_model(onnx_model)
    graph = model.graph
    if not any(node.op_type == "Shape" for node in graph.node):
        return onnx_model
    reshapes = [node for node in graph.node if node.op_type == "Reshape"]
    first, second = _observe_shapes(
        model, sorted({name for node in reshapes for name in (node.input[0], *node.output)})
    )
    for node in reshapes:
        source, result = node.input[0], node.output[0]
        target = _constant_target(
            list(zip(first[source], second[source], strict=True)), list(zip(first[result], second[result], strict=True))
        )
        if target.count(_INFER_SIZE) <= 1:
            node.input[1] = f"{result}/target"
            graph.initializer.append(onnx.numpy_helper.from_array(np.array(target, np.int64), node.input[1]))
    _drop_unread_nodes(graph)
    payload: bytes = model.SerializeToString()
    return payload


def _observe_shapes(model: onnx.ModelProto, names: list[str]) -> list[dict[str, tuple[int, ...]]]:
    probe = onnx.ModelProto()
    probe.CopyFrom(model)
    probe.graph.output.extend(map(helper.make_empty_tensor_value_info, names))
    session = import_onnxruntime().InferenceSession(
        probe.SerializeToString(), session_options(1), providers=["CPUExecutionProvider"]
    )
    observed = []
    for shape in (example_shape(model, scale=1), example_shape(model, scale=2)):
        values = session.run(names, {model_input(model).name: np.zeros(shape, np.float32)})
        observed.append({name: value.shape for name, value in zip(names, values, strict=False)})
    return observed


def _constant_target(source: list[tuple[int, int]], result: list[tuple[int, int]]) -> list[int]:
    """Each axis comes as its sizes in the two runs."""
    return [
        sizes[0] if sizes[0] == sizes[1] else _COPY_SIZE if source[axis : axis + 1] == [sizes] else _INFER_SIZE
        for axis, sizes in enumerate(result)
    ]


def _drop_unread_nodes(graph: onnx.GraphProto) -> None:
    read = {graph.output[0].name}
    for at in reversed(range(len(graph.node))):
        if read.isdisjoint(graph.node[at].output):
            del graph.node[at]
        else:
            read.update(graph.node[at].input)
