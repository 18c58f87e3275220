"""Taking in a gateway's exports: by C-STORE, or from the folder that it writes to."""

import itertools
import shutil
import stat
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import pynetdicom

from phigate.candidates.leftovers import FolderWatch
from phigate.formats.read import sniff
from phigate.model.errors import VisionGateError

_VERIFICATION = "1.2.840.10008.1.1"
_OUT_OF_RESOURCES = 0xA700
_HEAD_BYTES = 1024

# Gives how many objects have come back, and a value that changes whenever anything comes.
Arrivals = Callable[[], tuple[int, object]]


@contextmanager
def listening(entity: pynetdicom.AE, address: tuple[str, int], folder: Path) -> Iterator[Arrivals]:
    """Take any object from any AE, in the first transfer syntax offered, and store its bytes as they came."""
    numbers, stored, errors, packets = itertools.count(1), [], list[OSError](), [0]

    def store(event: Any) -> int:
        try:
            stored.append((folder / f"received-{next(numbers)}.dcm").write_bytes(event.encoded_dataset()))
        except OSError as error:
            errors.append(error)
            return _OUT_OF_RESOURCES
        return 0

    def count_packet(_: object) -> None:
        packets[0] += 1

    def arrivals() -> tuple[int, object]:
        if errors:
            raise errors[0]
        return len(stored), packets[0]

    entity.add_supported_context(_VERIFICATION)
    handlers: Any = [(pynetdicom.evt.EVT_C_STORE, store), (pynetdicom.evt.EVT_PDU_RECV, count_packet)]
    try:
        entity.start_server(address, block=False, evt_handlers=handlers)
    except OSError as error:
        raise VisionGateError(f"--dicom-from: that port can't be listened on ({error.strerror})") from None
    settings = pynetdicom._config  # documented, in spite of its name
    before, settings.UNRESTRICTED_STORAGE_SERVICE = settings.UNRESTRICTED_STORAGE_SERVICE, True
    try:
        yield arrivals
    finally:
        entity.shutdown()
        settings.UNRESTRICTED_STORAGE_SERVICE = before


@contextmanager
def collecting(folder: Path, copies: Path) -> Iterator[Arrivals]:
    """What lay in the folder before is not this run's: an earlier export must not stand in for a missing one."""
    watch = FolderWatch(folder, "")
    written: dict[Path, bool] = {}
    changes = [0]

    def arrivals() -> tuple[int, object]:
        for change in watch.changes():
            changes[0] += 1
            written[change.path] = is_object(change.path)
        return sum(counts and path.exists() for path, counts in written.items()), changes[0]

    try:
        yield arrivals
        arrivals()
    finally:
        watch.close()
    for path in written:
        copy = copies / path.relative_to(folder)
        with suppress(FileNotFoundError):  # a file that was renamed once it was whole
            if stat.S_ISDIR(path.lstat().st_mode):
                copy.mkdir(parents=True, exist_ok=True)
                continue
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(path, copy, follow_symlinks=False)


def is_object(path: Path) -> bool:
    with suppress(OSError):
        if stat.S_ISREG(path.lstat().st_mode):
            with path.open("rb") as stream:
                return sniff(stream.read(_HEAD_BYTES)) == "dicom"
    return False
