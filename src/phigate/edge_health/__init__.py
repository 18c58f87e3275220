"""EdgeHealthBench: measure a local workload against an immutable device profile."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phigate.edge_health.harness import run_device_profile as run_device_profile
    from phigate.edge_health.profile import DeviceProfile as DeviceProfile
    from phigate.edge_health.resources import ResourceSample as ResourceSample
    from phigate.edge_health.resources import observe_cpu_resources as observe_cpu_resources
    from phigate.edge_health.synthetic import SyntheticCPUWorkload as SyntheticCPUWorkload
    from phigate.edge_health.workload import DeviceTrial as DeviceTrial
    from phigate.edge_health.workload import DeviceWorkload as DeviceWorkload
    from phigate.edge_health.workload import Execution as Execution
    from phigate.edge_health.workload import SplitWorkload as SplitWorkload
    from phigate.model.errors import VisionGateError as VisionGateError
    from phigate.model.provenance import ReleaseProvenance as ReleaseProvenance
    from phigate.model.tiers import DeviceTier as DeviceTier

# Loaded on first use: a worker imports the sensors, and the oracle's libraries would count as its memory.
_HOMES = {
    "DeviceProfile": ".profile",
    "DeviceTier": "..model.tiers",
    "DeviceTrial": ".workload",
    "DeviceWorkload": ".workload",
    "Execution": ".workload",
    "ReleaseProvenance": "..model.provenance",
    "ResourceSample": ".resources",
    "SplitWorkload": ".workload",
    "SyntheticCPUWorkload": ".synthetic",
    "VisionGateError": "..model.errors",
    "observe_cpu_resources": ".resources",
    "run_device_profile": ".harness",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES[name], __name__), name)


def __dir__() -> list[str]:
    return __all__
