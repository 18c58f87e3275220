"""EdgeHealthBench: measure a local workload against an immutable device profile."""

from phigate.edge_health.harness import run_device_profile
from phigate.edge_health.profile import DeviceProfile
from phigate.edge_health.resources import ResourceSample, observe_cpu_resources
from phigate.edge_health.workload import DeviceTrial, DeviceWorkload, Execution, SplitWorkload
from phigate.model.tiers import DeviceTier
