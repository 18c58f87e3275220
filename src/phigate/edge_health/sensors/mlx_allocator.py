"""MLX's allocator, read inside the process that uses it."""

import sys

from phigate.model.errors import Unavailable
from phigate.runtimes.extras import find_extra, require_extra
from phigate.runtimes.hardware import require_mlx_gpu

NAME = "MLX allocator"


def check() -> None:
    find_extra("mlx")
    require_mlx_gpu()
    require_extra("mlx")
    import mlx.core as mx

    if not mx.is_available(mx.gpu):
        raise Unavailable("MLX finds no GPU; it needs Apple silicon")


def peak_bytes() -> int | None:
    """The most memory that arrays have used. MLX is lazy: only what has been evaluated counts."""
    mx = sys.modules.get("mlx.core")
    return int(mx.get_peak_memory()) if mx else None
