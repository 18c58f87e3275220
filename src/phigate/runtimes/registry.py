"""Opens the runtime of a device tier, importing only that tier's libraries."""

from phigate.model.errors import Unavailable
from phigate.model.record import require
from phigate.model.tiers import DeviceTier
from phigate.runtimes.interface import Runtime


def open_runtime(tier: DeviceTier, *, threads: int, webgpu: bool = False) -> Runtime:
    """Raises `Unavailable` where the tier can't run here, or would fall back to another device."""
    require(threads >= 1, "threads: must be at least 1")
    require(tier is DeviceTier.BROWSER or not webgpu, "webgpu: only the browser tier has it; add --tier browser")
    if tier is DeviceTier.CPU:
        from phigate.runtimes.onnx_runtime import CpuRuntime

        return CpuRuntime(threads=threads)
    raise Unavailable(f"the {tier} tier has no runtime")
