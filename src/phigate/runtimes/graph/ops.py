"""What each ONNX operator means, written once in terms of an `OpTable`."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx

from phigate.model.errors import Unavailable
from phigate.runtimes.graph.table import Array, OpTable, Pair, ShapeTable, Window


@dataclass(frozen=True)
class Node:
    op: str
    inputs: tuple[str, ...]  # an empty name is an input that was left out
    output: str
    attributes: dict[str, Any]
    opset: int


def require_support(holds: object, what: str) -> None:
    if not holds:
        raise Unavailable(f"the model uses {what}, which the PyTorch and MLX tiers lack; use the cpu tier")


def check_node(node: Node) -> None:
    """Refuse an operator, or a setting of one, that would be computed wrongly here."""
    require_support(node.op in OPS, f"the operator {node.op}" if onnx.defs.has(node.op) else "a custom operator")
    for name, (default, supported) in _FIXED_SETTINGS.get(node.op, {}).items():
        require_support(node.attributes.get(name, default) == supported, f"{node.op} with another {name}")


def _arithmetic(function: Callable[[Array, Array], Array]) -> Callable[..., Array]:
    return lambda _table, _node, left, right: function(left, right)


def _divide(left: Array, right: Array) -> Array:
    if isinstance(left, np.ndarray) and left.dtype.kind == "i":
        return np.trunc(left / right).astype(left.dtype)
    return left / right


def _cast(_table: ShapeTable, node: Node, values: Array) -> Array:
    dtype = onnx.helper.tensor_dtype_to_np_dtype(node.attributes["to"])
    if isinstance(values, np.ndarray):
        return values.astype(dtype)
    require_support(dtype == np.float32, "a Cast of activations to another type")
    return values


def _axes(node: Node, given: Array | None, rank: int) -> list[int]:
    """Older opsets give axes as an attribute, and newer ones as an input."""
    return [axis % rank for axis in (node.attributes.get("axes", []) if given is None else given.tolist())]


def _reshape(_table: ShapeTable, _node: Node, values: Array, shape: Array) -> Array:
    return values.reshape(tuple(size or values.shape[axis] for axis, size in enumerate(shape.tolist())))


def _squeeze(_table: ShapeTable, node: Node, values: Array, axes: Array | None = None) -> Array:
    dropped = _axes(node, axes, values.ndim) or [axis for axis, size in enumerate(values.shape) if size == 1]
    return values.reshape(tuple(size for axis, size in enumerate(values.shape) if axis not in dropped))


def _unsqueeze(_table: ShapeTable, node: Node, values: Array, axes: Array | None = None) -> Array:
    rank = values.ndim + len(node.attributes["axes"] if axes is None else axes)
    added, sizes = _axes(node, axes, rank), iter(values.shape)
    return values.reshape(tuple(1 if axis in added else next(sizes) for axis in range(rank)))


def _slice(
    _table: ShapeTable, _node: Node, values: Array, starts: Array, ends: Array, axes: Array = None, steps: Array = None
) -> Array:
    index = [slice(None)] * values.ndim
    for at, (start, end) in enumerate(zip(starts.tolist(), ends.tolist(), strict=True)):
        axis, step = at if axes is None else int(axes[at]), 1 if steps is None else int(steps[at])
        require_support(step > 0, "a Slice that steps backwards")
        # "To the end" is written as 2**63 - 1, which overflows MLX's indexes.
        index[axis] = slice(*slice(start, end, step).indices(values.shape[axis]))
    return values[tuple(index)]


def _transpose(table: ShapeTable, node: Node, values: Array) -> Array:
    return table.permute(values, node.attributes.get("perm", list(reversed(range(values.ndim)))))


def _reduction(choose: Callable[[OpTable], Callable[..., Array]]) -> Callable[..., Array]:
    def reduce(table: OpTable, node: Node, values: Array, axes: Array | None = None) -> Array:
        over = _axes(node, axes, values.ndim) or list(range(values.ndim))
        kept = choose(table)(values, over)
        return kept if node.attributes.get("keepdims", 1) else _squeeze(table, node, kept, np.array(over))

    return reduce


def _softmax(table: OpTable, node: Node, values: Array) -> Array:
    # Before opset 13 it covers every axis from `axis` on; since then, that axis alone.
    old = node.opset < 13
    axis = node.attributes.get("axis", 1 if old else -1) % values.ndim
    require_support(old or axis == values.ndim - 1, "a Softmax over an inner axis")
    return table.softmax(values.reshape((*values.shape[:axis], -1))).reshape(values.shape)


def _clip(table: OpTable, _node: Node, values: Array, low: Array = None, high: Array = None) -> Array:
    return table.clip(values, None if low is None else low.item(), None if high is None else high.item())


def _hard_sigmoid(table: OpTable, node: Node, values: Array) -> Array:
    return table.clip(values * node.attributes.get("alpha", 0.2) + node.attributes.get("beta", 0.5), 0.0, 1.0)


def _batch_norm(table: OpTable, node: Node, values: Array, scale: Array, bias: Array, mean: Array, var: Array) -> Array:
    gain = scale / table.sqrt(var + node.attributes.get("epsilon", 1e-5))
    per_channel = (-1,) + (1,) * (values.ndim - 2)
    return values * gain.reshape(per_channel) + (bias - mean * gain).reshape(per_channel)


def _resize(
    table: OpTable, _node: Node, image: Array, _roi: Array = None, scales: Array = None, sizes: Array = None
) -> Array:
    factors = scales if sizes is None else sizes / np.array(image.shape)
    for axis, factor in enumerate(factors.tolist()):
        require_support(factor.is_integer(), "a Resize by a fraction")
        if factor != 1:
            image = table.repeat(image, int(factor), axis)
    return image


def _pair(node: Node, name: str) -> Pair:
    rows, columns = node.attributes.get(name, (1, 1))
    return rows, columns


def _padding(node: Node, image: Array, kernel: Pair) -> tuple[Pair, Pair]:
    """(top, bottom) and (left, right)."""
    mode = node.attributes.get("auto_pad", "NOTSET")
    if not mode.startswith("SAME"):
        top, left, bottom, right = node.attributes.get("pads", (0, 0, 0, 0))
        return (top, bottom), (left, right)
    sides = []
    for axis, size in enumerate(image.shape[2:]):
        stride, reach = _pair(node, "strides")[axis], (kernel[axis] - 1) * _pair(node, "dilations")[axis] + 1
        total = max(0, (math.ceil(size / stride) - 1) * stride + reach - size)
        before = total // 2 if mode == "SAME_UPPER" else total - total // 2
        sides.append((before, total - before))
    return sides[0], sides[1]


def _window(node: Node, padding: Pair) -> Window:
    return Window(_pair(node, "strides"), padding, _pair(node, "dilations"), node.attributes.get("group", 1))


def _conv(table: OpTable, node: Node, image: Array, kernel: Array, bias: Array = None) -> Array:
    require_support(image.ndim == 4, "a Conv that is not two-dimensional")
    rows, columns = _padding(node, image, kernel.shape[2:])
    if rows[0] == rows[1] and columns[0] == columns[1]:
        return table.conv(image, kernel, bias, _window(node, (rows[0], columns[0])))
    return table.conv(table.pad(image, rows, columns, 0.0), kernel, bias, _window(node, (0, 0)))


def _conv_transpose(table: OpTable, node: Node, image: Array, kernel: Array, bias: Array = None) -> Array:
    return table.conv_transpose(image, kernel, bias, _window(node, (0, 0)))


def _max_pool(table: OpTable, node: Node, image: Array) -> Array:
    kernel = _pair(node, "kernel_shape")
    padded = table.pad(image, *_padding(node, image, kernel), -math.inf)
    return table.max_pool(padded, kernel, _pair(node, "strides"))


def _average_pool(table: OpTable, node: Node, image: Array) -> Array:
    return table.average_pool(image, _pair(node, "kernel_shape"), _pair(node, "strides"))


# These need only a `ShapeTable`, so they also run on the host, on constants and shapes.
HOST_OPS: dict[str, Callable[..., Array]] = {
    "Add": _arithmetic(operator.add),
    "Sub": _arithmetic(operator.sub),
    "Mul": _arithmetic(operator.mul),
    "Div": _arithmetic(_divide),
    "MatMul": _arithmetic(operator.matmul),
    "Pow": _arithmetic(lambda base, exponent: base ** exponent.item()),
    "Sqrt": lambda table, _node, values: table.sqrt(values),
    "Cast": _cast,
    "Concat": lambda table, node, *parts: table.concat(parts, node.attributes["axis"]),
    "Reshape": _reshape,
    "Shape": lambda _table, _node, values: np.array(values.shape, np.int64),
    "Slice": _slice,
    "Squeeze": _squeeze,
    "Transpose": _transpose,
    "Unsqueeze": _unsqueeze,
}
OPS: dict[str, Callable[..., Array]] = HOST_OPS | {
    "AveragePool": _average_pool,
    "BatchNormalization": _batch_norm,
    "Clip": _clip,
    "Conv": _conv,
    "ConvTranspose": _conv_transpose,
    "Erf": lambda table, _node, values: table.erf(values),
    "Gelu": lambda table, _node, values: table.gelu(values),
    "GlobalAveragePool": lambda table, _node, image: table.mean(image, list(range(2, image.ndim))),
    "HardSigmoid": _hard_sigmoid,
    "MaxPool": _max_pool,
    "ReduceMax": _reduction(lambda table: table.maximum),
    "ReduceMean": _reduction(lambda table: table.mean),
    "Relu": lambda table, _node, values: table.clip(values, 0.0, None),
    "Resize": _resize,
    "Sigmoid": lambda table, _node, values: table.sigmoid(values),
    "Softmax": _softmax,
}
# After the first, the inputs of these are settings, which stay on the host.
TAKES_SETTINGS = frozenset(
    {"Clip", "Pow", "ReduceMax", "ReduceMean", "Reshape", "Resize", "Slice", "Squeeze", "Unsqueeze"}
)

_UNPADDED = {"auto_pad": ("NOTSET", "NOTSET"), "pads": ([0] * 4, [0] * 4)}
_PLAIN_POOL = {"ceil_mode": (0, 0), "dilations": ([1, 1], [1, 1])}
# For each attribute: ONNX's default, and the one value that is implemented.
_FIXED_SETTINGS: dict[str, dict[str, tuple[Any, Any]]] = {
    "AveragePool": _PLAIN_POOL | _UNPADDED,
    "Clip": {"min": (None, None), "max": (None, None)},
    "ConvTranspose": _UNPADDED | {"group": (1, 1), "output_padding": ([0, 0], [0, 0]), "output_shape": (None, None)},
    "Gelu": {"approximate": ("none", "none")},
    "MaxPool": _PLAIN_POOL,
    "ReduceMax": {"noop_with_empty_axes": (0, 0)},
    "ReduceMean": {"noop_with_empty_axes": (0, 0)},
    "Reshape": {"allowzero": (0, 0)},
    "Resize": {
        "axes": (None, None),
        "coordinate_transformation_mode": ("half_pixel", "asymmetric"),
        "mode": ("nearest", "nearest"),
        "nearest_mode": ("round_prefer_floor", "floor"),
    },
    "Shape": {"start": (0, 0), "end": (None, None)},
    "Slice": {"starts": (None, None)},
}
