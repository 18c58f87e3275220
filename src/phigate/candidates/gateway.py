"""A DICOM gateway as the candidate: inputs go to it by C-STORE, and exports come back by C-STORE or in a folder."""

import itertools
import shutil
import stat
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, Literal

import pydicom
from pydicom.uid import DeflatedExplicitVRLittleEndian, ExplicitVRLittleEndian, ImplicitVRLittleEndian

from phigate.candidates.gateway_address import GatewayAddress
from phigate.candidates.leftovers import FolderWatch
from phigate.candidates.listing import reading_order
from phigate.candidates.whole_corpus import Delivery
from phigate.formats.quiet import quietly
from phigate.formats.read import sniff
from phigate.model.errors import Unavailable, VisionGateError, install_hint
from phigate.model.exchange import CandidateFailure
from phigate.model.provenance import ReleaseProvenance
from phigate.pool import Progress

try:
    import pynetdicom
    from pynetdicom.sop_class import Verification  # type: ignore[attr-defined]
    from pynetdicom.status import code_to_category
except ImportError:
    raise Unavailable(f"--dicom-to needs pynetdicom; {install_hint('gateway')}") from None

OUR_TITLE = "PHIGATE"
# Once as many objects have come back as were taken, this is how long any more are waited for.
SETTLE_S = 5.0
_POLL_S = 0.1
_MOST_CONTEXTS = 128
# After this many cases in a row got no answer, the others are not made to wait for theirs.
_MOST_UNANSWERED = 3
_OUT_OF_RESOURCES = 0xA700
_PDU_BYTES = 2**17
_HEAD_BYTES = 1024

# Gives how many objects have come back, and a value that changes whenever anything comes.
_Arrivals = Callable[[], tuple[int, object]]


class Gateway:
    label = "gateway"

    def __init__(self, address: GatewayAddress, *, timeout_s: float) -> None:
        self._address = address
        self._timeout_s = timeout_s
        self.tool_name = address.title

    def start(self) -> tuple[ReleaseProvenance, Literal["unknown"]]:
        """The address is all that is known of a gateway."""
        where = [self._address.title, self._address.host, self._address.port]
        return ReleaseProvenance.from_files(model=[], preprocessing=where, packages=["pynetdicom"]), "unknown"

    def deliver(self, cases: Mapping[str, Path], scratch: Path, progress: Progress) -> Delivery:
        failures: dict[str, CandidateFailure] = dict.fromkeys(cases, "gateway_failed")
        taken = unanswered = 0
        collect = self._address.collect
        with _collecting(collect, scratch) if collect else self._listening(scratch) as arrivals:
            for done, (case_id, folder) in enumerate(cases.items()):
                progress(done, len(cases))
                started = time.monotonic()
                answers = list(self._send(_objects_in(folder)))
                taken += answers.count(None)
                del failures[case_id]
                if failure := next(filter(None, answers), None):
                    failures[case_id] = failure
                timed_out = "gateway_failed" in answers and time.monotonic() - started >= self._timeout_s
                unanswered = unanswered + 1 if timed_out else 0
                if unanswered == _MOST_UNANSWERED:
                    break
            self._wait(arrivals, taken)
        return Delivery(scratch, failures, silence="gateway_silent")

    def close(self) -> None:
        pass

    def _entity(self) -> pynetdicom.AE:
        entity = pynetdicom.AE(OUR_TITLE)
        entity.connection_timeout = entity.acse_timeout = entity.dimse_timeout = self._timeout_s
        entity.network_timeout = self._timeout_s
        entity.maximum_pdu_size = _PDU_BYTES
        return entity

    def _send(self, objects: Sequence[pydicom.Dataset]) -> Iterator[CandidateFailure | None]:
        """One association for a case. Yields None for each object that was taken, or why it was not."""
        contexts = dict.fromkeys(context for item in objects for context in _contexts(item))
        if not contexts:
            yield "gateway_refused"
            return
        entity = self._entity()
        for sop_class, syntax in itertools.islice(contexts, _MOST_CONTEXTS):
            entity.add_requested_context(sop_class, syntax)
        try:
            link = entity.associate(self._address.host, self._address.port, ae_title=self._address.title)
        except OSError:  # the host's name is not known
            yield "gateway_failed"
            return
        if not link.is_established:
            yield "gateway_refused" if link.is_rejected or link.rejected_contexts else "gateway_failed"
            return
        try:
            yield from (_store(link, item) for item in objects)
            link.release()
        finally:
            if link.is_established:  # as on Ctrl-C
                link.abort()

    @contextmanager
    def _listening(self, folder: Path) -> Iterator[_Arrivals]:
        """Take any object from any AE, in the first transfer syntax offered, and store its bytes as they came."""
        numbers, stored, errors = itertools.count(1), [], []

        def store(event: Any) -> int:
            try:
                stored.append((folder / f"received-{next(numbers)}.dcm").write_bytes(event.encoded_dataset()))
            except OSError as error:
                errors.append(error)
                return _OUT_OF_RESOURCES
            return 0

        def arrivals() -> tuple[int, object]:
            if errors:
                raise errors[0]
            return len(stored), packets[0]

        def count_packet(_: object) -> None:
            packets[0] += 1

        packets = [0]
        pynetdicom._config.UNRESTRICTED_STORAGE_SERVICE = True  # its documented settings module
        entity = self._entity()
        entity.add_supported_context(Verification)
        handlers: Any = [(pynetdicom.evt.EVT_C_STORE, store), (pynetdicom.evt.EVT_PDU_RECV, count_packet)]
        try:
            entity.start_server(
                (self._address.listen_host, self._address.listen_port or 0), False, evt_handlers=handlers
            )
        except OSError as error:
            raise VisionGateError(f"--dicom-from: that port can't be listened on ({error.strerror})") from None
        try:
            yield arrivals
        finally:
            entity.shutdown()

    def _wait(self, arrivals: _Arrivals, expected: int) -> None:
        """Until the gateway has been quiet for long enough. One that never is gets a timeout for each object."""
        started = quiet_since = time.monotonic()
        seen = arrivals()
        while time.monotonic() - started < self._timeout_s * (expected + 1):
            patience_s = self._timeout_s if seen[0] < expected else min(SETTLE_S, self._timeout_s)
            if not expected or time.monotonic() - quiet_since >= patience_s:
                return
            time.sleep(_POLL_S)
            if (now := arrivals()) != seen:
                seen, quiet_since = now, time.monotonic()


