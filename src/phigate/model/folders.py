"""Making output folders: never over earlier work, and private when they may hold real PHI."""

from collections.abc import Iterable
from pathlib import Path

from phigate.model.record import require


def require_free(path: Path, *, role: str) -> None:
    free = not path.exists() or (path.is_dir() and not any(path.iterdir()))
    require(free, f"{role} already exists and is not empty; choose a new one")


def create_folder(path: Path, *, private: bool, role: str) -> None:
    """Make `path`, or take it if it is empty. `role` names it in an error, such as "the run folder"."""
    require_free(path, role=role)
    path.mkdir(parents=True, exist_ok=True)
    if private:
        path.chmod(0o700)


def replace_file(path: Path, pieces: Iterable[str]) -> None:
    """Write text whole or not at all, so that a kill or a full disk leaves the earlier version."""
    partial = path.with_name(f".{path.name}.partial")
    try:
        with partial.open("w", encoding="utf-8") as stream:
            stream.writelines(pieces)
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def require_outside(path: Path, inputs: Iterable[Path], *, role: str) -> None:
    inside = any(path.resolve().is_relative_to(folder.resolve()) for folder in inputs)
    require(not inside, f"{role} lies inside a folder of inputs; choose one outside it")
