"""Quick signs of a GPU, so that a library that takes seconds to load is not asked where there is none."""

import ctypes
import sys
from pathlib import Path

from phigate.model.errors import Unavailable

_LINUX_GPU_DEVICES = Path("/dev/dri"), Path("/dev/dxg"), Path("/dev/mali0")


def has_nvidia_driver() -> bool:
    try:
        ctypes.CDLL("nvcuda.dll" if sys.platform == "win32" else "libcuda.so.1")
    except OSError:
        return False
    return True


def require_nvidia_driver() -> None:
    if not has_nvidia_driver():
        raise Unavailable("no NVIDIA driver was found; it needs an NVIDIA GPU and its driver")


def require_mlx_gpu() -> None:
    if sys.platform != "darwin" and not has_nvidia_driver():
        raise Unavailable("MLX would run on the CPU here; it needs Apple silicon, or an NVIDIA GPU and mlx[cuda13]")


def require_any_gpu() -> None:
    if sys.platform == "linux" and not (has_nvidia_driver() or any(map(Path.exists, _LINUX_GPU_DEVICES))):
        raise Unavailable("no GPU was found; it needs a GPU and its driver (Vulkan, on Linux)")
