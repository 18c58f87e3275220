"""The files under a folder, one at a time, however many there are."""

import hashlib
import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path


def walk(root: Path, *, follow_links: bool = False) -> Iterator[str]:
    """Paths inside `root`, in no set order. A folder that is empty or can't be listed is given, ending in a slash."""
    waiting, linked = [""], {root.resolve()}
    while waiting:
        folder, listed = waiting.pop(), False
        try:
            with os.scandir(root / folder) as entries:
                for entry in entries:
                    listed = True
                    if not entry.is_dir(follow_symlinks=follow_links):
                        yield folder + entry.name
                    elif not entry.is_symlink() or _is_new(Path(entry.path).resolve(), linked):
                        waiting.append(f"{folder}{entry.name}/")
        except OSError:
            listed = False
        if folder and not listed:
            yield folder


def _is_new(target: Path, linked: set[Path]) -> bool:
    """A link may lead back into what is being walked."""
    new = not any(target.is_relative_to(other) or other.is_relative_to(target) for other in linked)
    if new:
        linked.add(target)
    return new


def is_empty_folder(path: Path) -> bool:
    with suppress(OSError):
        return not any(path.iterdir())
    return False


def digest_listing(root: Path, *, follow_links: bool = False) -> str:
    """Changes when a file is added, removed, renamed or written to. It reads none of them."""
    total = 0
    for name in walk(root, follow_links=follow_links):
        facts = ""
        with suppress(OSError):
            status = os.stat(f"{root}/{name}")  # noqa: PTH116 (a Path for each of millions of files is slow)
            facts = f"{status.st_size} {status.st_mtime_ns}"
        total += int.from_bytes(hashlib.sha256(os.fsencode(f"{name}\0{facts}")).digest())
    return f"{total % 2**256:064x}"
