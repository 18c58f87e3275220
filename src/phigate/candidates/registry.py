"""The candidates that installed packages register under the entry point group `phigate.candidates`."""

import traceback
from importlib import metadata
from typing import Any, NamedTuple

from phigate.model.errors import Unavailable, VisionGateError
from phigate.model.record import require

GROUP = "phigate.candidates"


class CandidateStatus(NamedTuple):
    name: str
    available: bool
    # What is missing and how to install it, or what is wrong with a broken plug-in. Empty when it is available.
    remedy: str = ""
    broken: bool = False


def registered_names() -> list[str]:
    return sorted(metadata.entry_points(group=GROUP).names)


def list_candidates() -> list[CandidateStatus]:
    """Whether each registered candidate can run here. No model is loaded."""
    return [_status(name) for name in registered_names()]


def find_registered(name: str, *, show_errors: bool = False) -> Any:
    """The registered class or object. It may have a static `missing()`, which says what to install, or gives None."""
    entries = {entry.value: entry for entry in metadata.entry_points(group=GROUP, name=name)}
    if not entries:
        known = ", ".join(registered_names())
        raise VisionGateError(f"no candidate has that name; choose from {known}, or give module:object or --command")
    require(len(entries) == 1, f"two installed packages both register the candidate {name}; remove one")
    try:
        found = entries.popitem()[1].load()
        remedy = found.missing() if hasattr(found, "missing") else None
    except Unavailable:
        raise
    except Exception as error:
        if show_errors:
            traceback.print_exc()
        kind = type(error).__name__
    else:
        if remedy:
            raise Unavailable(f"{name} can't run here: {remedy}")
        return found
    raise VisionGateError(f"the plug-in {name} is broken ({kind}); `phigate run {name} --show-output` shows why")


def _status(name: str) -> CandidateStatus:
    try:
        find_registered(name)
    except VisionGateError as error:
        remedy = str(error).removeprefix(f"{name} can't run here: ")
        return CandidateStatus(name, available=False, remedy=remedy, broken=not isinstance(error, Unavailable))
    return CandidateStatus(name, available=True)
