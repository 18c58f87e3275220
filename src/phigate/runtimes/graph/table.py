"""The operations that an array library supplies. Arithmetic, slicing and `reshape` are the arrays' own."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from phigate.runtimes.interface import Tensor

Array: TypeAlias = Any
Pair = tuple[int, int]


class Window(NamedTuple):
    """How a kernel moves over rows and columns. The padding is the same on both sides."""

    stride: Pair
    padding: Pair
    dilation: Pair
    groups: int


@dataclass(frozen=True, kw_only=True)
class ShapeTable:
    """What shape arithmetic and constant folding need."""

    concat: Callable[[Sequence[Array], int], Array]
    permute: Callable[[Array, Sequence[int]], Array]
    sqrt: Callable[[Array], Array]


@dataclass(frozen=True, kw_only=True)
class OpTable(ShapeTable):
    """Images and kernels are in ONNX's order: batch, channel, row, column."""

    upload: Callable[[NDArray[Any]], Array]
    # Returns only once the device has finished, so that clocks and memory counters see all of the work.
    download: Callable[[Array], Tensor]
    # Image, kernel, bias or None, window.
    conv: Callable[[Array, Array, Array | None, Window], Array]
    conv_transpose: Callable[[Array, Array, Array | None, Window], Array]
    # Image, kernel size, stride.
    max_pool: Callable[[Array, Pair, Pair], Array]
    average_pool: Callable[[Array, Pair, Pair], Array]
    # Image, (top, bottom), (left, right), fill.
    pad: Callable[[Array, Pair, Pair, float], Array]
    # Values, count, axis.
    repeat: Callable[[Array, int, int], Array]
    # Both keep the axes that they reduce.
    mean: Callable[[Array, Sequence[int]], Array]
    maximum: Callable[[Array, Sequence[int]], Array]
    # Over the last axis.
    softmax: Callable[[Array], Array]
    clip: Callable[[Array, float | None, float | None], Array]
    erf: Callable[[Array], Array]
    gelu: Callable[[Array], Array]
    sigmoid: Callable[[Array], Array]


HOST = ShapeTable(concat=np.concatenate, permute=np.transpose, sqrt=np.sqrt)
