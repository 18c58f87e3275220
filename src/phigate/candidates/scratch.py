"""Temporary folders that only the user can read, since they hold copies of the inputs."""

import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path


def private_folder() -> Path:
    return Path(tempfile.mkdtemp(prefix="phigate-")).absolute()


def remove_folder(folder: Path) -> None:
    """Remove a folder, even if a tool made parts of it read-only."""
    shutil.rmtree(folder, ignore_errors=True)
    if folder.exists():
        _unlock(folder)
        for parent, folders, _ in os.walk(folder):
            for name in folders:
                _unlock(Path(parent, name))
        shutil.rmtree(folder, ignore_errors=True)


def _unlock(folder: Path) -> None:
    with suppress(OSError):
        if not folder.is_symlink():
            folder.chmod(0o700)
