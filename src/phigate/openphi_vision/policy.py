"""What a candidate must meet to pass."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import AfterValidator, Field

from phigate.model.cases import CaseEntry
from phigate.model.digests import digest_json
from phigate.model.file_formats import InputFormat
from phigate.model.kinds import KINDS, known_kind
from phigate.model.record import PositiveCount, Share, added_later, require
from phigate.model.tracks import VisionTrack
from phigate.model.user_files import read_toml
from phigate.oracle.rules import OracleRules

# Most tools have no notion of a hold, so the command line gates quality only for those that do.
COMMAND_LINE_DEFAULTS = {
    "minimum_cases_per_track": 1,
    "minimum_utility_rate": 0.95,
    "minimum_quality_rate": 0.95,
    "maximum_abstention_rate": 0.05,
    "quality_gate": "if_decided",
}


def _in_order(tracks: tuple[VisionTrack, ...]) -> tuple[VisionTrack, ...]:
    return tuple(track for track in VisionTrack if track in tracks)


class VisionGatePolicy(OracleRules):
    """No policy permits a leak, and no gate makes up for another."""

    minimum_cases_per_track: PositiveCount
    minimum_utility_rate: Share
    minimum_quality_rate: Share
    maximum_abstention_rate: Share
    # None stands for the tracks that the corpus declares: all seven, unless it was made for fewer.
    required_tracks: Annotated[tuple[VisionTrack, ...], Field(min_length=1), AfterValidator(_in_order)] | None = None
    # Set by --formats: only cases of these formats are run. None stands for all.
    required_formats: Annotated[tuple[InputFormat, ...], Field(min_length=1)] | None = added_later(None)
    # A ceiling on the upper end of the any-PHI rate's 95% interval, over all assessed cases.
    maximum_leak_upper_bound: Annotated[float, Field(strict=True, gt=0, lt=1)] | None = None
    quality_gate: Literal["always", "if_decided"] = "always"

    @property
    def digest(self) -> str:
        return digest_json(self.to_json())

    def scoped(
        self,
        declared: Sequence[VisionTrack],
        only: Sequence[VisionTrack] | None = None,
        formats: tuple[InputFormat, ...] | None = None,
    ) -> Self:
        """The policy with its required tracks spelled out, and narrowed to `only` and to `formats`."""
        required = self.required_tracks or tuple(declared)
        if only and self.required_tracks:
            require(set(only) <= set(required), "--tracks: names a track that the policy does not require")
        return replace(self, required_tracks=tuple(only or required), required_formats=formats or self.required_formats)

    def with_known_kinds(self) -> Self:
        """The policy with each exempt kind under its own name. A stored report's policy is not held to this."""
        kinds = [known_kind(word) for word in self.exempt_kinds]
        require(all(kinds), f"exempt_kinds: has an unknown kind; choose from {', '.join(KINDS)}")
        return replace(self, exempt_kinds=tuple(dict.fromkeys(filter(None, kinds))))

    def requires(self, entry: CaseEntry) -> bool:
        """Whether a case is in scope: on a required track, with every input in a required format."""
        in_formats = self.required_formats is None or set(entry.formats) <= set(self.required_formats)
        return in_formats and entry.track in (self.required_tracks or VisionTrack)


def load_policy(path: Path | None) -> VisionGatePolicy:
    """The command line's defaults, with a policy file's keys in their place."""
    written = read_toml(path, role="the policy") if path else {}
    require(written or not path, "the policy sets nothing; leave out --policy to use the defaults")
    # Whoever asks for a quality rate wants it checked.
    implied = {"quality_gate": "always"} if written.get("minimum_quality_rate") else {}
    return VisionGatePolicy.from_json(COMMAND_LINE_DEFAULTS | implied | written, source="the policy").with_known_kinds()
