"""The `optional_accelerator` tier: PyTorch on CUDA, in full 32-bit precision."""

from collections.abc import Mapping

import numpy as np
import torch
from torch.nn import functional

from phigate.model.errors import Unavailable
from phigate.runtimes.graph.table import OpTable
from phigate.runtimes.graph.walker import GraphModel
from phigate.runtimes.interface import Model, Tensor


def torch_table(device: str) -> OpTable:
    return OpTable(
        # PyTorch warns of read-only arrays, such as the weights, though nothing here writes to one.
        upload=lambda values: torch.from_numpy(np.require(values, requirements=("C", "W"))).to(device),
        download=lambda values: values.cpu().numpy(),
        conv=lambda image, kernel, bias, window: functional.conv2d(image, kernel, bias, **window._asdict()),
        conv_transpose=lambda image, kernel, bias, window: functional.conv_transpose2d(
            image, kernel, bias, **window._asdict()
        ),
        max_pool=functional.max_pool2d,
        average_pool=functional.avg_pool2d,
        pad=lambda image, rows, columns, fill: functional.pad(image, (*columns, *rows), value=fill),
        repeat=torch.repeat_interleave,
        mean=lambda values, axes: values.mean(axes, keepdim=True),
        maximum=lambda values, axes: values.amax(axes, keepdim=True),
        softmax=lambda values: values.softmax(-1),
        clip=torch.clamp,
        erf=torch.erf,
        gelu=functional.gelu,
        sigmoid=torch.sigmoid,
        sqrt=torch.sqrt,
        concat=torch.cat,
        permute=torch.permute,
    )


class CudaRuntime:
    batch_size = 32

    def __init__(self, *, threads: int) -> None:
        self._device_name = _require_gpu()
        torch.set_num_threads(threads)
        # TF32 keeps 10 bits of mantissa, which would move mask edges away from the CPU's.
        torch.backends.cuda.matmul.allow_tf32 = False
        torch.backends.cudnn.allow_tf32 = False
        # Repeat parity needs the same algorithm on every run.
        torch.backends.cudnn.benchmark = False
        torch.backends.cudnn.deterministic = True

    @property
    def manifest(self) -> Mapping[str, str]:
        return {
            "torch": str(torch.__version__),
            "cuda": str(torch.version.cuda),
            "cudnn": str(torch.backends.cudnn.version()),
            "device": self._device_name,
            "precision": "float32",
        }

    def load(self, onnx_model: bytes) -> Model:
        model = GraphModel(onnx_model, torch_table("cuda"))

        def run(batch: Tensor) -> Tensor:
            with torch.inference_mode():
                return model(batch)

        return run

    def close(self) -> None:
        torch.cuda.empty_cache()


def _require_gpu() -> str:
    if torch.version.cuda is None:
        raise Unavailable("this PyTorch was built without CUDA; install a CUDA build, as pytorch.org describes")
    if not torch.cuda.is_available():
        raise Unavailable("PyTorch finds no CUDA device; check the NVIDIA driver and CUDA_VISIBLE_DEVICES")
    try:
        # A build with no kernels for this GPU, or a GPU that another process holds, fails only when it is used.
        torch.ones(1, device="cuda").add(1).item()
    except RuntimeError:
        raise Unavailable("PyTorch can't compute on this GPU; free it, or install a build that supports it") from None
    return str(torch.cuda.get_device_name())
