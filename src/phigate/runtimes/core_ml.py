"""The `core_ml` tier: onnxruntime's Core ML provider, with every node on it."""

import platform
from collections.abc import Mapping
from contextlib import suppress
from functools import lru_cache

import numpy as np

from phigate.model.errors import Unavailable, VisionGateError
from phigate.runtimes.interface import Model
from phigate.runtimes.onnx_runtime import import_onnxruntime, open_session, session_options

PROVIDER = "CoreMLExecutionProvider"
# The older NeuralNetwork format lacks operators that the models use. The Neural Engine takes no 32-bit
# program, so asking for it in place of the GPU would leave all the work to the CPU.
SETTINGS = {"ModelFormat": "MLProgram", "MLComputeUnits": "CPUAndGPU"}
_MOST_SHAPES_KEPT = 256


class CoreMlRuntime:
    """The provider takes Slice and Reshape only with fixed sizes, so a model is compiled for each input shape."""

    # Callers pad batches to a few widths. Their members then run one by one, which keeps the shapes few.
    batch_size = 8

    def __init__(self, *, threads: int) -> None:
        if PROVIDER not in import_onnxruntime().get_available_providers():
            raise Unavailable("this onnxruntime has no Core ML provider; the tier needs macOS on Apple silicon")
        self._threads = threads

    @property
    def manifest(self) -> Mapping[str, str]:
        versions = {"onnxruntime": import_onnxruntime().__version__, "macos": platform.mac_ver()[0]}
        return versions | {"provider": PROVIDER} | SETTINGS

    def load(self, onnx_model: bytes) -> Model:
        from phigate.runtimes.onnx_file import example_shape, parse_model, state_pads, with_input_shape

        model = parse_model(onnx_model)
        state_pads(model)

        @lru_cache(maxsize=_MOST_SHAPES_KEPT)
        def compiled(shape: tuple[int, ...]) -> Model:
            return self._compile(with_input_shape(model, shape))

        compiled(example_shape(model))  # so that a refusal comes now, and not in the middle of a run
        return lambda batch: np.concatenate([compiled(one.shape)(one) for one in np.split(batch, len(batch))])

    def close(self) -> None:
        """A session is freed with its model."""

    def _compile(self, onnx_model: bytes) -> Model:
        options = session_options(self._threads)
        options.add_session_config_entry("session.disable_cpu_ep_fallback", "1")
        with suppress(VisionGateError):
            return open_session(onnx_model, options, PROVIDER, **SETTINGS)
        raise Unavailable("Core ML would leave part of a model to the CPU; update onnxruntime, or use the mlx tier")
