"""The control, the reference redactor, and the four components that both are built from."""

from phigate.formats.tiles import TilePlan, plan_tiles
from phigate.redactor.coverage import Coverage, Inspection, apply_coverage
from phigate.redactor.packet import PacketPage, PacketVerdict, check_packet, identity_token
from phigate.redactor.router import RouterPolicy, Routing, route_fields, route_readings

__all__ = [
    "Coverage",
    "Inspection",
    "PacketPage",
    "PacketVerdict",
    "RouterPolicy",
    "Routing",
    "TilePlan",
    "apply_coverage",
    "check_packet",
    "identity_token",
    "plan_tiles",
    "route_fields",
    "route_readings",
]
