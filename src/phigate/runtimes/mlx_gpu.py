"""The `mlx` tier: MLX on a GPU. MLX keeps channels last, so images are turned on the way in and out of a kernel."""

import os
from collections.abc import Callable, Mapping
from importlib import metadata
from typing import Any

import mlx.core as mx
import numpy as np
from mlx import nn
from numpy.typing import NDArray

from phigate.model.errors import Unavailable
from phigate.runtimes.graph.table import Array, OpTable, Pair, Window
from phigate.runtimes.graph.walker import GraphModel
from phigate.runtimes.interface import Model, Tensor

_CHANNELS_LAST = (0, 2, 3, 1)
_CHANNELS_FIRST = (0, 3, 1, 2)


def _upload(values: NDArray[Any]) -> Array:
    if values.ndim != 4:
        return mx.array(values)
    # Stored channels last and seen channels first, so that turning it back for a kernel copies nothing.
    view = mx.array(np.ascontiguousarray(values.transpose(_CHANNELS_LAST))).transpose(_CHANNELS_FIRST)
    mx.eval(view)
    return view


def _download(values: Array) -> Tensor:
    mx.eval(values)
    return np.array(values)


def _convolution(function: Callable[..., Array], kernel_order: tuple[int, ...]) -> Callable[..., Array]:
    def convolve(image: Array, kernel: Array, bias: Array | None, window: Window) -> Array:
        result = function(image.transpose(_CHANNELS_LAST), kernel.transpose(kernel_order), **window._asdict())
        return (result if bias is None else result + bias).transpose(_CHANNELS_FIRST)

    return convolve


def _pool(layer: Callable[[Pair, Pair], Callable[[Array], Array]]) -> Callable[[Array, Pair, Pair], Array]:
    return lambda image, size, stride: layer(size, stride)(image.transpose(_CHANNELS_LAST)).transpose(_CHANNELS_FIRST)


MLX_TABLE = OpTable(
    upload=_upload,
    download=_download,
    conv=_convolution(mx.conv2d, _CHANNELS_LAST),
    conv_transpose=_convolution(mx.conv_transpose2d, (1, 2, 3, 0)),
    max_pool=_pool(nn.MaxPool2d),
    average_pool=_pool(nn.AvgPool2d),
    pad=lambda image, rows, columns, fill: mx.pad(image, [(0, 0), (0, 0), rows, columns], constant_values=fill),
    repeat=mx.repeat,
    mean=lambda values, axes: mx.mean(values, axes, keepdims=True),
    maximum=lambda values, axes: mx.max(values, axes, keepdims=True),
    softmax=lambda values: mx.softmax(values, axis=-1),
    clip=mx.clip,
    erf=mx.erf,
    gelu=nn.gelu,
    sigmoid=mx.sigmoid,
    sqrt=mx.sqrt,
    concat=lambda parts, axis: mx.concatenate(list(parts), axis),
    permute=mx.transpose,
)


class MlxRuntime:
    batch_size = 16

    def __init__(self) -> None:
        self._device_name = _require_gpu()
        os.environ["MLX_ENABLE_TF32"] = "0"  # on by default where the GPU has it, and read at the first product

    @property
    def manifest(self) -> Mapping[str, str]:
        return {"mlx": metadata.version("mlx"), "device": self._device_name, "precision": "float32"}

    def load(self, onnx_model: bytes) -> Model:
        return GraphModel(onnx_model, MLX_TABLE)

    def close(self) -> None:
        mx.clear_cache()


def _require_gpu() -> str:
    if mx.default_device().type != mx.gpu:
        raise Unavailable("MLX would run on the CPU here; it needs Apple silicon, or an NVIDIA GPU and mlx[cuda13]")
    return str(mx.device_info()["device_name"])
