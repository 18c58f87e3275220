"""A profile as a TOML file: a `DeviceProfile`, with what it takes to run its workload again."""

from dataclasses import fields, replace
from pathlib import Path
from typing import Any, Literal

from pydantic import Field

from phigate.candidates.spec import CandidateSpec
from phigate.edge_health.profile import RATE_LIMITS, DeviceProfile
from phigate.model.record import Digest, Flag, PositiveAmount, PositiveCount, require
from phigate.model.tiers import DeviceTier
from phigate.model.user_files import read_toml
from phigate.openphi_vision.policy import COMMAND_LINE_DEFAULTS, VisionGatePolicy

PROFILE_SCHEMA: Literal["phigate.profile.v1"] = "phigate.profile.v1"


class ProfileFile(DeviceProfile):
    schema: Literal["phigate.profile.v1"]
    candidate: str | None = None
    command: str | None = Field(default=None, repr=False)
    # Folders. In a file they are relative to it.
    corpus: Path = Field(repr=False)
    models: Path | None = Field(default=None, repr=False)
    webgpu: Flag = False
    threads: PositiveCount = 1
    timeout_s: PositiveAmount = 120.0
    # The keys of a policy file, less the three rates: the profile's own hold for each track too.
    policy: dict[str, Any] = Field(default_factory=dict, repr=False)
    # The reference run's decisions and verdicts, for pinning another runtime against it.
    reference_decision_digests: tuple[Digest, ...] = Field(default=(), repr=False)

    def __post_init__(self) -> None:
        super().__post_init__()
        require(not (self.candidate and self.command), "give candidate or command, not both")
        require(self.tier == DeviceTier.BROWSER or not self.webgpu, "webgpu: only the browser tier has it")
        require(
            self.maximum_device_memory_bytes or not self.webgpu, "maximum_device_memory_bytes: is required for WebGPU"
        )
        require(self.policy.keys().isdisjoint(RATE_LIMITS), "policy: set the three rates at the top of the file")
        self.vision_policy()

    def device_profile(self) -> DeviceProfile:
        """The part that enters a report: it holds no path and no command."""
        return DeviceProfile(**{item.name: getattr(self, item.name) for item in fields(DeviceProfile)})

    def vision_policy(self) -> VisionGatePolicy:
        rates = {name: getattr(self, name) for name in RATE_LIMITS}
        return VisionGatePolicy.from_json(COMMAND_LINE_DEFAULTS | self.policy | rates, source="policy")

    def candidate_spec(self) -> CandidateSpec:
        return CandidateSpec(
            name=self.candidate,
            command=self.command,
            models=self.models,
            tier=self.tier,
            webgpu=self.webgpu,
            timeout_s=self.timeout_s,
        )


def read_profile(path: Path) -> ProfileFile:
    """The profile, with its folders made absolute."""
    written = read_toml(path, role="the profile")
    require(
        written.get("schema") == PROFILE_SCHEMA,
        f'the profile: schema must be "{PROFILE_SCHEMA}"; `phigate pin` writes one that this version reads',
    )
    pinned = ProfileFile.from_json(written, source="the profile")
    home = path.resolve().parent
    models = pinned.models and home / pinned.models.expanduser()
    return replace(pinned, corpus=home / pinned.corpus.expanduser(), models=models)
