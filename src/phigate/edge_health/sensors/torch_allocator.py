"""PyTorch's CUDA allocator, read inside the process that uses it."""

import sys
from typing import Any

from phigate.model.errors import Unavailable
from phigate.runtimes.extras import find_extra, require_extra
from phigate.runtimes.hardware import require_nvidia_driver

NAME = "PyTorch allocator"


def check() -> None:
    find_extra("cuda")
    require_nvidia_driver()
    require_extra("cuda")
    import torch

    if not torch.cuda.is_available():
        raise Unavailable("PyTorch finds no CUDA device; it needs an NVIDIA GPU and a CUDA build")


def peak_bytes() -> int | None:
    """The most that the allocator has held, its cache included, since that too is lost to other programs."""
    cuda = _loaded_cuda()
    if cuda is None:
        return None
    return sum(int(cuda.max_memory_reserved(device)) for device in range(cuda.device_count()))


def device_uuid() -> str | None:
    """NVML's name for the GPU in use."""
    cuda = _loaded_cuda()
    if cuda is None:
        return None
    uuid = getattr(cuda.get_device_properties(cuda.current_device()), "uuid", None)
    return f"GPU-{uuid}" if uuid else None


def _loaded_cuda() -> Any:
    # Importing it here would add hundreds of megabytes to a workload that doesn't use it.
    torch = sys.modules.get("torch")
    return torch.cuda if torch and torch.cuda.is_available() else None
