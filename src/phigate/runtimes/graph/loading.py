"""Reads an ONNX file into a list of nodes, doing once whatever does not depend on the input."""

import math
from collections import defaultdict
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import onnx
from numpy.typing import NDArray

from phigate.runtimes.graph.ops import HOST_OPS, Node, check_node, require_support
from phigate.runtimes.graph.table import HOST
from phigate.runtimes.onnx_file import model_input, parse_model


@dataclass(frozen=True)
class Graph:
    input: str
    output: str
    nodes: list[Node]
    constants: dict[str, NDArray[Any]]


def load_graph(onnx_model: bytes) -> Graph:
    return _fuse(_fold(parse_model(onnx_model)))


def _fold(model: onnx.ModelProto) -> Graph:
    """Drop the `Identity` nodes, and compute those whose inputs are all constant."""
    opset = next(entry.version for entry in model.opset_import if entry.domain in {"", "ai.onnx"})
    constants = {tensor.name: onnx.numpy_helper.to_array(tensor) for tensor in model.graph.initializer}
    aliases: dict[str, str] = {}
    nodes = []
    for proto in model.graph.node:
        require_support(proto.domain in {"", "ai.onnx"}, "a custom operator")
        inputs = tuple(aliases.get(name, name) for name in proto.input)
        node = Node(proto.op_type, inputs, proto.output[0], dict(map(_attribute, proto.attribute)), opset)
        if node.op == "Identity":
            aliases[node.output] = inputs[0]
        elif node.op == "Constant":
            require_support("value" in node.attributes, "a Constant that is not a tensor")
            constants[node.output] = onnx.numpy_helper.to_array(node.attributes["value"])
        else:
            check_node(node)
            require_support(len(proto.output) == 1, f"{node.op} with several outputs")
            if node.op in HOST_OPS and all(name in constants for name in inputs):
                constants[node.output] = np.asarray(HOST_OPS[node.op](HOST, node, *map(constants.get, inputs)))
            else:
                nodes.append(node)
    output = model.graph.output[0].name
    return Graph(model_input(model).name, aliases.get(output, output), nodes, constants)


def _attribute(proto: onnx.AttributeProto) -> tuple[str, Any]:
    value = onnx.helper.get_attribute_value(proto)
    return proto.name, value.decode() if isinstance(value, bytes) else value


def _fuse(graph: Graph) -> Graph:
    """Merge common runs of nodes. On a GPU, these small models spend their time on launching kernels."""
    fuser = _Fuser(graph)
    replaced: dict[str, Node | None] = {}
    for node in graph.nodes:
        if found := fuser.conv_with_bias(node) or fuser.gelu(node):
            run, fused = found
            replaced |= {step.output: None for step in run} | {fused.output: fused}
    nodes = [replaced.get(node.output, node) for node in graph.nodes]
    return replace(graph, nodes=[node for node in nodes if node])


class _Fuser:
    """Each method returns the run of nodes that starts at `node`, and the one node that does the same."""

    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._readers: dict[str, list[Node]] = defaultdict(list)
        for node in graph.nodes:
            for name in node.inputs:
                self._readers[name].append(node)

    def conv_with_bias(self, node: Node) -> tuple[list[Node], Node] | None:
        constants = self._graph.constants
        if node.op != "Conv" or len(node.inputs) != 2 or not (run := self._run(node, "Add")):
            return None
        kernel, bias = constants.get(node.inputs[1]), constants.get(run[1].inputs[1])
        if kernel is None or bias is None or bias.shape != (1, len(kernel), 1, 1):
            return None
        name = f"{run[1].output}/bias"
        constants[name] = bias.ravel()
        return run, replace(node, inputs=(*node.inputs, name), output=run[1].output)

    def gelu(self, node: Node) -> tuple[list[Node], Node] | None:
        """x * (erf(x / sqrt(2)) + 1) * 0.5"""
        if node.op != "Div" or not (run := self._run(node, "Erf", "Add", "Mul", "Mul")):
            return None
        divide, _, add, product, halve = run
        source = divide.inputs[0]
        if source in product.inputs and self._has(divide, math.sqrt(2)) and self._has(add, 1) and self._has(halve, 0.5):
            return run, replace(node, op="Gelu", inputs=(source,), output=halve.output)
        return None

    def _run(self, node: Node, *ops: str) -> list[Node]:
        """`node` and the nodes after it, if they are `ops` and nothing else reads what passes between them."""
        run = [node]
        for op in ops:
            readers = self._readers[run[-1].output]
            if [reader.op for reader in readers] != [op] or run[-1].output == self._graph.output:
                return []
            run += readers
        return run

    def _has(self, node: Node, number: float) -> bool:
        operand = self._graph.constants.get(node.inputs[1])
        return operand is not None and operand.size == 1 and math.isclose(operand.item(), number, rel_tol=1e-6)
