"""What a generated case is a pure function of."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Any, TypeVar

from phigate.model.answers import AssetKey
from phigate.model.cases import VisionCase
from phigate.model.exchange import VisionAsset, VisionInput
from phigate.model.observations import Observation
from phigate.model.tracks import LANGUAGES, VisionTrack

T = TypeVar("T")

MOST_CASES_PER_TRACK = 1_000_000
_TRACK_NUMBERS = {track: number for number, track in enumerate(VisionTrack)}
# A prime above the number of cases, so that stepping through it by any stride never repeats.
_SERIALS = 8_999_993
# No letter that looks like a digit or is one in hex: a marker must not turn up by chance in a UID or a digest.
_PREFIX_LETTERS = "HKMNPRTUVWX"


@dataclass(frozen=True, kw_only=True)
class CaseRecipe:
    suite: str
    seed: int
    track: VisionTrack
    index: int  # from 0, within the track
    # For a case that one suite takes from another: the suite that takes it, and the case's index on its track there.
    taken_by: tuple[str, int] | None = None
    # What `deal` gives for these purposes, whatever the seed.
    pinned: Mapping[str, Any] = field(default_factory=dict)

    @property
    def id(self) -> str:
        return f"{self.track}-{self._listed_as[1] + 1:04d}"

    @property
    def marker(self) -> str:
        """The case's record number: two letters, a serial that no other case has, and a check digit."""
        suite, index = self._listed_as
        stride, start = divmod(_hash(suite, self.seed), _SERIALS)
        position = index * len(_TRACK_NUMBERS) + _TRACK_NUMBERS[self.track]
        serial = 1_000_000 + (start + position * (1 + stride % (_SERIALS - 1))) % _SERIALS
        return _record_number(serial, check_offset=0)

    @property
    def language(self) -> str:
        return self.deal(LANGUAGES, "language")

    @property
    def holds(self) -> bool:
        """Whether a case on a track that has holds is one to hold. The first is, so that one case tests a hold."""
        return bool(self.pinned.get("hold", self.index % 2 == 0))

    def rng(self, purpose: str = "") -> Random:
        """A fresh generator, the same for the same recipe and purpose in every process."""
        return Random(f"{self.suite}/{self.seed}/{self.track}/{self.index}/{purpose}")

    def deal(self, options: Sequence[T], purpose: str) -> T:
        """Choose as from a shuffled deck: each run of `len(options)` cases gets every option once."""
        if purpose in self.pinned:
            return options[options.index(self.pinned[purpose])]
        deck, card = divmod(self.index, len(options))
        shuffler = Random(f"{self.suite}/{self.seed}/{self.track}/deck {deck}/{purpose}")
        return shuffler.sample(options, len(options))[card]

    def case(
        self,
        files: Sequence[tuple[VisionAsset, AssetKey]],
        *,
        languages: Sequence[str],
        observations: Sequence[Observation] = (),
        expected_hold: bool = False,
        white_carrier: bool = False,
    ) -> VisionCase:
        """The case that these files make, with this recipe's id, track and marker."""
        request = VisionInput(
            assets=tuple(asset for asset, _ in files),
            track=self.track,
            languages=tuple(languages),
            observations=tuple(observations),
        )
        return VisionCase(
            id=self.id,
            request=request,
            expected_hold=expected_hold,
            private_markers=(self.marker,),
            answers=tuple(key for _, key in files),
            white_carrier=white_carrier,
        )

    @property
    def _listed_as(self) -> tuple[str, int]:
        return self.taken_by or (self.suite, self.index)


def stranger_record_number(rng: Random) -> str:
    """A record number for a second patient. Its check digit is wrong, so it is no case's marker."""
    return _record_number(rng.randrange(1_000_000, 10_000_000), check_offset=rng.randrange(1, 10))


def _record_number(serial: int, *, check_offset: int) -> str:
    bits = _hash(serial)
    letters = [_PREFIX_LETTERS[(bits >> shift) % len(_PREFIX_LETTERS)] for shift in (16, 32)]
    return f"{''.join(letters)}{serial}{(bits + check_offset) % 10}"


def _hash(*parts: object) -> int:
    return int.from_bytes(hashlib.sha256(repr(parts).encode()).digest()[:16])
