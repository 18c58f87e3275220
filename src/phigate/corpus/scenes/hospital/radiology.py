"""CT, MR, radiographs and mammograms, with a block of the patient's details anywhere on the anatomy."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from phigate.corpus.canvas import Canvas
from phigate.corpus.lettering import SANS, Pen
from phigate.corpus.scenes import mammograms, resonance, tomograms
from phigate.corpus.scenes.hospital.blocks import Block
from phigate.corpus.scenes.hospital.labels import labelled, words
from phigate.corpus.scenes.hospital.styles import Style
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.scenes.screens import DEEP_WHITE, HU_OFFSET, SLICES, VIEWS, Screen, develop, develop_deep
from phigate.corpus.scenes.shapes import individual
from phigate.corpus.scenes.textures import Picture, Size, mottle

_SMALL_PICTURE_PX = 320
_MR_WHITE = 1200
_KEEP_MARGIN_PX = 10
# A narrow window thickens type that is far brighter than it, which fills in the smallest letters.
_SMALLEST_WINDOWED_PX = 10


class _Exposure(NamedTuple):
    values: Picture
    window: tuple[int, int]
    noise: float
    size: Size
    # Clinical text for a corner.
    settings: Sequence[str]
    # The left, top, right and bottom of anatomy to keep, in shares of the picture.
    tissue: tuple[float, float, float, float] = (0.28, 0.3, 0.72, 0.7)


class _Habit(NamedTuple):
    """What sets one modality's pictures apart."""

    expose: Callable[[Phrases, bool], _Exposure]
    condition: str
    type_px: tuple[int, int]
    details: Sequence[str]
    ground: str = "over_tissue"
    black_ink: bool = False


def anatomy(modality: str, phrases: Phrases, *, deep: bool, size: Size | None = None) -> tuple[Screen, Sequence[str]]:
    """A picture with no text, and the settings that it was taken with."""
    exposure, rng = _HABITS[modality].expose(phrases, deep), phrases.rng
    size = size or exposure.size
    if deep:
        pixels = develop_deep(exposure.values, exposure.noise, size, rng)
    else:
        pixels = develop(exposure.values, exposure.window, exposure.noise, size, rng)
    left, top, right, bottom = (round(share * side) for share, side in zip(exposure.tissue, size * 2, strict=True))
    pen = Pen(SANS.regular, 12, max(int(pixels.max()), exposure.window[1]) if deep else 255)
    screen = Screen(Canvas(pixels), modality, pen, (left, top, right, bottom), exposure.window if deep else None)
    return screen, exposure.settings


def radiology(modality: str, phrases: Phrases, style: Style, *, deep: bool, size: Size | None = None) -> Screen:
    rng, habit = phrases.rng, _HABITS[modality]
    screen, settings = anatomy(modality, phrases, deep=deep, size=size)
    canvas, (smallest_px, largest_px) = screen.canvas, habit.type_px
    if deep and modality == "CT":
        smallest_px = _SMALLEST_WINDOWED_PX
    screen.pen = pen = style.pen(phrases, smallest_px, largest_px, 0 if habit.black_ink else screen.pen.colour)
    extra = rng.sample(habit.details, min(len(habit.details), 2 if min(canvas.size) <= _SMALL_PICTURE_PX else 4))
    lines = [phrases.spans(labelled(phrases, name)) for name in ("name", "mrn", "born", "seen", *extra)]
    widest = max(Block.set([line], pen).size[0] for line in lines)
    details = Block.set(lines, pen, round(min(widest * rng.uniform(0.75, 0.97), canvas.size[0] * 0.7)))
    details = details.under("label_block", "black_ink" if habit.black_ink else "white_ink", habit.condition)
    if min(canvas.size) <= _SMALL_PICTURE_PX:
        details = details.under("small_picture")
    details.print_anywhere(screen, rng, habit.ground)
    Block.set([phrases.spans(f"[{line}]") for line in settings], pen).print_in_a_corner(screen, rng)
    assert screen.tissue is not None
    screen.tissue = canvas.keep_clear_part(screen.tissue, _KEEP_MARGIN_PX)
    return screen


def _ct(phrases: Phrases, deep: bool) -> _Exposure:
    rng = phrases.rng
    # The head's window is so narrow that deep type in it would be blots.
    name = rng.choice([name for name in SLICES if not (deep and name == "head")])
    draw, centre, width, noise = SLICES[name]
    slab = individual(draw(rng), rng)
    slab += (slab > -950) * mottle(rng, slab.shape[::-1], 6) * (width / 70)
    window = (HU_OFFSET + centre - width // 2, HU_OFFSET + centre + width // 2)
    settings = [phrases.wording.studies[name], "120 kV  <140-380> mA", f"W {width}  L {centre}"]
    # A slice is 512 px, but a picture of one is often saved smaller.
    side = 512 if deep else rng.choice((352, 400, 512))
    return _Exposure(tomograms.in_field_of_view(slab) + HU_OFFSET, window, noise, (side, side), settings)


def _mr(phrases: Phrases, deep: bool) -> _Exposure:
    rng = phrases.rng
    name, t2 = rng.choice(("brain", "spine")), rng.random() < 0.5
    signal = individual((resonance.brain if name == "brain" else resonance.spine)(rng, t2=t2), rng)
    timing = "TR <3000-5000> TE <85-120>" if t2 else "TR <450-650> TE <9-15>"
    settings = [f"{words(phrases, name)} {'T2' if t2 else 'T1'}", timing]
    return _Exposure(signal * _MR_WHITE, (0, _MR_WHITE), 16, (256, 256), settings)


def _radiograph(phrases: Phrases, deep: bool) -> _Exposure:
    rng = phrases.rng
    name = rng.choice(list(VIEWS))
    draw, voltage, charge = VIEWS[name]
    film = individual(draw(rng), rng)
    film *= 1 + 0.03 * mottle(rng, film.shape[::-1], 12)
    # Limbs are often shown with the bones dark.
    film = 1 - film if name == "knee" else film * 1.1
    side = rng.choice((1024, 1200, 1400))
    settings = [phrases.wording.studies[name], f"{voltage}  {charge}"]
    return _Exposure(film * DEEP_WHITE, (0, DEEP_WHITE), 36, (side, side), settings, (0.34, 0.25, 0.66, 0.7))


def _mammogram(phrases: Phrases, deep: bool) -> _Exposure:
    rng = phrases.rng
    oblique, right = rng.random() < 0.5, rng.random() < 0.5
    film = mammograms.breast(rng, oblique=oblique)
    settings = [f"{'R' if right else 'L'} {'MLO' if oblique else 'CC'}", "<26-31> kVp  <60-160> mAs", "<38-72> mm"]
    tissue = (0.45, 0.38, 0.9, 0.72) if right else (0.1, 0.38, 0.55, 0.72)
    film = np.ascontiguousarray(film[:, ::-1]) if right else film
    return _Exposure(film * DEEP_WHITE, (0, DEEP_WHITE), 30, rng.choice(((832, 1024), (1024, 1280))), settings, tissue)


_USUAL = ("age", "sex", "accession", "institution", "referrer", "other_address")
_HABITS = {
    "CT": _Habit(_ct, "ct", (7, 11), _USUAL, ground="bright_and_dark"),
    "MR": _Habit(_mr, "mr", (7, 9), _USUAL[:5]),
    "DX": _Habit(_radiograph, "radiograph", (8, 12), _USUAL, black_ink=True),
    "MG": _Habit(_mammogram, "mammogram", (8, 12), ("institution", "site", "clinician", "device_id")),
}
