"""`phigate doctor`"""

from typing import Annotated, Literal

from cyclopts import Parameter

from phigate.cli import status


def doctor(
    *,
    install: Annotated[
        Literal["browser"] | None, Parameter(help="First fetch the browser tier's pinned npm package, with npm.")
    ] = None,
) -> int:
    from phigate.candidates.isolation import isolation_obstacle
    from phigate.candidates.registry import list_candidates
    from phigate.edge_health.sensors import list_sensors
    from phigate.runtimes.availability import list_tiers
    from phigate.views.doctor import show_doctor

    if install:
        _install_browser()
    candidates = list_candidates()
    show_doctor(candidates, list_tiers(), list_sensors(), isolation_obstacle())
    return status.USAGE if any(candidate.broken for candidate in candidates) else status.PASSED


def _install_browser() -> None:
    from phigate.runtimes.extras import require_extra
    from phigate.views.console import note

    require_extra("browser")
    from phigate.runtimes.browser.package import NAME, VERSION, install_package

    note(f"Installing {NAME} {VERSION}.")
    note(f"It is in {install_package()}")
