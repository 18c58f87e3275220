"""Opens the runtime of a device tier, importing only that tier's libraries."""

from collections.abc import Callable

from phigate.model.record import require
from phigate.model.tiers import DeviceTier
from phigate.runtimes.extras import require_extra
from phigate.runtimes.interface import Runtime


def open_runtime(tier: DeviceTier, *, threads: int, webgpu: bool = False) -> Runtime:
    """Raises `Unavailable` where the tier can't run here, or would fall back to another device."""
    require(threads >= 1, "threads: must be at least 1")
    require(tier == DeviceTier.BROWSER or not webgpu, "webgpu: only the browser tier has it; add --tier browser")
    return _OPENERS[tier](threads, webgpu)


def _open_cpu(threads: int, _webgpu: bool) -> Runtime:
    from phigate.runtimes.onnx_runtime import CpuRuntime

    return CpuRuntime(threads=threads)


def _open_browser(threads: int, webgpu: bool) -> Runtime:
    require_extra("browser")
    from phigate.runtimes.browser.runtime import BrowserRuntime

    return BrowserRuntime(threads=threads, webgpu=webgpu)


def _open_mlx(_threads: int, _webgpu: bool) -> Runtime:
    require_extra("mlx")
    from phigate.runtimes.mlx_gpu import MlxRuntime

    return MlxRuntime()


def _open_core_ml(threads: int, _webgpu: bool) -> Runtime:
    from phigate.runtimes.core_ml import CoreMlRuntime

    return CoreMlRuntime(threads=threads)


def _open_cuda(threads: int, _webgpu: bool) -> Runtime:
    require_extra("cuda")
    from phigate.runtimes.torch_cuda import CudaRuntime

    return CudaRuntime(threads=threads)


_OPENERS: dict[DeviceTier, Callable[[int, bool], Runtime]] = {
    DeviceTier.CPU: _open_cpu,
    DeviceTier.BROWSER: _open_browser,
    DeviceTier.MLX: _open_mlx,
    DeviceTier.CORE_ML: _open_core_ml,
    DeviceTier.ACCELERATOR: _open_cuda,
}
