"""Running a redactor: in this process or in a worker, as a function, a class, a command or an adapter."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from phigate.candidates.function import from_function

__all__ = ["from_function"]


def __getattr__(name: str) -> Any:
    # Loaded on demand: a worker imports this package first, and must have one thread when it leaves the network.
    if name == "from_function":
        from phigate.candidates.function import from_function

        return from_function
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
