"""The `cpu` and `core_ml` tiers: onnxruntime, held to one execution provider."""

import os
from collections.abc import Mapping
from functools import partial
from types import ModuleType
from typing import Any

import numpy as np

from phigate.model.errors import VisionGateError
from phigate.runtimes.interface import Model, Tensor

_FATAL_ONLY = 4  # its errors reach us as exceptions, so it need not print them too


def _import_onnxruntime() -> ModuleType:
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    library: ModuleType = onnxruntime
    return library


class CpuRuntime:
    batch_size = 1

    def __init__(self, *, threads: int) -> None:
        self._library = _import_onnxruntime()
        self._threads = threads

    @property
    def manifest(self) -> Mapping[str, str]:
        return {"onnxruntime": self._library.__version__, "provider": "CPUExecutionProvider"}

    def load(self, onnx_model: bytes) -> Model:
        try:
            session = self._open_session(onnx_model, self._options())
        except Exception as error:  # its exceptions share no base class
            kind = type(error).__name__
        else:
            return partial(_run, session, session.get_inputs()[0].name)
        raise VisionGateError(f"onnxruntime could not load a model ({kind}); check that it is a whole ONNX file")

    def close(self) -> None:
        """A session is freed with its model."""

    def _options(self) -> Any:
        options = self._library.SessionOptions()
        options.intra_op_num_threads = self._threads
        options.inter_op_num_threads = 1
        options.log_severity_level = _FATAL_ONLY
        # A memory plan is kept for each input shape, and ours seldom repeat.
        options.enable_mem_pattern = False
        # A spinning thread takes a core from other workers and inflates the measured CPU time.
        options.add_session_config_entry("session.intra_op.allow_spinning", "0")
        return options

    def _open_session(self, onnx_model: bytes, options: Any) -> Any:
        return self._library.InferenceSession(onnx_model, options, providers=["CPUExecutionProvider"])


def _run(session: Any, input_name: str, batch: Tensor) -> Tensor:
    output: Tensor = session.run(None, {input_name: np.ascontiguousarray(batch, dtype=np.float32)})[0]
    return output
