"""Packet consistency: do these pages belong to one patient, and are they all there, once and in order?"""

import hmac
from collections import defaultdict
from collections.abc import Iterator, Sequence

from pydantic import Field

from phigate.model.record import Count, PositiveCount, Record, Term


class PacketPage(Record):
    """What is known of one page. Anything that could not be read is None."""

    identity: str | None = Field(default=None, repr=False)
    number: PositiveCount | None = None
    total: PositiveCount | None = None
    content_digest: str | None = Field(default=None, repr=False)


class PacketVerdict(Record):
    # The positions of each patient's pages, in order of first appearance. Pages of unknown identity are in none.
    patients: tuple[tuple[Count, ...], ...]
    reasons: tuple[Term, ...]

    @property
    def consistent(self) -> bool:
        return not self.reasons


def identity_token(value: str, *, key: bytes) -> str:
    """A keyed hash that stands for a value. A plain hash would not do: record numbers are few enough to try."""
    return hmac.new(key, value.encode(), "sha256").hexdigest()


def check_packet(pages: Sequence[PacketPage]) -> PacketVerdict:
    patients = defaultdict(list)
    for position, page in enumerate(pages):
        if page.identity:
            patients[page.identity].append(position)
    digests = [page.content_digest for page in pages if page.content_digest]
    faults = {
        "identity_changed": len(patients) > 1,
        "identity_unknown": not all(page.identity for page in pages),
        "pages_missing": not pages,
        "pages_repeated": len(set(digests)) < len(digests),
    }
    reasons = [reason for reason, found in faults.items() if found] + list(_counter_faults(pages))
    return PacketVerdict(patients=tuple(map(tuple, patients.values())), reasons=tuple(dict.fromkeys(reasons)))


def _counter_faults(pages: Sequence[PacketPage]) -> Iterator[str]:
    """Pages that state the same total are taken as one document, so a packet may hold several."""
    documents = defaultdict(list)
    for page in pages:
        if page.number:
            documents[page.total].append(page.number)
    for total, numbers in documents.items():
        last = total or max(numbers)
        if max(numbers) > last:
            yield "counter_invalid"
        if len({number for number in numbers if number <= last}) < last:
            yield "pages_missing"
        if len(set(numbers)) < len(numbers):
            yield "pages_repeated"
        if numbers != sorted(numbers):
            yield "pages_disordered"
