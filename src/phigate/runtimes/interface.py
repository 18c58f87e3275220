"""What a device tier must provide to run the reference redactor's models."""

from collections.abc import Callable, Mapping
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Tensor = NDArray[np.float32]
# A loaded model with one input and one output. The first axis is the batch; the other sizes vary between calls.
Model = Callable[[Tensor], Tensor]


class Runtime(Protocol):
    """Building one raises `Unavailable` where it can't run, or would fall back to another device."""

    @property
    def manifest(self) -> Mapping[str, str]:
        """Library versions and the device, for provenance. It leaves out the number of threads."""

    @property
    def batch_size(self) -> int:
        """How many inputs of one size are worth sending together."""

    def load(self, onnx_model: bytes) -> Model: ...

    def close(self) -> None: ...
