"""The base of every record: immutable, keyword-only and validated when built."""

import dataclasses
import difflib
from functools import cache
from typing import TYPE_CHECKING, Annotated, Any, Self, dataclass_transform

import pydantic.dataclasses
from pydantic import ConfigDict, Field, StringConstraints, TypeAdapter, ValidationError
from pydantic_core import ErrorDetails

from phigate.model.errors import VisionGateError

Count = Annotated[int, Field(strict=True, ge=0)]
PositiveCount = Annotated[int, Field(strict=True, gt=0)]
Share = Annotated[float, Field(strict=True, ge=0, le=1)]
Amount = Annotated[float, Field(strict=True, ge=0)]
PositiveAmount = Annotated[float, Field(strict=True, gt=0)]
Flag = Annotated[bool, Field(strict=True)]
Digest = Annotated[str, StringConstraints(strict=True, pattern=r"^[0-9a-f]{64}$")]
# A term from a vocabulary, such as an identifier's kind. Reports may show it, so it has no room for free text.
Term = Annotated[str, StringConstraints(strip_whitespace=True, to_lower=True, pattern=r"^[A-Za-z][A-Za-z0-9_-]{0,39}$")]

_CONFIG = ConfigDict(
    extra="forbid",
    allow_inf_nan=False,
    hide_input_in_errors=True,
    arbitrary_types_allowed=True,
    validate_by_name=True,
    serialize_by_alias=True,
    defer_build=True,
)
_FIELD_NAMES: set[str] = set()
_MOST_ERRORS_SHOWN = 3


class _RaisesOurError(type):
    if not TYPE_CHECKING:  # type checkers should see the generated __init__

        def __call__(cls, **fields):
            try:
                return super().__call__(**fields)
            except ValidationError as error:
                message = _explain(cls.__name__, error)
            # Raised out here because "from None" would leave the input on __context__.
            raise VisionGateError(message)


@dataclass_transform(frozen_default=True, kw_only_default=True, field_specifiers=(Field, dataclasses.field))
class Record(metaclass=_RaisesOurError):
    """A frozen dataclass checked by pydantic. Rules across fields go in `__post_init__`, through `require`.

    Declare a field that may hold a private value with `Field(repr=False)`. Copy with `dataclasses.replace`.
    """

    def __init_subclass__(cls) -> None:
        pydantic.dataclasses.dataclass(cls, frozen=True, kw_only=True, config=_CONFIG)
        _FIELD_NAMES.update(name.rstrip("_") for name in cls.__annotations__)

    @classmethod
    def from_json(cls, value: object, *, source: str = "") -> Self:
        """Build from parsed JSON or TOML. `source` names the file in an error, such as "the policy"."""
        try:
            record: Self = _adapter(cls).validate_python(value)
        except ValidationError as error:
            message = _explain(source or cls.__name__, error)
        else:
            return record
        raise VisionGateError(message)

    def to_json(self, **options: Any) -> dict[str, Any]:
        """The record as JSON-ready values. The options are those of pydantic's `dump_python`."""
        value: dict[str, Any] = _adapter(type(self)).dump_python(self, mode="json", **options)
        return value

    @classmethod
    def json_schema(cls) -> dict[str, Any]:
        return _adapter(cls).json_schema()


def added_later(default: Any) -> Any:
    """A field that a released format lacks. At its default it is left out, so that older digests still hold."""
    return Field(default=default, exclude_if=lambda value: value == default)


def require(holds: object, rule: str) -> None:
    """Refuse input unless `holds`. The rule names the field and never quotes its value."""
    if not holds:
        raise VisionGateError(rule)


@cache
def _adapter(record: type) -> TypeAdapter[Any]:
    return TypeAdapter(record)


def _explain(subject: str, error: ValidationError) -> str:
    details = error.errors(include_input=False, include_url=False)
    return f"{subject}: " + "; ".join(dict.fromkeys(map(_explain_one, details[:_MOST_ERRORS_SHOWN])))


def _explain_one(detail: ErrorDetails) -> str:
    # An unknown key may itself be private, so only the names that we declared are printed.
    steps = [f"[{step}]" if isinstance(step, int) else f".{step}" for step in detail["loc"] if _is_ours(step)]
    place = "".join(steps).lstrip(".")
    if detail["type"] in {"unexpected_keyword_argument", "extra_forbidden"}:
        near = difflib.get_close_matches(str(detail["loc"][-1]).lower(), _FIELD_NAMES, n=1, cutoff=0.75)
        if _is_ours(detail["loc"][-1]):
            return f"{place}: this key does not belong here"
        rule = "an unknown key" + (f" (did you mean {near[0]}?)" if near else "")
    elif detail["type"] == "union_tag_invalid":  # pydantic's own sentence quotes the input
        rule = f"kind must be one of {detail['ctx']['expected_tags']}"
    else:
        rule = detail["msg"].removeprefix("Value error, ")
    return f"{place}: {rule}" if place else rule


def _is_ours(step: int | str) -> bool:
    return isinstance(step, int) or step in _FIELD_NAMES
