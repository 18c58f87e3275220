"""A case's decision: export, hold for review, or abstain."""

from collections.abc import Sequence

from phigate.model.exchange import VisionInput, VisionOutput
from phigate.model.observations import FieldReading, PageFacts
from phigate.redactor.coverage import Coverage
from phigate.redactor.packet import PacketPage, check_packet
from phigate.redactor.router import route_fields


def decide(coverages: Sequence[Coverage], hold_reasons: Sequence[str]) -> VisionOutput:
    """A held case still exports its pages. If the coverage gate withheld any file, the case exports none."""
    withheld = [reason for coverage in coverages for reason in coverage.reasons]
    return VisionOutput(
        pages=() if withheld else tuple(page for coverage in coverages for page in coverage.pages),
        abstained=bool(withheld),
        structural_hold=bool(hold_reasons),
        decides_holds=True,
        reasons=tuple(dict.fromkeys([*withheld, *hold_reasons])),
    )


def observed_hold_reasons(request: VisionInput) -> tuple[str, ...]:
    """Field readings go through the router, and page facts through the packet check."""
    readings = [item for item in request.observations if isinstance(item, FieldReading)]
    reasons = [reason for routing in route_fields(readings) for reason in routing.reasons]
    facts = sorted((item for item in request.observations if isinstance(item, PageFacts)), key=lambda item: item.page)
    if facts:
        reasons += check_packet(_packet_pages(request, facts)).reasons
    return tuple(dict.fromkeys(reasons))


def _packet_pages(request: VisionInput, facts: list[PageFacts]) -> list[PacketPage]:
    digests = {page: asset.digest for page, asset in enumerate(request.assets)}
    unobserved = digests.keys() - {item.page for item in facts}
    return [
        PacketPage(identity=item.identity, number=item.number, total=item.total, content_digest=digests.get(item.page))
        for item in facts
    ] + [PacketPage(content_digest=digests[page]) for page in unobserved]