@contextmanager
def _collecting(folder: Path, copies: Path) -> Iterator[_Arrivals]:
    """What lay in the folder before is not this run's: an earlier export must not stand in for a missing one."""
    watch = FolderWatch(folder, "")
    written: dict[Path, bool] = {}
    changes = [0]

    def arrivals() -> tuple[int, object]:
        for change in watch.changes():
            changes[0] += 1
            written[change.path] = _is_object(change.path)
        return sum(is_object and path.exists() for path, is_object in written.items()), changes[0]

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


def _is_object(path: Path) -> bool:
    with suppress(OSError):
        if stat.S_ISREG(path.lstat().st_mode):
            with path.open("rb") as stream:
                return sniff(stream.read(_HEAD_BYTES)) == "dicom"
    return False


def _objects_in(folder: Path) -> list[pydicom.Dataset]:
    """A DICOMDIR or a note is no object that can be stored."""
    paths = sorted(filter(_is_object, folder.rglob("*")), key=lambda path: reading_order(path.as_posix()))
    with quietly():
        objects: list[pydicom.Dataset] = [pydicom.dcmread(path, force=True) for path in paths]
    for item in objects:
        implicit = item.original_encoding[0]
        item.file_meta.setdefault("TransferSyntaxUID", ImplicitVRLittleEndian if implicit else ExplicitVRLittleEndian)
    return objects


def _contexts(item: pydicom.Dataset) -> Iterator[tuple[str, str]]:
    """Its own transfer syntax, and the one that every gateway must take if it converts to that without loss."""
    if sop_class := item.get("SOPClassUID"):
        syntax = item.file_meta.TransferSyntaxUID
        yield sop_class, syntax
        if syntax in {ExplicitVRLittleEndian, DeflatedExplicitVRLittleEndian}:
            yield sop_class, ImplicitVRLittleEndian


def _store(link: Any, item: pydicom.Dataset) -> CandidateFailure | None:
    try:
        with quietly():
            answer = link.send_c_store(item)
    except RuntimeError:  # the association is gone
        return "gateway_failed"
    except (ValueError, AttributeError):  # no context for it was accepted, or it has no UID to be stored under
        return "gateway_refused"
    if "Status" not in answer:
        return "gateway_failed"
    return None if code_to_category(answer.Status) in {"Success", "Warning"} else "gateway_refused"
