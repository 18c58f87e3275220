"""Runs a graph node by node. Activations stay on the device, and shapes on the host."""

from typing import NamedTuple

import numpy as np

from phigate.runtimes.graph.loading import load_graph
from phigate.runtimes.graph.ops import HOST_OPS, OPS, TAKES_SETTINGS, Node, require_support
from phigate.runtimes.graph.table import HOST, Array, OpTable
from phigate.runtimes.interface import Tensor


class _Slot(NamedTuple):
    name: str
    on_device: bool


class _Step(NamedTuple):
    node: Node
    on_device: bool
    reads: tuple[_Slot, ...]
    writes: _Slot


class GraphModel:
    """A `Model` whose constants were folded, and moved to the device, when it was loaded."""

    def __init__(self, onnx_model: bytes, table: OpTable) -> None:
        graph = load_graph(onnx_model)
        self._table = table
        self._input, self._output = _Slot(graph.input, True), _Slot(graph.output, True)
        self._steps = _place(graph.nodes, graph.input)
        last_reader = {slot: at for at, step in enumerate(self._steps) for slot in step.reads}
        self._constants = {
            slot: table.upload(graph.constants[slot.name]) if slot.on_device else graph.constants[slot.name]
            for slot in last_reader
            if slot.name in graph.constants
        }
        computed = {self._input, *(step.writes for step in self._steps)}
        missing = {slot for slot in (*last_reader, self._output) if slot.name} - computed - set(self._constants)
        require_support(not missing, "a value that passes between shapes and activations")
        last_reader.pop(self._output, None)
        self._spent = [
            {slot for slot in step.reads if slot in computed and last_reader.get(slot) == at}
            for at, step in enumerate(self._steps)
        ]

    def __call__(self, batch: Tensor) -> Tensor:
        # The walk has a frame of its own, so that a lazy library holds no intermediate when it evaluates.
        return self._table.download(self._walk(batch))

    def _walk(self, batch: Tensor) -> Array:
        values = self._constants | {self._input: self._table.upload(np.asarray(batch, np.float32))}
        for step, spent in zip(self._steps, self._spent, strict=True):
            result = OPS[step.node.op](self._table if step.on_device else HOST, step.node, *map(values.get, step.reads))
            values[step.writes] = result if step.writes.on_device else np.asarray(result)
            for slot in spent:
                del values[slot]
        return values[self._output]


def _place(nodes: list[Node], input_name: str) -> list[_Step]:
    """A node runs on the device if it reads an activation, or if the host can't run it."""
    activations = {input_name}
    steps = []
    for node in nodes:
        on_device = node.op not in HOST_OPS or not activations.isdisjoint(node.inputs)
        reads = tuple(
            _Slot(name, on_device and (at == 0 or node.op not in TAKES_SETTINGS)) for at, name in enumerate(node.inputs)
        )
        writes = _Slot(node.output, on_device and node.op != "Shape")
        if writes.on_device:
            activations.add(node.output)
        steps.append(_Step(node, on_device, reads, writes))
    return steps
