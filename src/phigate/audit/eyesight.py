"""Measuring what the audit would see: identifiers are planted, in memory, on the release's own pictures."""

from datetime import date, timedelta
from random import Random

import numpy as np

from phigate.audit.known_text import KnownText
from phigate.corpus.file_key import HeaderValue
from phigate.corpus.lettering import SCREEN_FONTS, Pen, letter
from phigate.formats.contents import Pixels
from phigate.model.geometry import Box, grow, overlaps, region
from phigate.text_finder import TextFinder
from phigate.text_finder.screen import may_hold_text

SIZES_PX = range(7, 13)
_KINDS = ("name", "mrn", "date", "name", "mrn", "date")
_TRIES, _ROOM_PX = 8, 6
_SYLLABLE = ("bcdfghjklmnprstvwz", "aeiou", ("", "", "", "l", "n", "r", "s"))


def try_picture(pixels: Pixels, seed: int, *, screened: bool) -> list[bool]:
    """Whether each identifier was known for a header's value. They are pure white or black, and anywhere.

    With `screened`, one that would not get a slice past the screen by itself counts as missed.
    """
    rng, size = Random(seed), (pixels.shape[1], pixels.shape[0])
    colours = pixels[..., : 3 if pixels.shape[2] >= 3 else 1]
    black, white = (0, 255) if colours.dtype == np.uint8 else (colours.min(), colours.max())
    if not black < white:
        return []
    marked = colours.copy()
    planted: list[tuple[HeaderValue, Box, bool]] = []
    for kind, size_px in zip(_KINDS, rng.sample(SIZES_PX, len(_KINDS)), strict=True):
        value, text = _made_up(kind, rng)
        mask = letter(text, Pen(rng.choice(SCREEN_FONTS), size_px, 255)).mask
        if box := _free_place(mask.shape, size, [box for _, box, _ in planted], rng):
            ground = colours[region(box)].astype(np.float64)
            ink = white if ground.mean() < (float(black) + float(white)) / 2 else black
            alone = colours.copy()
            alone[region(box)] = marked[region(box)] = ground + (ink - ground) * mask[..., None] / 255
            planted.append((value, box, not screened or may_hold_text(alone)))
    if not planted:
        return []
    scan, known = TextFinder.default().scan(marked), KnownText((value for value, _, _ in planted), made_up=True)
    seen = [item for line in scan.lines for item in known.find(line)]
    return [passes and any(overlaps(box, item.box) for item in seen) for _, box, passes in planted]


def _made_up(kind: str, rng: Random) -> tuple[HeaderValue, str]:
    """A value as a header has it, and as a scanner draws it."""
    if kind == "name":
        family, given = ("".join(map(rng.choice, _SYLLABLE * rng.randint(2, 3))).title() for _ in range(2))
        text = rng.choice((f"{family}, {given}", f"{family}^{given}", f"{given} {family}"))
        return HeaderValue(kind, f"{family}^{given}", "metadata"), rng.choice((text, text.upper()))
    if kind == "date":
        day = date(1930, 1, 1) + timedelta(rng.randrange(90 * 365))
        return HeaderValue(kind, f"{day:%Y%m%d}", "metadata"), f"{day:%m/%d/%Y}"
    number = str(rng.randrange(10**7, 10**8))
    return HeaderValue(kind, number, "metadata"), number


def _free_place(shape: tuple[int, ...], size: tuple[int, int], taken: list[Box], rng: Random) -> Box | None:
    height, width = shape
    for _ in range(_TRIES if width < size[0] and height < size[1] else 0):
        left, top = rng.randrange(size[0] - width), rng.randrange(size[1] - height)
        box = left, top, left + width, top + height
        if not any(overlaps(grow(box, _ROOM_PX, size), other) for other in taken):
            return box
    return None
