"""The optional libraries that the tiers need."""

import importlib

from phigate.model.errors import Unavailable, install_hint

_MODULES = {"browser": ("playwright.sync_api", "websockets", "platformdirs"), "cuda": ("torch",), "mlx": ("mlx.core",)}


def require_extra(extra: str) -> None:
    for module in _MODULES[extra]:
        try:
            importlib.import_module(module)
        except (ImportError, OSError):  # the second when one of its shared libraries is missing
            raise Unavailable(
                f"{module.partition('.')[0]} is missing or does not load; {install_hint(extra)}"
            ) from None
