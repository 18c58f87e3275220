"""Making output folders: never over earlier work, and private when they may hold real PHI."""

from pathlib import Path

from phigate.model.record import require


def create_folder(path: Path, *, private: bool, role: str) -> None:
    """Make `path`, or take it if it is empty. `role` names it in an error, such as "the run folder"."""
    free = not path.exists() or (path.is_dir() and not any(path.iterdir()))
    require(free, f"{role} already exists and is not empty; choose a new one")
    path.mkdir(parents=True, exist_ok=True)
    if private:
        path.chmod(0o700)
