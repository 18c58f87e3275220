"""The `cpu` tier: onnxruntime, mostly in 8 bits. The Core ML tier opens its sessions through here too."""

import os
from collections.abc import Mapping
from functools import cache
from typing import Any

import numpy as np

from phigate.model.errors import VisionGateError
from phigate.runtimes.interface import Model, Tensor

_FATAL_ONLY = 4  # its errors reach us as exceptions, so it need not print them too


@cache
def import_onnxruntime() -> Any:
    """The library, with its telemetry off."""
    os.environ["ORT_DISABLE_TELEMETRY"] = "1"  # read once, when the library loads
    import onnxruntime

    onnxruntime.disable_telemetry_events()
    onnxruntime.set_default_logger_severity(_FATAL_ONLY)
    return onnxruntime


def session_options(threads: int) -> Any:
    options = import_onnxruntime().SessionOptions()
    options.intra_op_num_threads = threads
    options.inter_op_num_threads = 1
    options.log_severity_level = _FATAL_ONLY
    # A memory plan is kept for each input shape, and ours seldom repeat.
    options.enable_mem_pattern = False
    # A spinning thread takes a core from other workers and inflates the measured CPU time.
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")
    return options


def open_session(onnx_model: bytes, options: Any, provider: str, **settings: str) -> Model:
    """Load a model on one provider. Left alone, onnxruntime answers a provider's failure by using the CPU."""
    try:
        session = import_onnxruntime().InferenceSession(
            onnx_model, options, providers=[(provider, settings)], enable_fallback=False
        )
    except Exception as error:  # its exceptions share no base class
        cause = type(error).__name__
    else:
        if session.get_providers()[0] == provider:
            return _as_model(session)
        cause = "another provider took it"
    raise VisionGateError(f"onnxruntime could not load a model ({cause}); check that it is a whole ONNX file")


def _as_model(session: Any) -> Model:
    input_name = session.get_inputs()[0].name

    def run(batch: Tensor) -> Tensor:
        output: Tensor = session.run(None, {input_name: np.ascontiguousarray(batch, dtype=np.float32)})[0]
        return output

    return run


class CpuRuntime:
    batch_size = 1
    _PROVIDER = "CPUExecutionProvider"

    def __init__(self, *, threads: int) -> None:
        self._threads = threads

    @property
    def manifest(self) -> Mapping[str, str]:
        return {"onnxruntime": import_onnxruntime().__version__, "provider": self._PROVIDER}

    def load(self, onnx_model: bytes) -> Model:
        from phigate.runtimes.onnx_file import parse_model
        from phigate.runtimes.quantise import quantise

        model = parse_model(onnx_model)
        quantise(model)
        return open_session(model.SerializeToString(), session_options(self._threads), self._PROVIDER)

    def close(self) -> None:
        """A session is freed with its model."""
