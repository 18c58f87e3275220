"""Which tiers work on this machine."""

from collections.abc import Callable
from contextlib import closing
from typing import NamedTuple

from phigate.model.errors import Unavailable
from phigate.model.tiers import DeviceTier
from phigate.runtimes import hardware
from phigate.runtimes.extras import find_extra
from phigate.runtimes.registry import open_runtime


class TierStatus(NamedTuple):
    name: str
    works: bool
    # The versions and device of a tier that works; otherwise what is missing and what to do about it.
    detail: str


def list_tiers() -> list[TierStatus]:
    """Each is named as it is typed after `--tier`. No model is loaded, and a GPU's tier is opened only beside a GPU."""
    probes = {
        "cpu": lambda: describe_tier(DeviceTier.CPU),
        "browser": _installed_browser,
        "browser --webgpu": lambda: _on_gpu("browser", hardware.require_any_gpu, DeviceTier.BROWSER),
        "mlx": lambda: _on_gpu("mlx", hardware.require_mlx_gpu, DeviceTier.MLX),
        "core_ml": lambda: describe_tier(DeviceTier.CORE_ML),
        "optional_accelerator": lambda: _on_gpu("cuda", hardware.require_nvidia_driver, DeviceTier.ACCELERATOR),
    }
    return [_status(name, probe) for name, probe in probes.items()]


def describe_tier(tier: DeviceTier, *, webgpu: bool = False) -> str:
    """Its versions and device. Raises `Unavailable` where it can't run."""
    with closing(open_runtime(tier, threads=1, webgpu=webgpu)) as runtime:
        return ", ".join(f"{key} {value}" for key, value in runtime.manifest.items())


def _installed_browser() -> str:
    find_extra("browser")
    from phigate.runtimes.browser import package
    from phigate.runtimes.browser.chromium import find_chromium

    program = find_chromium()
    package.find_package()
    return f"{package.NAME} {package.VERSION}, {program} (found, not started)"


def _on_gpu(extra: str, require_gpu: Callable[[], None], tier: DeviceTier) -> str:
    find_extra(extra)
    require_gpu()
    return describe_tier(tier, webgpu=tier == DeviceTier.BROWSER)


def _status(name: str, probe: Callable[[], str]) -> TierStatus:
    try:
        return TierStatus(name, True, probe())
    except Unavailable as error:
        return TierStatus(name, False, str(error))
