"""What a pool's process does in an audit: index some originals, check some released files, or test its eyesight."""

import gc
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path
from random import Random
from typing import NamedTuple

from phigate.audit.check import Checked, Checker
from phigate.audit.in_step import Files, in_step, size_of
from phigate.audit.index import Originals
from phigate.audit.originals import OriginalFile, is_slice, read_originals
from phigate.audit.tally import audit_digest
from phigate.corpus.user_images import Unusable, read_file
from phigate.formats.contents import Unreadable
from phigate.formats.read import read_contents
from phigate.model.places import PIXELS
from phigate.model.record import require
from phigate.oracle.rules import OracleRules
from phigate.oracle.text.search import CHANCE_PER_CASE
from phigate.pool import judging_seconds, time_limit

# Of one accidental match in a whole release, however large.
_CHANCE_PER_AUDIT = 0.01
_FILES_PER_COLLECTION = 512


class FileBatch(NamedTuple):
    files: Files
    # In the whole release.
    total: int


class Trial(NamedTuple):
    """A test of eyesight, on the first of these files that has a picture large enough."""

    seed: int
    files: Files


@dataclass(frozen=True)
class AuditJob:
    originals: Path
    release: Path
    # Where the index is, once it has been made.
    private: Path
    rules: OracleRules
    timeout_s: float

    def setup(self) -> str:
        seen = self.originals.is_dir() and self.release.is_dir() and self.private.parent.is_dir()
        require(
            seen, "--scheduler: the workers must see the originals, the release and the run folder at the same paths"
        )
        return audit_digest()

    def read_originals(self, files: Files) -> list[OriginalFile]:
        return list(in_step(partial(read_originals, self.originals), self.originals, files, self.timeout_s))

    def do_case(self, item: FileBatch | Trial) -> list[Checked] | list[bool]:
        if isinstance(item, Trial):
            return self._try_eyesight(item)
        if not self._checkers:
            chance = min(CHANCE_PER_CASE, _CHANCE_PER_AUDIT / item.total)
            originals = Originals(self.originals, self.private)
            self._checkers.append(Checker(self.release, originals, self.rules, chance))
        if item.files[0][0] % _FILES_PER_COLLECTION < len(item.files):
            gc.collect()  # the keys of earlier series are held by cycles
        return list(in_step(self._checkers[0].check, self.release, item.files, self.timeout_s))

    def close(self) -> None:
        while self._checkers:
            self._checkers.pop().originals.close()

    @cached_property
    def _checkers(self) -> list[Checker]:
        """This process's, once it has one."""
        return []

    def _try_eyesight(self, trial: Trial) -> list[bool]:
        from phigate.audit.eyesight import try_picture

        for _, name in trial.files:
            seconds = judging_seconds(self.timeout_s, 1, size_of(self.release / name))
            with time_limit(seconds), suppress(Unusable, Unreadable):
                contents = read_contents(read_file(self.release / name))
                if planes := [plane for plane in contents.planes if not plane.shown]:
                    plane = Random(trial.seed).choice(planes)
                    screened = is_slice(contents) and plane.place == PIXELS
                    if outcomes := try_picture(plane.pixels(), trial.seed, screened=screened):
                        return outcomes
        return []
