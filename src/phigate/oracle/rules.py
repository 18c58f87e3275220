"""The part of a policy that bears on judging one case."""

from typing import Annotated, Literal

from pydantic import Field

from phigate.model.ps3_15 import ProfileOption
from phigate.model.record import Count, Flag, Record, Term, added_later

ObjectKind = Literal[
    "dose_screen", "scanned_form", "secondary_capture", "segmentation", "photograph", "burned_in_annotation"
]


class OracleRules(Record):
    # Kinds of identifier that this site keeps. Their findings are listed and don't count.
    exempt_kinds: tuple[Term, ...] = ()
    # Chunks and tags to accept, by the name in their `unknown_metadata` finding; * matches any
    # characters. They are still searched.
    allowed_metadata: tuple[str, ...] = ()
    # How far a pixel that must be kept may differ, in 8-bit levels.
    utility_tolerance: Annotated[float, Field(strict=True, ge=0, le=64)] = 0.0
    # For lossy exports: the least structural similarity (SSIM) of what must be kept. It replaces the tolerance.
    minimum_picture_quality: Annotated[float, Field(strict=True, ge=0.8, le=1)] | None = added_later(None)
    # Clinical text may be masked too. Anatomy must still be kept.
    mask_all_text: Flag = added_later(False)
    # What may become of dates other than the birth date. Removing them is always allowed.
    dates: Literal["shifted", "year_only", "kept"] = added_later("shifted")
    minimum_date_shift_days: Count = added_later(0)
    # Holds every DICOM export to PS3.15's Basic Profile with these options, and excuses what they retain.
    profile_options: tuple[ProfileOption, ...] | None = added_later(None)
    # The creators of the private blocks that this site keeps. Their attributes are still searched.
    safe_private_creators: tuple[str, ...] = added_later(())
    # Kinds of object that need no export, such as "dose_screen".
    may_withhold: tuple[ObjectKind, ...] = added_later(())
