"""The optional libraries that the tiers need."""

import importlib
from importlib.util import find_spec

from phigate.model.errors import Unavailable, install_hint

_MODULES = {"browser": ("playwright.sync_api", "websockets", "platformdirs"), "cuda": ("torch",), "mlx": ("mlx.core",)}


def find_extra(extra: str) -> None:
    """Check that an extra's libraries are installed, without loading them."""
    for module in _MODULES[extra]:
        if find_spec(module.partition(".")[0]) is None:
            raise _missing(module, extra)


def require_extra(extra: str) -> None:
    for module in _MODULES[extra]:
        try:
            importlib.import_module(module)
        except (ImportError, OSError):  # the second when one of its shared libraries is missing
            raise _missing(module, extra) from None


def _missing(module: str, extra: str) -> Unavailable:
    return Unavailable(f"{module.partition('.')[0]} is missing or does not load; {install_hint(extra)}")
