"""The part of a policy that bears on judging one case."""

from typing import Annotated

from pydantic import Field

from phigate.model.record import Record, Term


class OracleRules(Record):
    # Kinds of identifier that this site keeps. Their findings are listed and don't count.
    exempt_kinds: tuple[Term, ...] = ()
    # Chunks and tags to accept, by the name in their `unknown_metadata` finding; * matches any
    # characters. They are still searched.
    allowed_metadata: tuple[str, ...] = ()
    # How far a pixel that must be kept may differ, in 8-bit levels.
    utility_tolerance: Annotated[float, Field(strict=True, ge=0, le=64)] = 0.0
