"""MLX's allocator, read inside the process that uses it."""

import sys

from phigate.model.errors import Unavailable, install_hint

NAME = "MLX allocator"


def check() -> None:
    try:
        import mlx.core as mx
    except ImportError:
        raise Unavailable(f"MLX is not installed; {install_hint('mlx')}") from None
    if not mx.is_available(mx.gpu):
        raise Unavailable("MLX finds no GPU; it needs Apple silicon")


def peak_bytes() -> int | None:
    """The most memory that arrays have used. MLX is lazy: only what has been evaluated counts."""
    mx = sys.modules.get("mlx.core")
    return int(mx.get_peak_memory()) if mx else None
