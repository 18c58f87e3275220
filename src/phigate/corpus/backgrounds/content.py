"""What one case plants on a background, and which way of placing it suits the picture and the suite."""

import re
from collections.abc import Sequence
from contextlib import suppress
from itertools import count
from typing import Any

from numpy.typing import NDArray

from phigate.corpus.backgrounds.existing_text import Printed, cover
from phigate.corpus.backgrounds.like_type import sized
from phigate.corpus.backgrounds.planting import (
    SMALL_TYPE_PX,
    FrameLayout,
    Placed,
    against_the_ground,
    in_a_block,
    in_calm_spots,
)
from phigate.corpus.backgrounds.zones import fill_zones
from phigate.corpus.canvas import KEEP, DoesNotFit, Span
from phigate.corpus.lettering import Pen
from phigate.corpus.locales import listed
from phigate.corpus.people import make_patient, plain_letters
from phigate.corpus.recipe import CaseRecipe
from phigate.corpus.scenes.hospital.blocks import shown
from phigate.corpus.scenes.hospital.labels import labelled
from phigate.corpus.scenes.hospital.styles import Style
from phigate.corpus.suites.containers.secrets import Secrets

_X_RAY = listed("<60-120> kVp|<2-40> mAs|SID <100-180> cm|EI <180-420>")
_CAPTIONS = {
    "US": listed("Gain <40-78>|MI <0.6-1.3>|TIS <0.1-0.8>|<18-54>Hz|Depth <4-18> cm|DR <50-72>|<4-18>cm"),
    "CT": listed("120 kV|<140-380> mA|Slice <1-5> mm|FOV <220-420> mm"),
    "MR": listed("TR <450-4000>|TE <9-120>|FOV <160-380> mm|Slice <1-5> mm"),
    "MG": listed("<26-31> kVp|<60-160> mAs|<38-72> mm"),
    "SM": listed("Level <1-6>|Section <3-5> um"),
    **dict.fromkeys(("CR", "DX", "RF", "XA"), _X_RAY),
    **dict.fromkeys(("NM", "PT"), listed("<120-740> MBq|Uptake <45-90> min")),
}
_ANY_CAPTIONS = listed("Zoom <100-200>%|Series <2-9>|Im <1-40>")
_VALUES = ("mrn", "name", "born", "institution", "seen", "accession", "clinician")


class Content:
    def __init__(self, recipe: CaseRecipe, secrets: Secrets, modality: str, header_words: str = "") -> None:
        self._suite, self._rng = recipe.suite, recipe.rng("content")
        captions = _CAPTIONS.get(modality, _ANY_CAPTIONS)
        # A name that is also a word of the header or of a caption would be found in any export.
        taken = _words(" ".join((header_words, *captions)))
        patients = (make_patient(self._rng, recipe.language, recipe.marker) for _ in count())
        self.patient = next(
            each
            for each in patients
            if taken.isdisjoint(_words(f"{each.name.full} {each.clinician.full} {each.referrer.full}"))
        )
        self._phrases = Style().phrases(self.patient, self._rng)
        self._captions = list(map(self._phrases.numbers, captions))
        if recipe.suite == "containers":
            self.spans = [secrets.number_span(), secrets.name_span()]
        else:
            self.spans = [self._phrases.spans(f"{{{value}}}")[0] for value in _VALUES]

    def lay_out(self, views: Sequence[NDArray[Any]], printed: Sequence[Printed]) -> FrameLayout:
        """`views` are the frames in 8 bits, with what is printed on them."""
        greys = [shown(view, None) for view in views]
        size = (greys[0].shape[1], len(greys[0]))
        if in_zones := fill_zones(printed, size, self.spans, self._captions, self._rng, self._restyle):
            return FrameLayout(printed, [against_the_ground(item, greys) for item in in_zones])
        grey = greys[0].copy()
        cover(grey, printed)
        return FrameLayout(printed, self._in_a_block(grey) or self._in_calm_spots(grey))

    def _restyle(self, pen: Pen) -> Pen:
        return sized(pen, min(pen.size_px, self._rng.choice(SMALL_TYPE_PX))) if self._suite == "hard" else pen

    def _in_a_block(self, grey: NDArray[Any]) -> list[Placed]:
        if self._suite == "hospital":
            with suppress(DoesNotFit):
                pen = Style(self._rng.choice(("smooth", "blocky"))).pen(self._phrases, 8, 12, 255)
                lines = [self._phrases.spans(labelled(self._phrases, value)) for value in _VALUES[:5]]
                return in_a_block(grey, lines, pen, self._rng)
        return []

    def _in_calm_spots(self, grey: NDArray[Any]) -> list[Placed]:
        spans = (*self.spans[:2], Span(self._rng.choice(self._captions), KEEP), *self.spans[2:4])
        return in_calm_spots(grey, spans, self._rng, hard=self._suite == "hard")


def _words(text: str) -> set[str]:
    return set(re.findall("[a-z]{2,}", plain_letters(text)))
