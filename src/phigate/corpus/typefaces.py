"""The typefaces that cases are drawn in. Each comes from a `fontpkg` package."""

from collections.abc import Mapping
from functools import cache, lru_cache
from importlib.resources import files
from pathlib import Path
from typing import NamedTuple

from PIL import ImageFont


class Face(NamedTuple):
    package: str
    file: str
    # For a variable font, the values of its weight and width axes.
    axes: Mapping[str, int] = {}
    # Faces of one nominal size differ in how large their letters are, and this evens them out.
    scale: float = 1


_OPEN_SANS, _INCONSOLATA = "OpenSans[wdth,wght].ttf", "Inconsolata[wdth,wght].ttf"
FACES = {
    "sans": Face("open_sans", _OPEN_SANS, {"Weight": 450}, 1.04),
    "sans_bold": Face("open_sans", _OPEN_SANS, {"Weight": 750}, 1.06),
    "sans_italic": Face("open_sans", "OpenSans-Italic[wdth,wght].ttf", {"Weight": 450}, 1.04),
    "sans_condensed": Face("open_sans", _OPEN_SANS, {"Weight": 600, "Width": 75}),
    "mono": Face("roboto_mono", "RobotoMono[wght].ttf", {"Weight": 450}),
    "mono_bold": Face("roboto_mono", "RobotoMono[wght].ttf", {"Weight": 700}),
    "mono_italic": Face("roboto_mono", "RobotoMono-Italic[wght].ttf", {"Weight": 450}),
    "slab": Face("roboto_slab", "RobotoSlab[wght].ttf", {"Weight": 400}, 1.05),
    "slab_bold": Face("roboto_slab", "RobotoSlab[wght].ttf", {"Weight": 700}, 1.05),
    "serif": Face("pt_serif", "PT_Serif-Web-Regular.ttf", scale=0.93),
    "serif_bold": Face("pt_serif", "PT_Serif-Web-Bold.ttf", scale=0.93),
    "serif_italic": Face("pt_serif", "PT_Serif-Web-Italic.ttf", scale=0.96),
    "grotesque": Face("arimo", "Arimo[wght].ttf"),
    "grotesque_bold": Face("arimo", "Arimo[wght].ttf", {"Weight": 700}),
    "grotesque_italic": Face("arimo", "Arimo-Italic[wght].ttf"),
    "narrow": Face("pt_sans_narrow", "PT_Sans-Narrow-Web-Regular.ttf", scale=1.08),
    "narrow_bold": Face("pt_sans_narrow", "PT_Sans-Narrow-Web-Bold.ttf", scale=1.08),
    "terminal": Face("inconsolata", _INCONSOLATA, {"Weight": 500}, 1.15),
    "terminal_wide": Face("inconsolata", _INCONSOLATA, {"Weight": 700, "Width": 125}, 1.15),
    # Drawn on a grid of 8×8 dots.
    "dots": Face("press_start_2p", "PressStart2P-Regular.ttf"),
    "square": Face("play", "Play-Regular.ttf", scale=1.08),
    "square_bold": Face("play", "Play-Bold.ttf", scale=1.08),
    "technical": Face("share_tech", "ShareTech-Regular.ttf", scale=1.08),
    "hand": Face("caveat", "Caveat[wght].ttf", {"Weight": 450}, 1.25),
    "hand_upright": Face("shadows_into_light", "ShadowsIntoLight.ttf"),
    "scrawl": Face("zeyada", "Zeyada.ttf", scale=1.4),
}
DISTRIBUTIONS = tuple(sorted({f"fontpkg-{face.package.replace('_', '-')}" for face in FACES.values()}))


def font_path(font: str) -> Path:
    face = FACES[font]
    return Path(str(files(f"fontpkg_{face.package}") / "files" / face.file))


@lru_cache(maxsize=32)
def open_font(font: str, size_px: int) -> ImageFont.FreeTypeFont:
    face = FACES[font]
    # The basic engine is in every build of Pillow, so the same version sets text the same way everywhere.
    opened = ImageFont.truetype(font_path(font), round(size_px * face.scale), layout_engine=ImageFont.Layout.BASIC)
    if face.axes:
        axes = opened.get_variation_axes()
        opened.set_variation_by_axes([face.axes.get((a["name"] or b"").decode(), a["default"] or 0) for a in axes])
    return opened


def has_letters(font: str, text: str) -> bool:
    return text.isascii() or _characters(font_path(font)).issuperset(map(ord, text))


@cache
def _characters(path: Path) -> frozenset[int]:
    from fontTools.ttLib import TTFont

    with TTFont(path, lazy=True) as font:
        return frozenset(font.getBestCmap())
