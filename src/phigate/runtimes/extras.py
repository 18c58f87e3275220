"""The optional libraries that the tiers need."""

import importlib

from phigate.model.errors import Unavailable

_MODULES = {"browser": ("playwright.sync_api", "websockets", "platformdirs"), "cuda": ("torch",), "mlx": ("mlx.core",)}


def require_extra(extra: str) -> None:
    for module in _MODULES[extra]:
        try:
            importlib.import_module(module)
        except (ImportError, OSError):  # the second when one of its shared libraries is missing
            remedy = f"install phigate's {extra} extra (in its folder: pip install '.[{extra}]')"
            raise Unavailable(f"{module.partition('.')[0]} is missing or does not load; {remedy}") from None
