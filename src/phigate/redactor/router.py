"""The OCR/VLM router: accept two readings of a field only if they agree, and never merge them."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations

from phigate.model.geometry import overlaps
from phigate.model.observations import FieldReading
from phigate.model.record import Flag, Record, Share, Term


class RouterPolicy(Record):
    minimum_confidence: Share = 0.8
    accept_handwriting: Flag = False


class Routing(Record):
    """Every reason why a field needs review. With none, it is accepted."""

    field: Term
    reasons: tuple[Term, ...]

    @property
    def accepted(self) -> bool:
        return not self.reasons


def route_readings(first: FieldReading, second: FieldReading, policy: RouterPolicy | None = None) -> Routing:
    policy = policy or RouterPolicy()
    faults = {
        "field_differs": first.field != second.field,
        "text_differs": _comparable(first.text) != _comparable(second.text),
        "text_empty": not (first.text.strip() and second.text.strip()),
        "type_differs": first.type != second.type,
        "page_differs": first.page != second.page,
        "boxes_apart": not overlaps(first.box, second.box),
        "low_confidence": min(first.confidence, second.confidence) < policy.minimum_confidence,
        "handwritten": (first.handwritten or second.handwritten) and not policy.accept_handwriting,
    }
    return Routing(field=first.field, reasons=tuple(reason for reason, found in faults.items() if found))


def route_fields(readings: Iterable[FieldReading], policy: RouterPolicy | None = None) -> tuple[Routing, ...]:
    """Route each field that was read. A field that only one reader saw is queued too."""
    by_field = defaultdict(list)
    for reading in readings:
        by_field[reading.field].append(reading)
    return tuple(_route_field(group, policy) for group in by_field.values())


def _route_field(readings: list[FieldReading], policy: RouterPolicy | None) -> Routing:
    pairs = list(combinations(readings, 2)) or [(readings[0], readings[0])]
    reasons = [reason for pair in pairs for reason in route_readings(*pair, policy).reasons]
    if len({reading.reader for reading in readings}) < 2:
        reasons.append("single_reader")
    return Routing(field=readings[0].field, reasons=tuple(dict.fromkeys(reasons)))


def _comparable(text: str) -> str:
    # Punctuation stays: 1.0 is not 10.
    return "".join(unicodedata.normalize("NFC", text).casefold().split())
