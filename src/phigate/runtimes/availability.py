"""Which tiers work on this machine, found by opening each one's runtime."""

from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import NamedTuple

from phigate.model.errors import Unavailable
from phigate.model.tiers import DeviceTier
from phigate.runtimes.registry import open_runtime


class TierStatus(NamedTuple):
    name: str
    works: bool
    # The versions and device of a tier that works; otherwise what is missing and what to do about it.
    detail: str


def list_tiers() -> list[TierStatus]:
    """Each is named as it is typed after `--tier`. No model is loaded."""
    # Chromium starts in other processes while this one imports the other tiers' libraries.
    with ThreadPoolExecutor(max_workers=1) as pool:
        browser = [pool.submit(_status, DeviceTier.BROWSER, webgpu=webgpu) for webgpu in (False, True)]
        cpu, *others = (_status(tier, webgpu=False) for tier in DeviceTier if tier is not DeviceTier.BROWSER)
        return [cpu, *(probe.result() for probe in browser), *others]


def describe_tier(tier: DeviceTier, *, webgpu: bool = False) -> str:
    """Its versions and device. Raises `Unavailable` where it can't run."""
    with closing(open_runtime(tier, threads=1, webgpu=webgpu)) as runtime:
        return ", ".join(f"{key} {value}" for key, value in runtime.manifest.items())


def _status(tier: DeviceTier, *, webgpu: bool) -> TierStatus:
    name = f"{tier} --webgpu" if webgpu else str(tier)
    try:
        return TierStatus(name, True, describe_tier(tier, webgpu=webgpu))
    except Unavailable as error:
        return TierStatus(name, False, str(error))
