"""How one scanner or printer sets its type and spells its dates, and the conditions that follow."""

from dataclasses import dataclass, replace
from random import Random
from typing import Literal

from phigate.corpus.canvas import Canvas, DoesNotFit
from phigate.corpus.lettering import Colour, Pen
from phigate.corpus.locales import LOCALES
from phigate.corpus.people import Patient
from phigate.corpus.scenes.phrases import Phrases
from phigate.corpus.typefaces import has_letters

TypeStyle = Literal["smooth", "blocky", "held_out"]

_SMALL_TYPE_PX = 12
_SMOOTH = (
    *("grotesque", "grotesque_bold", "grotesque_italic", "narrow", "narrow_bold", "sans_condensed", "terminal"),
    *("terminal_wide", "mono_italic", "slab_bold"),
)
# Below this size their letters run together, or their strokes fade.
_THIN, _SMALLEST_THIN_PX = {"narrow", "narrow_bold", "sans_condensed", "terminal", "technical"}, 10
# Nobody who works on the reference redactor may use these faces, or study its misses on them.
_HELD_OUT = ("square", "square_bold", "technical", "hand_upright")
# Each with the sizes at which it stays legible without smoothing, and the width of its dots.
_BLOCKY = (
    *(("dots", (8,), 1), ("dots", (8,), 1), ("dots", (16,), 2), ("terminal_wide", (11, 12, 14), 1)),
    *(("grotesque", (10, 11, 12, 13), 1), ("grotesque_bold", (12, 13, 15), 1), ("mono", (11, 12, 14), 1)),
    *(("sans", (10, 11, 12), 1), ("grotesque", (20,), 2)),
)
_CONDITION_OF_ORIGIN = {"word": "word_name", "world": "world_name"}


@dataclass(frozen=True)
class Style:
    type: TypeStyle = "smooth"
    two_digit_years: bool = False

    def phrases(self, patient: Patient, rng: Random) -> Phrases:
        if self.two_digit_years:
            patient = replace(patient, date_format=rng.choice(LOCALES[patient.language].short_date_formats))
        return Phrases(patient, rng, patient.name.on_screen(rng))

    def pen(self, phrases: Phrases, smallest_px: int, largest_px: int, colour: Colour) -> Pen:
        """A pen that has the letters of everyone's name."""
        size_px = phrases.rng.randint(smallest_px, largest_px)
        if self.type == "blocky":
            # Letters on a grid of 8 dots are as tall as others of 10 px.
            sizes = range(smallest_px - 2, max(largest_px, 10) + 1)
            pens = [Pen(font, px, colour, dot_px=dot) for font, cuts, dot in _BLOCKY for px in cuts if px in sizes]
        else:
            fonts = _HELD_OUT[:-1] if self.type == "held_out" else _SMOOTH
            pens = [Pen(font, size_px, colour) for font in fonts if size_px >= _SMALLEST_THIN_PX or font not in _THIN]
        return _able(pens, phrases)

    def hand(self, phrases: Phrases, size_px: int, colour: Colour) -> Pen:
        """No script face has Greek, so a Greek name is written in slanting print."""
        script = _HELD_OUT[-1] if self.type == "held_out" else "hand"
        return _able([Pen("sans_italic" if phrases.patient.origin == "greek" else script, size_px, colour)], phrases)


def conditions_of(pen: Pen) -> tuple[str, ...]:
    holds = {
        "small_type": pen.size_px <= _SMALL_TYPE_PX,
        "blocky_type": pen.dot_px > 0,
        "other_typeface": pen.font in _SMOOTH and not pen.dot_px,
        "held_out": pen.font in _HELD_OUT,
    }
    return tuple(condition for condition, applies in holds.items() if applies)


def note_names_and_dates(canvas: Canvas, patient: Patient) -> None:
    if patient.origin != "local":
        condition = _CONDITION_OF_ORIGIN.get(patient.origin, patient.origin)
        canvas.add_condition(condition, lambda mark: mark.span.kind in ("name", "clinician"))
    if patient.date_format in LOCALES[patient.language].short_date_formats:
        canvas.add_condition("two_digit_year", lambda mark: mark.span.kind in ("date", "birth_date"))


def _able(pens: list[Pen], phrases: Phrases) -> Pen:
    patient = phrases.patient
    names = "".join(name.full for name in (patient.name, patient.clinician, patient.referrer))
    able = [pen for pen in pens if has_letters(pen.font, names + names.upper())]
    if not able:
        raise DoesNotFit
    return phrases.rng.choice(able)
